package kernel

import "math"

// bidiagonalQR sweeps the matrix with the diagonal d and the superdiagonal e until it is blocks of one
// or two rows, and turns the rows of left and right with it. It reports whether it converged. This is
// Demmel and Kahan's algorithm, which finds each singular value to nearly all its digits.
//
//quern:kernel BidiagonalQR serial
func bidiagonalQR(d, e []float64, left, right Matrix) bool {
	const tolerance = 16 * Eps
	n := len(d)
	floor := max(tolerance*leastValueBound(d, e), 0x1p-1000)
	down, low, high := true, n, -1 // of the last sweep
	for end, sweeps := n-1, 0; end > 0; {
		start, most := end, math.Abs(d[end])
		for ; start > 0 && math.Abs(e[start-1]) > floor; start-- {
			most = greater(greater(most, math.Abs(d[start-1])), math.Abs(e[start-1]))
		}
		if start > 0 {
			e[start-1] = 0
		}
		if end-start < 2 {
			end = start - 1
			continue
		}
		if start > high || end < low {
			down = math.Abs(d[start]) >= math.Abs(d[end])
		}
		path, first, second := Path{start, end}, right, left
		if !down {
			path, first, second = Path{end, start}, left, right
		}
		least, found := split(d, e, path, tolerance)
		if found {
			continue
		}
		if sweeps++; sweeps > SweepsPerValue*n {
			return false
		}
		low, high = start, end
		var shift float64
		if float64(n)*tolerance*least > Eps/2*most { // or a shift would spoil the least value
			link := path.Link(path.To - path.Step())
			shift = lesserValue(d[link], e[link], d[link+1], UnitFactor(most))
		}
		if shift > 0x1p-26*math.Abs(d[path.From]) {
			bidiagonalSweep(d, e, path, shift, first, second)
		} else {
			unshiftedSweep(d, e, path, first, second)
		}
	}
	return true
}

// lesserValue returns the lesser singular value of [a b; 0 c], given a factor that keeps squares in range.
func lesserValue(a, b, c, factor float64) float64 {
	x, y, z := math.Abs(a)*factor, b*factor, math.Abs(c)*factor
	twiceGreater := math.Sqrt((x+z)*(x+z)+y*y) + math.Sqrt((x-z)*(x-z)+y*y)
	return 2 * x / twiceGreater * math.Abs(c)
}

// leastValueBound returns a lower bound for the singular values.
func leastValueBound(d, e []float64) float64 {
	running := math.Abs(d[0])
	least := running
	for i := 1; i < len(d) && least > 0; i++ {
		running = math.Abs(d[i]) * (running / (running + math.Abs(e[i-1])))
		if running < least {
			least = running
		}
	}
	return least / math.Sqrt(float64(len(d)))
}

// split clears a link on the path that changes no value by more than a share of itself.
// If there is none, it returns an estimate of the least value.
func split(d, e []float64, path Path, share float64) (least float64, found bool) {
	step := path.Step()
	if last := path.Link(path.To - step); math.Abs(e[last]) <= share*math.Abs(d[path.To]) {
		e[last] = 0
		return 0, true
	}
	running := math.Abs(d[path.From])
	least = running
	for i := path.From; i != path.To; i += step {
		link := math.Abs(e[path.Link(i)])
		if link <= share*running {
			e[path.Link(i)] = 0
			return 0, true
		}
		if running = math.Abs(d[i+step]) * (running / (running + link)); running < least {
			least = running
		}
	}
	return least, false
}

// bidiagonalSweep makes an implicit QR step on a bidiagonal matrix. The singular value nearest
// to the shift emerges at the end of the path. Each step rotates the rows of first, then those of
// second: on the way down these are the right vectors and the left ones.
func bidiagonalSweep(d, e []float64, path Path, shift float64, first, second Matrix) {
	step, start := path.Step(), d[path.From]
	lead := (math.Abs(start) - shift) * (math.Copysign(1, start) + shift/start)
	here, beside := start, e[path.Link(path.From)]
	bulge := beside
	for i := path.From; i != path.To; i += step {
		link, next := path.Link(i), d[i+step]
		c, s, r := Givens(lead, bulge)
		if i != path.From {
			e[link-step] = r
		}
		rotate(first, i, i+step, c, s)
		lead, beside, bulge, next = c*here+s*beside, c*beside-s*here, s*next, c*next
		c, s, d[i] = Givens(lead, bulge)
		rotate(second, i, i+step, c, s)
		lead, here = c*beside+s*next, c*next-s*beside
		if i+step != path.To {
			bulge, beside = s*e[link+step], c*e[link+step]
		}
	}
	d[path.To], e[path.Link(path.To-step)] = here, lead
}

// unshiftedSweep is bidiagonalSweep with a shift of zero, in Demmel and Kahan's form. It never
// subtracts, so the least singular values keep all their digits.
func unshiftedSweep(d, e []float64, path Path, first, second Matrix) {
	step := path.Step()
	c1, c2, s2 := 1.0, 1.0, 0.0
	for i := path.From; i != path.To; i += step {
		link := path.Link(i)
		var s1, r float64
		c1, s1, r = Givens(c1*d[i], e[link])
		if i != path.From {
			e[link-step] = s2 * r
		}
		c2, s2, d[i] = Givens(c2*r, s1*d[i+step])
		rotate(first, i, i+step, c1, s1)
		rotate(second, i, i+step, c2, s2)
	}
	last := c1 * d[path.To]
	d[path.To], e[path.Link(path.To-step)] = c2*last, s2*last
}
