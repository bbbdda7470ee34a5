package legalize

import (
	"slices"

	"github.com/quern/quern/ir"
)

// A laneSource is where one lane can be found. Without a piece, the lane is free.
type laneSource struct {
	piece *ir.Value
	lane  int
}

func (s *splitter) whole(v *ir.Value) *ir.Value { return s.lanes(v, 0, v.Type.Lanes()) }

// lanes returns n lanes of v, from lane first on, as one legal value.
func (s *splitter) lanes(v *ir.Value, first, n int) *ir.Value {
	if !v.Type.IsVector() {
		if parts := s.partsOf(v); parts != nil {
			return parts[0]
		}
		return v
	}
	switch {
	case isConstant(v) && n == v.Type.Len && n > 1:
		return v
	case v.Op == ir.OpAggregate:
		return constantVector(vectorOf(v.Type.Elem, n), func(i int) uint64 { return v.Args[first+i].Bits })
	case isConstant(v):
		return ir.ConstBits(vectorOf(v.Type.Elem, n), v.Bits)
	}
	if at := s.locate(v, first); at.lane == 0 && at.piece.Type.Lanes() == n {
		return at.piece
	}
	if v.Op == ir.OpSplat || v.Op == ir.OpFirstLanes {
		return s.piece(v, first, n)
	}
	sources := make([]laneSource, n)
	for i := range sources {
		sources[i] = s.locate(v, first+i)
	}
	return s.assemble(v.Type.Elem, sources)
}

func (s *splitter) locate(v *ir.Value, lane int) laneSource {
	parts := s.partsOf(v)
	switch {
	case isConstant(v):
		return laneSource{s.lane(v, lane), 0}
	case parts == nil:
		return laneSource{v, lane}
	}
	step := parts[0].Type.Lanes()
	i := lane / step
	for lane -= i * step; lane >= parts[i].Type.Lanes(); i++ {
		lane -= parts[i].Type.Lanes()
	}
	if isConstant(parts[i]) {
		return laneSource{s.lane(parts[i], lane), 0}
	}
	return laneSource{parts[i], lane}
}

func (s *splitter) shufflePiece(v *ir.Value, first, n int) *ir.Value {
	sources, each := make([]laneSource, n), v.Args[0].Type.Len
	for i, lane := range v.Indices[first : first+n] {
		if lane >= 0 {
			sources[i] = s.locate(v.Args[lane/each], lane%each)
		}
	}
	return s.assemble(v.Type.Elem, sources)
}

// assemble builds a legal value from lanes of pieces, with few shuffles.
func (s *splitter) assemble(elem *ir.Type, sources []laneSource) *ir.Value {
	n := len(sources)
	t := vectorOf(elem, n)
	poolConstants(t, sources)
	var used []*ir.Value
	widest, inPlace := 0, true
	for i, source := range sources {
		if source.piece != nil && !slices.Contains(used, source.piece) {
			used = append(used, source.piece)
			widest = max(widest, source.piece.Type.Lanes())
		}
		inPlace = inPlace && (source.piece == nil || source.lane == i)
	}
	switch {
	case len(used) == 0:
		return ir.Zero(t)
	case n == 1:
		return s.lane(used[0], sources[0].lane)
	case len(used) == 1 && widest == 1:
		return s.Splat(used[0], n)
	case len(used) == 1 && widest == n && inPlace:
		return used[0]
	case len(used) > 2 && widest > 1 && widest < n && !slices.ContainsFunc(used, isScalar):
		return s.concat(s.assemble(elem, sources[:n/2]), s.assemble(elem, sources[n/2:]))
	}
	var result *ir.Value
	for len(used) > 0 {
		x := used[0]
		used = used[1:]
		switch {
		case isScalar(x):
			result = s.insertAll(result, x, sources)
			continue
		case result == nil && len(used) > 0 && used[0].Type == x.Type:
			result, used = s.pick(x, used[0], sources), used[1:]
		case result == nil:
			result = s.pick(x, x, sources)
		case x.Type != t:
			x = s.pick(x, x, sources)
			fallthrough
		default:
			result = s.pick(result, x, sources)
		}
	}
	return result
}

func isScalar(v *ir.Value) bool { return !v.Type.IsVector() }

// poolConstants makes the constant lanes come from one vector of type t.
func poolConstants(t *ir.Type, sources []laneSource) {
	constant := func(source laneSource) bool { return source.piece != nil && isConstant(source.piece) }
	first := slices.IndexFunc(sources, constant)
	if first < 0 {
		return
	}
	pool := constantVector(t, func(i int) uint64 {
		if !constant(sources[i]) {
			i = first
		}
		return constantPart(sources[i].piece, sources[i].lane, t.Scalar()).Bits
	})
	for i, source := range sources {
		if constant(source) {
			sources[i] = laneSource{pool, i}
		}
	}
}

// pick shuffles the lanes that come from x or y into place, and makes the result their source.
func (s *splitter) pick(x, y *ir.Value, sources []laneSource) *ir.Value {
	indices := make([]int, len(sources))
	result := s.Shuffle(x, y, indices...)
	for i, source := range sources {
		switch source.piece {
		case x:
			indices[i] = source.lane
		case y:
			indices[i] = x.Type.Len + source.lane
		default:
			indices[i] = -1
			continue
		}
		sources[i] = laneSource{result, i}
	}
	return result
}

// insertAll puts the scalar x into its lanes of vector, which may be nil, and
// makes the result the source of all that it holds.
func (s *splitter) insertAll(vector, x *ir.Value, sources []laneSource) *ir.Value {
	result := vector
	for i, source := range sources {
		switch {
		case source.piece != x:
		case vector == nil && result == nil:
			result = s.Splat(x, len(sources))
		case vector != nil:
			result = s.InsertElement(result, x, index(i))
		}
	}
	for i, source := range sources {
		if source.piece == x || vector != nil && source.piece == vector {
			sources[i] = laneSource{result, i}
		}
	}
	return result
}
