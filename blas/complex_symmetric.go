package blas

import (
	"math/cmplx"

	"gonum.org/v1/gonum/blas"
)

// Zhemm sets the m×n matrix C to alpha·A·B + beta·C, or with A on the right to alpha·B·A + beta·C.
// It reads one triangle of the Hermitian matrix A.
func (impl Implementation) Zhemm(s blas.Side, ul blas.Uplo, m, n int, alpha complex128, a []complex128, lda int, b []complex128, ldb int, beta complex128, c []complex128, ldc int) {
	if !complexSymm(hermitian, s, ul, m, n, alpha, parts64(a), lda, parts64(b), ldb, beta, parts64(c), ldc) {
		impl.stock.Zhemm(s, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Chemm is [Implementation.Zhemm] for complex64.
func (impl Implementation) Chemm(s blas.Side, ul blas.Uplo, m, n int, alpha complex64, a []complex64, lda int, b []complex64, ldb int, beta complex64, c []complex64, ldc int) {
	if !complexSymm(hermitian, s, ul, m, n, complex128(alpha), parts32(a), lda, parts32(b), ldb, complex128(beta), parts32(c), ldc) {
		impl.stock.Chemm(s, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Zsymm is [Implementation.Zhemm] for a symmetric A.
func (impl Implementation) Zsymm(s blas.Side, ul blas.Uplo, m, n int, alpha complex128, a []complex128, lda int, b []complex128, ldb int, beta complex128, c []complex128, ldc int) {
	if !complexSymm(symmetric, s, ul, m, n, alpha, parts64(a), lda, parts64(b), ldb, beta, parts64(c), ldc) {
		impl.stock.Zsymm(s, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Csymm is [Implementation.Zsymm] for complex64.
func (impl Implementation) Csymm(s blas.Side, ul blas.Uplo, m, n int, alpha complex64, a []complex64, lda int, b []complex64, ldb int, beta complex64, c []complex64, ldc int) {
	if !complexSymm(symmetric, s, ul, m, n, complex128(alpha), parts32(a), lda, parts32(b), ldb, complex128(beta), parts32(c), ldc) {
		impl.stock.Csymm(s, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Zherk sets one triangle of the n×n matrix C to alpha·op(A)·op(A)ᴴ + beta·C, where op(A) is n×k.
func (impl Implementation) Zherk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []complex128, lda int, beta float64, c []complex128, ldc int) {
	if !complexUpdate(hermitian, 1, ul, tA, n, k, complex(alpha, 0), parts64(a), lda, parts64(a), lda, complex(beta, 0), parts64(c), ldc) {
		impl.stock.Zherk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Cherk is [Implementation.Zherk] for complex64.
func (impl Implementation) Cherk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float32, a []complex64, lda int, beta float32, c []complex64, ldc int) {
	if !complexUpdate(hermitian, 1, ul, tA, n, k, complex(float64(alpha), 0), parts32(a), lda, parts32(a), lda, complex(float64(beta), 0), parts32(c), ldc) {
		impl.stock.Cherk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Zsyrk is [Implementation.Zherk] with the transpose of op(A).
func (impl Implementation) Zsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha complex128, a []complex128, lda int, beta complex128, c []complex128, ldc int) {
	if !complexUpdate(symmetric, 1, ul, tA, n, k, alpha, parts64(a), lda, parts64(a), lda, beta, parts64(c), ldc) {
		impl.stock.Zsyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Csyrk is [Implementation.Zsyrk] for complex64.
func (impl Implementation) Csyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha complex64, a []complex64, lda int, beta complex64, c []complex64, ldc int) {
	if !complexUpdate(symmetric, 1, ul, tA, n, k, complex128(alpha), parts32(a), lda, parts32(a), lda, complex128(beta), parts32(c), ldc) {
		impl.stock.Csyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Zher2k sets one triangle of the n×n matrix C to P + Pᴴ + beta·C, where P is
// alpha·op(A)·op(B)ᴴ, and op(A) and op(B) are n×k.
func (impl Implementation) Zher2k(ul blas.Uplo, tA blas.Transpose, n, k int, alpha complex128, a []complex128, lda int, b []complex128, ldb int, beta float64, c []complex128, ldc int) {
	if !complexUpdate(hermitian, 2, ul, tA, n, k, alpha, parts64(a), lda, parts64(b), ldb, complex(beta, 0), parts64(c), ldc) {
		impl.stock.Zher2k(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Cher2k is [Implementation.Zher2k] for complex64.
func (impl Implementation) Cher2k(ul blas.Uplo, tA blas.Transpose, n, k int, alpha complex64, a []complex64, lda int, b []complex64, ldb int, beta float32, c []complex64, ldc int) {
	if !complexUpdate(hermitian, 2, ul, tA, n, k, complex128(alpha), parts32(a), lda, parts32(b), ldb, complex(float64(beta), 0), parts32(c), ldc) {
		impl.stock.Cher2k(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Zsyr2k is [Implementation.Zher2k] with the transposes of op(B) and P.
func (impl Implementation) Zsyr2k(ul blas.Uplo, tA blas.Transpose, n, k int, alpha complex128, a []complex128, lda int, b []complex128, ldb int, beta complex128, c []complex128, ldc int) {
	if !complexUpdate(symmetric, 2, ul, tA, n, k, alpha, parts64(a), lda, parts64(b), ldb, beta, parts64(c), ldc) {
		impl.stock.Zsyr2k(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Csyr2k is [Implementation.Zsyr2k] for complex64.
func (impl Implementation) Csyr2k(ul blas.Uplo, tA blas.Transpose, n, k int, alpha complex64, a []complex64, lda int, b []complex64, ldb int, beta complex64, c []complex64, ldc int) {
	if !complexUpdate(symmetric, 2, ul, tA, n, k, complex128(alpha), parts32(a), lda, parts32(b), ldb, complex128(beta), parts32(c), ldc) {
		impl.stock.Csyr2k(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// A symmetry tells whether a matrix's two triangles are each other's conjugates.
type symmetry = bool

const (
	symmetric symmetry = false
	hermitian symmetry = true
)

// A complexHalf is one triangle of a matrix that the other follows from.
type complexHalf[T float] struct {
	complexMatrix[T]
	upper, hermitian bool
}

// complexSquare is [complexOperand] for such a matrix.
func complexSquare[T float](kind symmetry, ul blas.Uplo, data []T, ld, n int) (_ complexHalf[T], ok bool) {
	a, ok := complexOperand(data, ld, blas.NoTrans, n, n)
	return complexHalf[T]{a, ul == blas.Upper, kind}, ok && (ul == blas.Upper || ul == blas.Lower)
}

// after returns what is left without the first h rows and columns.
func (a complexHalf[T]) after(h int) complexHalf[T] {
	return complexHalf[T]{a.from(h, h), a.upper, a.hermitian}
}

// reach returns the columns that row i has, of n.
func (a complexHalf[T]) reach(i, n int) (from, to int) {
	if a.upper {
		return i, n
	}
	return 0, i + 1
}

// makeDiagonalReal does so if the matrix is Hermitian.
func (a complexHalf[T]) makeDiagonalReal(n int) {
	for i := 0; a.hermitian && i < n; i++ {
		a.data[i*(a.down+a.along)+1] = 0
	}
}

// complexLeaf is the order of the blocks on the diagonal that are copied out in full.
const complexLeaf = 32

func complexSymm[T float](kind symmetry, s blas.Side, ul blas.Uplo, m, n int, alpha complex128, a []T, lda int, b []T, ldb int, beta complex128, c []T, ldc int) bool {
	order, others := stored(s == blas.Right, m, n)
	half, okA := complexSquare(kind, ul, a, lda, order)
	in, okB := complexOperand(b, ldb, blas.NoTrans, m, n)
	out, okC := complexOperand(c, ldc, blas.NoTrans, m, n)
	if !okA || !okB || !okC || s != blas.Left && s != blas.Right || alpha == 0 || isSmallTriangle(order, others) {
		return false
	}
	if s == blas.Right { // Cᵀ = Aᵀ·Bᵀ
		half, in, out = complexHalf[T]{half.transpose(), !half.upper, kind}, in.transpose(), out.transpose()
	}
	half.multiply(order, others, alpha, in, beta, out)
	return true
}

// isSmallTriangle is [isTiny] for the routines that copy blocks of a triangle.
func isSmallTriangle(order, others int) bool { return order|others < 1024 && order*order*others < 1024 }

// multiply sets the m×n matrix c to alpha·a·b + beta·c.
func (a complexHalf[T]) multiply(m, n int, alpha complex128, b complexMatrix[T], beta complex128, c complexMatrix[T]) {
	if m <= max(complexLeaf, min(n, 1024)) {
		full, s := borrowComplex[T](m, m)
		a.mirror(m, full)
		multiplyComplex(m, n, m, alpha, full, b, beta, c)
		s.Release()
		return
	}
	h := halve(m, complexLeaf)
	a.multiply(h, n, alpha, b, beta, c)
	a.after(h).multiply(m-h, n, alpha, b.from(h, 0), beta, c.from(h, 0))
	corner := a.corner(h)
	multiplyComplex(h, n, m-h, alpha, corner, b.from(h, 0), 1, c)
	multiplyComplex(m-h, n, h, alpha, corner.adjoint(a.hermitian), b, 1, c.from(h, 0))
}

// corner returns the block right of the first h columns, whichever triangle holds it.
func (a complexHalf[T]) corner(h int) complexMatrix[T] {
	if a.upper {
		return a.from(0, h)
	}
	return a.from(h, 0).adjoint(a.hermitian)
}

// mirror sets full to the whole matrix of order n.
func (a complexHalf[T]) mirror(n int, full complexMatrix[T]) {
	const leaf = 4
	if n > leaf {
		h := halve(n, leaf)
		full.from(0, h).add(h, n-h, a.corner(h), 0)
		full.from(h, 0).add(n-h, h, a.corner(h).adjoint(a.hermitian), 0)
		a.mirror(h, full)
		a.after(h).mirror(n-h, full.from(h, h))
		return
	}
	other := a.adjoint(a.hermitian)
	for i := range n {
		for j, to := a.reach(i, n); j < to; j++ {
			full.set(j, i, other.at(j, i))
			full.set(i, j, a.at(i, j))
		}
	}
	complexHalf[T]{full, a.upper, a.hermitian}.makeDiagonalReal(n)
}

// complexUpdate is herk and syrk with one term, and her2k and syr2k with two.
func complexUpdate[T float](kind symmetry, terms int, ul blas.Uplo, tA blas.Transpose, n, k int, alpha complex128, a []T, lda int, b []T, ldb int, beta complex128, c []T, ldc int) bool {
	left, okA := complexOperand(a, lda, tA, n, k)
	right, okB := complexOperand(b, ldb, tA, n, k)
	out, okC := complexSquare(kind, ul, c, ldc, n)
	if !okA || !okB || !okC || tA != blas.NoTrans && (tA == blas.ConjTrans) != kind || alpha == 0 || isSmallTriangle(n, k) {
		return false
	}
	out.addTerms(terms, n, k, alpha, left, right, beta)
	return true
}

// addTerms sets c to beta·c plus alpha times the product of a and b's adjoint, both n×k, and with
// two terms plus the adjoint of that too.
func (c complexHalf[T]) addTerms(terms, n, k int, alpha complex128, a, b complexMatrix[T], beta complex128) {
	c.update(n, k, alpha, a, b.adjoint(c.hermitian), beta)
	if terms == 2 {
		if c.hermitian {
			alpha = cmplx.Conj(alpha)
		}
		c.update(n, k, alpha, b, a.adjoint(c.hermitian), 1)
	}
	c.makeDiagonalReal(n)
}

// update sets the triangle c to that of alpha·a·b + beta·c.
func (c complexHalf[T]) update(n, k int, alpha complex128, a, b complexMatrix[T], beta complex128) {
	if n <= complexLeaf {
		full, s := borrowComplex[T](n, n)
		multiplyComplex(n, n, k, alpha, a, b, 0, full)
		for i := range n {
			from, to := c.reach(i, n)
			row, rest := c.from(i, from), T(real(beta))
			if imag(beta) != 0 {
				row.scale(1, to-from, beta)
				rest = 1
			}
			row.add(1, to-from, full.from(i, from), rest)
		}
		s.Release()
		return
	}
	h := halve(n, complexLeaf)
	c.update(h, k, alpha, a, b, beta)
	c.after(h).update(n-h, k, alpha, a.from(h, 0), b.from(0, h), beta)
	if c.upper {
		multiplyComplex(h, n-h, k, alpha, a, b.from(0, h), beta, c.from(0, h))
	} else {
		multiplyComplex(n-h, h, k, alpha, a.from(h, 0), b, beta, c.from(h, 0))
	}
}
