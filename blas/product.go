package blas

import (
	"sync"
	"sync/atomic"

	"github.com/quern/quern/blas/internal/kernel"
	"github.com/quern/quern/internal/driver/jit"
	"github.com/quern/quern/internal/runtime/target"
)

// This file picks the loops for a general product. It goes by the sizes and the width of
// the CPU's vectors and by nothing else, so results are repeatable. It treats all counts of
// rows or columns from [columnUnit] on alike.

// multiply sets the m×n matrix c, which is not empty, to alpha·a·b + beta·c.
func multiply[T float](m, n, k int, alpha T, a, b matrix[T], beta T, c matrix[T]) {
	if c.transposed() {
		m, n, a, b, c = n, m, b.transpose(), a.transpose(), c.transpose()
	}
	if alpha == 0 || k == 0 {
		c.scale(m, n, beta)
		return
	}
	product(a.transposed(), b.transposed(), m, n, k, alpha, a.data, a.ld(), b.data, b.ld(), beta, c.data, c.ld())
}

// product is [multiply] for k > 0 and a row-major c, without the cost of views.
func product[T float](transA, transB bool, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	// A matrix of one row or column without gaps is its own transpose.
	if transA && m == 1 && lda == 1 {
		transA, lda = false, k
	}
	if !transB && n == 1 && ldb == 1 {
		transB, ldb = true, k
	}
	lanes := int(vectorBytes.Load() / 4)
	if !isFloat32[T]() {
		lanes /= 2
	}
	switch {
	case lanes == 0 && isPlainGo():
		byRows(m, n, k, alpha, view(a, lda, transA), view(b, ldb, transB), beta, rowMajor(c, ldc))
	case lanes == 0:
		product(transA, transB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	case suitsChains(transA, transB, m, n, k, lanes) && transA:
		kernel.ChainsTN(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	case suitsChains(transA, transB, m, n, k, lanes):
		kernel.ChainsNN(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	case suitsDots(transA, transB, m, n, k, lanes):
		if !transA && transB {
			kernel.DotsNT(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		} else {
			dotsOfCopies(m, n, k, alpha, view(a, lda, transA), view(b, ldb, transB), beta, rowMajor(c, ldc))
		}
	case !transA && hasStrayColumns(m, n, k, lanes):
		whole, right := n&-lanes, view(b, ldb, transB)
		product(false, transB, m, whole, k, alpha, a, lda, b, ldb, beta, c, ldc)
		dotsOfCopies(m, n-whole, k, alpha, rowMajor(a, lda), right.from(0, whole), beta, rowMajor(c[whole:], ldc))
	case !transA && !transB:
		kernel.ProductNN(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	case !transB:
		kernel.ProductTN(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	case !transA:
		kernel.ProductNT(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	default:
		kernel.ProductTT(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Sums of fewer than shortSums terms are best left in order, with vectors across the results.
const shortSums = 32

// suitsChains reports whether the results fill too few vectors to keep the CPU busy.
func suitsChains(transA, transB bool, m, n, k, lanes int) bool {
	const busy = 8
	return !transB && k >= shortSums && m|n < columnUnit && (m*((n+lanes-1)&-lanes) < busy*lanes || transA && m <= lanes && n < busy)
}

// suitsDots reports whether vectors had better run along the sums than across the result.
// That takes a thin result, and the thinner the more operands must first be transposed.
func suitsDots(transA, transB bool, m, n, k, lanes int) bool {
	switch {
	case transA:
		return transB && k >= 2*shortSums && (m <= 6 || m <= 8 && n >= columnUnit)
	case transB:
		return k >= shortSums && min(m, n) <= 8 || k >= 4*shortSums && m <= 16
	}
	return k >= 2*shortSums && 8*n <= 3*lanes
}

// hasStrayColumns reports whether a few columns would take a vector of their own, which
// is a good part of the work.
func hasStrayColumns(m, n, k, lanes int) bool {
	stray := n & (lanes - 1)
	return lanes < n && n < columnUnit && stray > 0 && 4*stray <= lanes && m >= 16 && k >= 4*shortSums
}

// dotsOfCopies transposes the operands whose sums do not run along their rows.
func dotsOfCopies[T float](m, n, k int, alpha T, a, b matrix[T], beta T, c matrix[T]) {
	rows, aCopy := a.inRows(m, k)
	columns, bCopy := b.transpose().inRows(n, k)
	kernel.DotsNT(m, n, k, alpha, rows.data, rows.ld(), columns.data, columns.ld(), beta, c.data, c.ld())
	bCopy.Release()
	aCopy.Release()
}

// byRows reads memory in order, which is all that plain Go can gain from.
func byRows[T float](m, n, k int, alpha T, a, b matrix[T], beta T, c matrix[T]) {
	_, along := a.strides()
	for i := range m {
		matVec(n, k, alpha, b.transpose(), a.from(i, 0).data, along, beta, c.from(i, 0).data, 1)
	}
}

// vectorBytes is the width of the CPU's vectors, once [isPlainGo] has found that it has some.
// A call for it would cost a small product a tenth of its time.
var vectorBytes atomic.Uint32

var isPlainGo = sync.OnceValue(func() bool {
	cpu, _ := jit.Host()
	if cpu.ISA != target.Off {
		vectorBytes.Store(uint32(cpu.VectorBytes))
	}
	return cpu.ISA == target.Off
})

func isFloat32[T float]() bool {
	_, narrow := any((*T)(nil)).(*float32)
	return narrow
}
