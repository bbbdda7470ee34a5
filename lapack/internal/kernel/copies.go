package kernel

// transpose sets b to the transpose of a.
//
//quern:kernel Transpose serial
func transpose(b, a Matrix) {
	for i := range a.Rows {
		for j := range a.Cols {
			b.Set(j, i, a.At(i, j))
		}
	}
}

// copyMatrix sets b to factor·a.
//
//quern:kernel Copy serial
func copyMatrix(b Matrix, factor float64, a Matrix) {
	for i := range a.Rows {
		for j := range a.Cols {
			b.Set(i, j, factor*a.At(i, j))
		}
	}
}

// fillBand sets the elements (i, j) of a with first ≤ j−i ≤ last.
//
//quern:kernel FillBand serial
func fillBand(a Matrix, first, last int, value float64) {
	for i := range a.Rows {
		for j := max(0, i+first); j < min(a.Cols, i+last+1); j++ {
			a.Set(i, j, value)
		}
	}
}

// setDiagonal makes a zero, but for that value on its diagonal.
//
//quern:kernel SetDiagonal serial
func setDiagonal(a Matrix, value float64) {
	for i := range a.Rows {
		for j := range a.Cols {
			v := 0.0
			if i == j {
				v = value
			}
			a.Set(i, j, v)
		}
	}
}

// transposeBand sets b(j, i) to a(i, j) where first ≤ j−i ≤ last. Both are square.
//
//quern:kernel TransposeBand serial
func transposeBand(b, a Matrix, first, last int) {
	for i := range a.Rows {
		for j := max(0, i+first); j < min(a.Cols, i+last+1); j++ {
			b.Set(j, i, a.At(i, j))
		}
	}
}

// reverse sets b to a with its rows and its columns in the opposite order.
//
//quern:kernel Reverse serial
func reverse(b, a Matrix) {
	for i := range a.Rows {
		for j := range a.Cols {
			b.Set(i, j, a.At(a.Rows-1-i, a.Cols-1-j))
		}
	}
}

// swapRows exchanges each row i of a, from first on, with row pivots[i], or undoes that.
//
//quern:kernel SwapRows serial
func swapRows(a Matrix, first int, pivots []int, undo bool) {
	for step := first; step < len(pivots); step++ {
		i := step
		if undo {
			i = len(pivots) - 1 - step + first
		}
		if p := pivots[i]; p != i {
			swap(a.Row(i), a.Row(p))
		}
	}
}

func swap(x, y []float64) {
	for j, v := range x {
		x[j], y[j] = y[j], v
	}
}

// reverseRows puts the rows of a in the opposite order.
//
//quern:kernel ReverseRows serial
func reverseRows(a Matrix) {
	for i := range a.Rows / 2 {
		swap(a.Row(i), a.Row(a.Rows-1-i))
	}
}

// symmetrize sets b to factor times the symmetric matrix whose lower triangle is that of a, or
// if reversed is set that of a with its rows and columns in the opposite order.
//
//quern:kernel Symmetrize serial
func symmetrize(b Matrix, factor float64, a Matrix, reversed bool) {
	n := a.Rows
	for i := range n {
		if reversed {
			for j := range i + 1 {
				b.Set(i, j, factor*a.At(n-1-i, n-1-j))
			}
		} else {
			for j := range i + 1 {
				b.Set(i, j, factor*a.At(i, j))
			}
		}
	}
	for i := range n {
		for j := range i {
			b.Set(j, i, b.At(i, j))
		}
	}
}

// load sets a to the matrix in data, and what follows its rows in their last vectors to zero.
// One of the distances between neighbours must be 1.
func load(a Matrix, data []float64, down, along int) {
	if along == 1 {
		loadStrided(a, data, down, 1)
	} else {
		loadStrided(a, data, 1, along)
	}
}

func loadStrided(a Matrix, data []float64, down, along int) {
	for i := range a.Rows {
		for j := range roundUp(a.Cols) {
			v := 0.0
			if j < a.Cols {
				v = data[i*down+j*along]
			}
			a.Set(i, j, v)
		}
	}
}
