package rewrite

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A triangleCutter does index-set splitting for one strip. It cuts the loops whose bounds
// follow a counter of the strip, so that most of their iterations lie in rectangles which need
// nothing from the strip itself. That is how a triangular solve or a factorization is blocked.
type triangleCutter struct {
	*Rewriter
	width int64
	// deep says that loops inside others are cut, too.
	deep bool
}

// A stripCounter is at least first. The strip's own is also less than first plus the width.
type stripCounter struct {
	poly.Atom
	first poly.Poly
}

// cut returns the statements with such loops cut in two. The first counter is the strip's own.
func (t triangleCutter) cut(outer []*nest.Loop, counters []stripCounter, stmts []nest.Stmt) (result []nest.Stmt) {
	for _, s := range stmts {
		l, ok := s.(*nest.Loop)
		if !ok || l.While != nil {
			result = append(result, s)
			continue
		}
		follows := func(bound, other poly.Poly, c stripCounter) bool {
			return len(l.Spans()) == 1 && !other.Has(c.Atom) && isOne(bound.Coef(c.Atom)) && t.IsPlain(bound)
		}
		diagonal := l.WithBody(l.Body...)
		diagonal.Estimate = float64(t.width) / 2
		if at := slices.IndexFunc(counters, func(c stripCounter) bool { return follows(l.Hi[0], l.Lo[0], c) }); at >= 0 {
			edge := l.Hi[0].Substitute(counters[at].Atom, counters[at].first)
			diagonal.Lo = append(slices.Clip(l.Lo), edge)
			result = append(result, t.fromIdentity(nest.Range(l.Counter, l.Lo[0], edge, l.Body...))...)
			result = append(result, t.cutInside(outer, append(slices.Clip(counters), stripCounter{l.Counter.Atom, edge}), diagonal)...)
		} else if own := counters[0]; t.deep && follows(l.Lo[0], l.Hi[0], own) && l.IsInnermost() {
			edge := l.Lo[0].Substitute(own.Atom, own.first.Plus(t.width-1))
			diagonal.Hi = append(slices.Clip(l.Hi), edge)
			result = append(result, diagonal, nest.Range(l.Counter, edge, l.Hi[0], l.Body...))
		} else {
			result = append(result, t.cutInside(outer, counters, l)...)
		}
	}
	return result
}

func isOne(p poly.Poly) bool { return slices.Equal(p, poly.Const(1)) }

// cutInside cuts the loops in l's body, if l can then be distributed over the pieces.
func (t triangleCutter) cutInside(outer []*nest.Loop, counters []stripCounter, l *nest.Loop) []nest.Stmt {
	if t.deep && !l.IsInnermost() && !t.Uses(l.Bounds()...).Meets(nest.Writes(l)) {
		inside := nest.Inside(outer, l)
		whole := t.sumInElement(inside, l)
		if body := t.cut(inside, counters, whole); len(body) > len(whole) && len(body) <= maxDistributed {
			if pieces := t.split(outer, l.WithBody(body...)); len(pieces) > 1 {
				return pieces
			}
		}
	}
	return []nest.Stmt{l}
}

// sumInElement undoes [Rewriter.Promote]. If l's body starts a variable, works on it and then stores
// an element of its type, the variable lives in that element, where it can wait for another loop.
func (r *Rewriter) sumInElement(inside []*nest.Loop, l *nest.Loop) []nest.Stmt {
	start, isAssign := l.Body[0].(*nest.Assign)
	last, isStore := l.Body[len(l.Body)-1].(*nest.Store)
	if !isAssign || !isStore || start.Var.Type != last.Access.Type || start.Var.Carried.Has(l.Counter.Place) || r.Live.Has(start.Var.Place) ||
		!r.IsPlain(last.Access.Offset) || !r.IsPlain(last.Access.Row) || r.IsOpaque(r.Read(start.Var)) {
		return l.Body
	}
	sites := r.Sites(inside, l.Body[1:]...)
	if final := len(sites) - 1; r.Depend.Any(sites[final:], sites[:final], depend.Relation{Moving: nest.Writes(l.Body...)}) {
		return l.Body
	}
	return slices.DeleteFunc(r.spill(start.Var, last.Access, l.Body), func(s nest.Stmt) bool {
		store, ok := s.(*nest.Store)
		return ok && store.Value == r.Load(store.Access)
	})
}

// fromIdentity has an innermost loop that is one exact reduction start from the identity, and
// join the variable afterwards. The loop then does not wait for the variable's first value.
func (r *Rewriter) fromIdentity(l *nest.Loop) []nest.Stmt {
	if len(l.Body) != 1 || len(l.Carried()) != 1 || !l.IsInnermost() {
		return []nest.Stmt{l}
	}
	reduced, folding := r.Reductions(l)
	if folding != Exact {
		return []nest.Stmt{l}
	}
	v, op := reduced.Reductions[0].Var, reduced.Reductions[0].Op
	identity := r.Identity(op, v.Type)
	if identity == nil || v.Type.Bits == 1 {
		return []nest.Stmt{l}
	}
	replacer := r.NewReplacer()
	replacer.Rename(v)
	part := replacer.Vars[v]
	part.Carried = part.Carried.With(l.Counter.Place)
	return []nest.Stmt{&nest.Assign{Var: part, Value: identity}, replacer.Stmts(l)[0], &nest.Assign{Var: v, Value: r.Op(op, v.Type, r.Read(v), r.Read(part))}}
}

// Identity returns the value of type t that a reduction by op ignores, or nil if there is none.
func (r *Rewriter) Identity(op ir.Op, t *ir.Type) *nest.Expr {
	float := func(x float64) *nest.Expr { return r.Outside(ir.ConstFloat(t, x)) }
	switch op {
	case ir.OpAdd, ir.OpXor, ir.OpOr, ir.OpUMax:
		return r.Const(t, 0)
	case ir.OpMul:
		return r.Const(t, 1)
	case ir.OpAnd, ir.OpUMin:
		return r.Const(t, -1)
	case ir.OpSMin:
		return r.Const(t, math.MaxInt64>>(64-t.Bits))
	case ir.OpSMax:
		return r.Const(t, math.MinInt64>>(64-t.Bits))
	case ir.OpFAdd:
		return float(math.Copysign(0, -1))
	case ir.OpFMul:
		return float(1)
	case ir.OpMinimum:
		return float(math.Inf(1))
	case ir.OpMaximum:
		return float(math.Inf(-1))
	}
	return nil
}
