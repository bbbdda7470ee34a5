package search

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// A Scout is a copy of a loop's tests without its work. It runs first, and counts the
// iterations that will neither leave the loop nor fail a check on its counters. That
// holds only if the loop does not change what the tests read.
type Scout struct {
	// Count is that number, once the scout is emitted.
	Count *ir.Value
	// Loads lists what the tests read.
	Loads []*ir.Value

	// The steps of this search are those of the source's loop.
	*search
	// tests holds, for each way out and each check, conditions of which one must be met to stay.
	tests  [][]wanted
	needed map[*ir.Value]bool
	// safe holds the loads that every iteration makes, and that only tests stand before.
	safe map[*ir.Value]bool
}

// NewScout returns nil unless all that decides whether l is left needs only counters, and
// loads that every iteration makes.
func NewScout(forest *cfg.Forest, l *cfg.Loop) *Scout {
	if len(l.Latches) != 1 || l.Preheader() == nil {
		return nil
	}
	s := &Scout{search: &search{loop: l, graph: forest.Graph, steps: map[*ir.Value]int64{}}, needed: map[*ir.Value]bool{}, safe: map[*ir.Value]bool{}}
	for _, phi := range l.Header.Phis() {
		next := phi.Incoming(l.Latches[0])
		if step, ok := growth(phi, next); ok && phi.Type == ir.I64 {
			s.steps[phi] = step
		} else if next.Op == ir.OpGEP && len(next.Args) == 2 && next.Args[0] == phi && next.Args[1].IsConst() {
			s.steps[phi] = next.Args[1].Int() * int64(next.Elem.Size())
		}
	}
	exits, untested := len(l.Exits()), false
	for _, b := range l.Blocks {
		if !forest.Graph.Dominates(b, l.Latches[0]) {
			continue
		} else if forest.Of(b) != l {
			untested = true
			continue
		}
		for _, v := range b.Values {
			if v.Op == ir.OpLoad {
				s.safe[v] = !untested
			}
			if step, regular := s.stepOf(v); regular {
				s.steps[v] = step
			} else if v.Op == ir.OpCheck && s.isBound(v.Args[0], true) {
				s.tests = append(s.tests, []wanted{{v.Args[0], true}})
			} else if v.Op == ir.OpCheck {
				untested = true
			}
		}
		exits -= s.addExits(forest, b, nil)
	}
	if exits > 0 || !s.gather(forest) {
		return nil
	}
	s.Count = l.Header.Func.NewValue(ir.OpPhi, ir.I64)
	return s
}

// addExits adds the ways out from b and from the blocks that only its branch leads to, given the
// conditions that keep an iteration from b. It returns their number.
func (s *Scout) addExits(forest *cfg.Forest, b *ir.Block, avoiding []wanted) (count int) {
	end := b.Terminator()
	if end.Op != ir.OpCondBr || end.Blocks[0] == end.Blocks[1] {
		return 0
	}
	for i, to := range end.Blocks {
		switch avoiding := append(slices.Clip(avoiding), wanted{end.Args[0], i == 1}); {
		case !s.loop.Contains(to):
			s.tests, count = append(s.tests, avoiding), count+1
		case forest.Of(to) == s.loop && len(s.graph.Preds(to)) == 1 && !s.graph.Dominates(to, s.loop.Latches[0]):
			count += s.addExits(forest, to, avoiding)
		}
	}
	return count
}

// gather finds what the tests need, and reports whether a scout can compute it.
func (s *Scout) gather(forest *cfg.Forest) bool {
	var need func(v *ir.Value) bool
	need = func(v *ir.Value) bool {
		if s.needed[v] || !s.loop.Contains(v.Block) {
			return true
		}
		switch s.needed[v] = true; {
		case v.Op == ir.OpPhi:
			_, regular := s.steps[v]
			return regular
		case forest.Of(v.Block) != s.loop || v.Flags.Has(ir.Volatile) || v.Op == ir.OpLoad && !s.safe[v]:
			return false
		case v.Op == ir.OpLoad:
			s.Loads = append(s.Loads, v)
		case !v.Op.IsPure() && !(v.Op.IsLanewise() && isSafe(v)):
			return false
		}
		return !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !need(arg) })
	}
	return !slices.ContainsFunc(slices.Concat(s.tests...), func(test wanted) bool { return !need(test.cond) })
}

// Searches reports whether a test depends on the data.
func (s *Scout) Searches() bool {
	return slices.ContainsFunc(slices.Concat(s.tests...), func(test wanted) bool { return s.readsData(test.cond) })
}

// Emit puts the scout before the loop, and returns the block that now enters that.
// If vectors cannot serve the scout, it changes nothing and returns nil.
func (s *Scout) Emit(cpu *target.CPU) *ir.Block {
	header, pre := s.loop.Header, s.loop.Preheader()
	f, blocks := header.Func, len(header.Func.Blocks)
	b := ir.NewBuilder(f.NewBlock("scout"))
	b.Pos = header.Terminator().Pos
	start, found := b.Block(), b.NewBlock("scouted")
	pre.ReplaceSucc(header, start)
	e := &emitter{Builder: b, first: map[*ir.Value]*ir.Value{}}
	at := e.open(word(0))
	for _, phi := range header.Phis() {
		if step, from := s.steps[phi], phi.Incoming(pre); s.needed[phi] && phi.Type.IsPointer() {
			e.first[phi] = b.GEP(ir.I8, from, b.Mul(at, word(step)))
		} else if s.needed[phi] {
			e.first[phi] = b.Add(from, b.Mul(at, word(step)))
		}
	}
	var copyOf func(v *ir.Value) *ir.Value
	copyOf = func(v *ir.Value) *ir.Value {
		if e.first[v] == nil && s.needed[v] {
			e.first[v] = e.copyOf(v, v.Type, copyOf)
		}
		return e.firstOf(v)
	}
	for _, test := range s.tests {
		next := b.NewBlock("scout")
		for _, way := range test { // ahead of the branches, as later tests may share them
			copyOf(way.cond)
		}
		for i, way := range test {
			otherwise := found
			if i < len(test)-1 {
				otherwise = b.NewBlock("scout")
			}
			if branch := b.CondBr(copyOf(way.cond), next, otherwise); !way.is {
				slices.Reverse(branch.Blocks)
			}
			if otherwise != found {
				b.SetBlock(otherwise)
			}
		}
		s.Count.AddIncoming(at, b.Block())
		b.SetBlock(next)
	}
	at.AddIncoming(b.Add(at, word(1)), b.Block())
	b.Br(at.Block)
	b.SetBlock(found)
	s.Count.Block, found.Values = found, []*ir.Value{s.Count}
	b.Unreachable()

	graph := cfg.New(f)
	copied := &search{loop: graph.Loops().Of(at.Block), graph: graph, steps: map[*ir.Value]int64{}}
	if !copied.findCounter() || !copied.survey(cpu) {
		f.Blocks = f.Blocks[:blocks]
		pre.ReplaceSucc(start, header)
		return nil
	}
	copied.emit()
	found.Values = found.Values[:1]
	b.Br(header)
	header.ReplacePred(pre, found)
	return found
}
