package cfg_test

import (
	"slices"
	"testing"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

// The inner loop leaves by two exits, which meet again. The last cycle has two entries.
const nest = `
define i64 @nest(i64 %n) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %below, %met ]
  br label %inner
inner:
  %j = phi i64 [ %i, %outer ], [ %next, %latch ]
  %found = icmp eq i64 %j, 3
  br i1 %found, label %early, label %latch
latch:
  %next = add i64 %j, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %inner, label %late
early:
  br label %met
late:
  br label %met
met:
  %below = add i64 %j, 1
  %again = icmp slt i64 %below, %n
  br i1 %again, label %outer, label %fork
fork:
  br i1 %found, label %left, label %right
left:
  br label %right
right:
  br i1 %again, label %left, label %done
done:
  ret i64 %j
}`

func names(blocks []*ir.Block) (names []string) {
	for _, b := range blocks {
		names = append(names, b.Name)
	}
	slices.Sort(names)
	return names
}

func TestLoops(t *testing.T) {
	f := irtest.ParseText(t, nest).Funcs[0]
	loops := cfg.New(f).Loops()
	if len(loops.All) != 2 || len(loops.Roots) != 1 || loops.All[1].Parent != loops.Roots[0] {
		t.Fatalf("got %d loops, want one inside another", len(loops.All))
	}
	for i, want := range [][]string{{"early", "inner", "late", "latch", "met", "outer"}, {"inner", "latch"}} {
		l := loops.All[i]
		slices.Sort(want)
		contained := slices.DeleteFunc(slices.Clone(f.Blocks), func(b *ir.Block) bool { return !l.Contains(b) })
		if !slices.Equal(names(l.Blocks), want) || !slices.Equal(names(contained), want) {
			t.Errorf("loop %d lists %v and contains %v, want %v", i, names(l.Blocks), names(contained), want)
		}
	}
	if inner := loops.All[1]; inner.Preheader().Name != "outer" || len(inner.Exits()) != 2 {
		t.Errorf("the inner loop has preheader %s and %d exits, want outer and 2", inner.Preheader().Name, len(inner.Exits()))
	}
}

func TestFrontiers(t *testing.T) {
	f := irtest.ParseText(t, nest).Funcs[0]
	g := cfg.New(f)
	want := map[string][]string{
		"outer": {"outer"}, "inner": {"inner", "outer"}, "latch": {"inner", "met"}, "early": {"met"}, "late": {"met"},
		"met": {"outer"}, "left": {"right"}, "right": {"left"},
	}
	for i, frontier := range g.Frontiers() {
		if name := g.Order[i].Name; !slices.Equal(names(frontier), want[name]) {
			t.Errorf("the frontier of %s is %v, want %v", name, names(frontier), want[name])
		}
	}
}

func TestCloseLoop(t *testing.T) {
	before, m := irtest.ParseText(t, nest).Funcs[0], irtest.ParseText(t, nest)
	f := m.Funcs[0]
	loops := cfg.New(f).Loops()
	inner := loops.All[1]
	loops.Close(func(l *cfg.Loop) bool { return l == inner })
	irtest.Verify(t, m)
	for v := range f.Instructions {
		for i, arg := range v.Args {
			if inner.Contains(arg.Block) && !inner.Contains(v.Block) && (v.Op != ir.OpPhi || !inner.Contains(v.Blocks[i])) {
				t.Errorf("%v still uses a value of the loop", v)
			}
		}
	}
	p := interp.Load(before, f)
	for n := range uint64(8) {
		if got, want := p.Call(f, interp.Word{Bits: n}), p.Call(before, interp.Word{Bits: n}); !slices.Equal(got, want) {
			t.Errorf("n = %d gives %v, want %v", n, got, want)
		}
	}
}
