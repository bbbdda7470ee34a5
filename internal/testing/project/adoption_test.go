package project_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/quern/quern/internal/testing/testenv"
)

// A mode is a way to compile twins, with ceilings on what it adds to a program with one
// twin. They catch an import that does not belong, and a table that is built before main.
type mode struct {
	aheadOfTime  bool
	maxGrowth    int // bytes of the file, debug information included
	maxInitBytes int // allocated by all packages' initializers
}

var (
	justInTime  = mode{false, 8_000_000, 250_000}
	aheadOfTime = mode{true, 600_000, 50_000}
)

// maxModules is how many others the README's install may bring into a module.
const maxModules = 6

// TestREADME follows the README as a new user would, for each mode and each kind of source. It
// shares this machine's build and module caches, so that only quern itself is compiled afresh, and only once.
func TestREADME(t *testing.T) {
	if os.Getenv("CI") != "true" || testing.Short() {
		t.Skip("it builds quern afresh; set CI=true to run it")
	}
	testenv.Tool(t, "git")
	checkout := checkoutOf(t)
	release := publish(checkout)
	cache := strings.TrimSpace(checkout.run("go", "env", "GOMODCACHE"))
	downloads := "file://" + filepath.ToSlash(cache) + "/cache/download"
	for source, settings := range map[string][]string{
		"git": {
			"GOPROXY=" + downloads, "GOPRIVATE=" + modulePath, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url.file://" + release.dir + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + modulePath,
		},
		"zip": {"GOPROXY=file://" + release.proxy() + "," + downloads},
	} {
		t.Run(source, func(t *testing.T) {
			t.Cleanup(func() { release.dropFrom(shell{t, cache, nil}) })
			user := shell{t, t.TempDir(), slices.Concat(testenv.OfflineGo(t), settings)}
			user.env = append(user.env, "GOBIN="+t.TempDir(), "GOFLAGS=-modcacherw -buildvcs=false")
			follow(user, checkout.read("README.md"), map[string]mode{"git": justInTime, "zip": aheadOfTime}[source])
		})
	}
}

// A release is a git repository that holds the working tree under one tag.
type release struct {
	shell
	// version is named after the contents, as the go command takes a version never to change.
	version string
}

func publish(checkout shell) release {
	r := release{shell: shell{checkout.T, checkout.TempDir(), nil}}
	for name := range strings.SplitSeq(checkout.run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00") {
		if info, err := os.Stat(filepath.Join(checkout.dir, name)); err == nil && info.Mode().IsRegular() {
			r.write(name, checkout.read(name))
		}
	}
	r.run("git", "init", "-q")
	r.run("git", "add", "-A")
	r.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "release")
	r.version = "v0.0.0-tree" + r.run("git", "write-tree")[:12]
	r.run("git", "tag", r.version)
	return r
}

// proxy returns a folder that serves the release as a module proxy does.
func (r release) proxy() string {
	proxy := shell{r.T, r.TempDir(), nil}
	var archive bytes.Buffer
	proxy.check(zip.CreateFromDir(&archive, module.Version{Path: modulePath, Version: r.version}, r.dir))
	versions := modulePath + "/@v/"
	proxy.write(versions+"list", r.version+"\n")
	proxy.write(versions+r.version+".info", fmt.Sprintf(`{"Version": %q}`, r.version))
	proxy.write(versions+r.version+".mod", r.read("go.mod"))
	proxy.write(versions+r.version+".zip", archive.String())
	return proxy.dir
}

// dropFrom removes what fetching the release has left in the module cache.
func (r release) dropFrom(cache shell) {
	versions := "cache/download/" + modulePath + "/@v/"
	clone := fmt.Sprintf("cache/vcs/%x", sha256.Sum256([]byte("git3:https://"+modulePath)))
	for _, pattern := range []string{modulePath + "@" + r.version, versions + r.version + ".*", versions + "list", clone + "*"} {
		names, err := filepath.Glob(filepath.Join(cache.dir, pattern))
		cache.check(err)
		for _, name := range names {
			cache.check(os.RemoveAll(name))
		}
	}
}

// codeBlock returns the README's first block of code that holds a piece of text.
func codeBlock(t *testing.T, readme, piece string) string {
	for _, block := range regexp.MustCompile("(?s)```\\w*\n(.*?)```").FindAllStringSubmatch(readme, -1) {
		if strings.Contains(block[1], piece) {
			return block[1]
		}
	}
	t.Fatalf("no code in the README has %q", piece)
	return ""
}

