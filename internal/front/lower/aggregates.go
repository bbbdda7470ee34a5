package lower

import (
	"slices"

	"github.com/quern/quern/ir"
)

// maxLeaves is the most scalars and vectors that an array or struct is split into.
// A larger one lives in memory.
const maxLeaves = 64

// A leafCounter counts the scalars and vectors in types, up to just past maxLeaves.
// An empty array or struct counts as one, so that many of them are large too.
type leafCounter map[*ir.Type]int

func (c leafCounter) count(t *ir.Type) int {
	if !t.IsAggregate() {
		return 1
	}
	n, known := c[t]
	if !known {
		for i := 0; i < t.NumParts() && n <= maxLeaves; i++ {
			n += c.count(t.Part(i))
		}
		n = max(n, 1)
		c[t] = n
	}
	return n
}

// eachLeaf visits the scalars and vectors in t with their byte offsets.
func eachLeaf(t *ir.Type, offset int, visit func(leaf *ir.Type, offset int)) {
	if !t.IsAggregate() {
		visit(t, offset)
		return
	}
	for i := range t.NumParts() {
		eachLeaf(t.Part(i), offset+partOffset(t, i), visit)
	}
}

func partOffset(t *ir.Type, i int) int {
	if t.Kind == ir.StructKind {
		return t.Offset(i)
	}
	return i * t.Elem.Size()
}

func leafTypes(t *ir.Type) []*ir.Type {
	var types []*ir.Type
	eachLeaf(t, 0, func(leaf *ir.Type, _ int) { types = append(types, leaf) })
	return types
}

// leafRange returns which of t's leaves make up the part that the indices name.
func leafRange(t *ir.Type, indices []int) (start, end int) {
	for _, index := range indices {
		for i := range index {
			start += len(leafTypes(t.Part(i)))
		}
		t = t.Part(index)
	}
	return start, start + len(leafTypes(t))
}

// splitAggregates replaces each array or struct value by its leaves.
func splitAggregates(f *ir.Function) error {
	s := &splitter{splits: (*ir.Type).IsAggregate, partTypes: leafTypes, constant: constantLeaves, rewrite: rewriteAggregate}
	return s.run(f)
}

func constantLeaves(s *splitter, c *ir.Value) ([]*ir.Value, bool) {
	var leaves []*ir.Value
	for _, part := range c.Args {
		leaves = append(leaves, s.of(part)...)
	}
	return leaves, c.Op == ir.OpAggregate
}

func rewriteAggregate(s *splitter, v *ir.Value) (parts []*ir.Value, ok bool) {
	switch v.Op {
	case ir.OpExtractValue:
		start, end := leafRange(v.Args[0].Type, v.Indices)
		parts = s.of(v.Args[0])[start:end]
	case ir.OpInsertValue:
		start, _ := leafRange(v.Type, v.Indices)
		parts = slices.Clone(s.of(v.Args[0]))
		copy(parts[start:], s.of(v.Args[1]))
	case ir.OpLoad:
		eachLeaf(v.Type, 0, func(leaf *ir.Type, offset int) {
			parts = append(parts, s.Load(leaf, byteOffset(s.Builder, v.Args[0], offset)))
		})
	case ir.OpStore:
		leaves := s.of(v.Args[0])
		eachLeaf(v.Args[0].Type, 0, func(_ *ir.Type, offset int) {
			s.Store(leaves[0], byteOffset(s.Builder, v.Args[1], offset))
			leaves = leaves[1:]
		})
	default:
		return nil, false
	}
	return parts, true
}

// bufferLargeAggregates gives each large array or struct value a local variable
// of its own, which it fills each time it is computed. Its one part is the address.
func bufferLargeAggregates(f *ir.Function) error {
	leaves := leafCounter{}
	s := &splitter{
		splits:    func(t *ir.Type) bool { return leaves.count(t) > maxLeaves },
		partTypes: func(*ir.Type) []*ir.Type { return []*ir.Type{ir.Ptr} },
		constant:  func(*splitter, *ir.Value) ([]*ir.Value, bool) { return nil, false }, // see buffer
		rewrite:   rewriteLargeAggregate,
	}
	return s.run(f)
}

func rewriteLargeAggregate(s *splitter, v *ir.Value) ([]*ir.Value, bool) {
	switch v.Op {
	case ir.OpStore:
		s.write(s.Builder, v.Args[0], v.Args[1])
		return nil, true
	case ir.OpLoad:
		return one(s.read(v.Type, v.Args[0]))
	case ir.OpFreeze:
		return one(s.read(v.Type, s.buffer(v.Args[0])))
	case ir.OpSelect:
		return one(s.read(v.Type, s.Select(v.Args[0], s.buffer(v.Args[1]), s.buffer(v.Args[2]))))
	case ir.OpExtractValue:
		return one(s.read(v.Type, s.partAddress(s.buffer(v.Args[0]), v)))
	case ir.OpInsertValue:
		changed := s.read(v.Type, s.buffer(v.Args[0]))
		s.write(s.Builder, v.Args[1], s.partAddress(changed, v))
		return one(changed)
	case ir.OpPhi:
		// Through an inbox, as phis may exchange their values.
		inbox := s.entry.Alloca(v.Type)
		s.pending = append(s.pending, func() {
			for i, arg := range v.Args {
				s.write(ir.NewBuilder(v.Blocks[i]), arg, inbox)
			}
		})
		return one(s.read(v.Type, inbox))
	}
	return nil, false
}

func (s *splitter) partAddress(whole, v *ir.Value) *ir.Value {
	t, offset := v.Args[0].Type, 0
	for _, i := range v.Indices {
		t, offset = t.Part(i), offset+partOffset(t, i)
	}
	return byteOffset(s.Builder, whole, offset)
}

// buffer returns the address of a large value.
func (s *splitter) buffer(v *ir.Value) *ir.Value {
	if v.ID != 0 {
		return s.of(v)[0]
	}
	local := s.entry.Alloca(v.Type)
	s.write(s.entry, v, local)
	return local
}

// read returns the t at an address, or a buffer with a copy of it if it is large.
func (s *splitter) read(t *ir.Type, from *ir.Value) *ir.Value {
	if !s.splits(t) {
		return s.Load(t, from)
	}
	local := s.entry.Alloca(t)
	s.Emit(ir.OpMemMove, ir.Void, local, from, i64(t.Size()))
	return local
}

func (s *splitter) write(b *ir.Builder, v, to *ir.Value) {
	switch {
	case !s.splits(v.Type):
		b.Store(v, to)
	case v.ID != 0:
		b.Emit(ir.OpMemMove, ir.Void, to, s.of(v)[0], i64(v.Type.Size()))
	case v.Op == ir.OpAggregate:
		for i, part := range v.Args {
			s.write(b, part, byteOffset(b, to, partOffset(v.Type, i)))
		}
	default:
		b.Emit(ir.OpMemSet, ir.Void, to, ir.Zero(ir.I8), i64(v.Type.Size()))
	}
}
