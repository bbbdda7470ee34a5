package sparse

import (
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/library/quant"
)

// setLanes is how many rows of a sparse matrix are summed in step, so that no sum waits
// for its own last addition.
const setLanes = 4

// pieceSets are parts of a sparse matrix's rows, in sets of equal length. At each of its
// steps, a set adds one term to each of its rows: a float, or a [quant.Group] of int8 weights.
// A row may stand twice in a set, with the same terms.
//
// The terms' columns are apart from this, as their type varies.
type pieceSets[W Float | int8] struct {
	// Height is how many rows the result has, and Depth how many the dense operand.
	Height, Depth int
	// The first Fresh of the Sets write each row once. The others add to their rows.
	Sets, Fresh, Steps int
	Rows               []uint16
	// Starts has each set's first step, and then the end of the last.
	Starts []uint32
	Values []W
}

// index lists the types of the terms' columns.
type index interface{ uint16 | uint32 }

// A setForm says how many rows each set has, and how many columns each step.
type setForm struct{ Rows, Cols int }

// apart is the form for rows that have their own columns.
func apart() setForm { return setForm{setLanes, setLanes} }

// shared is the form for the rows of blocks, which have the same columns.
func shared() setForm { return setForm{setLanes, 1} }

// single is the form for rows that are too few, or too unequal, to fill sets.
func single() setForm { return setForm{1, 1} }

// These kernels set c to the product of w and n columns of b. For int8, an element of b
// is a group of values from neighbouring rows, and its stride counts those.

//quern:kernel apartFloats serial
func apartFloatsGo[T Float, I index](w *pieceSets[T], cols []I, n int, b, c operand.Rows[T]) {
	sumPieces(*w, cols, apart(), n, b, c)
}

//quern:kernel sharedFloats serial
func sharedFloatsGo[T Float, I index](w *pieceSets[T], cols []I, n int, b, c operand.Rows[T]) {
	sumPieces(*w, cols, shared(), n, b, c)
}

//quern:kernel singleFloats serial
func singleFloatsGo[T Float, I index](w *pieceSets[T], cols []I, n int, b, c operand.Rows[T]) {
	sumPieces(*w, cols, single(), n, b, c)
}

//quern:kernel apartSums serial
func apartSumsGo[I index](w *pieceSets[int8], cols []I, n int, b operand.Rows[uint8], c operand.Rows[int32]) {
	sumPieces(*w, cols, apart(), n, b, c)
}

//quern:kernel sharedSums serial
func sharedSumsGo[I index](w *pieceSets[int8], cols []I, n int, b operand.Rows[uint8], c operand.Rows[int32]) {
	sumPieces(*w, cols, shared(), n, b, c)
}

//quern:kernel singleSums serial
func singleSumsGo[I index](w *pieceSets[int8], cols []I, n int, b operand.Rows[uint8], c operand.Rows[int32]) {
	sumPieces(*w, cols, single(), n, b, c)
}

// These kernels are for one column, whose elements are neighbours.

//quern:kernel apartVector serial
func apartVectorGo[T Float, I index](w *pieceSets[T], cols []I, x, y []T) {
	sumPieces(*w, cols, apart(), 1, operand.Rows[T]{Data: x, Stride: 1}, operand.Rows[T]{Data: y, Stride: 1})
}

//quern:kernel sharedVector serial
func sharedVectorGo[T Float, I index](w *pieceSets[T], cols []I, x, y []T) {
	sumPieces(*w, cols, shared(), 1, operand.Rows[T]{Data: x, Stride: 1}, operand.Rows[T]{Data: y, Stride: 1})
}

// narrowWidth is how many columns of sums fill the least vector.
const narrowWidth = 4

// narrowSumsGo is [apartSums] for that many columns without gaps.
//
//quern:kernel narrowSums serial
func narrowSumsGo(w *pieceSets[int8], cols []uint16, b []uint8, c []int32) {
	sumPieces(*w, cols, apart(), narrowWidth, operand.Rows[uint8]{Data: b, Stride: narrowWidth}, operand.Rows[int32]{Data: c, Stride: narrowWidth})
}

func sumPieces[W Float | int8, B Float | uint8, C Float | int32, I index](w pieceSets[W], cols []I, f setForm, n int, b operand.Rows[B], c operand.Rows[C]) {
	for set := range w.Sets {
		i0, i1, i2, i3 := w.rowsOf(set, f)
		for j := range n {
			c0, c1, c2, c3 := &c.Data[i0*c.Stride+j], &c.Data[i1*c.Stride+j], &c.Data[i2*c.Stride+j], &c.Data[i3*c.Stride+j]
			var s0, s1, s2, s3 C
			if set >= w.Fresh {
				s0, s1, s2, s3 = *c0, *c1, *c2, *c3
			}
			s0, s1, s2, s3 = addSet(s0, s1, s2, s3, w, cols, f, set, b, j)
			if *c0 = s0; f.Rows > 1 {
				*c1, *c2, *c3 = s1, s2, s3
			}
		}
	}
}

// within returns i, which is below count. Saying so spares the compiler reading all
// indices ahead.
func within[I index](i I, count int) int { return min(int(i), count-1) }

// rowsOf returns the row of each lane. A single row stands for all.
func (w pieceSets[W]) rowsOf(set int, f setForm) (i0, i1, i2, i3 int) {
	at, next := set*f.Rows, f.Rows/setLanes
	return within(w.Rows[at], w.Height), within(w.Rows[at+next], w.Height),
		within(w.Rows[at+2*next], w.Height), within(w.Rows[at+3*next], w.Height)
}

// addSet adds to each lane's sum the products of its terms with column j of b.
func addSet[W Float | int8, B Float | uint8, C Float | int32, I index](s0, s1, s2, s3 C, w pieceSets[W], cols []I, f setForm, set int, b operand.Rows[B], j int) (_, _, _, _ C) {
	for p, end := within(w.Starts[set], w.Steps+1), within(w.Starts[set+1], w.Steps+1); p < end; p++ {
		value, col, next := p*f.Rows, p*f.Cols, f.Cols/setLanes
		s0 = addTerm(s0, w.Values, value, b.Data, within(cols[col], w.Depth)*b.Stride+j)
		if f.Rows > 1 {
			s1 = addTerm(s1, w.Values, value+1, b.Data, within(cols[col+next], w.Depth)*b.Stride+j)
			s2 = addTerm(s2, w.Values, value+2, b.Data, within(cols[col+2*next], w.Depth)*b.Stride+j)
			s3 = addTerm(s3, w.Values, value+3, b.Data, within(cols[col+3*next], w.Depth)*b.Stride+j)
		}
	}
	return s0, s1, s2, s3
}

// addTerm adds the product of the i-th of w and the j-th of b, which are floats or groups.
func addTerm[W Float | int8, B Float | uint8, C Float | int32](sum C, w []W, i int, b []B, j int) C {
	size := termSize[W]()
	for k := range size {
		sum += C(w[i*size+k]) * C(b[j*size+k])
	}
	return sum
}

// termSize returns how many values make a term.
func termSize[W Float | int8]() int {
	if isFloat := W(1)/2 != 0; isFloat {
		return 1
	}
	return quant.Group
}

// copyRowsGo copies n columns of m rows.
//
//quern:kernel copyRows serial
func copyRowsGo[T Float | gemm.Byte](m, n int, from, to operand.Rows[T]) {
	for i := range m {
		for j := range n {
			to.Data[i*to.Stride+j] = from.Data[i*from.Stride+j]
		}
	}
}
