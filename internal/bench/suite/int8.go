package suite

import (
	"fmt"
	"math"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/bench/peers"
	"github.com/quern/quern/internal/bench/textbook"
)

// quantized is a product of uint8 inputs and int8 weights.
type quantized struct {
	Shape
	a       gemm.Quantized[uint8]
	b       gemm.Matrix[int8]
	outputs []gemm.Quantization[int8]
	sums    []float64 // of the stored values, exactly
}

// sevenBits quantizes inputs to 7 bits. With more, FBGEMM's sums are wrong on a CPU
// without VNNI, and it would get no speed to compare with.
func sevenBits(x gemm.Matrix[float32]) (q gemm.Quantized[uint8], err error) {
	if q.Quantization, err = gemm.Calibrate[uint8](x.Data); err != nil {
		return q, err
	}
	q.Matrix = gemm.NewMatrix(x.Rows, x.Cols, bench.Aligned[uint8](len(x.Data)))
	q.Quantize(q.Data, x.Data)
	q.Scale, q.Zero = 2*q.Scale, q.Zero/2
	for i := range q.Data {
		q.Data[i] /= 2
	}
	return q, nil
}

func newQuantized(p Product, o Options) (*quantized, error) {
	d, err := float32Product.operands(p, o)
	if err != nil {
		return nil, err
	}
	q := &quantized{Shape: p.Shape}
	if q.a, err = sevenBits(gemm.NewMatrix(p.M, p.K, d.a)); err != nil {
		return nil, err
	}
	if q.b, q.outputs, err = gemm.QuantizeWeights(gemm.NewMatrix(p.K, p.N, d.b), false); err != nil {
		return nil, err
	}
	q.sums = expect(p.Shape, widen(q.a.Data), widen(q.b.Data)).c
	return q, nil
}

// packed is the contender that multiplies by weights packed beforehand.
func (q *quantized) packed(o gemm.Options[float32], multiply func(*gemm.Int8Layer)) bench.Contender {
	return bench.Contender{Name: "quern", Role: bench.Subject, Start: bench.Compiled(func() (func(), bench.Build, error) {
		layer, err := gemm.PackInt8(q.b, q.outputs, o)
		return func() { multiply(layer) }, bench.Build{}, err
	})}
}

// int32Problem has plain Go, the subject and FBGEMM compute the exact sums.
func (q *quantized) int32Problem(subject func(c []int32) bench.Contender) *bench.Problem {
	c := bench.Aligned[int32](q.M * q.N)
	for i := range c {
		c[i] = math.MinInt32 // fails the check wherever nothing is written
	}
	check := func(rows int) error {
		for i, got := range c[:rows*q.N] {
			if float64(got) != q.sums[i] {
				return fmt.Errorf("c[%d,%d] is %d, not %.0f", i/q.N, i%q.N, got, q.sums[i])
			}
		}
		return nil
	}
	rows := q.rowsFor(scalarOps)
	return &bench.Problem{
		Operands: []bench.Operand{bench.NewOperand(bench.Read, q.a.Data), bench.NewOperand(bench.Read, q.b.Data), bench.NewOperand(bench.Write, c)},
		Ops:      q.Ops(),
		Check:    func() error { return check(q.M) },
		Contenders: []bench.Contender{
			{
				Name: "plain Go", Role: bench.Baseline, Serial: true, Part: float64(rows) / float64(q.M), Check: func() error { return check(rows) },
				Start: bench.Func(func() { textbook.PlainInt8(rows, q.N, q.K, q.a.Data, q.b.Data, c) }),
			},
			subject(c),
			peers.FBGEMM.Driver("fbgemm/int8.cc", q.sizes()),
		},
	}
}

func int8Problem(p Product, o Options) (*bench.Problem, error) {
	q, err := newQuantized(p, o)
	if err != nil {
		return nil, err
	}
	return q.int32Problem(func(c []int32) bench.Contender {
		sums := gemm.NewMatrix(q.M, q.N, c)
		return q.packed(gemm.Options[float32]{}, func(l *gemm.Int8Layer) { gemm.MultiplyInt32(l, sums, q.a.Matrix, 0) })
	}), nil
}

