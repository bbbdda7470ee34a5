package samecode

import (
	"fmt"
	"io"
	"reflect"
	"runtime"
	"testing"
)

func codeOf(function any) uintptr { return reflect.ValueOf(function).Pointer() }

func needsDecoder(t *testing.T) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" || testing.CoverMode() != "" {
		t.Skip("no code is compared in this build")
	}
}

// A wrong length would put the decoder out of step with the targets of jumps.
func TestJumpsLandOnInstructions(t *testing.T) {
	needsDecoder(t)
	jumps := 0
	for entry := codeOf(fmt.Sprint); isEntry(entry) && entry < codeOf(original); {
		f := decode(entry)
		for _, in := range f.instructions {
			if !f.holds(in.target) {
				continue
			}
			jumps++
			// Only padding may lie between the target and the next instruction.
			next := f.instructions[f.index(in.target)].pc
			if rest := decodeAt(in.target, memory(in.target, int(next-in.target))); rest != nil || isInside(f, in.target) {
				t.Fatalf("%s jumps from +%d into an instruction", runtime.FuncForPC(entry).Name(), in.pc-entry)
			}
		}
		entry = f.end
	}
	if jumps < 10_000 {
		t.Errorf("only %d jumps were seen", jumps)
	}
}

func isInside(f *function, pc uintptr) bool {
	i := f.index(pc)
	if i == 0 {
		return false
	}
	before := f.instructions[i-1].pc
	return decodeAt(before, memory(before, int(pc-before))) == nil && runtime.GOARCH == "amd64"
}

var left, right [4]float64

// original has each kind of thing that the compiler makes for one function alone.
func original(x any, n int) (any, func() int) {
	type local struct{ a, b int }
	table := [...]string{"a", "b", "c", "d", "e"}
	switch n {
	case 0:
		n = 7
	case 1, 2:
		n *= n
	case 3:
		left[n] += 2.5
	case 4:
		return make([]local, n), nil
	case 5:
		return x.(io.Reader), nil
	case 6:
		return table[n%5], func() int { return 1 }
	case 7:
		n--
	case 8:
		n <<= 3
	}
	switch x.(type) {
	case io.Writer, fmt.Stringer:
		return nil, nil
	}
	return &local{n, n}, func() int { return n }
}

func reformatted(x any, n int) (any, func() int) {
	type local struct{ a, b int }
	table := [...]string{
		"a", "b", // a remark
		"c", "d", "e",
	}

	switch n {
	case 0:
		n = 7
	case 1,
		2:
		n *= n
	case 3:
		left[n] +=
			2.5
	case 4:
		return make([]local, n), nil
	case 5:
		return x.(io.Reader), nil
	case 6:
		return table[n%5], func() int {
			return 1
		}
	case 7:
		n--
	case 8:
		n <<= 3
	}
	switch x.(type) {
	case io.Writer, fmt.Stringer:
		return nil, nil
	}
	return &local{n, n}, func() int { return n }
}

func TestLayoutMakesNoDifference(t *testing.T) {
	needsDecoder(t)
	if !new(Comparison).Same(codeOf(original), codeOf(reformatted)) {
		t.Error("they are said to differ")
	}
}

type meters float64

type seconds float64

func TestEditsBehindAddressesAreNoticed(t *testing.T) {
	needsDecoder(t)
	for name, pair := range map[string][2]any{
		"a variable": {func(i int) { left[i]++ }, func(i int) { right[i]++ }},
		"a float":    {func(x float64) float64 { return x * 2.5 }, func(x float64) float64 { return x * 3.5 }},
		"a string":   {func(i int) byte { return "abcd"[i] }, func(i int) byte { return "abce"[i] }},
		"a table": {
			func(i int) string { return [...]string{"a", "b", "c", "d", "e", "f"}[i] },
			func(i int) string { return [...]string{"a", "b", "c", "d", "e", "g"}[i] },
		},
		"a callee":     {func() { fmt.Print() }, func() { fmt.Println() }},
		"a type":       {func(x float64) any { return meters(x) }, func(x float64) any { return seconds(x) }},
		"an assertion": {func(x any) any { return x.(io.Reader) }, func(x any) any { return x.(io.Writer) }},
		"a closure": {
			func(n int) func() int { return func() int { return n + 1 } },
			func(n int) func() int { return func() int { return n + 2 } },
		},
		"a local type": {
			func(n int) any { type t struct{ A, B int }; return make([]t, n) },
			func(n int) any { type t struct{ B, A int }; return make([]t, n) },
		},
	} {
		if new(Comparison).Same(codeOf(pair[0]), codeOf(pair[1])) {
			t.Errorf("%s: they are said to be the same", name)
		}
	}
}
