// Package nesttest makes small random loop nests whose every access can be listed, as
// a brute-force oracle for the stages of the loop optimizer.
package nesttest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// MaxDepth is the most loops around a statement.
const MaxDepth = 3

// The unknowns of a sum are the counters, from the outermost, and then these.
const (
	sizeN = MaxDepth + iota
	sizeM
	one
	unknowns
)

// A sum holds a coefficient for each unknown.
type sum [unknowns]int64

func (s sum) at(values sum) (total int64) {
	for i, coef := range s {
		total += coef * values[i]
	}
	return total
}

func (s sum) String() string {
	terms := []string{fmt.Sprint(s[one])}
	for i, name := range []string{"i", "j", "k", "n", "m"} {
		if s[i] != 0 {
			terms = append(terms, fmt.Sprintf("%d*%s", s[i], name))
		}
	}
	return strings.Join(terms, "+")
}

// An element is operand[row*Stride + column + Offset].
type element struct {
	operand     int
	row, column sum
}

// A node is a loop from lo up to hi if it has a body. Otherwise it sets to = 3*from[0] + from[1] + 1,
// unless it has a test that is negative.
type node struct {
	lo, hi sum
	body   []node

	test *sum
	from [2]element
	to   element
	site int // of from[0]; the other two follow
}

// A Program is one nest over two slices of int32.
type Program struct {
	root node
	// Sites counts its loads and stores.
	Sites int
}

// Random draws a program: perfect and imperfect nests, rectangles, triangles and constant
// counts, over matrices, their transposes, vectors and fixed elements.
func Random(r *rand.Rand) *Program {
	p := &Program{}
	p.root = p.loop(r, 0)
	return p
}

func (p *Program) loop(r *rand.Rand, depth int) (l node) {
	switch l.lo[one] = r.Int64N(2); {
	case depth > 0 && r.IntN(5) == 0:
		l.hi[r.IntN(depth)], l.hi[one] = 1, r.Int64N(2)
	case r.IntN(6) == 0:
		l.hi[one] = 3 + r.Int64N(4)
	default:
		l.hi[sizeN+r.IntN(2)], l.hi[one] = 1, -r.Int64N(2)
	}
	if depth > 0 && r.IntN(8) == 0 {
		l.lo[r.IntN(depth)] = 1
	}
	for range 1 + r.IntN(5)/3 {
		if depth+1 < MaxDepth && r.IntN(depth+3) < 2 {
			l.body = append(l.body, p.loop(r, depth+1))
			continue
		}
		s := node{from: [2]element{randomElement(r, depth), randomElement(r, depth)}, to: randomElement(r, depth), site: p.Sites}
		if p.Sites += 3; r.IntN(3) == 0 {
			s.from[0] = s.to
		}
		if r.IntN(6) == 0 {
			s.test = &sum{one: -1 - r.Int64N(2)}
			s.test[depth] = 1
		}
		l.body = append(l.body, s)
	}
	return l
}

func randomElement(r *rand.Rand, depth int) element {
	e := element{operand: r.IntN(2)}
	near := []int64{0, 0, 0, 0, 1, -1}
	if r.IntN(4) > 0 {
		e.row[r.IntN(depth+1)], e.row[one] = 1, near[r.IntN(len(near))]
	}
	switch e.column[one] = r.Int64N(3) / 2; r.IntN(10) {
	case 0:
	case 1:
		e.column[depth] = 2
	case 2:
		e.column[depth], e.column[sizeN] = -1, 1
	case 3, 4:
		e.column[r.IntN(depth+1)] = 1
	default:
		e.column[depth] = 1
	}
	return e
}

func (p *Program) String() string { return p.root.text(0) }

func (n node) text(depth int) string {
	indent, name := strings.Repeat("  ", depth), func(e element) string { return fmt.Sprintf("%c[%v][%v]", 'a'+e.operand, e.row, e.column) }
	if n.body == nil {
		return fmt.Sprintf("%s%s = f(%s, %s) unless negative: %v\n", indent, name(n.to), name(n.from[0]), name(n.from[1]), n.test)
	}
	text := fmt.Sprintf("%sfor %c from %v to %v\n", indent, 'i'+depth, n.lo, n.hi)
	for _, inner := range n.body {
		text += inner.text(depth + 1)
	}
	return text
}

