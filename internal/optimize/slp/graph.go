package slp

import (
	"math/bits"
	"slices"

	"github.com/quern/quern/ir"
)

// Limits on one graph. Past them, operands stay scalars.
const (
	maxDepth = 48
	maxNodes = 400
)

type nodeKind uint8

const (
	constant  nodeKind = iota
	splat              // of one scalar
	gather             // of scalars, one by one
	existing           // a vector that the function has already
	window             // a load of neighbouring elements
	shuffle            // of its operands
	operation          // on its operands, lane by lane
	signFlip           // of some lanes of its operand
	merge              // a phi
)

// A node is a vector that the vectorized code would compute.
type node struct {
	kind  nodeKind
	lanes []*ir.Value // the scalars that it equals; nil for a free lane
	typ   *ir.Type
	// model is the instruction that an operation or merge is like, the first load of
	// a window, or the existing vector.
	model    *ir.Value
	operands []*node
	indices  []int       // of a shuffle
	replaces []*ir.Value // by lane: the scalar instruction whose work it does, or nil
	at       position

	reached bool
	vector  *ir.Value // once emitted
}

// A position is the place just after an instruction. One without a block is before all.
type position struct {
	block *ir.Block
	index int32
}

// A lane is where a node holds a scalar.
type lane struct {
	node  *node
	index int
}

// A root is a seed with the node for its values.
type root struct {
	seed
	node   *node
	merged bool // its stores become one
}

type graph struct {
	*vectorizer
	roots   []root
	nodes   []*node // each after its operands, except for merges
	byFirst map[*ir.Value][]*node
	holder  map[*ir.Value]lane
	pending []*node // merges without their operands
	memory

	// What the cost model finds:
	replaced map[*ir.Value]lane
	kept     map[*ir.Value]bool // replaced, but still computed as scalars
}

// grow builds the graph for the seeds. It returns nil if a vector would come too
// late for its stores.
func (p *vectorizer) grow(seeds []seed) *graph {
	g := &graph{vectorizer: p, byFirst: map[*ir.Value][]*node{}, holder: map[*ir.Value]lane{}}
	for _, s := range seeds {
		g.roots = append(g.roots, root{seed: s, merged: s[0].Op == ir.OpStore && g.storesMerge(s)})
	}
	for i := range g.roots {
		r := &g.roots[i]
		lanes := make([]*ir.Value, 1<<bits.Len(uint(len(r.seed)-1)))
		copy(lanes, r.seed)
		if r.seed[0].Op == ir.OpPhi {
			r.node = g.build(lanes, maxDepth)
			continue
		}
		for k, store := range r.seed {
			lanes[k] = store.Args[0]
		}
		first, last := g.span(r.seed)
		if g.deadline = g.after(first); r.merged {
			g.deadline = g.after(last)
		}
		if r.node = g.build(lanes, maxDepth); r.node.at.block == first.Block && r.node.at.index >= g.deadline.index {
			return nil
		}
	}
	for ; len(g.pending) > 0; g.pending = g.pending[1:] {
		n := g.pending[0]
		for _, from := range n.model.Blocks {
			n.operands = append(n.operands, g.build(mapLanes(n.lanes, func(phi *ir.Value) *ir.Value { return phi.Incoming(from) }), maxDepth))
		}
	}
	for _, r := range g.roots {
		r.node.reach()
	}
	g.nodes = slices.DeleteFunc(g.nodes, func(n *node) bool { return !n.reached })
	return g
}

func (n *node) reach() {
	if !n.reached {
		n.reached = true
		for _, operand := range n.operands {
			operand.reach()
		}
	}
}

// span returns the first and the last of some instructions of one block.
func (g *graph) span(values []*ir.Value) (first, last *ir.Value) {
	byIndex := func(x, y *ir.Value) int { return int(g.index[x.ID] - g.index[y.ID]) }
	return slices.MinFunc(values, byIndex), slices.MaxFunc(values, byIndex)
}

// after returns the first position at which v is known.
func (g *graph) after(v *ir.Value) position {
	switch {
	case v == nil || v.Block == nil:
		return position{}
	case v.Op == ir.OpPhi:
		return top(v.Block)
	}
	return position{v.Block, g.index[v.ID]}
}

