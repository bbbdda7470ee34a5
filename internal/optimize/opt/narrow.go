package opt

import (
	"math/bits"

	"github.com/quern/quern/ir"
)

// minLaneBits is the narrowest lane in which every CPU multiplies and shifts.
const minLaneBits = 16

// A narrower finds integer vectors whose values, or whose users, need fewer bits
// than they have. Go code computes in int whatever its data are.
type narrower struct {
	registerBits int
	bounds       byValue[*interval]
	demand       byValue[int] // how many low bits the users look at
	groups       byValue[*laneGroup]
}

// A laneGroup is a connected set of instructions that get one width, so that no
// conversions come between them.
type laneGroup struct {
	merged *laneGroup
	bits   int // the fewest that will do
	enough int // the most at which its instructions are all cheap
	saved  int // extensions that narrowing shortens, less truncations that it adds
}

func (g *laneGroup) root() *laneGroup {
	for g.merged != nil {
		if g.merged.merged != nil {
			g.merged = g.merged.merged
		}
		g = g.merged
	}
	return g
}

// width returns the width that the group's lanes should have.
func (g *laneGroup) width() int { return max(g.root().bits, 1<<bits.Len(uint(g.root().enough-1))) }

func isWideVector(v *ir.Value) bool {
	return v.Type.IsVector() && v.Type.Elem.IsInt() && width(v) > minLaneBits && width(v) <= 64
}

// narrowVectors reports whether it may have changed f. It leaves conversions for a sweep to fold.
func narrowVectors(f *ir.Function, registerBits int) bool {
	if !f.Has(func(v *ir.Value) bool { return isExtension(v) && isWideVector(v) }) {
		return false
	}
	removeUnreachable(f)
	n := narrower{registerBits: registerBits}
	var values []*ir.Value
	for v := range f.Instructions {
		values = append(values, v)
		if isWideVector(v) {
			n.bounds.set(v, new(resultBounds(v, n.boundsOf)))
		}
		if v.Op == ir.OpPhi {
			n.passDemand(v)
		}
	}
	for i := range values {
		n.passDemand(values[len(values)-1-i])
	}
	for _, v := range values {
		n.group(v)
	}
	var narrowed replacements
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		narrowed.resolveArgs(v)
		result := n.rewrite(b, v)
		if result != v {
			narrowed.set(v, result)
		}
		return result
	})
	return true
}

func (n *narrower) boundsOf(v *ir.Value) interval {
	if known := n.bounds.get(v); known != nil {
		return *known
	}
	return boundsOf(v)
}

// isModular reports whether the low bits of v depend on the low bits of its operands alone.
func isModular(v *ir.Value) bool {
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpSelect:
		return true
	}
	return v.Op == ir.OpShl && v.Args[1].IsConst()
}

// rightShift returns the count of a shift to the right by a small constant.
func rightShift(v *ir.Value) (int, bool) {
	if (v.Op == ir.OpLShr || v.Op == ir.OpAShr) && v.Args[1].IsConst() && v.Args[1].Bits < 64 {
		return int(v.Args[1].Bits), true
	}
	return 0, false
}

func (n *narrower) passDemand(v *ir.Value) {
	demand := 64
	if count, ok := rightShift(v); ok {
		demand = n.demand.get(v) + count
	} else if _, mask, ok := constOperand(v, ir.OpAnd); ok {
		demand = min(n.demand.get(v), bits.Len64(uint64(mask)))
	} else if isModular(v) {
		demand = n.demand.get(v)
	} else if v.Op == ir.OpTrunc {
		demand = width(v)
	}
	for _, arg := range v.Args {
		if arg.Block != nil && isWideVector(arg) {
			n.demand.set(arg, max(demand, n.demand.get(arg)))
		}
	}
}

func (r interval) signedBits() int { return bits.Len64(uint64(max(r.hi, ^r.lo))) + 1 }

// bits returns how many bits hold r, as unsigned numbers if it has no negative ones.
func (r interval) bits() int {
	if r.lo >= 0 {
		return r.signedBits() - 1
	}
	return r.signedBits()
}

