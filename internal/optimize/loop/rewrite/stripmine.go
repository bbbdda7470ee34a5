package rewrite

import (
	"maps"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// StripMine cuts l into strips of width iterations, and splits the loop over one
// strip as [Rewriter.Distribute] would. It can split further than that can:
//
//   - a variable that ties statements together gets an element for each iteration;
//   - a workspace, which each iteration fills and then reads, gets a row for each;
//   - each heavy expression gets an element too, which frees it from a recurrence;
//   - an inner loop whose bounds follow l's counter is cut at the strip's edge.
func (r *Rewriter) StripMine(outer []*nest.Loop, l *nest.Loop, width int64, heavy func(*nest.Expr) bool) (*nest.Loop, bool) {
	if l.While != nil || len(l.Lo) > 1 || l.Trips() <= 4 || r.Uses(l.Bounds()...).Meets(nest.Writes(l)) {
		return nil, false
	}
	size, estimate, body := poly.Const(width), min(float64(width), l.Trips()), l.Body
	var spaces []workspace
	if len(l.Hi) == 1 && !r.Conditional {
		spaces = r.workspaces(outer, l)
	}
	for _, w := range spaces {
		// Enough rows for whole register tiles, as far as the second cache holds them.
		fit := r.Div(poly.Const(workspaceBytes), w.pitch.Scale(w.element.Size()))
		size, estimate = r.Max(r.Min(fit, poly.Const(workspaceRows)), poly.Const(1)), min(workspaceRows, l.Trips())
	}
	counter := r.NewCounter(l.Counter.Source)
	first := l.Lo[0].Add(counter.Poly().Mul(size))
	row := l.Counter.Poly().Sub(first)
	strips := nest.Range(counter, nil, r.CeilDiv(r.Min(l.Spans()...), size))
	strips.Estimate = l.Trips() / estimate
	strip := &nest.Loop{Counter: l.Counter, Lo: []poly.Poly{first}, Hi: append(slices.Clip(l.Hi), first.Add(size))}
	if count, whole := l.Spans()[0].DivExact(width); whole && len(l.Hi) == 1 && spaces == nil {
		strips.Hi, strip.Hi = []poly.Poly{count}, strip.Hi[1:]
	}
	strip.Estimate = estimate
	if l.IsInnermost() {
		body = r.nameHeavy(l, heavy)
	} else if spaces == nil {
		cutter := triangleCutter{r, width, !r.Independent(r.Sites(outer, l), l, l)}
		body = cutter.cut(nest.Inside(outer, strips, strip), []stripCounter{{l.Counter.Atom, first}}, body)
	}
	for _, w := range spaces {
		var array *nest.Array
		array, body = r.privatize(l, w, row, body)
		strips.Locals = append(strips.Locals, nest.Local{Array: array, Bytes: size.Mul(w.pitch).Scale(w.element.Size())})
	}
	changed := len(body) > len(l.Body)
	for _, v := range r.shared(l, body) {
		array, bytes := r.NewArray(nil), int64(v.Type.Size())
		strips.Locals = append(strips.Locals, nest.Local{Array: array, Bytes: poly.Const((max(width, workspaceRows)*bytes + 63) &^ 63)})
		body, changed = r.spill(v, r.Access(array, nil, row.Scale(bytes), v.Type), body), true
	}
	if !changed || len(body) > maxDistributed {
		return nil, false
	}
	for _, v := range l.Carried() {
		v.Carried = v.Carried.With(counter.Place)
	}
	strips.Body = r.split(nest.Inside(outer, strips), strip.WithBody(body...))
	return strips, len(strips.Body) > 1
}

// A strip with workspaces has this many rows, if their copies fit this many bytes.
const (
	workspaceRows  = 96
	workspaceBytes = 256 << 10
)

// nameHeavy returns the body of an innermost loop with a variable for each heavy
// expression that needs nothing that the loop carries.
func (r *Rewriter) nameHeavy(l *nest.Loop, heavy func(*nest.Expr) bool) (body []nest.Stmt) {
	var own nest.Set
	for _, v := range l.Carried() {
		own = own.With(v.Place)
	}
	varying, named := nest.Writes(l), map[*nest.Expr]*nest.Expr{}
	for _, s := range l.Body {
		r.Exprs(s, r.Visitor(func(e *nest.Expr) bool {
			if assign, ok := s.(*nest.Assign); e.Uses.Meets(own) || ok && assign.Value == e {
				return e.Kind != nest.KindChoose && e.Uses.Meets(own)
			}
			if named[e] == nil && e.Uses.Meets(varying) && e.Type.Bits > 1 && heavy(e) {
				v := r.NewVar(e.Type)
				body, named[e] = append(body, &nest.Assign{Var: v, Value: e}), r.Read(v)
			}
			return false
		}))
		replacer, writes := r.NewReplacer(), nest.Writes(s)
		if _, isBranch := s.(*nest.If); !isBranch {
			maps.Copy(replacer.Exprs, named)
		}
		body = append(body, replacer.Stmts(s)...)
		maps.DeleteFunc(named, func(e, _ *nest.Expr) bool { return e.Uses.Meets(writes) })
	}
	return body
}

// shared returns the variables of one iteration of l that several of the statements touch.
func (r *Rewriter) shared(l *nest.Loop, body []nest.Stmt) (vars []*nest.Var) {
	for i := range body {
		for s := range nest.All[*nest.Assign](body[i : i+1]) {
			v := s.Var
			if !v.Carried.Has(l.Counter.Place) && v.Type.Bits > 1 && !v.Type.IsPointer() && !slices.Contains(vars, v) && r.Reads(body[i+1:]...).Has(v.Place) {
				vars = append(vars, v)
			}
		}
	}
	return vars
}

// spill returns the statements with v kept in an element.
func (r *Rewriter) spill(v *nest.Var, element *nest.Access, stmts []nest.Stmt) []nest.Stmt {
	replacer := r.NewReplacer()
	replacer.Exprs[r.Read(v)] = r.Load(element)
	return nest.Transform(nil, replacer.Stmts(stmts...), func(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
		if assign, ok := s.(*nest.Assign); ok && assign.Var == v {
			s = &nest.Store{Access: element, Value: assign.Value}
		}
		return []nest.Stmt{s}
	})
}
