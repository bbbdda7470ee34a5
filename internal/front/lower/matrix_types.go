package lower

import (
	"slices"

	"github.com/quern/quern/ir"
)

// matrixTypes maps types to their flat forms.
type matrixTypes struct {
	users  map[*ir.Type][]*ir.Type // of each type seen, the types that are built from it
	marked map[*ir.Type]bool       // those that lead to a matrix
	flat   map[*ir.Type]*ir.Type
}

func newMatrixTypes() *matrixTypes {
	return &matrixTypes{map[*ir.Type][]*ir.Type{}, map[*ir.Type]bool{}, map[*ir.Type]*ir.Type{}}
}

// mentions reports whether t holds or points to a matrix, at any depth.
func (m *matrixTypes) mentions(t *ir.Type) bool {
	if t == nil || t.Elem == nil && t.Fields == nil {
		return false
	}
	if _, seen := m.users[t]; !seen {
		m.users[t] = nil
		// Typed pointers make cycles, so an answer may come after its question.
		for _, part := range append(slices.Clip(t.Fields), t.Elem) {
			if m.mentions(part) || t.IsMatrix() {
				m.mark(t)
			} else if part != nil {
				m.users[part] = append(m.users[part], t)
			}
		}
	}
	return m.marked[t]
}

func (m *matrixTypes) mark(t *ir.Type) {
	if !m.marked[t] {
		m.marked[t] = true
		for _, user := range m.users[t] {
			m.mark(user)
		}
	}
}

// elementsOf returns the element type of a matrix or a nested array of matrices,
// and how many elements it has. For any other type it returns nil.
func elementsOf(t *ir.Type) (elem *ir.Type, n int) {
	n = 1
	for ; t != nil && t.Kind == ir.ArrayKind; t = t.Elem {
		n *= t.Len
	}
	if !t.IsMatrix() {
		return nil, 0
	}
	return t.Elem, n * t.Len
}

// inMemory returns the type without matrices that has t's layout.
func (m *matrixTypes) inMemory(t *ir.Type) *ir.Type {
	if !m.mentions(t) {
		return t
	}
	if flat, known := m.flat[t]; known {
		return flat
	}
	each := func(types []*ir.Type, change func(*ir.Type) *ir.Type) (changed []*ir.Type) {
		for _, t := range types {
			changed = append(changed, change(t))
		}
		return changed
	}
	var flat *ir.Type
	switch elem, n := elementsOf(t); {
	case elem != nil:
		flat = ir.Array(elem, n)
	case t.IsPointer():
		flat = ir.PointerTo(m.inMemory(t.Elem), t.AddrSpace)
	case t.IsVector():
		flat = ir.Vector(m.inMemory(t.Elem), t.Len)
	case t.Kind == ir.ArrayKind:
		flat = ir.Array(m.inMemory(t.Elem), t.Len)
	case t.Kind == ir.FuncKind:
		flat = ir.Signature(m.asValue(t.Elem), t.Variadic, each(t.Fields, m.asValue)...)
	case t.Name == "":
		flat = ir.Struct(t.Packed, each(t.Fields, m.inMemory)...)
	default:
		flat = ir.NamedStruct(t.Name)
		m.flat[t] = flat
		flat.Packed, flat.Fields = t.Packed, each(t.Fields, m.inMemory)
	}
	m.flat[t] = flat
	return flat
}

// asValue returns the type that a value of type t is given. A small matrix becomes
// one vector, so that a product is a few shuffles and multiply-adds.
func (m *matrixTypes) asValue(t *ir.Type) *ir.Type {
	if t.IsMatrix() && t.Len <= maxLeaves && t.Elem != ir.I1 && !isOddInt(t.Elem) {
		return ir.Vector(t.Elem, t.Len)
	}
	return m.inMemory(t)
}

// A path leads into a type, through indices that stay as they are and then into a
// run of elements.
type path struct {
	kept    int      // how many indices lie before the run
	run     *ir.Type // the matrix or nested array of them, or nil if the path meets none
	strides []int    // for each further index, how many elements it steps over
}

// follow walks into t; index gives each of the n indices, or -1 if it is not constant.
func follow(t *ir.Type, n int, index func(i int) int) path {
	var p path
	for ; ; p.kept++ {
		if elem, _ := elementsOf(t); elem != nil {
			p.run = t
			break
		}
		if p.kept == n {
			return p
		}
		t = t.Part(index(p.kept))
	}
	for i := p.kept; i < n; i++ {
		t = t.Part(index(i))
		_, stride := elementsOf(t)
		if stride == 0 {
			stride = t.Lanes() // of a row, an element, or the array of rows, whose index is 0
		}
		p.strides = append(p.strides, stride)
	}
	return p
}
