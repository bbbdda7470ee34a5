package x86

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// A sum is an address whose parts have no registers yet.
type sum struct {
	base, index *ir.Value
	scale, disp int64
}

// displace adds n*scale to the displacement, if that fits.
func (a *sum) displace(n, scale int64) bool {
	if !fitsInt32(n) || !fitsInt32(scale) || !fitsInt32(a.disp+n*scale) {
		return false
	}
	a.disp += n * scale
	return true
}

func isScale(n int64) bool { return n == 1 || n == 2 || n == 4 || n == 8 }

// absorbs reports whether an address may compute v itself.
func (s *selector) absorbs(v *ir.Value) bool { return s.SameLoop(v) && !s.FeedsPhi(v) }

// address returns the addressing mode that covers most of the pointer p.
func (s *selector) address(p *ir.Value) address { return s.settle(s.descend(sum{base: p, scale: 1})) }

// stepAddress is address for a GEP that must be computed, whatever that takes.
func (s *selector) stepAddress(gep *ir.Value) address {
	a := sum{base: gep.Args[0], scale: 1}
	if i, step := gep.Args[1], int64(gep.Elem.Size()); !i.IsConst() || !a.displace(i.Int(), step) {
		a.index, a.scale = i, step
	}
	if a.base.Op == ir.OpGEP && s.Foldable(a.base) {
		a = s.descend(a)
	}
	return s.settle(a)
}

// descend absorbs the GEPs that lead to a's base.
func (s *selector) descend(a sum) sum {
	const longestChain = 8
	for range longestChain {
		p := a.base
		if p.Op != ir.OpGEP || s.FeedsPhi(p) {
			break
		}
		switch i, step := p.Args[1], int64(p.Elem.Size()); {
		case i.IsConst() && a.displace(i.Int(), step):
		case a.index == nil && isScale(step) && i.Type == ir.I64 && s.SameLoop(p):
			a.index, a.scale = i, step
		default:
			return a
		}
		a.base = p.Args[0]
	}
	return a
}

// settle absorbs what it can of a's index, and asks for the registers.
func (s *selector) settle(a sum) address {
	for a.index != nil && a.index.Type == ir.I64 && len(a.index.Args) == 2 && a.index.Args[1].IsConst() && s.absorbs(a.index) {
		i, n := a.index, a.index.Args[1].Int()
		if i.Op == ir.OpShl && uint64(n) <= 3 && isScale(a.scale<<n) {
			a.scale <<= n
		} else if i.Op != ir.OpAdd || !a.displace(n, a.scale) {
			break
		}
		a.index = i.Args[0]
	}
	at := address{base: s.Reg(a.base), scale: 1, disp: int32(a.disp)}
	if a.index == nil {
		return at
	}
	at.index = s.extend(a.index, true)
	if isScale(a.scale) {
		at.scale = uint8(a.scale)
	} else {
		at.index = s.multiplyByConst(at.index, a.scale, 8)
	}
	return at
}

func setAddress(in *mach.Instr, at address) {
	in.Args[baseArg], in.Args[indexArg], in.Scale, in.Disp = at.base, at.index, at.scale, at.disp
}

// sum computes an address as a number.
func (s *selector) sum(at address, size int) mach.Reg {
	in := mach.Instr{Size: uint8(size), Args: [mach.MaxArgs]mach.Reg{at.base}}
	switch {
	case at.index == 0:
		in.Op, in.Imm = opAddImm, int64(at.disp)
	case at.scale == 1 && at.disp == 0:
		in.Op, in.Args[1], in.Memory = opAdd, at.index, firstTwo
	default:
		in = instr(lea, size, memory)
		setAddress(&in, at)
	}
	return s.word(in)
}

// access returns an instruction of which one source is the memory at p.
func (s *selector) access(op mach.Op, size int, p *ir.Value, sources ...mach.Reg) mach.Instr {
	in := instr(op, size, sources...)
	setAddress(&in, s.address(p))
	return in
}

func (s *selector) load(t *ir.Type, p *ir.Value) mach.Reg {
	size := t.Lanes() * elemBytes(t)
	switch class, _ := s.Place(t); {
	case t == ir.I1:
		return s.word(withImm(update(and.imm, 4, s.word(s.access(movzx[0], 4, p, memory))), 1))
	case class == mach.Int:
		return s.word(s.access(movzx.at(size), 4, p, memory))
	case size == 2:
		return s.vector(s.access(vbroadcast[1], 16, p, memory))
	}
	op, _ := transferOps(mach.Vector, size)
	return s.vector(s.access(op, max(size, 16), p, memory))
}

func (s *selector) store(x, p *ir.Value) mach.Reg {
	size := x.Type.Lanes() * elemBytes(x.Type)
	switch class, _ := s.Place(x.Type); {
	case x.IsConst() && !x.Type.IsVector() && fitsInt32(x.Int()):
		return s.Emit(withImm(s.access(movImm, size, p, memory), immediate(x)))
	case s.storePart(x, p), class == mach.Int && s.modifyInPlace(x, p):
		return 0
	case class == mach.Int:
		return s.Emit(s.access(movStore, size, p, memory, s.Reg(x)))
	case size == 2:
		return s.Emit(s.access(vpextr[1], 16, p, memory, s.Reg(x)))
	}
	_, op := transferOps(mach.Vector, size)
	return s.Emit(s.access(op, max(size, 16), p, memory, s.Reg(x)))
}

