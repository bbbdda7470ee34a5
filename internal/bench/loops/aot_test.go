package loops

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/driver/aot"
	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// BenchmarkAheadOfTime reports the speed of each kernel's assembly over that of the JIT's
// general code, at both sizes. Run it with -benchtime 1x, and -cpu 1 for one thread.
func BenchmarkAheadOfTime(b *testing.B) {
	sources := loadSources(b)
	var logs []float64
	for _, g := range groups {
		for _, k := range g.kernels {
			b.Run(g.name+"/"+k.name, func(b *testing.B) {
				var codes []*exec.Code
				for size, d := range []dims{k.small, k.large} {
					w, _, run := k.prepare(d, 1)
					name, args := capture(run)
					if codes == nil {
						codes = inBothModes(b, sources[name])
					}
					times := bestTimes(w, codes, args)
					logs = append(logs, math.Log(times[0]/times[1]))
					b.ReportMetric(times[0]/times[1], []string{"small", "large"}[size])
				}
				b.ReportMetric(0, "ns/op")
			})
		}
	}
	var mean float64
	for _, x := range logs {
		mean += x / float64(len(logs))
	}
	fmt.Printf("ahead of time against the JIT: mean %.2fx, worst %.2fx\n", math.Exp(mean), math.Exp(slices.Min(logs)))
}

// inBothModes returns the JIT's code for f, and then the variant that this CPU would run.
func inBothModes(b *testing.B, f *ir.Function) (codes []*exec.Code) {
	cpu := target.Host()
	variants, err := aot.Archs[slices.IndexFunc(aot.Archs, func(a aot.Arch) bool { return a.Name == runtime.GOARCH })].Compile(aot.Kernel{Func: f})
	if err != nil {
		b.Fatal(err)
	}
	variants = slices.DeleteFunc(variants, func(v aot.Variant) bool { return v.CPU.Offers()&^cpu.Offers() != 0 })
	for _, result := range []*compile.Result{generate(b, settle(b, f.Clone()), compile.Options{}), variants[len(variants)-1].Result} {
		code, err := exec.Load(b.Name(), result.Image)
		if err != nil {
			b.Fatal(err)
		}
		code.SetCaches(cpu.L1, cpu.L2, cpu.L3)
		codes = append(codes, code)
	}
	return codes
}

// bestTimes lets the codes take turns.
func bestTimes(w *workload, codes []*exec.Code, args *[64]uint64) []float64 {
	times := slices.Repeat([]float64{math.Inf(1)}, len(codes))
	const rounds, turn = 6, 1e-3
	for range rounds {
		for i, code := range codes {
			for spent := 0.0; spent < turn; {
				t := timeOnce(w, code, args)
				spent, times[i] = spent+t, min(times[i], t)
			}
		}
	}
	return times
}

// timeOnce returns the seconds of one call on fresh operands.
func timeOnce(w *workload, code *exec.Code, args *[64]uint64) float64 {
	for _, o := range w.operands {
		if o.Access == bench.Update {
			o.Restore()
		}
	}
	start := time.Now()
	exec.Enter(*code.Door(), args)
	return time.Since(start).Seconds()
}
