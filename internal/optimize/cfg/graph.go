// Package cfg analyses a function's control flow: order, dominators and loops.
package cfg

import (
	"slices"

	"github.com/quern/quern/ir"
)

// A Graph describes a function's reachable blocks as they were when it was made.
type Graph struct{ *ir.Graph }

// New analyses f.
func New(f *ir.Function) *Graph { return &Graph{ir.NewGraph(f)} }

// Preorder yields the blocks so that those a block dominates directly follow it,
// and each comes after the predecessors that reach it by forward edges.
func (g *Graph) Preorder(yield func(*ir.Block) bool) {
	for stack := []*ir.Block{g.Order[0]}; len(stack) > 0; {
		b := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !yield(b) {
			return
		}
		for _, child := range slices.Backward(g.Children(b)) {
			stack = append(stack, child)
		}
	}
}

// Frontiers returns, for each block by its Index, the blocks where its dominance ends.
func (g *Graph) Frontiers() [][]*ir.Block {
	frontiers := make([][]*ir.Block, len(g.Order))
	for _, b := range g.Order {
		for _, p := range g.Preds(b) {
			for ; p != g.Idom(b); p = g.Idom(p) {
				known := &frontiers[g.Index(p)]
				if n := len(*known); n > 0 && (*known)[n-1] == b {
					break
				}
				*known = append(*known, b)
			}
		}
	}
	return frontiers
}
