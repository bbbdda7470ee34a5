package blas

import (
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/memory"
)

// A triangle's blocks are too small for threads, and follow one another. The columns that
// it acts on are independent from start to end, so those are what threads share.

const (
	// columnUnit keeps each share whole tiles wide, and so wide that [product] treats all
	// alike. So results do not depend on the number of threads.
	columnUnit = 64
	// minSharedWork is the fewest multiplies and adds that pay for threads.
	minSharedWork = 1 << 20
)

// columnShares is one call of [triangle.apply], in tasks.
type columnShares[T float] struct {
	triangle[T]
	m, n, tasks int
	alpha       T
	a, b        matrix[T]
}

var sharesPools byType

func (t triangle[T]) applyOnThreads(m, n int, alpha T, a, b matrix[T]) {
	if n < 2*columnUnit || float64(m)*float64(m)*float64(n) < minSharedWork {
		t.apply(m, n, alpha, a, b)
		return
	}
	s := memory.Take[columnShares[T]](poolFor[T](&sharesPools))
	*s = columnShares[T]{t, m, n, min(exec.Threads(), n/columnUnit), alpha, a, b}
	exec.Share(s, s.tasks)
	*s = columnShares[T]{}
	poolFor[T](&sharesPools).Put(s)
}

// Run implements [exec.Work].
func (s *columnShares[T]) Run(task int) {
	edge := func(task int) int { return s.n / columnUnit * task / s.tasks * columnUnit }
	from, to := edge(task), edge(task+1)
	if task == s.tasks-1 {
		to = s.n
	}
	s.apply(s.m, to-from, s.alpha, s.a, s.b.from(0, from))
}
