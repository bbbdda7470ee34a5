package lower

import (
	"cmp"
	"slices"

	"github.com/quern/quern/ir"
)

// Only a local variable can hold a pointer, but C has constant tables of them, and
// optimizers make such tables of a switch that picks an array.

// freezeTables marks as constant the globals that hold addresses and are only read. C lets
// a table go without the word const, and only an optimizer would add it.
func freezeTables(m *ir.Module) {
	mayChange := map[*ir.Global]bool{}
	var visit func(v *ir.Value)
	visit = func(v *ir.Value) {
		for i, arg := range v.Args {
			if arg.ID == 0 {
				visit(arg)
			}
			onlyReads := v.Op == ir.OpLoad || v.Op == ir.OpGEP || v.Op == ir.OpBitcast || v.Op == ir.OpMemMove && i == 1
			if arg.Type.IsPointer() && !onlyReads {
				mayChange[baseOf(arg).Global] = true
			}
		}
	}
	for _, g := range m.Globals {
		if g.Init != nil {
			visit(&ir.Value{Args: []*ir.Value{g.Init}})
		}
	}
	for _, f := range m.Funcs {
		for v := range f.Instructions {
			visit(v)
		}
	}
	for _, g := range m.Globals {
		g.Constant = g.Constant || g.Init != nil && holdsAddress(g.Init) && !mayChange[g]
	}
}

// localizeTables gives f its own copy of each constant global that holds addresses.
func localizeTables(f *ir.Function) {
	t := &tables{entry: ir.NewBuilder(&ir.Block{Func: f}), copies: map[*ir.Global]*ir.Value{}}
	t.entry.Pos = f.Pos
	for v := range f.Instructions {
		for i, arg := range v.Args {
			v.Args[i] = t.localize(arg)
		}
	}
	for _, v := range t.entry.Block().Values {
		v.Block = f.Entry()
	}
	f.Entry().Values = slices.Insert(f.Entry().Values, 0, t.entry.Block().Values...)
}

type tables struct {
	entry  *ir.Builder              // collects what goes before the function's first instruction
	copies map[*ir.Global]*ir.Value // nil for a global that needs none
}

// localize returns what stands for an operand. A constant expression on a table
// becomes an instruction.
func (t *tables) localize(v *ir.Value) *ir.Value {
	switch {
	case v.ID != 0:
	case v.Op == ir.OpGlobal:
		return cmp.Or(t.copyOf(v.Global), v)
	case v.Op == ir.OpGEP || v.Op == ir.OpBitcast:
		if base := t.localize(v.Args[0]); base != v.Args[0] {
			computed := t.entry.Block().Func.CopyValue(v)
			computed.Args[0] = base
			return t.entry.Insert(computed)
		}
	}
	return v
}

func (t *tables) copyOf(g *ir.Global) *ir.Value {
	local, known := t.copies[g]
	if !known {
		if g.Constant && g.Init != nil && g.AddrSpace == 0 && holdsAddress(g.Init) {
			local = t.entry.Alloca(g.Type)
		}
		// A table may point to itself.
		if t.copies[g] = local; local != nil {
			t.fill(local, g.Init)
		}
	}
	return local
}

func (t *tables) fill(at, c *ir.Value) {
	if c.Op != ir.OpAggregate || !holdsAddress(c) || c.Type.IsVector() {
		t.entry.Store(t.localize(c), at)
		return
	}
	for i, part := range c.Args {
		t.fill(byteOffset(t.entry, at, partOffset(c.Type, i)), part)
	}
}

func holdsAddress(c *ir.Value) bool {
	if c.Op == ir.OpAggregate {
		return slices.ContainsFunc(c.Args, holdsAddress)
	}
	return c.Type.IsPointer() && !c.IsConst()
}

// loadRelative chooses among the entries of a table of 32-bit distances from the
// table itself, each of which is spelled trunc (sub (ptrtoint target, ptrtoint table)).
func loadRelative(c call) *ir.Value {
	table, chosen := c.args[0].Global, ir.Zero(c.result)
	if table == nil || !table.Constant || table.Init == nil || table.Type.Part(0) != ir.I32 {
		return c.kept
	}
	for i, target := range table.Init.Args {
		for _, op := range []ir.Op{ir.OpTrunc, ir.OpSub, ir.OpPtrToInt} {
			if target.Op != op {
				return c.kept
			}
			target = target.Args[0]
		}
		chosen = c.Select(c.ICmp(ir.EQ, c.size(1), i64(4*i)), target, chosen)
	}
	return chosen
}
