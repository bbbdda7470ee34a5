package exec

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

var (
	maxThreads atomic.Int64
	// parallelCalls counts the running calls that asked for threads.
	parallelCalls atomic.Int64
)

// SetMaxThreads caps the threads of each later call, or lifts the cap if n is below
// 1. It returns the cap before, 0 for none.
func SetMaxThreads(n int) int { return int(maxThreads.Swap(int64(max(n, 0)))) }

// Threads returns how many threads a call may use when it is the only one.
func Threads() int { return capThreads(runtime.GOMAXPROCS(0)) }

// BriefThreads is [Threads] for work that is too short to wake a worker for.
func BriefThreads() int {
	h := hosts.Get().(*host)
	defer h.release()
	if !h.wantsHelp() {
		return 1
	}
	return Threads()
}

func capThreads(n int) int {
	if limit := int(maxThreads.Load()); limit > 0 {
		n = min(n, limit)
	}
	return max(n, 1)
}

// threads shares the processors among the calls that want them, so that a program
// which already keeps all of them busy does not pay for forks.
func (h *host) threads() int {
	if h.job.running {
		return 1
	}
	if h.share == 0 {
		h.share = capThreads(runtime.GOMAXPROCS(0) / int(parallelCalls.Add(1)))
	}
	return h.share
}

// A briefRun counts the pieces of work, each too short to wake a worker for, since some time.
type briefRun struct {
	count int
	since time.Duration // by [Clock]
}

// wantsHelp reports whether brief work should be shared: if a worker is awake and idle, or
// if so much of it is coming that waking one will pay. It seldom reads the clock.
func (h *host) wantsHelp() bool {
	const longRun, longestGap = 64, 20 * time.Microsecond
	if h.share > 0 || isWorkerWaiting() {
		return true
	}
	run := &h.brief
	if run.count++; run.count < longRun {
		return false
	}
	last := run.since
	*run = briefRun{since: Clock()}
	return last != 0 && run.since-last < longRun*longestGap
}

// A job is the tasks of one fork. The caller takes them from the first on and workers
// from the last back, so that a repeated call finds its data in the same caches.
type job struct {
	running bool // this host is inside a task
	code    *Code
	frame   []byte // as it was at the fork
	work    Work   // in place of code and frame, for tasks in Go
	labels  unsafe.Pointer
	tasks   int64
	// panicOnFault is the caller's setting, and failure the first panic of a worker's task.
	panicOnFault bool
	failure      atomic.Pointer[any]
	offered      []*worker

	taken, takenByWorkers atomic.Int64
	// members counts the caller and the workers that hold the job. If the last to
	// leave is a worker, it unlocks done.
	members atomic.Int32
	done    sync.Mutex
}

// Work is tasks in Go that may run at once.
type Work interface{ Run(task int) }

// Share runs the tasks from 0 up to tasks on the threads that kernels use. It is for
// a library that knows tasks to be independent where the compiler cannot. A panic on
// a worker reaches the caller.
func Share(work Work, tasks int) {
	if tasks < 1 {
		return
	}
	h := hosts.Get().(*host)
	defer h.release()
	h.job.work = work
	h.shareJob(nil, int64(tasks))
}

// fork runs all tasks and leaves f at the join.
func (h *host) fork(c *Code, f *frame, tasks int64) {
	j := &h.job
	if j.running {
		panic("quern: generated code forked inside a task")
	}
	j.code = c
	copy(reserve(&j.frame, c.frameBytes), f.bytes(c))
	h.shareJob(f, tasks)
}

// shareJob runs h's job. The caller takes the first task itself, and waits only for
// tasks that a worker has begun.
func (h *host) shareJob(f *frame, tasks int64) {
	j := &h.job
	j.tasks, j.labels, j.panicOnFault = tasks, profileLabels(), panicsOnFault()
	j.taken.Store(1)
	j.takenByWorkers.Store(0)
	j.members.Store(1)
	j.done.Lock()
	j.offer(int(min(int64(h.threads()), tasks) - 1))
	defer j.join()
	h.runTasks(j, f, 0)
}

func (j *job) join() {
	j.withdraw()
	if j.members.Add(-1) > 0 {
		// Giving way would put the caller behind everything else that wants to run.
		spinUntil(func() bool { return j.members.Load() == 0 }, func() {})
		j.done.Lock()
	}
	j.done.Unlock()
	j.running, j.code, j.work, j.labels = false, nil, nil, nil
	if j.failure.Load() != nil {
		panic(*j.failure.Swap(nil))
	}
}

// runTasks runs one task and then any others that are left.
func (h *host) runTasks(j *job, f *frame, task int64) {
	h.job.running = true
	for ; task >= 0; task = j.take(h, task) {
		if j.work != nil {
			j.work.Run(int(task))
			continue
		}
		copy(f.bytes(j.code), j.frame)
		f.result = uint64(task)
		h.serve(j.code, nil, nil, f, resume(f, nil, pollGuard))
	}
	h.job.running = false
}

// take returns the task that h runs after its last one, or -1 if none is left.
func (j *job) take(h *host, last int64) int64 {
	switch {
	case j.taken.Add(1) > j.tasks:
		return -1
	case j == &h.job:
		return last + 1
	}
	return j.tasks - j.takenByWorkers.Add(1)
}

// help is a worker's part in j.
func (h *host) help(j *job) {
	if task := j.take(h, 0); task >= 0 {
		setProfileLabels(j.labels)
		var f *frame
		if j.work == nil {
			f = h.frame(j.code)
		}
		setPanicOnFault(j.panicOnFault)
		if cause := recovered(func() { h.runTasks(j, f, task) }); cause != nil {
			j.failure.CompareAndSwap(nil, new(cause))
			h.job.running = false
		}
		h.reset()
	}
}

func (j *job) leave() {
	if j.members.Add(-1) == 0 {
		j.done.Unlock()
	}
}

// panicsOnFault returns the goroutine's setting of debug.SetPanicOnFault.
//
//go:nosplit
//go:norace
func panicsOnFault() bool {
	on := setPanicOnFault(false)
	setPanicOnFault(on)
	return on
}
