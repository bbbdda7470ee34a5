// Package testenv finds the outside tools and files that some tests need.
// When one is absent the test is skipped with the reason; under CI=true it
// fails instead, so that continuous integration never passes by skipping.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// llvmVersion is the suffix that Debian gives the LLVM release we test against.
const llvmVersion = "-22"

// LLVM returns the path of an LLVM tool such as "opt", "lli", "llvm-mc" or "clang".
func LLVM(t testing.TB, name string) string {
	t.Helper()
	return Tool(t, name+llvmVersion, name)
}

// QEMU returns the path of the user-mode emulator for "aarch64" or "x86_64".
func QEMU(t testing.TB, arch string) string {
	t.Helper()
	return Tool(t, "qemu-"+arch, "qemu-"+arch+"-static")
}

// Tool returns the path of the first of the named programs that is on PATH.
func Tool(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, "%s is not on PATH", strings.Join(names, " or "))
	return ""
}

// Shared returns the path of a file, such as "data/west0067.mtx", in the
// folder "shared" beside the repository. It holds third-party test inputs.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(filepath.Dir(Root(t)), "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "%v", err)
	}
	return path
}

// Root returns the repository's root: the nearest folder above the test's
// working directory that holds a go.mod.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			Missing(t, "the test is running outside the repository")
			return ""
		}
		dir = parent
	}
}

// OfflineGo returns the environment settings that let the go command use this
// machine's build and module caches from anywhere, and nothing beyond them.
func OfflineGo(t testing.TB) []string {
	t.Helper()
	output, err := exec.Command(Tool(t, "go"), "env", "GOCACHE", "GOMODCACHE", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	values := strings.Split(strings.TrimSpace(string(output)), "\n")
	return []string{
		"GOCACHE=" + values[0], "GOMODCACHE=" + values[1],
		"PATH=" + filepath.Join(values[2], "bin") + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"GOPROXY=off", "GOSUMDB=off", "GOTOOLCHAIN=local", "GOWORK=off", "GOFLAGS=-buildvcs=false", "CGO_ENABLED=0",
	}
}

// Missing ends a test that lacks something it needs: a skip, or a failure under CI=true.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	reason := fmt.Sprintf(format, args...)
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s (required under CI=true)", reason)
	}
	t.Skip(reason)
}
