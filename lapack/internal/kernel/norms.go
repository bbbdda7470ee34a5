package kernel

import "math"

// These kernels read the band of a matrix: the elements (i, j) with first ≤ j−i ≤ last.

// magnitude is ordered as |v| is, with NaN above all.
func magnitude(v float64) int64 { return int64(math.Float64bits(v) &^ (1 << 63)) }

// largest returns the greatest magnitude in the band, or NaN if it holds one.
//
//quern:kernel Largest serial
func largest(a Matrix, first, last int) float64 {
	var most int64
	for i := range a.Rows {
		for j := max(0, i+first); j < min(a.Cols, i+last+1); j++ {
			most = max(most, magnitude(a.At(i, j)))
		}
	}
	return math.Float64frombits(uint64(most))
}

// largestRowSum returns the greatest sum of the magnitudes in a row of the band, or NaN.
// Each sum that meets the diagonal starts from diagonal.
//
//quern:kernel LargestRowSum reassociate serial
func largestRowSum(m, n int, data []float64, stride, first, last int, diagonal float64) (most float64) {
	a := Matrix{data, m, n, stride}
	for i := range a.Rows {
		var sum float64
		for j := max(0, i+first); j < min(a.Cols, i+last+1); j++ {
			sum += math.Abs(a.At(i, j))
		}
		if i < a.Cols {
			sum += diagonal
		}
		most = greater(most, sum)
	}
	return most
}

// greater keeps a NaN.
func greater(x, y float64) float64 {
	if y > x || y != y {
		return y
	}
	return x
}

// symmetricNorm is [LargestRowSum] for the symmetric matrix of which one triangle is given.
// sums is scratch.
//
//quern:kernel SymmetricNorm reassociate serial
func symmetricNorm(data []float64, stride int, upper bool, sums []float64) (most float64) {
	a := Matrix{data, len(sums), len(sums), stride}
	clear(sums)
	for step := range a.Rows {
		i, from, to := step, step+1, a.Rows
		if !upper {
			i, from, to = a.Rows-1-step, 0, a.Rows-1-step
		}
		sum := sums[i] + math.Abs(a.At(i, i))
		for j := from; j < to; j++ {
			sum += math.Abs(a.At(i, j))
			sums[j] += math.Abs(a.At(i, j))
		}
		most = greater(most, sum)
	}
	return most
}

// columnSums is [LargestRowSum] for columns. It leaves each one's sum in sums.
//
//quern:kernel ColumnSums serial
func columnSums(a Matrix, first, last int, diagonal float64, sums []float64) float64 {
	for j := range a.Cols {
		sums[j] = 0
		if j < a.Rows {
			sums[j] = diagonal
		}
	}
	for i := range a.Rows {
		for j := max(0, i+first); j < min(a.Cols, i+last+1); j++ {
			sums[j] += math.Abs(a.At(i, j))
		}
	}
	return largestOf(sums[:a.Cols])
}

func largestOf(x []float64) float64 {
	var most int64
	for _, v := range x {
		most = max(most, magnitude(v))
	}
	return math.Float64frombits(uint64(most))
}

// takeSigns sets x and signs to the signs of x, and returns how many of those are new.
//
//quern:kernel TakeSigns serial
func takeSigns(x, signs []float64) (changed int) {
	for i, v := range x {
		sign := 1.0
		if v < 0 {
			sign = -1
		}
		if sign != signs[i] {
			changed++
		}
		x[i], signs[i] = sign, sign
	}
	return changed
}

// A Factor is a triangle among the elements of a square matrix, by the distances between
// neighbours down its columns and along its rows. The zero Factor is the identity.
type Factor struct {
	Down, Along int
	Unit        bool // its diagonal counts as ones
}

func (f Factor) reciprocal(a []float64, i int) float64 {
	if f.Unit {
		return 1
	}
	return 1 / a[i*f.Down+i*f.Along]
}

// inverseNorm returns the 1-norm of (lower·upper)⁻¹, or NaN. It works out so many columns of that at a
// time, which had best be whole vectors, in a scratch of n+1 rows.
//
//quern:kernel InverseNorm serial
func inverseNorm(n int, a []float64, lower, upper Factor, columns int, scratch []float64) (most float64) {
	x := Matrix{scratch, n + 1, columns, columns}
	sums := x.Row(n)
	for left := 0; left < n; left += x.Cols {
		for j := range x.Cols {
			for i := range left {
				x.Set(i, j, 0)
			}
			for i := left; i < n; i++ {
				var rest float64
				if i == left+j {
					rest = 1
				}
				if lower.Down != 0 {
					for p := left; p < i; p++ {
						rest -= a[i*lower.Down+p*lower.Along] * x.At(p, j)
					}
					rest *= lower.reciprocal(a, i)
				}
				x.Set(i, j, rest)
			}
			var sum float64
			for i := n - 1; i >= 0; i-- {
				rest := x.At(i, j)
				if upper.Down != 0 {
					for p := n - 1; p > i; p-- {
						rest -= a[i*upper.Down+p*upper.Along] * x.At(p, j)
					}
					rest *= upper.reciprocal(a, i)
					x.Set(i, j, rest)
				}
				sum += math.Abs(rest)
			}
			sums[j] = sum
		}
		most = greater(most, largestOf(sums))
	}
	return most
}
