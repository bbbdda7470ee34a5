// Package suite holds the named sets of cases that "quern bench" runs.
//
// A suite of products is a list of shapes, which any element type in the types
// table can run. Other suites bring their own cases.
package suite

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/bench/convolutions"
	"github.com/quern/quern/internal/bench/halves"
	"github.com/quern/quern/internal/bench/loops"
	"github.com/quern/quern/internal/bench/matfile"
	"github.com/quern/quern/internal/bench/projects"
	"github.com/quern/quern/internal/runtime/memory"
)

// Options are the choices that apply to a whole suite.
type Options struct {
	Type string // of the elements: one of [Types], or empty for the suite's own
	Seed uint64
	// Densities, if any, make each product's a sparse, with each of those shares of its blocks.
	Densities []float64
	Block     Block // zero for the type's own
}

// A Shape is a product of an M×K and a K×N matrix.
type Shape struct{ M, N, K int }

func (s Shape) String() string { return fmt.Sprintf("%dx%dx%d", s.M, s.N, s.K) }

// Ops counts the product's multiplies and adds.
func (s Shape) Ops() float64 { return 2 * float64(s.M) * float64(s.N) * float64(s.K) }

// sizes returns the arguments of a peer.
func (s Shape) sizes() []int { return []int{s.M, s.N, s.K} }

// rowsFor returns how many rows of the product take about so many operations.
func (s Shape) rowsFor(ops float64) int {
	return int(min(math.Ceil(ops/s.Ops()*float64(s.M)), float64(s.M)))
}

// A Product is one matrix product to measure.
type Product struct {
	Shape
	A, B *matfile.Matrix // nil for a random operand
	// EveryWay adds rows for the builder, for LLVM's text, and for the loop
	// optimizer switched off.
	EveryWay bool
}

// types has a row for each element type that products can have.
var types = map[string]func(Product, Options) (*bench.Problem, error){
	"float32": float32Product.problem,
	"float64": float64Product.problem,
	"f16":     float16Problem,
	"bf16":    bfloat16Problem,
	"int8":    int8Problem,
	"q8_0":    blockProblem(gemm.Q8_0),
	"q4_0":    blockProblem(gemm.Q4_0),
	"q4_k":    blockProblem(gemm.Q4_K),
	"q5_k":    blockProblem(gemm.Q5_K),
	"q6_k":    blockProblem(gemm.Q6_K),
}

var (
	tinyShapes = append(cubes(2, 3, 4, 6, 8, 12, 16, 23, 32), Shape{4, 32, 16}, Shape{32, 5, 9}, Shape{13, 17, 31})
	thinShapes = batches([]int{1, 2, 4, 8, 16}, Shape{N: 1000, K: 1000}, Shape{N: 4096, K: 1024}, Shape{N: 4096, K: 4096})

	inferenceShapes = batches([]int{1, 4, 16, 64, 256}, Shape{N: 256, K: 256}, Shape{N: 800, K: 320}, Shape{N: 1536, K: 384}, Shape{N: 768, K: 3072}, Shape{N: 4096, K: 4096})
	// languageShapes are the layers of a language model with a billion weights.
	languageShapes = batches([]int{1, 16, 64, 512}, Shape{N: 512, K: 2048}, Shape{N: 2048, K: 2048}, Shape{N: 8192, K: 2048}, Shape{N: 2048, K: 8192})
)

// suites has a row for each named suite.
var suites = map[string]func(name string, o Options) ([]bench.Case, error){
	"square":       shapes(cubes(64, 96, 128, 200, 256, 384, 512, 750, 1024, 1500, 2000, 2048)...),
	"tiny":         shapes(tinyShapes...),
	"thin":         shapes(thinShapes...),
	"inference":    shapes(inferenceShapes...),
	"language":     shapes(languageShapes...),
	"awkward":      shapes(Shape{2000, 2000, 2000}, Shape{1999, 2001, 1027}, Shape{2048, 2048, 2048}),
	"loops":        ofType(loops.Cases),
	"half":         ofType(halves.Cases),
	"projects":     ofType(projects.Cases),
	"convolutions": ofType(convolutions.Cases),
	"c-loops":      ofType(loops.CasesFromC),

	"blas-tiny":     ofType(gemmCases("blas-tiny", tinyShapes...)),
	"blas-thin":     ofType(gemmCases("blas-thin", thinShapes...)),
	"blas-square":   ofType(gemmCases("blas-square", cubes(64, 100, 128, 256, 500, 1024, 2000, 4000)...)),
	"blas-random":   ofType(randomGemmCases),
	"blas-routines": ofType(routineCases),
	"gonum":         ofType(gonumCases),

	"tiny-batches":     ofType(batchCases),
	"int8-requantized": ofType(requantizedCases),
	"int8-loop":        ofType(int8LoopCases),
}

// Names lists the suites.
func Names() []string { return slices.Sorted(maps.Keys(suites)) }

