package x86

import (
	"math"
	"math/bits"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

var integerForms = [ir.NumOps]*bySize{
	ir.OpAdd: &vpadd, ir.OpSub: &vpsub, ir.OpMul: &vpmull,
	ir.OpAnd: &vpand, ir.OpOr: &vpor, ir.OpXor: &vpxor,
	ir.OpSMin: &vpmins, ir.OpSMax: &vpmaxs, ir.OpUMin: &vpminu, ir.OpUMax: &vpmaxu,
	ir.OpSMulHigh: &vpmulh, ir.OpUMulHigh: &vpmulhu,
	ir.OpAbs: &vpabs, ir.OpCtPop: &vpopcnt, ir.OpCtlz: &vplzcnt,
}

func shiftForms(op ir.Op) (byConst, byLanes *bySize) {
	switch op {
	case ir.OpShl:
		return &vpsll, &vpsllv
	case ir.OpLShr:
		return &vpsrl, &vpsrlv
	}
	return &vpsra, &vpsrav
}

// vectorOp selects arithmetic on a vector of integers.
func (s *selector) vectorOp(v *ir.Value) mach.Reg {
	elem, size := elemBytes(v.Type), registerSize(v.Type)
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	switch v.Op {
	case ir.OpShl, ir.OpLShr, ir.OpAShr: // the instructions treat large counts as Go does
		byConst, byLanes := shiftForms(v.Op)
		if y.IsConst() {
			return s.vecImm(byConst.at(elem), size, int(min(y.Bits, 64)), s.Reg(x))
		}
		return s.vector(s.binary(byLanes.at(elem), size, v))
	case ir.OpFShl:
		return s.vec(vprolv.at(elem), size, s.Reg(x), s.Reg(y))
	case ir.OpFShr:
		return s.vec(vprorv.at(elem), size, s.Reg(x), s.Reg(y))
	case ir.OpCtPop:
		if !s.avx512 || !s.cpu.Has(target.VectorPopCount) {
			return s.countByTable(s.Reg(x), elem, size)
		}
	case ir.OpDot2, ir.OpDot4, ir.OpDotPairs:
		return s.dot(v)
	case ir.OpMul:
		switch {
		case y.IsConst() && bits.OnesCount64(y.Bits) == 1:
			return s.vecImm(vpsll.at(elem), size, bits.TrailingZeros64(y.Bits), s.Reg(x))
		case elem == 8:
			return s.multiplyQuads(v)
		case elem == 4 && max(upperBound(x), upperBound(y)) <= math.MaxInt16:
			return s.vector(s.binary(vpmaddwd, size, v)) // twice as fast on Intel's CPUs
		}
	case ir.OpAnd:
		if elem == 4 && x.Op == ir.OpLShr && x.Args[1].IsInt(8) && y.IsInt(0x00ff00ff) && s.Foldable(x) {
			return s.vecImm(vpsrl[1], size, 8, s.Reg(x.Args[0]))
		}
		if inverted(y) != nil {
			x, y = y, x
		}
		if inverted(x) != nil {
			return s.vector(s.reading(vpandn.at(elem), size, y, s.Reg(inverted(x))))
		}
	}
	op := integerForms[v.Op].at(elem)
	if len(v.Args) == 1 {
		return s.vector(s.reading(op, size, x))
	}
	return s.vector(s.binary(op, size, v))
}

// countByTable looks up the number of ones in each half of a byte, and adds those within lanes.
func (s *selector) countByTable(x mach.Reg, elem, size int) mach.Reg {
	table := s.bytesConst(size, func(i int) int { return bits.OnesCount(uint(i % blockBytes)) })
	lookUp := func(x mach.Reg) mach.Reg {
		return s.vec(vpshufb, size, table, s.vec(vpand[0], size, x, s.repeated(size, 1, 0x0F)))
	}
	counts := s.vec(vpadd[0], size, lookUp(x), lookUp(s.vecImm(vpsrl[1], size, 4, x)))
	if elem == 8 {
		return s.vec(vpsadbw, size, counts, s.repeated(size, 1, 0))
	}
	if elem > 1 {
		counts = s.vec(vpmaddubsw, size, counts, s.repeated(size, 1, 1))
	}
	if elem > 2 {
		counts = s.vec(vpmaddwd, size, counts, s.repeated(size, 2, 1))
	}
	return counts
}

func (s *selector) dot(v *ir.Value) mach.Reg {
	size, sum, x, y := registerSize(v.Type), v.Args[0], v.Args[1], v.Args[2]
	op := [2][2]mach.Op{{vpdpwssd, vpdpbusd}, {vpdpwssdE, vpdpbusdE}}[bit(s.avx512)][bit(v.Op == ir.OpDot4)]
	add := vpadd[2]
	if v.Op == ir.OpDotPairs {
		op, add = vpmaddubsw, vpadd[1]
	} else if !s.cpu.Has(target.Dot4) {
		op = vpmaddwd
	}
	if v.Op == ir.OpDot2 && s.folds(op, size, x) {
		x, y = y, x
	}
	if op == vpmaddwd || op == vpmaddubsw {
		products := s.vector(s.reading(op, size, y, s.Reg(x)))
		if isZero(sum) {
			return products
		}
		return s.vec(add, size, products, s.Reg(sum))
	}
	in := update(op, size, s.Reg(sum), s.Reg(x))
	s.read(&in, op, 2, y)
	return s.vector(in)
}

// multiplyQuads multiplies 64-bit lanes, in one cheap step if both fit 32 bits.
func (s *selector) multiplyQuads(v *ir.Value) mach.Reg {
	size, x, y := registerSize(v.Type), v.Args[0], v.Args[1]
	fitsSigned := func(v *ir.Value) bool {
		return v.Op == ir.OpSExt && elemBytes(v.Args[0].Type) <= 4 || isImmediate(v) || upperBound(v) <= math.MaxInt32
	}
	fits := func(v *ir.Value) bool { return upperBound(v) <= math.MaxUint32 }
	low := func(v *ir.Value) mach.Reg {
		if v.Op == ir.OpAnd && v.Args[1].IsInt(math.MaxUint32) {
			v = v.Args[0]
		}
		return s.Reg(v)
	}
	switch {
	case fitsSigned(x) && fitsSigned(y):
		return s.vec(vpmuldq, size, low(x), low(y))
	case s.avx512 && !(fits(x) && fits(y)):
		return s.vector(s.binary(vpmull[3], size, v))
	}
	product := s.vec(vpmuludq, size, low(x), low(y))
	var cross mach.Reg
	for _, pair := range [2][2]*ir.Value{{x, y}, {y, x}} {
		if fits(pair[0]) {
			continue
		}
		term := s.vec(vpmuludq, size, s.vecImm(vpsrl[3], size, 32, s.Reg(pair[0])), low(pair[1]))
		if cross != 0 {
			term = s.vec(vpadd[3], size, cross, term)
		}
		cross = term
	}
	if cross == 0 {
		return product
	}
	return s.vec(vpadd[3], size, product, s.vecImm(vpsll[3], size, 32, cross))
}

func (s *selector) splat(x *ir.Value, t *ir.Type) mach.Reg {
	if isMask(t) {
		_, size := s.Place(t)
		return s.splatBit(x, size)
	}
	elem, size := elemBytes(t), registerSize(t)
	switch op := vbroadcast.at(elem); {
	case x.Type.IsFloat() || s.folds(op, size, x):
		return s.vector(s.reading(op, size, x))
	case x.Op == ir.OpExtractElement && x.Args[1].IsInt(0):
		return s.vec(op, size, s.Reg(x.Args[0]))
	}
	return s.splatWord(s.Reg(x), elem, size)
}

// splatWord puts the low bytes of a general register into every lane.
func (s *selector) splatWord(x mach.Reg, elem, size int) mach.Reg {
	if s.avx512 {
		return s.vec(vbroadcastInt.at(elem), size, x)
	}
	return s.vec(vbroadcast.at(elem), size, s.toVector(x, elem))
}

func (s *selector) toVector(x mach.Reg, bytes int) mach.Reg {
	return s.vec([2]mach.Op{vmovd, vmovq}[bytes/8], 16, x)
}

func (s *selector) toWord(x mach.Reg, bytes int) mach.Reg {
	return s.word(instr([2]mach.Op{vmovdOut, vmovqOut}[bytes/8], 16, x))
}

// blockOf returns the 16 bytes of x that hold a lane, and the lane's offset in them.
func (s *selector) blockOf(x *ir.Value, lane int) (block mach.Reg, offset int) {
	if offset = lane * elemBytes(x.Type); offset < blockBytes {
		return s.Reg(x), offset
	}
	return s.vecImm(vextract128, registerSize(x.Type), offset/blockBytes, s.Reg(x)), offset % blockBytes
}

func (s *selector) extract(x *ir.Value, lane int) mach.Reg {
	elem := elemBytes(x.Type)
	r, offset := s.blockOf(x, lane)
	switch isFloat := x.Type.Elem.IsFloat(); {
	case isFloat && offset == 0:
		return r
	case isFloat:
		return s.vecImm(vpsrldq, 16, offset, r)
	case offset == 0:
		return s.toWord(r, elem)
	}
	return s.word(withImm(instr(vpextr.at(elem), 16, r), int64(offset/elem)))
}

func (s *selector) insert(x, element *ir.Value, lane int) mach.Reg {
	elem, size := elemBytes(x.Type), registerSize(x.Type)
	switch {
	case size == 16 && lane == 0 && isZero(x) && elem >= 4 && element.Op == ir.OpLoad && s.Foldable(element):
		op, _ := transferOps(mach.Vector, elem) // it clears the other lanes
		return s.vector(s.access(op, 16, element.Args[0], memory))
	case size == 16 && !element.Type.IsFloat():
		return s.vector(withImm(s.reading(vpinsr.at(elem), 16, element, s.Reg(x)), int64(lane)))
	case size == 16 && elem == 4:
		return s.vector(withImm(s.reading(vinsertps, 16, element, s.Reg(x)), int64(lane<<4)))
	case size == 16 && elem == 8 && element.Op == ir.OpLoad && s.Foldable(element):
		return s.vector(withImm(s.reading(vpinsr.at(elem), 16, element, s.Reg(x)), int64(lane)))
	}
	return s.blend(s.Reg(x), s.splat(element, x.Type), size, elem, 1<<lane)
}
