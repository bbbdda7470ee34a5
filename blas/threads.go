package blas

import "github.com/quern/quern/internal/runtime/exec"

// A triangle's blocks are too small for threads, and follow one another. The columns that
// it acts on are independent from start to end, so those are what threads share.

const (
	// columnUnit keeps each share whole tiles wide, and so wide that [product] treats all
	// alike. So results do not depend on the number of threads.
	columnUnit = 64
	// minSharedWork is the fewest multiplies and adds that pay for threads.
	minSharedWork = 1 << 20
)

// columnShares is one call of [triangle.apply], which threads share by columns.
type columnShares[T float] struct {
	triangle[T]
	m     int
	alpha T
	a, b  matrix[T]
}

func (t triangle[T]) applyOnThreads(m, n int, alpha T, a, b matrix[T]) {
	if n < 2*columnUnit || float64(m)*float64(m)*float64(n) < minSharedWork {
		t.apply(m, n, alpha, a, b)
		return
	}
	exec.Split(columnShares[T]{t, m, alpha, a, b}, n, columnUnit, exec.Threads())
}

// Do implements [exec.Range].
func (s columnShares[T]) Do(from, to int) { s.apply(s.m, to-from, s.alpha, s.a, s.b.from(0, from)) }