func int8Cases(group, name string, seed uint64, list []Shape, problem func(*quantized) *bench.Problem) (cases []bench.Case) {
	for _, s := range list {
		cases = append(cases, bench.Case{Group: group, Name: name, Type: "int8", Size: s.String(), Prepare: func() (*bench.Problem, error) {
			q, err := newQuantized(Product{Shape: s}, Options{Seed: seed})
			if err != nil {
				return nil, err
			}
			return problem(q), nil
		}})
	}
	return cases
}

// int8LoopCases has the twins of plain loops, which pack on each call, rival FBGEMM's
// packed weights.
func int8LoopCases(seed uint64) []bench.Case {
	list := []Shape{{512, 256, 256}, {512, 800, 320}, {512, 768, 3072}, {1024, 1024, 1024}, {1001, 1003, 1005}, {2000, 1536, 384}, {512, 4096, 4096}}
	twin := func(q *quantized, multiply func(m, n, k int, a []uint8, b []int8, c []int32), b []int8) *bench.Problem {
		return q.int32Problem(func(c []int32) bench.Contender {
			return ourContender(func() { multiply(q.M, q.N, q.K, q.a.Data, b, c) })
		})
	}
	return append(
		int8Cases("int8-loop", "matmul", seed, list, func(q *quantized) *bench.Problem { return twin(q, textbook.TwinInt8, q.b.Data) }),
		int8Cases("int8-loop", "transposed", seed, list, func(q *quantized) *bench.Problem {
			return twin(q, textbook.TwinInt8Transposed, transposed(q.K, q.N, q.b.Data))
		})...)
}

// requantizedCases has whole layers, from uint8 to uint8.
func requantizedCases(seed uint64) []bench.Case {
	return int8Cases("int8-requantized", "layer", seed, inferenceShapes, func(q *quantized) *bench.Problem { return q.requantizedProblem(seed) })
}

// requantizedProblem has a zero point for the inputs, a scale for each output, a bias and ReLU.
func (q *quantized) requantizedProblem(seed uint64) *bench.Problem {
	o := gemm.Options[float32]{Bias: bench.Uniform[float32](bench.NewGenerator(seed), q.N, -1, 1), Activation: gemm.ReLU}
	c := gemm.Quantized[uint8]{
		Matrix:       gemm.NewMatrix(q.M, q.N, bench.Aligned[uint8](q.M*q.N)),
		Quantization: gemm.Quantization[uint8]{Scale: float32(math.Sqrt(float64(q.K)) / 200), Zero: 5},
	}
	scales, columnSums := make([]float32, q.N), make([]float64, q.N)
	for j, output := range q.outputs {
		scales[j] = output.Scale
	}
	for i, w := range q.b.Data {
		columnSums[i%q.N] += float64(w)
	}
	return &bench.Problem{
		Operands: []bench.Operand{
			bench.NewOperand(bench.Read, q.a.Data), bench.NewOperand(bench.Read, q.b.Data), bench.NewOperand(bench.Write, c.Data),
			bench.NewOperand(bench.Read, scales), bench.NewOperand(bench.Read, o.Bias), bench.NewOperand(bench.Read, []float32{q.a.Scale, c.Scale}),
		},
		Ops: q.Ops(),
		Check: func() error {
			for i, got := range c.Data {
				j := i % q.N
				x := (q.sums[i]-float64(q.a.Zero)*columnSums[j])*float64(q.a.Scale)*float64(scales[j]) + float64(o.Bias[j])
				if want := min(max(x, 0)/float64(c.Scale)+float64(c.Zero), math.MaxUint8); math.Abs(float64(got)-want) > 0.501 {
					return fmt.Errorf("c[%d,%d] is %d, and before rounding it is %.3f", i/q.N, j, got, want)
				}
			}
			return nil
		},
		Contenders: []bench.Contender{
			q.packed(o, func(l *gemm.Int8Layer) { gemm.MultiplyUint8(l, c, q.a) }),
			peers.FBGEMM.Driver("fbgemm/int8.cc", append(q.sizes(), int(q.a.Zero), int(c.Zero)), "REQUANTIZE"),
		},
	}
}
