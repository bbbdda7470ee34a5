package lapack

import (
	"github.com/quern/quern/lapack/internal/kernel"
)

// A schur is a Hessenberg matrix h on its way to real Schur form, by the QR algorithm. Its
// eigenvalues go to re and im, and the rows of z are turned with it. If z is empty only the
// eigenvalues are wanted, and h is left unfinished. Both are [workspace.padded].
type schur struct {
	h, z   matrix
	re, im []float64
}

// iterate finds the eigenvalues from low to high with one pair of shifts at a time. It returns the
// row after the last that did not converge, which is low if all did.
func (w *workspace) iterate(s *schur, low, high int) (first int) {
	defer w.takeBack(w.mark())
	return kernel.FrancisQR(s.h, s.z, low, high, s.re, s.im, w.stepStack.take(high-low))
}

// blockSize returns the order of the block of a Schur form that starts at k.
func (s *schur) blockSize(k int) int {
	if k+1 < s.h.Rows && s.h.At(k+1, k) != 0 {
		return 2
	}
	return 1
}
