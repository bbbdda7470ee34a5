package arm64

import (
	"bytes"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// A permutation gives the source of each byte of a result: a byte of the first
// register, from vectorBytes on a byte of the second, or free.
type permutation []byte

const free = 0xff // also what tbl and tbx take for "no byte"

// A pattern is an instruction that makes lane i of n from this lane of its two operands.
type pattern struct {
	op       mach.Op
	operands int
	widest   size
	source   func(i, n int, lane size) int
}

var patterns = []pattern{
	{zip1, 2, sizeD, func(i, n int, _ size) int { return i/2 + i%2*n }},
	{zip2, 2, sizeD, func(i, n int, _ size) int { return n/2 + i/2 + i%2*n }},
	{uzp1, 2, sizeS, func(i, _ int, _ size) int { return 2 * i }},
	{uzp2, 2, sizeS, func(i, _ int, _ size) int { return 2*i + 1 }},
	{trn1, 2, sizeS, func(i, n int, _ size) int { return i&^1 + i%2*n }},
	{trn2, 2, sizeS, func(i, n int, _ size) int { return i | 1 + i%2*n }},
	{rev16, 1, sizeB, func(i, _ int, _ size) int { return i ^ 1 }},
	{rev32, 1, sizeH, func(i, _ int, lane size) int { return i ^ (3 >> lane) }},
	{rev64, 1, sizeS, func(i, _ int, lane size) int { return i ^ (7 >> lane) }},
}

func permutationOf(v *ir.Value) permutation {
	each, laneBytes := v.Args[0].Type.Len, v.Type.Elem.Size()
	p := make(permutation, v.Type.Size())
	for i := range p {
		lane := v.Indices[i/laneBytes]
		switch {
		case lane < 0:
			p[i] = free
		case lane >= each && v.Args[0] != v.Args[1]:
			p[i] = vectorBytes
			fallthrough
		default:
			p[i] += byte(lane%each*laneBytes + i%laneBytes)
		}
	}
	return p
}

// matches reports whether an instruction of this shape gives p, when its operands
// are the registers with these numbers.
func (p permutation) matches(sh shape, operands [2]int, source func(i, n int) int) bool {
	n := 8 << flag(sh.full, 0) >> sh.size
	for i, want := range p {
		lane := source(i>>sh.size, n)
		if want != free && int(want) != operands[lane/n]*vectorBytes+(lane%n)<<sh.size+i%sh.size.bytes() {
			return false
		}
	}
	return true
}

func (s *selector) shuffle(v *ir.Value) mach.Reg {
	p := permutationOf(v)
	if result := s.narrowBoth(v, p); result != 0 {
		return result
	}
	for _, order := range [...][2]int{{0, 0}, {1, 1}, {0, 1}, {1, 0}} {
		for _, full := range [...]bool{false, true} {
			if full || len(p) <= 8 {
				if result := s.singleShuffle(v, p, order, full); result != 0 {
					return result
				}
			}
		}
	}
	return s.lookUp(v, p)
}

// narrowBoth selects the concatenation of two narrowed vectors, or returns 0.
func (s *selector) narrowBoth(v *ir.Value, p permutation) mach.Reg {
	low, high := v.Args[0], v.Args[1]
	if !s.folds(high, ir.OpFPTrunc) || high.Type.Size() != 8 || len(p) != vectorBytes ||
		!p.matches(shape{size: sizeD, full: true}, [2]int{0, 1}, func(i, n int) int { return i * n }) {
		return 0
	}
	return s.update(fcvtn, shapeOf(v.Type), s.Reg(low), s.Reg(high.Args[0]))
}

// singleShuffle returns 0 if no one instruction makes p from the operands in this order.
func (s *selector) singleShuffle(v *ir.Value, p permutation, order [2]int, full bool) mach.Reg {
	x, y := v.Args[order[0]], v.Args[order[1]]
	for count := range 8 << flag(full, 0) {
		if sh := (shape{full: full, imm: int64(count)}); p.matches(sh, order, func(i, _ int) int { return i + count }) {
			if count == 0 {
				return s.Reg(x)
			}
			return s.vector(ext, sh, s.Reg(x), s.Reg(y))
		}
	}
	for sh := (shape{full: full}); sh.size < sizeD || sh.size == sizeD && full; sh.size++ {
		lane := int(p[0]) % vectorBytes >> sh.size
		if p[0] != free && full && p.matches(sh, order, func(int, int) int { return lane }) {
			return s.vector(dupLane, sh.with(int64(lane)), s.Reg(x))
		}
		for _, pat := range patterns {
			if sh.size <= pat.widest && p.matches(sh, order, func(i, n int) int { return pat.source(i, n, sh.size) }) {
				if pat.operands == 1 {
					return s.vector(pat.op, sh, s.Reg(x))
				}
				return s.vector(pat.op, sh, s.Reg(x), s.Reg(y))
			}
		}
		if to, from, ok := p.movesOneLane(sh, order); ok {
			return s.update(insLane, sh.with(int64(to)).modified(uint8(from)), s.Reg(x), s.Reg(y))
		}
	}
	return 0
}

// movesOneLane reports whether p is the first operand with one lane from the second.
func (p permutation) movesOneLane(sh shape, order [2]int) (to, from int, ok bool) {
	at := 0
	for at < len(p)-1 && (p[at] == free || int(p[at]) == order[0]*vectorBytes+at) {
		at++
	}
	to, from = at>>sh.size, int(p[at])%vectorBytes>>sh.size
	return to, from, sh.full && p.matches(sh, order, func(i, n int) int {
		if i == to {
			return n + from
		}
		return i
	})
}

// lookUp reads each operand as a table. One tbl could read both, but only from
// registers that are neighbours.
func (s *selector) lookUp(v *ir.Value, p permutation) (result mach.Reg) {
	sh := shape{full: len(p) > 8}
	for k, operand := range v.Args {
		indices, used := bytes.Repeat([]byte{free}, vectorBytes), false
		for i, source := range p {
			if int(source)/vectorBytes == k {
				indices[i], used = source%vectorBytes, true
			}
		}
		if !used {
			continue
		}
		control := s.Const(mach.Vector, vectorBytes, mach.Const{Data: string(indices)})
		if result == 0 {
			result = s.vector(tbl, sh, s.Reg(operand), control)
		} else {
			result = s.update(tbx, sh, result, s.Reg(operand), control)
		}
	}
	return result
}
