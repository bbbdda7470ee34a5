package guard

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// An interval holds every value that an expression takes in some scope.
type interval struct{ lo, hi poly.Poly }

type intervalKey struct {
	e     *nest.Expr
	scope *scope
}

// interval bounds an integer that is no polynomial: from its form if it can, and
// otherwise by running ahead through the values that it will take.
func (g *guard) interval(e *nest.Expr, in *scope) interval {
	if x, ok := g.operands(e); ok {
		apply := func(p, q poly.Poly) poly.Poly { return g.n.Opaque(g.n.Like(e, g.n.Index(p), g.n.Index(q))) }
		return interval{apply(g.lower(x[0], in), g.lower(x[1], in)), apply(g.upper(x[0], in), g.upper(x[1], in))}
	}
	if span, ok := g.intervalByForm(e, in); ok {
		return span
	}
	if span, ok := g.intervalByTests(e, in); ok {
		return span
	}
	in = g.origin(e, in)
	span, ok := g.intervals[intervalKey{e, in}]
	if !ok {
		if span, ok = g.intervalOfTable(e); !ok {
			span = g.intervalByScan(e, in)
		}
		g.intervals[intervalKey{e, in}] = span
	}
	return span
}

func (g *guard) intervalByForm(e *nest.Expr, in *scope) (interval, bool) {
	if least, most, ok := g.clamp(e); ok {
		g.need(most.Sub(least), in)
		return interval{least, most}, true
	}
	if lo, hi, ok := g.n.WalkRange(g.n.Opaque(e)); ok {
		return interval{poly.Const(lo), poly.Const(hi)}, true
	}
	switch most, isBits := nest.AllOnes(e, func(*nest.Expr) bool { return true }); {
	case isBits && most < 64: // a few bits, as in digits[b>>4]
		return interval{nil, poly.Const(int64(most))}, true
	case e.Is(ir.OpZExt) && e.Args[0].Type == ir.I8 && g.anyByte:
		return interval{nil, poly.Const(math.MaxUint8)}, true
	case e.Is(ir.OpZExt) && e.Args[0].Is(ir.OpAnd):
		return g.intervalByForm(e.Args[0], in)
	case e.Is(ir.OpAnd):
		for _, mask := range e.Args {
			if c, isConst := mask.Int(); len(mask.Uses) == 0 && (!isConst || c >= 0) && (isConst || e.Type == ir.I64) {
				hi := g.n.Opaque(mask)
				g.need(hi, in)
				return interval{nil, hi}, true
			}
		}
	}
	return g.intervalOfChoice(e, in)
}

// clamp recognizes data that is held between two invariants: min(x, most) for an x
// that is unsigned or max(…, least).
func (g *guard) clamp(e *nest.Expr) (least, most poly.Poly, ok bool) {
	x, most, ok := g.limited(e, ir.OpSMin)
	if !ok || x.Is(ir.OpZExt) {
		return nil, most, ok
	}
	_, least, ok = g.limited(x, ir.OpSMax)
	return least, most, ok
}

// limited takes apart op(x, limit), where x is no polynomial and limit is invariant.
func (g *guard) limited(e *nest.Expr, op ir.Op) (x *nest.Expr, limit poly.Poly, ok bool) {
	if !e.Is(op) || e.Type != ir.I64 {
		return nil, nil, false
	}
	for i, x := range e.Args {
		if x.Kind == nest.KindIndex && len(x.Poly) == 1 && slices.Equal(x.Poly, poly.Of(x.Poly[0].Mono[0])) {
			x = g.n.Unknown(x.Poly[0].Mono[0]).Expr
		}
		if other := e.Args[1-i]; x != nil && x.Kind != nest.KindIndex && len(x.Uses) > 0 && len(other.Uses) == 0 {
			return x, g.n.Opaque(other), true
		}
	}
	return nil, nil, false
}

func (g *guard) intervalByScan(e *nest.Expr, in *scope) interval {
	narrow, widen := e, ir.OpSExt
	top := int64(1)<<(min(e.Type.Bits, 64)-1) - 1
	least, greatest := fold{ir.OpSMin, top}, fold{ir.OpSMax, -top - 1}
	if e.Is(ir.OpZExt) {
		narrow, widen, least, greatest = e.Args[0], ir.OpZExt, fold{ir.OpUMin, -1}, fold{ir.OpUMax, 0}
	}
	ends := g.scan(narrow, in, least, greatest)
	for i, end := range ends {
		if end.Type != ir.I64 {
			ends[i] = g.n.Op(widen, ir.I64, end)
		}
	}
	// If there was no value, any interval will do.
	some := g.n.Compare(ir.SLE, ends[0], ends[1])
	end := func(e *nest.Expr) poly.Poly { return g.n.Symbol(g.n.Choose(some, e, g.n.Const(ir.I64, 0))) }
	return interval{end(ends[0]), end(ends[1])}
}

// origin returns the outermost scope, of those around in, that computes all of e
// and lies within the conditions on it, as those often keep an index in range.
func (g *guard) origin(e *nest.Expr, in *scope) *scope {
	depth := 0
	g.n.Visitor(func(part *nest.Expr) bool {
		if def := g.defs[part.Var]; def.scope != nil {
			depth = max(depth, def.scope.depth)
		} else if part.Kind == nest.KindRead && !part.Var.Uniform {
			depth = in.depth
		}
		return true
	})(e)
	for in.depth > depth && (in.loop == nil && !in.cond.Uses.Meets(e.Uses) || in.loop != nil && !e.Uses.Has(in.loop.Counter.Place)) {
		in = in.parent
	}
	return in
}

