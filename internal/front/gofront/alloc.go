package gofront

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// maxAllocaBytes is the size up to which a slice of constant length is made like a
// local array, which the optimizer can keep in registers.
const maxAllocaBytes = 4096

// A site is a place in the code that makes memory: a local array, a variable whose
// address is taken, a literal, or a call of make, new or append.
type site struct {
	placement
	name    string // of the variable, if it is one
	pointer *ir.Value
	block   *ir.Block
	// live holds the stores that tell Go which earlier memory from here is still in use.
	live []*ir.Value
	// reused says that one piece of memory must do for all iterations.
	reused bool
	frame  *frame
	at     ast.Node
}

// A placement says who makes a site's memory. By default the generated code does,
// and each time it gets the same memory again.
type placement struct {
	// inGo says that Go does, as the memory outlives the call or an iteration.
	inGo bool
	// carried is the number of pointers that may take it into later iterations.
	// Go frees what none of them points to.
	carried int
	// kept says that a pointer to it is stored, so that all of it lives until the call ends.
	kept bool
}

func (l *lowerer) newSite(name string) *site {
	s := &site{name: name, block: l.b.Block(), frame: l.frame, at: l.frame.at}
	if len(l.sites) < len(l.plan) {
		s.placement = l.plan[len(l.sites)]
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
	return l.madeByGo(s, t, fmt.Sprintf("append(%s, make(%s, %s)...)",
		l.send(value{t, slice.parts}), l.typeText(t), l.send(scalarValue(types.Typ[types.Int], count))))
}

// madeByGo returns the new slice that a Go expression makes for a site.
func (l *lowerer) madeByGo(s *site, t types.Type, expression string) value {
	switch {
	case s.kept:
		expression = fmt.Sprintf("%s(&%s, %s)", l.twinFunc("Keep"), l.keeper(), expression)
	case s.carried > 0:
		args := []string{"&" + l.keeper(), expression}
		for range s.carried {
			slot := l.newSlot(types.Typ[types.Uintptr])
			s.live = append(s.live, l.b.Store(i64(0), l.fieldPlace(slot).address))
			args = append(args, l.fieldText(slot))
		}
		expression = fmt.Sprintf("%s(%s)", l.twinFunc("Recycle"), strings.Join(args, ", "))
	}
	slice := l.receiveOnce(t, expression)
	s.pointer = slice.parts[0]
	return slice
}

// placeSites returns the placements that the sites need, and whether they have them.
func (l *lowerer) placeSites(loops *cfg.Forest, t *targets) (plan []placement, settled bool) {
	carriers := map[*site][]*ir.Value{}
	for _, s := range l.sites {
		for loop := loops.Of(s.block); loop != nil; loop = loop.Parent {
			for _, phi := range loop.Header.Phis() {
				if t.of[phi][s] {
					carriers[s] = append(carriers[s], phi)
				}
			}
		}
	}
	settled = true
	for _, s := range l.sites {
		need, loop := s.placement, loops.Of(s.block)
		need.carried = max(need.carried, len(carriers[s]))
		for holder := range t.holders[s] {
			// Memory that is made again in the same iteration can be forgotten with it.
			alike := holder.isLocal() && (loop == nil || loop.Contains(holder.block) && carriers[holder] == nil)
			need.inGo = need.inGo || !alike
			need.kept = need.kept || !alike && loop != nil && holder != t.block
		}
		need.inGo = need.inGo || need.carried > 0
		if need.inGo && s.reused {
			l.frame = s.frame
			panic(l.refuseAt(s.at, "a pointer to the loop variable %s outlives its iteration; copy it to a variable inside the loop, and point to that", s.name))
		}
		plan, settled = append(plan, need), settled && need == s.placement
	}
	for _, s := range l.sites {
		for i, store := range s.live[:min(len(s.live), len(carriers[s]))] {
			address := l.f.NewValue(ir.OpPtrToInt, ir.I64, carriers[s][i])
			address.Block, store.Args[0] = store.Block, address
			store.Block.Values = slices.Insert(store.Block.Values, slices.Index(store.Block.Values, store), address)
		}
	}
	return plan, settled
}

// isLocal reports whether s is memory that only the generated code knows.
func (s *site) isLocal() bool { return s.pointer != nil && !s.inGo }
