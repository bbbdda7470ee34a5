package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// A span is the bytes of an array from lo up to hi.
type span struct{ lo, hi poly.Poly }

// filled returns the bytes of an array that s certainly stores, if it touches them in no other way first.
func (r *Rewriter) filled(s nest.Stmt, array *nest.Array) (span, bool) {
	l, isLoop := s.(*nest.Loop)
	if !isLoop {
		store, ok := s.(*nest.Store)
		if !ok || store.Access.Array != array || !store.Access.Offset.IsInvariant() || r.Reads(s).Has(array.Place) {
			return span{}, false
		}
		return span{store.Access.Offset, store.Access.Offset.Plus(store.Access.Size())}, true
	}
	at := slices.IndexFunc(l.Body, func(s nest.Stmt) bool { return r.touches(array, s) })
	if at < 0 || l.While != nil || len(l.Spans()) > 1 || !r.Uses(l.Bounds()...).Within(r.Counters()) {
		return span{}, false
	}
	store, ok := l.Body[at].(*nest.Store)
	if !ok || store.Access.Array != array || r.Reads(store).Has(array.Place) {
		return span{}, false
	}
	a := store.Access
	step, base := a.Offset.Divide(poly.Monomial{l.Counter.Atom})
	if !base.IsInvariant() || !slices.Equal(step, poly.Const(a.Size())) ||
		slices.ContainsFunc(r.Sites(nil, l), func(s nest.Site) bool { return s.Access.Array == array && s.Access != a }) {
		return span{}, false
	}
	return span{base.Add(l.Lo[0].Mul(step)), base.Add(l.Hi[0].Mul(step))}, true
}

func (r *Rewriter) touches(array *nest.Array, stmts ...nest.Stmt) bool {
	return r.Reads(stmts...).Has(array.Place) || nest.Writes(stmts...).Has(array.Place)
}

// fillOf returns what the first statements that touch an array store in one run, and the statements after those.
func (r *Rewriter) fillOf(array *nest.Array, stmts []nest.Stmt) (all span, fills, rest []nest.Stmt) {
	for i, s := range stmts {
		if !r.touches(array, s) {
			continue
		}
		more, ok := r.filled(s, array)
		// Only a constant length is known not to be negative.
		length, isConst := more.hi.Sub(more.lo).Const()
		known, wasConst := all.hi.Sub(all.lo).Const()
		switch {
		case ok && fills == nil:
			all = more
		case ok && slices.Equal(all.hi, more.lo) && isConst && wasConst && min(length, known) >= 0:
			all.hi = more.hi
		default:
			return all, fills, stmts[i:]
		}
		fills = append(fills, s)
	}
	return all, fills, nil
}

// holds reports whether the statements touch no byte of an array outside a span.
func (r *Rewriter) holds(within span, array *nest.Array, outer []*nest.Loop, stmts []nest.Stmt, given ...poly.Poly) bool {
	if array.Temporary && len(within.lo) == 0 && len(array.Bytes) > 0 && slices.Equal(within.hi, array.Bytes) {
		return true
	}
	return !slices.ContainsFunc(r.Sites(outer, stmts...), func(s nest.Site) bool {
		a, domain := s.Access, append(nest.DomainOf(s.Loops), given...)
		return a.Array == array && (!domain.Implies(a.Offset.Sub(within.lo)) || !domain.Implies(within.hi.Sub(a.Offset).Plus(-a.Size())))
	})
}

