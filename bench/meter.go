package bench

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"golang.org/x/perf/benchmath"

	"github.com/quern/quern/internal/driver/jit"
)

const (
	minSamples    = 3
	steadySamples = 10
	steadySpread  = 0.01
	// A call longer than this warms the caches by itself, and is too costly
	// to repeat for a warm-up or a second check.
	longCall = 20 * time.Millisecond
)

// A Meter measures cases. Its zero value measures warm, on one thread.
type Meter struct {
	Threads []int // the thread counts to measure at
	Cold    bool  // evict the caches before every call

	// Sample is the least time that one sample takes: shorter calls are timed
	// in batches. The default is 5 ms.
	Sample time.Duration
	// Budget ends a case whose figures are not steady yet, once each contender
	// has three samples. The default is 2 s.
	Budget time.Duration

	// Machine, if not nil, gives each result its limit.
	Machine *Machine
	// Progress, if not nil, is told the share of the current case that is done.
	Progress func(done float64)

	evictor evictor
}

// An entry is one contender at one thread count, while it is measured.
type entry struct {
	Result
	runner         Runner
	check          func() error
	warmups, calls int // per sample
}

// Measure returns one result for each contender and thread count. A contender
// that is missing, fails or gives a wrong answer has that status and no speed.
func (m *Meter) Measure(c Case) ([]Result, error) {
	problem, err := c.Prepare()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.ID(), err)
	}
	entries := m.start(c, problem)
	runtime.GC() // so that no collection runs beside the samples
	deadline := time.Now().Add(cmp.Or(m.Budget, 2*time.Second))
	eachRunning(entries, m.calibrate)
	m.sampleInTurn(entries, deadline)
	// Code that adapts to its calls may no longer be the code first checked.
	eachRunning(entries, func(e *entry) error {
		if e.Seconds*e.Part > longCall.Seconds() {
			return nil
		}
		_, err := e.verify()
		return err
	})

	results := make([]Result, len(entries))
	for i, e := range entries {
		if e.runner != nil {
			if err := e.runner.Close(); err != nil && e.Status == OK {
				e.fail(err)
			}
		}
		if m.Machine != nil && e.Status == OK {
			e.Limit = m.Machine.limit(e.Result, cmp.Or(problem.Arithmetic, c.Type), m.Cold)
		}
		results[i] = e.Result
	}
	return results, nil
}

// start starts every contender: the serial ones once, and the others at each
// thread count.
func (m *Meter) start(c Case, p *Problem) []*entry {
	var bytes float64
	for _, o := range p.Operands {
		bytes += float64(len(o.Memory))
	}
	counts := m.Threads
	if len(counts) == 0 {
		counts = []int{1}
	}
	var entries []*entry
	for i, threads := range counts {
		for _, contender := range p.Contenders {
			e := &entry{check: p.Check, Result: Result{
				Group: c.Group, Name: c.Name, Type: c.Type, Size: c.Size, Ops: p.Ops, Bytes: cmp.Or(p.Bytes, bytes),
				Contender: contender.Name, Role: contender.Role, Threads: threads,
				Part: cmp.Or(contender.Part, 1), Status: OK,
			}}
			if contender.Serial {
				if e.Threads = 1; i > 0 {
					continue
				}
			}
			if contender.Check != nil {
				e.check = contender.Check
			}
			restore(p.Operands)
			runner, build, err := contender.Start(p.Operands, e.Threads)
			e.runner, e.Version, e.CompileSeconds = runner, build.Version, build.Compile.Seconds()
			if err != nil {
				e.fail(err)
			}
			entries = append(entries, e)
		}
	}
	return entries
}

// eachRunning applies step to the entries that have not failed yet.
func eachRunning(entries []*entry, step func(*entry) error) {
	for _, e := range entries {
		if e.Status == OK {
			if err := step(e); err != nil {
				e.fail(err)
			}
		}
	}
}

