package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// Some loops would be regular but for an event that their counters foretell: a slice that they
// append to fills up, or a position in a ring wraps around. A segment is the iterations between
// two events. It gets a loop of its own, and the source's loop is left with the events.

// shortestRing is the fewest positions that repay starting a segment.
const shortestRing = 32

// SplitSegments gives innermost loops a loop for their segments. It returns the headers
// of the loops that then stand around those.
func SplitSegments(f *ir.Function, loops *cfg.Forest) (around []*ir.Block) {
	for _, l := range loops.All {
		if len(l.Children) > 0 || len(l.Latches) != 1 || l.Preheader() == nil || !isAllPure(body(l.Header)) || countInstructions(l.Blocks) > maxPeeled {
			continue
		}
		if t, ok := exitTestOf(l, l.Header); ok && len(l.Exits()) == 1 {
			s := &segment{Loop: l, graph: loops.Graph, test: t, usual: map[*ir.Value]*ir.Value{}, skipped: map[*ir.Block]bool{}}
			if s.findAppends() && s.findRings() && len(s.events) > 0 && s.isForetold() {
				around = append(around, s.split())
			}
		}
	}
	if around != nil {
		Resimplify(f)
	}
	return around
}

type segment struct {
	*cfg.Loop
	graph *cfg.Graph
	test  exitTest
	// usual holds what phis, selects and remainders come to between events.
	usual  map[*ir.Value]*ir.Value
	events []event
	// skipped holds the blocks that only events run.
	skipped map[*ir.Block]bool
	// rings holds the conditions of a ring's size, if there is one.
	rings []func(*ir.Builder) *ir.Value
}

// An event happens in any iteration that fails its comparison.
type event = comparison

func (s *segment) resolve(v *ir.Value) *ir.Value {
	for s.usual[v] != nil {
		v = s.usual[v]
	}
	return v
}

// findAppends notes the branches to Go for more room. It reports whether nothing else calls Go.
func (s *segment) findAppends() bool {
	callsGo := func(b *ir.Block) bool {
		return slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.OpCallback })
	}
	for _, b := range s.Blocks {
		end := b.Terminator()
		if callsGo(b) && !s.skipped[b] {
			return false
		} else if end.Op != ir.OpCondBr || end.Args[0].Op != ir.OpICmp || !s.graph.Dominates(b, s.Latches[0]) {
			continue
		}
		if grow, join := end.Blocks[0], end.Blocks[1]; callsGo(grow) && slices.Equal(grow.Succs(), end.Blocks[1:]) && len(s.graph.Preds(grow)) == 1 && len(s.graph.Preds(join)) == 2 {
			full := end.Args[0]
			s.skip(b, grow, event{full.Pred.Not(), full.Args[0], full.Args[1]})
		}
	}
	return true
}

// skip notes an event on which a block takes a detour through one other.
func (s *segment) skip(from, detour *ir.Block, e event) {
	s.skipped[detour], s.events = true, append(s.events, e)
	for _, phi := range detour.Succs()[0].Phis() {
		s.usual[phi] = phi.Incoming(from)
	}
}

// isTriangle reports whether a phi gets that operand straight from a comparison's branch, and its other by a detour.
func (s *segment) isTriangle(phi *ir.Value, at int) bool {
	if len(phi.Args) != 2 || phi.Block == s.Header {
		return false
	}
	from, detour := phi.Blocks[at], phi.Blocks[1-at]
	return from.Terminator().Op == ir.OpCondBr && from.Terminator().Args[0].Op == ir.OpICmp && !s.skipped[detour] &&
		slices.Equal(s.graph.Preds(detour), []*ir.Block{from}) && len(detour.Succs()) == 1 && s.graph.Dominates(from, s.Latches[0])
}

// findRings notes the positions that wrap around. It reports whether all may be worth a segment.
func (s *segment) findRings() bool {
	for _, phi := range s.Header.Phis() {
		next := phi.Incoming(s.Latches[0])
		if phi.Type != ir.I64 || !s.Contains(next.Block) || !indexesBy(s.Loop, phi) {
			continue
		}
		steps := func(v *ir.Value) bool {
			from, by, _ := constOperand(v, ir.OpAdd)
			return from == phi && max(by, -by) == 1
		}
		var size *ir.Value
		at := slices.IndexFunc(next.Args, steps)
		// unless returns the event of a comparison that does not have that value. Restart is where the position goes then.
		unless := func(cond *ir.Value, holds bool, restart *ir.Value) event {
			e := event{cond.Pred, cond.Args[0], cond.Args[1]}
			if !holds {
				e.pred = e.pred.Not()
			}
			if size = e.y; next.Args[at].Args[1].Int() < 0 {
				size = restart
			}
			return e
		}
		switch {
		case at < 0:
			continue
		case next.Op == ir.OpSelect && next.Args[0].Op == ir.OpICmp:
			s.usual[next], s.events = next.Args[at], append(s.events, unless(next.Args[0], at == 1, next.Args[3-at]))
		case next.Op == ir.OpPhi && s.isTriangle(next, at):
			branch := next.Blocks[at].Terminator()
			s.skip(next.Blocks[at], next.Blocks[1-at], unless(branch.Args[0], branch.Blocks[0] == next.Block, next.Args[1-at]))
		case next.Op == ir.OpSRem && at == 0, next.Op == ir.OpAnd && at == 0:
			size = next.Args[1]
			s.usual[next], s.events = next.Args[0], append(s.events, event{ir.ULT, next.Args[0], size})
			if next.Op == ir.OpAnd {
				s.rings = append(s.rings, func(b *ir.Builder) *ir.Value {
					return b.ICmp(ir.EQ, b.And(size, b.Add(size, ir.ConstInt(ir.I64, 1))), ir.Zero(ir.I64))
				})
			}
		default:
			continue
		}
		if !isInvariant(s.Loop, size) || size.IsConst() && size.Int() < shortestRing-1 {
			return false
		}
		s.rings = append(s.rings, func(b *ir.Builder) *ir.Value { return b.ICmp(ir.SGE, size, ir.ConstInt(ir.I64, shortestRing-1)) })
	}
	return true
}

