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

// A size is an integer argument, or a field of what an argument points to, that has a role.
type size struct {
	place
	role role
}

// A place is where an integer is: in the block of arguments, or after the pointer that is there.
type place struct {
	offset, bytes int
	isField       bool
	pointer       int
}

// placesOf returns the loads of f that are arguments, and those of fields that it makes
// before all else. Those can be read whenever their pointer is not nil.
func placesOf(f *ir.Function) map[*ir.Value]place {
	places := map[*ir.Value]place{}
	for v := range f.Instructions {
		if offset, ok := compile.ArgumentOffset(v); ok {
			places[v] = place{offset: offset, bytes: v.Type.Size()}
		}
	}
	for b := f.Entry(); b != nil; b = pastNilTest(b) {
		for _, v := range b.Values {
			if v.Op == ir.OpCheck || v.Op == ir.OpCallback || v.Op == ir.OpPhi {
				return places
			} else if pointer, offset, ok := compile.FieldOffset(v); ok && v.Type == ir.I64 {
				places[v] = place{offset, v.Type.Size(), true, pointer}
			}
		}
	}
	return places
}

// pastNilTest returns where b goes on if all that it decides is that a pointer is not nil.
func pastNilTest(b *ir.Block) *ir.Block {
	end := b.Terminator()
	if end.Op != ir.OpCondBr || !end.Flags.Has(ir.Unlikely) {
		return nil
	}
	if test := end.Args[0]; test.Op != ir.OpICmp || test.Pred != ir.EQ || !test.Args[0].Type.IsPointer() || !test.Args[1].IsConst() || end.Blocks[1].ID <= b.ID {
		return nil
	}
	return end.Blocks[1]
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
	places := placesOf(f)
	for v := range f.Instructions {
		if at, ok := places[v]; ok && r[v.ID] != noRole {
			sizes = append(sizes, size{at, r[v.ID]})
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