// calibrate checks the first call's result and picks the batch size.
func (m *Meter) calibrate(e *entry) error {
	took, err := e.verify()
	e.calls = 1
	if err != nil || m.Cold {
		return err
	}
	target := cmp.Or(m.Sample, 5*time.Millisecond)
	// A first call can be slow for reasons that do not last, so go by later ones.
	for first := took < 10*longCall; first || took < target; first = false {
		if !first {
			e.calls = int(math.Ceil(float64(e.calls) * min(1.2*float64(target)/float64(max(took, 1)), 100)))
		}
		if took, err = e.run(0, e.calls); err != nil {
			return err
		}
	}
	if took/time.Duration(e.calls) < longCall {
		if e.Role == Subject {
			if err := e.heat(); err != nil {
				return err
			}
		}
		e.warmups = 1 + e.calls/4 // the other contenders have had the caches since
		if e.Threads > 1 {
			e.warmups = 2 * e.calls // threads that slept take milliseconds to spread over the CPUs
		}
	}
	return nil
}

// heat runs an entry until its shapes have their code, as they would in a program that kept calling.
func (e *entry) heat() error {
	const quiet, longest = 40 * time.Millisecond, time.Second
	for start, last := time.Now(), time.Now(); time.Since(last) < quiet && time.Since(start) < longest; {
		if _, err := e.run(0, e.calls); err != nil {
			return err
		}
		if jit.AwaitShapes() {
			last = time.Now()
		}
	}
	return nil
}

// sampleInTurn takes one sample of each entry per round, so that drift in the
// machine's speed reaches all alike.
func (m *Meter) sampleInTurn(entries []*entry, deadline time.Time) {
	order, start := slices.Clone(entries), time.Now()
	for round := 1; ; round++ {
		eachRunning(order, m.sample)
		slices.Reverse(order) // no entry always follows the same one
		if m.Progress != nil {
			m.Progress(min(float64(round)/minSamples, time.Since(start).Seconds()/max(deadline.Sub(start), 1).Seconds(), 1))
		}
		unsteady := slices.ContainsFunc(entries, func(e *entry) bool {
			return e.Status == OK && (round < steadySamples || e.Spread > steadySpread)
		})
		if !unsteady || round >= minSamples && time.Now().After(deadline) {
			return
		}
	}
}

func (m *Meter) sample(e *entry) error {
	if err := e.runner.Restore(); err != nil {
		return err
	}
	if m.Cold {
		m.evictor.evict()
	}
	took, err := e.runner.Run(e.warmups, e.calls)
	if err != nil {
		return err
	}
	e.Calls = e.calls
	e.Samples = append(e.Samples, max(took, 1).Seconds()/float64(e.calls)/e.Part)
	e.Seconds, e.Spread = summarize(e.Samples)
	return nil
}

// summarize returns the median, and how far from it, as a share of it, its 95%
// confidence interval reaches. With too few samples for that it uses their range.
func summarize(samples []float64) (median, spread float64) {
	sorted := benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds)
	s := benchmath.AssumeNothing.Summary(sorted, 0.95)
	low, high := max(s.Lo, slices.Min(samples)), min(s.Hi, slices.Max(samples))
	return s.Center, max(s.Center-low, high-s.Center) / s.Center
}

func (e *entry) run(warmups, calls int) (time.Duration, error) {
	if err := e.runner.Restore(); err != nil {
		return 0, err
	}
	return e.runner.Run(warmups, calls)
}

// wrongAnswer is an error from a check.
type wrongAnswer struct{ error }

// verify makes one call on fresh operands and checks its result.
func (e *entry) verify() (time.Duration, error) {
	took, err := e.run(0, 1)
	if err != nil {
		return 0, err
	}
	if err := e.runner.Collect(); err != nil {
		return 0, err
	}
	if e.check == nil {
		return 0, errors.New("the problem has no Check, and no speed is reported unchecked")
	}
	if err := e.check(); err != nil {
		return 0, wrongAnswer{err}
	}
	return took, nil
}

func (e *entry) fail(err error) {
	switch {
	case errors.Is(err, ErrMissing):
		e.Status = Missing
	case errors.Is(err, errors.ErrUnsupported):
		e.Status = Skipped
	case errors.As(err, new(wrongAnswer)):
		e.Status = Wrong
	default:
		e.Status = Failed
	}
	e.Note = err.Error()
	e.Samples, e.Calls, e.Seconds, e.Spread = nil, 0, 0, 0
}