// Private returns the arrays that pass nothing from one iteration of l to the next, as each
// makes or fills what it reads. Threads can have copies of their own of those. The loop must not be a piece of a larger one.
func (r *Rewriter) Private(outer []*nest.Loop, l *nest.Loop) (locals []nest.Local) {
	written := nest.Writes(l)
	for _, array := range r.Arrays {
		if !written.Has(array.Place) || array.Rows || !array.Peers.Within(nest.Set{}.With(array.Place)) {
			continue
		}
		endsHere := array.Around.Has(l.Counter.Place) && len(array.Bytes) > 0
		if endsHere && array.MadeIn != nil && written.Has(array.MadeIn.Place) {
			locals = append(locals, nest.Local{Array: array, Bytes: array.Bytes, Given: true})
			continue
		}
		// What is left in a temporary does not matter, so it may be filled further in.
		loops, body := nest.Inside(outer, l), l.Body
		for endsHere {
			users := slices.DeleteFunc(slices.Clone(body), func(s nest.Stmt) bool { return !r.touches(array, s) })
			inner, ok := users[0].(*nest.Loop)
			if !ok || len(users) > 1 {
				break
			}
			loops, body = nest.Inside(loops, inner), inner.Body
		}
		within, fills, rest := r.fillOf(array, body)
		if fills == nil {
			continue
		}
		// Threads are used only if there is something to copy, which vouches for a read of the first element.
		var some poly.Domain
		if length := within.hi.Sub(within.lo); length.IsInvariant() {
			some = poly.Domain{length.Plus(-1)}
		}
		if endsHere && r.holds(within, array, loops, rest) {
			locals = append(locals, nest.Local{Array: array, Bytes: array.Bytes, Given: true})
		} else if end, ok := r.lastEnd(within, l); ok && !r.Conditional && len(loops) == len(outer)+1 && r.holds(within, array, loops, rest, some...) {
			locals = append(locals, nest.Local{Array: array, Bytes: r.Max(end.Sub(within.lo), nil), Skip: within.lo, Given: true})
		}
	}
	return locals
}

// lastEnd returns where a span ends in l's last iteration, if it then covers those of all others.
func (r *Rewriter) lastEnd(within span, l *nest.Loop) (poly.Poly, bool) {
	growth, isConst := within.hi.Coef(l.Counter.Atom).Const()
	end := within.hi.Substitute(l.Counter.Atom, l.Hi[0].Plus(-1))
	return end, within.lo.IsInvariant() && isConst && growth >= 0 && (growth == 0 || len(l.Hi) == 1) && r.IsPlain(end) && !r.Uses(end).Meets(nest.Writes(l))
}

// inOneBlock rebuilds the innermost list of statements that holds all uses of an array.
func (r *Rewriter) inOneBlock(array *nest.Array, outer []*nest.Loop, stmts []nest.Stmt, change func([]*nest.Loop, []nest.Stmt) []nest.Stmt) []nest.Stmt {
	at := slices.IndexFunc(stmts, func(s nest.Stmt) bool { return r.touches(array, s) })
	if at < 0 {
		return stmts
	} else if r.touches(array, stmts[at+1:]...) {
		return change(outer, stmts)
	}
	stmts = slices.Clone(stmts)
	switch s := stmts[at].(type) {
	case *nest.Loop:
		if !r.Uses(s.Bounds()...).Has(array.Place) {
			stmts[at] = s.WithBody(r.inOneBlock(array, nest.Inside(outer, s), s.Body, change)...)
		}
	case *nest.If:
		if !s.Cond.Uses.Has(array.Place) && !(r.touches(array, s.Then...) && r.touches(array, s.Else...)) {
			stmts[at] = &nest.If{Cond: s.Cond, Then: r.inOneBlock(array, outer, s.Then, change), Else: r.inOneBlock(array, outer, s.Else, change)}
		}
	}
	return stmts
}

// findScopes notes the loops around all uses of each temporary.
func (r *Rewriter) findScopes(stmts []nest.Stmt) {
	for _, array := range r.Arrays {
		if array.Temporary {
			r.inOneBlock(array, nil, stmts, func(outer []*nest.Loop, body []nest.Stmt) []nest.Stmt {
				array.Around = nest.Writes(Wrap(outer)...)
				return body
			})
		}
	}
}

// dropCopies reads the original in place of each temporary that is only a copy, such as
// the one that ranging over an array makes, if the nest leaves the original as it is.
func (r *Rewriter) dropCopies(stmts []nest.Stmt) []nest.Stmt {
	written := nest.Writes(stmts...)
	for _, array := range r.Arrays {
		if !array.Temporary || array.MadeIn != nil || !written.Has(array.Place) {
			continue
		}
		stmts = r.inOneBlock(array, nil, stmts, func(outer []*nest.Loop, body []nest.Stmt) []nest.Stmt {
			within, fills, rest := r.fillOf(array, body)
			source, shift := copied(fills)
			if source == nil || written.Has(source.Array.Place) || r.Uses(shift, source.Row).Meets(nest.Writes(body...)) ||
				nest.Writes(rest...).Has(array.Place) || !r.holds(within, array, outer, rest) {
				return body
			}
			replacer := r.NewReplacer()
			replacer.Accesses = map[*nest.Access]*nest.Access{}
			for _, s := range r.Sites(nil, rest...) {
				if a := s.Access; a.Array == array {
					replacer.Accesses[a] = r.Derive(source, source.Row, replacer.Poly(a.Offset).Add(shift), a.Type)
				}
			}
			return replacer.Stmts(slices.DeleteFunc(slices.Clone(body), func(s nest.Stmt) bool { return slices.Contains(fills, s) })...)
		})
	}
	return stmts
}

