package slp

import (
	"slices"

	"github.com/quern/quern/ir"
)

// A rewriter collects new instructions by the position that they go to.
type rewriter struct {
	*graph
	added map[position][]*ir.Value
}

// apply adds the graph to the function, and removes the scalars that it frees.
func (g *graph) apply() {
	r := &rewriter{g, map[position][]*ir.Value{}}
	for _, n := range g.nodes {
		n.vector = r.emit(n)
	}
	for _, n := range g.nodes {
		if n.kind == merge {
			for i, operand := range n.operands {
				n.vector.AddIncoming(operand.vector, n.model.Blocks[i])
			}
		}
	}
	for _, root := range g.roots {
		if root.merged {
			r.store(root)
		}
	}

	gone, extracted := g.mergedStores(), map[extraction]*ir.Value{}
	for v := range g.replaced {
		gone[v] = !g.kept[v]
	}
	for user := range g.f.Instructions {
		for i := range user.Args {
			if e, ok := g.extractionFor(user, i); ok && !gone[user] {
				if extracted[e] == nil {
					extracted[e] = r.add(e.at, user.Args[i], ir.OpExtractElement, user.Args[i].Type, e.node.vector, laneNumber(e.index))
				}
				user.Args[i] = extracted[e]
			}
		}
	}
	r.splice(gone)
}

func laneNumber(i int) *ir.Value { return ir.ConstInt(ir.I64, int64(i)) }

// add makes an instruction at a position, with the source line of like.
func (r *rewriter) add(at position, like *ir.Value, op ir.Op, t *ir.Type, args ...*ir.Value) *ir.Value {
	if at.block == nil {
		at = top(r.f.Entry())
	}
	v := r.f.NewValue(op, t, args...)
	v.Block, v.Pos = at.block, like.Pos
	r.added[at] = append(r.added[at], v)
	return v
}

// source returns an instruction whose line a shuffle takes.
func (n *node) source() *ir.Value {
	switch {
	case n.lanes != nil:
		return firstOf(n.lanes)
	case n.model != nil:
		return n.model
	}
	return n.operands[0].source()
}

// constant returns the vector of n's constant lanes.
func (n *node) constant() *ir.Value {
	fill := ir.Zero(n.typ.Elem)
	if i := slices.IndexFunc(n.lanes, func(v *ir.Value) bool { return v != nil && v.IsConst() }); i >= 0 {
		fill = n.lanes[i]
	}
	lanes := slices.Clone(n.lanes)
	for i, v := range lanes {
		if v == nil || !v.IsConst() {
			lanes[i] = fill
		}
	}
	if all(lanes, func(v *ir.Value) bool { return v.Bits == fill.Bits }) {
		return ir.ConstBits(n.typ, fill.Bits)
	}
	return ir.ConstAggregate(n.typ, lanes...)
}

func (r *rewriter) emit(n *node) *ir.Value {
	var args []*ir.Value
	for _, operand := range n.operands {
		args = append(args, operand.vector)
	}
	switch n.kind {
	case constant:
		return n.constant()
	case existing:
		return n.model
	case splat:
		return r.add(n.at, firstOf(n.lanes), ir.OpSplat, n.typ, firstOf(n.lanes))
	case gather:
		vector := n.constant()
		for i, v := range n.lanes {
			if v != nil && !v.IsConst() {
				vector = r.add(n.at, v, ir.OpInsertElement, n.typ, vector, v, laneNumber(i))
			}
		}
		return vector
	case window:
		return r.add(n.at, n.model, ir.OpLoad, n.typ, n.model.Args[0])
	case shuffle:
		if n.isIdentity() {
			return args[0]
		}
		args = append(args, ir.Zero(args[0].Type))
		return r.shuffle(n.at, n.source(), args[0], args[1], n.indices)
	case signFlip:
		return r.flipSigns(n, args[0])
	case merge:
		return r.add(n.at, n.model, ir.OpPhi, n.typ)
	}
	v := r.add(n.at, n.model, n.model.Op, n.typ, args...)
	v.Pred = n.model.Pred
	return v
}

func (r *rewriter) shuffle(at position, like, x, y *ir.Value, indices []int) *ir.Value {
	v := r.add(at, like, ir.OpShuffle, ir.Vector(x.Type.Elem, len(indices)), x, y)
	v.Indices = indices
	return v
}

func (r *rewriter) flipSigns(n *node, x *ir.Value) *ir.Value {
	ints := n.typ.WithScalar(ir.Int(n.typ.Elem.Bits))
	signs := make([]*ir.Value, ints.Len)
	for i, negated := range n.replaces {
		if signs[i] = ir.Zero(ints.Elem); negated != nil {
			signs[i].Bits = 1 << (ints.Elem.Bits - 1)
		}
	}
	flipped := r.add(n.at, n.model, ir.OpXor, ints, r.add(n.at, n.model, ir.OpBitcast, ints, x), ir.ConstAggregate(ints, signs...))
	return r.add(n.at, n.model, ir.OpBitcast, n.typ, flipped)
}

func (r *rewriter) store(root root) {
	_, last := r.span(root.seed)
	at, vector := r.after(last), root.node.vector
	if len(root.seed) < vector.Type.Len {
		vector = r.shuffle(at, last, vector, vector, inOrder(len(root.seed)))
	}
	r.add(at, last, ir.OpStore, ir.Void, vector, root.seed[0].Args[1])
}

// splice puts the new instructions into their blocks, and takes out those that are gone.
func (r *rewriter) splice(gone map[*ir.Value]bool) {
	touched := map[*ir.Block]bool{}
	for at := range r.added {
		touched[at.block] = true
	}
	for v := range gone {
		touched[v.Block] = true
	}
	for b := range touched {
		values := slices.Clone(r.added[position{b, -1}])
		for i, v := range b.Values {
			if !gone[v] {
				values = append(values, v)
			}
			values = append(values, r.added[position{b, int32(i)}]...)
		}
		phis := slices.DeleteFunc(slices.Clone(values), func(v *ir.Value) bool { return v.Op != ir.OpPhi })
		b.Values = append(phis, slices.DeleteFunc(values, func(v *ir.Value) bool { return v.Op == ir.OpPhi })...)
	}
}
