package language

import (
	"image"
	"image/color"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"
)

//quern:kernel Slicing
func slicing(x []int32, i, j, k int) (a, b, c []int32, capacity int) {
	x[0]++
	a = x[i:]
	x[0]++
	b = x[i : j+4]
	x[0]++
	c = x[i : j+4 : 3*k]
	return a, b[:], c[len(c):], cap(a) + cap(b[:j]) + cap(c)
}

//quern:kernel SlicingArrays
func slicingArrays(p *[12]int8, i int8, j uint64, k int) (int, []int8) {
	local := *p
	s := local[:j]
	t := p[i%16:]
	return len(s) + cap(local[1:2:k]) + int(local[j]), t
}

// A range sees the array as it was, however the body changes it.
//
//quern:kernel RangeSeesACopy
func rangeSeesACopy(x [6]int32, k int) (sum int32) {
	direct, sliced, pointed, captured, kept := x, x, x, x, [2][6]int32{x, x}
	s, p, bump := sliced[:], &pointed, func() { captured[5]++ }
	for i, v := range direct {
		direct[5-i] = 1
		sum = 3*sum + v
	}
	for i, v := range sliced {
		s[5-i] = 2
		sum = 3*sum + v
	}
	for i, v := range pointed {
		p[5-i] = 3
		sum = 3*sum + v
	}
	for _, v := range captured {
		bump()
		sum = 3*sum + v
	}
	for _, v := range kept[k] {
		k = 1 - k
		sum = 3*sum + v
	}
	return sum
}

//quern:kernel Strings
func texts(s string, i int) (byte, int, string, bool) {
	const digits = "0123456789abcdef"
	n := 0
	switch s {
	case "sum":
		n = 1
	case "max":
		n = 2
	}
	digit := digits[i]
	return digit, len(s) + n, s[i/4:], s < "n"
}

//quern:kernel Upper
func upper(s string) string {
	b := []byte(s)
	for i := range b {
		b[i] &^= ' '
	}
	return string(b)
}

//quern:kernel CopyClear // in Go
func copyClear(x, y []float32, rows [][]int8, b []byte, i int) int {
	n := copy(x[i:], y)
	clear(y[:i])
	n += copy(rows[i:], rows) + copy(rows, rows[2:])
	clear(rows[:1])
	return n + copy(b, "text")
}

//quern:kernel SwapRows
func swapRows(a [][]float64, pivots []int) {
	for i, p := range pivots[:len(pivots)/8] {
		_ = a[i] // Go leaves open which of two faults is reported
		a[i], a[p] = a[p], a[i]
		for j := range a[i][:1+len(a[i])/2] {
			a[i][j]++
		}
		a[p] = a[p][len(a[p])/2:]
	}
}

type matrix4 [4][4]float32

func (a matrix4) times(b *matrix4) (c matrix4) {
	for i := range 4 {
		for j := range 4 {
			for k := range 4 {
				c[i][j] += a[i][k] * b[k][j]
			}
		}
	}
	return c
}

//quern:kernel Batch nofuse
func batch(a, b []matrix4, n int) matrix4 {
	for i := range n {
		a[i] = a[i].times(&b[i])
	}
	return matrix4{1: {2: a[0].times(&b[1])[n%4][1]}}
}

type large struct {
	id     int
	values [100]int32
	rows   [30][]int8
}

//quern:kernel LargeValues // mixed
func largeValues(a [80]int16, p, q *large, v large, i int) ([80]int16, large, bool) {
	b := a
	b[i] = 7
	a, b = b, a
	*p, *q = *q, *p
	p.values = [100]int32{3: 1, 99: int32(b[i])}
	v.rows[i] = q.rows[1]
	for k, w := range v.values {
		v.values[99-k] += w
	}
	*q = large{id: 2}
	return a, v, a == b
}

//quern:kernel ToArray
func toArray(x []uint16) ([4]uint16, bool) {
	p := (*[9]uint16)(x)
	p[8]++
	return [4]uint16(x[7:]), [2]uint16(x) == [2]uint16{p[1], p[0]}
}

type vector struct{ x, y, z float64 }

func (v vector) plus(w vector) vector { return vector{v.x + w.x, v.y + w.y, v.z + w.z} }

func (v *vector) scale(by float64) { v.x, v.y, v.z = v.x*by, v.y*by, v.z*by }

