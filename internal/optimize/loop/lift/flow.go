package lift

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// survey checks the shape of the nest's control flow, and notes which pointers
// are stored through and where the arms of each branch meet again.
func (l *lifter) survey() {
	g := l.forest.Graph
	for i := len(l.root.Blocks) - 1; i >= 0; i-- {
		b := l.root.Blocks[i]
		loop := l.forest.Of(b)
		l.pos = b.Terminator().Pos
		if b == loop.Header && (len(loop.Latches) != 1 || loop.Preheader() == nil) {
			l.refuse("it has several ways in or round")
		}
		var meet *ir.Block
		for _, succ := range b.Succs() {
			switch {
			case !l.root.Contains(succ) && b.Terminator().Op == ir.OpCondBr:
			case !loop.Contains(succ) && l.forest.Of(succ) == loop.Parent && succ != loop.Parent.Header:
				meet = l.meet(loop, meet, loop.Header)
			case !loop.Contains(succ):
				l.refuse("an inner loop can end the loop around it too")
			case succ != loop.Header && g.Index(succ) <= g.Index(b):
				l.refuse("it has a cycle with several entries")
			default:
				meet = l.meet(loop, meet, succ)
			}
		}
		if l.after[b] = meet; meet == nil {
			l.refuse(whatItDoes(b.Terminator().Op))
		}
		for _, v := range b.Values {
			if r := correctedBy(v); r != nil {
				l.corrected[r] = true
			}
			switch v.Op {
			case ir.OpStore:
				l.stored[l.origin(v.Args[1])] = true
			case ir.OpMemSet, ir.OpMemMove:
				l.stored[l.origin(v.Args[0])] = true
			}
		}
	}
}

// meet returns the first block of the loop that every path from a, unless that is
// nil, and from b passes. The header stands for the end of an iteration.
func (l *lifter) meet(loop *cfg.Loop, a, b *ir.Block) *ir.Block {
	for a != nil && a != b {
		if b != loop.Header && (a == loop.Header || l.forest.Graph.Index(b) < l.forest.Graph.Index(a)) {
			a, b = b, a
		}
		a = l.next(a)
	}
	return b
}

// next returns the first block that every path from b passes; a whole inner loop counts as its header.
func (l *lifter) next(b *ir.Block) (meet *ir.Block) {
	inner := l.forest.Of(b)
	if inner.Header != b {
		return l.after[b]
	}
	for _, exit := range l.innerExits(inner) {
		meet = l.meet(inner.Parent, meet, exit.To)
	}
	if meet == nil {
		l.refuse(uncounted)
	}
	return meet
}

// region lifts the blocks from b up to stop.
func (l *lifter) region(b, stop *ir.Block) {
	for b != stop {
		if inner := l.forest.Of(b); inner.Header != b {
			l.block(b)
		} else if end := l.loop(inner); end != nil {
			l.dispatch(end, 0, l.next(b))
		} else {
			l.edge(b, l.next(b))
		}
		b = l.next(b)
	}
}

// block lifts b, and the arms of its branch up to where they meet.
func (l *lifter) block(b *ir.Block) {
	l.forget(b)
	for _, v := range b.Values[len(b.Phis()) : len(b.Values)-1] {
		l.instruction(v)
	}
	switch end := b.Terminator(); end.Op {
	case ir.OpBr:
		l.edge(b, end.Blocks[0])
	case ir.OpCondBr:
		l.branch(b, end)
	default:
		l.refuse(whatItDoes(end.Op))
	}
}

// forget drops what is known of b's instructions, as a block that two arms share
// is lifted in each.
func (l *lifter) forget(b *ir.Block) {
	if l.steps += len(b.Values); l.steps > maxSteps {
		l.refuse("it is too long; split it into several loops")
	}
	for _, v := range b.Values {
		if v.Op != ir.OpPhi {
			delete(l.values, v)
		}
	}
}

func (l *lifter) branch(b *ir.Block, end *ir.Value) {
	if stay := l.after[b]; !l.root.Contains(end.Blocks[0]) || !l.root.Contains(end.Blocks[1]) {
		// A way out of the whole nest is like a check: the guard shows that it is not taken.
		if l.given.Count == nil {
			l.check(end, stay == end.Blocks[0])
		}
		l.edge(b, stay)
		return
	}
	if l.given.Hopeful && end.Flags.Has(ir.Unlikely) && l.hopeAgainst(end) {
		l.edge(b, end.Blocks[1])
		l.region(end.Blocks[1], l.after[b])
		return
	}
	cond := l.use(l.expr(end.Args[0]))
	unsteady := l.unsteady
	if len(cond.Uses) > 0 {
		l.unsteady++
	}
	var arms [2][]nest.Stmt
	for i, first := range end.Blocks {
		if !slices.Contains(l.flow.succs(b), first) || l.decided != nil && cond == l.n.Bool(i == 1) {
			continue
		}
		arms[i] = l.collect(func() {
			defer l.enter([]*nest.Expr{cond, l.n.Not(cond)}[i])()
			if loop := l.forest.Of(b); !loop.Contains(first) {
				l.stop(l.endings[loop], cfg.Edge{From: b, To: first})
				return
			}
			l.edge(b, first)
			l.region(first, l.after[b])
		})
	}
	l.unsteady = unsteady
	l.out = append(l.out, nest.Branch(cond, arms[0], arms[1])...)
}

// hopeAgainst has the guard show that a branch on counters never goes its cold way, if it can.
func (l *lifter) hopeAgainst(end *ir.Value) bool {
	var s nest.Check
	var needs []nest.Assume
	cold := end.Blocks[0]
	if l.forest.Of(cold) != l.forest.Of(end.Block) || !l.forest.Of(cold).Contains(end.Blocks[1]) ||
		!l.enough(end.Args[0], false, &s, &needs) || !l.n.Uses(s.Enough...).Within(l.n.Counters()) {
		return false
	}
	for _, p := range s.Enough {
		l.settle(form{p, append(needs, nest.Assume{Poly: p})})
	}
	l.given.Hoped = true
	return true
}

// enter notes a condition of the statements that follow, until its result is called.
func (l *lifter) enter(cond *nest.Expr) (leave func()) {
	l.entered = append(l.entered, cond)
	return func() { l.entered = l.entered[:len(l.entered)-1] }
}

// edge gives the phis of a block their values, unless it enters a loop.
func (l *lifter) edge(from, to *ir.Block) {
	if loop := l.forest.Of(to); loop.Header == to {
		if loop.Contains(from) {
			l.advance(l.carried[loop], from)
		}
		return
	}
	for _, phi := range to.Phis() {
		value := l.expr(phi.Incoming(from))
		if len(l.flow.sources(phi)) > 1 {
			if l.joins[phi] == nil {
				l.joins[phi] = l.n.NewVar(phi.Type)
			}
			value = l.assign(l.joins[phi], value)
		}
		l.values[phi] = value
	}
}
