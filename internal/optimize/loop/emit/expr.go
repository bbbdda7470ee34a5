package emit

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A cacheKey names a value that has been emitted: an expression's instance, a sum,
// a pointer, a loaded element or a splat.
type cacheKey struct {
	expr   *nest.Expr
	splat  *ir.Value
	access *nest.Access
	array  *nest.Array
	poly   string
	offset int64
	typ    *ir.Type
	at     instance
	mask   *mask
}

type cached struct {
	value *ir.Value
	time  int
}

// touch forgets the values that depend on the places.
func (e *emitter) touch(places nest.Set) {
	e.clock++
	for p := range places.All {
		e.changed[p] = e.clock
	}
	e.stores = append(e.stores, store{anywhere: places, time: e.clock})
}

func (e *emitter) unchangedSince(time int, uses nest.Set) bool {
	for p := range uses.All {
		if e.changed[p] > time {
			return false
		}
	}
	return true
}

// remember returns the value of that key, which depends on those places, and
// makes it if need be.
func (e *emitter) remember(key cacheKey, uses nest.Set, make func() *ir.Value) *ir.Value {
	known, ok := e.cache.get(key)
	if !ok || !e.unchangedSince(known.time, uses) {
		known.value = make()
		known.time = e.clock
		e.cache.set(key, known)
	}
	return known.value
}

// masked returns the key under which a value that is not always safe to compute
// is kept: one that valid accepts from this mask or a wider one, or else this mask's.
func (e *emitter) masked(key cacheKey, at instance, valid func(cached) bool) cacheKey {
	under := func(m *mask) cacheKey {
		k := key
		if k.mask = m; m != nil {
			k.at |= at.on(m.variance)
		}
		return k
	}
	for m := e.mask; m != nil; {
		m = m.parent
		if known, ok := e.cache.get(under(m)); ok && valid(known) {
			return under(m)
		}
	}
	return under(e.mask)
}

// shaped returns x as a vector if a value of that variance is one.
func (e *emitter) shaped(x *nest.Expr, at instance, v variance) *ir.Value {
	value := e.value(x, at)
	if a, _ := e.vectorAxis(v); a != nil {
		return e.splat(value, a.lanes)
	}
	return value
}

// value returns an instance of x, which is a vector only if it varies by lane.
func (e *emitter) value(x *nest.Expr, at instance) *ir.Value {
	if own := e.private[x]; own != nil {
		return own
	}
	v := e.variance(x.Uses)
	switch x.Kind {
	case nest.KindOutside:
		return x.Value
	case nest.KindRead:
		b, _ := e.vars.get(slot{x.Var, at.on(v)})
		return b.value
	case nest.KindLoad:
		return e.load(x.Access, at)
	}
	return e.remember(e.keyOf(x, at), x.Uses, func() *ir.Value {
		switch x.Kind {
		case nest.KindIndex:
			return e.index(x.Poly, at, ir.I64)
		case nest.KindHolds:
			return e.holds(x.Poly, at)
		case nest.KindChoose:
			return e.choice(x, at)
		}
		return e.operation(x, at, v)
	})
}

func (e *emitter) keyOf(x *nest.Expr, at instance) cacheKey {
	key := cacheKey{expr: x, at: at.on(e.variance(x.Uses))}
	if x.Risky {
		key = e.masked(key, at, func(c cached) bool { return e.unchangedSince(c.time, x.Uses) })
	}
	return key
}

func (e *emitter) operation(x *nest.Expr, at instance, v variance) *ir.Value {
	if x.Is(ir.OpTrunc) && x.Args[0].Kind == nest.KindIndex && x.Type != ir.I1 {
		return e.index(x.Args[0].Poly, at, x.Type)
	}
	if x.Is(ir.OpLookup) {
		return e.lookUpBytes(x, at, v)
	}
	args := make([]*ir.Value, len(x.Args))
	for i, arg := range x.Args {
		if i == 0 && x.Is(ir.OpSelect) {
			args[i] = e.value(arg, at)
		} else {
			args[i] = e.shaped(arg, at, v)
		}
	}
	if x.Is(ir.OpGEP) {
		return e.b.GEP(ir.I8, args[0], args[1])
	}
	if _, isConst := divisor(x); x.Op.MayTrap() && !isConst {
		if active := e.active(at, v); active != nil {
			args[1] = e.b.Select(e.maskFor(args[1], active), args[1], ir.ConstInt(args[1].Type, 1))
		}
	}
	result := e.b.Emit(x.Op, e.typeOf(x.Type, v), args...)
	if result.Pred, result.Flags = x.Pred, x.Flags; x.Shuffle != nil {
		result.Indices = slices.Clone(x.Shuffle.Indices)
	}
	return result
}

func divisor(x *nest.Expr) (int64, bool) {
	if len(x.Args) < 2 {
		return 0, false
	}
	c, ok := x.Args[1].Int()
	return c, ok && c != 0
}

// choice emits all instances of x at once, so that they share one branch or one
// pair of masks, and returns one of them.
func (e *emitter) choice(x *nest.Expr, wanted instance) *ir.Value {
	cond, own := x.Args[0], e.variance(x.Uses)
	all := own
	if e.mask != nil {
		all |= e.mask.variance
	}
	instances := e.instances(all)
	arm := func(arg *nest.Expr) func() []*ir.Value {
		return func() []*ir.Value {
			values := make([]*ir.Value, len(instances))
			for i, at := range instances {
				values[i] = e.shaped(arg, at, own)
			}
			return values
		}
	}
	var values []*ir.Value
	if e.variance(cond.Uses) == 0 && (e.mask == nil || !cond.Risky) {
		values = e.choose(e.value(cond, 0), arm(x.Args[1]), arm(x.Args[2]))
	} else {
		var arms [2][]*ir.Value
		for k, arg := range x.Args[1:] {
			if emit := func() { arms[k] = arm(arg)() }; arg.Risky {
				e.under(e.narrow(cond, k == 1), emit)
			} else {
				emit()
			}
		}
		for i, at := range instances {
			values = append(values, e.b.Select(e.value(cond, at), arms[0][i], arms[1][i]))
		}
	}
	var result *ir.Value
	for i, at := range instances {
		if e.cache.set(e.keyOf(x, at), cached{values[i], e.clock}); at == wanted.on(all) {
			result = values[i]
		}
	}
	return result
}
