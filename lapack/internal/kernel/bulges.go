package kernel

import "math"

// A Step of a bulge is a reflector of three elements, with v = (1, V1, V2). At the end of a
// block V2 is zero, so matrices need a finite row and column to spare.
type Step struct{ V1, V2, Tau float64 }

func (s Step) apply(x0, x1, x2 float64) (_, _, _ float64) {
	sum := x0 + (s.V1*x1 + s.V2*x2)
	return x0 - sum*s.Tau, x1 - sum*(s.Tau*s.V1), x2 - sum*(s.Tau*s.V2)
}

// Shifts are two real numbers, or the conjugates First ± Imag·i with Second equal to First.
type Shifts struct{ First, Second, Imag float64 }

// A Window is where [Chase] works, in the unreduced block from row Low to row High.
// It changes no row above Top, and no column from Right on.
type Window struct{ Low, High, Top, Right int }

// chase moves a bulge down the Hessenberg matrix h, by a step for each element of steps, and
// records them there. If the row of the first begins the block, the shifts make the bulge.
//
//quern:kernel Chase serial
func chase(h Matrix, w Window, first int, shifts Shifts, steps []Step) {
	if len(steps) == 0 {
		return
	}
	var step Step
	if first == w.Low {
		step, _ = stepFor(shiftedColumn(h, first, shifts))
	} else {
		step = clearBulge(h, first)
	}
	for n := range steps {
		k := first + n
		steps[n] = step
		for j := k; j < w.Right; j++ {
			x0, x1, x2 := step.apply(h.At(k, j), h.At(k+1, j), h.At(k+2, j))
			h.Set(k, j, x0)
			h.Set(k+1, j, x1)
			h.Set(k+2, j, x2)
		}
		for i := min(k+3, w.High); i >= w.Top; i-- {
			at := i*h.Stride + k
			h.Data[at], h.Data[at+1], h.Data[at+2] = step.apply(h.Data[at], h.Data[at+1], h.Data[at+2])
		}
		if n+1 < len(steps) {
			step = clearBulge(h, k+1)
		}
	}
}

// clearBulge returns the step at row k, and applies it to the column before.
func clearBulge(h Matrix, k int) Step {
	step, image := stepFor(h.At(k, k-1), h.At(k+1, k-1), h.At(k+2, k-1))
	h.Set(k, k-1, image)
	h.Set(k+1, k-1, 0)
	h.Set(k+2, k-1, 0)
	return step
}

// shiftedColumn returns a multiple of the first column of (H − first)·(H − second), for the
// block H that begins at (k, k).
func shiftedColumn(h Matrix, k int, s Shifts) (x0, x1, x2 float64) {
	corner, under := h.At(k, k), h.At(k+1, k)
	size := math.Abs(corner-s.Second) + math.Abs(s.Imag) + math.Abs(under)
	if size == 0 {
		return 0, 0, 0
	}
	under /= size
	x0 = under*h.At(k, k+1) + (corner-s.First)*((corner-s.Second)/size) + s.Imag*(s.Imag/size)
	return x0, under * ((corner - s.First) + (h.At(k+1, k+1) - s.Second)), under * h.At(k+2, k+1)
}

// stepFor is makeReflector for three elements.
func stepFor(x0, x1, x2 float64) (_ Step, image float64) {
	if x1 == 0 && x2 == 0 {
		return Step{}, x0
	}
	squares, unscale := x0*x0+x1*x1+x2*x2, 1.0
	if !(squares > 0x1p-800 && squares < 0x1p800) {
		factor := safeFactor(max(math.Abs(x0), math.Abs(x1), math.Abs(x2)))
		x0, x1, x2, unscale = x0*factor, x1*factor, x2*factor, 1/factor
		squares = x0*x0 + x1*x1 + x2*x2
	}
	image = -math.Copysign(math.Sqrt(squares), x0)
	return Step{x1 / (x0 - image), x2 / (x0 - image), (image - x0) / image}, image * unscale
}

// replay applies steps from the left, the first to the first three rows of a.
//
//quern:kernel Replay serial
func replay(steps []Step, a Matrix) {
	for j := range a.Cols {
		x0, x1 := a.At(0, j), a.At(1, j)
		for k, step := range steps {
			var done float64
			done, x0, x1 = step.apply(x0, x1, a.At(k+2, j))
			a.Set(k, j, done)
		}
		a.Set(len(steps), j, x0)
		a.Set(len(steps)+1, j, x1)
	}
}

// turnFour multiplies four rows or columns of a by qᵀ. They start at index first and lie apart by
// across, and each has count elements that lie apart by along.
func turnFour(q *[16]float64, a []float64, first, across, along, count int) {
	c := *q
	for j := range count {
		at := first + j*along
		x0, x1, x2, x3 := a[at], a[at+across], a[at+2*across], a[at+3*across]
		a[at] = c[0]*x0 + c[4]*x1 + c[8]*x2 + c[12]*x3
		a[at+across] = c[1]*x0 + c[5]*x1 + c[9]*x2 + c[13]*x3
		a[at+2*across] = c[2]*x0 + c[6]*x1 + c[10]*x2 + c[14]*x3
		a[at+3*across] = c[3]*x0 + c[7]*x1 + c[11]*x2 + c[15]*x3
	}
}

// turnAround completes a similarity by the 4×4 matrix q at (k, k) of the triangle t, which has
// been applied to the block of that size there, and turns the rows of z too.
//
//quern:kernel TurnAround serial
func turnAround(q *[16]float64, k, size int, t, z Matrix) {
	turnFour(q, t.Data, k*t.Stride+k+size, t.Stride, 1, t.Cols-k-size)
	turnFour(q, t.Data, k, 1, t.Stride, k)
	turnFour(q, z.Data, k*z.Stride, z.Stride, 1, z.Cols)
}
