// Package projects is the suite of hot loops in the styles of Go's libraries for
// vector search, model inference, images and signals.
package projects

import (
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"math/bits"
	"math/cmplx"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/half"
	"github.com/quern/quern/internal/bench/peers"
)

//go:generate go run ../../../tool/quern gen

type setup func(random *bench.Generator, n int) *bench.Problem

// Cases returns the suite.
func Cases(seed uint64) (cases []bench.Case) {
	add := func(name, element string, prepare setup, sizes ...int) {
		for _, n := range sizes {
			cases = append(cases, bench.Case{Group: "projects", Name: name, Type: element, Size: strconv.Itoa(n), Prepare: func() (*bench.Problem, error) {
				return prepare(bench.NewGenerator(seed), n), nil
			}})
		}
	}
	withoutError := func(f func(a, b []float32) (float32, error)) func(a, b []float32) float32 {
		return func(a, b []float32) float32 { sum, _ := f(a, b); return sum }
	}
	add("dot", "float32", pair(2, withoutError(dot), withoutError(Dot)), 128, 1536)
	add("distance", "float32", pair(3, distance, Distance), 128, 1536)
	add("cosine", "float32", pair(6, cosine, Cosine), 128, 1536)
	add("unrolled-dot", "float32", pair(2, unrolledDot, UnrolledDot), 1536)
	add("hamming", "int64", hammingProblem, 16)
	add("q8-mat-vec", "float32", blocks(q8Bytes, "projects/q8.c", matVecQ8, MatVecQ8), 1024)
	add("q4-mat-vec", "float32", blocks(q4Bytes, "projects/q4.c", matVecQ4, MatVecQ4), 1024)
	add("rms-norm", "float32", normProblem, 2048)
	add("lanczos", "float64", resizeProblem, 640)
	add("lanczos-fixed", "int32", fixedResizeProblem, 640)
	add("grey", "uint8", greyProblem, 640)
	add("fft", "float64", fftProblem, 1024)
	add("mix", "float64", mixProblem, 512)
	add("biquad", "float64", biquadProblem, 1024)
	return append(cases, bench.Case{Group: "every-core", Name: "q8-mat-vec", Type: "float32", Size: "1024", Prepare: func() (*bench.Problem, error) {
		return everyCoreProblem(bench.NewGenerator(seed), 1024), nil
	}})
}

// newProblem takes what plain leaves in the result as right, up to a share of its largest value.
func newProblem(ops int, tolerance float64, result func() []float64, plain, twin func(), operands ...bench.Operand) *bench.Problem {
	plain()
	want := result()
	tolerance *= max(slices.Max(want), -slices.Min(want))
	return &bench.Problem{
		Operands: operands,
		Ops:      float64(ops),
		Check: func() error {
			for i, got := range result() {
				if !(math.Abs(got-want[i]) <= tolerance) {
					return fmt.Errorf("element %d of the result is %v, and plain Go gives %v", i, got, want[i])
				}
			}
			return nil
		},
		Contenders: []bench.Contender{
			{Name: "plain Go", Role: bench.Baseline, Serial: true, Start: bench.Func(plain)},
			{Name: "quern", Role: bench.Subject, Serial: true, Start: bench.Func(twin)},
		},
	}
}

// The tolerances allow for fused and regrouped sums.
const exact, singles, doubles = 0, 1e-4, 1e-11

func numbers[T bench.Number](s []T) func() []float64 {
	return func() (all []float64) {
		for _, x := range s {
			all = append(all, float64(x))
		}
		return all
	}
}

func read[T bench.Number](s []T) bench.Operand  { return bench.NewOperand(bench.Read, s) }
func write[T bench.Number](s []T) bench.Operand { return bench.NewOperand(bench.Write, s) }

func pair(opsEach int, plain, twin func(a, b []float32) float32) setup {
	return func(random *bench.Generator, n int) *bench.Problem {
		a, b, result := bench.Uniform[float32](random, n, 0, 1), bench.Uniform[float32](random, n, 0, 1), make([]float32, 1)
		return newProblem(opsEach*n, singles, numbers(result),
			func() { result[0] = plain(a, b) }, func() { result[0] = twin(a, b) }, read(a), read(b), write(result))
	}
}

