package opt

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// A stream is an address that moves by the same stride in each iteration of an
// innermost loop. References that lie a constant distance apart share one.
type stream struct {
	address            // as the loop's body sees it
	start      address // in the first iteration
	stride     poly.Poly
	references []*reference

	// The loop finds it at base + index*scale, where index may be nil.
	base, index *ir.Value
	scale       int64
	made        *ir.Value // that sum, in the block that last used it
}

func (s *stream) pointerIn(b *ir.Builder) *ir.Value {
	if s.index == nil {
		return s.base
	}
	if s.made == nil || s.made.Block != b.Block() {
		s.made = b.GEP(elementOf(s.scale), s.base, s.index)
	}
	return s.made
}

// A streamPlanner chooses the registers through which one loop reaches its streams.
type streamPlanner struct {
	*reducer
	loop    *cfg.Loop
	before  *ir.Builder // in the preheader
	streams []*stream
	indices []register // that step from zero
	gaps    []register // that hold the distance between two streams
}

// A register holds, or steps by, a polynomial.
type register struct {
	amount poly.Poly
	value  *ir.Value
}

// maxStreams bounds the time spent on a loop that could not keep them in registers anyway.
const maxStreams = 128

func (r *reducer) makeStreams(l *cfg.Loop, references [][]reference) {
	p := &streamPlanner{reducer: r, loop: l, before: builderAt(l.Preheader(), l.Header.Terminator().Pos)}
	r.recent = r.recent[:0]
	for _, b := range l.Blocks {
		for i := range references[b.ID] {
			p.add(&references[b.ID][i])
		}
	}
	for _, s := range p.streams {
		s.anchor()
	}
	if len(p.streams) > p.spareRegisters() {
		p.shareRows()
	}
	for _, s := range p.streams {
		if s.base == nil {
			p.assign(s)
		}
	}
}

func (p *streamPlanner) add(ref *reference) {
	i := slices.IndexFunc(p.streams, func(s *stream) bool { return s.equals(ref.address) })
	if i < 0 {
		s := p.streamOf(ref.address)
		if s == nil || len(p.streams) == maxStreams {
			return
		}
		i, p.streams = len(p.streams), append(p.streams, s)
	}
	ref.stream = p.streams[i]
	ref.stream.references = append(ref.stream.references, ref)
}

// streamOf returns nil for an address that stands still, or moves in other ways.
func (p *streamPlanner) streamOf(a address) *stream {
	s := &stream{address: a, start: a}
	if !isInvariant(p.loop, a.root) {
		c, ok := counterOf(p.loop, a.root)
		if !ok || c.step.Type != ir.I64 {
			return nil
		}
		s.start = p.addressOf(c.start)
		s.start.offset = s.start.offset.Add(a.offset)
		s.stride = p.polyOf(c.step, maxPolyDepth).Scale(int64(c.next.Elem.Size()))
	}
	for _, t := range a.offset {
		moving := false
		for _, atom := range t.Mono.Atoms() {
			if isInvariant(p.loop, p.value(atom)) {
				continue
			}
			c, ok := counterOf(p.loop, p.value(atom))
			if !ok || moving {
				return nil
			}
			moving = true
			s.stride = s.stride.Add(poly.Poly{t}.Coef(atom).Mul(p.polyOf(c.step, maxPolyDepth)))
			s.start.offset = s.start.offset.Substitute(atom, p.polyOf(c.start, maxPolyDepth))
		}
	}
	if len(s.stride) == 0 || s.stride.IsWild() || s.start.offset.Plus(1<<40).IsWild() {
		return nil
	}
	return s
}

// anchor moves the stream to its lowest reference, as some CPUs have few negative displacements.
func (s *stream) anchor() {
	lowest := s.references[0].displacement
	for _, ref := range s.references {
		lowest = min(lowest, ref.displacement)
	}
	start, offset := s.start.offset.Plus(lowest), s.offset.Plus(lowest)
	if start.IsWild() || offset.IsWild() {
		return
	}
	s.start.offset, s.offset = start, offset
	for _, ref := range s.references {
		ref.displacement -= lowest
	}
}

// spareRegisters estimates how many integer registers the loop can give to the bases of streams.
func (p *streamPlanner) spareRegisters() int {
	const counterBoundAndScratch = 3
	spare := p.cpu.ScalarRegs - counterBoundAndScratch
	var strides []poly.Poly
	for _, s := range p.streams {
		if !slices.ContainsFunc(strides, func(known poly.Poly) bool { return slices.Equal(known, s.stride) }) {
			strides = append(strides, s.stride)
			spare--
		}
	}
	for _, phi := range p.loop.Header.Phis()[min(1, len(p.loop.Header.Phis())):] {
		if phi.Type.IsInt() {
			spare--
		}
	}
	return spare
}

