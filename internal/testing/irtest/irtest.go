// Package irtest holds what tests of passes over IR files have in common.
package irtest

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quern/quern/internal/front/llvmtext"
	"github.com/quern/quern/internal/testing/testenv"
	"github.com/quern/quern/ir"
)

var update = flag.Bool("update", false, "rewrite golden files with the present output")

// Files returns the paths that match a pattern, of which there must be some.
func Files(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s (%v)", pattern, err)
	}
	return paths
}

// Parse returns the verified module in a file.
func Parse(t testing.TB, path string) *ir.Module {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return parse(t, path, string(text))
}

// ParseText returns the verified module that text describes.
func ParseText(t testing.TB, text string) *ir.Module {
	t.Helper()
	return parse(t, "", text)
}

func parse(t testing.TB, name, text string) *ir.Module {
	t.Helper()
	m, err := llvmtext.Parse(name, text)
	if err != nil {
		t.Fatal(err)
	}
	Verify(t, m)
	return m
}

// Module returns a module of functions that belong to none, to print or verify them.
func Module(funcs ...*ir.Function) *ir.Module { return &ir.Module{Funcs: funcs} }

// Verify ends the test if m is invalid.
func Verify(t testing.TB, m *ir.Module) {
	t.Helper()
	if err := ir.Verify(m); err != nil {
		t.Fatalf("%v\n\n%v", err, m)
	}
}

// Golden compares got with the file at path. The flag -update rewrites the file.
func Golden(t testing.TB, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v (-update writes it)", err)
	}
	if got != string(want) {
		t.Errorf("the output differs from %s (-update rewrites it):\n%s", path, got)
	}
}

// LLVM runs one of LLVM's tools with input on its standard input, and returns
// its standard output. The tool must succeed.
func LLVM(t testing.TB, input, tool string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.Command(testenv.LLVM(t, tool), args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%.20000s", tool, err, &complaints, input)
	}
	return string(output)
}

// LLVMAccepts ends the test unless LLVM's own reader and verifier accept m.
func LLVMAccepts(t testing.TB, m *ir.Module) {
	t.Helper()
	LLVM(t, m.String(), "opt", "-passes=verify", "-disable-output")
}

// Count returns how many of f's instructions have the op.
func Count(f *ir.Function, op ir.Op) int {
	n := 0
	for v := range f.Instructions {
		if v.Op == op {
			n++
		}
	}
	return n
}
