package exec

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A worker spins for spinTime after a job, as forks come in runs and waking costs
// tens of microseconds. Then it sleeps, and after sleepTime its goroutine ends,
// well before a test's check for leaked goroutines gives up.
const (
	spinTime  = 200 * time.Microsecond
	sleepTime = 50 * time.Millisecond
)

// A worker is a place for a goroutine that helps with jobs.
type worker struct {
	// mail is nil while the worker is idle, or else an offered job, busy or absent.
	mail     atomic.Pointer[job]
	spinning atomic.Bool // it will see its mail without being woken
	queued   atomic.Bool // it has given way to other goroutines, which may run for long
	wake     chan struct{}
	_        [128]byte // keeps the mail of others out of this cache line
}

var busy, absent job

var workers struct {
	sync.Mutex // held to replace all
	all        atomic.Pointer[[]*worker]
}

// firstWorkers returns the first n workers.
func firstWorkers(n int) []*worker {
	if all := workers.all.Load(); all != nil && len(*all) >= n {
		return (*all)[:n]
	}
	workers.Lock()
	defer workers.Unlock()
	var all []*worker
	if old := workers.all.Load(); old != nil {
		all = *old
	}
	for len(all) < n {
		w := new(worker)
		w.mail.Store(&absent)
		all = append(all, w)
	}
	workers.all.Store(&all)
	return all[:n]
}

// isWorkerWaiting reports whether the worker that gets the first offer would see it at once.
func isWorkerWaiting() bool {
	all := workers.all.Load()
	if all == nil || len(*all) == 0 {
		return false
	}
	w := (*all)[0]
	return w.spinning.Load() && !w.queued.Load() && w.mail.Load() == nil
}

// offer shows j to as many as want of the workers that have nothing to do.
func (j *job) offer(want int) {
	j.offered = j.offered[:0]
	if want <= 0 {
		return
	}
	woke := false
	for _, w := range firstWorkers(runtime.GOMAXPROCS(0) - 1) {
		j.members.Add(1)
		if !w.accepts(j) {
			j.members.Add(-1)
			continue
		}
		woke = w.wakeUp() || woke
		if j.offered = append(j.offered, w); len(j.offered) == want {
			break
		}
	}
	if woke {
		// Go saves the goroutine that was readied last for this processor, and others
		// sleep some 50 µs before they steal it. This one takes that place.
		go func() {}()
	}
}

// withdraw takes j back from the workers that have not got round to it.
func (j *job) withdraw() {
	for _, w := range j.offered {
		if w.mail.CompareAndSwap(j, nil) {
			j.members.Add(-1)
		}
	}
}

// accepts gives j to w unless it has other mail, and starts its goroutine if need be.
func (w *worker) accepts(j *job) bool {
	if w.mail.Load() == &absent && !inTestBubble() && w.mail.CompareAndSwap(&absent, &busy) {
		if w.wake == nil {
			w.wake = make(chan struct{}, 1)
		}
		w.mail.Store(j)
		go w.run()
		return true
	}
	return w.mail.Load() == nil && w.mail.CompareAndSwap(nil, j)
}

// wakeUp reports whether w was not spinning.
func (w *worker) wakeUp() bool {
	if w.spinning.Load() {
		return false
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
	return true
}

// inTestBubble reports whether the caller runs under testing/synctest, which fails
// a test whose goroutines outlive it. Only its clock has no monotonic reading.
func inTestBubble() bool {
	now := time.Now()
	return now == now.Round(0)
}

func (w *worker) run() {
	// A timer with a channel would link all the formatting of dates.
	h, alarm := new(host), time.AfterFunc(sleepTime, func() { w.wakeUp() })
	alarm.Stop()
	w.spinning.Store(true)
	hasMail := func() bool { return w.mail.Load() != nil }
	for {
		if j := w.mail.Load(); j != nil && w.mail.CompareAndSwap(j, &busy) {
			h.help(j)
			// Idle before the caller goes on, which may be straight to its next fork.
			w.mail.Store(nil)
			j.leave()
		}
		if spinUntil(hasMail, w.giveWay) {
			continue
		}
		setProfileLabels(nil)
		w.spinning.Store(false)
		if !hasMail() {
			alarm.Reset(sleepTime)
			<-w.wake
			if rang := !alarm.Stop(); rang && w.mail.CompareAndSwap(nil, &absent) {
				return
			}
		}
		w.spinning.Store(true)
	}
}

// spinUntil waits about spinTime at most for ready, and reports whether it came. It
// calls rest every few microseconds.
func spinUntil(ready func() bool, rest func()) bool {
	const rounds, pauses = 200, 128 // rounds ends the wait under a clock that stands still
	if ready() {
		return true
	}
	start := Clock()
	for range rounds {
		for range pauses {
			if ready() {
				return true
			}
			pause()
		}
		if Clock()-start > spinTime {
			break
		}
		rest()
	}
	return false
}

// giveWay lets other goroutines and threads run, such as the caller of the next fork.
func (w *worker) giveWay() {
	w.queued.Store(true)
	runtime.Gosched()
	w.queued.Store(false)
	yieldCPU()
}
