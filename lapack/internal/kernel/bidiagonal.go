package kernel

import "math"

// bidiagonalQR sets the diagonal d of the matrix with the superdiagonal e to its singular values, in no
// order, and turns the rows of left and right into their vectors. It reports whether they converged.
// This is Demmel and Kahan's algorithm, which finds each value to nearly all its digits.
// There is scratch for two rotations of each row.
//
//quern:kernel BidiagonalQR serial
func bidiagonalQR(d, e []float64, left, right Matrix, rotations []Rotation) bool {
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
			if end > start {
				solveTriangle(d, e[start], start, left, right)
			}
			end = start - 1
			continue
		}
		if start > high || end < low {
			down = math.Abs(d[start]) >= math.Abs(d[end])
		}
		path := Path{start, end}
		if !down {
			path = Path{end, start}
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
		first, second := rotations[:n], rotations[n:]
		if shift > 0x1p-26*math.Abs(d[path.From]) {
			bidiagonalSweep(d, e, path, shift, UnitFactor(most), first, second)
		} else {
			unshiftedSweep(d, e, path, first, second)
		}
		for side := range 2 {
			vectors, turns := left, second
			if side == 1 {
				vectors = right
			}
			if down == (side == 1) {
				turns = first
			}
			if vectors.Cols > 0 {
				rotateAlong(vectors, path, turns)
			}
		}
	}
	for i, value := range d {
		if d[i] = math.Abs(value); value < 0 {
			scale(-1, right.Row(i))
		}
	}
	return true
}

// solveTriangle diagonalizes the 2×2 block at i, and puts the value of greater magnitude first.
// All is in ratios to the greater diagonal element, and nothing cancels.
func solveTriangle(d []float64, link float64, i int, left, right Matrix) {
	major, minor := d[i], d[i+1]
	mirrored := math.Abs(minor) > math.Abs(major)
	if mirrored {
		major, minor = minor, major
	}
	cLeft, sLeft, cRight, sRight := 1.0, 0.0, 1.0, 0.0
	switch {
	case math.Abs(link) <= Eps*Eps*math.Abs(major):
		d[i], d[i+1] = major, minor
	case math.Abs(major) < Eps/2*math.Abs(link):
		d[i], d[i+1] = link, major/link*minor
		sLeft, cRight, sRight = minor/link, major/link, 1
	default:
		ratio, gap := link/major, (math.Abs(major)-math.Abs(minor))/math.Abs(major)
		sum, difference := math.Sqrt((2-gap)*(2-gap)+ratio*ratio), math.Sqrt(gap*gap+ratio*ratio)
		growth := (sum + difference) / 2
		tangent := (ratio/(sum+(2-gap)) + ratio/(difference+gap)) * (1 + growth) / 2
		secant := math.Sqrt(1 + tangent*tangent)
		cRight, sRight = 1/secant, tangent/secant
		cLeft, sLeft = (cRight+sRight*ratio)/growth, minor/major*sRight/growth
		d[i], d[i+1] = major*growth, minor/growth
	}
	if mirrored {
		cLeft, sLeft, cRight, sRight = sRight, cRight, sLeft, cLeft
	}
	rotate(left, i, i+1, cLeft, sLeft)
	rotate(right, i, i+1, cRight, sRight)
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
	// The reciprocals of the running estimates need not wait for divisions.
	running := 1 / math.Abs(d[path.From])
	most := running
	for i := path.From; i != path.To; i += step {
		link, next := math.Abs(e[path.Link(i)]), 1/math.Abs(d[i+step])
		if link*running <= share {
			e[path.Link(i)] = 0
			return 0, true
		}
		if running = (1 + link*running) * next; running > most {
			most = running
		}
	}
	return 1 / most, false
}

// bidiagonalSweep makes an implicit QR step on a bidiagonal matrix. The singular value nearest
// to the shift emerges at the end of the path. Each step records a rotation in first, then one in
// second: on the way down these are for the right vectors and the left ones. The factor brings the
// elements near to 1.
//
// A rotation depends only on a direction, so the second of a step need not wait for the first.
func bidiagonalSweep(d, e []float64, path Path, shift, factor float64, first, second []Rotation) {
	step, start := path.Step(), d[path.From]
	lead := (math.Abs(start) - shift) * (math.Copysign(1, start) + shift/start)
	here, beside := start, e[path.Link(path.From)]
	bulge := beside
	for n, i := 0, path.From; i != path.To; n, i = n+1, i+step {
		link, next := path.Link(i), d[i+step]
		c1, s1, r := Givens(lead, bulge)
		c, s, stretched := Givens(lead*(factor*here)+bulge*(factor*beside), bulge*(factor*next))
		if d[i] = stretched / (r * factor); !(math.Abs(r) > 0x1p-800) {
			c, s, d[i] = Givens(c1*here+s1*beside, s1*next)
		}
		if i != path.From {
			e[link-step] = r
		}
		first[n], second[n] = Rotation{c1, s1}, Rotation{c, s}
		beside, next = c1*beside-s1*here, c1*next
		lead, here = c*beside+s*next, c*next-s*beside
		if i+step != path.To {
			bulge, beside = s*e[link+step], c*e[link+step]
		}
	}
	d[path.To], e[path.Link(path.To-step)] = here, lead
}

// unshiftedSweep is bidiagonalSweep with a shift of zero, in Demmel and Kahan's form. It never
// subtracts, so the least singular values keep all their digits.
func unshiftedSweep(d, e []float64, path Path, first, second []Rotation) {
	step := path.Step()
	c1, c2, s2 := 1.0, 1.0, 0.0
	for n, i := 0, path.From; i != path.To; n, i = n+1, i+step {
		link := path.Link(i)
		var s1, r float64
		c1, s1, r = Givens(c1*d[i], e[link])
		if i != path.From {
			e[link-step] = s2 * r
		}
		c2, s2, d[i] = Givens(c2*r, s1*d[i+step])
		first[n], second[n] = Rotation{c1, s1}, Rotation{c2, s2}
	}
	last := c1 * d[path.To]
	d[path.To], e[path.Link(path.To-step)] = c2*last, s2*last
}
