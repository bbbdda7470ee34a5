package arm64

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// conditions gives the test of the flags after cmp or fcmp for each predicate that has one.
var conditions = [...]cond{
	ir.FOEQ: eq, ir.FOGT: gt, ir.FOGE: ge, ir.FOLT: mi, ir.FOLE: ls, ir.FORD: vc,
	ir.FUNO: vs, ir.FUGT: hi, ir.FUGE: pl, ir.FULT: lt, ir.FULE: le, ir.FUNE: ne,
	ir.EQ: eq, ir.NE: ne, ir.SLT: lt, ir.SGE: ge, ir.SGT: gt, ir.SLE: le,
	ir.ULT: lo, ir.UGE: hs, ir.UGT: hi, ir.ULE: ls,
}

// satisfying gives flags, as NZCV, under which each integer condition holds.
var satisfying = [...]int64{eq: 0b0100, hs: 0b0010, hi: 0b0010, lt: 0b1000, le: 0b0100}

// isComparison reports whether the i1 v is one comparison in this block.
func (s *selector) isComparison(v *ir.Value) bool {
	switch v.Op {
	case ir.OpICmp, ir.OpFCmp:
		return s.Local(v)
	case ir.OpAnyLane:
		return s.Foldable(v)
	}
	return false
}

// chain splits an and or an or into a test of flags and a comparison that ccmp can add to it.
func (s *selector) chain(v *ir.Value) (first, second *ir.Value, ok bool) {
	chains := func(y *ir.Value) bool { return s.folds(y, ir.OpICmp) && y.Args[0].Type.Bits >= 32 }
	if v.Op != ir.OpAnd && v.Op != ir.OpOr {
		return nil, nil, false
	}
	first, second = operands(v, chains)
	return first, second, chains(second)
}

// setsFlags reports whether the logic v is best computed in the flags.
func (s *selector) setsFlags(v *ir.Value) bool {
	if x := inverted(v); x != nil {
		return s.isComparison(x)
	}
	_, _, ok := s.chain(v)
	return ok
}

// flags emits code after which the returned condition holds if the i1 v is true.
func (s *selector) flags(v *ir.Value) cond {
	if s.recomputes(v) {
		return s.compare(v)
	}
	s.effect(cmpImm, shape{}, s.Reg(v))
	return ne
}

func (s *selector) recomputes(v *ir.Value) bool {
	return s.isComparison(v) || v.ID != 0 && s.Foldable(v) && s.setsFlags(v)
}

// compare is flags for a v that is computed here.
func (s *selector) compare(v *ir.Value) cond {
	x := v.Args[0]
	switch v.Op {
	case ir.OpICmp:
		return s.compareIntegers(v.Pred, x, v.Args[1])
	case ir.OpFCmp:
		if y := v.Args[1]; isZero(y) {
			s.effect(fcmpZero, shapeOf(x.Type), s.Reg(x))
		} else {
			s.effect(fcmp, shapeOf(x.Type), s.Reg(x), s.Reg(y))
		}
		return conditions[v.Pred]
	case ir.OpAnyLane:
		all, word := s.Operand(x), shapeOf(ir.I64)
		s.effect(cmpImm, word, s.integer(fmovToGPR, word, s.vector(umaxp, shape{size: sizeS, full: true}, all, all)))
		return ne
	case ir.OpXor:
		return s.flags(x).not()
	}
	first, second, _ := s.chain(v)
	goOn, result := s.flags(first), conditions[second.Pred]
	otherwise := result.not()
	if v.Op == ir.OpOr {
		goOn, otherwise = goOn.not(), result
	}
	x, y := second.Args[0], second.Args[1]
	s.effect(ccmp, shapeOf(x.Type).when(goOn).with(satisfying[otherwise]), s.orZero(x), s.orZero(y))
	return result
}

func (s *selector) compareIntegers(p ir.Predicate, x, y *ir.Value) cond {
	if x.IsConst() {
		p, x, y = p.Swapped(), y, x
	}
	sh, equality := shapeOf(x.Type), p == ir.EQ || p == ir.NE
	if equality && isZero(y) && s.folds(x, ir.OpAnd) && x.Args[1].IsConst() && isBitmask(x.Args[1].Bits, sh.full) {
		s.effect(tstImm, sh.with(int64(x.Args[1].Bits)), s.Reg(x.Args[0]))
		return conditions[p]
	}
	operand, n := s.Reg, y.Int()
	if sh.size < sizeS {
		signed := !equality && !p.IsUnsigned()
		operand = func(v *ir.Value) mach.Reg { return s.extend(v, signed) }
		if !signed {
			n = int64(y.Bits)
		}
	}
	switch {
	case y.IsConst() && isAddend(n):
		s.effect(cmpImm, sh.with(n), operand(x))
	case y.IsConst() && isAddend(-n):
		s.effect(cmnImm, sh.with(-n), operand(x))
	default:
		s.effect(cmp, sh, operand(x), operand(y))
	}
	return conditions[p]
}

// truth returns 1 if c holds, and else 0.
func (s *selector) truth(c cond) mach.Reg {
	return s.integer(csinc, shape{}.when(c.not()), zeroReg, zeroReg)
}

// test returns the opBranch or opCheck for the i1 v, having emitted what must come first.
func (s *selector) test(op mach.Op, v *ir.Value) mach.Instr {
	if !s.recomputes(v) {
		return shape{}.when(ne).instr(op, s.Reg(v))
	}
	if v.Op == ir.OpICmp && (v.Pred == ir.EQ || v.Pred == ir.NE) && isZero(v.Args[1]) {
		if x := v.Args[0]; x.Type.Bits >= 32 && !s.folds(x, ir.OpAnd) {
			return shapeOf(x.Type).when(conditions[v.Pred]).instr(op, s.Reg(x))
		}
	}
	return shape{}.when(s.flags(v)).instr(op)
}

func (s *selector) choose(v *ir.Value) mach.Reg {
	if v.Type.IsVector() {
		return s.chooseLanes(v)
	}
	sh, x, y := shapeOf(v.Type).when(s.flags(v.Args[0])), v.Args[1], v.Args[2]
	if v.Type.IsFloat() {
		sh.size = max(sh.size, sizeS)
		return s.vector(fcsel, sh, s.Reg(x), s.Reg(y))
	}
	return s.integer(csel, sh, s.orZero(x), s.orZero(y))
}
