package suite

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/bench/peers"
	"github.com/quern/quern/internal/bench/textbook"
	"github.com/quern/quern/sparse"
)

// compressed is a sparse matrix, also as the arrays that plain loops take.
type compressed[T sparse.Element] struct {
	*sparse.Matrix[T]
	starts, columns []int32
	values          []T
}

func compress[T sparse.Element](s sparseProduct, a []T) (c compressed[T], err error) {
	if c.Matrix, err = sparse.FromDense(s.M, s.K, a); err != nil {
		return c, err
	}
	starts, columns, values := c.CSR()
	if len(values) == 0 || len(values) > math.MaxInt32 {
		return c, fmt.Errorf("a has %d entries, and a product to measure takes from 1 to %d: %w", len(values), math.MaxInt32, errors.ErrUnsupported)
	}
	c.starts, c.columns, c.values = narrow(starts), narrow(columns), values
	c.Matrix, err = c.Blocked(s.block.Rows, s.block.Cols)
	return c, err
}

func narrow(s []int) []int32 {
	narrow := bench.Aligned[int32](len(s))
	for i, v := range s {
		narrow[i] = int32(v)
	}
	return narrow
}

// ops counts only the arithmetic on entries that are not zero.
func (c compressed[T]) ops(n int) float64 { return 2 * float64(len(c.values)) * float64(n) }

// expect works out the product with the n columns of b.
func (c compressed[T]) expect(n int, b []float64) *expected {
	m, values := len(c.starts)-1, widen(c.values)
	e := &expected{Shape: Shape{M: m, N: n}, c: make([]float64, m*n), rowNorms: make([]float64, m), colNorms: make([]float64, n)}
	textbook.PlainCSR(m, n, c.starts, c.columns, values, b, e.c)
	for i := range m {
		row := values[c.starts[i]:c.starts[i+1]]
		e.K = max(e.K, len(row))
		for _, v := range row {
			e.rowNorms[i] = math.Hypot(e.rowNorms[i], v)
		}
	}
	for i, v := range b {
		e.colNorms[i%n] = math.Hypot(e.colNorms[i%n], v)
	}
	return e
}

// denseRival names the dense layer that does the same job, zeros and all. Its speed
// counts the same operations as the others', so the faster row is the better choice.
const denseRival = "quern, dense"

func sparseFloatProblem[T float](s sparseProduct) (*bench.Problem, error) {
	weights, b, err := sparseOperands[T](s)
	if err != nil {
		return nil, err
	}
	a, err := compress(s, weights)
	if err != nil {
		return nil, err
	}
	c, want := bench.Aligned[T](s.M*s.N), a.expect(s.N, widen(b))
	copy(c, slices.Repeat([]T{T(math.NaN())}, len(c))) // fails the check wherever nothing is written

	// Each loop is in the form that suits it: with one column, the sum is a variable.
	loop := func(m int, matrix func(int, int, []int32, []int32, []T, []T, []T), vector func(int, []int32, []int32, []T, []T, []T)) bench.Starter {
		if s.N == 1 {
			return bench.Func(func() { vector(m, a.starts, a.columns, a.values, b, c) })
		}
		return bench.Func(func() { matrix(m, s.N, a.starts, a.columns, a.values, b, c) })
	}
	rows, _ := slices.BinarySearch(a.starts[:s.M], int32(scalarOps/2/s.N)+1)
	contenders := []bench.Contender{
		{
			Name: "plain Go", Role: bench.Baseline, Serial: true, Start: loop(rows, textbook.PlainCSR, textbook.PlainCSRVector),
			Part: float64(a.starts[rows]) / float64(len(a.values)), Check: func() error { return checkRows(want, c[:rows*s.N]) },
		},
		{Name: "quern", Role: bench.Subject, Start: bench.Compiled(func() (func(), bench.Build, error) {
			prepared, right, product := sparse.Prepare(a.Matrix), gemm.NewMatrix(s.K, s.N, b), gemm.NewMatrix(s.M, s.N, c)
			if s.N == 1 {
				return func() { prepared.MultiplyVector(c, b) }, bench.Build{}, nil
			}
			return func() { prepared.Multiply(product, right) }, bench.Build{}, nil
		})},
		{Name: "quern, plain loop", Role: bench.Subject, Start: loop(s.M, textbook.TwinCSR, textbook.TwinCSRVector)},
		{
			Name: denseRival, Role: bench.Reference, Check: func() error { return checkRows(want, transposed(s.N, s.M, c)) },
			Start: bench.Compiled(func() (func(), bench.Build, error) {
				layer, err := gemm.Pack(gemm.NewMatrix(s.M, s.K, weights), gemm.Options[T]{Transposed: true})
				inputs, outputs := gemm.NewMatrix(s.N, s.K, transposed(s.K, s.N, b)), gemm.NewMatrix(s.N, s.M, c)
				return func() { layer.Multiply(outputs, inputs) }, bench.Build{}, err
			}),
		},
	}
	if _, isSingle := any(c).([]float32); isSingle {
		contenders = append(contenders, peers.FBGEMM.Driver("fbgemm/sparse.cc", s.sizes()))
	}
	return &bench.Problem{
		Operands: []bench.Operand{
			bench.NewOperand(bench.Read, a.starts), bench.NewOperand(bench.Read, a.columns), bench.NewOperand(bench.Read, a.values),
			bench.NewOperand(bench.Read, b), bench.NewOperand(bench.Write, c),
		},
		Ops:        a.ops(s.N),
		Check:      func() error { return checkRows(want, c) },
		Contenders: contenders,
	}, nil
}

