package jit

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/process"
	"github.com/quern/quern/ir"
)

// This file decides when a shape gets code. It must first have run as long as
// compiling takes, and the process as a whole has a budget for such compiles.

const (
	// sampleEvery is about how long a shape runs between two timed calls. Sampling
	// keeps clock reads and shared writes out of short calls, where with cold caches
	// they take microseconds.
	sampleEvery = 64 * time.Microsecond
	maxSampling = 256

	// The first maxEager thin shapes whose call takes longCall need no second one.
	longCall = 20 * time.Microsecond
	maxEager = 16

	// evictionFactor is how many compile times a shape must run to displace another.
	evictionFactor = 16

	// Hot shapes are compiled for one part in budgetFactor of the time, in bursts
	// of up to budgetBurst.
	budgetFactor = 10
	budgetBurst  = 200 * time.Millisecond
)

// A candidate is the shape that leads in one slot, and by how much running time.
type candidate struct {
	shape shape
	lead  time.Duration
}

func (s *shapes) wantsSample(of shape) bool {
	return exec.Rand()&s.sampleMasks[of.slot()].Load() == 0
}

// sample times one call of the general code, and has its shape compiled if that is due.
// No caller waits for that.
func (k *Kernel) sample(of shape, args exec.Block, callback func(int)) {
	start := exec.Clock()
	k.general.Call(args, callback)
	took := exec.Clock() - start

	s := k.shapes
	if !s.mu.TryLock() {
		return
	}
	if ran := s.record(of, took); !s.isDue(of, took, ran) || !compileBudget.take() {
		s.mu.Unlock()
		return
	}
	trial := &probation{sizes: s.exactSizes(args), general: took}
	go func() {
		defer s.mu.Unlock()
		compileBudget.spend(func() { k.specialize(of, trial) })
	}()
}

// resample sets how many calls of that length pass until the next is timed. It returns
// the running time that this one stands for.
func resample(mask *atomic.Uint32, took time.Duration) time.Duration {
	// A call that was interrupted must not count for all that it stands for.
	ran := max(took, min(took*time.Duration(mask.Load()+1), 2*sampleEvery))
	calls := min(sampleEvery/max(took, 1), maxSampling-1)
	if next := uint32(1)<<bits.Len(uint(calls)) - 1; next != mask.Load() {
		mask.Store(next)
	}
	return ran
}

// record counts a timed call, and returns about how long its shape has run.
func (s *shapes) record(of shape, took time.Duration) time.Duration {
	ran, c := resample(&s.sampleMasks[of.slot()], took), &s.candidates[of.slot()]
	switch {
	case c.shape == of:
		c.lead += ran
	case c.lead > ran:
		c.lead -= ran
		return 0
	default:
		*c = candidate{of, ran}
	}
	return c.lead
}

func (s *shapes) isDue(of shape, took, ran time.Duration) bool {
	var small, thin bool
	for size, value := range s.values(of) {
		// An empty loop counts if the call has work besides.
		small = small || size.role == bound && value < large && (value > 0 || took >= shortestRaced)
		thin = thin || size.role == bound && value == large
	}
	switch _, free := s.place(of); {
	case !small || s.lookUp(of) != nil:
		return false
	case !free:
		return ran >= evictionFactor*s.compileTime
	case thin && took >= longCall && s.eager < maxEager:
		s.eager++
		return true
	}
	return ran >= s.compileTime
}

// specialize gives a shape its own code. If the compiler fails, the shape keeps the
// general code and is not tried again.
func (k *Kernel) specialize(of shape, trial *probation) {
	s, start := k.shapes, exec.Clock()
	name := k.name + s.describe(of)
	var code *exec.Code
	options := k.options
	f, err := k.remake()
	if err == nil {
		err = compile.Specialize(f, s.constants(f, of), &options)
	}
	if err == nil {
		options.Prologue = func(f *ir.Function) { s.declineOthers(f, of) }
		code, err = k.generate(name, f, options)
	}
	if err != nil {
		code = k.general
		if !s.warned {
			s.warned = true
			process.Warn("%s keeps its general code: %v", name, err)
		}
	}
	slot, _ := s.place(of)
	v := &variant{shape: of, code: code}
	if err == nil {
		v.declines, v.probation = code.OnDecline(k.unexpected), trial
	}
	slot.Store(v)
	s.candidates[of.slot()], s.compileTime = candidate{}, exec.Clock()-start
	s.sampleMasks[of.slot()].Store(0)
}

// A budget spaces out pieces of work by how long they take.
type budget struct {
	mu   sync.Mutex
	next time.Time // when the next may start
}

var compileBudget budget

// AwaitShapes waits for any shape that is being compiled, and reports whether one has been since
// its last call. It refills the budget, so that a benchmark's case does not pay for those before it.
func AwaitShapes() (compiled bool) {
	compileBudget.mu.Lock()
	defer compileBudget.mu.Unlock()
	compiled, compileBudget.next = !compileBudget.next.IsZero(), time.Time{}
	return compiled
}

// take reserves the budget for [budget.spend], unless it is used up or other work is under way.
func (b *budget) take() bool {
	if !b.mu.TryLock() {
		return false
	}
	if time.Now().Before(b.next) {
		b.mu.Unlock()
		return false
	}
	return true
}

// spend does the work that the budget was taken for.
func (b *budget) spend(work func()) {
	defer b.mu.Unlock()
	start := time.Now()
	work()
	if earliest := start.Add(-budgetFactor * budgetBurst); b.next.Before(earliest) {
		b.next = earliest
	}
	b.next = b.next.Add(budgetFactor * time.Since(start))
}
