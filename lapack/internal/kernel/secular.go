package kernel

import "math"

// A Secular equation is 1 + Σ Z[j]²/(Poles[j] − x) = 0, with rising poles. It has a root after
// each. If Squared is set, the poles and x are squared in it, and the first pole is zero.
//
// A root is kept as its nearest pole and an offset from that, which gives its distance from
// every pole to full precision. With Squared, the offset is a difference of squares.
type Secular struct {
	Squared          bool
	Poles, Z         []float64
	Origins, Offsets []float64
}

// gap returns how far a lies after b.
func (s Secular) gap(a, b float64) float64 {
	if s.Squared {
		return (a - b) * (a + b)
	}
	return a - b
}

// terms returns the sum of some terms at an offset from an origin, and its slope there.
func (s Secular) terms(from, to int, origin, offset float64) (sum, slope float64) {
	for j := from; j < to; j++ {
		ratio := s.Z[j] / (s.gap(s.Poles[j], origin) - offset)
		sum += s.Z[j] * ratio
		slope += ratio * ratio
	}
	return sum, slope
}

// secularRoots finds the roots with the numbers from first up to end.
//
//quern:kernel SecularRoots reassociate serial
func secularRoots(s Secular, first, end int) {
	for i := first; i < end; i++ {
		if len(s.Poles) == 1 {
			s.Origins[i], s.Offsets[i] = s.Poles[0], s.Z[0]*s.Z[0]
		} else {
			s.Origins[i], s.Offsets[i] = s.root(i)
		}
	}
}

// root steps to the zero of a model with the two nearest poles, inside a shrinking bracket.
func (s Secular) root(i int) (origin, x float64) {
	const (
		modelSteps = 24 // after which only the bracket is trusted
		mostSteps  = 250
	)
	count := len(s.Poles)
	outer, left, nearest := i == count-1, min(i, count-2), i
	var low, high, previous float64
	if outer {
		x = dot(s.Z, s.Z)
		high = 2 * x
	} else {
		x = s.gap(s.Poles[i+1], s.Poles[i]) / 2
	}
	origin = s.Poles[i]
	exactWeight := true
	for step := range mostSteps {
		below, leftSlope := s.terms(0, left+1, origin, x)
		above, rightSlope := s.terms(left+1, count, origin, x)
		f := 1 + below + above
		if math.Abs(f) <= Eps*(1+math.Abs(below)+math.Abs(above)) {
			break
		}
		if step == 0 && !outer && f < 0 {
			nearest, origin, x = i+1, s.Poles[i+1], -x
		}
		if f < 0 {
			low = x
		} else {
			high = x
		}
		other, nearSlope, farSlope := left+1, leftSlope, rightSlope
		if nearest != left {
			other, nearSlope, farSlope = left, rightSlope, leftSlope
		}
		span := s.gap(s.Poles[other], origin)
		near, far := -x, span-x

		// The model gives the nearest pole either its own weight or the slope of its whole side.
		// Each is slow where the other is fast.
		if step > 1 && f*previous > 0 && math.Abs(f) > math.Abs(previous)/10 {
			exactWeight = !exactWeight
		}
		previous = f
		own := s.Z[nearest] / near
		if step == 0 {
			ratio := s.Z[other] / far
			nearSlope, farSlope = own*own, ratio*ratio
		} else if exactWeight {
			nearSlope, farSlope = own*own, farSlope+max(nearSlope-own*own, 0)
		}
		constant := f - nearSlope*near - farSlope*far
		move := modelZero(constant, (near+far)*f-near*far*(nearSlope+farSlope), near*far*f, outer)
		next := x + move
		if step > 0 && math.Abs(move) <= 0x1p-29*math.Abs(x) { // which leaves an error of its square
			return origin, next
		}
		if math.Abs(next) < 0x1p-10*math.Abs(x) { // the sum has cancelled, so solve from the pole
			weight := nearSlope * near * near
			next = modelZero(constant, constant*span+weight+farSlope*far*far, weight*span, outer)
		}
		if step >= modelSteps || !(low < next && next < high) {
			next = middle(low, high)
			if high-low <= 2*Eps*math.Abs(next) {
				return origin, next
			}
		}
		x = next
	}
	return origin, x
}

// modelZero solves c·x² − a·x + b = 0, for the zero between the model's poles or the one after them.
func modelZero(c, a, b float64, outer bool) float64 {
	root := math.Sqrt(math.Abs(a*a - 4*b*c))
	if !outer {
		root = -root
	}
	above, below := a+root, 2*c
	if a*root < 0 {
		above, below = 2*b, a-root
	}
	return above / below
}

// middle splits a bracket on one side of zero, whose ends may be many powers of ten apart.
func middle(low, high float64) float64 {
	if low == 0 || high == 0 {
		return (low + high) / 8
	}
	if ratio := low / high; ratio > 4 || ratio < 0.25 {
		return high * math.Sqrt(ratio)
	}
	return (low + high) / 2
}

// exactWeights sets z, from first up to end, to the Z of the equation whose exact roots are those
// that were found. As Gu and Eisenstat showed, the vectors made from that are orthogonal.
//
//quern:kernel ExactWeights serial
func exactWeights(s Secular, first, end int, z []float64) {
	for j := first; j < end; j++ {
		product := 1.0
		for i, pole := range s.Poles {
			apart := s.gap(s.Poles[j], pole)
			if apart == 0 {
				apart = 1
			}
			product *= (s.gap(s.Poles[j], s.Origins[i]) - s.Offsets[i]) / apart
		}
		z[j] = math.Copysign(math.Sqrt(math.Abs(product)), s.Z[j])
	}
}

// secularVectors sets the rows of v, from first up to end, to the roots' unit vectors: the left
// singular ones if left is set. The poles may come in any order.
//
//quern:kernel SecularVectors reassociate serial
func secularVectors(s Secular, first, end int, left bool, v Matrix) {
	for i := first; i < end; i++ {
		row, origin, offset := v.Row(i), s.Origins[i], s.Offsets[i]
		var squares float64
		for j, pole := range s.Poles {
			element := s.Z[j] / (s.gap(pole, origin) - offset)
			if left {
				element *= pole
				if pole == 0 {
					element = -1
				}
			}
			row[j] = element
			squares += element * element
		}
		scale(1/math.Sqrt(squares), row)
	}
}
