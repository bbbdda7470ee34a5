package lower

import "github.com/quern/quern/ir"

var memoryBuiltins = map[string]builtin{
	"llvm.memcpy":        {"-:ppn?", copyMemory},
	"llvm.memcpy.inline": {"-:ppn?", copyMemory},
	"llvm.memmove":       {"-:ppn?", copyMemory},
	"llvm.memset":        {"-:pnn?", setMemory},
	"llvm.memset.inline": {"-:pnn?", setMemory},
	"memcpy":             {"p:ppn", copyMemory},
	"memmove":            {"p:ppn", copyMemory},
	"memset":             {"p:pnn", setMemory},
	"memcmp":             {"n:ppn", compareMemory},
	"bcmp":               {"n:ppn", compareMemory},

	// Fortified C has these. Every access is checked in any case.
	"__memcpy_chk":  {"p:ppnn", copyMemory},
	"__memmove_chk": {"p:ppnn", copyMemory},
	"__memset_chk":  {"p:pnnn", setMemory},

	// Optimizers for Apple's systems make these of plain loops.
	"bzero":            {"-:pn", zeroMemory},
	"__bzero":          {"-:pn", zeroMemory},
	"memset_pattern4":  {"-:ppn", repeatPattern(4)},
	"memset_pattern8":  {"-:ppn", repeatPattern(8)},
	"memset_pattern16": {"-:ppn", repeatPattern(16)},

	// Optimizers make these of plain loops and tables.
	"strlen":                           {"n:p", lengthOf(ir.I8)},
	"wcslen":                           {"n:p", lengthOf(ir.I32)},
	"llvm.experimental.memset.pattern": {"-:p?n?", fillMemory},
	"llvm.load.relative":               {"p:pn", loadRelative},

	// The heap is local variables, which are zeroed and last for the whole call.
	"malloc":          {"p:n", func(c call) *ir.Value { return c.allocate(c.size(0)) }},
	"aligned_alloc":   {"p:nn", func(c call) *ir.Value { return c.allocate(c.size(1)) }},
	"calloc":          {"p:nn", allocateArray},
	"_aligned_malloc": {"p:nn", func(c call) *ir.Value { return c.allocate(c.size(0)) }},
	"_aligned_free":   {"-:p", func(call) *ir.Value { return nil }},
	"free":            {"-:p", func(call) *ir.Value { return nil }},
}

// size returns argument i as a number of bytes.
func (c call) size(i int) *ir.Value { return resize(c.Builder, ir.OpZExt, c.args[i], ir.I64) }

func copyMemory(c call) *ir.Value {
	c.Emit(ir.OpMemMove, ir.Void, c.args[0], c.args[1], c.size(2))
	return c.args[0]
}

func setMemory(c call) *ir.Value {
	c.Emit(ir.OpMemSet, ir.Void, c.args[0], resize(c.Builder, ir.OpZExt, c.args[1], ir.I8), c.size(2))
	return c.args[0]
}

func zeroMemory(c call) *ir.Value {
	c.Emit(ir.OpMemSet, ir.Void, c.args[0], ir.Zero(ir.I8), c.size(1))
	return nil
}

// repeatPattern fills memory with copies of that many bytes, of which the last may be cut short.
func repeatPattern(bytes int) func(call) *ir.Value {
	return func(c call) *ir.Value {
		t := ir.Vector(ir.I32, bytes/4)
		pattern, whole := c.Load(t, c.args[1]), c.UDiv(c.size(2), i64(bytes))
		c.For(i64(0), whole, func(i *ir.Value) { c.Store(pattern, c.GEP(t, c.args[0], i)) })
		c.Emit(ir.OpMemMove, ir.Void, c.GEP(t, c.args[0], whole), c.args[1], c.And(c.size(2), i64(bytes-1)))
		return nil
	}
}

func fillMemory(c call) *ir.Value {
	c.For(i64(0), c.size(2), func(i *ir.Value) { c.Store(c.args[1], c.GEP(c.args[1].Type, c.args[0], i)) })
	return nil
}

// search counts up from zero while goesOn holds, and returns where it did not.
func (c call) search(goesOn func(i *ir.Value) *ir.Value) *ir.Value {
	before, loop, after := c.Block(), c.NewBlock("search"), c.NewBlock("found")
	c.Br(loop)
	c.SetBlock(loop)
	i := c.Phi(ir.I64)
	again := goesOn(i)
	i.AddIncoming(i64(0), before)
	i.AddIncoming(c.Add(i, i64(1)), c.Block())
	c.CondBr(again, loop, after)
	c.SetBlock(after)
	return i
}

func lengthOf(char *ir.Type) func(call) *ir.Value {
	return func(c call) *ir.Value {
		n := c.search(func(i *ir.Value) *ir.Value {
			return c.ICmp(ir.NE, c.Load(char, c.GEP(char, c.args[0], i)), ir.Zero(char))
		})
		return resize(c.Builder, ir.OpZExt, n, c.result)
	}
}

func compareMemory(c call) *ir.Value {
	var difference *ir.Value
	zero := ir.Zero(c.result)
	c.search(func(i *ir.Value) *ir.Value {
		byteOf := func(arg int) *ir.Value {
			return resize(c.Builder, ir.OpZExt, c.Load(ir.I8, c.GEP(ir.I8, c.args[arg], i)), c.result)
		}
		within := c.ICmp(ir.ULT, i, c.size(2))
		difference = c.If(within,
			func() []*ir.Value { return []*ir.Value{c.Sub(byteOf(0), byteOf(1))} },
			func() []*ir.Value { return []*ir.Value{zero} })[0]
		return c.And(within, c.ICmp(ir.EQ, difference, zero))
	})
	return difference
}

func (c call) allocate(bytes *ir.Value) *ir.Value {
	memory := c.Emit(ir.OpAlloca, c.result, bytes)
	memory.Elem = ir.I8
	return memory
}

// allocateArray asks for too much if the size overflows.
func allocateArray(c call) *ir.Value {
	n, size := c.size(0), c.size(1)
	fits := c.ICmp(ir.EQ, c.Op(ir.OpUMulHigh, n, size), i64(0))
	return c.allocate(c.Select(fits, c.Mul(n, size), i64(-1)))
}
