package loops

import (
	"fmt"
	"go/types"
	"math"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/optimize/loop/plan"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// BenchmarkCandidates judges the cost model. It compiles each kernel once for each candidate
// that the planner is offered, with that one made to win, and times them all on one thread.
// The metric pick/best is the time of the model's own plan over the best time, as a mean of
// the two sizes. Run it with -benchtime 1x; with -v it lists the plans.
func BenchmarkCandidates(b *testing.B) {
	sources := loadSources(b)
	var close, all float64
	for _, g := range groups {
		for _, k := range g.kernels {
			b.Run(g.name+"/"+k.name, func(b *testing.B) {
				plans := timeCandidates(b, k, sources)
				own := plans[0]
				slices.SortFunc(plans, func(x, y *timedPlan) int { return int(math.Copysign(1, x.time()-y.time())) })
				for _, p := range plans[:max(slices.Index(plans, own)+1, min(3, len(plans)))] {
					if testing.Verbose() {
						b.Logf("%.2f %.2f: %s", p.times[0]/own.times[0], p.times[1]/own.times[1], p.name)
					}
				}
				if all++; own.time() <= 1.15*plans[0].time() {
					close++
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(own.time()/plans[0].time(), "pick/best")
			})
		}
	}
	fmt.Printf("the model's pick is within 15%% of the best on %v of %v kernels\n", close, all)
}

// BenchmarkCompile reports the time from each kernel's IR to its machine code.
func BenchmarkCompile(b *testing.B) {
	sources := loadSources(b)
	times := map[string]float64{}
	for b.Loop() {
		for name, f := range sources {
			f, start := f.Clone(), time.Now()
			generate(b, settle(b, f), compile.Options{})
			if ms := time.Since(start).Seconds() * 1000; times[name] == 0 || ms < times[name] {
				times[name] = ms
			}
		}
	}
	var sorted []float64
	for name, ms := range times {
		if sorted = append(sorted, ms); ms > 15 && testing.Verbose() {
			b.Logf("%s: %.1f ms", name, ms)
		}
	}
	slices.Sort(sorted)
	b.ReportMetric(sorted[len(sorted)/2], "median-ms")
	b.ReportMetric(sorted[len(sorted)-1], "longest-ms")
}

// loadSources returns the IR of this package's kernels, by the names of their functions.
func loadSources(b *testing.B) map[string]*ir.Function {
	if target.Host().ISA == target.Off {
		b.Skip("no code is generated here")
	}
	packages, err := gofront.Load("", "", ".")
	if err != nil {
		b.Fatal(err)
	}
	sources := map[string]*ir.Function{}
	for _, k := range packages[0].Kernels {
		lowered, err := k.Lower((*types.Package).Name)
		if err != nil {
			b.Fatal(err)
		}
		sources[k.Func.Name()] = lowered.Instances[0].Module.Funcs[0]
	}
	return sources
}

func settle(b *testing.B, f *ir.Function) *ir.Function {
	if err := compile.Settle(f, compile.Options{}); err != nil {
		b.Fatal(err)
	}
	return f
}

func generate(b *testing.B, f *ir.Function, o compile.Options) *compile.Result {
	o.CPU = target.Host()
	result, err := compile.Generate(f, o)
	if err != nil {
		b.Fatal(err)
	}
	return result
}

// A timedPlan is one distinct result of the planner.
type timedPlan struct {
	name  string
	code  *exec.Code
	times [2]float64 // at the small size and the large one
}

func (p *timedPlan) time() float64 { return math.Sqrt(p.times[0] * p.times[1]) }

// timeCandidates returns the model's own plan, and then the others.
func timeCandidates(b *testing.B, k kernel, sources map[string]*ir.Function) (plans []*timedPlan) {
	for size, d := range []dims{k.small, k.large} {
		w, _, run := k.prepare(d, 1)
		name, args := capture(run)
		if plans == nil {
			plans = allPlans(b, settle(b, sources[name].Clone()))
		}
		timeOnce(w, plans[0].code, args)
		var checks []func() error
		for _, expect := range w.expect {
			checks = append(checks, expect())
		}
		const rounds, hopeless, turn = 3, 2.5, 300e-6
		for round := range rounds {
			for _, p := range plans {
				if round == 0 {
					p.times[size] = math.Inf(1)
				}
				if size > 0 && p.times[0] > hopeless*plans[0].times[0] || round > 0 && p.times[size] > hopeless*plans[0].times[size] {
					continue
				}
				for spent := 0.0; spent < turn; {
					t := timeOnce(w, p.code, args)
					spent, p.times[size] = spent+t, min(p.times[size], t)
				}
				for _, check := range checks {
					if size > 0 || round > 0 {
						break
					} else if err := check(); err != nil {
						b.Errorf("%s: %v", p.name, err)
					}
				}
			}
		}
	}
	return plans
}

// capture returns the name of the function that run calls, and its block of arguments.
func capture(run call) (name string, args *[64]uint64) {
	args = new([64]uint64)
	run(version{substitute: func(plain reflect.Value) reflect.Value {
		name = strings.TrimPrefix(path.Ext(runtime.FuncForPC(plain.Pointer()).Name()), ".")
		return reflect.MakeFunc(plain.Type(), func(in []reflect.Value) (out []reflect.Value) {
			fields := make([]reflect.StructField, len(in))
			for i, v := range in {
				fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: v.Type()}
			}
			block := reflect.NewAt(reflect.StructOf(fields), reflect.ValueOf(args).UnsafePointer()).Elem()
			for i, v := range in {
				block.Field(i).Set(v)
			}
			for result := range plain.Type().Outs() {
				out = append(out, reflect.Zero(result))
			}
			return out
		})
	}})
	return name, args
}

// allPlans compiles f as the model likes, and then with each candidate made to win.
func allPlans(b *testing.B, f *ir.Function) (plans []*timedPlan) {
	nameOf := func(c plan.Candidate) string {
		if c.Loop == nil {
			return fmt.Sprintf("%s %d", c.Strategy, c.Number)
		}
		return fmt.Sprintf("%s %d at line %d", c.Strategy, c.Number, c.Loop.Terminator().Pos.Line)
	}
	names, seen := []string{"the model's pick"}, map[string]bool{}
	for i := 0; i < len(names); i++ {
		const discount = 1e-9
		p, text := &timedPlan{name: names[i]}, ""
		probe := &plan.Probe{
			Price: func(c plan.Candidate) float64 {
				if name := nameOf(c); i == 0 && !slices.Contains(names, name) {
					names = append(names, name)
				} else if i > 0 && name == p.name {
					return c.Cycles * discount
				}
				return c.Cycles
			},
		}
		var tree strings.Builder
		options := compile.Options{CPU: target.Host(), NoThreads: true, Probe: probe, Plans: &tree}
		if _, err := compile.Remarks(f.Clone(), options); err != nil {
			b.Fatalf("%s: %v", p.name, err)
		}
		for line := range strings.Lines(tree.String()) {
			if _, schedule, isLoop := strings.Cut(line, ": "); isLoop && strings.HasPrefix(strings.TrimSpace(line), "for ") {
				text += line[:strings.Index(line, " from")] + schedule
			}
		}
		if seen[text] {
			continue
		}
		options.Plans, seen[text] = nil, true
		code, err := exec.Load(p.name, generate(b, f.Clone(), options).Image)
		if err != nil {
			b.Fatal(err)
		}
		p.code, plans = code, append(plans, p)
	}
	return plans
}