// storePart stores x straight from the vector that it is cut or narrowed from, if it is.
func (s *selector) storePart(x, p *ir.Value) bool {
	if !s.Foldable(x) || len(x.Args) == 0 || !x.Args[0].Type.IsVector() || isMask(x.Args[0].Type) {
		return false
	}
	whole := x.Args[0]
	elem, size, r := elemBytes(x.Type), registerSize(whole.Type), mach.Reg(0)
	var op mach.Op
	var imm int
	switch bytes := x.Type.Lanes() * elem; {
	case x.Op == ir.OpExtractElement:
		r, imm = s.blockOf(whole, int(x.Args[1].Bits))
		if op, size, imm = vpextr.at(elem), 16, imm/elem; imm == 0 && elem >= 4 {
			_, op = transferOps(mach.Vector, elem)
		}
	case x.Op == ir.OpShuffle && isSlice(x) && bytes >= blockBytes && bytes < size && x.Indices[0] > 0 && x.Indices[0]%x.Type.Len == 0:
		op, r, imm = [2]mach.Op{vextract128, vextract256}[bytes/32], s.Reg(whole), x.Indices[0]/x.Type.Len
	case x.Op == ir.OpFPTrunc && elem == 2 && bytes >= 8:
		op, r, imm = vcvtps2ph, s.Reg(whole), halfToEven
	default:
		return false
	}
	s.Emit(withImm(s.access(op, size, p, memory, r), int64(imm)))
	return true
}

// modifyInPlace emits one instruction for *p = *p op y, if x is such a value.
func (s *selector) modifyInPlace(x, p *ir.Value) bool {
	forms := aluOf(x.Op)
	if forms == nil || !s.Foldable(x) || x.Type == ir.I1 {
		return false
	}
	isOld := func(v *ir.Value) bool { return v.Op == ir.OpLoad && v.Args[0] == p && s.Foldable(v) }
	old, y := x.Args[0], x.Args[1]
	if x.Op.IsCommutative() && !isOld(old) {
		old, y = y, old
	}
	switch size := elemBytes(x.Type); {
	case !isOld(old):
		return false
	case isImmediate(y):
		s.Emit(withImm(s.access(forms.imm, size, p, memory), y.Int()))
	default:
		s.Emit(s.access(forms.to, size, p, memory, s.Reg(y)))
	}
	return true
}

func (s *selector) maskedLoad(v *ir.Value) mach.Reg {
	elem, size := elemBytes(v.Type), registerSize(v.Type)
	mask := s.exactMask(v.Args[1], elem, size/elem)
	size = reach(v.Args[1], elem, size)
	var in mach.Instr
	if s.avx512 {
		in = withMask(s.access(vmovdqu.at(elem), size, v.Args[0], memory), mask, zeroing)
	} else {
		in = s.access(vmaskmov.at(elem), size, v.Args[0], mask, memory)
	}
	in.Dst = s.NewReg(v.Type)
	return s.Emit(in)
}

// reach returns the size of the least vector that has all the lanes which a mask may
// turn on. Lanes that are off cost as much as others when they cross a cache line.
func reach(mask *ir.Value, elem, size int) int {
	if mask.Op != ir.OpAggregate {
		return size
	}
	lanes := mask.Type.Len
	for lanes > 0 && mach.LaneBits(mask, lanes-1) == 0 {
		lanes--
	}
	for size > 16 && lanes*elem <= size/2 {
		size /= 2
	}
	return size
}

func (s *selector) maskedStore(v *ir.Value) mach.Reg {
	x, p := v.Args[0], v.Args[1]
	elem, size := elemBytes(x.Type), registerSize(x.Type)
	mask := s.exactMask(v.Args[2], elem, size/elem)
	if size = reach(v.Args[2], elem, size); s.avx512 {
		return s.Emit(withMask(s.access(vmovdquStore.at(elem), size, p, memory, s.Reg(x)), mask, 0))
	}
	return s.Emit(s.access(vmaskmovStore.at(elem), size, p, memory, mask, s.Reg(x)))
}

func (s *selector) gather(v *ir.Value) mach.Reg {
	indices, mask := v.Args[1], v.Args[2]
	elem, index := elemBytes(v.Type), elemBytes(indices.Type)
	size := max(registerSize(v.Type), registerSize(indices.Type))
	forms, temp := &vgather, s.Func.NewReg(mach.Vector, size)
	if s.avx512 {
		forms, temp = &vgatherK, s.Func.NewReg(mach.Mask, 8)
	}
	in := mach.Instr{Op: opGather, Size: uint8(size), Imm: int64(forms[index/8][elem/8]), Early: true, Temp: temp}
	if lanes := size / max(elem, index); !mask.IsInt(-1) || lanes > v.Type.Len {
		in.Args[0] = s.exactMask(mask, elem, lanes)
	}
	setAddress(&in, address{base: s.Reg(v.Args[0]), index: s.Reg(indices), scale: uint8(elem)})
	return s.vector(in)
}
