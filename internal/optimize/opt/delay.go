package opt

import (
	"slices"

	"github.com/quern/quern/ir"
)

// Sink moves scalar arithmetic down to the block that leads to all its uses, but into no
// loop. What was hoisted out of a loop is then skipped with it, and what only a panic
// needs costs nothing until then.
func Sink(f *ir.Function) {
	if hasForeignEdges(f) {
		return
	}
	loops := analyse(f)
	graph := loops.Graph
	needed := make([]*ir.Block, f.NumValues()) // by ID: the block that dominates the uses so far
	use := func(v *ir.Value, at *ir.Block) {
		if v.Block == nil || !graph.Reachable(at) {
			return
		} else if needed[v.ID] != nil {
			at = graph.CommonDominator(at, needed[v.ID])
		}
		needed[v.ID] = at
	}
	for _, b := range graph.Order {
		for _, phi := range b.Phis() {
			for i, arg := range phi.Args {
				use(arg, phi.Blocks[i])
			}
		}
	}
	for _, b := range slices.Backward(graph.Order) {
		for _, v := range slices.Backward(b.Values[len(b.Phis()):]) {
			if to := needed[v.ID]; to != nil && to != b && isScalarArithmetic(v) {
				for l := loops.Of(to); l != nil && !l.Contains(b); l = loops.Of(to) {
					to = graph.Idom(l.Header)
				}
				if to != b {
					insertAt(to, len(to.Phis()), v)
				}
			}
			for _, arg := range v.Args {
				use(arg, v.Block)
			}
		}
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return v.Block != b })
	}
}

func isScalarArithmetic(v *ir.Value) bool {
	return isPure(v) && !v.Type.IsVector() && !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg.Type.IsVector() })
}