func hammingProblem(random *bench.Generator, words int) *bench.Problem {
	const count = 1000
	all := make([]uint64, (count+1)*words)
	for i, word := range bench.Uniform[int64](random, len(all), 0, 1<<62) {
		all[i] = uint64(word)
	}
	query, codes, distances := all[:words], all[words:], make([]int32, count)
	p := newProblem(3*count*words, exact, numbers(distances),
		func() { hamming(distances, codes, query) }, func() { Hamming(distances, codes, query) }, write(distances))
	p.Bytes = 8 * float64(len(all))
	return p
}

const blockRows = 256

func randomBlocks(random *bench.Generator, n, blockBytes int) []byte {
	count := blockRows * n / blockWeights
	weights := bench.Uniform[uint8](random, count*blockBytes, 0, 255)
	for i, scale := range bench.Uniform[float32](random, count, 0.01, 0.1) {
		binary.LittleEndian.PutUint16(weights[i*blockBytes:], half.Float16From(scale).Bits())
	}
	return weights
}

func blocks(blockBytes int, source string, plain, twin func(y []float32, weights []byte, x []float32)) setup {
	return func(random *bench.Generator, n int) *bench.Problem {
		weights, x, y := randomBlocks(random, n, blockBytes), bench.Uniform[float32](random, n, -1, 1), bench.Aligned[float32](blockRows)
		p := newProblem(2*blockRows*n, singles, numbers(y), func() { plain(y, weights, x) }, func() { twin(y, weights, x) }, write(y), read(weights), read(x))
		p.Contenders = append(p.Contenders, peers.ClangFastMath.Loop(source, fmt.Sprint("M=", blockRows), fmt.Sprint("N=", n)))
		return p
	}
}

// everyCoreProblem has a goroutine on each core call a twin that may use threads.
// Its rival does the same with the serial twin.
func everyCoreProblem(random *bench.Generator, n int) *bench.Problem {
	const calls = 16
	cores := runtime.NumCPU()
	weights, x, y := randomBlocks(random, n, q8Bytes), bench.Uniform[float32](random, n, -1, 1), bench.Aligned[float32](cores*blockRows)
	onEveryCore := func(f func(y []float32, weights []byte, x []float32)) func() {
		return func() {
			var callers sync.WaitGroup
			for own := range slices.Chunk(y, blockRows) {
				callers.Go(func() {
					for range calls {
						f(own, weights, x)
					}
				})
			}
			callers.Wait()
		}
	}
	p := newProblem(2*calls*cores*blockRows*n, singles, numbers(y), onEveryCore(matVecQ8), nil, write(y), read(weights), read(x))
	p.Contenders = []bench.Contender{
		{Name: "quern", Role: bench.Subject, Start: bench.Func(onEveryCore(SharedMatVecQ8))},
		{Name: "serial twin", Role: bench.Peer, Start: bench.Func(onEveryCore(MatVecQ8))},
	}
	return p
}

func normProblem(random *bench.Generator, n int) *bench.Problem {
	x, gain, y := bench.Uniform[float32](random, n, -1, 1), bench.Uniform[float32](random, n, 0, 2), bench.Aligned[float32](n)
	return newProblem(4*n, singles, numbers(y), func() { rmsNorm(y, x, gain) }, func() { RMSNorm(y, x, gain) }, read(x), read(gain), write(y))
}

const imageRows = 32

func randomImage(random *bench.Generator, width int) *image.NRGBA {
	return &image.NRGBA{Pix: bench.Uniform[uint8](random, 4*width*imageRows, 1, 255), Stride: 4 * width, Rect: image.Rect(0, 0, width, imageRows)}
}

// Halving a row with three lobes takes this many pixels for each.
const lanczosSpan = 12

// lanczos returns the weights that halve a row, and the first pixel that they apply to for pixel x.
func lanczos(x int) (first int, weights [lanczosSpan]float64) {
	sinc := func(x float64) float64 { return math.Sin(math.Pi*x) / (math.Pi * x) }
	for i := range weights {
		d := (float64(i) - (lanczosSpan-1)/2.0) / 2
		weights[i] = sinc(d) * sinc(d/3) / 2
	}
	return 2*x + 1 - lanczosSpan/2, weights
}

