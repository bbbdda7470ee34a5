package lapack

import (
	"math"

	"github.com/quern/quern/lapack/internal/kernel"
)

// A tridiagonal is a symmetric matrix with the diagonal d and the off-diagonal e. Solving it leaves
// its eigenvalues in d, in no order, and turns the rows of z from the identity into their vectors.
type tridiagonal struct {
	d, e []float64
	z    matrix
}

func (t tridiagonal) part(from, to int) tridiagonal {
	return tridiagonal{t.d[from:to], t.e[from : to-1], square(t.z, from, to)}
}

// solveTridiagonal solves each unreduced block at its own scale.
func (w *workspace) solveTridiagonal(t tridiagonal) (ok bool) {
	for from := 0; from < len(t.d); {
		to, factor := kernel.Unreduced(t.d, t.e, from)
		block := t.part(from, to)
		scale(factor, block.d)
		scale(factor, block.e)
		if !w.divideTridiagonal(block) {
			return false
		}
		scale(1/factor, block.d)
		from = to
	}
	return true
}

const (
	divideLeaf  = 32 // the largest order that is not divided
	sharedOrder = 96 // the least whose halves pay for threads
)

// divideTridiagonal is Cuppen's method: the matrix is two halves and a term of rank one.
func (w *workspace) divideTridiagonal(t tridiagonal) (ok bool) {
	n := len(t.d)
	if n <= divideLeaf {
		return kernel.TridiagonalQR(t.d, t.e, t.z, w.rotations(n))
	}
	h := halve(n, lineFloats)
	link := t.e[h-1]
	t.d[h-1] -= math.Abs(link)
	t.d[h] -= math.Abs(link)
	first, second := t.part(0, h), t.part(h, n)
	if !solveHalves(w, n, (*workspace).divideTridiagonal, first, second) {
		return false
	}
	defer w.takeBack(w.mark())
	factor := kernel.UnitFactor(max(largest(rowVector(t.d)), math.Abs(link)))
	z, root := w.floats(n), math.Sqrt(math.Abs(link)*factor)
	for i := range h {
		z[i] = root * first.z.At(i, first.z.Cols-1)
	}
	for i := range n - h {
		z[h+i] = math.Copysign(root, link) * second.z.At(i, 0)
	}
	scale(factor, t.d)
	w.solve(&merge{d: t.d, z: z, right: t.z, split: h, pinned: -1})
	scale(1/factor, t.d)
	return true
}

// solveHalves solves those of a problem of order n, and reports whether both converged.
func solveHalves[T any](w *workspace, n int, solve func(*workspace, T) bool, first, second T) bool {
	if n < sharedOrder {
		return solve(w, first) && solve(w, second)
	}
	halves, ok := [2]T{first, second}, [2]bool{}
	w.both(func(w *workspace) { ok[0] = solve(w, halves[0]) }, func(w *workspace) { ok[1] = solve(w, halves[1]) })
	return ok[0] && ok[1]
}
