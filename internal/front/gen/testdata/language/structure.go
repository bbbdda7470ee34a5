package language

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/quern/quern/internal/front/gen/testdata/language/other"
)

//quern:kernel Closures
func closures(x []int, n int) (calls int) {
	at := func(i, j int) int { calls++; return i*n + j }
	twice := func(f func(int) int) func(int) int { return func(v int) int { return f(f(v)) } }
	add := twice(func(v int) int { return v + calls })
	for i := range n {
		for j := range n {
			x[at(i, j)] = calls + add(x[at(j, i)])
		}
	}
	return func() int { return calls * 2 }()
}

type weight int

func (w weight) Weight() int { return int(w) * 3 }

func (w *weight) grow(by int) { *w += weight(by) }

func negate[T ~int | ~float64](v T) T { return -v }

//quern:kernel FuncValues
func funcValues(x []int, y []float64, ws []weight) int {
	other.Apply(x, negate)
	other.Apply(y, math.Floor)
	w := ws[0]
	bound, grow, byType := w.Weight, w.grow, weight.Weight
	for _, v := range x {
		grow(v)
	}
	return bound() + byType(w) + other.Total(ws)
}

// countdown goes on after its loop has ended, if it is told to.
func countdown(n int, log *int, heed bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := n; i > 0; i-- {
			if !yield(i) && heed {
				break
			}
		}
		*log = *log*10 + 1
		if n == 5 && !heed {
			yield(0)
		}
	}
}

//quern:kernel Iterators
func iterators(x []int, n int, log *int, heed bool) (sum int) {
outer:
	for i := range countdown(n, log, heed) {
		for k, v := range slices.Backward(x[:n]) {
			switch {
			case v == 1:
				continue outer
			case v == 2 && k == 1:
				break outer
			case v == 3 && i == 2:
				return *log
			case v == 4:
				goto done
			case v == 5:
				continue
			}
			if sum += v * i; sum%7 == 0 {
				break
			}
		}
		for range countdown(2, log, true) {
			sum++
		}
	}
	sum += 100
done:
	for chunk := range slices.Chunk(x, n) {
		sum += slices.Max(chunk)
	}
	return sum + *log
}

//quern:kernel Searches
func searches(x []int, key int) (int, int, bool) {
	at, found := slices.BinarySearchFunc(x, key, cmp.Compare[int])
	return sort.Search(len(x), func(i int) bool { return x[i] >= key }) + slices.IndexFunc(x, func(v int) bool { return v == key }), at, found
}

//quern:kernel OtherPackage nofuse
func otherPackage(x, y []float64, n, m int) (sum float64) {
	u, v := other.NewGrid(n, m, x), other.NewGrid(n, 4, y)
	rows, columns := u.Inner()
	for i := 1; i <= rows; i++ {
		for j := 1; j <= columns; j++ {
			v.Set(i, j, other.Blend(u.At(i-1, j), u.At(i, j+1)))
		}
	}
	for i, row := range v.Rows() {
		sum += row[i%4]
	}
	return sum
}

//quern:kernel OtherModule nofuse
func otherModule(x []float64, v []r3.Vec, n, m int) float64 {
	a := mat.NewDense(4, 5, x[:20])
	for i := range n {
		for j := range m {
			a.Set(i, j, a.At(i, j)+r3.Dot(r3.Cross(v[i], v[j]), r3.Scale(2, v[0])))
		}
	}
	return a.At(0, 0)
}

type shape interface{ area(scale int) int }

type square struct{ side int }

type strip struct{ widths []int }

type dot0 struct{}

type boxed struct{ p *int }

func (s square) area(scale int) int { return s.side * s.side * scale }
func (s *strip) area(scale int) int { return s.widths[scale&3] }
func (dot0) area(int) int           { return 1 }
func (b boxed) area(int) int        { return *b.p }

func areaOf(s shape, x []int) (sum int) {
	for _, v := range x {
		sum += s.area(v)
	}
	if q, ok := s.(square); ok {
		sum += q.side
	}
	return sum
}

//quern:kernel KnownInterfaces
func knownInterfaces(x []int, n int) int { return areaOf(square{n}, x) + areaOf(&strip{x[n:]}, x) }

//quern:kernel Pixels
func pixels(pix []uint8, w, h int) (sum uint32) {
	img := &image.RGBA{Pix: pix, Stride: 4 * w, Rect: image.Rect(0, 0, w, h)}
	for y := range h {
		for x := range w + 1 {
			r, _, b, _ := img.At(x, y).RGBA()
			img.SetRGBA(x, y, color.RGBA{G: uint8(b >> 8)})
			sum += r
		}
	}
	return sum
}

//quern:kernel ApproxRandom nofuse // mixed
func approxRandom(seed uint64, out []float64) int {
	r := rand.New(rand.NewPCG(seed, 1))
	for i := range out {
		out[i] = r.Float64() + r.NormFloat64() + float64(r.IntN(i+1))
	}
	return r.Int()
}

// The constraint lists no types, so the twin has code for those that the package uses.
//
//quern:kernel Heaviest
func heaviest[T interface{ Weight() int }](x []T) (most int) {
	for _, v := range x {
		most = max(most, v.Weight())
	}
	return most
}

var _ = heaviest[weight]

//quern:kernel OtherGeneric
func otherGeneric[T ~int8 | ~float32](x, y []T) []T {
	r := other.NewRing(y)
	for _, v := range x {
		r.Put(v)
	}
	return r.Clone()
}

// Each of these panics becomes a check, with what it shows.
//
//quern:kernel CheckedAccess
func checkedAccess(x []int32, n, m int, name string) (int8, error) {
	for i := range int16(n * 9) {
		if j := int(i) - m; j > 30 || j < -5 {
			panic(fmt.Sprintf("%s: %d and %d of %d, %d", name, i, j, n, m))
		}
		if x[i] == 9 {
			return int8(x[i+1]), fmt.Errorf("nine at %d", -i)
		}
		x[i]++
	}
	return 1, nil
}

//quern:kernel ColorModels
func colorModels(pix []uint8, w int) (sum uint32) {
	src := &image.NRGBA{Pix: pix, Stride: 4 * w, Rect: image.Rectangle{Max: image.Pt(w, 2)}}
	dst := &image.RGBA{Pix: pix[len(pix)/2:], Stride: 4 * w, Rect: src.Rect}
	for y := range 3 {
		for x := range w {
			dst.Set(x, y, src.At(x, y))
			src.Set(x, y, dst.ColorModel().Convert(color.Gray{uint8(x)}))
			src.Set(x, 0, dst.At(x, y))
			sum += uint32(color.GrayModel.Convert(src.At(x, 1)).(color.Gray).Y)
		}
	}
	return sum
}

//quern:kernel Runes
func runes(s string, x []rune) (n int) {
	for i, c := range s {
		x[i&7] += c
		n++
	}
	return n
}
