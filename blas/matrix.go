package blas

import (
	"github.com/quern/quern/blas/internal/kernel"
	"github.com/quern/quern/internal/runtime/exec"
)

// A matrix is a view of row-major memory, or of its transpose.
type matrix[T float] struct {
	data []T
	// signedLd is the leading dimension, negated for the transpose. With a field more,
	// Go would not keep views in registers.
	signedLd int
}

func rowMajor[T float](data []T, ld int) matrix[T] { return matrix[T]{data, ld} }

func view[T float](data []T, ld int, transposed bool) matrix[T] {
	if transposed {
		ld = -ld
	}
	return matrix[T]{data, ld}
}

func (a matrix[T]) ld() int              { return max(a.signedLd, -a.signedLd) }
func (a matrix[T]) transposed() bool     { return a.signedLd < 0 }
func (a matrix[T]) transpose() matrix[T] { return matrix[T]{a.data, -a.signedLd} }

// strides returns the distances between neighbours down a column and along a row.
func (a matrix[T]) strides() (down, along int) { return stored(a.transposed(), a.ld(), 1) }

// from returns the block whose first element is (i, j).
func (a matrix[T]) from(i, j int) matrix[T] {
	down, along := a.strides()
	return matrix[T]{a.data[i*down+j*along:], a.signedLd}
}

// scale multiplies the m×n matrix by beta. Zero clears it, NaNs included.
func (a matrix[T]) scale(m, n int, beta T) {
	if beta == 1 {
		return
	}
	rows, columns := stored(a.transposed(), m, n)
	for i := range rows {
		kernel.Scale(beta, a.data[i*a.ld():][:columns])
	}
}

// inRows returns the m×n matrix with no gaps in its rows, and the scratch to release if
// that took a copy.
func (a matrix[T]) inRows(m, n int) (matrix[T], exec.Scratch[T]) {
	if !a.transposed() || a.ld() == 1 {
		return rowMajor(a.data, max(a.ld(), n)), exec.Scratch[T]{}
	}
	s := exec.Borrow[T](m * n)
	kernel.Transpose(n, m, a.data, a.ld(), s.Data, n)
	return rowMajor(s.Data, n), s
}

// band returns how far a triangle of an n×n matrix reaches from the diagonal.
func band(upper bool, n int) (below, above int) {
	if upper {
		return 0, n
	}
	return n, 0
}

// halve returns where to cut n rows in two, so that the first part is whole leaves.
func halve(n, leaf int) int { return (n + leaf - 1) / leaf / 2 * leaf }
