package x86

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// mask returns the register of a mask; under AVX2, with lanes of elem bytes.
func (s *selector) mask(v *ir.Value, elem int) mach.Reg {
	switch {
	case s.avx512:
		return s.Reg(v)
	case v.ID == 0:
		return s.MaskConst(v, elem)
	}
	return s.resizeMask(s.Reg(v), v.Type.Len, s.MaskBytes(v), elem)
}

func (s *selector) resizeMask(r mach.Reg, lanes, from, to int) mach.Reg {
	if from < to {
		return s.vec(vpmovsx[log2(from)].at(to), max(lanes*to, 16), r)
	}
	for ; from > to; from /= 2 {
		upper := r
		if lanes*from == 32 {
			upper = s.vecImm(vextract128, 32, 1, r)
		}
		r = s.vec(vpacksswb, 16, r, upper)
	}
	return r
}

// exactMask is mask for an instruction that looks at the given number of lanes,
// which may be more than v has. Those are off.
func (s *selector) exactMask(v *ir.Value, elem, lanes int) mach.Reg {
	r, own := s.mask(v, elem), v.Type.Len
	switch {
	case own >= lanes:
		return r
	case s.avx512:
		return s.vec(kand, 0, r, s.bitsConst(1<<own-1))
	}
	return s.vec(vpand[0], 16, r, s.lanesConst(16, elem, 1<<own-1))
}

func (s *selector) bitsConst(bits uint64) mach.Reg {
	return s.Const(mach.Mask, 8, mach.Const{Bits: bits})
}

// lanesConst returns the vector with ones in the lanes whose bits are set.
func (s *selector) lanesConst(size, elem int, lanes uint64) mach.Reg {
	return s.bytesConst(size, func(i int) int { return -int(lanes >> (i / elem) & 1) })
}

func (s *selector) bytesConst(size int, at func(i int) int) mach.Reg {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(at(i))
	}
	return s.Const(mach.Vector, size, mach.Const{Data: string(data)})
}

// splatBit returns the mask with the i1 v in all lanes, of any width.
func (s *selector) splatBit(v *ir.Value, size int) mach.Reg {
	ones := s.extend(v, true)
	if s.avx512 {
		return s.vec(kmovIn, 0, ones)
	}
	return s.splatWord(ones, 8, size)
}

func (s *selector) firstLanes(v *ir.Value) mach.Reg {
	_, size := s.Place(v.Type)
	if !s.avx512 && s.MaskBytes(v) == 8 {
		return s.vec(vpcmpgt[3], size, s.splatWord(s.Reg(v.Args[0]), 8, size), s.indices(sequence(0, 1, size/8), 8))
	}
	n := s.extreme(less, s.Reg(v.Args[0]), s.IntConst(int64(v.Type.Len)), 8)
	n = s.extreme(greater, n, s.IntConst(0), 8)
	if s.avx512 {
		return s.vec(kmovIn, 0, s.word(instr(bzhi, 8, s.IntConst(-1), n)))
	}
	numbers := s.bytesConst(size, func(i int) int { return i / s.MaskBytes(v) })
	return s.vec(vpcmpgt[0], size, s.splatWord(n, 1, size), numbers)
}

// anyLane sets the flags from a mask.
func (s *selector) anyLane(v *ir.Value) condition {
	lanes := v.Type.Len
	if s.avx512 {
		r := s.exactMask(v, 0, 8)
		s.Emit(effect(kortest.at(max(lanes/8, 1)), 0, r, r))
		return notEqual
	}
	used := lanes * s.MaskBytes(v)
	signs := s.word(instr(vpmovmskb, max(used, 16), s.Reg(v)))
	s.Emit(withImm(effect(testImm, 4, signs), int64(int32(uint32(uint64(1)<<used-1)))))
	return notEqual
}

// maskBits returns a mask as one bit a lane.
func (s *selector) maskBits(v *ir.Value) mach.Reg {
	if s.avx512 {
		return s.word(instr(kmovOut, 0, s.Reg(v)))
	}
	elem := s.MaskBytes(v)
	if elem == 2 {
		elem = 1
	}
	return s.word(instr(vmovmsk.at(elem), max(v.Type.Len*elem, 16), s.mask(v, elem)))
}