func resizeProblem(random *bench.Generator, width int) *bench.Problem {
	src, dst, taps := randomImage(random, width), randomImage(random, width/2), make([][]tap, width/2)
	for x := range taps {
		first, weights := lanczos(x)
		for i, weight := range weights {
			if first+i >= 0 && first+i < width {
				taps[x] = append(taps[x], tap{first + i, weight})
			}
		}
	}
	return newProblem(2*lanczosSpan*len(dst.Pix), exact, numbers(dst.Pix),
		func() { resize(dst, src, taps) }, func() { Resize(dst, src, taps) }, read(src.Pix), write(dst.Pix))
}

func fixedResizeProblem(random *bench.Generator, width int) *bench.Problem {
	src, dst := (*image.RGBA)(randomImage(random, width)), (*image.RGBA)(randomImage(random, width/2))
	var firsts []int
	var all []int16
	for x := range width / 2 {
		first, weights := lanczos(x)
		firsts = append(firsts, first)
		for _, weight := range weights {
			all = append(all, int16(math.Round(256*weight)))
		}
	}
	return newProblem(2*lanczosSpan*len(dst.Pix), exact, numbers(dst.Pix),
		func() { resizeFixed(dst, src, firsts, all) }, func() { ResizeFixed(dst, src, firsts, all) }, read(src.Pix), write(dst.Pix))
}

func greyProblem(random *bench.Generator, width int) *bench.Problem {
	src, dst := randomImage(random, width), randomImage(random, width)
	return newProblem(6*width*imageRows, exact, numbers(dst.Pix), func() { grey(dst, src) }, func() { Grey(dst, src) }, read(src.Pix), write(dst.Pix))
}

func randomComplex(random *bench.Generator, n int) []complex128 {
	s, parts := bench.Aligned[complex128](n), bench.Uniform[float64](random, 2*n, -1, 1)
	for i := range s {
		s[i] = complex(parts[2*i], parts[2*i+1])
	}
	return s
}

// taken returns the parts of a result that is no operand, and clears it so that
// no contender passes on another's work.
func taken[T any](s []T, parts func(T) (float64, float64)) func() []float64 {
	return func() (all []float64) {
		for _, x := range s {
			first, second := parts(x)
			all = append(all, first, second)
		}
		clear(s)
		return all
	}
}

func complexParts(z complex128) (float64, float64) { return real(z), imag(z) }

func fftProblem(random *bench.Generator, n int) *bench.Problem {
	t, levels := &transform{make([]int32, n), bench.Aligned[complex128](n / 2)}, bits.Len(uint(n))-1
	for i := range t.order {
		t.order[i] = int32(bits.Reverse32(uint32(i)) >> (32 - levels))
		t.roots[i/2] = cmplx.Rect(1, -2*math.Pi*float64(i/2)/float64(n))
	}
	src, dst := randomComplex(random, n), bench.Aligned[complex128](n)
	p := newProblem(5*n*levels, doubles, taken(dst, complexParts), func() { t.forward(dst, src) }, func() { t.Forward(dst, src) })
	p.Bytes = 44 * float64(n)
	return p
}

func mixProblem(random *bench.Generator, n int) *bench.Problem {
	a, b, dst := randomComplex(random, n), randomComplex(random, n), bench.Aligned[complex128](n)
	p := newProblem(6*n, doubles, taken(dst, complexParts), func() { mix(dst, a, b) }, func() { Mix(dst, a, b) })
	p.Bytes = 48 * float64(n)
	return p
}

func biquadProblem(random *bench.Generator, n int) *bench.Problem {
	src, dst := make([][2]float64, n), make([][2]float64, n)
	for i, z := range randomComplex(random, n) {
		src[i][0], src[i][1] = complexParts(z)
	}
	lowPass := func() *biquad { return &biquad{b0: 0.0675, b1: 0.135, b2: 0.0675, a1: -1.143, a2: 0.413} }
	p := newProblem(18*n, doubles, taken(dst, func(s [2]float64) (float64, float64) { return s[0], s[1] }),
		func() { lowPass().filter(dst, src) }, func() { lowPass().Filter(dst, src) })
	p.Bytes = 32 * float64(n)
	return p
}
