package ir_test

import (
	"strings"
	"testing"

	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

func TestAnyNameStaysAName(t *testing.T) {
	for _, name := range []string{"x", "7", "a b", `"\`, "line\nbreak; }", "größe", "-", "x.1"} {
		m := ir.NewModule()
		g := &ir.Global{Name: name + "!", Type: ir.NamedStruct(name, ir.I8)}
		m.Globals = append(m.Globals, g)
		f := m.NewFunc(name, ir.I8, ir.I8)
		b := ir.NewBuilder(f.NewBlock(name))
		b.Ret(b.Add(f.Params[0].Named(name), b.Load(ir.I8, g.Address()).Named(name)).Named(name + ".1"))

		back := irtest.ParseText(t, m.String())
		if got := back.Func(name); got == nil || got.Params[0].Name != name || back.Globals[0].Type.Name != name {
			t.Errorf("%q is lost in:\n%v", name, m)
		}
		irtest.LLVMAccepts(t, m)
	}
}

func TestTypesThatShareANameAreToldApart(t *testing.T) {
	s := newSite()
	s.Alloca(ir.NamedStruct("T", ir.I8))
	s.Alloca(ir.NamedStruct("T", ir.Double))
	s.Ret()
	if text := s.m.String(); !strings.HasPrefix(text, "%T = type { i8 }\n%T.1 = type { double }\n") {
		t.Errorf("got:\n%s", text)
	}
}

func TestLayout(t *testing.T) {
	for _, c := range []struct {
		t           *ir.Type
		size, align int
	}{
		{ir.I1, 1, 1},
		{ir.Int(24), 4, 4},
		{ir.Int(65), 16, 16},
		{ir.Vector(ir.Float, 3), 16, 16},
		{ir.Struct(false, ir.I8, ir.Double, ir.I16), 24, 8},
		{ir.Struct(true, ir.I8, ir.Double, ir.I16), 11, 1},
		{ir.Struct(false), 0, 1},
		{ir.Array(ir.Matrix(ir.Float, 4, 3), 6), 288, 4},
	} {
		if c.t.Size() != c.size || c.t.Align() != c.align {
			t.Errorf("%v has size %d and alignment %d, want %d and %d", c.t, c.t.Size(), c.t.Align(), c.size, c.align)
		}
	}
}
