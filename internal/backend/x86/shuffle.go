package x86

import (
	"slices"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// isSlice reports whether a shuffle takes neighbouring lanes of its first operand.
func isSlice(v *ir.Value) bool {
	start := v.Indices[0]
	return start != free && slices.Max(v.Indices) < v.Args[0].Type.Len && matches(v.Indices, func(i int) int { return start + i })
}

func isConcat(v *ir.Value) bool {
	return v.Type.Len == 2*v.Args[0].Type.Len && matches(v.Indices, func(i int) int { return i })
}

func (s *selector) shuffle(v *ir.Value) mach.Reg {
	x, y := v.Args[0], v.Args[1]
	each, elem := x.Type.Len, elemBytes(v.Type)
	switch {
	case isMask(v.Type) && !s.avx512:
		elem = min(s.UsualMaskBytes(v.Type), s.MaskBytes(x))
	case isMask(v.Type) && isSlice(v):
		return s.vecImm(kshiftr, 0, v.Indices[0], s.Reg(x))
	case isMask(v.Type):
		return s.vec(kunpck.at(each/8), 0, s.Reg(y), s.Reg(x))
	case isConcat(v) && each*elem >= blockBytes && slices.Max(v.Indices) >= each:
		op := [2]mach.Op{vinsert128, vinsert256}[each*elem/32]
		return s.vector(withImm(s.reading(op, registerSize(v.Type), y, s.Reg(x)), 1))
	case x.Op == ir.OpLoad && s.Foldable(x) && each*elem >= blockBytes && v.Type.Len > each && matches(v.Indices, func(i int) int { return i % each }):
		return s.vector(s.access([2]mach.Op{vbroadcast128, vbroadcast256}[each*elem/32], registerSize(v.Type), x.Args[0], memory))
	}

	// Work in the narrowest register that holds the lanes taken and made.
	size := max(v.Type.Len*elem, blockBytes)
	for _, lane := range v.Indices {
		for lane%each*elem >= size {
			size *= 2
		}
	}
	var sources [2]mach.Reg
	lanes := slices.Clone(v.Indices)
	for i, lane := range lanes {
		if lane == free {
			continue
		}
		lanes[i] = lane/each*(size/elem) + lane%each
		if source := &sources[lane/each]; *source == 0 && isMask(v.Type) {
			*source = s.mask(v.Args[lane/each], elem)
		} else if *source == 0 {
			*source = s.Reg(v.Args[lane/each])
		}
	}
	if sources == [2]mach.Reg{} {
		return s.Reg(ir.Zero(v.Type))
	}
	result := s.permute(newPermutation(sources[0], sources[1], size, elem, lanes))
	if isMask(v.Type) {
		return s.resizeMask(result, v.Type.Len, elem, s.MaskBytes(v))
	}
	return result
}

// permute tries the cheap instructions first, and ends with those that do anything.
func (s *selector) permute(p permutation) mach.Reg {
	n := len(p.lanes)
	switch {
	case matches(p.lanes, func(i int) int { return i }):
		return p.x
	case p.elem < blockBytes && matches(p.lanes, func(int) int { return 0 }):
		return s.vec(vbroadcast.at(p.elem), p.size, p.x)
	}
	if r := s.moveBlocks(p); r != 0 {
		return r
	}
	if r := s.permuteWithinBlocks(p); r != 0 {
		return r
	}
	elem := min(p.elem, 8)
	anyElement := s.avx512 && (elem > 1 || s.cpu.Has(target.BytePermute))
	switch {
	case p.y == 0 && p.size == 32 && elem == 8:
		return s.vecImm(vpermpd, p.size, packed(p.at(8), 2), p.x)
	case p.y == 0 && p.staysInBlocks():
		return s.shuffleBytes(p.x, p.at(1))
	case p.y == 0 && (anyElement || elem >= 4):
		return s.vec(vperm.at(elem), p.size, s.indices(p.at(elem), elem), p.x)
	case p.y == 0:
		return s.permuteBytes(p)
	case anyElement && !matches(p.lanes, func(i int) int { return p.lanes[i]/n*n + i }):
		return s.vector(mach.Instr{
			Op: opPermute, Size: uint8(p.size), Imm: int64(vperm2.at(elem)), Tied: firstTwo, Memory: allThree &^ firstTwo,
			Args: [mach.MaxArgs]mach.Reg{s.indices(p.at(elem), elem), p.x, p.y},
		})
	}
	if r := s.pairThenPermute(p); r != 0 {
		return r
	}
	for half := range 2 {
		if p.size == 2*blockBytes && matches(p.lanes, func(i int) int { return i%2*n + half*n/2 + i/2 }) {
			low, high := s.vec(vunpackLow.at(p.elem), p.size, p.x, p.y), s.vec(vunpackHigh.at(p.elem), p.size, p.x, p.y)
			return s.permute(newPermutation(low, high, p.size, blockBytes, []int{half, 2 + half}))
		}
	}
	var fromY uint64
	for i, lane := range p.at(elem) {
		fromY |= uint64(bit(lane >= p.size/elem)) << i
	}
	return s.blend(s.permute(p.only(0)), s.permute(p.only(1)), p.size, elem, fromY)
}

// indices returns a constant with these numbers in lanes of elem bytes.
func (s *selector) indices(lanes []int, elem int) mach.Reg {
	return s.bytesConst(len(lanes)*elem, func(i int) int { return max(lanes[i/elem], 0) >> (i % elem * 8) })
}

// shuffleBytes moves bytes within their blocks. Free ones become zero.
func (s *selector) shuffleBytes(x mach.Reg, bytes []int) mach.Reg {
	return s.vec(vpshufb, len(bytes), x, s.bytesConst(len(bytes), func(i int) int { return bytes[i] % blockBytes }))
}

// blend takes the lanes whose bits are set from y, and the others from x.
func (s *selector) blend(x, y mach.Reg, size, elem int, fromY uint64) mach.Reg {
	switch {
	case s.avx512:
		return s.vector(withMask(instr(vpblendm.at(elem), size, x, y), s.bitsConst(fromY), 0))
	case elem < 4:
		return s.vec(vblendv[0], size, x, y, s.lanesConst(size, elem, fromY))
	}
	imm := 0
	for i := range size / 4 {
		imm |= int(fromY>>(4*i/elem)&1) << i
	}
	return s.vecImm(vpblendd, size, imm, x, y)
}

// moveBlocks returns one instruction that moves whole blocks, or 0.
func (s *selector) moveBlocks(p permutation) mach.Reg {
	n := len(p.lanes)
	switch {
	case p.elem != blockBytes:
		return 0
	case slices.Max(p.lanes[1:]) == free:
		return s.vecImm(vextract128, p.size, p.lanes[0], p.x)
	case n == 4 && slices.Max(p.lanes[2:]) == free && matches(p.lanes, func(i int) int { return 2 + i }):
		return s.vecImm(vextract256, p.size, 1, p.x)
	case !s.avx512 && matches(p.lanes, func(i int) int { return p.lanes[i]&2 + i }):
		return 0 // a blend is faster
	case !s.avx512:
		return s.vecImm(vperm2f128, p.size, packed(p.lanes, 4), p.x, p.source(1))
	}
	low, lowOK := sourceOf(p.lanes[:n/2], n)
	high, highOK := sourceOf(p.lanes[n/2:], n)
	if !lowOK || !highOK {
		return 0
	}
	return s.vecImm(vshuff64x2, p.size, packed(p.lanes, n/2), p.source(low), p.source(high))
}

// permuteWithinBlocks returns one instruction that needs no table, or 0.
func (s *selector) permuteWithinBlocks(p permutation) mach.Reg {
	if p.elem == blockBytes {
		return 0
	}
	pattern, each := p.pattern(p.elem), blockBytes/p.elem
	if words := p.pattern(4); words != nil && p.y == 0 {
		return s.vecImm(vpshufd, p.size, packed(words, 2), p.x)
	}
	for a := range 2 {
		b := (1 - a) * int(bit(p.y != 0))
		pair := [2]int{a * each, b * each}
		x, y := p.source(a), p.source(b)
		if matches(pattern, func(i int) int { return pair[i%2] + i/2 }) {
			return s.vec(vunpackLow.at(p.elem), p.size, x, y)
		}
		if matches(pattern, func(i int) int { return pair[i%2] + each/2 + i/2 }) {
			return s.vec(vunpackHigh.at(p.elem), p.size, x, y)
		}
		for by := 1; by < each; by++ {
			if matches(pattern, func(i int) int { return pair[(i+by)/each] + (i+by)%each }) {
				return s.vecImm(vpalignr, p.size, by*p.elem, y, x)
			}
		}
		if n := len(p.lanes); p.elem == 8 && matches(p.lanes, func(i int) int { return pair[i%2]/2*n + i&^1 + p.lanes[i]&1 }) {
			return s.vecImm(vshufpd, p.size, packed(p.lanes, 1), x, y)
		}
	}
	if words := p.pattern(4); words != nil {
		low, lowOK := sourceOf(words[:2], 4)
		high, highOK := sourceOf(words[2:], 4)
		if lowOK && highOK {
			return s.vecImm(vshufps, p.size, packed(words, 2), p.source(low), p.source(high))
		}
	}
	return 0
}

// pairThenPermute serves a permutation that needs at most two of the four words
// in the blocks of each source: one vshufps brings them into one register.
func (s *selector) pairThenPermute(p permutation) mach.Reg {
	words, n := p.at(4), p.size/4
	if words == nil || p.staysInBlocks() {
		return 0
	}
	taken := []int{free, free, free, free}
	for i, word := range words {
		if word == free {
			continue
		}
		slot := word / n * 2
		if taken[slot] != free && taken[slot] != word%4 {
			slot++
		}
		if taken[slot] != free && taken[slot] != word%4 {
			return 0
		}
		taken[slot], words[i] = word%4, word%n&^3+slot
	}
	return s.permute(newPermutation(s.vecImm(vshufps, p.size, packed(taken, 2), p.x, p.y), 0, p.size, 4, words))
}

// permuteBytes moves narrow lanes of x across blocks, without an instruction for that.
func (s *selector) permuteBytes(p permutation) mach.Reg {
	bytes := p.at(1)
	if r := s.packThenPermute(p.x, bytes); r != 0 {
		return r
	}
	// Bring each other block within reach in turn.
	blocks := p.size / blockBytes
	var result mach.Reg
	for by := range blocks {
		part := slices.Clone(bytes)
		for i, from := range part {
			if from/blockBytes != (i/blockBytes+by)%blocks {
				part[i] = free
			}
		}
		if slices.Max(part) == free {
			continue
		}
		rotated := slices.Concat(sequence(by, 1, blocks-by), sequence(0, 1, by))
		r := s.shuffleBytes(s.permute(newPermutation(p.x, 0, p.size, blockBytes, rotated)), part)
		if result != 0 {
			r = s.vec(vpor[0], p.size, result, r)
		}
		result = r
	}
	return result
}

// packThenPermute builds each word of the result in the block that holds its
// bytes, and then moves it into place. It returns 0 if that cannot be done.
func (s *selector) packThenPermute(x mach.Reg, bytes []int) mach.Reg {
	size := len(bytes)
	staged, words := slices.Repeat([]int{free}, size), slices.Repeat([]int{free}, size/4)
	var filled [4]int
	for i := range words {
		word := bytes[4*i : 4*i+4]
		block, ok := sourceOf(word, blockBytes)
		switch {
		case slices.Max(word) == free:
			continue
		case !ok || filled[block] == 4:
			return 0
		}
		words[i] = 4*block + filled[block]
		filled[block]++
		copy(staged[4*words[i]:], word)
	}
	return s.permute(newPermutation(s.shuffleBytes(x, staged), 0, size, 4, words))
}
