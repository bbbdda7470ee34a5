package lapack

import (
	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/lapack/internal/kernel"
)

// reflectors are an orthogonal matrix Q, as the product of one reflector for each tau. The
// vector of reflector k lies in row k of v, or in column k, from the diagonal on.
type reflectors struct {
	v         matrix
	tau       []float64
	inColumns bool
}

func (q reflectors) length() int {
	if q.inColumns {
		return q.v.Rows
	}
	return q.v.Cols
}

// part returns some of the reflectors, without the coordinates before the first of them.
func (q reflectors) part(from, to int) reflectors {
	v := q.v.From(from, from)
	if q.inColumns {
		v.Cols = to - from
	} else {
		v.Rows = to - from
	}
	return reflectors{v, q.tau[from:to], q.inColumns}
}

// blockSize returns how many reflectors to apply at once, to so many vectors of a length.
// The more they are the faster the products, but the more of them is spent on the block itself.
func blockSize(length, vectors int) int {
	switch size := min(length, vectors); {
	case size < 256:
		return 16
	case size < 512:
		return 32
	case size < 1200:
		return 64
	}
	return 96
}

// Reflectors are applied one by one to this few vectors, and where they make this few products.
const (
	fewVectors    = 7
	unblockedWork = 16_000
)

// reflect sets c to op(Q)·c, or on the right to c·op(Q).
func (w *workspace) reflect(q reflectors, side blas.Side, op blas.Transpose, c matrix) {
	if len(q.tau) == 0 || c.Rows == 0 || c.Cols == 0 {
		return
	}
	left, vectors := side == blas.Left, c.Rows
	if c.Rows|c.Cols < 2*lineFloats {
		w.reflectSingly(q, left, left == (op == plain), c)
		return
	}
	defer w.takeBack(w.mark())
	if left {
		vectors = c.Cols
	}
	if left && vectors <= fewVectors && c.Rows > 2*lineFloats {
		t := w.transposeOf(c)
		w.reflect(q, blas.Right, transposedIf(op == plain), t)
		kernel.Transpose(c, t)
		return
	}
	backward, count := left == (op == plain), len(q.tau)
	singly := vectors <= fewVectors || count < 4 || c.Rows*c.Cols <= unblockedWork/count
	size := blockSize(q.length(), vectors)
	if singly && (!q.inColumns || count <= 64) {
		size = count
	}
	for done := 0; done < count; done += size {
		from := done
		if backward {
			from = roundUp(count, size) - size - done
		}
		part, rest := q.part(from, min(from+size, count)), c.From(0, from)
		if left {
			rest = c.From(from, 0)
		}
		if singly {
			w.reflectSingly(part, left, backward, rest)
		} else {
			w.reflectAtOnce(part, left, backward, rest)
		}
	}
}

func (w *workspace) reflectSingly(q reflectors, left, backward bool, c matrix) {
	before := w.mark()
	if q.inColumns {
		q.v = w.transposeOf(q.v)
	}
	if left {
		kernel.ReflectColumns(q.v, q.tau, backward, c)
	} else {
		kernel.ReflectRows(q.v, q.tau, backward, c)
	}
	w.takeBack(before)
}

// reflectAtOnce applies the reflectors as I − Vᵀ·S·V, with a triangle S.
func (w *workspace) reflectAtOnce(q reflectors, left, backward bool, c matrix) {
	defer w.takeBack(w.mark())
	count := len(q.tau)
	v := w.matrix(count, q.length())
	if q.inColumns {
		kernel.Transpose(v, q.v)
	} else {
		copyMatrix(v, q.v)
	}
	clearBelowDiagonal(v)
	for i := range count {
		v.Set(i, i, 1)
	}
	gram, s := w.matrix(count, count), w.matrix(count, count)
	kernel.Gram(gram, v)
	kernel.BlockFactor(s, gram, q.tau)
	if left {
		shares, weights := w.matrix(count, c.Cols), w.matrix(count, c.Cols)
		multiply(1, plain, v, plain, c, 0, shares)
		multiply(1, transposedIf(backward), s, plain, shares, 0, weights)
		multiply(-1, transposed, v, plain, weights, 1, c)
	} else {
		shares, weights := w.matrix(c.Rows, count), w.matrix(c.Rows, count)
		multiply(1, plain, c, transposed, v, 0, shares)
		multiply(1, plain, shares, transposedIf(!backward), s, 0, weights)
		multiply(-1, plain, weights, plain, v, 1, c)
	}
}

// form sets c to the first columns of Q, or on the right to the first rows of Qᵀ.
func (w *workspace) form(q reflectors, side blas.Side, c matrix) {
	kernel.SetDiagonal(c, 1)
	// From the last block to the first, each meets only the corner that those after it have filled.
	size := max(blockSize(c.Rows, c.Cols), 32)
	for from := roundUp(len(q.tau), size) - size; from >= 0; from -= size {
		w.reflect(q.part(from, min(from+size, len(q.tau))), side, transposedIf(side == blas.Right), c.From(from, from))
	}
}
