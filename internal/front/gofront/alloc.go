package gofront

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// maxAllocaBytes is the size up to which a slice of constant length is made like a
// local array, which the optimizer can keep in registers.
const maxAllocaBytes = 4096

// A site is a place in the code that makes memory: a local array, a variable whose
// address is taken, a literal, or a call of make, new or append.
type site struct {
	// inGo says that Go makes it, as it outlives the call or an iteration, or holds pointers
	// that the collector must see. Otherwise the code gets the same memory each time.
	inGo    bool
	name    string // of the variable, if it is one
	pointer *ir.Value
	block   *ir.Block
	// reused says that one piece of memory must do for all iterations.
	reused bool
	frame  *frame
	at     ast.Node
}

func (l *lowerer) newSite(name string) *site {
	s := &site{name: name, block: l.b.Block(), frame: l.frame, at: l.frame.at}
	if len(l.sites) < len(l.madeInGo) {
		s.inGo = l.madeInGo[len(l.sites)]
	}
	l.sites = append(l.sites, s)
	return s
}

// allocate returns room with any contents for count elements, or for one if count is nil.
func (l *lowerer) allocate(elem types.Type, count *ir.Value, name string) *ir.Value {
	s := l.newSite(name)
	switch {
	case s.inGo:
		n := "1"
		if count != nil {
			n = l.send(scalarValue(types.Typ[types.Int], count))
		}
		t := types.NewSlice(elem)
		l.madeByGo(s, t, fmt.Sprintf("make(%s, %s)", l.typeText(t), n))
	case count == nil:
		s.pointer = l.entry.Alloca(l.memoryType(elem)).Named(name)
	case count.IsConst() && count.Bits <= maxAllocaBytes && count.Int()*l.sizeOf(elem) <= maxAllocaBytes:
		s.pointer = l.entry.Alloca(ir.Array(l.memoryType(elem), max(int(count.Int()), 1)))
	default:
		s.pointer = l.b.Emit(ir.OpScratch, ir.Ptr, l.bytes(elem, count))
	}
	return s.pointer
}

func (l *lowerer) allocateZeroed(elem types.Type, count *ir.Value) *ir.Value {
	first := l.allocate(elem, count, "")
	if count == nil {
		count = i64(1)
	}
	switch {
	case l.sites[len(l.sites)-1].inGo:
	case first.Op == ir.OpAlloca && l.loops == 0:
	default:
		l.accesses[l.zeroBytes(first, l.bytes(elem, count))] = access{}
	}
	return first
}

// grow returns a copy of a full slice with room for count more elements.
func (l *lowerer) grow(slice value, count *ir.Value) value {
	s := l.newSite("")
	s.inGo = true
	t := types.NewSlice(l.elemOf(slice.typ))
	grown := l.madeByGo(s, t, fmt.Sprintf("append(%s, make(%s, %s)...)",
		l.send(value{t, slice.parts}), l.typeText(t), l.send(scalarValue(types.Typ[types.Int], count))))
	l.growths[l.lastCallback] = true
	return grown
}

// madeByGo returns the new slice that a Go expression makes for a site.
func (l *lowerer) madeByGo(s *site, t types.Type, expression string) value {
	slice := l.receive(t, expression)
	s.pointer = slice.parts[0]
	return slice
}

// placeSites returns which sites Go has to make, and whether it does.
func (l *lowerer) placeSites(loops *cfg.Forest, t *targets) (inGo []bool, settled bool) {
	carried := map[*site]bool{} // into later iterations
	for _, s := range l.sites {
		for loop := loops.Of(s.block); loop != nil; loop = loop.Parent {
			carried[s] = carried[s] || slices.ContainsFunc(loop.Header.Phis(), func(phi *ir.Value) bool { return t.of[phi][s] })
		}
	}
	settled = true
	for _, s := range l.sites {
		need, loop := s.inGo || carried[s] || t.holdsMortal(s), loops.Of(s.block)
		for holder := range t.holders[s] {
			// Memory that is made again in the same iteration can be forgotten with it.
			alike := holder.isLocal() && (loop == nil || loop.Contains(holder.block) && !carried[holder])
			need = need || !alike
		}
		if need && s.reused {
			l.frame = s.frame
			panic(l.refuseAt(s.at, "keeps a pointer to or in the loop variable %s", s.name))
		}
		inGo, settled = append(inGo, need), settled && need == s.inGo
	}
	return inGo, settled
}

// isLocal reports whether s is memory that only the generated code knows.
func (s *site) isLocal() bool { return s.pointer != nil && !s.inGo }
