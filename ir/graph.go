package ir

import "slices"

// A Graph holds the order, predecessors and dominators of a function's reachable
// blocks, as they were when it was made.
type Graph struct {
	// Order lists the blocks in reverse postorder, so each follows its dominators.
	Order []*Block
	nodes []node // by block ID
}

type node struct {
	preds        []*Block
	idom         *Block
	children     []*Block
	reachable    bool
	index        int32 // in Order
	edges, below int32 // room for preds and children
	enter, size  int32 // the interval of its subtree in a preorder of the dominator tree
}

// NewGraph analyses f, which must have an entry block.
func NewGraph(f *Function) *Graph {
	g := &Graph{nodes: make([]node, f.NumBlocks()), Order: make([]*Block, 0, len(f.Blocks))}
	g.sort(f.Entry())
	edges := 0
	for i, b := range g.Order {
		g.nodes[b.ID].index = int32(i)
		for _, succ := range b.Succs() {
			g.nodes[succ.ID].edges++
			edges++
		}
	}
	lists := make([]*Block, edges) // one allocation for all
	for _, b := range g.Order {
		n := &g.nodes[b.ID]
		n.preds, lists = lists[:0:n.edges], lists[n.edges:]
	}
	for _, b := range g.Order {
		for _, succ := range b.Succs() {
			n := &g.nodes[succ.ID]
			if len(n.preds) == 0 || n.preds[len(n.preds)-1] != b {
				n.preds = append(n.preds, b)
			}
		}
	}
	g.findDominators()
	return g
}

// sort visits the last successor first, which puts a loop's body before its exit
// and a then before its else.
func (g *Graph) sort(entry *Block) {
	type visit struct {
		block *Block
		left  []*Block
	}
	g.nodes[entry.ID].reachable = true
	stack := append(make([]visit, 0, 128), visit{entry, entry.Succs()})
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if len(top.left) == 0 {
			g.Order = append(g.Order, top.block)
			stack = stack[:len(stack)-1]
			continue
		}
		next := top.left[len(top.left)-1]
		top.left = top.left[:len(top.left)-1]
		if n := &g.nodes[next.ID]; !n.reachable {
			n.reachable = true
			stack = append(stack, visit{next, next.Succs()})
		}
	}
	slices.Reverse(g.Order)
}

// findDominators is the iterative algorithm of Cooper, Harvey and Kennedy. Its first
// round is enough unless a cycle has several entries; later ones are slow on deep nests.
func (g *Graph) findDominators() {
	g.refineDominators()
	g.buildTree()
	if slices.ContainsFunc(g.Order, g.isSideEntry) {
		for g.refineDominators() {
		}
		g.buildTree()
	}
}

// isSideEntry reports whether a later block that b does not dominate branches back to it.
func (g *Graph) isSideEntry(b *Block) bool {
	return slices.ContainsFunc(g.Preds(b), func(p *Block) bool { return g.Index(p) > g.Index(b) && !g.Dominates(b, p) })
}

func (g *Graph) refineDominators() (changed bool) {
	entry := g.Order[0]
	for _, b := range g.Order[1:] {
		var idom *Block
		for _, p := range slices.Backward(g.Preds(b)) {
			switch {
			case p != entry && g.Idom(p) == nil:
			case idom == nil:
				idom = p
			default:
				idom = g.CommonDominator(idom, p)
			}
		}
		if n := &g.nodes[b.ID]; n.idom != idom {
			n.idom, changed = idom, true
		}
	}
	return changed
}

// buildTree derives each block's children and interval from the immediate dominators.
func (g *Graph) buildTree() {
	for i := range g.nodes {
		g.nodes[i].size, g.nodes[i].below = 0, 0
	}
	for _, b := range slices.Backward(g.Order) {
		n := &g.nodes[b.ID]
		n.size++
		if n.idom != nil {
			g.nodes[n.idom.ID].size += n.size
			g.nodes[n.idom.ID].below++
		}
	}
	lists := make([]*Block, len(g.Order))
	for _, b := range g.Order {
		n := &g.nodes[b.ID]
		n.children, lists = lists[:0:n.below], lists[n.below:]
	}
	for _, b := range g.Order[1:] {
		n := &g.nodes[b.ID]
		parent := &g.nodes[n.idom.ID]
		n.enter = parent.enter + 1
		if k := len(parent.children); k > 0 {
			sibling := g.nodes[parent.children[k-1].ID]
			n.enter = sibling.enter + sibling.size
		}
		parent.children = append(parent.children, b)
	}
}

// Reachable reports whether control can arrive at b.
func (g *Graph) Reachable(b *Block) bool {
	return int(b.ID) < len(g.nodes) && g.nodes[b.ID].reachable
}

// Index returns b's place in Order.
func (g *Graph) Index(b *Block) int { return int(g.nodes[b.ID].index) }

// Preds returns the distinct reachable blocks that branch to b.
func (g *Graph) Preds(b *Block) []*Block { return g.nodes[b.ID].preds }

// Idom returns b's immediate dominator; the entry has none.
func (g *Graph) Idom(b *Block) *Block { return g.nodes[b.ID].idom }

// Children returns the blocks whose immediate dominator is b, in Order.
func (g *Graph) Children(b *Block) []*Block { return g.nodes[b.ID].children }

// Dominates reports whether every path to b passes a. A block dominates itself.
func (g *Graph) Dominates(a, b *Block) bool {
	above, below := &g.nodes[a.ID], &g.nodes[b.ID]
	return above.enter <= below.enter && below.enter < above.enter+above.size
}

// CommonDominator returns the nearest block that dominates both a and b.
func (g *Graph) CommonDominator(a, b *Block) *Block {
	for a != b {
		if g.Index(a) > g.Index(b) {
			a = g.Idom(a)
		} else {
			b = g.Idom(b)
		}
	}
	return a
}
