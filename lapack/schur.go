package lapack

import (
	"math"

	"github.com/quern/quern/lapack/internal/kernel"
)

// A schur is a Hessenberg matrix h on its way to real Schur form, by the QR algorithm. Its
// eigenvalues go to re and im, and the rows of z are turned with it. If z is empty only the
// eigenvalues are wanted, and h is left unfinished. Both are [workspace.padded].
type schur struct {
	h, z   matrix
	re, im []float64
}

// reach returns the rows and columns of h that must follow a change to a block, as a window on all of it.
func (s *schur) reach(low, high int) kernel.Window {
	if isEmpty(s.z) {
		return kernel.Window{Low: low, High: high, Top: low, Right: high + 1}
	}
	return kernel.Window{Low: low, High: high, Right: s.h.Cols}
}

// blockStart returns where the unreduced block that ends at high begins, at low or after it.
func (s *schur) blockStart(low, high int) int {
	for k := high; k > low; k-- {
		if s.isNegligible(k, low, high) {
			s.h.Set(k, k-1, 0)
			return k
		}
	}
	return low
}

// isNegligible judges the subdiagonal element in row k by its neighbours, and then as Ahues and
// Tisseur do by what it would change in the eigenvalue, which keeps the small ones of a graded matrix.
func (s *schur) isNegligible(k, low, high int) bool {
	h := &s.h
	floor := kernel.Tiny / eps * float64(h.Rows)
	below, first, second := math.Abs(h.At(k, k-1)), h.At(k-1, k-1), h.At(k, k)
	if below <= floor {
		return true
	}
	neighbours := math.Abs(first) + math.Abs(second)
	if neighbours == 0 {
		if k-2 >= low {
			neighbours += math.Abs(h.At(k-1, k-2))
		}
		if k < high {
			neighbours += math.Abs(h.At(k+1, k))
		}
	}
	if below > eps*neighbours {
		return false
	}
	above, value, gap := math.Abs(h.At(k-1, k)), math.Abs(second), math.Abs(first-second)
	size := max(below, above) + max(value, gap)
	return min(below, above)*(max(below, above)/size) <= max(floor, eps*min(value, gap)*(max(value, gap)/size))
}

// iterate finds the eigenvalues from low to high with one pair of shifts at a time. It returns the
// row after the last that did not converge, which is low if all did.
func (w *workspace) iterate(s *schur, low, high int) int {
	defer w.takeBack(w.mark())
	steps, limit := w.stepStack.take(high-low), kernel.SweepsPerValue*max(10, high-low+1)
	for sweeps := 0; high >= low; {
		start := s.blockStart(low, high)
		if high-start < 2 {
			s.finish(start, high)
			high, sweeps = start-1, 0
			continue
		}
		if sweeps++; sweeps > limit {
			break
		}
		shifts := s.trailingShifts(high)
		if sweeps%20 == 0 {
			shifts = s.exceptionalShifts(high, high-1)
		} else if sweeps%10 == 0 {
			shifts = s.exceptionalShifts(start, start+1)
		}
		kernel.Chase(s.h, s.reach(start, high), start, shifts, steps[:high-start])
		if !isEmpty(s.z) {
			kernel.Replay(steps[:high-start], s.z.From(start, 0))
		}
	}
	return high + 1
}

// trailingShifts returns the eigenvalues of the 2×2 block that ends at high, or if they are real
// twice the one nearer to its last element.
func (s *schur) trailingShifts(high int) kernel.Shifts {
	a, b, c, d := s.h.At(high-1, high-1), s.h.At(high-1, high), s.h.At(high, high-1), s.h.At(high, high)
	factor := kernel.UnitFactor(math.Abs(a) + math.Abs(b) + math.Abs(c) + math.Abs(d))
	half, mean := (a-d)/2*factor, (a+d)/2
	discriminant := half*half + (b*factor)*(c*factor)
	root := math.Sqrt(math.Abs(discriminant)) / factor
	if discriminant <= 0 {
		return kernel.Shifts{First: mean, Second: mean, Imag: root}
	}
	nearer := mean + root
	if half > 0 {
		nearer = mean - root
	}
	return kernel.Shifts{First: nearer, Second: nearer}
}

// exceptionalShifts returns a pair near diagonal element k that has nothing to do with the
// eigenvalues, to break a cycle. Its distance is that of the subdiagonal in rows row and row+1.
func (s *schur) exceptionalShifts(k, row int) kernel.Shifts {
	distance := math.Abs(s.h.At(row, row-1)) + math.Abs(s.h.At(row+1, row))
	centre := s.h.At(k, k) + 0.75*distance
	return kernel.Shifts{First: centre, Second: centre, Imag: math.Sqrt(0.4375) * distance}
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
