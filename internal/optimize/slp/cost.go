package slp

import (
	"math"
	"math/bits"

	"github.com/quern/quern/ir"
)

// Costs count in simple instructions.
const (
	laneMoveCost = 1.5 // into or out of a vector
	// worthwhile is the most that the vectors may cost, as a share of what they free.
	worthwhile = 0.85
)

func opCost(v *ir.Value) float64 {
	switch v.Op {
	case ir.OpPhi:
		return 0
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpBitcast, ir.OpFNeg, ir.OpExtractElement:
		return 0.5 // often part of another instruction
	case ir.OpSIToFP, ir.OpUIToFP, ir.OpFPToSI, ir.OpFPToUI, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return 2
	case ir.OpFDiv, ir.OpSqrt:
		return 6
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		if v.Args[1].IsConst() {
			return 3
		}
		return 12
	}
	if isExpanded(v.Op) {
		return 20
	}
	return 1
}

// isExpanded reports whether op becomes a long run of simple ones, for any number of lanes.
func isExpanded(op ir.Op) bool { return op >= ir.OpExp && op <= ir.OpCos }

// accessCost is that of a load or store, which goes in pieces unless its lanes are a power of two.
func accessCost(lanes int) float64 { return float64(3*bits.OnesCount(uint(lanes)) - 2) }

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
	registers := float64(max(n.typ.StoreSize()/g.cpu.VectorBytes, 1))
	switch n.kind {
	case splat:
		if firstOf(n.lanes).Op != ir.OpLoad { // a load can broadcast
			return registers
		}
	case signFlip:
		return registers
	case gather:
		return laneMoveCost * float64(n.typ.Len)
	case window:
		if g.masksPay(n.typ.Len) {
			return 1
		}
		return accessCost(n.typ.Len)
	case shuffle:
		if !n.isIdentity() {
			return registers
		}
	case operation:
		return g.operationCost(n)
	}
	return 0
}

func (g *graph) operationCost(n *node) float64 {
	widest := max(n.typ.Elem.Size(), n.operands[0].typ.Elem.Size())
	registers := float64(max(n.typ.Len*widest/g.cpu.VectorBytes, 1))
	probe := &ir.Value{Op: n.model.Op, Pred: n.model.Pred, Type: n.typ}
	for _, operand := range n.operands {
		arg := &ir.Value{Op: ir.OpParam, Type: operand.typ}
		if operand.kind == constant {
			arg = operand.constant()
		}
		probe.Args = append(probe.Args, arg)
	}
	switch op := probe.Op; {
	case op == ir.OpFDiv || op == ir.OpSqrt || isExpanded(op):
		return registers * opCost(probe)
	case op.MayTrap():
		return 1.5 * registers * opCost(probe)
	case registers == 1 && g.supports(probe):
		return 1
	case op == ir.OpFPToSI:
		return 5 * registers // by way of 32 bits
	case widest == 8 && op.IsConversion() && min(n.typ.Elem.Size(), n.operands[0].typ.Elem.Size()) == 8, op == ir.OpSMulHigh, op == ir.OpUMulHigh:
		return float64(n.typ.Len) * (2*laneMoveCost + 1) // lane by lane
	}
	return 2 * registers
}

// vectorCost returns what the graph's own instructions cost.
func (g *graph) vectorCost() (cost float64) {
	for _, n := range g.nodes {
		cost += g.nodeCost(n) * g.frequency(n.at.block)
	}
	for _, r := range g.roots {
		if r.merged {
			cost += accessCost(len(r.seed)) * g.frequency(r.seed[0].Block)
		}
	}
	return cost
}

// freedCost returns what the scalars cost that are no longer computed.
func (g *graph) freedCost() (cost float64) {
	for _, n := range g.nodes {
		for i, v := range n.replaces {
			if v != nil && g.replaced[v] == (lane{n, i}) && !g.kept[v] {
				cost += opCost(v) * g.frequency(v.Block)
			}
		}
	}
	for _, r := range g.roots {
		if r.merged {
			cost += float64(len(r.seed)) * g.frequency(r.seed[0].Block)
		}
	}
	return cost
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
	cost, extracted := g.vectorCost(), map[extraction]bool{}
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
				cost += laneMoveCost * g.frequency(e.at.block)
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
	return cost < worthwhile*g.freedCost()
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