// intPredicates holds the immediates of vpcmpd and vpcmpud.
var intPredicates = [...]int{
	ir.EQ: 0, ir.NE: 4,
	ir.SLT: 1, ir.SLE: 2, ir.SGE: 5, ir.SGT: 6,
	ir.ULT: 1, ir.ULE: 2, ir.UGE: 5, ir.UGT: 6,
}

// maskOp selects a comparison of vectors, or logic on masks.
func (s *selector) maskOp(v *ir.Value) mach.Reg {
	x, y := v.Args[0], v.Args[1]
	if isComparison(v) {
		return s.vector(s.compareLanes(v))
	}
	if v.Op == ir.OpAnd && s.avx512 {
		for _, pair := range [2][2]*ir.Value{{x, y}, {y, x}} {
			if isComparison(pair[1]) && s.Foldable(pair[1]) {
				return s.vector(withMask(s.compareLanes(pair[1]), s.Reg(pair[0]), 0))
			}
		}
	}
	inK, inVector := kxor, vpxor[0]
	switch {
	case v.Op == ir.OpOr:
		inK, inVector = kor, vpor[0]
	case v.Op == ir.OpAnd && inverted(x) != nil:
		inK, inVector, x = kandn, vpandn[0], inverted(x)
	case v.Op == ir.OpAnd && inverted(y) != nil:
		inK, inVector, x, y = kandn, vpandn[0], inverted(y), x
	case v.Op == ir.OpAnd:
		inK, inVector = kand, vpand[0]
	case s.avx512 && inverted(v) != nil:
		return s.vec(knot, 0, s.Reg(x))
	}
	if s.avx512 {
		return s.vec(inK, 0, s.Reg(x), s.Reg(y))
	}
	elem := s.MaskBytes(v)
	return s.vec(inVector, max(v.Type.Len*elem, 16), s.mask(x, elem), s.mask(y, elem))
}

func isComparison(v *ir.Value) bool { return v.Op == ir.OpICmp || v.Op == ir.OpFCmp }

func (s *selector) compareLanes(v *ir.Value) mach.Instr {
	x, y := v.Args[0], v.Args[1]
	elem, size := elemBytes(x.Type), registerSize(x.Type)
	switch {
	case v.Op == ir.OpFCmp:
		return s.compareFloats(v, true)
	case s.avx512 && v.Pred.IsUnsigned():
		return s.comparison(vpcmpu.at(elem), v, true, intPredicates[:])
	case s.avx512:
		return s.comparison(vpcmp.at(elem), v, true, intPredicates[:])
	case v.Pred == ir.EQ:
		return s.binary(vpcmpeq.at(elem), size, v)
	case v.Pred == ir.SLT:
		x, y = y, x
	}
	return s.reading(vpcmpgt.at(elem), size, y, s.Reg(x))
}

// extendMask returns a mask as integers of type t: 0, and -1 or 1.
func (s *selector) extendMask(v *ir.Value, t *ir.Type, signed bool) mach.Reg {
	elem, size := elemBytes(t), registerSize(t)
	switch {
	case s.avx512 && signed:
		return s.vec(vpmovm2.at(elem), size, s.Reg(v))
	case s.avx512:
		return s.vector(withMask(instr(vmovdqu.at(elem), size, s.repeated(size, elem, 1)), s.Reg(v), zeroing))
	case signed:
		return s.mask(v, elem)
	}
	return s.vec(vpand[0], size, s.mask(v, elem), s.repeated(size, elem, 1))
}

// lowBits returns the mask of the lanes of v that are odd.
func (s *selector) lowBits(v *ir.Value) mach.Reg {
	elem, size := elemBytes(v.Type), registerSize(v.Type)
	one := s.repeated(size, elem, 1)
	if s.avx512 {
		return s.vec(vptestm.at(elem), size, s.Reg(v), one)
	}
	return s.vec(vpcmpeq.at(elem), size, s.vec(vpand[0], size, s.Reg(v), one), one)
}
