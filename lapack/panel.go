package lapack

import (
	"math"

	"github.com/quern/quern/lapack/internal/kernel"
)

// A panel is some steps of a two-sided reduction whose updates are put off, to be made as one
// product. Until then, the matrix that is being reduced is a − lᵀ·r.
//
// Vectors have the lengths of a's rows and columns, which take in its padding. They are zero
// where a step does not act, so that every loop runs over whole, aligned vectors.
type panel struct {
	a, l, r matrix
	weights []float64
	partial matrix // each part's share of a sum over the rows
	rows    int    // without the padding
	passes  int
}

// panelSteps returns how many steps to put off, in a matrix of that order.
func panelSteps(order int) int {
	if order < 600 {
		return 16
	}
	return 32
}

// panel starts one on a, which must reach to the ends of a [workspace.padded] matrix.
func (w *workspace) panel(a matrix, steps int) *panel {
	grown := a.Block(0, 0, withPadding(a.Rows), withPadding(a.Cols))
	return &panel{
		a: grown, rows: a.Rows,
		l: rows(w.zeros(2*steps, grown.Rows), 0, 0), r: rows(w.zeros(2*steps, grown.Cols), 0, 0),
		weights: w.floats(2 * steps), partial: w.matrix(mostParts, grown.Cols),
	}
}

// next returns the vectors of a term to come, 0 for the next one. They start as zeros.
func (p *panel) next(term int) (l, r []float64) {
	return p.l.Row(p.l.Rows + term), p.r.Row(p.r.Rows + term)
}

// add makes the next terms count.
func (p *panel) add(terms int) {
	p.l.Rows += terms
	p.r.Rows += terms
}

// row sets x to row i as it is now.
func (p *panel) row(i int, x []float64) {
	copy(x, p.a.Row(i))
	kernel.SubtractRows(p.r, p.l.Data[i:], p.l.Stride, x)
}

// column sets x to column j as it is now.
func (p *panel) column(j int, x []float64) {
	for i := range x {
		x[i] = p.a.At(i, j)
	}
	kernel.SubtractRows(p.l, p.r.Data[j:], p.r.Stride, x)
}

// correctRight turns x from a·v into the product with the matrix as it is now.
func (p *panel) correctRight(v, x []float64) {
	kernel.RowProducts(p.r, v, p.weights)
	kernel.SubtractRows(p.l, p.weights, 1, x)
}

// correctLeft is [panel.correctRight] for aᵀ·u.
func (p *panel) correctLeft(u, y []float64) {
	kernel.RowProducts(p.l, u, p.weights)
	kernel.SubtractRows(p.r, p.weights, 1, y)
}

// update makes the updates, from (i, j) on.
func (p *panel) update(i, j int) {
	multiply(-1, transposed, p.l.From(0, i), plain, p.r.From(0, j), 1, p.a.From(i, j))
}

// A pass over a large matrix is cut into parts by its size alone, so that threads change no sum.
const (
	partElements = 1 << 15
	mostParts    = 16
)

func partsFor(elements int) int { return max(1, min(elements/partElements, mostParts)&^1) }

// inParts sets y to the sum of what each part gives. A thread keeps its parts from pass to pass,
// and takes them forth and back, so that it starts with what its cache still holds.
func (p *panel) inParts(parts int, y []float64, run func(part int, y []float64)) {
	p.passes++
	partial := p.partial.Block(0, 0, parts, len(y))
	inRanges(parts, func(from, to int) {
		for part := from; part < to; part++ {
			if p.passes%2 == 0 {
				run(from+to-1-part, partial.Row(from+to-1-part))
			} else {
				run(part, partial.Row(part))
			}
		}
	})
	kernel.SumRows(partial, y)
}

// twoProducts is [kernel.TwoProducts] on a, from row top and the cache line of column left on.
// It does not touch the vectors before those. It runs up to three rows into the padding.
func (p *panel) twoProducts(top, left int, v, x []float64, tau float64, w, y []float64) {
	left &= -lineFloats
	a := p.a.Block(top, left, roundUp(p.rows-top, kernel.PassRows), p.a.Cols-left)
	v, x, w, y = v[left:], x[top:], w[top:], y[left:]
	parts := min(partsFor(a.Rows*a.Cols), a.Rows/kernel.PassRows)
	if parts == 1 {
		kernel.TwoProducts(a, v, x, tau, w, y)
		return
	}
	p.inParts(parts, y, func(part int, y []float64) {
		from, to := a.Rows*part/parts&-kernel.PassRows, a.Rows*(part+1)/parts&-kernel.PassRows
		kernel.TwoProducts(rows(a, from, to), v, x[from:], tau, w[from:], y)
	})
}

// symmetricProduct sets y to a·v, from the cache line of first on.
func (p *panel) symmetricProduct(first int, v, y []float64) {
	first &= -kernel.SymmetricRows
	a, v, y := p.a.From(first, first), v[first:], y[first:]
	parts := partsFor(a.Rows * a.Rows / 2)
	if parts == 1 {
		kernel.SymmetricProduct(a, 0, a.Rows, v, y)
		return
	}
	edge := func(part int) int { // of equal areas
		return int(float64(a.Rows)*(1-math.Sqrt(1-float64(part)/float64(parts)))) & -kernel.SymmetricRows
	}
	p.inParts(parts, y, func(part int, y []float64) { kernel.SymmetricProduct(a, edge(part), edge(part+1), v, y) })
}

func dot(x, y []float64) float64 { return ours.Ddot(len(x), x, 1, y, 1) }
