package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// StartFromFills drops each loop that only fills a row, where the next loop keeps that
// row's elements in variables. Those then start from what would have been stored.
func (r *Rewriter) StartFromFills(outer []*nest.Loop, stmts []nest.Stmt) []nest.Stmt {
	var result []nest.Stmt
	for _, s := range stmts {
		if last := len(result) - 1; last >= 0 {
			fill, isLoop := result[last].(*nest.Loop)
			if l, ok := s.(*nest.Loop); ok && isLoop {
				if joined := r.startFromFill(outer, fill, l); joined != nil {
					result, s = result[:last], joined
				}
			}
		}
		result = append(result, s)
	}
	return result
}

// startFromFill returns l doing the work of fill too, or nil.
func (r *Rewriter) startFromFill(outer []*nest.Loop, fill, l *nest.Loop) *nest.Loop {
	sameBounds := slices.EqualFunc(fill.Lo, l.Lo, slices.Equal) && slices.EqualFunc(fill.Hi, l.Hi, slices.Equal)
	if len(fill.Body) != 1 || len(l.Body) != 3 || fill.While != nil || l.While != nil || !sameBounds {
		return nil
	}
	filled, ok := r.At(fill.Counter, l.Counter.Poly()).Stmts(fill.Body...)[0].(*nest.Store)
	if !ok {
		return nil
	}
	v, kept := r.promoted(l.Body)
	if v == nil {
		return nil
	}
	// A row may be cleared as integers, whatever it holds.
	element, value := kept.Access, filled.Value
	if zero, isConst := value.Int(); isConst && zero == 0 && filled.Access.Size() == element.Size() {
		value = r.Outside(ir.Zero(element.Type))
	}
	if distance, ok := filled.Access.Distance(element); !ok || distance != 0 || value.Type != element.Type {
		return nil
	}
	writes := nest.Writes(fill, l)
	step, regular := r.Stride(element.Offset, l.Counter, writes)
	if stride, _ := step.Const(); !regular || stride < element.Size() || r.Uses(l.Bounds()...).Meets(writes) {
		return nil
	}
	// No other access may see the row half filled, nor may l change what it is filled with.
	start := &nest.Assign{Var: v, Value: value}
	joined := l.WithBody(start, l.Body[1], kept)
	inside := nest.Inside(outer, joined)
	row, starts, between := r.Sites(inside, kept), r.Sites(inside, start), r.Sites(inside, l.Body[1])
	starts = slices.DeleteFunc(starts, func(s nest.Site) bool { return s.Access == element })
	anywhere := depend.Relation{Moving: writes}
	if value.Uses.Meets(nest.Writes(l.Body[1])) || r.Depend.Any(row, slices.Concat(starts, between), anywhere) {
		return nil
	}
	return joined
}

// promoted recognizes what [Rewriter.Promote] makes of an element around a loop that may
// not run. It returns the element's variable, and its store without the condition.
func (r *Rewriter) promoted(stmts []nest.Stmt) (*nest.Var, *nest.Store) {
	first, isAssign := stmts[0].(*nest.Assign)
	l, isLoop := stmts[1].(*nest.Loop)
	last, isIf := stmts[2].(*nest.If)
	if !isAssign || !isLoop || !isIf || len(last.Then) != 1 || len(last.Else) > 0 || last.Cond != r.Runs(l) {
		return nil, nil
	}
	store, ok := last.Then[0].(*nest.Store)
	if !ok || store.Value != r.Read(first.Var) ||
		first.Value.Kind != nest.KindChoose || first.Value.Args[0] != last.Cond || first.Value.Args[1] != r.Load(store.Access) {
		return nil, nil
	}
	return first.Var, store
}
