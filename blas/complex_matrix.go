package blas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/blas/internal/kernel"
	"github.com/quern/quern/internal/runtime/exec"
)

// The complex routines see their operands as pairs of real numbers, and leave nearly all their
// work to real products. Each reports whether it took a call. gonum gets the rest: those with bad
// arguments, for its panics, and those that are empty, tiny or have a negative increment.

func parts64(z []complex128) []float64 { return exec.Reinterpret[float64](z) }
func parts32(z []complex64) []float32  { return exec.Reinterpret[float32](z) }

func pair[T float](z complex128) kernel.Pair[T] {
	return kernel.Pair[T]{Re: T(real(z)), Im: T(imag(z))}
}

// A complexMatrix is a view of pairs. Its strides count real numbers, and one of them is 2.
type complexMatrix[T float] struct {
	data        []T
	down, along int
	sign        T // −1 for the conjugate of what is stored
}

func complexRows[T float](data []T, ld int) complexMatrix[T] {
	return complexMatrix[T]{data, 2 * ld, 2, 1}
}

// complexOperand returns op of a stored matrix, and whether that is rows×columns and not empty.
func complexOperand[T float](data []T, ld int, op blas.Transpose, rows, columns int) (_ complexMatrix[T], ok bool) {
	return complexRows(data, ld).after(op), holdsOperand(len(data), ld, op, rows, columns)
}

func holdsOperand(parts, ld int, op blas.Transpose, rows, columns int) bool {
	rows, columns = stored(op != blas.NoTrans, rows, columns)
	return (op == blas.NoTrans || op == blas.Trans || op == blas.ConjTrans) && rows > 0 && columns > 0 && ld >= columns && holdsMatrix(parts/2, rows, columns, ld)
}

func (a complexMatrix[T]) after(op blas.Transpose) complexMatrix[T] {
	if op == blas.NoTrans {
		return a
	}
	return a.adjoint(op == blas.ConjTrans)
}

func signOf[T float](op blas.Transpose) T {
	if op == blas.ConjTrans {
		return -1
	}
	return 1
}

func (a complexMatrix[T]) transpose() complexMatrix[T] { return a.adjoint(false) }

// adjoint returns the transpose, conjugated or not.
func (a complexMatrix[T]) adjoint(conjugate bool) complexMatrix[T] {
	if conjugate {
		a.sign = -a.sign
	}
	return complexMatrix[T]{a.data, a.along, a.down, a.sign}
}

func (a complexMatrix[T]) isInRows() bool { return a.along == 2 }

// ld returns the real leading dimension of a matrix in rows. One row may have been given any.
func (a complexMatrix[T]) ld(columns int) int { return max(a.down, 2*columns) }

func (a complexMatrix[T]) from(i, j int) complexMatrix[T] {
	return complexMatrix[T]{a.data[i*a.down+j*a.along:], a.down, a.along, a.sign}
}

func (a complexMatrix[T]) at(i, j int) complex128 {
	at := i*a.down + j*a.along
	return complex(float64(a.data[at]), float64(a.sign*a.data[at+1]))
}

func (a complexMatrix[T]) set(i, j int, z complex128) {
	at := i*a.down + j*a.along
	a.data[at], a.data[at+1] = T(real(z)), T(imag(z))
}

// add sets the m×n matrix c to a + beta·c.
func (c complexMatrix[T]) add(m, n int, a complexMatrix[T], beta T) {
	if !c.isInRows() {
		m, n, a, c = n, m, a.transpose(), c.transpose()
	}
	kernel.AddPairs(m, n, a.sign, a.data, a.down, a.along, beta, c.data, c.ld(n))
}

// scale multiplies the m×n matrix by beta. Zero clears it, NaNs included.
func (c complexMatrix[T]) scale(m, n int, beta complex128) {
	if !c.isInRows() {
		m, n, c = n, m, c.transpose()
	}
	if imag(beta) == 0 {
		rowMajor(c.data, c.ld(n)).scale(m, 2*n, T(real(beta)))
	} else {
		kernel.ScalePairs(m, n, pair[T](beta), c.data, c.ld(n))
	}
}

// borrowComplex returns an m×n matrix, and the scratch to release.
func borrowComplex[T float](m, n int) (complexMatrix[T], exec.Scratch[T]) {
	s := exec.Borrow[T](2 * m * n)
	return complexRows(s.Data, n), s
}

// copied returns alpha times the m×n matrix, in rows, and the scratch to release.
func (a complexMatrix[T]) copied(m, n int, alpha complex128) (complexMatrix[T], exec.Scratch[T]) {
	b, s := borrowComplex[T](m, n)
	b.add(m, n, a, 0)
	b.scale(m, n, alpha)
	return b, s
}

// inRows is [complexMatrix.copied] if a copy is needed.
func (a complexMatrix[T]) inRows(m, n int, alpha complex128) (complexMatrix[T], exec.Scratch[T]) {
	if a.isInRows() && alpha == 1 {
		return a, exec.Scratch[T]{}
	}
	return a.copied(m, n, alpha)
}
