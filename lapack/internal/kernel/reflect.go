package kernel

import "math"

// A reflector is the matrix I − tau·v·vᵀ. The first element of v is 1, whatever is stored there.

// A reflector has the vector v = (1, scale·rest), and leaves image of the vector that it clears.
type reflector struct{ tau, scale, image float64 }

// The limits for the squares of a vector: before any overflow, and where its products with any
// other numbers are about as safe as those numbers.
const (
	safeSquares     = 0x1p900
	moderateSquares = 0x1p40
)

// reflectorFor returns the one that clears rest, given the sum of its squares. If that is beyond
// the limit or its reciprocal, it first scales rest.
func reflectorFor(head float64, rest []float64, squares, limit float64) reflector {
	unscale := 1.0
	if !(squares > 1/limit && head*head+squares < limit) {
		most := largestOf(rest)
		if most == 0 {
			return reflector{0, 0, head}
		}
		factor := UnitFactor(greater(most, math.Abs(head)))
		head, squares, unscale = head*factor, 0, 1/factor
		for i, v := range rest {
			rest[i] = v * factor
			squares += rest[i] * rest[i]
		}
	}
	image := -math.Copysign(math.Sqrt(head*head+squares), head)
	return reflector{(image - head) / image, 1 / (head - image), image * unscale}
}

// wholeReflector turns x into the vector of the reflector that clears it after element first, with
// its 1 and the zeros before that. It also returns what the reflector leaves of x.
//
//quern:kernel WholeReflector reassociate serial
func wholeReflector(x []float64, first int) (tau, image float64) {
	head, squares := x[first], 0.0
	for j, v := range x {
		if j <= first {
			v = 0
		}
		x[j] = v
		squares += v * v
	}
	r := reflectorFor(head, x, squares, safeSquares)
	r.spellOut(x, first, len(x))
	return r.tau, r.image
}

// spellOut makes x the whole vector, given the rest of it between first and end.
func (r reflector) spellOut(x []float64, first, end int) {
	for j, v := range x {
		v *= r.scale
		if j <= first || j >= end {
			v = 0
		}
		if j == first {
			v = 1
		}
		x[j] = v
	}
}

// clearColumn multiplies the rows of a from (top, left) on by the reflector that clears column k below
// there, and leaves the rest of its vector in v[1:]. Only the columns after k are then of use.
// The products do not wait for the reflector's root and quotients.
func clearColumn(a Matrix, top, left, k int, v []float64) reflector {
	var squares float64
	for i := 1; i < len(v); i++ {
		v[i] = a.At(top+i, k)
		squares += v[i] * v[i]
	}
	r := reflectorFor(a.At(top, k), v[1:], squares, moderateSquares)
	r.fromLeft(v, 1, a, top, left, roundUp(a.Cols))
	return r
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

// reflectWholeRows multiplies the rows of c from top on by a reflector whose vector is spelled out,
// and starts at column left.
func reflectWholeRows(v []float64, tau float64, c Matrix, top, left int) {
	for i := top; i < c.Rows; i++ {
		row := c.Data[i*c.Stride+left:]
		sum := tau * dot(v, row)
		for j, element := range v {
			row[j] -= sum * element
		}
	}
}

// fromLeft multiplies the rows of c from top on, in the columns from left up to right. The
// elements of the vector lie apart by step.
func (r reflector) fromLeft(v []float64, step int, c Matrix, top, left, right int) {
	if r.tau == 0 {
		return
	}
	for j := left; j < right; j++ {
		var sum float64
		for i := 1; i < c.Rows-top; i++ {
			sum += v[i*step] * c.At(top+i, j)
		}
		sum = r.tau * (c.At(top, j) + r.scale*sum)
		c.Set(top, j, c.At(top, j)-sum)
		sum *= r.scale
		for i := 1; i < c.Rows-top; i++ {
			c.Set(top+i, j, c.At(top+i, j)-sum*v[i*step])
		}
	}
}

// transposedProduct sets the square matrix z, and its rows to the end of a vector, to the transpose of the
// product of the reflectors in the rows of v. The first leaves skip coordinates alone.
func transposedProduct(z, v Matrix, tau []float64, skip int) {
	z.Cols = roundUp(z.Cols)
	setDiagonal(z, 1)
	for k, t := range tau {
		reflector{tau: t, scale: 1}.fromLeft(v.Row(k)[k+skip:], 1, z, k+skip, 0, z.Cols)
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
		reflector{tau: tau[k], scale: 1}.fromLeft(v.Row(k)[k:], 1, c, k, 0, c.Cols)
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
		r := reflectorFor(v[0], v[1:], dot(v[1:], v[1:]), safeSquares)
		scale(r.scale, v[1:])
		v[0], tau[k] = r.image, r.tau
		reflectRowsBy(v, r.tau, a, k+1, k)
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
