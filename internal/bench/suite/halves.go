package suite

import (
	"github.com/quern/quern/bench"
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/half"
	"github.com/quern/quern/internal/bench/peers"
)

func float16Problem(p Product, o Options) (*bench.Problem, error) {
	return halfProblem(p, o, half.Float16sFrom[float32], peers.FBGEMM.Driver("fbgemm/f16.cc", p.sizes()))
}

func bfloat16Problem(p Product, o Options) (*bench.Problem, error) {
	return halfProblem(p, o, half.BFloat16sFrom[float32])
}

// halfProblem multiplies float32 inputs by two-byte weights that are packed
// beforehand. The operand b holds their values as float32.
func halfProblem[W gemm.Half](p Product, o Options, narrow func([]W, []float32), rivals ...bench.Contender) (*bench.Problem, error) {
	d, err := float32Product.operands(p, o)
	if err != nil {
		return nil, err
	}
	w := gemm.NewMatrix[W](p.K, p.N, nil)
	narrow(w.Data, d.b)
	for i, x := range w.Data {
		d.b[i] = x.Float32()
	}
	d.want = expect(p.Shape, d.a, d.b)
	a, c := gemm.NewMatrix(p.M, p.K, d.a), gemm.NewMatrix(p.M, p.N, d.c)
	packed := func(name string, role bench.Role, pack func() (*gemm.Layer[float32], error)) bench.Contender {
		return bench.Contender{Name: name, Role: role, Start: bench.Compiled(func() (func(), bench.Build, error) {
			layer, err := pack()
			return func() { layer.Multiply(c, a) }, bench.Build{}, err
		})}
	}
	problem := d.problem(append([]bench.Contender{
		d.plainGo(),
		packed("float32 weights", bench.Reference, func() (*gemm.Layer[float32], error) {
			return gemm.Pack(gemm.NewMatrix(p.K, p.N, d.b), gemm.Options[float32]{})
		}),
		packed("quern", bench.Subject, func() (*gemm.Layer[float32], error) { return gemm.PackHalf(w, gemm.Options[float32]{}) }),
	}, rivals...))
	problem.Arithmetic, problem.Bytes = "float32", float64(4*len(d.a)+2*len(d.b)+4*len(d.c))
	return problem, nil
}
