package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// Promote keeps local variables in registers: each alloca that is only read and
// written at constant offsets becomes one SSA value for each of its parts.
func Promote(f *ir.Function) {
	// Promoting a pointer can show that the variable it points to does not escape.
	for promoteLocals(f) {
	}
}

// promoteLocals reports whether it changed f.
func promoteLocals(f *ir.Function) bool {
	if !f.Has(func(v *ir.Value) bool { return v.Op == ir.OpAlloca }) {
		return false
	}
	g := removeUnreachable(f)
	locals := findLocals(f)
	if locals.splitWholeAccesses() {
		return true
	}
	p := promoter{locals: locals, graph: g, phiOf: map[*ir.Value]*slot{}}
	if !slices.ContainsFunc(locals.all, (*local).isPromotable) {
		return false
	}
	p.placePhis()
	for b := range g.Preorder {
		p.rename(b)
	}
	p.replaced.apply(f)
	removeDead(f)
	return true
}

type promoter struct {
	*locals
	graph    *cfg.Graph
	phiOf    map[*ir.Value]*slot
	undo     []assignment
	replaced replacements
}

// An assignment remembers what a slot held before a block wrote it.
type assignment struct {
	block *ir.Block
	slot  *slot
	was   *ir.Value
}

// placePhis puts a phi wherever two writes of a slot can meet.
func (p *promoter) placePhis() {
	frontiers := p.graph.Frontiers()
	placed := make([]*slot, p.f.NumBlocks())
	for _, l := range p.all {
		if !l.isPromotable() {
			continue
		}
		for _, s := range l.slots {
			s.value = ir.Zero(s.typ)
			for work := slices.Clone(l.writers); len(work) > 0; work = work[1:] {
				for _, b := range frontiers[p.graph.Index(work[0])] {
					if placed[b.ID] == s || b == l.alloca.Block || !p.graph.Dominates(l.alloca.Block, b) {
						continue
					}
					placed[b.ID] = s
					p.phiOf[builderAt(b, l.alloca.Pos).Phi(s.typ).Named(l.alloca.Name)] = s
					work = append(work, b)
				}
			}
		}
	}
}

func (p *promoter) rename(block *ir.Block) {
	for n := len(p.undo); n > 0 && !p.graph.Dominates(p.undo[n-1].block, block); n-- {
		last := p.undo[n-1]
		last.slot.value, p.undo = last.was, p.undo[:n-1]
	}
	values := block.Values
	block.Values = make([]*ir.Value, 0, len(values))
	b := ir.NewBuilder(block)
	for _, v := range values {
		if b.Pos = v.Pos; !p.absorb(b, v) {
			block.Values = append(block.Values, v)
		}
	}
	for _, succ := range block.Succs() {
		for _, phi := range succ.Phis() {
			if s := p.phiOf[phi]; s != nil && phi.Incoming(block) == nil {
				phi.AddIncoming(s.value, block)
			}
		}
	}
}

// absorb applies v to the slots, and reports whether that makes it unnecessary.
// The allocas themselves and addresses in them are left to die.
func (p *promoter) absorb(b *ir.Builder, v *ir.Value) bool {
	assign := func(s *slot, value *ir.Value) {
		p.undo = append(p.undo, assignment{b.Block(), s, s.value})
		s.value = value
	}
	if s := p.phiOf[v]; s != nil {
		assign(s, v)
	}
	pointer := localOperand(v)
	if pointer == nil {
		return false
	}
	at := p.places.get(pointer)
	if at.local == nil || !at.local.isPromotable() {
		return false
	}
	switch v.Op {
	case ir.OpLoad:
		p.replaced.set(v, reinterpret(b, at.slot().value, v.Type))
	case ir.OpStore:
		assign(at.slot(), reinterpret(b, v.Args[0], at.slot().typ))
	case ir.OpMemSet:
		for _, s := range at.local.slots {
			if s.offset >= at.offset && s.offset < at.offset+int(v.Args[2].Int()) {
				assign(s, ir.Zero(s.typ))
			}
		}
	}
	return true
}

// localOperand returns the address that v works on, if it is of a kind that promotion removes.
func localOperand(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpLoad || v.Op == ir.OpMemSet:
		return v.Args[0]
	case v.Op == ir.OpStore:
		return v.Args[1]
	case isLifetimeMarker(v):
		return v.Args[len(v.Args)-1]
	}
	return nil
}

func reinterpret(b *ir.Builder, v *ir.Value, t *ir.Type) *ir.Value {
	if v.Type == t {
		return v
	}
	return b.Convert(ir.OpBitcast, v, t)
}
