package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// maxCarryingStores bounds the search in a loop. One with more stores is not waiting for any.
const maxCarryingStores = 8

// carryStores keeps in a register what one iteration stores and the next loads, as
// in c[i] += x[k] and x[k] += x[k-1]. The stores stay, since other loads may overlap them.
func carryStores(f *ir.Function, loops *cfg.Forest) (changed bool) {
	var replaced replacements
	for _, l := range loops.All {
		if len(l.Blocks) != 1 {
			continue
		}
		writes := writesOf(l.Blocks)
		if len(writes) == 0 || len(writes) > maxCarryingStores {
			continue
		}
		earlier := 0 // of the writes
		for _, v := range body(l.Header) {
			if v.Op == ir.OpLoad && !isVolatile(f, v) {
				if store := storeReadBy(l, v, writes, earlier); store != nil {
					replaced.set(v, carry(l, v, store))
					changed = true
				}
			}
			if v.Op == ir.OpStore && f.Trusted {
				earlier++
			} else if mustRun(f, v) {
				break // later loads cannot be made before the loop
			}
		}
	}
	replaced.apply(f)
	return changed
}

// storeReadBy returns the store of the previous iteration whose value a load gets,
// given that the load follows that many of the loop's writes.
func storeReadBy(l *cfg.Loop, load *ir.Value, writes []*ir.Value, earlier int) *ir.Value {
	read := accessOf(load)
	stride, ok := strideOf(l, &read)
	if !ok || mayWriteAny(writes[:earlier], read) || !isComputable(l, load.Args[0]) {
		return nil
	}
	read.offset += stride
	for _, w := range slices.Backward(writes) {
		written := accessOf(w)
		if w.Op == ir.OpStore && w.Args[0].Type == load.Type && written.coincides(&read) {
			return w
		}
		if written.mayOverlap(&read) {
			break
		}
	}
	return nil
}

// strideOf returns how far an access moves in each iteration, if that is constant.
func strideOf(l *cfg.Loop, a *access) (stride int64, ok bool) {
	for _, t := range append(a.terms[:len(a.terms):len(a.terms)], scaled{a.base, 1}) {
		if t.value == nil || isInvariant(l, t.value) {
			continue
		}
		c, ok := counterOf(l, t.value)
		if !ok || !c.step.IsConst() || width(c.phi) != 64 {
			return 0, false
		}
		if c.next.Op == ir.OpGEP {
			t.scale *= int64(c.next.Elem.Size())
		}
		stride += t.scale * c.step.Int()
	}
	return stride, true
}

// isComputable reports whether an address follows from l's phis in a few pure steps.
func isComputable(l *cfg.Loop, address *ir.Value) bool {
	return madeOf(l, address, func(v *ir.Value) bool { return v.Op == ir.OpPhi })
}

// carry returns a phi that holds what load would read.
func carry(l *cfg.Loop, load, store *ir.Value) *ir.Value {
	pre := l.Preheader()
	b := builderAt(pre, load.Pos)
	var first func(v *ir.Value) *ir.Value
	first = func(v *ir.Value) *ir.Value {
		switch {
		case isInvariant(l, v):
			return v
		case v.Op == ir.OpPhi:
			return v.Incoming(pre)
		}
		copied := pre.Func.CopyValue(v)
		for i, arg := range v.Args {
			copied.Args[i] = first(arg)
		}
		return b.Insert(copied)
	}
	phi := pre.Func.NewValue(ir.OpPhi, load.Type)
	phi.AddIncoming(first(load), pre)
	phi.AddIncoming(store.Args[0], l.Header)
	l.Header.Values = slices.Clone(l.Header.Values) // the caller is going through them
	insertAt(l.Header, 0, phi)
	return phi
}
