package cfg

import (
	"slices"

	"github.com/quern/quern/ir"
)

// Close gives every value that is defined in one of the chosen loops and used outside
// it a phi in that loop's exit blocks, and makes the uses read those phis. A copy of
// the loop can then share the exits by adding its own incoming values. The forest must
// still describe the function's edges, and still does afterwards.
func (f *Forest) Close(chosen func(*Loop) bool) {
	open := escapes{}
	for _, l := range f.All {
		if chosen(l) {
			open[l] = nil
		}
	}
	if len(open) == 0 {
		return
	}
	for _, b := range f.Graph.Order {
		open.noteAll(f, b.Values)
	}
	for _, l := range slices.Backward(f.All) {
		uses := open[l]
		delete(open, l)
		c := closer{f: l.Header.Func, loop: l, phis: map[valueAt]*ir.Value{}}
		for _, u := range uses {
			at := u.user.Block
			if u.user.Op == ir.OpPhi {
				at = u.user.Blocks[u.index]
			}
			if f.Graph.Reachable(at) {
				u.user.Args[u.index] = c.reaching(u.user.Args[u.index], at)
				open.note(f, u)
			}
		}
		for _, phi := range c.made {
			phi.Block.Values = slices.Insert(phi.Block.Values, len(phi.Block.Phis()), phi)
		}
		open.noteAll(f, c.made)
	}
}

// A use is one operand of an instruction.
type use struct {
	user  *ir.Value
	index int
}

// escapes holds, for each loop that is yet to be closed, the uses of its values outside it.
type escapes map[*Loop][]use

// note files u under the innermost such loop that it leaves.
func (e escapes) note(f *Forest, u use) {
	for l := f.Of(u.user.Args[u.index].Block); l != nil && !l.Contains(u.user.Block); l = l.Parent {
		if uses, isOpen := e[l]; isOpen {
			e[l] = append(uses, u)
			return
		}
	}
}

func (e escapes) noteAll(f *Forest, users []*ir.Value) {
	for _, v := range users {
		for i := range v.Args {
			e.note(f, use{v, i})
		}
	}
}

type valueAt struct {
	value *ir.Value
	block *ir.Block
}

type closer struct {
	f    *ir.Function
	loop *Loop
	phis map[valueAt]*ir.Value
	made []*ir.Value
}

// reaching returns what stands for v in block b. Ways out of the loop can meet
// only in blocks whose immediate dominator is inside it.
func (c *closer) reaching(v *ir.Value, b *ir.Block) *ir.Value {
	if c.loop.Contains(b) {
		return v
	}
	g := c.loop.forest.Graph
	for !c.loop.Contains(g.Idom(b)) {
		b = g.Idom(b)
	}
	if phi := c.phis[valueAt{v, b}]; phi != nil {
		return phi
	}
	phi := c.f.NewValue(ir.OpPhi, v.Type)
	phi.Block, phi.Pos, phi.Name = b, v.Pos, v.Name
	c.phis[valueAt{v, b}] = phi
	c.made = append(c.made, phi)
	for _, pred := range g.Preds(b) {
		phi.AddIncoming(c.reaching(v, pred), pred)
	}
	return phi
}
