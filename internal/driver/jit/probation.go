package jit

import (
	"sync"
	"time"

	"github.com/quern/quern/internal/runtime/exec"
)

// Constants can mislead the planner, so a shape's first calls take turns with the general code,
// which gives the same bits. Code that is clearly slower is dropped.

const (
	// Each code gets probationLaps calls in a row, of which the fastest counts.
	probationLaps = 3
	// A probation ends undecided after maxStrays calls with other sizes than those that made it hot.
	maxStrays = 32
	// General code that is known to take clearLead times as long gets no further turn.
	clearLead = 2
)

// A probation starts with the sizes and the time of one call of the general code.
type probation struct {
	mu            sync.Mutex
	sizes         uint64
	calls, strays int
	own, general  time.Duration
}

// isGeneralsTurn reports whether the next call with those sizes goes to the general code.
func (p *probation) isGeneralsTurn(sizes uint64) bool {
	return sizes == p.sizes && p.calls >= probationLaps
}

// record counts a call. It reports whether the probation is over, and if so whether the code stays.
func (p *probation) record(sizes uint64, took time.Duration) (over, stays bool) {
	if sizes != p.sizes {
		p.strays++
		return p.strays > maxStrays, true
	}
	best := &p.own
	if p.isGeneralsTurn(sizes) {
		best = &p.general
	}
	if p.calls++; *best == 0 || took < *best {
		*best = max(took, 1)
	}
	if p.own < shortestRaced || clearLead*p.own <= p.general {
		return true, true
	}
	return p.calls == 2*probationLaps, p.own <= p.general*5/4
}

// try makes a call of a shape whose code is on probation.
func (k *Kernel) try(v *variant, args exec.Block, callback func(int)) {
	p, sizes, code := v.probation, k.shapes.exactSizes(args), v.code
	if !p.mu.TryLock() {
		code.Call(args, callback)
		return
	}
	defer p.mu.Unlock()
	if p.isGeneralsTurn(sizes) {
		code = k.general
	}
	start := exec.Clock()
	code.Call(args, callback)
	over, stays := p.record(sizes, exec.Clock()-start)
	if !over {
		return
	}
	judged := &variant{shape: v.shape, code: k.general}
	if stays {
		judged.code, judged.declines = v.code, v.declines
	}
	for way := range ways {
		k.shapes.way(v.shape, way).CompareAndSwap(v, judged)
	}
}
