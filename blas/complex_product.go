package blas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/blas/internal/kernel"
	"github.com/quern/quern/internal/runtime/exec"
)

// Zgemm sets the m×n matrix C to alpha·op(A)·op(B) + beta·C, where op may transpose, and conjugate too.
func (impl Implementation) Zgemm(tA, tB blas.Transpose, m, n, k int, alpha complex128, a []complex128, lda int, b []complex128, ldb int, beta complex128, c []complex128, ldc int) {
	if !complexGemm(tA, tB, m, n, k, alpha, parts64(a), lda, parts64(b), ldb, beta, parts64(c), ldc) {
		impl.stock.Zgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Cgemm is [Implementation.Zgemm] for complex64.
func (impl Implementation) Cgemm(tA, tB blas.Transpose, m, n, k int, alpha complex64, a []complex64, lda int, b []complex64, ldb int, beta complex64, c []complex64, ldc int) {
	if !complexGemm(tA, tB, m, n, k, complex128(alpha), parts32(a), lda, parts32(b), ldb, complex128(beta), parts32(c), ldc) {
		impl.stock.Cgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// isTiny reports whether so many products take less time in gonum's loops than a call of ours does.
func isTiny(m, n, k int) bool { return m|n|k < 64 && m*n*k < 64 }

func complexGemm[T float](tA, tB blas.Transpose, m, n, k int, alpha complex128, a []T, lda int, b []T, ldb int, beta complex128, c []T, ldc int) bool {
	if !holdsOperand(len(a), lda, tA, m, k) || !holdsOperand(len(b), ldb, tB, k, n) || !holdsOperand(len(c), ldc, blas.NoTrans, m, n) || alpha == 0 || isTiny(m, n, k) {
		return false
	}
	if !isSmallComplex[T](max(m, n, k)) || imag(beta) != 0 {
		multiplyComplex(m, n, k, alpha, complexRows(a, lda).after(tA), complexRows(b, ldb).after(tB), beta, complexRows(c, ldc))
		return true
	}
	// Go would take as long to pass views on as the kernel takes.
	down, along := stored(tA != blas.NoTrans, 2*lda, 2)
	var copied exec.Scratch[T]
	if tB != blas.NoTrans {
		copied = exec.Borrow[T](2 * k * n)
		kernel.AddPairs(k, n, 1, b, 2, 2*ldb, 0, copied.Data, 2*n)
		b, ldb = copied.Data, n
	}
	kernel.ProductPairs(m, n, k, pair[T](alpha), signOf[T](tA), a, down, along, signOf[T](tB), b, 2*ldb, T(real(beta)), c, 2*ldc)
	copied.Release()
	return true
}

// isSmallComplex reports whether a product of that size is not worth making into a real one.
func isSmallComplex[T float](size int) bool {
	return size <= 8 || size <= 16 && isFloat32[T]() && !isPlainGo() && 4*size <= int(vectorBytes.Load())
}

// multiplyComplex sets the m×n matrix c to alpha·a·b + beta·c. Nothing may be empty.
func multiplyComplex[T float](m, n, k int, alpha complex128, a, b complexMatrix[T], beta complex128, c complexMatrix[T]) {
	if !c.isInRows() || n == 1 && c.down == 2 && !a.isInRows() {
		m, n, a, b, c = n, m, b.transpose(), a.transpose(), c.transpose()
	}
	if imag(beta) != 0 {
		c.scale(m, n, beta)
		beta = 1
	}
	// The one operand that is copied to more than its size should be the small one.
	const share = 4
	switch {
	case share*m <= min(n, k) && b.isInRows():
		multiplyBySplitting(m, n, k, alpha, a, b, T(real(beta)), c)
	case share*m <= min(n, k) || share*n <= min(m, k) && !a.isInRows():
		t, s := borrowComplex[T](n, m)
		multiplyComplex(n, m, k, alpha, b.transpose(), a.transpose(), 0, t)
		c.add(m, n, t.transpose(), T(real(beta)))
		s.Release()
	default:
		multiplyByExpanding(m, n, k, alpha, a, b, T(real(beta)), c)
	}
}

// multiplyByExpanding takes a and c as real matrices with twice the columns, as they are stored,
// and makes blocks of b into the real matrices that lead from one to the other.
func multiplyByExpanding[T float](m, n, k int, alpha complex128, a, b complexMatrix[T], beta T, c complexMatrix[T]) {
	const mostTerms, mostColumns = 512, 1024
	factor, folded := T(real(alpha)), complex128(1)
	if imag(alpha) != 0 {
		factor, folded = 1, alpha
	}
	terms, columns := evenPart(k, mostTerms), evenPart(n, mostColumns)
	expanded := exec.Borrow[T](4 * terms * columns)
	for p := 0; p < k; p += terms {
		depth := min(terms, k-p)
		left, leftCopy := a.from(0, p).inRows(m, depth, 1)
		for j := 0; j < n; j += columns {
			width := min(columns, n-j)
			right, rightCopy := b.from(p, j).inRows(depth, width, folded)
			kernel.Expand(depth, width, right.sign, left.sign, right.data, right.ld(width), expanded.Data, 2*width)
			rightCopy.Release()
			product(false, false, m, 2*width, 2*depth, factor, left.data, left.ld(depth), expanded.Data, 2*width, beta, c.data[2*j:], c.ld(n))
		}
		leftCopy.Release()
		beta = 1
	}
	expanded.Release()
}

// evenPart returns the size of the fewest parts of n that are about equal, and whole tiles.
func evenPart(n, most int) int {
	if n <= most {
		return n
	}
	parts := (n + most - 1) / most
	return ((n+parts-1)/parts + 31) &^ 31
}

// multiplyBySplitting multiplies b, as it is stored, by the real and the imaginary parts of a.
func multiplyBySplitting[T float](m, n, k int, alpha complex128, a, b complexMatrix[T], beta T, c complexMatrix[T]) {
	// With b conjugated, the product is the conjugate of one with a conjugated.
	if b.sign < 0 {
		a.sign, alpha = -a.sign, complex(real(alpha), -imag(alpha))
	}
	// Stored by columns, a's parts are the rows of a real matrix's transpose.
	parts, partsCopy := a.transpose().copied(k, m, alpha)
	sums := exec.Borrow[T](4 * m * n)
	product(true, false, 2*m, 2*n, k, 1, parts.data, 2*m, b.data, b.ld(n), 0, sums.Data, 2*n)
	for i := range m {
		kernel.Join(b.sign, sums.Data[4*i*n:], sums.Data[(4*i+2)*n:], beta, c.data[i*c.down:][:2*n])
	}
	sums.Release()
	partsCopy.Release()
}