type body struct {
	vector
	alive    bool
	velocity *vector
	tag      string
}

//quern:kernel Structs nofuse
func structs(bodies []body, n int) (sum vector, same bool) {
	for i := range n {
		b := &bodies[i]
		if b.alive {
			b.vector = b.plus(*b.velocity)
			b.velocity.scale(0.5)
		}
		sum = sum.plus(vector{y: b.x})
		sum.scale(2)
	}
	_ = bodies[n]
	bodies[0], bodies[n] = bodies[n], bodies[0]
	return sum, bodies[1].vector != bodies[n].vector
}

//quern:kernel Pointers
func pointers(p, q *int, x []int, pick bool) *int {
	a, b := 1, 2
	r := &a
	if pick {
		r = &b
	}
	for i := range 3 {
		*r += *p
		*q += i
		x[i] = *p
	}
	if p == q || x[3] > 3 {
		return new(a + b)
	}
	return &x[a%2]
}

type layer struct {
	mu      sync.Mutex
	names   map[string]int
	size    int
	weights []float32
	bias    *[8]float32
	config  *struct{ gain float32 }
	next    *layer
}

//quern:kernel Apply nofuse
func (l *layer) apply(out []float32) {
	for i := range l.size {
		out[i] = l.weights[i] * l.config.gain
		if l.bias != nil {
			out[i] += l.bias[i%8]
		}
	}
}

// Each store changes a field that the loop reads.
//
//quern:kernel Shrink // in Go
func (l *layer) shrink(other *layer, size *int) (steps int) {
	for ; steps < l.size; steps++ {
		other.size--
		*size--
		l.weights = l.weights[1:]
		l.weights[0]++
	}
	return steps
}

//quern:kernel Walk
func (l *layer) walk() (sum int) {
	for ; l != nil; l = l.next {
		sum += l.size
	}
	return sum
}

//quern:kernel Aliased // in Go
func aliased(l *layer, v []vector) int { return l.shrink(l, &l.size) + doubled(&v[0].x, v) }

func doubled(p *float64, v []vector) (n int) {
	for range 3 {
		if v[0].x > 1 {
			n++
		}
		*p *= 2
	}
	return n
}

type grid[T float] struct {
	cols int
	data []T
}

func (g grid[U]) at(i, j int) *U { return &g.data[i*g.cols+j] }

//quern:kernel Trace
func (g grid[T]) trace(n int) (sum T) {
	for i := range n {
		sum += *g.at(i, i)
	}
	return sum
}

//quern:kernel General nofuse
func general(a blas64.General, x []float64) {
	for i := range a.Rows {
		row := a.Data[i*a.Stride : i*a.Stride+a.Cols]
		for j, v := range row {
			x[i] += v * x[j]
		}
	}
}

//quern:kernel Image
func paint(img *image.RGBA, c color.RGBA) int {
	bounds := img.Bounds()
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			i := img.PixOffset(x, y)
			s := img.Pix[i : i+4 : i+4]
			s[0], s[3] = c.R, s[0]
		}
	}
	img.SetRGBA(2, 2, c)
	return bounds.Dx() + int(img.RGBAAt(1, 1).G)
}

var (
	table   [256]uint8
	weights []int
	calls   int
)

func resetGlobals() {
	for i := range table {
		table[i] = uint8(i * 7)
	}
	weights, calls = []int{1, 2, 3}, 0
}

func globals() any { return []any{table, weights, calls} }

//quern:kernel Globals
func useGlobals(x []uint8) (sum int) {
	for i, v := range x {
		x[i] = table[v]
		sum += weights[i%len(weights)] + image.ZP.X
		calls++
	}
	return sum + calls
}

//quern:kernel ChangeGlobals // in Go
func changeGlobals(x []uint8, other []int) (sum int) {
	alias := table[:]
	for _, v := range x {
		alias[v]++
		sum += int(table[3]) + len(weights)
		weights = other
	}
	return sum
}

//quern:kernel Words
func words(x []int, s string, p *struct{ name string }) {
	for i := range x {
		switch s {
		case "", "é":
			x[i]++
		case "a longer \"name\"\n", "a longer \"name\"!":
			x[i] *= 3
		}
		if x[i] > 4 && p.name != "sums" || s[:min(i, len(s))] == "sum" {
			x[i] = -x[i]
		}
	}
}
