package lapack

import "github.com/quern/quern/internal/runtime/exec"

// Threads only share out work that gives the same bits however it is shared.

type tasks func(task int)

// Run implements [exec.Work].
func (t tasks) Run(task int) { t(task) }

// inRanges calls run for ranges that together reach from 0 up to n, one on each thread.
func inRanges(n int, run func(from, to int)) {
	count := min(exec.Threads(), n)
	if count <= 1 {
		run(0, n)
		return
	}
	exec.Share(tasks(func(task int) { run(n*task/count, n*(task+1)/count) }), count)
}

// both runs two jobs, at once if there is a thread to spare.
func (w *workspace) both(first, second func(*workspace)) {
	if exec.Threads() == 1 {
		first(w)
		second(w)
		return
	}
	exec.Share(tasks(func(task int) {
		if task == 0 {
			first(w)
			return
		}
		own := borrow()
		defer own.release()
		second(own)
	}), 2)
}