// A fold is an associative operation and the value to start it from.
type fold struct {
	op    ir.Op
	start int64
}

// scan folds all the values that e takes in the scope.
func (g *guard) scan(e *nest.Expr, in *scope, folds ...fold) []*nest.Expr {
	g.flush()
	r := g.resolverOf(e, in)
	var body []nest.Stmt
	var results []*nest.Expr
	for _, f := range folds {
		v := g.n.NewVar(e.Type)
		v.Carried = g.n.Counters()
		g.Guard = append(g.Guard, &nest.Assign{Var: v, Value: g.n.Const(e.Type, f.start)})
		body = append(body, &nest.Assign{Var: v, Value: g.n.Op(f.op, e.Type, g.n.Read(v), r.Expr(e))})
		results = append(results, g.n.Read(v))
	}
	g.runAhead(body, in, r)
	return results
}

// runAhead adds to the guard the body within the loops and conditions of the
// scope. A loop whose counter does not matter becomes a test that it runs.
func (g *guard) runAhead(body []nest.Stmt, in *scope, r *resolver) {
	for depth := 0; in.parent != nil; in = in.parent {
		body = slices.Concat(r.replayed[in], body)
		if in.loop == nil {
			body = nest.Branch(r.Expr(in.cond), body, nil)
			continue
		}
		loop := r.Stmts(in.loop.WithBody())[0].(*nest.Loop)
		if !g.n.Reads(body...).Has(loop.Counter.Place) {
			body = nest.Branch(g.n.Runs(loop), body, nil)
			continue
		}
		depth++
		g.Scans, g.ScanDepth = true, max(g.ScanDepth, depth)
		loop = loop.WithBody(body...)
		if body = []nest.Stmt{loop}; in.parent.parent == nil {
			body = g.joinRanges(loop)
		}
	}
	g.Guard = slices.Concat(g.Guard, r.replayed[in], body)
}

// joinRanges makes one long scan of many short ones, where each range starts at the
// end of the last, as the rows of a sparse matrix do, and none runs backwards.
// The outer loop is the nest's root, which is known to run.
func (g *guard) joinRanges(outer *nest.Loop) []nest.Stmt {
	c := outer.Counter
	inner, ok := outer.Body[0].(*nest.Loop)
	if !ok || len(outer.Body) > 1 || len(outer.Bounds()) > 2 || len(inner.Bounds()) > 2 || g.n.IsPlain(inner.Lo[0]) ||
		g.n.Reads(inner.Body...).Has(c.Place) || !slices.Equal(g.n.At(c, c.Poly().Plus(1)).Poly(inner.Lo[0]), inner.Hi[0]) {
		return []nest.Stmt{outer}
	}
	backwards := g.n.NewVar(ir.I32)
	backwards.Carried = g.n.Counters()
	zero, isBackwards := g.n.Const(ir.I32, 0), g.n.Compare(ir.SLT, g.n.Index(inner.Hi[0]), g.n.Index(inner.Lo[0]))
	whole := nest.Range(inner.Counter, g.n.At(c, outer.Lo[0]).Poly(inner.Lo[0]), g.n.At(c, outer.Hi[0].Plus(-1)).Poly(inner.Hi[0]), inner.Body...)
	total := g.n.NewVar(ir.I64)
	total.Carried = g.n.Counters()
	inner.Counter.MeanTrips = g.n.Div(g.n.Symbol(g.n.Read(total)), g.n.Max(outer.Spans()[0], poly.Const(1))).Plus(1)
	return []nest.Stmt{
		&nest.Assign{Var: total, Value: g.n.Index(whole.Spans()[0])},
		&nest.Assign{Var: backwards, Value: zero},
		outer.WithBody(&nest.Assign{Var: backwards, Value: g.n.Op(ir.OpOr, ir.I32, g.n.Read(backwards), g.n.Op(ir.OpZExt, ir.I32, isBackwards))}),
		&nest.If{Cond: g.n.Compare(ir.EQ, g.n.Read(backwards), zero), Then: []nest.Stmt{whole}, Else: []nest.Stmt{outer}},
	}
}

// uniform computes a variable that has one value for the whole nest, and for a
// row's length tests that it does.
func (g *guard) uniform(s *nest.Assign, in *scope) {
	if s.Value.Is(ir.OpScratch) {
		bytes := g.n.Max(g.upper(g.n.Opaque(s.Value.Args[0]), in), nil)
		s = &nest.Assign{Var: s.Var, Value: g.n.Like(s.Value, g.n.Index(bytes))}
		for _, array := range g.n.Arrays {
			if array.Base.Var == s.Var {
				array.Bytes = bytes
			}
		}
	}
	uses := s.Value.Uses
	if s.Value.Kind == nest.KindLoad {
		uses = s.Value.Access.Uses
		g.sites = append(g.sites, site{s.Value.Access, in})
		g.ahead = append(g.ahead, s)
	}
	if len(uses) > 0 {
		ends := g.scan(s.Value, in, fold{ir.OpSMin, math.MaxInt64}, fold{ir.OpSMax, 0})
		g.conds = append(g.conds, g.n.Compare(ir.SGE, ends[0], ends[1]))
		g.Guard, g.ScansRows = append(g.Guard, &nest.Assign{Var: s.Var, Value: ends[1]}), true
		return
	}
	g.flush()
	s.Var.Carried = g.n.Counters()
	g.Guard = append(g.Guard, &nest.Assign{Var: s.Var, Value: g.n.Outside(ir.Zero(s.Var.Type))})
	g.runAhead([]nest.Stmt{s}, in, g.resolverOf(s.Value, in))
}