// need returns the fewest bits in which v can be computed.
func (n *narrower) need(v *ir.Value) int {
	const all = 64
	x, y := n.boundsOf(v.Args[0]), n.boundsOf(v.Args[len(v.Args)-1])
	if count, ok := rightShift(v); ok {
		if x.lo < 0 && v.Op == ir.OpLShr {
			return n.demand.get(v) + count
		}
		return min(n.demand.get(v)+count, max(x.bits(), count+1))
	}
	switch v.Op {
	case ir.OpShl:
		if !v.Args[1].IsConst() || y.lo < 0 || y.lo >= minLaneBits {
			return all
		}
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax, ir.OpICmp:
		return max(x.signedBits(), y.signedBits())
	case ir.OpAbs:
		return max(x.signedBits(), n.boundsOf(v).signedBits())
	case ir.OpSDiv, ir.OpSRem, ir.OpUDiv, ir.OpURem:
		if isPure(v) && y.lo > 0 && (x.lo >= 0 || v.Op == ir.OpSDiv || v.Op == ir.OpSRem) {
			return max(x.signedBits(), y.signedBits())
		}
	}
	if isModular(v) {
		return min(n.demand.get(v), n.boundsOf(v).bits())
	}
	return all
}

func (n *narrower) group(v *ir.Value) {
	if !v.Op.IsLanewise() || v.Op.IsConversion() || !isWideVector(v.Args[len(v.Args)-1]) {
		return
	}
	g := &laneGroup{bits: 1 << bits.Len(uint(max(n.need(v), minLaneBits)-1))}
	if g.bits >= width(v.Args[len(v.Args)-1]) {
		return
	}
	// Lanes that fill less than a register save nothing, except for slow instructions.
	g.enough = max(n.registerBits/v.Type.Len, minLaneBits)
	switch v.Op {
	case ir.OpSDiv, ir.OpSRem, ir.OpUDiv, ir.OpURem:
		g.enough = minLaneBits
	case ir.OpMul, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax, ir.OpAbs:
		g.enough = min(g.enough, 32)
	}
	n.groups.set(v, g)
	for _, arg := range v.Args {
		switch other := n.groups.get(arg); {
		case !isWideVector(arg) || arg.Block == nil || arg.Op == ir.OpSplat:
		case isExtension(arg):
			g.saved++
		case other == nil:
			g.saved--
		case other.root() != g:
			other = other.root()
			other.merged, g.saved = g, g.saved+other.saved
			g.bits, g.enough = max(g.bits, other.bits), min(g.enough, other.enough)
		}
	}
}

func (n *narrower) rewrite(b *ir.Builder, v *ir.Value) *ir.Value {
	g := n.groups.get(v)
	if g == nil || g.root().saved <= 0 || g.width() >= width(v.Args[len(v.Args)-1]) {
		n.narrowOperand(b, v)
		return v
	}
	wide := v.Args[len(v.Args)-1].Type
	t := wide.WithScalar(ir.Int(g.width()))
	narrow := b.Block().Func.CopyValue(v)
	narrow.Flags, narrow.Text = 0, nil
	if _, ok := rightShift(v); ok && n.boundsOf(v.Args[0]).lo >= 0 {
		narrow.Op = ir.OpLShr
	}
	for i, arg := range v.Args {
		if arg.Type == wide {
			narrow.Args[i] = truncate(b, arg, t)
		}
	}
	if v.Op == ir.OpICmp {
		return b.Insert(narrow)
	}
	narrow.Type = t
	extend := ir.OpSExt
	if n.boundsOf(v).lo >= 0 {
		extend = ir.OpZExt
	}
	result := b.Convert(extend, b.Insert(narrow), wide)
	n.bounds.set(result, n.bounds.get(v))
	return result
}

// narrowOperand gives a gather or a conversion to floats 32-bit lanes, which every CPU takes.
func (n *narrower) narrowOperand(b *ir.Builder, v *ir.Value) {
	at := 0
	if v.Op == ir.OpGather {
		at = 1
	} else if v.Op != ir.OpSIToFP && v.Op != ir.OpUIToFP {
		return
	}
	x := v.Args[at]
	if r := n.boundsOf(x); !isWideVector(x) || r.signedBits() > 32 || v.Op == ir.OpUIToFP && r.lo < 0 {
		return
	}
	if v.Op == ir.OpUIToFP {
		v.Op, v.Flags = ir.OpSIToFP, 0
	}
	if width(x) > 32 {
		v.Args[at] = truncate(b, x, x.Type.WithScalar(ir.I32))
	}
}

func truncate(b *ir.Builder, v *ir.Value, t *ir.Type) *ir.Value {
	if v.Op == ir.OpSplat {
		return b.Splat(b.Convert(ir.OpTrunc, v.Args[0], t.Elem), t.Len)
	}
	return b.Convert(ir.OpTrunc, v, t)
}