func top(b *ir.Block) position { return position{b, int32(len(b.Phis()) - 1)} }

// later returns the later of two positions, of which one must dominate the other.
func (g *graph) later(x, y position) position {
	if x.block == nil || x.block == y.block && x.index < y.index ||
		y.block != nil && g.loops.Graph.Index(x.block) < g.loops.Graph.Index(y.block) {
		return y
	}
	return x
}

// mapLanes applies f to the lanes that are not free.
func mapLanes(lanes []*ir.Value, f func(*ir.Value) *ir.Value) []*ir.Value {
	mapped := make([]*ir.Value, len(lanes))
	for i, v := range lanes {
		if v != nil {
			mapped[i] = f(v)
		}
	}
	return mapped
}

// all reports whether the lanes that are not free pass a test.
func all(lanes []*ir.Value, test func(*ir.Value) bool) bool {
	return !slices.ContainsFunc(lanes, func(v *ir.Value) bool { return v != nil && !test(v) })
}

// present returns the lanes that are not free.
func present(lanes []*ir.Value) []*ir.Value {
	return slices.DeleteFunc(slices.Clone(lanes), func(v *ir.Value) bool { return v == nil })
}

func firstOf(lanes []*ir.Value) *ir.Value {
	return lanes[slices.IndexFunc(lanes, func(v *ir.Value) bool { return v != nil })]
}

func sameLane(x, y *ir.Value) bool { return x == y || x != nil && y != nil && ir.Same(x, y) }

// build returns the node for some lanes.
func (g *graph) build(lanes []*ir.Value, depth int) *node {
	first := firstOf(lanes)
	for _, known := range g.byFirst[first] {
		if slices.EqualFunc(known.lanes, lanes, sameLane) {
			return known
		}
	}
	n := g.choose(lanes, first, depth)
	if n.lanes == nil {
		g.add(n, lanes)
	}
	g.byFirst[first] = append(g.byFirst[first], n)
	return n
}

func (g *graph) add(n *node, lanes []*ir.Value) *node {
	n.lanes, n.typ = lanes, ir.Vector(firstOf(lanes).Type, len(lanes))
	if n.kind != merge {
		for _, operand := range n.operands {
			n.at = g.later(n.at, operand.at)
		}
	}
	for i, v := range n.replaces {
		if _, held := g.holder[v]; v != nil && !held {
			g.holder[v] = lane{n, i}
		}
	}
	g.nodes = append(g.nodes, n)
	return n
}

func (g *graph) choose(lanes []*ir.Value, first *ir.Value, depth int) *node {
	isFirst := func(v *ir.Value) bool { return v == first }
	if all(lanes, (*ir.Value).IsConst) {
		return &node{kind: constant}
	}
	if n := g.fromVector(lanes); n != nil && !(first.Op == ir.OpLoad && all(lanes, isFirst)) {
		return n
	}
	if all(lanes, isFirst) {
		return &node{kind: splat, at: g.after(first)}
	}
	if depth > 0 && len(g.nodes) < maxNodes && g.budget > 0 {
		for _, way := range [...]func([]*ir.Value, int) *node{g.withConstants, g.loads, g.records, g.phis, g.operation, g.withOddOnes} {
			if n := way(lanes, depth-1); n != nil {
				return n
			}
		}
	}
	n := &node{kind: gather}
	for _, v := range lanes {
		n.at = g.later(n.at, g.after(v))
	}
	return n
}

// fromVector takes lanes that are all in one vector out of that.
func (g *graph) fromVector(lanes []*ir.Value) *node {
	first := firstOf(lanes)
	if first.Op == ir.OpExtractElement {
		source := first.Args[0]
		if !all(lanes, func(v *ir.Value) bool {
			return v.Op == first.Op && v.Args[0] == source && v.Args[1].IsConst() && v.Args[1].Bits < uint64(source.Type.Len)
		}) {
			return nil
		}
		whole := &node{kind: existing, model: source, typ: source.Type, at: g.after(source)}
		g.nodes = append(g.nodes, whole)
		return pick(whole, lanes, func(v *ir.Value) int { return int(v.Args[1].Bits) })
	}
	source := g.holder[first].node
	if source == nil || source.kind == shuffle || !all(lanes, func(v *ir.Value) bool { return g.holder[v].node == source }) {
		return nil
	}
	n := pick(source, lanes, func(v *ir.Value) int { return g.holder[v].index })
	n.replaces = nil
	return n
}

