package kernel

import "math"

// Givens returns the rotation that turns (f, g) into (r, 0). Its cosine is not negative.
func Givens(f, g float64) (c, s, r float64) {
	squares, unscale := f*f+g*g, 1.0
	if !(squares > 0x1p-800 && squares < 0x1p800) {
		if g == 0 {
			return 1, 0, f
		}
		factor := safeFactor(max(math.Abs(f), math.Abs(g)))
		f, g, unscale = f*factor, g*factor, 1/factor
		squares = f*f + g*g
	}
	r = math.Copysign(math.Sqrt(squares), f)
	return f / r, g / r, r * unscale
}

// rotate sets rows i and j of a to c·(row i) + s·(row j) and c·(row j) − s·(row i).
//
//quern:kernel Rotate serial
func rotate(a Matrix, i, j int, c, s float64) {
	x, y := a.Row(i), a.Row(j)
	for k, v := range x {
		x[k], y[k] = c*v+s*y[k], c*y[k]-s*v
	}
}

// A Path leads along a diagonal, up or down, from index From to index To.
type Path struct{ From, To int }

// Step is 1 for a path that leads down, and otherwise −1.
func (p Path) Step() int { return (p.To-p.From)>>63 | 1 }

// Link returns the index of the off-diagonal element between i and the next index on the path.
func (p Path) Link(i int) int { return i + (p.To-p.From)>>63 }

// bidiagonalSweep makes an implicit QR step on a bidiagonal matrix. The singular value nearest
// to the shift emerges at the end of the path. Each step rotates the rows of first, then those of
// second: on the way down these are the right vectors and the left ones.
//
//quern:kernel BidiagonalSweep serial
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

// unshiftedSweep is [BidiagonalSweep] with a shift of zero, in Demmel and Kahan's form. It never
// subtracts, so the least singular values keep all their digits.
//
//quern:kernel UnshiftedSweep serial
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
