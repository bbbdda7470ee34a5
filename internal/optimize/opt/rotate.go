package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// maxCopiedHeader bounds the instructions, besides phis, that rotation repeats before a loop.
const maxCopiedHeader = 12

// A rotation makes a loop's header its last block, so that an iteration takes one
// branch. A copy of the header makes the first test.
type rotation struct {
	*cfg.Loop
	stay, exit *ir.Block
}

// rotateLoops rotates the innermost loops that are tested at the top.
func rotateLoops(f *ir.Function, loops *cfg.Forest) {
	rotations := make([]*rotation, f.NumBlocks()) // by the header's ID
	for _, l := range loops.All {
		rotations[l.Header.ID] = planRotation(loops, l)
	}
	loops.Close(func(l *cfg.Loop) bool { return rotations[l.Header.ID] != nil && len(l.Exits()) > 1 })
	passThroughPhis(f, rotations)
	for _, r := range rotations {
		if r != nil {
			r.copyHeader(f)
		}
	}
}

func planRotation(loops *cfg.Forest, l *cfg.Loop) *rotation {
	t := l.Header.Terminator()
	if len(l.Children) > 0 || t.Op != ir.OpCondBr || l.Latches[0].Terminator().Op != ir.OpBr || len(body(l.Header)) > maxCopiedHeader {
		return nil
	}
	r := &rotation{l, t.Blocks[0], t.Blocks[1]}
	if l.Contains(r.exit) {
		r.stay, r.exit = r.exit, r.stay
	}
	if l.Contains(r.exit) || len(loops.Graph.Preds(r.stay)) != 1 {
		return nil
	}
	if slices.ContainsFunc(body(l.Header), func(v *ir.Value) bool { return !isPure(v) && v.Op != ir.OpLoad && v.Op != ir.OpCheck }) {
		return nil
	}
	return r
}

// passThroughPhis makes all other blocks get a header's values from phis in its two successors.
func passThroughPhis(f *ir.Function, rotations []*rotation) {
	var inside, after byValue[*ir.Value]
	var made []*ir.Value
	for v := range f.Instructions {
		for i, arg := range v.Args {
			at := v.Block
			if v.Op == ir.OpPhi {
				at = v.Blocks[i]
			}
			if arg.Block == nil || arg.Block == at || rotations[arg.Block.ID] == nil {
				continue
			}
			r := rotations[arg.Block.ID]
			phis, block := &after, r.exit
			if r.Contains(at) {
				phis, block = &inside, r.stay
			}
			if phis.get(arg) == nil {
				phi := f.NewValue(ir.OpPhi, arg.Type).Named(arg.Name)
				phi.Block, phi.Pos = block, arg.Pos
				phi.AddIncoming(arg, r.Header)
				phis.set(arg, phi)
				made = append(made, phi)
			}
			v.Args[i] = phis.get(arg)
		}
	}
	for _, phi := range made {
		insertAt(phi.Block, len(phi.Block.Phis()), phi)
	}
}

func (r *rotation) copyHeader(f *ir.Function) {
	header, pre, test := r.Header, r.Preheader(), r.Header.Terminator()
	r.stay.Terminator().Flags |= test.Flags & ir.Bounded
	test.Flags &^= ir.Bounded
	c := f.CopyBlocks([]*ir.Block{header}, nil)
	guard := c.Block(header)
	pre.ReplaceSucc(header, guard)
	removeIncoming(header, pre)
	removeIncoming(guard, r.Latches[0])
	for _, succ := range test.Blocks {
		for _, phi := range succ.Phis() {
			phi.AddIncoming(c.Value(phi.Incoming(header)), guard)
		}
	}
	funnel(f, []*ir.Block{guard}, r.stay, "preheader")
	funnel(f, []*ir.Block{header}, r.exit, "exit")
}

// delayIncrements moves the step of each counter down to its first use, so that the
// old and the new value can share a register.
func delayIncrements(loops *cfg.Forest) {
	for _, l := range loops.All {
		latch := l.Latches[0]
		for _, phi := range l.Header.Phis() {
			c, ok := counterOf(l, phi)
			if !ok || c.next.Block != latch {
				continue
			}
			at := slices.Index(latch.Values, c.next)
			for ; at+2 < len(latch.Values); at++ {
				following := latch.Values[at+1]
				if slices.Contains(following.Args, c.next) || isCompare(following) && at+3 == len(latch.Values) {
					break
				}
				latch.Values[at], latch.Values[at+1] = following, c.next
			}
		}
	}
}
