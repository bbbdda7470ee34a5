package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// Limits on the array of a small sort, and on the statements that its loops become.
const (
	maxSorted         = 16
	maxSortStatements = 2500
)

// UnrollSorts turns into straight code the loops that move the elements of a small temporary
// array about as its values say. Those can then be variables, and the loop around them can run
// in lanes. It works on a tree that still has its checks.
func UnrollSorts(n *nest.Nest, stmts []nest.Stmt) []nest.Stmt {
	for _, array := range n.Arrays {
		bytes, isConst := array.Bytes.Const()
		if !array.Temporary || !isConst || bytes == 0 {
			continue
		}
		sites := slices.DeleteFunc(n.Sites(nil, stmts...), func(s nest.Site) bool { return s.Access.Array != array })
		sorts := slices.ContainsFunc(sites, func(s nest.Site) bool {
			return len(s.Loops) > 1 && (s.Writes && len(s.Conds) > 0 || !n.IsPlain(s.Access.Offset))
		})
		if !sorts || bytes > maxSorted*sites[0].Access.Size() || slices.ContainsFunc(sites, func(s nest.Site) bool { return s.Access.Type != sites[0].Access.Type }) {
			continue
		}
		u := &sortUnroller{Nest: n, array: array, ok: true}
		unrolled := u.block(stmts, false)
		if !u.ok || !u.unrolled {
			continue
		}
		u.findRanges(unrolled)
		if unrolled = nest.Transform(nil, unrolled, u.pickElements); u.ok {
			stmts = unrolled
		}
	}
	return stmts
}

type sortUnroller struct {
	*nest.Nest
	array        *nest.Array
	size         int
	ok, unrolled bool
	ranges       map[*nest.Var]*smallRange
}

// block unrolls the loops with constant counts that touch the array, other than the nest's root.
func (u *sortUnroller) block(stmts []nest.Stmt, inner bool) (result []nest.Stmt) {
	for _, stmt := range stmts {
		u.size++
		u.ok = u.ok && u.size < maxSortStatements
		switch s := stmt.(type) {
		case *nest.If:
			result = append(result, nest.Branch(s.Cond, u.block(s.Then, inner), u.block(s.Else, inner))...)
		case *nest.Loop:
			trips, exact := s.MaxTrips()
			touches := slices.ContainsFunc(u.Sites(nil, s), func(site nest.Site) bool { return site.Access.Array == u.array })
			if !inner || !exact || trips > maxSorted || len(s.Lo) > 1 || !touches {
				result = append(result, s.WithBody(u.block(s.Body, true)...))
				continue
			}
			for i := int64(0); i < trips && u.ok; i++ {
				result, u.unrolled = append(result, u.block(u.iteration(s, i), true)...), true
			}
		default:
			result = append(result, s)
		}
	}
	return result
}

// iteration returns a copy of l's body with variables of its own.
func (u *sortUnroller) iteration(l *nest.Loop, i int64) []nest.Stmt {
	own := u.At(l.Counter, l.Lo[0].Plus(i))
	for s := range nest.All[*nest.Assign](l.Body) {
		if v := s.Var; !v.Uniform && len(v.Carried) == 0 {
			own.Rename(v)
		}
	}
	return own.Stmts(l.Body...)
}

// A smallRange holds all values of a small integer; it is nil for any other.
type smallRange struct{ lo, hi int64 }

// findRanges bounds the variables that only ever hold small constants, such as the position of a least element.
func (u *sortUnroller) findRanges(stmts []nest.Stmt) {
	u.ranges = map[*nest.Var]*smallRange{}
	for changed := true; changed; {
		changed = false
		for s := range nest.All[*nest.Assign](stmts) {
			old, seen := u.ranges[s.Var]
			if seen && old == nil {
				continue
			}
			r := u.rangeOf(s.Value)
			if seen {
				r = r.join(old)
			}
			if !seen || r == nil || *r != *old {
				u.ranges[s.Var], changed = r, true
			}
		}
	}
}

