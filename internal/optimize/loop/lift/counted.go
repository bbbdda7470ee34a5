package lift

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

const uncounted = "it has no count that is known when it starts"

// loop lifts a loop, and leaves its header's values as they are after it. If the
// loop can stop early, it returns how to tell which way it went.
func (l *lifter) loop(source *cfg.Loop) (early *ending) {
	header, end := source.Header, source.Header.Terminator()
	if l.pos = end.Pos; source == l.root && l.given.Count != nil {
		l.firstIterations()
		return nil
	}
	counted := l.isCounted(source)
	if !counted && source == l.root {
		l.refuse(uncounted)
	}
	var inductions []induction
	others := header.Phis()
	if counted {
		l.forget(header)
		l.liftBeforeLoop(header)
		inductions, others = l.sortPhis(source)
	}
	others = l.withoutSwapped(source, others)
	lo, first := l.firstValue(source, inductions, end)
	loop := &nest.Loop{Counter: l.n.NewCounter(header), Lo: lo}
	l.loops[source] = loop
	l.carried[source] = l.carry(source, loop.Counter, others)
	for _, iv := range inductions {
		l.values[iv.phi] = l.valueAt(iv, loop.Counter.Poly().Sub(first))
	}
	if source != l.root && (!counted || len(l.innerExits(source)) > 1) {
		early = l.newEnding(source, loop.Counter)
		loop.While = early.running
	}
	if !counted {
		loop.Hi, loop.Endless, loop.Estimate = []poly.Poly{poly.Const(1 << 40)}, true, nest.UnknownTrips
		loop.Body = l.iteration(early, func() {
			l.block(header)
			l.region(l.after[header], header)
		})
		l.out = append(l.out, loop)
		return early
	}
	enter, exit := end.Blocks[0], end.Blocks[1]
	if !source.Contains(enter) {
		enter, exit = exit, enter
	}
	loop.Body = l.collectBounds(loop, first, end.Args[0], enter == end.Blocks[0])
	if l.n.Uses(loop.Bounds()...).Meets(l.n.Vars()) {
		loop.Counter.Ragged, loop.Estimate = true, nest.RaggedTrips
	}
	assumed := slices.Clip(loop.Body)
	body := func() []nest.Stmt {
		return append(assumed, l.iteration(early, func() {
			defer l.enter(l.runs(loop))()
			l.edge(header, enter)
			l.region(enter, header)
		})...)
	}
	if l.assumeRuns(loop); slices.Contains(l.peeled, header) && l.runs(loop) == l.n.Bool(true) {
		l.peel(loop, body)
	} else if loop.Body = body(); source == l.root && l.given.Period > 0 {
		l.rounds(loop, first, inductions, body)
		return nil
	}
	l.out = append(l.out, loop)
	if l.leave(loop, first, inductions); early != nil {
		l.out = append(l.out, l.iteration(early, func() { l.takeExit(cfg.Edge{From: header, To: exit}) })...)
	}
	return early
}

// sortPhis tells the inductions of a loop from its other phis.
func (l *lifter) sortPhis(source *cfg.Loop) (inductions []induction, others []*ir.Value) {
	for _, phi := range source.Header.Phis() {
		if step, ok := l.step(source, phi); ok {
			inductions = append(inductions, induction{phi, l.expr(phi.Incoming(source.Preheader())), l.settle(step)})
		} else {
			others = append(others, phi)
		}
	}
	return inductions, others
}

// firstIterations lifts as many iterations of the root as the case counts.
func (l *lifter) firstIterations() {
	header, count := l.root.Header, l.n.Opaque(l.n.Outside(l.given.Count))
	inductions, others := l.sortPhis(l.root)
	l.assume(nest.Assume{Poly: count})
	loop := nest.Range(l.n.NewCounter(header), nil, count)
	l.loops[l.root], l.carried[l.root] = loop, l.carry(l.root, loop.Counter, others)
	for _, iv := range inductions {
		l.values[iv.phi] = l.valueAt(iv, loop.Counter.Poly())
	}
	loop.Body = l.collect(func() {
		defer l.enter(l.runs(loop))()
		l.block(header)
		l.region(l.after[header], header)
	})
	l.out = append(l.out, loop)
	l.leave(loop, nil, inductions)
}

// iteration returns the statements that lift adds, to run while the loop has not stopped.
func (l *lifter) iteration(early *ending, lift func()) []nest.Stmt {
	if early == nil {
		return l.collect(lift)
	}
	l.unsteady++
	defer func() { l.unsteady-- }()
	return nest.Branch(l.n.Read(early.running), l.collect(lift), nil)
}

// isCounted reports whether a loop's header ends it by a test of steadily growing values only.
func (l *lifter) isCounted(source *cfg.Loop) bool {
	end := source.Header.Terminator()
	if end.Op != ir.OpCondBr || source.Contains(end.Blocks[0]) == source.Contains(end.Blocks[1]) {
		return false
	}
	if source != l.root && (!l.root.Contains(end.Blocks[0]) || !l.root.Contains(end.Blocks[1])) {
		return false
	}
	return source == l.root || !slices.ContainsFunc(source.Header.Phis(), func(phi *ir.Value) bool {
		return mentions(end, phi) && !l.grows(source, phi)
	})
}

// liftBeforeLoop lifts the loads and checks of a header, which must be the same
// in each iteration, as they belong to the loop's bounds.
func (l *lifter) liftBeforeLoop(header *ir.Block) {
	varies := map[*ir.Value]bool{}
	for _, v := range header.Values[:len(header.Values)-1] {
		varies[v] = v.Op == ir.OpPhi || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return varies[arg] })
		if v.Op == ir.OpPhi || v.Op.IsPure() {
			continue
		}
		if varies[v] || v.Op.WritesMemory() {
			l.refuse(uncounted)
		}
		if l.instruction(v); v.Op == ir.OpLoad {
			l.loaded[l.values[v].Var].Array.Fixed = true
		}
	}
}