// sparseInt8Problem is a whole layer from uint8 to uint8, which is all that FBGEMM offers.
func sparseInt8Problem(s sparseProduct) (*bench.Problem, error) {
	floats, inputs, err := sparseOperands[float32](s)
	if err != nil {
		return nil, err
	}
	weights, quantizations, err := gemm.QuantizeWeights(gemm.NewMatrix(s.M, s.K, floats), true)
	if err != nil {
		return nil, err
	}
	a, err := compress(s, weights.Data)
	if err != nil {
		return nil, err
	}
	b, err := sevenBits(gemm.NewMatrix(s.K, s.N, inputs))
	if err != nil {
		return nil, err
	}
	centred := widen(b.Data)
	for i := range centred {
		centred[i] -= float64(b.Zero)
	}
	reals, scales, bias := a.expect(s.N, centred).c, make([]float32, s.M), bench.Uniform[float32](bench.NewGenerator(s.seed), s.M, -1, 1)
	for i, q := range quantizations {
		scales[i] = q.Scale
	}
	for i, sum := range reals {
		reals[i] = max(sum*float64(b.Scale)*float64(scales[i/s.N])+float64(bias[i/s.N]), 0)
	}
	out := gemm.Quantization[uint8]{Scale: float32(max(slices.Max(reals), 1) / 250), Zero: 5}
	c := bench.Aligned[uint8](s.M * s.N)
	check := func(c []uint8) error {
		for i, got := range c {
			if want := reals[i]/float64(out.Scale) + float64(out.Zero); math.Abs(float64(got)-want) > roundingSlack {
				return fmt.Errorf("c[%d,%d] is %d, and before rounding it is %.3f", i/s.N, i%s.N, got, want)
			}
		}
		return nil
	}
	quantized := func(rows, cols int, data []uint8, q gemm.Quantization[uint8]) gemm.Quantized[uint8] {
		return gemm.Quantized[uint8]{Matrix: gemm.NewMatrix(rows, cols, data), Quantization: q}
	}
	return &bench.Problem{
		Operands: []bench.Operand{
			bench.NewOperand(bench.Read, weights.Data), bench.NewOperand(bench.Read, b.Data), bench.NewOperand(bench.Write, c),
			bench.NewOperand(bench.Read, scales), bench.NewOperand(bench.Read, bias), bench.NewOperand(bench.Read, []float32{b.Scale, out.Scale}),
		},
		Ops:   a.ops(s.N),
		Bytes: float64(len(a.values) + len(b.Data) + len(c)),
		Check: func() error { return check(c) },
		Contenders: []bench.Contender{
			{Name: "quern", Role: bench.Subject, Start: bench.Compiled(func() (func(), bench.Build, error) {
				layer, err := sparse.PrepareInt8(a.Matrix, quantizations, sparse.Options{Bias: bias, Activation: gemm.ReLU})
				outputs := quantized(s.M, s.N, c, out)
				return func() { sparse.MultiplyUint8(layer, outputs, b) }, bench.Build{}, err
			})},
			{
				Name: denseRival, Role: bench.Reference, Check: func() error { return check(transposed(s.N, s.M, c)) },
				Start: bench.Compiled(func() (func(), bench.Build, error) {
					layer, err := gemm.PackInt8(weights, quantizations, gemm.Options[float32]{Transposed: true, Bias: bias, Activation: gemm.ReLU})
					inputs, outputs := quantized(s.N, s.K, transposed(s.K, s.N, b.Data), b.Quantization), quantized(s.N, s.M, c, out)
					return func() { gemm.MultiplyUint8(layer, outputs, inputs) }, bench.Build{}, err
				}),
			},
			peers.FBGEMM.Driver("fbgemm/sparse_int8.cc", append(s.sizes(), int(b.Zero), int(out.Zero))),
		},
	}, nil
}

// roundingSlack is half a step, and half of one unit of a sum: FBGEMM rounds its bias to those.
const roundingSlack = 0.51
