package kernel

import "math"

// francisQR brings the rows from low to high of the Hessenberg matrix h to Schur form, turns the rows
// of z with them, and sets their eigenvalues. If z is empty, it changes only what those depend on.
// It returns the row after the last that did not converge, which is low if all did.
//
//quern:kernel FrancisQR serial
func francisQR(h, z Matrix, low, high int, re, im []float64, steps []Step) int {
	end := high + 1
	limit := SweepsPerValue * max(10, high-low+1)
	for sweeps := 0; high >= low; {
		start := BlockStart(h, low, high)
		if high-start < 2 {
			high, sweeps = start-1, 0
			continue
		}
		if sweeps++; sweeps > limit {
			break
		}
		shifts := TrailingShifts(h, high)
		if sweeps%20 == 0 {
			shifts = ExceptionalShifts(h, high, high-1)
		} else if sweeps%10 == 0 {
			shifts = ExceptionalShifts(h, start, start+1)
		}
		w := Reach(h, z, start, high)
		w.Low = lateStart(h, start, high, shifts)
		taken := steps[:high-w.Low]
		chase(h, w, w.Low, shifts, taken)
		if w.Low > start {
			h.Set(w.Low, w.Low-1, h.At(w.Low, w.Low-1)*(1-taken[0].Tau))
		}
		if z.Cols > 0 {
			replay(taken, Matrix{z.Data[w.Low*z.Stride:], z.Rows - w.Low, z.Cols, z.Stride})
		}
	}
	finishBlocks(h, z, high+1, end, re, im)
	return high + 1
}

// Reach returns the window on all of h that must follow a change to a block.
func Reach(h, z Matrix, low, high int) Window {
	if z.Cols == 0 {
		return Window{low, high, low, high + 1}
	}
	return Window{low, high, 0, h.Cols}
}

// lateStart returns the last row of a block at which a sweep may start. As Francis saw, two small
// subdiagonal elements in a row make what it spills to the left negligible.
func lateStart(h Matrix, low, high int, shifts Shifts) int {
	for k := high - 2; k > low; k-- {
		left, nearby := math.Abs(h.At(k, k-1)), math.Abs(h.At(k-1, k-1))+math.Abs(h.At(k, k))+math.Abs(h.At(k+1, k+1))
		if left*math.Abs(h.At(k+1, k)) > 0x1p-30*nearby*nearby { // which spares nearly all divisions
			continue
		}
		x0, x1, x2 := shiftedColumn(h, k, shifts)
		if left*((math.Abs(x1)+math.Abs(x2))/math.Abs(x0)) <= Eps*nearby {
			return k
		}
	}
	return low
}

// BlockStart returns where the unreduced block that ends at high begins, at low or after it.
func BlockStart(h Matrix, low, high int) int {
	for k := high; k > low; k-- {
		if isNegligible(h, k, low, high) {
			h.Set(k, k-1, 0)
			return k
		}
	}
	return low
}

// isNegligible judges the subdiagonal element in row k by its neighbours, and then as Ahues and
// Tisseur do by what it would change in the eigenvalue, which keeps the small ones of a graded matrix.
func isNegligible(h Matrix, k, low, high int) bool {
	const floor = Tiny / Eps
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
	if below > Eps*neighbours {
		return false
	}
	above, value, gap := math.Abs(h.At(k-1, k)), math.Abs(second), math.Abs(first-second)
	size := max(below, above) + max(value, gap)
	return min(below, above)*(max(below, above)/size) <= max(floor, Eps*min(value, gap)*(max(value, gap)/size))
}

// TrailingShifts returns the eigenvalues of the 2×2 block that ends at high, or if they are real
// twice the one nearer to its last element.
func TrailingShifts(h Matrix, high int) Shifts {
	a, b, c, d := h.At(high-1, high-1), h.At(high-1, high), h.At(high, high-1), h.At(high, high)
	factor := UnitFactor(math.Abs(a) + math.Abs(b) + math.Abs(c) + math.Abs(d))
	half, mean := (a-d)/2*factor, (a+d)/2
	discriminant := half*half + (b*factor)*(c*factor)
	root := math.Sqrt(math.Abs(discriminant)) / factor
	if discriminant <= 0 {
		return Shifts{First: mean, Second: mean, Imag: root}
	}
	nearer := mean + root
	if half > 0 {
		nearer = mean - root
	}
	return Shifts{First: nearer, Second: nearer}
}

// ExceptionalShifts returns a pair near diagonal element k that has nothing to do with the
// eigenvalues, to break a cycle. Its distance is that of the subdiagonal in rows row and row+1.
func ExceptionalShifts(h Matrix, k, row int) Shifts {
	distance := math.Abs(h.At(row, row-1)) + math.Abs(h.At(row+1, row))
	centre := h.At(k, k) + 0.75*distance
	return Shifts{First: centre, Second: centre, Imag: math.Sqrt(0.4375) * distance}
}