// copied returns one of the elements that the statements copy, if that is all they do, and how far they lie after the copies.
func copied(stmts []nest.Stmt) (source *nest.Access, shift poly.Poly) {
	for s := range nest.Walk(stmts) {
		if _, isLoop := s.(*nest.Loop); isLoop {
			continue
		}
		store, ok := s.(*nest.Store)
		if !ok || store.Value.Kind != nest.KindLoad {
			return nil, nil
		}
		from := store.Value.Access
		own := from.Offset.Sub(store.Access.Offset)
		if source != nil && (from.Array != source.Array || !slices.Equal(from.Row, source.Row) || !slices.Equal(own, shift)) {
			return nil, nil
		}
		source, shift = from, own
	}
	return source, shift
}

// Scalarize keeps in variables the elements of each temporary whose subscripts are all constants.
// It takes a whole nest.
func (r *Rewriter) Scalarize(stmts []nest.Stmt) []nest.Stmt {
	for _, array := range r.Arrays {
		if !array.Temporary {
			continue
		}
		stmts = r.inOneBlock(array, nil, stmts, func(_ []*nest.Loop, body []nest.Stmt) []nest.Stmt {
			var elements []*nest.Access
			for _, s := range r.Sites(nil, body...) {
				if a := s.Access; a.Array == array && !slices.Contains(elements, a) {
					isFirstStore := s.Writes && slices.ContainsFunc(body, func(top nest.Stmt) bool { store, ok := top.(*nest.Store); return ok && store.Access == a })
					if !isFirstStore || len(s.Loops)+len(s.Conds) > 0 || a.Offset.Top() != 0 || slices.ContainsFunc(elements, a.Overlaps) {
						return body
					}
					elements = append(elements, a)
				}
			}
			inner := nest.Writes(body...)
			for _, element := range elements {
				v := r.NewVar(element.Type)
				v.Carried, body = inner, r.keepIn(v, element, &nest.Loop{Body: body}).Body
			}
			return body
		})
	}
	return stmts
}

// Overwritten returns the arrays that the kernel made, of which a nest that runs stores every byte and reads none.
func (r *Rewriter) Overwritten(stmts []nest.Stmt) (arrays []*nest.Array) {
	for _, array := range r.Arrays {
		if len(stmts) == 0 || len(array.Bytes) == 0 || array.Base.Value == nil || array.Fixed || r.Reads(stmts...).Has(array.Place) {
			continue
		}
		// The outermost loop runs. If one other count is negative the size is too, and there is nothing to store.
		unsure, most := 0, 1
		if root, ok := stmts[0].(*nest.Loop); ok && len(stmts) == 1 && r.Runs(root) != r.Bool(true) {
			most++
		}
		if all, ok := r.stored(array, stmts, &unsure); ok && unsure <= most && len(all.lo) == 0 && slices.Equal(all.hi, array.Bytes) {
			arrays = append(arrays, array)
		}
	}
	return arrays
}

// stored returns a run of an array's bytes that the statements store, and counts the loops for that which may not run.
func (r *Rewriter) stored(array *nest.Array, stmts []nest.Stmt, unsure *int) (all span, found bool) {
	for _, s := range stmts {
		var more span
		switch s := s.(type) {
		case *nest.Store:
			if s.Access.Array != array || !r.IsPlain(s.Access.Offset) {
				continue
			}
			more = span{s.Access.Offset, s.Access.Offset.Plus(s.Access.Size())}
		case *nest.Loop:
			each, ok := r.stored(array, s.Body, unsure)
			if !ok || found || s.While != nil || len(s.Spans()) > 1 || !s.Spans()[0].IsInvariant() || !slices.Equal(each.lo.Coef(s.Counter.Atom), each.hi.Sub(each.lo)) {
				continue
			}
			if r.Runs(s) != r.Bool(true) {
				*unsure++
			}
			return span{each.lo.Substitute(s.Counter.Atom, s.Lo[0]), each.lo.Substitute(s.Counter.Atom, s.Hi[0])}, true
		default:
			continue
		}
		if !found {
			all, found = more, true
		} else if slices.Equal(all.hi, more.lo) {
			all.hi = more.hi
		}
	}
	return all, found
}
