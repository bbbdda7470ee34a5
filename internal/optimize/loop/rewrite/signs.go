package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// leastSharers is how many sums must share a correction for it to get a loop of its own.
const leastSharers = 3

// SignBytes rewrites scheduled tiles of unsigned times signed bytes for a CPU that multiplies
// only signed ones. It takes 128 off the unsigned bytes. What that loses depends on the other
// factor alone, so a loop before the tile's adds it up once for all sums that share that factor.
func (r *Rewriter) SignBytes(stmts []nest.Stmt) []nest.Stmt {
	return nest.Transform(nil, stmts, func(outer []*nest.Loop, s nest.Stmt) []nest.Stmt {
		l, ok := s.(*nest.Loop)
		if !ok || l.Width() > 1 || l.While != nil || l.Work != nil {
			return []nest.Stmt{s}
		}
		update := l.OnlyUpdate()
		if update == nil || !update.Value.Is(ir.OpDot4) || update.Value.Type != ir.I32 {
			return []nest.Stmt{s}
		}
		sum, x, y := update.Value.Args[0], update.Value.Args[1], update.Value.Args[2]
		sharers, lanes := 1, 1
		for _, around := range outer {
			if !y.Uses.Has(around.Counter.Place) {
				sharers, lanes = sharers*max(around.Copies, 1), max(lanes, around.Lanes)
			}
		}
		if sum != r.Read(update.Var) || r.Uses(l.Bounds()...).Union(y.Uses).Has(update.Var.Place) || x.Uses.Has(update.Var.Place) || sharers < leastSharers {
			return []nest.Stmt{s}
		}
		const signs = -0x7f7f7f80 // −128 in each byte
		factor := y
		if lanes > 1 { // there is no scalar dot instruction
			factor = r.Op(ir.OpSplat, ir.Vector(ir.I32, lanes), y)
		}
		t := factor.Type
		excess := r.NewVar(t)
		excess.Carried = excess.Carried.With(l.Counter.Place)
		total := r.Read(excess)
		first := l.WithBody(&nest.Assign{Var: excess, Value: r.Op(ir.OpDot4S, t, total, r.Const(t, signs), factor)})
		if lanes > 1 {
			total = r.Op(ir.OpExtractElement, ir.I32, total, r.Const(ir.I32, 0))
		}
		second := l.WithBody(slices.Clone(l.Body)...)
		second.Body[slices.Index(l.Body, nest.Stmt(update))] = &nest.Assign{Var: update.Var, Value: r.Op(ir.OpDot4S, ir.I32, sum, r.Op(ir.OpXor, ir.I32, x, r.Const(ir.I32, signs)), y)}
		return []nest.Stmt{&nest.Assign{Var: excess, Value: r.Const(t, 0)}, first, &nest.Assign{Var: update.Var, Value: r.Op(ir.OpSub, ir.I32, sum, total)}, second}
	})
}
