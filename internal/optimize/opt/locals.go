package opt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quern/quern/ir"
)

// A local is an alloca, and the way it is used.
type local struct {
	alloca  *ir.Value
	typ     *ir.Type
	slots   []*slot  // by offset
	cleared [][2]int // the start and end of each memset
	writers []*ir.Block
	// stuck says that it must stay in memory: its address escapes or varies, or its parts overlap.
	stuck bool
}

// A slot is a part of a local that is read and written whole.
type slot struct {
	offset int
	typ    *ir.Type
	value  *ir.Value // at the point that promotion has reached
}

func (s *slot) end() int { return s.offset + s.typ.StoreSize() }

// A place is a constant offset into a local.
type place struct {
	local  *local
	offset int
}

// maxSlots is far more than there are registers.
const maxSlots = 256

type locals struct {
	f      *ir.Function
	all    []*local
	places byValue[place]
	wholes []*ir.Value // copies, and loads and stores of arrays and structs
}

func (l *local) isPromotable() bool { return !l.stuck }

// findLocals needs f's blocks in an order where definitions precede uses.
func findLocals(f *ir.Function) *locals {
	ls := &locals{f: f}
	for v := range f.Instructions {
		switch {
		case v.Op == ir.OpAlloca && len(v.Args) == 0:
			ls.add(v, v.Elem)
		case v.Op == ir.OpAlloca && v.Args[0].IsConst() && v.Args[0].Bits <= maxSlots:
			ls.add(v, ir.Array(v.Elem, int(v.Args[0].Bits)))
		case v.Op == ir.OpBitcast && v.Type.IsPointer():
			ls.places.set(v, ls.places.get(v.Args[0]))
		case isConstGEP(v) && v.Type.IsPointer():
			at := ls.places.get(v.Args[0])
			ls.places.set(v, place{at.local, at.offset + int(gepSteps(v, nil))})
		}
	}
	for v := range f.Instructions {
		for i, arg := range v.Args {
			if at := ls.places.get(arg); at.local != nil && !at.local.stuck && !ls.noteUse(v, i, at) {
				at.local.stuck = true
			}
		}
	}
	for _, l := range ls.all {
		for _, span := range l.cleared {
			l.stuck = l.stuck || l.cuts(span[0]) || l.cuts(span[1])
		}
	}
	return ls
}

func (ls *locals) add(alloca *ir.Value, t *ir.Type) {
	l := &local{alloca: alloca, typ: t}
	ls.all = append(ls.all, l)
	ls.places.set(alloca, place{local: l})
}

// noteUse records that operand i of v is a place, and reports whether promotion can deal with that.
func (ls *locals) noteUse(v *ir.Value, i int, at place) bool {
	l := at.local
	if v.Op.WritesMemory() && (len(l.writers) == 0 || l.writers[len(l.writers)-1] != v.Block) {
		l.writers = append(l.writers, v.Block)
	}
	switch {
	case isVolatile(ls.f, v):
		return false
	case v.Op == ir.OpGEP || v.Op == ir.OpBitcast:
		return ls.places.get(v).local == l
	case v.Op == ir.OpLoad:
		return ls.noteAccess(v, at, v.Type)
	case v.Op == ir.OpStore:
		return i == 1 && ls.noteAccess(v, at, v.Args[0].Type)
	case v.Op == ir.OpMemSet && v.Args[1].IsInt(0) && at.holdsBytes(v.Args[2]):
		l.cleared = append(l.cleared, [2]int{at.offset, at.offset + int(v.Args[2].Int())})
		return true
	case v.Op == ir.OpMemMove && at.holdsBytes(v.Args[2]):
		ls.wholes = append(ls.wholes, v)
		// Where a copy can panic, it must do so before it writes anything.
		other := ls.places.get(v.Args[1-i])
		return (ls.f.Trusted || other.local != nil && other.holdsBytes(v.Args[2])) && at.pieces(int(v.Args[2].Int())) != nil
	}
	return isLifetimeMarker(v)
}

func isLifetimeMarker(v *ir.Value) bool {
	return v.Op == ir.OpCall && v.Args[0].Op == ir.OpFunc && strings.HasPrefix(v.Args[0].Func.Name, "llvm.lifetime.")
}

func (ls *locals) noteAccess(v *ir.Value, at place, t *ir.Type) bool {
	l := at.local
	if !at.holds(t.StoreSize()) {
		return false
	}
	if isComposite(t) {
		ls.wholes = append(ls.wholes, v)
		return partsOf(t) != nil
	}
	i, known := at.find()
	if known {
		return canReinterpret(l.slots[i].typ, t)
	}
	s := &slot{offset: at.offset, typ: t}
	if len(l.slots) == maxSlots || i > 0 && l.slots[i-1].end() > s.offset || i < len(l.slots) && s.end() > l.slots[i].offset {
		return false
	}
	l.slots = slices.Insert(l.slots, i, s)
	return true
}

func canReinterpret(a, b *ir.Type) bool {
	if a.IsPointer() && b.IsPointer() {
		return a.AddrSpace == b.AddrSpace
	}
	return a == b || isNumeric(a) && isNumeric(b) && a.Lanes()*a.Scalar().Bits == b.Lanes()*b.Scalar().Bits
}

func (at place) holds(size int) bool {
	return at.offset >= 0 && size >= 0 && at.offset <= at.local.typ.Size()-size
}

func (at place) holdsBytes(size *ir.Value) bool { return size.IsConst() && at.holds(int(size.Int())) }

func (at place) find() (int, bool) {
	return slices.BinarySearchFunc(at.local.slots, at.offset, func(s *slot, offset int) int { return cmp.Compare(s.offset, offset) })
}

func (at place) slot() *slot {
	i, _ := at.find()
	return at.local.slots[i]
}

// cuts reports whether an offset lies inside a slot.
func (l *local) cuts(offset int) bool {
	i, _ := place{l, offset}.find()
	return i > 0 && l.slots[i-1].end() > offset
}