// pick returns the shuffle that takes each lane from its index in source.
func pick(source *node, lanes []*ir.Value, index func(*ir.Value) int) *node {
	n := &node{kind: shuffle, operands: []*node{source}, indices: make([]int, len(lanes)), replaces: lanes}
	for i, v := range lanes {
		if n.indices[i] = -1; v != nil {
			n.indices[i] = index(v)
		}
	}
	return n
}

// withConstants vectorizes the lanes that are not constants, and blends those in.
func (g *graph) withConstants(lanes []*ir.Value, depth int) *node {
	if all(lanes, func(v *ir.Value) bool { return !v.IsConst() }) {
		return nil
	}
	return g.blend(lanes, depth, (*ir.Value).IsConst)
}

// withOddOnes vectorizes the lanes that are alike, and blends the others in, as a pixel's alpha may need.
func (g *graph) withOddOnes(lanes []*ir.Value, depth int) *node {
	model := commonest(lanes)
	isOdd := func(v *ir.Value) bool { return v != nil && !isAlike(model, v) }
	if model == nil {
		return nil
	}
	if count := len(present(lanes)); count < 4 || len(slices.DeleteFunc(present(lanes), isOdd)) != count-count/4 {
		return nil
	}
	return g.blend(lanes, depth, isOdd)
}

// blend vectorizes the lanes that pass a test apart from the others.
func (g *graph) blend(lanes []*ir.Value, depth int, isApart func(*ir.Value) bool) *node {
	parts := [2][]*ir.Value{make([]*ir.Value, len(lanes)), make([]*ir.Value, len(lanes))}
	n := &node{kind: shuffle, indices: slices.Repeat([]int{-1}, len(lanes))}
	for i, v := range lanes {
		if v != nil && isApart(v) {
			parts[1][i], n.indices[i] = v, len(lanes)+i
		} else if v != nil {
			parts[0][i], n.indices[i] = v, i
		}
	}
	n.operands = []*node{g.build(parts[0], depth), g.build(parts[1], depth)}
	if inner := n.operands[0]; inner.kind == shuffle && inner.replaces == nil && len(inner.operands) == 1 && inner.operands[0].typ == inner.typ {
		n.operands[0] = inner.operands[0] // one shuffle does both
		for i, from := range inner.indices {
			if from >= 0 {
				n.indices[i] = from
			}
		}
	}
	return n
}

func (g *graph) phis(lanes []*ir.Value, _ int) *node {
	first := firstOf(lanes)
	l := g.loops.Of(first.Block)
	if !all(lanes, func(v *ir.Value) bool {
		// Vectors take longer over integers, which a recurrence other than a sum would feel.
		return v.Op == ir.OpPhi && v.Block == first.Block && (l == nil || l.Header != v.Block || v.Type.IsFloat() || isSum(l, v))
	}) {
		return nil
	}
	n := &node{kind: merge, model: first, replaces: lanes, at: top(first.Block)}
	g.pending = append(g.pending, n)
	return n
}

// operation vectorizes lanes that do the same, or can be made to.
func (g *graph) operation(lanes []*ir.Value, depth int) *node {
	s := g.align(lanes)
	if s == nil {
		return nil
	}
	n := &node{kind: s.kind, model: s.model, replaces: s.replaces, at: top(s.model.Block)}
	if !s.model.Op.IsPure() {
		first, _ := g.span(present(s.replaces))
		n.at = g.after(first)
	}
	gathers := 0
	for _, operand := range s.operands {
		n.operands = append(n.operands, g.build(operand, depth))
		if n.operands[len(n.operands)-1].kind == gather {
			gathers++
		}
	}
	if gathers > 1 {
		return nil // it is cheaper to gather the results
	}
	return n
}