// An Input is a program's block of arguments, and the memory that both operands lie in.
type Input struct {
	N, M, Stride, Offset int64
	Operands             [2][]int32
	Memory               []int32
	// Starts says where in Memory each operand starts.
	Starts [2]int64
}

func (in *Input) String() string {
	return fmt.Sprintf("n=%d m=%d stride=%d offset=%d, operands of %d and %d at %v", in.N, in.M, in.Stride, in.Offset, len(in.Operands[0]), len(in.Operands[1]), in.Starts)
}

// Clone returns a copy of the input with memory of its own.
func (in *Input) Clone() *Input {
	c := *in
	c.Memory = slices.Clone(in.Memory)
	for i, start := range in.Starts {
		c.Operands[i] = c.Memory[start:][:len(in.Operands[i])]
	}
	return &c
}

// An Event is one run of a load or store.
type Event struct {
	Site, Operand int
	Index         int64
	Writes        bool
	// Counters holds the values of the Depth loops around it.
	Counters [MaxDepth]int64
	Depth    int
}

// Trace lists all accesses in order, as if none were out of range.
func (p *Program) Trace(in *Input) (events []Event) {
	var run func(n node, depth int, values sum)
	run = func(n node, depth int, values sum) {
		if n.body != nil {
			for values[depth] = n.lo.at(values); values[depth] < n.hi.at(values); values[depth]++ {
				for _, inner := range n.body {
					run(inner, depth+1, values)
				}
			}
		} else if n.test == nil || n.test.at(values) >= 0 {
			for i, e := range []element{n.from[0], n.from[1], n.to} {
				index := e.row.at(values)*in.Stride + e.column.at(values) + in.Offset
				events = append(events, Event{n.site + i, e.operand, index, i == 2, [MaxDepth]int64(values[:MaxDepth]), depth})
			}
		}
	}
	run(p.root, 0, sum{sizeN: in.N, sizeM: in.M, one: 1})
	return events
}

// Run runs the program in plain Go, and reports whether all subscripts were in range.
func (p *Program) Run(in *Input) bool {
	var value int32
	for _, e := range p.Trace(in) {
		operand := in.Operands[e.Operand]
		switch {
		case e.Index < 0 || e.Index >= int64(len(operand)):
			return false
		case e.Writes:
			operand[e.Index], value = value+1, 0
		default:
			value = 3*value + operand[e.Index]
		}
	}
	return true
}

// Valid draws an input whose rows and operands lie apart, and are no longer than they must be.
func (p *Program) Valid(r *rand.Rand) *Input {
	return p.fit(r, &Input{N: 1 + r.Int64N(6), M: 1 + r.Int64N(6), Stride: 32}, func() int64 { return 0 })
}

// Awkward draws an input that is valid, or misses that by little or by a wrap-around.
func (p *Program) Awkward(r *rand.Rand) *Input {
	in := &Input{N: r.Int64N(8) - 1, M: r.Int64N(8) - 1, Stride: r.Int64N(14) - 2}
	p.fit(r, in, func() int64 { return r.Int64N(8) / 7 })
	switch r.IntN(12) {
	case 0:
		in.Stride += 1 << (61 + r.IntN(3))
	case 1:
		in.Starts[1] = 0
	case 2:
		in.Starts[1] = r.Int64N(in.Starts[1] + 1)
	}
	return in.Clone()
}

// fit gives the input the offset and the operands that it needs, each less what lack returns.
func (p *Program) fit(r *rand.Rand, in *Input, lack func() int64) *Input {
	for _, e := range p.Trace(in) {
		in.Offset = max(in.Offset, -e.Index)
	}
	in.Offset -= lack()
	var lengths [2]int64
	for _, e := range p.Trace(in) {
		lengths[e.Operand] = max(lengths[e.Operand], e.Index+1)
	}
	in.Memory, in.Starts[1] = make([]int32, lengths[0]+lengths[1]+1), lengths[0]
	for i := range in.Memory {
		in.Memory[i] = r.Int32()
	}
	for i, length := range lengths {
		in.Operands[i] = in.Memory[in.Starts[i]:][:max(length-lack(), 0)]
	}
	return in
}
