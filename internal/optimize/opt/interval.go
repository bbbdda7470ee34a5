package opt

import (
	"math"
	"math/bits"

	"github.com/quern/quern/ir"
)

// An interval bounds an integer, or each lane of a vector, read as signed.
type interval struct{ lo, hi int64 }

func exactly(n int64) interval { return interval{n, n} }

// signedRange returns all that an integer of that many bits can be.
func signedRange(bits int) interval {
	hi := int64(math.MaxInt64) >> max(64-bits, 0)
	return interval{^hi, hi}
}

func (a interval) within(b interval) bool { return b.lo <= a.lo && a.hi <= b.hi }

func (a interval) union(b interval) interval { return interval{min(a.lo, b.lo), max(a.hi, b.hi)} }

func (a interval) intersect(b interval) interval { return interval{max(a.lo, b.lo), min(a.hi, b.hi)} }

func checkedAdd(x, y int64) (int64, bool) { return x + y, (x+y < x) == (y < 0) }

func checkedSub(x, y int64) (int64, bool) { return x - y, (x-y > x) == (y < 0) }

func checkedMul(x, y int64) (int64, bool) {
	return x * y, x == 0 || x*y/x == y && (x != -1 || y != math.MinInt64)
}

// combine bounds an operation that takes its extremes at its operands' extremes.
// It reports whether that never overflows an integer of the given width.
func (a interval) combine(b interval, op func(x, y int64) (int64, bool), width int) (interval, bool) {
	all := signedRange(width)
	r := interval{all.hi, all.lo}
	for _, x := range [2]int64{a.lo, a.hi} {
		for _, y := range [2]int64{b.lo, b.hi} {
			n, ok := op(x, y)
			if !ok || !exactly(n).within(all) {
				return all, false
			}
			r = r.union(exactly(n))
		}
	}
	return r, true
}

// compare reports whether x p y holds for x in a and y in b, if that is the same for all.
func (a interval) compare(p ir.Predicate, b interval) (holds, known bool) {
	if p.IsUnsigned() {
		if a.lo < 0 || b.lo < 0 {
			return false, false
		}
		p = signed(p)
	}
	switch p {
	case ir.EQ:
		return false, a.hi < b.lo || b.hi < a.lo
	case ir.SLT:
		return a.hi < b.lo, a.hi < b.lo || a.lo >= b.hi
	case ir.SGT:
		return b.compare(ir.SLT, a)
	}
	holds, known = a.compare(p.Not(), b)
	return !holds, known
}

// signed returns the signed form of an unsigned predicate.
func signed(p ir.Predicate) ir.Predicate { return p - ir.ULT + ir.SLT }

const maxBoundsDepth = 6

// boundsOf bounds an integer by the instructions that make it.
func boundsOf(v *ir.Value) interval { return new(facts).bounds(v) }

// Range bounds the signed result, of type t, of an operation on integers. Operand
// returns the type and the bounds of each of those; with none, it is t that bounds it.
func Range(op ir.Op, t *ir.Type, operands int, operand func(int) (t *ir.Type, lo, hi int64)) (lo, hi int64) {
	v, bounds := &ir.Value{Op: op, Type: t}, map[*ir.Value]interval{}
	for i := range operands {
		t, lo, hi := operand(i)
		v.Args = append(v.Args, &ir.Value{Type: t})
		bounds[v.Args[i]] = interval{lo, hi}
	}
	r := signedRange(width(v))
	if operands > 0 {
		r = resultBounds(v, func(arg *ir.Value) interval { return bounds[arg] })
	}
	return r.lo, r.hi
}

