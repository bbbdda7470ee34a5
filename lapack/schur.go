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
	before := w.mark()
	first = kernel.FrancisQR(s.h, s.z, low, high, w.stepStack.take(high-low))
	w.takeBack(before)
	s.finishBlocks(first, high+1)
	return first
}

// blockSize returns the order of the block of a Schur form that starts at k.
func (s *schur) blockSize(k int) int {
	if k+1 < s.h.Rows && s.h.At(k+1, k) != 0 {
		return 2
	}
	return 1
}

func (s *schur) finishBlocks(from, to int) {
	for from < to {
		last := from + s.blockSize(from) - 1
		s.finish(from, last)
		from = last + 1
	}
}

// finish takes the eigenvalues of a block of one or two rows. Two become a triangle if they are
// real, and otherwise get equal diagonal elements.
func (s *schur) finish(k, last int) {
	h := s.h
	if k == last {
		s.re[k], s.im[k] = h.At(k, k), 0
		return
	}
	first, second := h.Row(k)[k:], h.Row(last)[k:]
	var c, sine float64
	first[0], first[1], second[0], second[1], s.re[k], s.im[k], s.re[last], s.im[last], c, sine = stock{}.Dlanv2(first[0], first[1], second[0], second[1])
	if isEmpty(s.z) || c == 1 && sine == 0 {
		return
	}
	kernel.Rotate(h.From(0, k+2), k, last, c, sine)
	kernel.Rotate(s.z, k, last, c, sine)
	ours.Drot(k, h.Data[k:], h.Stride, h.Data[last:], h.Stride, c, sine)
}