// indexesBy reports whether l takes an integer as it is for an index.
func indexesBy(l *cfg.Loop, index *ir.Value) bool {
	return anyValue(l, func(v *ir.Value) bool { return v.Op == ir.OpGEP && slices.Contains(v.Args[1:], index) })
}

// isSteady reports whether v changes by a constant in each iteration between events.
func (s *segment) isSteady(v *ir.Value, depth int) bool {
	switch v = s.resolve(v); {
	case isInvariant(s.Loop, v):
		return true
	case v.Op == ir.OpPhi && v.Block == s.Header:
		next := s.resolve(v.Incoming(s.Latches[0]))
		for next.Op == ir.OpAdd && next.Args[1].IsConst() {
			next = s.resolve(next.Args[0])
		}
		return next == v
	case depth > 0 && (v.Op == ir.OpAdd || v.Op == ir.OpMul && v.Args[1].IsConst()):
		return s.isSteady(v.Args[0], depth-1) && s.isSteady(v.Args[1], depth-1)
	}
	return false
}

func (s *segment) isForetold() bool {
	return !slices.ContainsFunc(s.events, func(e event) bool {
		return e.x.Type != ir.I64 || !s.isSteady(e.x, maxBoundsDepth) || !s.isSteady(e.y, maxBoundsDepth)
	})
}

// split puts a copy of the loop ahead of each of its iterations, which stops before an event.
func (s *segment) split() (around *ir.Block) {
	f, pre, latch, pos := s.Header.Func, s.Preheader(), s.Latches[0], s.test.branch.Pos
	c := f.CopyBlocks(slices.DeleteFunc(slices.Clone(s.Blocks), func(b *ir.Block) bool { return s.skipped[b] }), nil)
	header, around := c.Block(s.Header), f.NewBlock("segments")
	var replaced replacements
	for v, usual := range s.usual {
		replaced.set(c.Value(v), c.Value(usual))
	}
	for _, b := range s.Blocks {
		if s.skipped[b] {
			jump(c.Block(s.graph.Preds(b)[0]), c.Block(b.Succs()[0]))
		}
	}

	// The tests for events follow the header's own, and all lead to the source's header.
	ways, b := []*ir.Block{header}, builderAt(f.NewBlock("foretell"), pos)
	header.ReplaceSucc(s.test.exit, s.Header)
	header.ReplaceSucc(c.Block(s.test.stay), b.Block())
	var operand func(v *ir.Value) *ir.Value
	operand = func(v *ir.Value) *ir.Value {
		if v = s.resolve(v); s.Contains(v.Block) && v.Op != ir.OpPhi {
			return copyInto(b, v, operand)
		}
		return c.Value(v)
	}
	for _, e := range s.events {
		next := f.NewBlock("foretell")
		b.CondBr(b.ICmp(e.pred, operand(e.x), operand(e.y)), next, s.Header)
		ways = append(ways, b.Block())
		b.SetBlock(next)
	}
	b.Br(c.Block(s.test.stay))
	c.Block(s.test.stay).ReplacePred(header, b.Block())

	b.SetBlock(around)
	pre.ReplaceSucc(s.Header, around)
	latch.ReplaceSucc(s.Header, around)
	for _, phi := range s.Header.Phis() {
		start := b.Phi(phi.Type)
		start.Args, start.Blocks, phi.Args, phi.Blocks = phi.Args, phi.Blocks, nil, nil
		setIncoming(c.Value(phi), pre, start)
		phi.AddIncoming(start, around)
		for _, way := range ways {
			phi.AddIncoming(c.Value(phi), way)
		}
	}
	header.ReplacePred(pre, around)
	pays := ir.ConstBool(true)
	for _, condition := range s.rings {
		pays = b.And(pays, condition(b))
	}
	b.CondBr(pays, header, s.Header)
	replaced.apply(f)
	return around
}
