package suite

import (
	"math"
	"slices"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/bench/gguf"
	"github.com/quern/quern/internal/bench/peers"
)

// blockProblem returns the products of float32 inputs and weights in a format of GGUF's.
func blockProblem(f gemm.Format) func(Product, Options) (*bench.Problem, error) {
	return func(p Product, o Options) (*bench.Problem, error) {
		d, err := float32Product.operands(p, o)
		if err != nil {
			return nil, err
		}
		w, err := gemm.QuantizeBlocks(gemm.NewMatrix(p.K, p.N, d.b), false, f)
		if err != nil {
			return nil, err
		}
		w.Dequantize(d.b, 0)
		roundToLevels(d.a)
		want := expect(p.Shape, d.a, transposed(p.N, p.K, d.b))
		a, c := gemm.NewMatrix(p.M, p.K, d.a), gemm.NewMatrix(p.M, p.N, d.c)
		layer := func(name string, role bench.Role, pack func(gemm.Blocks, gemm.Options[float32]) (*gemm.Layer[float32], error)) bench.Contender {
			return bench.Contender{Name: name, Role: role, Start: bench.Compiled(func() (func(), bench.Build, error) {
				l, err := pack(w, gemm.Options[float32]{})
				return func() { l.Multiply(c, a) }, bench.Build{}, err
			})}
		}
		return &bench.Problem{
			Operands:   []bench.Operand{bench.NewOperand(bench.Read, d.a), bench.NewOperand(bench.Read, w.Data), bench.NewOperand(bench.Write, d.c)},
			Ops:        p.Ops(),
			Arithmetic: "int8",
			Check:      func() error { return checkRows(want, d.c) },
			Contenders: []bench.Contender{
				layer("quern", bench.Subject, gemm.PackBlocks),
				layer("quern in place", bench.Reference, gemm.ViewBlocks),
				{Name: "quern, plain loops", Role: bench.Subject, Start: bench.Compiled(func() (func(), bench.Build, error) {
					return gguf.Product(d.c, d.a, w), bench.Build{}, nil
				})},
				peers.GGML.Driver("ggml/product.c", append(p.sizes(), int(f))),
			},
		}, nil
	}
}

// roundToLevels changes inputs so that quantizing them to int8 loses nothing, which lets results
// be checked closely. All become multiples of one power of two, and each 32 start with 127 of it.
func roundToLevels(a []float32) {
	_, exponent := math.Frexp(float64(max(slices.Max(a), -slices.Min(a))))
	step := math.Ldexp(1, exponent-7)
	for i, x := range a {
		level := min(max(math.Round(float64(x)/step), -math.MaxInt8), math.MaxInt8)
		if i%32 == 0 {
			level = math.Copysign(math.MaxInt8, level)
		}
		a[i] = float32(level * step)
	}
}
