package lift

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// An ending is how an inner loop that can stop before its count is up says so.
// Its body runs only while a variable is true, which keeps it a counted loop for
// all rewrites, and lets lanes stop one by one.
type ending struct {
	running *nest.Var
	// way, if there are several exits, numbers the one that was taken.
	way   *nest.Var
	exits []cfg.Edge
}

// innerExits returns the edges by which an inner loop goes on with the loop around it.
func (l *lifter) innerExits(loop *cfg.Loop) []cfg.Edge {
	return slices.DeleteFunc(loop.Exits(), func(e cfg.Edge) bool { return !l.root.Contains(e.To) })
}

func (l *lifter) newEnding(source *cfg.Loop, c *nest.Counter) *ending {
	end := &ending{running: l.n.NewVar(ir.I1), way: l.n.NewVar(ir.I32), exits: l.innerExits(source)}
	for _, v := range []*nest.Var{end.running, end.way} {
		v.Carried = v.Carried.With(c.Place)
	}
	l.assign(end.running, l.n.Bool(true))
	if len(end.exits) > 1 {
		l.assign(end.way, l.n.Const(ir.I32, 0))
	}
	for _, exit := range end.exits {
		if slices.ContainsFunc(l.forest.Graph.Preds(exit.To), func(b *ir.Block) bool { return !source.Contains(b) }) {
			l.refuse("it has several ways in or round")
		}
		for _, phi := range exit.To.Phis() {
			l.needScalar(phi.Type)
			v := l.n.NewVar(phi.Type)
			l.joins[phi], v.Carried = v, v.Carried.With(c.Place)
			l.assign(v, l.n.Outside(ir.Zero(phi.Type)))
		}
	}
	l.endings[source] = end
	return end
}

// takeExit hands a loop's values to the phis of the exit block.
func (l *lifter) takeExit(exit cfg.Edge) {
	for _, phi := range exit.To.Phis() {
		l.assign(l.joins[phi], l.expr(phi.Incoming(exit.From)))
	}
}

// stop ends a loop by one of its exits.
func (l *lifter) stop(end *ending, exit cfg.Edge) {
	l.takeExit(exit)
	if len(end.exits) > 1 {
		l.assign(end.way, l.n.Const(ir.I32, int64(slices.Index(end.exits, exit))))
	}
	l.assign(end.running, l.n.Bool(false))
}

// dispatch lifts what lies between a loop's exits, from that number on, and the
// block where they meet.
func (l *lifter) dispatch(end *ending, number int, meet *ir.Block) {
	follow := func() {
		to := end.exits[number].To
		for _, phi := range to.Phis() {
			l.values[phi] = l.n.Read(l.joins[phi])
		}
		l.region(to, meet)
	}
	if number == len(end.exits)-1 {
		follow()
		return
	}
	l.unsteady++
	taken := l.n.Compare(ir.EQ, l.n.Read(end.way), l.n.Const(ir.I32, int64(number)))
	l.out = append(l.out, nest.Branch(taken, l.collect(follow), l.collect(func() { l.dispatch(end, number+1, meet) }))...)
	l.unsteady--
}