// resultBounds bounds an integer, given a way to bound its operands.
func resultBounds(v *ir.Value, of func(*ir.Value) interval) interval {
	all := signedRange(width(v))
	if width(v) > 64 {
		return all
	}
	r := all
	switch v.Op {
	case ir.OpConst:
		r = exactly(v.Int())
	case ir.OpAggregate:
		r = of(v.Args[0])
		for _, lane := range v.Args[1:] {
			r = r.union(of(lane))
		}
	case ir.OpLoad:
		if v.Flags.Has(ir.NonNeg) && v.Block != nil && v.Block.Func.Trusted {
			r.lo = 0
		}
	case ir.OpSplat, ir.OpSExt:
		r = of(v.Args[0])
	case ir.OpTrunc:
		if width(v.Args[0]) <= 64 {
			r = of(v.Args[0])
		}
	case ir.OpZExt:
		if r = of(v.Args[0]); r.lo < 0 {
			r = interval{0, 1<<width(v.Args[0]) - 1}
		}
	case ir.OpSelect:
		r = of(v.Args[1]).union(of(v.Args[2]))
	case ir.OpCtPop, ir.OpCtlz, ir.OpCttz:
		r = interval{0, int64(width(v))}
	case ir.OpAbs:
		if x := of(v.Args[0]); x.lo > all.lo {
			r = interval{0, max(x.hi, -x.lo)}
		}
	default:
		if v.Op.IsLanewise() && len(v.Args) == 2 && !isCompare(v) {
			r = binaryBounds(v, of(v.Args[0]), of(v.Args[1]))
		}
	}
	if !r.within(all) {
		return all
	}
	return r
}

func binaryBounds(v *ir.Value, x, y interval) interval {
	w := width(v)
	r := signedRange(w)
	natural := x.lo >= 0 && y.lo >= 0
	isCount := y.lo >= 0 && y.hi < int64(min(w, 63))
	switch op := v.Op; {
	case op == ir.OpAdd:
		r, _ = x.combine(y, checkedAdd, w)
	case op == ir.OpSub:
		r, _ = x.combine(y, checkedSub, w)
	case op == ir.OpMul:
		r, _ = x.combine(y, checkedMul, w)
	case op == ir.OpShl && isCount:
		r, _ = x.combine(interval{1 << y.lo, 1 << y.hi}, checkedMul, w)
	case (op == ir.OpAShr || op == ir.OpLShr && x.lo >= 0) && y.lo >= 0:
		r, _ = x.combine(y, func(x, y int64) (int64, bool) { return x >> y, true }, w)
	case op == ir.OpLShr && y.lo > 0:
		r = interval{0, r.hi >> (y.lo - 1)}
	case (op == ir.OpSDiv || op == ir.OpUDiv && x.lo >= 0) && y.lo > 0:
		r, _ = x.combine(y, func(x, y int64) (int64, bool) { return x / y, true }, w)
	case (op == ir.OpURem || op == ir.OpSRem && x.lo >= 0) && y.lo > 0:
		r = interval{0, y.hi - 1}
	case op == ir.OpSRem && y.lo > 0:
		r = interval{1 - y.hi, y.hi - 1}
	case op == ir.OpSMin || op == ir.OpUMin && natural:
		r = interval{min(x.lo, y.lo), min(x.hi, y.hi)}
	case op == ir.OpSMax || op == ir.OpUMax && natural:
		r = interval{max(x.lo, y.lo), max(x.hi, y.hi)}
	case op == ir.OpAnd && x.lo >= 0 && y.lo == y.hi && clearsLowBitsOnly(y.lo, x.hi):
		r = interval{x.lo & y.lo, x.hi & y.lo}
	case op == ir.OpAnd && natural:
		r = interval{0, min(x.hi, y.hi)}
	case (op == ir.OpAnd || op == ir.OpUMin) && x.lo >= 0:
		r = interval{0, x.hi}
	case (op == ir.OpAnd || op == ir.OpUMin) && y.lo >= 0:
		r = interval{0, y.hi}
	case (op == ir.OpOr || op == ir.OpXor) && natural:
		r = interval{0, 1<<bits.Len64(uint64(x.hi|y.hi)) - 1}
	}
	return r
}

// clearsLowBitsOnly reports whether a mask rounds the numbers up to limit down
// to a multiple of a power of two.
func clearsLowBitsOnly(mask, limit int64) bool {
	filled := mask | (mask - 1)
	return mask != 0 && filled&(filled+1) == 0 && uint64(limit) <= uint64(filled)
}
