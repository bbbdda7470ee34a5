// Package slp puts similar scalar statements into the lanes of vectors: the
// channels of a pixel, the parts of a complex number, sums unrolled by hand. This
// is superword-level parallelism, after Larsen and Amarasinghe. Each lane does
// what its statement did, so no result changes.
//
//	seeds.go    finds neighbouring stores, and sums that a loop carries side by side
//	graph.go    grows a graph of vector nodes from them, towards their operands
//	align.go    brings unlike statements to one shape
//	memory.go   says which loads and stores may merge
//	cost.go     weighs the graph against the scalars that it frees
//	rewrite.go  adds it to the function
package slp

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

const (
	// maxWork bounds the instructions that are looked at, as each graph takes sweeps
	// over its blocks and over the function.
	maxWork = 1 << 21
	// maxSeeds is how many seeds are vectorized together.
	maxSeeds = 16
)

// A vectorizer holds what is known about one function.
type vectorizer struct {
	f        *ir.Function
	cpu      *target.CPU
	supports func(*ir.Value) bool
	loops    *cfg.Forest
	index    []int32 // by ID: the instruction's place in its block
	budget   int
}

// Vectorize makes vectors of what pays in a trusted function's scalar code. Supports says
// whether the back end has an instruction. It returns the places of the loops whose sums it vectorized.
func Vectorize(f *ir.Function, cpu *target.CPU, supports func(*ir.Value) bool) (summing []ir.Pos) {
	p := &vectorizer{f: f, cpu: cpu, supports: supports, loops: cfg.New(f).Loops(), budget: maxWork}
	p.number()
	firstNew := f.NumValues()
	for _, l := range slices.Backward(p.loops.All) { // inner loops first
		for _, b := range l.Blocks {
			if p.loops.Of(b) == l {
				p.attempt(p.storeSeeds(b))
			}
		}
		p.attempt(p.sumSeeds(l))
		if slices.ContainsFunc(l.Header.Phis(), func(phi *ir.Value) bool { return int(phi.ID) >= firstNew }) {
			summing = append(summing, l.Header.Terminator().Pos)
		}
	}
	for _, b := range p.loops.Graph.Order {
		if p.loops.Of(b) == nil && b.Terminator().Op != ir.OpUnreachable {
			p.attempt(p.storeSeeds(b))
		}
	}
	return summing
}

func (p *vectorizer) number() {
	p.index = make([]int32, p.f.NumValues())
	for _, b := range p.f.Blocks {
		for i, v := range b.Values {
			p.index[v.ID] = int32(i)
		}
	}
}

// attempt vectorizes the seeds together, as they often share their operands, or else
// each that pays by itself.
func (p *vectorizer) attempt(seeds []seed) {
	for some := range slices.Chunk(seeds, maxSeeds) {
		if !p.try(some) && len(some) > 1 {
			for i := range some {
				p.try(some[i : i+1])
			}
		}
	}
}

// isGone reports whether an earlier graph has replaced part of a seed.
func (p *vectorizer) isGone(s seed) bool {
	return !all(s, func(v *ir.Value) bool {
		i := int(p.index[v.ID])
		return i < len(v.Block.Values) && v.Block.Values[i] == v
	})
}

func (p *vectorizer) try(seeds []seed) bool {
	if p.budget <= 0 || slices.ContainsFunc(seeds, p.isGone) {
		return false
	}
	g := p.grow(seeds)
	if g == nil || !g.mayPay() {
		return false
	}
	p.budget -= p.f.NumValues()
	if !g.pays() {
		return false
	}
	g.apply()
	p.number()
	return true
}

// registerLanes returns how many values of type t a register holds.
func (p *vectorizer) registerLanes(t *ir.Type) int { return p.cpu.VectorBytes / t.Size() }

// masksPay reports whether that many lanes are loaded as a whole, be they a power of two or not.
func (p *vectorizer) masksPay(lanes int) bool { return lanes > 4 && p.cpu.Has(target.MaskedMemory) }

// fitsLanes reports whether values of type t can be lanes that are loaded and stored.
func fitsLanes(t *ir.Type) bool { return t == ir.Float || t == ir.Double || t.IsInt() && t != ir.I1 }
