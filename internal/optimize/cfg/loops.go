package cfg

import (
	"slices"

	"github.com/quern/quern/ir"
)

// A Loop is a natural loop: a header and the blocks that lead back to it.
type Loop struct {
	Header   *ir.Block
	Latches  []*ir.Block // the blocks that branch back to the header
	Blocks   []*ir.Block // in reverse postorder, those of inner loops included
	Parent   *Loop
	Children []*Loop
	Depth    int // 1 for an outermost loop
	forest   *Forest
	// Each loop has as many numbers as it has blocks, and shares those of its inner loops.
	first, size int
}

// A Forest holds a function's natural loops. A cycle with several entries is no loop.
type Forest struct {
	Graph *Graph
	Roots []*Loop
	All   []*Loop // each before its inner loops
	of    []*Loop // by block ID
}

// MaxDepth is the deepest nest of loops that the front ends let through. Finding and
// rewriting loops takes time and memory in step with blocks times depth.
const MaxDepth = 100

// TooDeep returns the header of a loop that is nested deeper than [MaxDepth], or nil.
func (g *Graph) TooDeep() *ir.Block {
	for _, l := range g.nestLoops().All {
		if l.Depth > MaxDepth {
			return l.Header
		}
	}
	return nil
}

// nestLoops finds the loops and their nesting, but does not list their blocks.
func (g *Graph) nestLoops() *Forest {
	forest := &Forest{Graph: g, of: make([]*Loop, g.Order[0].Func.NumBlocks())}
	for _, header := range slices.Backward(g.Order) {
		var latches []*ir.Block
		for _, p := range g.Preds(header) {
			if g.Dominates(header, p) {
				latches = append(latches, p)
			}
		}
		if latches != nil {
			forest.claimBlocks(&Loop{Header: header, Latches: latches, forest: forest})
		}
	}
	slices.Reverse(forest.All)
	for _, l := range forest.All {
		l.Depth = 1
		if l.Parent == nil {
			forest.Roots = append(forest.Roots, l)
			continue
		}
		l.Depth += l.Parent.Depth
		l.Parent.Children = append(l.Parent.Children, l)
	}
	return forest
}

// Loops finds the loops of g.
func (g *Graph) Loops() *Forest {
	forest := g.nestLoops()
	for _, l := range slices.Backward(forest.All) {
		l.Blocks = make([]*ir.Block, 0, l.size)
		if l.Parent != nil {
			l.Parent.size += l.size
		}
	}
	number(forest.Roots, 0)
	for _, l := range forest.All {
		number(l.Children, l.first+1)
	}
	for _, b := range g.Order {
		for l := forest.of[b.ID]; l != nil; l = l.Parent {
			l.Blocks = append(l.Blocks, b)
		}
	}
	return forest
}

func number(siblings []*Loop, first int) {
	for _, l := range siblings {
		l.first, first = first, first+l.size
	}
}

// claimBlocks walks back from l's latches. Inner loops have claimed theirs already.
func (f *Forest) claimBlocks(l *Loop) {
	f.All = append(f.All, l)
	f.of[l.Header.ID], l.size = l, 1
	work := append(make([]*ir.Block, 0, 16), l.Latches...)
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		inner := f.of[b.ID]
		if inner == nil {
			f.of[b.ID] = l
			l.size++
			work = append(work, f.Graph.Preds(b)...)
			continue
		}
		for inner.Parent != nil {
			inner = inner.Parent
		}
		if inner != l {
			inner.Parent = l
			work = append(work, f.Graph.Preds(inner.Header)...)
		}
	}
}

// Of returns the innermost loop that holds b. It is nil outside loops, for a nil
// block, and for a block made after the analysis.
func (f *Forest) Of(b *ir.Block) *Loop {
	if b == nil || int(b.ID) >= len(f.of) {
		return nil
	}
	return f.of[b.ID]
}

// Contains reports whether b, which may be nil, is in l or one of its inner loops.
//
//go:noinline
func (l *Loop) Contains(b *ir.Block) bool {
	inner := l.forest.Of(b)
	return inner != nil && l.first <= inner.first && inner.first < l.first+l.size
}

// Preheader returns the one block that enters l, if it branches nowhere else.
func (l *Loop) Preheader() *ir.Block {
	preds := l.forest.Graph.Preds(l.Header)
	if len(preds) == len(l.Latches)+1 && len(preds[0].Succs()) == 1 {
		return preds[0]
	}
	return nil
}

// An Edge is one way from a block to a successor.
type Edge struct{ From, To *ir.Block }

// Exits returns the edges that leave l.
func (l *Loop) Exits() []Edge {
	var exits []Edge
	for _, b := range l.Blocks {
		for _, succ := range b.Succs() {
			if !l.Contains(succ) {
				exits = append(exits, Edge{b, succ})
			}
		}
	}
	return exits
}
