package gofront_test

import (
	"bytes"
	"errors"
	"fmt"
	"go/types"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// The tests of package gen run what this package builds, against Go's compiler.

func load(t *testing.T, dir string) []*gofront.Kernel {
	t.Helper()
	packages, err := gofront.Load(dir, "", ".")
	if err != nil {
		t.Fatal(err)
	}
	return packages[0].Kernels
}

// expect checks an error against the pattern in the comment on its line.
func expect(t *testing.T, err error) {
	t.Helper()
	e, ok := errors.AsType[*gofront.Error](err)
	if !ok {
		t.Errorf("got %v, want an error with a position", err)
		return
	}
	source, err := os.ReadFile(e.Pos.Filename)
	if err != nil {
		t.Fatal(err)
	}
	_, pattern, marked := strings.Cut(strings.Split(string(source), "\n")[e.Pos.Line-1], "// want ")
	if !marked || !regexp.MustCompile(pattern).MatchString(e.Text) {
		t.Errorf("%v\nwant %q on that line", e, pattern)
	}
}

func TestNotesNamePlaceAndCause(t *testing.T) {
	for _, k := range load(t, "testdata/refused") {
		t.Run(k.Twin, func(t *testing.T) {
			lowered, err := k.Lower((*types.Package).Name)
			if err == nil && len(lowered.Notes) == 1 {
				err = (*gofront.Error)(&lowered.Notes[0])
			}
			expect(t, err)
		})
	}
}

func leaves(err error) (all []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	for _, inner := range joined.Unwrap() {
		all = append(all, leaves(inner)...)
	}
	return all
}

func TestMistakenDirectives(t *testing.T) {
	_, err := gofront.Load("testdata/directives", "", ".")
	for _, err := range leaves(err) {
		expect(t, err)
	}
	if got := len(leaves(err)); got != 11 {
		t.Errorf("got %d errors, want one for each of the 11 directives:\n%v", got, err)
	}
}

func lowerFacts(t *testing.T) map[string]*gofront.Lowered {
	lowered := map[string]*gofront.Lowered{}
	for _, k := range load(t, "testdata/facts") {
		var err error
		if lowered[k.Twin], err = k.Lower((*types.Package).Name); err != nil {
			t.Fatal(err)
		}
	}
	return lowered
}

func TestWhatTheOptimizerIsTold(t *testing.T) {
	lowered := lowerFacts(t)
	for _, c := range []struct {
		twin    string
		op      ir.Op
		flags   ir.Flags
		inLoops bool
		want    int
	}{
		{"Fusing", ir.OpFMul, ir.Contract, false, 1},
		{"Fusing", ir.OpFAdd, ir.Contract, false, 1},
		{"Fusing", ir.OpFAdd, ir.Reassoc, false, 0},
		{"Unfused", ir.OpFMul, ir.Contract, false, 0},
		{"Regrouped", ir.OpFAdd, ir.Contract | ir.Reassoc, false, 1},
		{"Rounded", ir.OpFMul, ir.Contract, false, 0},
		{"Fields", ir.OpLoad, 0, true, 1},  // the tap; fields and variables are loaded before the loop
		{"Fields", ir.OpCheck, 0, true, 3}, // two indices and a division, but no pointer
		{"Rows", ir.OpLoad, ir.Invariant, true, 2},
		{"Swap", ir.OpCallback, 0, false, 2},
		{"Swap", ir.OpLoad, ir.Invariant, false, 2}, // the argument's pointer and length only
		{"Temporary", ir.OpScratch, 0, true, 1},
		{"Temporary", ir.OpCallback, 0, true, 0},
		{"Temporary", ir.OpCallback, 0, false, 1},
		{"Failing", ir.OpCallback, 0, false, 0},
	} {
		f := lowered[c.twin].Instances[0].Module.Funcs[0]
		loops, got := cfg.New(f).Loops(), 0
		for v := range f.Instructions {
			if v.Op == c.op && v.Flags.Has(c.flags) && (!c.inLoops || loops.Of(v.Block) != nil) {
				got++
			}
		}
		if got != c.want {
			t.Errorf("%+v: got %d in\n%v", c, got, f)
		}
	}
}

func TestShortCallsStayInGoOnlyWithTheSameBits(t *testing.T) {
	lowered := lowerFacts(t)
	for twin, want := range map[string]string{
		"Fusing":    "<nil>",
		"Regrouped": "<nil>",
		"Unfused":   "&{[] 100 true}",
		"Rounded":   "&{[] 100 true}",
		"Rows":      "&{[{0 true -1}] 15 false}",
		"Triangle":  "&{[{0 false -1}] 3 false}",
	} {
		if got := fmt.Sprint(lowered[twin].Short); got != want {
			t.Errorf("%s: got %s, want %s", twin, got, want)
		}
	}
}

func TestTheManualsKernelCompiles(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/kernels.md")
	if err != nil {
		t.Fatal(err)
	}
	code := regexp.MustCompile("(?s)```go\n(.*?)```").FindSubmatch(manual)[1]
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":    {Data: []byte("module manual\n\ngo 1.26\n")},
		"manual.go": {Data: bytes.ReplaceAll(append([]byte("package manual\n\n"), code...), []byte("\n"), []byte("\r\n"))},
	}); err != nil {
		t.Fatal(err)
	}
	k := load(t, dir)[0]
	if lowered, err := k.Lower((*types.Package).Name); err != nil || !k.Reassociate || len(lowered.Instances) != 2 {
		t.Errorf("got %+v, %v", k, err)
	}
}

func TestPlatformSuffix(t *testing.T) {
	for name, want := range map[string]string{
		"linux.go": "", "dot_product.go": "", "x_amd64.go": "_amd64", "x_linux_arm64_test.go": "_linux_arm64", "x_linux_more.go": "",
	} {
		if got := gofront.PlatformSuffix(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
