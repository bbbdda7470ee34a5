package bench

import (
	"errors"
	"fmt"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// MeasureRoof measures the peak rate of multiply-adds and the bandwidth of each
// level of memory, with vector code that it builds and compiles. The error
// wraps [errors.ErrUnsupported] where quern generates no code.
func MeasureRoof(threads int) (Roof, error) {
	cpu := target.Host()
	if cpu.ISA == target.Off {
		return Roof{}, fmt.Errorf("measuring the machine's limits needs generated code: %w", errors.ErrUnsupported)
	}
	roof := Roof{Threads: threads, Peak: map[string]float64{}, Levels: append(caches(threads), Level{Name: "memory"})}
	for name, t := range map[string]*ir.Type{"float32": ir.Float, "float64": ir.Double} {
		lanes, chains := cpu.VectorBytes*8/int(t.Bits), cpu.VectorRegs-3
		probe, err := compileProbe(func(b *ir.Builder, rounds, _, data *ir.Value) {
			buildChains(b, ir.Vector(t, lanes), chains, rounds, data)
		})
		if err != nil {
			return Roof{}, err
		}
		const rounds = 400_000
		data := Aligned[byte](threads * page) // zeros keep the sums finite
		roof.Peak[name] = float64(threads*2*lanes*chains) * rounds / fastest(threads, func(thread int) {
			probe(rounds, 0, data[thread*page:])
		})
	}

	probe, err := compileProbe(func(b *ir.Builder, rounds, n, data *ir.Value) { buildReads(b, cpu.VectorBytes, rounds, n, data) })
	if err != nil {
		return Roof{}, err
	}
	data := filler(beyondCaches(threads))
	for i, level := range roof.Levels {
		n := len(data) / threads
		if level.Bytes > 0 {
			n = level.Bytes / threads / 2
		}
		n = max(n-n%page, page)
		rounds := len(data) / threads / n
		roof.Levels[i].Bandwidth = float64(threads*n) * float64(rounds) / fastest(threads, func(thread int) {
			probe(rounds, n, data[thread*n:][:n])
		})
	}
	return roof, nil
}

const page = 4096

// A probe works on n bytes of data, so many rounds over.
type probe = func(rounds, n int, data []byte)

func compileProbe(body func(b *ir.Builder, rounds, n, data *ir.Value)) (probe, error) {
	module := ir.NewModule()
	f := module.NewFunc("probe", ir.Void, ir.I64, ir.I64, ir.Ptr)
	f.Serial = true
	b := ir.NewBuilder(f.NewBlock("entry"))
	body(b, f.Params[0], f.Params[1], f.Params[2])
	b.Ret()
	program, err := quern.Compile(module)
	if err != nil {
		return nil, err
	}
	return quern.Func[probe](program, f.Name)
}

// buildChains builds independent chains of multiply-adds that stay in
// registers. Their ends are in memory, so that the compiler must keep them all.
func buildChains(b *ir.Builder, vector *ir.Type, chains int, rounds, data *ir.Value) {
	at := func(i int) *ir.Value { return b.GEP(vector, data, constant(i)) }
	sums := make([]*ir.Value, chains)
	for i := range sums {
		sums[i] = b.Load(vector, at(i))
	}
	x, y := b.Load(vector, at(chains)), b.Load(vector, at(chains+1))
	sums = b.Loop(constant(0), rounds, constant(1), sums, func(_ *ir.Value, sums []*ir.Value) (next []*ir.Value) {
		for _, sum := range sums {
			next = append(next, b.FMA(x, y, sum))
		}
		return next
	})
	for i, sum := range sums {
		b.Store(sum, at(i))
	}
}

// buildReads builds a loop that reads n bytes as several streams, which keeps
// more misses in flight than one. Each load takes several registers, so that
// its bounds check does not set the pace.
func buildReads(b *ir.Builder, registerBytes int, rounds, n, data *ir.Value) {
	const streams, registersPerLoad = 4, 2
	step := registerBytes * registersPerLoad
	vector := ir.Vector(ir.I32, step/4)
	length := b.SDiv(n, constant(streams))
	sums := make([]*ir.Value, streams)
	for i := range sums {
		sums[i] = b.Load(vector, data)
	}
	sums = b.Loop(constant(0), rounds, constant(1), sums, func(_ *ir.Value, sums []*ir.Value) []*ir.Value {
		return b.Loop(constant(0), length, constant(step), sums, func(i *ir.Value, sums []*ir.Value) (next []*ir.Value) {
			for stream, sum := range sums {
				next = append(next, b.Or(sum, b.Load(vector, b.GEP(ir.I8, data, b.Add(i, b.Mul(length, constant(stream)))))))
			}
			return next
		})
	})
	for _, sum := range sums[1:] {
		sums[0] = b.And(sums[0], sum)
	}
	b.Store(sums[0], data)
}

func constant(n int) *ir.Value { return ir.ConstInt(ir.I64, int64(n)) }

// fastest returns the least seconds that the threads take to do their work:
// a limit is the best that the machine does, not the usual.
func fastest(threads int, work func(thread int)) float64 {
	const tries = 40
	return together(threads, tries, work).Seconds()
}
