package format1_test

import (
	"image/color"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/runtime/decls/format1"
)

const source = `package p

import (
	"math"
	m "example.com/m"
)

const (
	a = iota + 1
	b
	c = 5
)

type point struct{ x, y int }

// f is documented.
//
//quern:kernel F
func f(p point) float64 { return math.Sqrt(m.G(p.x, b)) }
`

func hashes(source string) (all []uint64) {
	for _, d := range format1.Split(source) {
		all = append(all, d.Hash)
	}
	return all
}

func TestWhichDeclarationsAnEditChanges(t *testing.T) {
	names := []string{"package", "math", "m", "a", "b", "c", "point", "f"}
	for _, c := range []struct{ old, new, changed string }{
		{"\n", "\r\n", ""},
		{"documented", "described", ""},
		{"(p.x, b)) }", "(\np.x,\nb, // last\n))\n}", ""},
		{"{ x, y int }", "{\n\tx, y int\n}", ""},
		{"type point struct{ x, y int }", "type (point struct{ x, y int })", ""},
		{"c = 5", "c = 5\n\td = 6", ""},
		{"p.x", "p.y", "f"},
		{"kernel F", "kernel F nofuse", "f"},
		{"example.com/m", "example.com/n", "m"},
		{"iota + 1", "iota + 2", "a b"},
		{"\tb\n", "\t_\n\tb\n", "b"},
		{"x, y", "y, x", "point"},
		{"package p", "//go:build linux\n\npackage p", strings.Join(names, " ")},
	} {
		after := hashes(strings.ReplaceAll(source, c.old, c.new))
		var changed []string
		for i, hash := range hashes(source) {
			if !slices.Contains(after, hash) {
				changed = append(changed, names[i])
			}
		}
		if got := strings.Join(changed, " "); got != c.changed {
			t.Errorf("%q to %q changes %q, want %q", c.old, c.new, got, c.changed)
		}
	}
}

func TestLayout(t *testing.T) {
	type outer struct {
		Flag  bool
		Rows  [2][3]float32
		Inner struct{ N int32 }
		color.RGBA
	}
	if got, want := format1.Layout(reflect.TypeFor[outer]()), "36{0 Flag bool, 4 Rows [2][3]float32, 28 Inner other, 32 RGBA RGBA}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