// Types lists the element types of products.
func Types() []string { return slices.Sorted(maps.Keys(types)) }

// Named returns the cases of a suite.
func Named(name string, o Options) ([]bench.Case, error) {
	cases, ok := suites[name]
	if !ok {
		return nil, fmt.Errorf("no suite is named %q; the suites are %s", name, strings.Join(Names(), ", "))
	}
	return cases(name, o)
}

// Products returns a case for each product, in the named group.
func Products(group string, o Options, products ...Product) ([]bench.Case, error) {
	if o.Type == "" {
		o.Type = "float32"
	}
	problem, ok := types[o.Type]
	if !ok {
		return nil, fmt.Errorf("no type is named %q; the types are %s", o.Type, strings.Join(Types(), ", "))
	}
	var cases []bench.Case
	for _, p := range products {
		if err := p.check(); err != nil {
			return nil, err
		}
		if len(o.Densities) > 0 {
			more, err := sparseCases(group, o, p)
			if err != nil {
				return nil, err
			}
			cases = append(cases, more...)
			continue
		}
		cases = append(cases, bench.Case{
			Group: group, Name: p.name(), Type: o.Type, Size: p.String(),
			Prepare: func() (*bench.Problem, error) { return problem(p, o) },
		})
	}
	return cases, nil
}

// Random returns n products of distinct shapes that nobody tuned for. Each
// dimension is drawn from 1 to 2048, evenly on a logarithmic scale.
func Random(n int, o Options) ([]bench.Case, error) {
	if n < 1 || n > maxRandom {
		return nil, fmt.Errorf("%d random shapes is outside the limits of 1 to %d", n, maxRandom)
	}
	return shapes(randomShapes(n, o.Seed)...)("random", o)
}

func randomShapes(n int, seed uint64) (drawn []Shape) {
	random := bench.NewGenerator(seed)
	for len(drawn) < n {
		bits := bench.Uniform[float64](random, 3, 0, 11)
		size := func(i int) int { return int(math.Round(math.Exp2(bits[i]))) }
		if s := (Shape{size(0), size(1), size(2)}); !slices.Contains(drawn, s) {
			drawn = append(drawn, s)
		}
	}
	return drawn
}

const maxRandom = 10_000

func shapes(list ...Shape) func(string, Options) ([]bench.Case, error) {
	return func(name string, o Options) ([]bench.Case, error) {
		var products []Product
		for _, s := range list {
			if len(o.Densities) > 0 {
				s.M, s.N = s.N, s.M // a layer's weights are the sparse operand, which comes first
			}
			products = append(products, Product{Shape: s})
		}
		return Products(name, o, products...)
	}
}

func cubes(sizes ...int) (list []Shape) {
	for _, n := range sizes {
		list = append(list, Shape{n, n, n})
	}
	return list
}

// batches gives each shape of weights each number of rows.
func batches(rows []int, weights ...Shape) (list []Shape) {
	for _, w := range weights {
		for _, m := range rows {
			list = append(list, Shape{m, w.N, w.K})
		}
	}
	return list
}

// ofType is the suite of cases that have types of their own: Options.Type picks among them.
func ofType(cases func(seed uint64) []bench.Case) func(string, Options) ([]bench.Case, error) {
	return func(name string, o Options) ([]bench.Case, error) {
		if len(o.Densities) > 0 {
			return nil, fmt.Errorf("the suite %s has no sparse form; a suite of shapes, such as inference, has", name)
		}
		return slices.DeleteFunc(cases(o.Seed), func(c bench.Case) bool { return o.Type != "" && c.Type != o.Type }), nil
	}
}

func (p Product) check() error {
	switch {
	case p.M < 1 || p.N < 1 || p.K < 1:
		return fmt.Errorf("a %v product has nothing to measure", p.Shape)
	case p.A != nil && (p.A.Rows != p.M || p.A.Cols != p.K):
		return fmt.Errorf("%s is %d×%d, but a must be m×k = %d×%d", p.A.Name, p.A.Rows, p.A.Cols, p.M, p.K)
	case p.B != nil && (p.B.Rows != p.K || p.B.Cols != p.N):
		return fmt.Errorf("%s is %d×%d, but b must be k×n = %d×%d", p.B.Name, p.B.Rows, p.B.Cols, p.K, p.N)
	}
	// The operands, their float64 copies and the expected product, with room for a peer's copy.
	const bytesPerElement = 32
	m, n, k := float64(p.M), float64(p.N), float64(p.K)
	if err := memory.Check(bytesPerElement * (m*k + k*n + m*n)); err != nil {
		return fmt.Errorf("a product with m = %d, n = %d and k = %d %w", p.M, p.N, p.K, err)
	}
	return nil
}

func (p Product) name() string {
	if p.A == nil && p.B == nil {
		return "matmul"
	}
	operand := func(m *matfile.Matrix) string {
		if m == nil {
			return "random"
		}
		return filepath.Base(m.Name)
	}
	return operand(p.A) + "*" + operand(p.B)
}
