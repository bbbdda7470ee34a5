package opt

import (
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// A stage says how far the pipeline has come, which limits what a sweep may do.
type stage uint8

const (
	// beforeLoops: the loop optimizer is still to come, and wants all that can be
	// shared or hoisted to be so.
	beforeLoops stage = iota
	// afterLoops: loads stand where the loop optimizer wants them, and registers are scarce.
	afterLoops
	// afterLegalize: also, only the vector operations that f has are known to exist.
	afterLegalize
)

// A sweeper visits each instruction once, after its operands. It folds it, moves
// it out of the loops that do not change it, and shares it with an earlier equal.
type sweeper struct {
	f     *ir.Function
	stage stage
	loops *cfg.Forest

	replaced  replacements
	numbering numbering
	outcomes  byValue[outcome]
	memory    memory
	header    header

	block   *ir.Block
	waiting []*ir.Value // its instructions as they were
	pos     ir.Pos
	changed bool
}

// An outcome is what a condition must have been for control to be in or past a block.
type outcome struct {
	from  *ir.Block
	holds bool
}

// sweep reports whether it changed f. It changes no edges, so loops stays valid.
func sweep(f *ir.Function, loops *cfg.Forest, stage stage) bool {
	s := &sweeper{f: f, stage: stage, loops: loops, numbering: newNumbering(countInstructions(f.Blocks))}
	s.memory.atEnd = make([][]*content, f.NumBlocks())
	for b := range loops.Graph.Preorder {
		s.visitBlock(b)
	}
	for _, b := range f.Blocks {
		for _, phi := range b.Phis() {
			s.replaced.resolveArgs(phi)
			s.changed = s.changed || soleIncoming(phi) != nil
		}
	}
	return s.changed
}

func countInstructions(blocks []*ir.Block) int {
	n := 0
	for _, b := range blocks {
		n += len(b.Values)
	}
	return n
}

func (s *sweeper) visitBlock(b *ir.Block) {
	s.block = b
	s.noteBranchInto(b)
	s.inheritContents(b)
	s.enterHeader(b)
	s.waiting, b.Values = append(s.waiting[:0], b.Values...), b.Values[:0]
	for _, v := range s.waiting {
		for i, arg := range v.Args {
			if arg.Op == ir.OpUndef || arg.Op == ir.OpPoison {
				v.Args[i] = ir.Zero(arg.Type)
			}
		}
		s.replaced.resolveArgs(v)
		s.pos = v.Pos
		if result := s.place(v); result != v {
			s.changed = true
			s.replaced.set(v, result)
		}
	}
	s.memory.atEnd[b.ID] = s.memory.known
}

func (s *sweeper) noteBranchInto(b *ir.Block) {
	if cond, holds := branchInto(s.loops.Graph, b); cond != nil && cond.Block != nil && !s.decided(cond).IsConst() {
		s.outcomes.set(cond, outcome{b, holds})
	}
}

// branchInto returns the condition that alone leads to b, if any, and its value there.
func branchInto(g *cfg.Graph, b *ir.Block) (cond *ir.Value, holds bool) {
	if preds := g.Preds(b); len(preds) == 1 {
		if t := preds[0].Terminator(); t.Op == ir.OpCondBr && t.Blocks[0] != t.Blocks[1] {
			return t.Args[0], t.Blocks[0] == b
		}
	}
	return nil, false
}

// decided returns a condition as a constant if a branch or check has settled it.
func (s *sweeper) decided(cond *ir.Value) *ir.Value {
	if o := s.outcomes.get(cond); o.from != nil && s.loops.Graph.Dominates(o.from, s.block) {
		return ir.ConstBool(o.holds)
	}
	return cond
}

// place returns what stands for v: v itself, now in a block, or another value.
// It returns nil for an instruction without a result that need not run.
func (s *sweeper) place(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpCheck:
		return s.placeCheck(v)
	case v.Op == ir.OpCondBr:
		s.foldBranch(v)
	case v.Op == ir.OpJoin:
		s.numbering.reset() // values made since the fork end here
	}
	if folded := s.fold(v); folded != nil {
		return folded
	}
	switch {
	case v.Op == ir.OpLoad && !isVolatile(s.f, v):
		return s.placeLoad(v)
	case v.Op.IsPure() || isDivision(v):
		return s.share(v)
	case v.Op.WritesMemory():
		s.noteWrite(v)
	}
	s.put(v, s.block)
	return v
}

func (s *sweeper) placeCheck(v *ir.Value) *ir.Value {
	ok := s.decided(v.Args[0])
	if ok.IsConst() && ok.Bits != 0 {
		return nil
	}
	s.put(v, s.home(v))
	if ok.Block != nil {
		s.outcomes.set(ok, outcome{v.Block, true})
	}
	return v
}

// share places v unless an equal instruction dominates it.
func (s *sweeper) share(v *ir.Value) *ir.Value {
	slot := s.numbering.entry(v)
	if known := *slot; known != nil && s.loops.Graph.Dominates(known.Block, s.block) {
		known.Flags &= v.Flags
		return known
	}
	*slot = v
	s.put(v, s.home(v))
	return v
}

func (s *sweeper) put(v *ir.Value, b *ir.Block) {
	if b != s.block {
		s.changed = true
		insertLast(b, v)
		return
	}
	s.header.passed(s.f, v)
	v.Block = b
	b.Values = append(b.Values, v)
}

// emit places a new instruction ahead of the one being visited.
func (s *sweeper) emit(op ir.Op, t *ir.Type, args ...*ir.Value) *ir.Value {
	return s.place(s.newValue(op, t, args...))
}

func (s *sweeper) newValue(op ir.Op, t *ir.Type, args ...*ir.Value) *ir.Value {
	v := s.f.NewValue(op, t, args...)
	v.Pos = s.pos
	return v
}

// op is emit for an instruction whose result has its first operand's type.
func (s *sweeper) op(op ir.Op, args ...*ir.Value) *ir.Value { return s.emit(op, args[0].Type, args...) }

// opConst emits x op c.
func (s *sweeper) opConst(op ir.Op, x *ir.Value, c int64) *ir.Value {
	return s.op(op, x, ir.ConstInt(x.Type, c))
}

func (s *sweeper) compare(p ir.Predicate, x, y *ir.Value) *ir.Value {
	v := s.newValue(ir.OpICmp, x.Type.WithScalar(ir.I1), x, y)
	if v.Pred = p; p.IsFloat() {
		v.Op = ir.OpFCmp
	}
	return s.place(v)
}
