package slp

import (
	"math"
	"math/bits"

	"github.com/quern/quern/internal/optimize/cost"
	"github.com/quern/quern/ir"
)

// worthwhile is the most that the vectors may cost, as a share of what they free.
const worthwhile = 0.85

// accessCost is that of a load or store, which goes in pieces unless its lanes are a power of two.
func (g *graph) accessCost(lanes int) float64 {
	return float64(3*bits.OnesCount(uint(lanes))-2) * g.cpu.Op
}

// frequency estimates how often a block runs.
func (g *graph) frequency(b *ir.Block) float64 {
	if l := g.loops.Of(b); l != nil {
		return math.Pow(8, float64(l.Depth))
	}
	return 1
}

func (n *node) isIdentity() bool {
	for i, from := range n.indices {
		if from >= 0 && from != i {
			return false
		}
	}
	return n.typ == n.operands[0].typ
}

func (g *graph) nodeCost(n *node) float64 {
	turns := g.cpu.Turns(n.typ.StoreSize())
	switch n.kind {
	case splat:
		if firstOf(n.lanes).Op != ir.OpLoad { // a load can broadcast
			return turns * g.cpu.Shuffle
		}
	case signFlip:
		return turns * g.cpu.Op
	case gather:
		return cost.LaneMove(g.cpu) * float64(n.typ.Len)
	case window:
		if g.masksPay(n.typ.Len) {
			return g.cpu.Op
		}
		return g.accessCost(n.typ.Len)
	case shuffle:
		if !n.isIdentity() {
			return turns * g.cpu.Shuffle
		}
	case operation:
		return g.operationCost(n)
	}
	return 0
}

func (g *graph) operationCost(n *node) float64 {
	widest := max(n.typ.Elem.Size(), n.operands[0].typ.Elem.Size())
	simple := g.cpu.Turns(n.typ.Len*widest) * g.cpu.Op
	probe := &ir.Value{Op: n.model.Op, Pred: n.model.Pred, Type: n.typ}
	for _, operand := range n.operands {
		arg := &ir.Value{Op: ir.OpParam, Type: operand.typ}
		if operand.kind == constant {
			arg = operand.constant()
		}
		probe.Args = append(probe.Args, arg)
	}
	switch op := probe.Op; {
	case op == ir.OpFDiv || op == ir.OpSqrt || cost.IsFunction(op) || op.MayTrap():
		return cost.Of(probe).Cycles(g.cpu)
	case n.typ.Len*widest <= g.cpu.VectorBytes && g.supports(probe):
		return simple
	case op == ir.OpFPToSI:
		return 5 * simple // by way of 32 bits
	case widest == 8 && op.IsConversion() && min(n.typ.Elem.Size(), n.operands[0].typ.Elem.Size()) == 8, op == ir.OpSMulHigh, op == ir.OpUMulHigh:
		return float64(n.typ.Len) * (2*cost.LaneMove(g.cpu) + g.cpu.Op) // lane by lane
	}
	return 2 * simple
}

// vectorCost returns what the graph's own instructions cost.
func (g *graph) vectorCost() (cycles float64) {
	for _, n := range g.nodes {
		cycles += g.nodeCost(n) * g.frequency(n.at.block)
	}
	for _, r := range g.roots {
		if r.merged {
			cycles += g.accessCost(len(r.seed)) * g.frequency(r.seed[0].Block)
		}
	}
	return cycles
}

// freedCost returns what the scalars cost that are no longer computed.
func (g *graph) freedCost() (cycles float64) {
	for _, n := range g.nodes {
		for i, v := range n.replaces {
			if v != nil && g.replaced[v] == (lane{n, i}) && !g.kept[v] {
				cycles += cost.Of(v).Cycles(g.cpu) * g.frequency(v.Block)
			}
		}
	}
	for _, r := range g.roots {
		if r.merged {
			cycles += float64(len(r.seed)) * g.cpu.Op * g.frequency(r.seed[0].Block)
		}
	}
	return cycles
}

// mayPay reports whether the graph pays if nothing else needs its scalars.
func (g *graph) mayPay() bool {
	g.replaced, g.kept = map[*ir.Value]lane{}, map[*ir.Value]bool{}
	for _, n := range g.nodes {
		for i, v := range n.replaces {
			if _, known := g.replaced[v]; v != nil && !known {
				g.replaced[v] = lane{n, i}
			}
		}
	}
	return g.vectorCost() < worthwhile*g.freedCost()
}

// pays is mayPay with the scalars' other users taken into account. Each takes its
// operand out of the vector if that is there in time, and else keeps the scalar.
func (g *graph) pays() bool {
	cycles, extracted := g.vectorCost(), map[extraction]bool{}
	var keep, visit func(v *ir.Value)
	keep = func(v *ir.Value) {
		if _, replaced := g.replaced[v]; replaced && !g.kept[v] {
			g.kept[v] = true
			visit(v)
		}
	}
	visit = func(user *ir.Value) {
		for i, arg := range user.Args {
			if e, ok := g.extractionFor(user, i); !ok {
				keep(arg)
			} else if !extracted[e] {
				extracted[e] = true
				cycles += cost.LaneMove(g.cpu) * g.frequency(e.at.block)
			}
		}
	}
	for _, n := range g.nodes {
		if n.kind == splat || n.kind == gather {
			for _, v := range n.lanes {
				keep(v)
			}
		}
	}
	gone := g.mergedStores()
	for v := range g.f.Instructions {
		if _, replaced := g.replaced[v]; !replaced && !gone[v] {
			visit(v)
		}
	}
	return cycles < worthwhile*g.freedCost()
}

// An extraction takes a scalar out of the vector that replaces it.
type extraction struct {
	lane
	at position
}

// extractionFor says how a user gets its i'th operand from a vector, if it should.
// It is taken out in the user's block, which may be after the loop that makes it.
func (g *graph) extractionFor(user *ir.Value, i int) (extraction, bool) {
	arg := user.Args[i]
	l, replaced := g.replaced[arg]
	if !replaced || arg.Op == ir.OpLoad || arg.Op == ir.OpExtractElement {
		return extraction{}, false
	}
	block := user.Block
	if user.Op == ir.OpPhi {
		block = user.Blocks[i]
	}
	switch at := l.node.at; {
	case at.block == block:
		return extraction{l, at}, user.Op == ir.OpPhi || at.index < g.index[user.ID]
	case g.frequency(block) >= g.frequency(at.block):
		return extraction{l, at}, true
	}
	return extraction{l, top(block)}, true
}

func (g *graph) mergedStores() map[*ir.Value]bool {
	stores := map[*ir.Value]bool{}
	for _, r := range g.roots {
		for _, store := range r.seed {
			stores[store] = r.merged
		}
	}
	return stores
}
