package gofront

import (
	"maps"

	"github.com/quern/quern/ir"
)

type siteSet map[*site]bool

// targets says what each pointer of a function may point into.
type targets struct {
	of map[*ir.Value]siteSet
	// holders gives the memory that a pointer to each site is stored in.
	holders map[*site]siteSet
	// The stand-ins for memory that the kernel does not make.
	block     *site // the block of arguments
	parameter *site // what the parameters point to directly
	outside   *site // anything else of Go's
}

// findTargets follows pointers through the function, without regard to order.
func (l *lowerer) findTargets() *targets {
	t := &targets{of: map[*ir.Value]siteSet{}, holders: map[*site]siteSet{}, block: &site{}, parameter: &site{}, outside: &site{}}
	given := map[*ir.Value]*site{}
	for i, input := range l.inputs {
		for _, part := range input.parts {
			if l.block.Fields[i].Init == "" {
				given[part] = t.parameter
			}
		}
	}
	for _, s := range l.sites {
		given[s.pointer] = s
	}
	contents := map[*site]siteSet{}
	for changed := true; changed; {
		changed = false
		for v := range l.f.Instructions {
			switch {
			case v.Op == ir.OpStore && v.Args[0].Type == ir.Ptr:
				for holder := range t.of[v.Args[1]] {
					changed = addAll(contents, holder, t.of[v.Args[0]]) || changed
				}
			case v.Type == ir.Ptr:
				changed = addAll(t.of, v, t.flowInto(v, given[v], contents)) || changed
			}
		}
	}
	for holder, held := range contents {
		for s := range held {
			addAll(t.holders, s, siteSet{holder: true})
		}
	}
	return t
}

// flowInto returns the targets that v has by its operands.
func (t *targets) flowInto(v *ir.Value, given *site, contents map[*site]siteSet) siteSet {
	found := siteSet{}
	switch {
	case given != nil:
		found[given] = true
	case v.Op == ir.OpArgs:
		found[t.block] = true
	case v.Op == ir.OpLoad:
		for holder := range t.of[v.Args[0]] {
			if holder.isLocal() {
				maps.Copy(found, contents[holder])
			} else {
				found[t.outside] = true
			}
		}
	default:
		for _, arg := range v.Args {
			maps.Copy(found, t.of[arg])
		}
	}
	return found
}

func addAll[K comparable](sets map[K]siteSet, key K, more siteSet) (grew bool) {
	if sets[key] == nil {
		sets[key] = siteSet{}
	}
	before := len(sets[key])
	maps.Copy(sets[key], more)
	return len(sets[key]) > before
}

// reachesGo reports whether a pointer may point into Go's memory, the block aside.
func (t *targets) reachesGo(pointer *ir.Value) bool {
	for s := range t.of[pointer] {
		if s != t.block && !s.isLocal() {
			return true
		}
	}
	return false
}

// reachesMade reports whether a pointer may point into memory that the call makes.
func (t *targets) reachesMade(pointer *ir.Value) bool {
	for s := range t.of[pointer] {
		if s.pointer != nil {
			return true
		}
	}
	return false
}

// emptyAddress stands in for the pointer of an empty slice. It is not nil, and the
// collector knows that no object lies there.
const emptyAddress = 1 << 16

// guardPointerStores makes the stores of pointers that Go will see safe for its
// collector: they get a write barrier, and none points just past its array.
func (l *lowerer) guardPointerStores(t *targets) {
	l.f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpStore || v.Args[0].Type != ir.Ptr {
			return v
		}
		stored, address := v.Args[0], v.Args[1]
		if t.reachesGo(address) {
			v.Op = ir.OpStorePointer
		}
		if v.Op == ir.OpStorePointer || t.of[stored][t.parameter] {
			l.block.StoresPointers = true
		}
		seen := v.Op == ir.OpStorePointer || t.of[address][t.block]
		if capacity := l.accesses[v].capacity; capacity != nil && seen && !stored.IsConst() {
			null := ir.Zero(ir.Ptr)
			empty := b.And(b.ICmp(ir.EQ, capacity.Args[0], i64(0)), b.ICmp(ir.NE, stored, null))
			v.Args[0] = b.Select(empty, b.GEP(ir.I8, null, i64(emptyAddress)), stored)
		}
		return v
	})
}