// caller calls a function with zero values, which is enough to compile a twin.
const caller = `package main

import (
	"fmt"
	"reflect"
)

func main() {
	f := reflect.ValueOf(%s)
	var args []reflect.Value
	for t := range f.Type().Ins() {
		args = append(args, reflect.Zero(t))
	}
	f.Call(args)
	fmt.Println("called")
}
`

func follow(user shell, readme string, m mode) {
	kernel := codeBlock(user.T, readme, "//quern:kernel")
	names := regexp.MustCompile(`(?s)//quern:kernel (\w+).*?func (\w+)`).FindStringSubmatch(kernel)
	heading := "package main\n"
	if m.aheadOfTime {
		heading = regexp.MustCompile(`package \w+`).ReplaceAllString(codeBlock(user.T, readme, "//quern:aot"), "package main")
	}
	kernel = heading + "\n" + kernel
	user.run("go", "mod", "init", "example.com/user")
	user.write("kernel.go", strings.Replace(kernel, "func main(", "func readme(", 1))
	user.write("main.go", fmt.Sprintf(caller, names[1]))
	for line := range strings.Lines(codeBlock(user.T, readme, "go get -tool")) {
		if command, _, _ := strings.Cut(strings.TrimPrefix(line, "$ "), "#"); strings.HasPrefix(command, "go ") {
			user.run(strings.Fields(command)...)
		}
	}
	if modules := strings.Count(user.read("go.mod"), " v") - 1; modules > maxModules {
		user.Errorf("quern brings %d modules, want up to %d:\n%s", modules, maxModules, user.read("go.mod"))
	}
	user.run("go", "build", "-o", "with.exe", ".")
	user.env = append(user.env, "QUERN_STRICT=1")
	if output := user.run("./with.exe"); output != "called\n" {
		user.Errorf("the program printed %q", output)
	}

	traced, initBytes := shell{user.T, user.dir, []string{"GODEBUG=inittrace=1"}}, 0
	for _, match := range regexp.MustCompile(`(\d+) bytes`).FindAllStringSubmatch(traced.run("./with.exe"), -1) {
		n, _ := strconv.Atoi(match[1])
		initBytes += n
	}
	if initBytes == 0 || initBytes > m.maxInitBytes {
		user.Errorf("initializers allocate %d bytes, want up to %d", initBytes, m.maxInitBytes)
	}

	linked := user.run("go", "list", "-deps", ".")
	for _, tool := range []string{"golang.org/x/tools", "gonum.org", "kong", "go/types", "math/big", "regexp", "internal/driver/interp", "internal/front/lower"} {
		if strings.Contains(linked, tool) {
			user.Errorf("a program with one twin links %s", tool)
		}
	}

	if hasCompiler := strings.Contains(linked, "internal/driver/compile"); hasCompiler == m.aheadOfTime {
		user.Errorf("the program links the compiler: %v", hasCompiler)
	}

	otherBackend := "internal/backend/arm64"
	if runtime.GOARCH == "arm64" {
		otherBackend = "internal/backend/x86"
	}
	symbols := user.run("go", "tool", "nm", "with.exe")
	for _, heavy := range []string{"time.Time.Format", "fmt.Fscanf", otherBackend} {
		if strings.Contains(symbols, heavy) {
			user.Errorf("a program with one twin links %s; go build -ldflags=-dumpdep shows why", heavy)
		}
	}

	user.run("go", "install", modulePath+"/cmd/quern@latest")
	user.run(filepath.Join(strings.TrimSpace(user.run("go", "env", "GOBIN")), "quern"), "gen", "--check")

	generated, err := filepath.Glob(filepath.Join(user.dir, "quern_gen*"))
	user.check(err)
	for _, path := range generated {
		user.check(os.Remove(path))
	}
	user.write("kernel.go", strings.ReplaceAll(user.read("kernel.go"), names[1]+"(", names[2]+"("))
	user.write("main.go", fmt.Sprintf(caller, names[2]))
	user.run("go", "build", "-o", "without.exe", ".")
	growth := len(user.read("with.exe")) - len(user.read("without.exe"))
	if user.Logf("one twin adds %d bytes", growth); growth > m.maxGrowth {
		user.Errorf("that is over the limit of %d", m.maxGrowth)
	}
}