func (r *smallRange) join(other *smallRange) *smallRange {
	if r == nil || other == nil {
		return nil
	}
	return &smallRange{min(r.lo, other.lo), max(r.hi, other.hi)}
}

func (u *sortUnroller) rangeOf(e *nest.Expr) *smallRange {
	switch c, isConst := e.Int(); {
	case e.Type != ir.I64 || e.Size > maxSorted*maxSorted:
	case isConst && max(c, -c) <= maxSorted && c > -1<<63:
		return &smallRange{c, c}
	case e.Kind == nest.KindRead:
		return u.ranges[e.Var]
	case e.Kind == nest.KindIndex && len(e.Poly) == 1 && e.Poly[0].Coef == 1:
		return u.rangeOfPoly(e.Poly)
	case e.Is(ir.OpSelect):
		return u.rangeOf(e.Args[1]).join(u.rangeOf(e.Args[2]))
	}
	return nil
}

func (u *sortUnroller) rangeOfPoly(p poly.Poly) *smallRange {
	p, constant := p.SplitConst()
	sum := &smallRange{constant, constant}
	for _, t := range p {
		if p.IsWild() || t.Mono[1] != 0 || u.Unknown(t.Mono[0]).Expr == nil {
			return nil
		}
		r := u.rangeOf(u.Unknown(t.Mono[0]).Expr)
		if r == nil {
			return nil
		}
		sum.lo, sum.hi = sum.lo+min(t.Coef*r.lo, t.Coef*r.hi), sum.hi+max(t.Coef*r.lo, t.Coef*r.hi)
	}
	return sum
}

func (u *sortUnroller) holds(p poly.Poly) bool {
	r := u.rangeOfPoly(p)
	return r != nil && r.lo >= 0
}

// pickElements drops the checks that the ranges prove, and turns an access whose subscript
// varies into one of each element that it can be.
func (u *sortUnroller) pickElements(_ []*nest.Loop, stmt nest.Stmt) []nest.Stmt {
	switch s := stmt.(type) {
	case *nest.Check:
		if s.OK == nil && !slices.ContainsFunc(s.Enough, func(p poly.Poly) bool { return !u.holds(p) }) {
			return nil
		}
	case *nest.Assume:
		if u.holds(s.Poly) || s.AnySign && u.rangeOfPoly(s.Poly) != nil {
			return nil
		}
	case *nest.Store:
		if stores := u.eachElement(s.Access, func(a *nest.Access) nest.Stmt { return &nest.Store{Access: a, Value: s.Value} }); stores != nil {
			return stores
		}
	case *nest.Assign:
		if s.Value.Kind != nest.KindLoad {
			break
		}
		if loads := u.eachElement(s.Value.Access, func(a *nest.Access) nest.Stmt { return &nest.Assign{Var: s.Var, Value: u.Load(a)} }); loads != nil {
			return append([]nest.Stmt{&nest.Assign{Var: s.Var, Value: u.Outside(ir.Zero(s.Var.Type))}}, loads...)
		}
	}
	return []nest.Stmt{stmt}
}

func (u *sortUnroller) eachElement(a *nest.Access, use func(*nest.Access) nest.Stmt) (stmts []nest.Stmt) {
	if a.Array != u.array || a.Offset.Top() == 0 {
		return nil
	}
	bytes, _ := u.array.Bytes.Const()
	index, whole := a.Offset.DivExact(a.Size())
	r := u.rangeOfPoly(index)
	if u.ok = u.ok && whole && r != nil && r.lo >= 0 && r.hi*a.Size() < bytes; !u.ok {
		return nil
	}
	for i := r.lo; i <= r.hi; i++ {
		element := u.Access(a.Array, nil, poly.Const(i*a.Size()), a.Type)
		stmts = append(stmts, nest.Branch(u.Compare(ir.EQ, u.Index(index), u.Const(ir.I64, i)), []nest.Stmt{use(element)}, nil)...)
	}
	return stmts
}
