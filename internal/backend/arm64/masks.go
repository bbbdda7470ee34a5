package arm64

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// mask returns the mask v in lanes of that many bytes.
func (s *selector) mask(v *ir.Value, laneBytes int) mach.Reg {
	if v.ID == 0 {
		return s.MaskConst(v, laneBytes)
	}
	return s.resizeLanes(sshll, s.Reg(v), sizeOf(s.MaskBytes(v)), sizeOf(laneBytes))
}

// resizeLanes truncates lanes, or lengthens them by sshll or ushll.
func (s *selector) resizeLanes(lengthen mach.Op, r mach.Reg, from, to size) mach.Reg {
	for ; from < to; from++ {
		r = s.vector(lengthen, shape{size: from}, r)
	}
	for ; from > to; from-- {
		r = s.vector(xtn, shape{size: from - 1}, r)
	}
	return r
}

// lanesOf returns the shape of the vector or mask v, and a way to get operands in that shape.
func (s *selector) lanesOf(v *ir.Value) (shape, func(*ir.Value) mach.Reg) {
	bytes := v.Type.Elem.Size()
	if isMask(v.Type) {
		bytes = s.MaskBytes(v)
	}
	return vectorShape(bytes, v.Type.Len), func(operand *ir.Value) mach.Reg {
		if isMask(operand.Type) {
			return s.mask(operand, bytes)
		}
		return s.Reg(operand)
	}
}

// laneComparisons lists the predicates that have an instruction. The legalizer derives the rest.
var laneComparisons = [ir.ULE + 1]mach.Op{
	ir.FOEQ: fcmeq, ir.FOGT: fcmgt, ir.FOGE: fcmge,
	ir.EQ: cmeq, ir.SGT: cmgt, ir.SGE: cmge, ir.UGT: cmhi, ir.UGE: cmhs,
}

// comparison returns the instruction for p, and says how to use it. It is 0 if there is none.
func comparison(p ir.Predicate) (op mach.Op, swap, invert bool) {
	for i, p := range [...]ir.Predicate{p, p.Swapped(), p.Not(), p.Not().Swapped()} {
		if op := laneComparisons[p]; op != 0 {
			return op, i&1 != 0, i&2 != 0
		}
	}
	return 0, false, false
}

func (s *selector) compareLanes(v *ir.Value) mach.Reg {
	x, y := v.Args[0], v.Args[1]
	sh := shapeOf(x.Type)
	if v.Pred == ir.NE && isZero(y) {
		return s.vector(cmtst, sh, s.Reg(x), s.Reg(x))
	}
	op, swap, invert := comparison(v.Pred)
	if swap {
		x, y = y, x
	}
	result := s.vector(op, sh, s.Reg(x), s.Reg(y))
	if invert {
		return s.vector(mvnV, sh, result)
	}
	return result
}

func (s *selector) vectorLogic(v *ir.Value) mach.Reg {
	sh, operand := s.lanesOf(v)
	if x := inverted(v); x != nil {
		return s.vector(mvnV, sh, operand(x))
	}
	x, y := operands(v, func(y *ir.Value) bool { return inverted(y) != nil })
	if v.Op != ir.OpXor && inverted(y) != nil && s.Local(y) {
		return s.vector([...]mach.Op{bicV, ornV}[v.Op-ir.OpAnd], sh, operand(x), operand(inverted(y)))
	}
	return s.vector([...]mach.Op{andV, orrV, eorV}[v.Op-ir.OpAnd], sh, operand(x), operand(y))
}

func (s *selector) chooseLanes(v *ir.Value) mach.Reg {
	sh, operand := s.lanesOf(v)
	mask, x, y := v.Args[0], v.Args[1], v.Args[2]
	if opposite := inverted(mask); opposite != nil && s.Local(mask) {
		mask, x, y = opposite, y, x
	}
	switch {
	case isZero(y):
		return s.vector(andV, sh, operand(x), operand(mask))
	case isZero(x):
		return s.vector(bicV, sh, operand(y), operand(mask))
	}
	return s.blend(sh, operand(mask), operand(x), operand(y))
}

func (s *selector) blend(sh shape, mask, x, y mach.Reg) mach.Reg {
	in := sh.instr(opBlend, mask, x, y)
	in.Dst, in.Tied = s.Func.NewReg(mach.Vector, vectorBytes), 0b111
	return s.Emit(in)
}
