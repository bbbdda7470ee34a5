package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// maxPeriod is the most fields of some bits that it takes to end with a whole byte.
const maxPeriod = 8

// A field is a division of a position in bits, step*counter + start, by a constant.
type field struct {
	division
	step, start, size int64
}

// unrollPeriod serves an innermost loop that goes through fields of a few bits, as in x[12*i/8] >> (12*i%8).
// It unrolls the loop until the remainders repeat, so that they and the steps of the quotients are constants.
func unrollPeriod(n *nest.Nest, l *nest.Loop, isRoot bool) []nest.Stmt {
	assignments := slices.Collect(nest.All[*nest.Assign](l.Body))
	if !l.IsInnermost() || len(l.Carried()) > 0 || slices.ContainsFunc(assignments, func(s *nest.Assign) bool { return s.Var.Uniform }) {
		return nil
	}
	fields, period := fieldsOf(n, l)
	if period < 2 || period > maxPeriod {
		return nil
	}
	iteration := func(round poly.Poly, turn int64) (stmts []nest.Stmt) {
		r := n.At(l.Counter, round.Scale(period).Plus(turn))
		for _, s := range assignments {
			r.Rename(s.Var)
		}
		for _, f := range fields {
			position := f.step*turn + f.start
			if r.Exprs[f.e] = n.Index(round.Scale(f.step * period / f.size).Plus(position / f.size)); f.remainder {
				r.Exprs[f.e] = n.Const(ir.I64, position%f.size)
			}
			stmts = append(stmts, &nest.Assume{Poly: round.Scale(f.step * period).Plus(position)})
		}
		return append(stmts, r.Stmts(l.Body...)...)
	}
	total := n.Max(l.Hi[0], nil)
	whole := nest.Range(l.Counter, nil, n.Div(total, poly.Const(period)))
	pieces := []nest.Stmt{whole}
	for turn := range period {
		whole.Body = append(whole.Body, iteration(l.Counter.Poly(), turn)...)
		if turn < period-1 {
			pieces = append(pieces, nest.Branch(n.AtMost(whole.Hi[0].Scale(period).Plus(turn+1), total), iteration(whole.Hi[0], turn), nil)...)
		}
	}
	if isRoot {
		return []nest.Stmt{nest.Range(n.NewCounter(l.Counter.Source), nil, poly.Const(1), pieces...)} // a guard is for one loop
	}
	return pieces
}

// fieldsOf returns a loop's fields and after how many iterations all repeat, or 0 if no subscript has one.
func fieldsOf(n *nest.Nest, l *nest.Loop) (fields []field, period int64) {
	n.Visit(l.Body, func(e *nest.Expr) bool {
		d, ok := divisionIn(n, e)
		size, isConst := d.by.Const()
		if !ok || !isConst || e.Type != ir.I64 {
			return true
		}
		slope, rest := linear(e.Args[0], 3).Divide(poly.Monomial{l.Counter.Atom})
		step, _ := slope.Const()
		if start, known := rest.Const(); known && step > 1 && step <= 64 && start >= 0 && start < 1<<20 {
			fields = append(fields, field{d, step, start, size})
		}
		return true
	})
	period, inSubscript := 1, false
	for _, f := range fields {
		own := f.size / poly.GCD(f.size, f.step)
		period, inSubscript = min(period*own/poly.GCD(period, own), 1<<20), inSubscript || n.IsOpaque(f.e)
	}
	if !inSubscript {
		return nil, 0
	}
	return fields, period
}

// linear returns a few levels of sums and products as a polynomial, which is nil for anything else.
func linear(e *nest.Expr, levels int) poly.Poly {
	if e.Kind == nest.KindIndex {
		return e.Poly
	}
	if levels == 0 || len(e.Args) != 2 {
		return nil
	}
	x := linear(e.Args[0], levels-1)
	c, isConst := e.Args[1].Int()
	if factor, isScaled := scale(e); isScaled && x != nil {
		return x.Scale(factor)
	} else if e.Is(ir.OpAdd) && isConst && x != nil {
		return x.Plus(c)
	}
	return nil
}
