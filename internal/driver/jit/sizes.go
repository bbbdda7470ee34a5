package jit

import (
	"cmp"
	"slices"

	"github.com/quern/quern/internal/base/stable"
	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// A role is why an integer argument is worth knowing at compile time. The most
// valuable comes first.
type role uint8

const (
	bound  role = iota // it decides when a loop ends
	flag               // it is a byte that picks a branch
	stride             // it scales or steps a counter, or divides
	noRole
)

// A size is an integer argument that has a role.
type size struct {
	offset, bytes int
	role          role
}

// findSizes returns f's sizes by role. An argument that only shifts addresses or
// feeds checks is left out: it would split one hot shape into many.
func findSizes(f *ir.Function) []size {
	loops := cfg.New(f).Loops()
	varies := func(v *ir.Value) bool { return loops.Of(v.Block) != nil }
	r := roles(slices.Repeat([]role{noRole}, f.NumValues()))
	for v := range f.Instructions {
		loop := loops.Of(v.Block)
		switch v.Op {
		case ir.OpCondBr:
			if loop != nil && !(loop.Contains(v.Blocks[0]) && loop.Contains(v.Blocks[1])) {
				r.mark(v.Args[0], bound)
			}
			r.mark(v.Args[0], flag)
		case ir.OpSelect:
			r.mark(v.Args[0], flag)
		case ir.OpMemMove, ir.OpMemSet:
			r.mark(v.Args[2], bound)
		case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
			r.mark(v.Args[1], stride)
		case ir.OpMul, ir.OpAdd:
			for i, factor := range v.Args {
				other := v.Args[1-i]
				steps := other.Op == ir.OpPhi && slices.Contains(other.Args, v)
				if !varies(factor) && varies(other) && (v.Op == ir.OpMul || steps) {
					r.mark(factor, stride)
				}
			}
		}
	}
	var sizes []size
	for v := range f.Instructions {
		if offset, ok := compile.ArgumentOffset(v); ok && r[v.ID] != noRole {
			sizes = append(sizes, size{offset, v.Type.Size(), r[v.ID]})
		}
	}
	stable.Sort(sizes, func(a, b size) int { return cmp.Compare(a.role, b.role) })
	return sizes
}

// roles holds the best role of each value, by ID.
type roles []role

// mark gives a role to v and to the integers that it is computed from.
func (r roles) mark(v *ir.Value, as role) {
	for work := []*ir.Value{v}; len(work) > 0; {
		v, work = work[len(work)-1], work[:len(work)-1]
		if v.ID == 0 || r[v.ID] <= as || !v.Type.IsInt() || as == flag && v.Type.Bits > 8 {
			continue
		}
		r[v.ID] = as
		work = append(work, v.Args...)
	}
}
