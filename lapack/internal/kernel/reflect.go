package kernel

import "math"

// A reflector is the matrix I − tau·v·vᵀ. The first element of v is 1, whatever is stored there.

// makeReflector finds the reflector that clears x but for its first element. It leaves what
// that becomes in x[0], and v in the rest.
//
//quern:kernel MakeReflector reassociate serial
func makeReflector(x []float64) (tau float64) {
	rest := x[1:]
	head, squares, unscale := x[0], dot(rest, rest), 1.0
	if !(squares > 0x1p-900 && head*head+squares < 0x1p1000) {
		most := largestOf(rest)
		if most == 0 {
			return 0
		}
		factor := safeFactor(max(most, math.Abs(head)))
		scale(factor, rest)
		head, squares, unscale = head*factor, dot(rest, rest), 1/factor
	}
	image := -math.Copysign(math.Sqrt(head*head+squares), head)
	scale(1/(head-image), rest)
	x[0] = image * unscale
	return (image - head) / image
}

// safeFactor returns a power of two that brings a magnitude to where its square is in range.
func safeFactor(most float64) float64 {
	switch {
	case most < 0x1p-400:
		return 0x1p600
	case most > 0x1p400:
		return 0x1p-600
	}
	return 1
}

// reflectRowsBy multiplies the rows of c from top on, in the columns from left on, by a reflector.
func reflectRowsBy(v []float64, tau float64, c Matrix, top, left int) {
	if tau == 0 {
		return
	}
	for i := top; i < c.Rows; i++ {
		sum := c.At(i, left)
		for j := 1; j < len(v); j++ {
			sum += v[j] * c.At(i, left+j)
		}
		sum *= tau
		c.Set(i, left, c.At(i, left)-sum)
		for j := 1; j < len(v); j++ {
			c.Set(i, left+j, c.At(i, left+j)-sum*v[j])
		}
	}
}

// reflectColumnsBy is reflectRowsBy for columns.
func reflectColumnsBy(v []float64, tau float64, c Matrix, top, left int) {
	if tau == 0 {
		return
	}
	for j := left; j < c.Cols; j++ {
		sum := c.At(top, j)
		for i := 1; i < len(v); i++ {
			sum += v[i] * c.At(top+i, j)
		}
		sum *= tau
		c.Set(top, j, c.At(top, j)-sum)
		for i := 1; i < len(v); i++ {
			c.Set(top+i, j, c.At(top+i, j)-sum*v[i])
		}
	}
}

// reflectRows multiplies c from the right by each reflector in turn, or in the opposite order.
// Reflector k lies in row k of v, from the diagonal on.
//
//quern:kernel ReflectRows reassociate serial
func reflectRows(v Matrix, tau []float64, backward bool, c Matrix) {
	for step := range tau {
		k := nth(step, len(tau), backward)
		reflectRowsBy(v.Row(k)[k:], tau[k], c, 0, k)
	}
}

// reflectColumns is [ReflectRows] from the left.
//
//quern:kernel ReflectColumns serial
func reflectColumns(v Matrix, tau []float64, backward bool, c Matrix) {
	for step := range tau {
		k := nth(step, len(tau), backward)
		reflectColumnsBy(v.Row(k)[k:], tau[k], c, k, 0)
	}
}

func nth(step, count int, backward bool) int {
	if backward {
		return count - 1 - step
	}
	return step
}

// smallLQ makes a lower triangular by reflectors from the right, and leaves them in its rows.
//
//quern:kernel SmallLQ reassociate serial
func smallLQ(a Matrix, tau []float64) {
	for k := range tau {
		v := a.Row(k)[k:]
		tau[k] = makeReflector(v)
		reflectRowsBy(v, tau[k], a, k+1, k)
	}
}

// blockFactor sets s to the lower triangle with which the reflectors in the rows of V, applied
// in turn from the left, make I − Vᵀ·s·V. It is given the lower triangle of V·Vᵀ.
//
//quern:kernel BlockFactor serial
func blockFactor(s, gram Matrix, tau []float64) {
	for i, t := range tau {
		for j := range tau {
			var sum float64
			for p := range i {
				sum -= gram.At(i, p) * s.At(p, j)
			}
			if j == i {
				sum = 1
			}
			s.Set(i, j, t*sum)
		}
	}
}

// gram sets the lower triangle of g, and a little more, to that of v·vᵀ. Sums in several parts
// keep the rounding of long, nearly equal terms from adding up.
//
//quern:kernel Gram reassociate serial
func gram(g, v Matrix) {
	const band = 4
	for top := 0; top < v.Rows; top += band {
		end := min(top+band, v.Rows)
		for i := top; i < end; i++ {
			for j := range end {
				g.Set(i, j, dot(v.Row(i), v.Row(j)))
			}
		}
	}
}

// SmallRows is the most that [SmallQR] takes.
const SmallRows = 32

// smallQR is [SmallLQ] for the columns of a, in place.
//
//quern:kernel SmallQR reassociate serial
func smallQR(m, n int, data []float64, stride int, tau []float64) {
	a := Matrix{data, m, n, stride}
	var column [SmallRows]float64
	for k := range tau {
		v := column[:a.Rows-k]
		tau[k] = columnReflector(v, a, k, k)
		reflectColumnsBy(v, tau[k], a, k, k+1)
		for i, element := range v {
			a.Set(k+i, k, element)
		}
	}
}

// ReflectVector is [ReflectColumns] for one column, and for reflectors that [SmallQR] left.
// Its elements lie too far apart for vectors, so it stays in Go.
func ReflectVector(m int, v []float64, stride int, tau []float64, backward bool, x []float64, inc int) {
	for step := range tau {
		k := nth(step, len(tau), backward)
		sum := x[k*inc]
		for i := k + 1; i < m; i++ {
			sum += v[i*stride+k] * x[i*inc]
		}
		sum *= tau[k]
		x[k*inc] -= sum
		for i := k + 1; i < m; i++ {
			x[i*inc] -= sum * v[i*stride+k]
		}
	}
}
