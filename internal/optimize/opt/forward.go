package opt

import (
	"slices"

	"github.com/quern/quern/ir"
)

// A content is a value that a place in memory is known to hold.
type content struct {
	access
	value  *ir.Value
	stored bool // rather than loaded
}

// memory is what a sweep knows of memory. The knowledge does not cross into or
// out of a loop: that would tie together the statements of a nest, which the loop
// optimizer wants to take apart.
type memory struct {
	known []*content
	atEnd [][]*content // by block ID
}

// maxContents keeps the search through known contents short.
const maxContents = 48

func (m *memory) note(c *content) {
	if len(m.known) == maxContents {
		m.known = m.known[1:]
	}
	m.known = append(m.known, c)
}

func (m *memory) forget(written access) {
	m.known = slices.DeleteFunc(m.known, func(c *content) bool { return c.mayOverlap(&written) })
}

func (s *sweeper) noteWrite(v *ir.Value) {
	m := &s.memory
	forwards := v.Op == ir.OpStore && !isVolatile(s.f, v) && (s.stage == beforeLoops || !v.Args[0].Type.IsVector())
	if !forwards && len(m.known) == 0 {
		return
	}
	written := accessOf(v)
	m.forget(written)
	if forwards {
		m.note(&content{written, v.Args[0], true})
	}
}

// inheritContents starts b with what its dominator knew, less what may have been
// written on the way.
func (s *sweeper) inheritContents(b *ir.Block) {
	const maxBetween = 24
	g, l := s.loops.Graph, s.loops.Of(b)
	s.memory.known = nil
	idom := g.Idom(b)
	if idom == nil || s.loops.Of(idom) != l || len(s.memory.atEnd[idom.ID]) == 0 {
		return
	}
	between := []*ir.Block{b}
	for i := 0; i < len(between); i++ {
		for _, p := range g.Preds(between[i]) {
			if p == b || s.loops.Of(p) != l || len(between) > maxBetween {
				return
			}
			if p != idom && !slices.Contains(between, p) {
				between = append(between, p)
			}
		}
	}
	s.memory.known = slices.Clone(s.memory.atEnd[idom.ID])
	for _, w := range writesOf(between[1:]) {
		s.memory.forget(accessOf(w))
	}
}

func (s *sweeper) placeLoad(v *ir.Value) *ir.Value {
	// A load that feeds arithmetic on vectors or floats is free where it stands,
	// and the loop optimizer has counted on that for its registers.
	pinned := s.stage != beforeLoops && (v.Type.IsVector() || v.Type.IsFloat())
	if isUnchanging(s.f, v) && !pinned {
		if entry := tableEntry(v); entry != nil {
			return entry
		}
		return s.share(v)
	}
	if pinned && len(s.memory.known) == 0 {
		s.put(v, s.home(v))
		return v
	}
	read := accessOf(v)
	for _, c := range s.memory.known {
		if c.value.Type == v.Type && c.coincides(&read) && (c.stored || !pinned) {
			return c.value
		}
	}
	s.put(v, s.home(v))
	if !pinned {
		s.memory.note(&content{read, v, false})
	}
	return v
}

// tableEntry returns the number that a load reads from a constant table, or nil.
func tableEntry(load *ir.Value) *ir.Value {
	a := accessOf(load)
	if a.base.Op != ir.OpGlobal || a.base.Global.Init == nil || !a.isFixedWithin(a.base.Global.Type.Size()) {
		return nil
	}
	entry, offset := a.base.Global.Init, int(a.offset)
	for entry.Op == ir.OpAggregate && entry.Type.Kind == ir.ArrayKind {
		size := entry.Type.Elem.Size()
		if size == 0 {
			return nil
		}
		entry, offset = entry.Args[offset/size], offset%size
	}
	if offset == 0 && entry.IsConst() && entry.Type == load.Type {
		return entry
	}
	return nil
}
