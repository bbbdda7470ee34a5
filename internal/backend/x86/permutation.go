package x86

import (
	"slices"

	"github.com/quern/quern/internal/backend/mach"
)

// free marks a lane that may hold anything.
const free = -1

// blockBytes is the width within which most shuffle instructions work.
const blockBytes = 16

// A permutation picks each lane of a register from x followed by y.
type permutation struct {
	x, y       mach.Reg // y is 0 if no lane comes from it
	size, elem int
	lanes      []int
}

// newPermutation pads lanes to the register, and makes them as wide as can be.
func newPermutation(x, y mach.Reg, size, elem int, lanes []int) permutation {
	p := permutation{x, y, size, elem, slices.Repeat([]int{free}, size/elem)}
	n := len(p.lanes)
	copy(p.lanes, lanes)
	if x == y || !slices.ContainsFunc(lanes, func(lane int) bool { return lane != free && lane < n }) {
		p.x = y
		for i, lane := range lanes {
			p.lanes[i] = lane % n
		}
	}
	if slices.Max(p.lanes) < n {
		p.y = 0
	}
	for p.elem < blockBytes && p.widen() {
	}
	return p
}

// widen joins neighbouring lanes, if all move in pairs.
func (p *permutation) widen() bool {
	wide := make([]int, len(p.lanes)/2)
	for i := range wide {
		low, high := p.lanes[2*i], p.lanes[2*i+1]
		if low != free && low%2 != 0 || high != free && (high%2 != 1 || low != free && high != low+1) {
			return false
		}
		wide[i] = max(low, high) >> 1
	}
	p.lanes, p.elem = wide, 2*p.elem
	return true
}

// at returns the lanes for a width of elem bytes, or nil if they are narrower.
func (p *permutation) at(elem int) []int {
	if elem > p.elem {
		return nil
	}
	parts := p.elem / elem
	lanes := make([]int, p.size/elem)
	for i := range lanes {
		if lanes[i] = p.lanes[i/parts]; lanes[i] != free {
			lanes[i] = lanes[i]*parts + i%parts
		}
	}
	return lanes
}

// staysInBlocks reports whether no lane leaves its block.
func (p *permutation) staysInBlocks() bool {
	each := blockBytes / p.elem
	for i, lane := range p.lanes {
		if lane != free && lane%len(p.lanes)/each != i/each {
			return false
		}
	}
	return true
}

// pattern returns what each block does, as lanes of elem bytes from a block of x
// followed by one of y. It is nil unless all blocks do the same.
func (p *permutation) pattern(elem int) []int {
	lanes, each := p.at(elem), blockBytes/elem
	if lanes == nil || !p.staysInBlocks() {
		return nil
	}
	pattern := slices.Repeat([]int{free}, each)
	for i, lane := range lanes {
		if lane == free {
			continue
		}
		lane = lane/len(lanes)*each + lane%each
		if known := pattern[i%each]; known != free && known != lane {
			return nil
		}
		pattern[i%each] = lane
	}
	return pattern
}

// only returns the part of p that comes from x (source 0) or from y (source 1).
func (p *permutation) only(source int) permutation {
	lanes := slices.Clone(p.lanes)
	for i, lane := range lanes {
		if lanes[i] = lane % len(lanes); lane/len(lanes) != source {
			lanes[i] = free
		}
	}
	return newPermutation(p.source(source), 0, p.size, p.elem, lanes)
}

// source returns x for 0 and y for 1. Without a y, x stands in.
func (p *permutation) source(i int) mach.Reg {
	if i == 0 || p.y == 0 {
		return p.x
	}
	return p.y
}

// matches reports whether each lane that is not free is as wanted.
func matches(lanes []int, want func(i int) int) bool {
	for i, lane := range lanes {
		if lane != free && lane != want(i) {
			return false
		}
	}
	return lanes != nil
}

// sourceOf returns which of the sources, of n lanes each, all of lanes come from.
func sourceOf(lanes []int, n int) (source int, ok bool) {
	source = max(slices.Max(lanes), 0) / n
	return source, !slices.ContainsFunc(lanes, func(lane int) bool { return lane != free && lane/n != source })
}

// packed returns the immediate with a field of that many bits for each lane.
func packed(lanes []int, bits int) int {
	imm := 0
	for i, lane := range lanes {
		imm |= max(lane, 0) & (1<<bits - 1) << (i * bits)
	}
	return imm
}
