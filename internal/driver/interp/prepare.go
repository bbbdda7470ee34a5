package interp

import (
	"github.com/quern/quern/internal/optimize/eval"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// A function is an ir.Function with every value given a place in one array of words.
type function struct {
	source  *ir.Function
	address Word
	code    []instruction
	initial []Word // a fresh frame, with the constants filled in
	params  int    // how many of the first words are parameters
}

// A place is a run of a frame's words.
type place struct{ start, end int }

type instruction struct {
	op       ir.Op // as in source, or one of the two below
	result   place
	operands []place
	x, y, z  int // where the first operands start; those that are lacking repeat x
	lane     eval.Op
	steps    []step // of a GEP
	edges    []edge // of a terminator
	source   *ir.Value
}

// Lanewise instructions that need nothing but eval are told apart from the rest.
const (
	scalarOp = ir.NumOps + iota
	vectorOp
)

// A step is what one index of a GEP adds to the address.
type step struct{ scale, offset int64 }

// An edge leads to a block, and leaves its phis' values where they will fetch them.
type edge struct {
	to    *ir.Block
	pc    int
	moves []move
}

type move struct{ to, from place }

type preparer struct {
	*function
	program *Program
	places  []place // by value ID
	inboxes []place // by the ID of a phi
}

func (p *Program) function(f *ir.Function) *function {
	if known := p.funcs[f]; known != nil {
		return known
	}
	fn := &function{source: f, address: Pointer(make([]byte, 1)[:0])}
	fn.address.region.function = fn
	p.funcs[f] = fn

	pr := preparer{fn, p, make([]place, f.NumValues()), make([]place, f.NumValues())}
	for _, param := range f.Params {
		pr.places[param.ID] = pr.reserve(param.Type)
	}
	fn.params = len(fn.initial)
	for v := range f.Instructions {
		pr.places[v.ID] = pr.reserve(v.Type)
		if v.Op == ir.OpPhi {
			pr.inboxes[v.ID] = pr.reserve(v.Type)
		}
	}
	starts := make([]int, f.NumBlocks())
	for _, b := range f.Blocks {
		starts[b.ID] = len(fn.code)
		for _, v := range b.Values {
			fn.code = append(fn.code, pr.instruction(v, pr.places[v.ID]))
		}
	}
	for _, in := range fn.code {
		for i, e := range in.edges {
			in.edges[i].pc = starts[e.to.ID]
		}
	}
	return fn
}

func (pr *preparer) reserve(t *ir.Type) place {
	start := len(pr.initial)
	pr.initial = append(pr.initial, make([]Word, words(t))...)
	return place{start, len(pr.initial)}
}

func (pr *preparer) operand(v *ir.Value) place {
	if v.ID != 0 {
		return pr.places[v.ID]
	}
	start := len(pr.initial)
	pr.initial = append(pr.initial, pr.program.constant(v)...)
	return place{start, len(pr.initial)}
}

func (pr *preparer) instruction(v *ir.Value, result place) instruction {
	in := instruction{op: v.Op, result: result, source: v}
	if v.Op == ir.OpPhi {
		in.operands = []place{pr.inboxes[v.ID]}
		return in
	}
	for _, arg := range v.Args {
		in.operands = append(in.operands, pr.operand(arg))
	}
	if n := len(in.operands); n > 0 {
		in.x, in.y, in.z = in.operands[0].start, in.operands[1%n].start, in.operands[2%n].start
	}
	switch {
	case v.Op == ir.OpGEP:
		in.steps = steps(v)
	case v.Op.IsTerminator():
		for _, to := range v.Blocks {
			in.edges = append(in.edges, pr.edge(v.Block, to))
		}
	case v.Op == ir.OpSelect || v.Op == ir.OpBitcast || v.Op == ir.OpAddrSpaceCast:
	case v.Op.IsLanewise():
		in.lane = eval.Of(v)
		switch {
		case v.Op.MayTrap():
		case v.Type.IsVector():
			in.op = vectorOp
		default:
			in.op = scalarOp
		}
	}
	return in
}

func (pr *preparer) edge(from, to *ir.Block) edge {
	e := edge{to: to}
	for _, phi := range to.Phis() {
		e.moves = append(e.moves, move{pr.inboxes[phi.ID], pr.operand(phi.Incoming(from))})
	}
	return e
}

func steps(gep *ir.Value) []step {
	var all []step
	t := gep.Elem
	for i, index := range gep.Args[1:] {
		switch {
		case i == 0:
			all = append(all, step{scale: int64(t.Size())})
		case t.Kind == ir.StructKind:
			all = append(all, step{offset: int64(t.Offset(int(index.Bits)))})
			t = t.Fields[index.Bits]
		default:
			t = inside(t)
			all = append(all, step{scale: int64(t.Size())})
		}
	}
	return all
}

// constant returns the words of a value that is neither instruction nor parameter.
func (p *Program) constant(v *ir.Value) []Word {
	switch v.Op {
	case ir.OpConst, ir.OpUndef, ir.OpPoison:
		all := make([]Word, words(v.Type))
		fill(all, Word{Bits: v.Bits})
		return all
	case ir.OpAggregate:
		var all []Word
		for _, elem := range v.Args {
			all = append(all, p.constant(elem)...)
		}
		return all
	case ir.OpGlobal:
		return []Word{p.global(v.Global)}
	case ir.OpFunc:
		return []Word{p.function(v.Func).address}
	}
	pr := preparer{function: &function{}, program: p}
	expression := pr.instruction(v, pr.reserve(v.Type))
	fr := frame{words: pr.initial}
	fr.compute(&expression)
	return fr.at(expression.result)
}

func (p *Program) global(g *ir.Global) Word {
	if known, ok := p.globals[g]; ok {
		return known
	}
	if g.Init == nil {
		return Word{}
	}
	address := Pointer(exec.Aligned(g.Type.Size()))
	p.globals[g] = address
	if !g.Init.IsConst() || g.Init.Bits != 0 {
		(&frame{}).store(g.Type, address, p.constant(g.Init))
	}
	address.region.readOnly = g.Constant
	return address
}
