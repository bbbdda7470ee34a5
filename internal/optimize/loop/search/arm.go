package search

import (
	"slices"

	"github.com/quern/quern/ir"
)

// usual returns v's value on the path that skips the rare blocks.
func (a *arm) usual(v *ir.Value) *ir.Value {
	for a.same[v] != nil {
		v = a.same[v]
	}
	return v
}

// complete lists in order all that an arm computes, and finds its columns and its
// cursors: what grows by a constant each time that it runs.
func (f *filter) complete(a *arm) bool {
	a.search = &search{loop: f.loop, steps: map[*ir.Value]int64{}}
	for v, step := range f.steps {
		if step == 0 {
			a.steps[v] = 0
		}
	}
	effects, ok := a.late, true
	a.late = nil
	seen := map[*ir.Value]bool{}
	var need func(v *ir.Value)
	need = func(v *ir.Value) {
		if seen[v] || f.isFixed(v) {
			return
		}
		switch seen[v] = true; {
		case a.same[v] != nil:
			need(a.same[v])
			if step, regular := a.step(a.same[v]); regular {
				a.steps[v] = step
			}
			a.late = append(a.late, v)
		case f.isKnownEarly(v) && isNumber(v.Type):
			a.columns = append(a.columns, v)
		case v.Op == ir.OpPhi:
			ok = ok && a.next[v] != nil
		default:
			ok = ok && (v.Op.IsPure() || slices.Contains(effects, v))
			for _, arg := range v.Args {
				need(arg)
			}
			if step, regular := a.stepOf(v); regular && v.Op.IsPure() {
				a.steps[v] = step
			}
			if v.Op == ir.OpCheck && a.isBound(v.Args[0], true) {
				a.bounds = append(a.bounds, wanted{v.Args[0], true})
			} else {
				a.late = append(a.late, v)
			}
		}
	}
	for phi, next := range a.next {
		if step, regular := growth(phi, a.usual(next)); regular {
			a.steps[phi] = step
		}
	}
	for _, w := range a.bounds {
		need(w.cond)
		ok = ok && a.isBound(w.cond, w.is)
	}
	for _, v := range effects {
		need(v)
	}
	for _, phi := range f.carried {
		if next := a.next[phi]; next != nil {
			need(next)
		}
	}
	return ok && len(a.columns) <= maxColumns && !slices.ContainsFunc(a.stores(), func(s *ir.Value) bool { return f.targetOf(a, s) == nil })
}

// growth returns what next adds to phi, if that is a constant.
func growth(phi, next *ir.Value) (step int64, ok bool) {
	for next.Type == ir.I64 && next.Op == ir.OpAdd && next.Args[1].IsConst() {
		step, next = step+next.Args[1].Int(), next.Args[0]
	}
	return step, next == phi && max(step, -step) < maxStep
}

func (a *arm) stores() []*ir.Value {
	return slices.DeleteFunc(slices.Clone(a.late), func(v *ir.Value) bool { return v.Op != ir.OpStore })
}

// onlyCopies reports whether all that the arm does is add columns to lists.
func (a *arm) onlyCopies() bool {
	for phi := range a.next {
		if _, regular := a.step(phi); !regular {
			return false
		}
	}
	return !slices.ContainsFunc(a.late, func(v *ir.Value) bool {
		if v.Op == ir.OpStore {
			return !slices.Contains(a.columns, v.Args[0]) || a.steps[v.Args[1]] != int64(v.Args[0].Type.Size())
		}
		return !v.Op.IsPure() && v.Op != ir.OpPhi
	})
}

// A reach is the memory that an access may touch in a strip: from start, which moves by
// step, the bytes that follow, or else length times as many. With a shift, it is length
// that moves, and it counts bits.
type reach struct {
	start, length      *ir.Value
	step, shift, bytes int64
	// byArm says that start moves only when the arm runs.
	byArm bool
}

// targetOf returns what a store may change, or nil if that is unknown.
func (f *filter) targetOf(a *arm, store *ir.Value) *reach {
	p, bytes := store.Args[1], int64(store.Args[0].Type.Size())
	if step, regular := a.step(p); regular {
		return &reach{start: p, step: step, bytes: bytes, byArm: true}
	}
	if step, regular := f.step(p); regular {
		return &reach{start: p, step: step, bytes: bytes}
	}
	for p.Op == ir.OpGEP && len(p.Args) == 2 && p.Args[1].IsConst() && p.Args[1].Int() >= 0 {
		p, bytes = p.Args[0], bytes+p.Args[1].Int()*int64(p.Elem.Size()) // a field
	}
	if p.Op != ir.OpGEP || len(p.Args) != 2 || !f.isFixed(p.Args[0]) || bytes > int64(p.Elem.Size()) {
		return nil
	}
	r := &reach{start: p.Args[0], bytes: int64(p.Elem.Size())}
	for _, v := range a.late[:slices.Index(a.late, store)] {
		if v.Op != ir.OpCheck {
			continue
		}
		if test := v.Args[0]; test.Op == ir.OpICmp && test.Pred == ir.ULT && test.Args[0] == p.Args[1] && f.isFixed(test.Args[1]) && test.Args[1].Type == ir.I64 {
			r.length = test.Args[1]
			return r
		}
	}
	switch index := p.Args[1]; {
	case f.isByteTable(p):
		r.length = word(1 << 8)
	case index.Op == ir.OpAnd && index.Args[1].IsConst() && index.Args[1].Bits < 1<<32:
		r.length = word(index.Args[1].Int() + 1)
	default:
		return nil
	}
	return r
}

// sourceOf returns what an early load may read.
func (f *filter) sourceOf(load *ir.Value) *reach {
	p, bytes := load.Args[0], int64(load.Type.Size())
	if step, regular := f.step(p); regular {
		return &reach{start: p, step: step, bytes: bytes}
	}
	if position, shift := f.stair(p.Args[1]); position != nil {
		return &reach{start: p.Args[0], length: position, step: f.steps[position], shift: shift, bytes: bytes}
	}
	return &reach{start: p.Args[0], length: word(1 << 8), bytes: bytes}
}
