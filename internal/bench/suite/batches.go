package suite

import (
	"fmt"
	"math"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/bench/peers"
	"github.com/quern/quern/internal/bench/textbook"
)

// batchElements is about what a batch's operands hold together. They fit the second
// cache, so that the kernels are measured and not the memory.
const batchElements = 32 << 10

func batchCases(seed uint64) (cases []bench.Case) {
	for _, s := range tinyShapes {
		count := batchElements / (s.M*s.K + s.K*s.N + s.M*s.N)
		c := bench.Case{Group: "tiny-batches", Name: fmt.Sprint("batch-of-", count), Size: s.String()}
		c.Type, c.Prepare = "float32", batchProblem(float32Product, count, s, seed)
		cases = append(cases, c)
		c.Type, c.Prepare = "float64", batchProblem(float64Product, count, s, seed)
		cases = append(cases, c)
	}
	return cases
}

func batchProblem[T float](t denseType[T], count int, s Shape, seed uint64) func() (*bench.Problem, error) {
	return func() (*bench.Problem, error) {
		random := bench.NewGenerator(seed)
		a := gemm.NewBatch(s.M, s.K, bench.Uniform[T](random, count*s.M*s.K, -1, 1))
		b := gemm.NewBatch(s.K, s.N, bench.Uniform[T](random, count*s.K*s.N, -1, 1))
		c := gemm.NewBatch(s.M, s.N, bench.Aligned[T](count*s.M*s.N))
		for i := range c.Data {
			c.Data[i] = T(math.NaN())
		}
		item := func(x gemm.Batch[T], i int) []T { return x.Data[i*x.Step:][:x.Step] }
		return &bench.Problem{
			Operands: []bench.Operand{bench.NewOperand(bench.Read, a.Data), bench.NewOperand(bench.Read, b.Data), bench.NewOperand(bench.Write, c.Data)},
			Ops:      float64(count) * s.Ops(),
			Check: func() error {
				for i := range count {
					if err := checkRows(expect(s, item(a, i), item(b, i)), item(c, i)); err != nil {
						return fmt.Errorf("product %d: %w", i, err)
					}
				}
				return nil
			},
			Contenders: []bench.Contender{
				{Name: "plain Go", Role: bench.Baseline, Serial: true, Start: bench.Func(func() {
					for i := range count {
						textbook.Plain(s.M, s.N, s.K, item(a, i), item(b, i), item(c, i))
					}
				})},
				ourContender(func() { gemm.MultiplyBatch(count, c, a, b) }),
				peers.LibXSMM.Driver("product/libxsmm.c", append(s.sizes(), count), "REAL="+t.ir.String(), "BATCH"),
			},
		}, nil
	}
}