// assign gives a stream a register of its own. That is a fixed base if an index can
// be had for nothing or be shared, and otherwise a pointer that steps.
func (p *streamPlanner) assign(s *stream) {
	indexed := p.cpu.Has(target.IndexedAddress)
	if counter, scale, rest := p.counterIn(s); counter != nil && (indexed || s.isSingle(scale)) {
		s.base, s.index, s.scale = p.fixedBase(s, rest), counter, scale
		return
	}
	shares := func(other *stream) bool {
		_, ok := scaleBetween(s.stride, other.stride)
		return ok && other != s && other.base == nil
	}
	if s.index, s.scale = findScaled(p.indices, s.stride); s.index == nil && indexed && slices.ContainsFunc(p.streams, shares) {
		s.index, s.scale = p.stepping(ir.Zero(ir.I64), s.stride), 1
		p.indices = append(p.indices, register{s.stride, s.index})
	}
	if s.index != nil {
		s.base = p.fixedBase(s, s.start)
		return
	}
	s.base = p.stepping(p.pointer(p.before, s.start), s.stride)
}

// fixedBase computes an address before the loop. With an index, displacements are
// free, so the constant part goes there and streams of other loops can share the rest.
func (p *streamPlanner) fixedBase(s *stream, a address) *ir.Value {
	if p.cpu.Has(target.IndexedAddress) {
		var constant int64
		a.offset, constant = a.offset.SplitConst()
		for _, ref := range s.references {
			ref.displacement += constant
		}
	}
	return p.pointer(p.before, a)
}

// isSingle reports whether the stream is just one element of that size.
func (s *stream) isSingle(size int64) bool {
	return !slices.ContainsFunc(s.references, func(ref *reference) bool {
		a := accessOf(ref.user)
		return ref.displacement != 0 || a.size != size
	})
}

// counterIn splits a stream into a counter of the loop, scaled as an addressing mode can, and the rest.
func (p *streamPlanner) counterIn(s *stream) (counter *ir.Value, scale int64, rest address) {
	if !isInvariant(p.loop, s.root) {
		return nil, 0, rest
	}
	rest.root = s.root
	for _, t := range s.offset {
		switch atoms := t.Mono.Atoms(); {
		case !slices.ContainsFunc(atoms, func(a poly.Atom) bool { return !isInvariant(p.loop, p.value(a)) }):
			rest.offset = append(rest.offset, t)
		case counter != nil || len(atoms) > 1 || t.Coef != addressScale(poly.Poly{t}):
			return nil, 0, rest
		default:
			counter, scale = p.value(atoms[0]), t.Coef
		}
	}
	return counter, scale, rest
}

// stepping returns a phi that starts at a pointer or integer and grows by stride.
func (p *streamPlanner) stepping(start *ir.Value, stride poly.Poly) *ir.Value {
	latch, step := p.loop.Latches[0], p.integer(p.before, stride)
	phi, b := builderAt(p.loop.Header, p.before.Pos).Phi(start.Type), builderAt(latch, p.before.Pos)
	phi.AddIncoming(start, p.before.Block())
	if start.Type.IsPointer() {
		phi.AddIncoming(b.GEP(ir.I8, phi, step), latch)
	} else {
		phi.AddIncoming(b.Add(phi, step), latch)
	}
	return phi
}

// scaleBetween returns the scale of an addressing mode that makes multiple of unit.
func scaleBetween(unit, multiple poly.Poly) (int64, bool) {
	if len(unit) == 0 || len(unit) != len(multiple) {
		return 0, false
	}
	scale := multiple[0].Coef / unit[0].Coef
	same := func(u, m poly.Term) bool { return u.Mono == m.Mono && u.Coef*scale == m.Coef }
	return scale, scale > 0 && maxScale%scale == 0 && slices.EqualFunc(unit, multiple, same)
}

func findScaled(registers []register, want poly.Poly) (*ir.Value, int64) {
	for _, r := range registers {
		if scale, ok := scaleBetween(r.amount, want); ok {
			return r.value, scale
		}
	}
	return nil, 0
}

// shareRows serves the rows of one matrix with few registers: some pointers that
// step, and some gaps that are scaled and added to those. Fourteen rows take five.
func (p *streamPlanner) shareRows() {
	const minRows = 3
	for _, first := range p.streams {
		rows := slices.DeleteFunc(slices.Clone(p.streams), func(s *stream) bool {
			return s.base != nil || !sameOperand(s.start.root, first.start.root) || !slices.Equal(s.stride, first.stride)
		})
		if len(rows) < minRows {
			continue
		}
		var pointers []*stream
		gaps := 0
		for _, s := range rows {
			if slices.ContainsFunc(pointers, func(from *stream) bool { return p.reach(s, from) }) {
				continue
			}
			if n := len(pointers); n > gaps && p.addGap(s, pointers[n-1]) {
				gaps++
				continue
			}
			s.base = p.stepping(p.pointer(p.before, s.start), s.stride)
			pointers = append(pointers, s)
		}
	}
}

// reach places a stream at a known gap from another, if it is.
func (p *streamPlanner) reach(s, from *stream) bool {
	gap, constant := s.start.offset.Sub(from.start.offset).SplitConst()
	if s.index, s.scale = findScaled(p.gaps, gap); s.index == nil {
		return false
	}
	s.base = from.base
	for _, ref := range s.references {
		ref.displacement += constant
	}
	return true
}

func (p *streamPlanner) addGap(s, from *stream) bool {
	gap, _ := s.start.offset.Sub(from.start.offset).SplitConst()
	if len(gap) == 0 || gap.IsWild() {
		return false
	}
	p.gaps = append(p.gaps, register{gap, p.integer(p.before, gap)})
	return p.reach(s, from)
}
