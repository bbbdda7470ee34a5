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
	// contents is the other way round.
	contents map[*site]siteSet
	// The stand-ins for memory that the kernel does not make.
	block     *site // the block of arguments
	parameter *site // what the parameters point to directly
	received  *site // what callbacks give, and what that points to
	outside   *site // anything else of Go's
	// overwrites says that the kernel stores pointers in memory that it was given.
	overwrites bool
}

// findTargets follows pointers through the function, without regard to order.
func (l *lowerer) findTargets() *targets {
	t := &targets{of: map[*ir.Value]siteSet{}, holders: map[*site]siteSet{}, block: &site{}, parameter: &site{}, received: &site{}, outside: &site{}}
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
	t.contents = contents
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
	for v := range l.f.Instructions {
		if t.isPointerStore(v) && (t.of[v.Args[1]][t.parameter] || t.of[v.Args[1]][t.outside]) {
			t.overwrites = true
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
			switch {
			case holder.isLocal():
				maps.Copy(found, contents[holder])
			case holder == t.parameter || holder == t.outside || v.Block == v.Block.Func.Entry():
				found[t.outside] = true
			default:
				found[t.received], found[t.outside] = true, true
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

// isMortal reports whether the collector could free memory of s while the kernel runs.
func (t *targets) isMortal(s *site) bool {
	return s.inGo || s == t.received || s == t.outside && t.overwrites
}

func (t *targets) anyMortal(sites siteSet) bool {
	for s := range sites {
		if t.isMortal(s) {
			return true
		}
	}
	return false
}

// mayDie reports whether v may be the last pointer to what it points to. The block keeps the inputs.
func (t *targets) mayDie(v *ir.Value) bool {
	return t.anyMortal(t.of[v]) && v.Block != v.Block.Func.Entry()
}

func (t *targets) holdsMortal(s *site) bool { return t.anyMortal(t.contents[s]) }
