package plan

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

// tooDeep is the number of shared loops inside which no more are.
const tooDeep = 2

// shareWork settles which of the marked loops are shared among threads: the
// outermost, and one inside it for when that has too few iterations.
func (p *planner) shareWork(outer []*nest.Loop, stmts []nest.Stmt, around int, o *Outcome) (result []nest.Stmt) {
	for _, s := range stmts {
		switch old := s.(type) {
		case *nest.If:
			s = &nest.If{Cond: old.Cond, Then: p.shareWork(outer, old.Then, around, o), Else: p.shareWork(outer, old.Else, around, o)}
		case *nest.Loop:
			l, inside := old.WithBody(), around
			if !p.Threads || around >= tooDeep || around > 0 && old.IsInnermost() {
				l.Work = nil
			} else if l.Work == p.marked {
				l.Work = p.work(old).expr(p)
			}
			if l.Work != nil {
				if inside++; l.Few {
					inside = 1
				}
				o.Notes = append(o.Notes, Note{Source: l.Counter.Source, Text: "shared among threads when there is enough work", Threads: true})
			}
			if l.Width() > 1 {
				inside = tooDeep
			}
			l.Body, s = p.shareWork(nest.Inside(outer, old), old.Body, inside, o), l
			if around == 0 && l.Work == nil {
				if blocks := p.sharedSums(outer, old, l, o); blocks != nil {
					result = append(result, blocks...)
					continue
				}
			}
		}
		result = append(result, s)
	}
	return result
}

// An effort is some cycles times sizes that are known at run time.
type effort struct {
	cycles float64
	sizes  []poly.Poly
}

// work estimates l's cycles from the model's, by the true counts of its deepest loops.
func (p *planner) work(l *nest.Loop) effort {
	for _, s := range *p.blocked {
		if e, ok := s.effortUnder(l); ok {
			return e
		}
	}
	e := effort{cycles: p.cycles(nil, []nest.Stmt{l})}
	var around []*nest.Loop
	own := nest.Writes(l)
	for inner := l; inner != nil; inner = deepest(inner.Body) {
		if count, _ := inner.MaxTrips(); count < 0 {
			span := inner.Spans()[0]
			for i := len(around) - 1; i >= 0; i-- {
				end, c := around[i].Hi[0], around[i].Counter.Atom
				if coef := span.Coef(c); len(coef) > 0 && coef[0].Coef < 0 {
					end = around[i].Lo[0]
				}
				span = span.Substitute(c, end)
			}
			if e.cycles /= inner.Trips(); p.Uses(span).Meets(own) || span.IsWild() {
				span = constant(nest.RaggedTrips)
				if mean := inner.Counter.MeanTrips; mean != nil {
					span = mean
				}
			}
			e.sizes = append(e.sizes, span)
		}
		if (inner != l || inner.Lanes <= 1) && inner.Width() > 1 && slices.ContainsFunc(inner.Body, isSums) {
			e.cycles *= tileEagerness
		}
		around = append(around, inner)
	}
	return e
}

func isSums(s nest.Stmt) bool {
	l, ok := s.(*nest.Loop)
	return ok && !l.Leftover && rewrite.IsSums(l)
}

// effortUnder estimates the work of l, if the tile is inside it, by the source's sizes.
// The loops over blocks would not tell, as their counts are worked out inside l.
func (s *staging) effortUnder(l *nest.Loop) (_ effort, ok bool) {
	around := s.around()
	at := slices.IndexFunc(around, func(outer *nest.Loop) bool { return outer.Counter == l.Counter })
	own := nest.Writes(l)
	if at < 0 || !own.Has(s.sums[0].Counter.Place) {
		return effort{}, false
	}
	sizes := []poly.Poly{constant(1)}
	if s.rows != nil {
		sizes[0] = s.spans[0].Spans()[0]
	}
	for _, inner := range slices.Concat(s.spans[1:], []*nest.Loop{l}, around[at+1:], s.sums[1:]) {
		sizes = append(sizes, inner.Spans()[0])
	}
	if s.Uses(sizes...).Meets(own) || slices.ContainsFunc(sizes, poly.Poly.IsWild) {
		return effort{}, false
	}
	return s.effort(sizes[0], sizes[1], sizes[2], sizes[3:]...), true
}

// deepest returns the loop among the statements with the most levels of loops.
func deepest(stmts []nest.Stmt) (best *nest.Loop) {
	most := 0
	for l := range nest.All[*nest.Loop](stmts) {
		levels := 0
		for inner := l; inner != nil; inner = deepest(inner.Body) {
			levels++
		}
		if levels > most {
			best, most = l, levels
		}
	}
	return best
}

// expr returns the effort as a double, or nil if it is known to be too little for threads.
func (e effort) expr(n *planner) *nest.Expr {
	var sizes []*nest.Expr
	for _, size := range e.sizes {
		if c, ok := size.Const(); ok {
			e.cycles *= float64(c)
		} else {
			sizes = append(sizes, n.Op(ir.OpSIToFP, ir.Double, n.Index(size)))
		}
	}
	if sizes == nil && e.cycles < n.CPU.BriefCycles() {
		return nil
	}
	product := n.Outside(ir.ConstFloat(ir.Double, e.cycles))
	for _, size := range sizes {
		product = n.Op(ir.OpFMul, ir.Double, product, size)
	}
	return product
}
