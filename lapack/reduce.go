package lapack

import (
	"math"

	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/lapack/internal/kernel"
)

// Each reduction takes a [workspace.padded] matrix, and works in panels until what is left suits
// one kernel. Its reflectors are rows. Those that leave the first coordinate alone are
// returned without it.

const unblockedOrder = 64

// tridiagonalize returns the Q with a = Q·T·Qᵀ, and sets d and e to the diagonal and the
// off-diagonal of T. Both triangles of a must be given.
func (w *workspace) tridiagonalize(a matrix, d, e []float64) reflectors {
	n, tau := a.Rows, w.floats(a.Rows-1)
	defer w.takeBack(w.mark())
	done := 0
	for n-done > unblockedOrder {
		before, steps := w.mark(), panelSteps(n-done)
		p := w.panel(a.From(done, done), steps)
		for k := range steps {
			v, x := p.next(0)
			p.row(k, v)
			d[done+k] = v[k]
			t, image := kernel.WholeReflector(v, k+1)
			tau[done+k], e[done+k] = t, image
			p.symmetricProduct(k+1, v, x)
			p.correctRight(v, x)
			kernel.Combine(-t*t/2*dot(v, x), v, t, x)
			clear(x[:k+1])
			x2, v2 := p.next(1)
			copy(x2, x)
			copy(v2, v)
			p.add(2)
			copy(p.a.Row(k), v)
		}
		kernel.SubtractUpper(p.a.From(steps, steps), p.l.From(0, steps), p.r.From(0, steps))
		w.takeBack(before)
		done += steps
	}
	rest := a.From(done, done)
	if done > 0 {
		kernel.TransposeBand(rest, w.copyOf(rest), 1, n)
	}
	kernel.SmallTridiagonal(rest, d[done:], e[done:], tau[done:], w.floats(a.Stride))
	return reflectors{a.Block(0, 1, n-1, n-1), tau, false}
}

// bidiagonalize returns the Q and P with a = Q·B·Pᵀ, and sets d and e to the diagonal and the
// superdiagonal of B. The matrix must not be wide.
func (w *workspace) bidiagonalize(a matrix, d, e []float64) (q, p reflectors) {
	m, n := a.Rows, a.Cols
	q = reflectors{w.matrix(n, m), w.floats(n), false}
	p = reflectors{a.Block(0, 1, n-1, n-1), w.floats(n - 1), false}
	done := 0
	for n-done > unblockedOrder {
		steps := panelSteps(n - done)
		w.bidiagonalPanel(a.From(done, done), q.part(done, done+steps), d[done:], e[done:], p.tau[done:])
		done += steps
	}
	kernel.SmallBidiagonal(a.From(done, done), q.v.From(done, done), d[done:], e[done:], q.tau[done:], p.tau[done:])
	return q, p
}

// bidiagonalPanel reads the matrix once for each step, not twice. The product with a reflector from
// the right gives the next column row by row, and the product of that with the matrix is summed
// on the way. The next reflector from the left differs from that column in one element and a factor.
func (w *workspace) bidiagonalPanel(a matrix, left reflectors, d, e, rightTau []float64) {
	defer w.takeBack(w.mark())
	steps := len(left.tau)
	p := w.panel(a, steps)
	column, sum, product := w.floats(p.a.Rows), w.floats(p.a.Cols), w.floats(p.a.Rows)
	p.column(0, column)
	clear(sum)
	clear(product)
	for k := range steps {
		u, y := p.next(0)
		copy(u, column)
		tau, image := kernel.WholeReflector(u, k)
		left.tau[k], d[k] = tau, image
		copy(left.v.Row(k), u)
		if k > 0 && math.Abs(image) > 0x1p-300 && tau != 0 {
			copy(y, sum)
			factor := 1 / (column[k] - image)
			kernel.Combine(-image*factor, p.a.Row(k), factor, y)
		} else { // there is no sum, or its terms may have underflowed
			p.twoProducts(k, k+1, y, product, 0, u, sum)
			copy(y, sum)
		}
		p.correctLeft(u, y)
		scale(tau, y)
		clear(y[:k+1])
		p.add(1)

		x, v := p.next(0)
		p.row(k, v)
		tau, image = kernel.WholeReflector(v, k+1)
		rightTau[k], e[k] = tau, image
		p.correctRight(v, x)
		p.column(k+1, column)
		kernel.Combine(-tau, x, 1, column)
		p.twoProducts(k+1, k+1, v, product, tau, column, sum)
		kernel.Combine(tau, product, tau, x)
		clear(x[:k+1])
		p.add(1)
		copy(p.a.Row(k), v)
	}
	p.update(steps, steps)
}

// hessenberg returns the Q with a = Q·H·Qᵀ, and sets the square matrix a to H.
func (w *workspace) hessenberg(a matrix) reflectors {
	n := a.Rows
	vectors, tau := columns(w.matrix(n-1, withPadding(n)), 0, n), w.floats(n-1)
	q := reflectors{vectors.From(0, 1), tau, false}
	for done := 0; done < n-1; {
		rest, steps := a.From(done, done), n-1-done
		if rest.Rows > unblockedOrder {
			steps = panelSteps(rest.Rows)
			w.hessenbergPanel(rest, vectors.From(done, done), tau[done:done+steps])
		} else {
			kernel.SmallHessenberg(rest, vectors.From(done, done), tau[done:])
		}
		w.reflect(q.part(done, done+steps), blas.Right, plain, rows(a, 0, done).From(0, done+1))
		done += steps
	}
	return q
}

func (w *workspace) hessenbergPanel(a, vectors matrix, tau []float64) {
	defer w.takeBack(w.mark())
	p := w.panel(a, len(tau))
	for k := range tau {
		v, y := p.next(0)
		x, sameV := p.next(1)
		p.column(k, v)
		for i := range k + 1 {
			a.Set(i, k, v[i])
		}
		t, image := kernel.WholeReflector(v, k+1)
		a.Set(k+1, k, image)
		tau[k] = t
		copy(vectors.Row(k), v)
		copy(sameV, v)
		p.twoProducts(0, k+1, sameV, x, 0, v, y)
		p.correctRight(v, x)
		p.correctLeft(v, y)
		kernel.Combine(-t*t*dot(v, x), v, t, y)
		clear(y[:k+1])
		scale(t, x)
		p.add(2)
	}
	p.update(0, len(tau))
	kernel.FillBand(columns(a, 0, len(tau)), -a.Rows, -2, 0)
}
