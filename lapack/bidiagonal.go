package lapack

import (
	"math"

	"github.com/quern/quern/lapack/internal/kernel"
)

// A bidiagonal has the diagonal d and the superdiagonal e. If those are equally long, it has one
// column more than rows. Solving it leaves its singular values in d, in no order, and turns the
// rows of left and right into their vectors. A spare row of right becomes the null vector.
type bidiagonal struct {
	d, e        []float64
	left, right matrix
}

// iterate solves by the QR algorithm of Demmel and Kahan, which finds each value to nearly
// all its digits.
func (b *bidiagonal) iterate() (ok bool) {
	const tolerance = 32 * roundoff
	d, n := b.d, len(b.d)
	if len(b.e) == n {
		b.dropColumn()
	}
	e, floor := b.e[:n-1], max(tolerance*b.leastValueBound(), 0x1p-1000)
	down, low, high := true, n, -1 // of the last sweep
	for end, sweeps := n-1, 0; end > 0; {
		start, most := end, math.Abs(d[end])
		for ; start > 0 && math.Abs(e[start-1]) > floor; start-- {
			most = max(most, math.Abs(d[start-1]), math.Abs(e[start-1]))
		}
		if start > 0 {
			e[start-1] = 0
		}
		if end-start < 2 {
			if start < end {
				b.solvePair(start)
			}
			end = start - 1
			continue
		}
		if start > high || end < low {
			down = math.Abs(d[start]) >= math.Abs(d[end])
		}
		path, first, second := kernel.Path{From: start, To: end}, &b.right, &b.left
		if !down {
			path, first, second = kernel.Path{From: end, To: start}, &b.left, &b.right
		}
		least, split := b.split(path, tolerance)
		if split {
			continue
		}
		if sweeps++; sweeps > kernel.SweepsPerValue*n {
			return false
		}
		low, high = start, end
		var shift float64
		if float64(n)*tolerance*least > roundoff*most { // or a shift would spoil the least value
			link := path.Link(path.To - path.Step())
			shift, _ = stock{}.Dlas2(d[link], e[link], d[link+1])
		}
		if shift > 0x1p-26*math.Abs(d[path.From]) {
			kernel.BidiagonalSweep(d, e, path, shift, *first, *second)
		} else {
			kernel.UnshiftedSweep(d, e, path, *first, *second)
		}
	}
	for i, v := range d {
		if d[i] = math.Abs(v); v < 0 {
			scale(-1, b.right.Row(i))
		}
	}
	return true
}

// leastValueBound returns a lower bound for the singular values.
func (b *bidiagonal) leastValueBound() float64 {
	running := math.Abs(b.d[0])
	least := running
	for i := 1; i < len(b.d) && least > 0; i++ {
		running = math.Abs(b.d[i]) * (running / (running + math.Abs(b.e[i-1])))
		least = min(least, running)
	}
	return least / math.Sqrt(float64(len(b.d)))
}

// split clears a link on the path that changes no value by more than a share of itself.
// If there is none, it returns an estimate of the least value.
func (b *bidiagonal) split(path kernel.Path, share float64) (least float64, found bool) {
	step := path.Step()
	if last := path.Link(path.To - step); math.Abs(b.e[last]) <= share*math.Abs(b.d[path.To]) {
		b.e[last] = 0
		return 0, true
	}
	running := math.Abs(b.d[path.From])
	least = running
	for i := path.From; i != path.To; i += step {
		link := math.Abs(b.e[path.Link(i)])
		if link <= share*running {
			b.e[path.Link(i)] = 0
			return 0, true
		}
		if running = math.Abs(b.d[i+step]) * (running / (running + link)); running < least {
			least = running
		}
	}
	return least, false
}

// solvePair solves the 2×2 block at i.
func (b *bidiagonal) solvePair(i int) {
	small, large, sinRight, cosRight, sinLeft, cosLeft := stock{}.Dlasv2(b.d[i], b.e[i], b.d[i+1])
	b.d[i], b.e[i], b.d[i+1] = large, 0, small
	kernel.Rotate(b.right, i, i+1, cosRight, sinRight)
	kernel.Rotate(b.left, i, i+1, cosLeft, sinLeft)
}

// dropColumn clears the spare column, by chasing its element up and out.
func (b *bidiagonal) dropColumn() {
	n := len(b.d)
	stray := b.e[n-1]
	for i := n - 1; i >= 0; i-- {
		var c, s float64
		c, s, b.d[i] = kernel.Givens(b.d[i], stray)
		kernel.Rotate(b.right, i, n, c, s)
		if i > 0 {
			stray, b.e[i-1] = -s*b.e[i-1], c*b.e[i-1]
		}
	}
}

// transpose makes a square one into its transpose, and that upper bidiagonal again by rotations.
func (b *bidiagonal) transpose() {
	for i := range b.e {
		var c, s float64
		c, s, b.d[i] = kernel.Givens(b.d[i], b.e[i])
		b.e[i], b.d[i+1] = s*b.d[i+1], c*b.d[i+1]
		kernel.Rotate(b.right, i, i+1, c, s)
	}
	b.left, b.right = b.right, b.left
}

// divideBidiagonal is Gu and Eisenstat's method: without its middle row, the matrix is two halves.
// The vectors must start as identities.
func (w *workspace) divideBidiagonal(b bidiagonal) (ok bool) {
	n, width := len(b.d), len(b.e)+1
	if n <= divideLeaf {
		return b.iterate()
	}
	h := halve(width, lineFloats)
	middle := h - 1
	alpha, beta := b.d[middle], b.e[middle]
	first := bidiagonal{b.d[:middle], b.e[:middle], square(b.left, 0, middle), square(b.right, 0, h)}
	second := bidiagonal{b.d[h:], b.e[h:], square(b.left, h, n), square(b.right, h, width)}
	if !solveHalves(w, n, (*workspace).divideBidiagonal, first, second) {
		return false
	}
	defer w.takeBack(w.mark())
	factor := kernel.UnitFactor(max(largest(rowVector(b.d)), math.Abs(beta)))
	z := w.floats(width)
	for i := range h {
		z[i] = factor * alpha * b.right.At(i, middle)
	}
	for i := h; i < width; i++ {
		z[i] = factor * beta * b.right.At(i, h)
	}
	if width > n { // the halves' null vectors make that of the whole, and one that is pinned
		var c, s float64
		c, s, z[middle] = kernel.Givens(z[middle], z[n])
		kernel.Rotate(b.right, middle, n, c, s)
	}
	b.d[middle] = 0
	scale(factor, b.d)
	w.solve(&merge{d: b.d, z: z[:n], right: b.right, left: b.left, firstRows: h, split: h, pinned: middle})
	scale(1/factor, b.d)
	return true
}
