package kernel

import "math"

// balance scales the rows and columns of a from low to high by powers of two, until each pair is
// about equally long. It sets factors to those of all columns, and reports whether any is not 1.
//
//quern:kernel Balance reassociate serial
func balance(a Matrix, low, high int, factors []float64) (scaled bool) {
	for i := range factors {
		factors[i] = 1
	}
	for again := true; again; {
		again = false
		for i := low; i <= high; i++ {
			var column, row float64
			for j := low; j <= high; j++ {
				column += a.At(j, i) * a.At(j, i)
				row += a.At(i, j) * a.At(i, j)
			}
			if column == 0 || row == 0 || 4*column >= row && column < 4*row {
				continue
			}
			column, row = math.Sqrt(column), math.Sqrt(row)
			factor, before := 1.0, column+row
			for column < row/2 && factor*factors[i] < 0x1p500 {
				factor, column, row = 2*factor, 2*column, row/2
			}
			for row <= column/2 && factor*factors[i] > 0x1p-500 {
				factor, column, row = factor/2, column/2, 2*row
			}
			if !(column+row < 0.95*before) {
				continue
			}
			diagonal := a.At(i, i)
			for j := range a.Rows {
				a.Set(i, j, a.At(i, j)/factor)
				a.Set(j, i, a.At(j, i)*factor)
			}
			a.Set(i, i, diagonal)
			factors[i] *= factor
			again, scaled = true, true
		}
	}
	return scaled
}

// smallSchur is [FrancisQR] for all of any matrix. The scratch has as many rows as h.
//
//quern:kernel SmallSchur reassociate serial
func smallSchur(h, z Matrix, re, im []float64, scratch Matrix, steps []Step) int {
	tau := re[:h.Rows-1]
	smallHessenberg(h, scratch, tau)
	if z.Cols > 0 {
		z.Cols = roundUp(z.Cols)
		transposedProduct(z, scratch, tau, 1)
	}
	return francisQR(h, z, 0, h.Rows-1, re, im, steps)
}

// finishBlocks sets the eigenvalues of the blocks of one or two rows from first up to end.
// Two become a triangle if theirs are real, and otherwise get equal diagonal elements.
//
//quern:kernel FinishBlocks serial
func finishBlocks(h, z Matrix, first, end int, re, im []float64) {
	for k := first; k < end; k++ {
		if k+1 == end || h.At(k+1, k) == 0 {
			re[k], im[k] = h.At(k, k), 0
			continue
		}
		b := block{h.At(k, k), h.At(k, k+1), h.At(k+1, k), h.At(k+1, k+1)}
		// Rounding may show that the values are real only once the diagonal is level.
		for range 2 {
			if b.below == 0 || b.first == b.second && b.above != 0 && (b.above < 0) != (b.below < 0) {
				break
			}
			var c, s float64
			if b, c, s = b.turned(); z.Cols > 0 {
				rotate(z, k, k+1, c, s)
				rotateStrided(h.Data, k*h.Stride+k+2, h.Stride, 1, h.Cols-k-2, c, s)
				rotateStrided(h.Data, k, 1, h.Stride, k, c, s)
			}
		}
		h.Set(k, k, b.first)
		h.Set(k, k+1, b.above)
		h.Set(k+1, k, b.below)
		h.Set(k+1, k+1, b.second)
		re[k], re[k+1], im[k], im[k+1] = b.first, b.second, 0, 0
		if b.below != 0 {
			im[k] = math.Sqrt(math.Abs(b.above)) * math.Sqrt(math.Abs(b.below))
			im[k+1] = -im[k]
		}
		k++
	}
}

// rotateStrided is [Rotate] for two rows or columns, which are given as to turnFour.
func rotateStrided(a []float64, first, across, along, count int, c, s float64) {
	for j := range count {
		at := first + j*along
		a[at], a[at+across] = c*a[at]+s*a[at+across], c*a[at+across]-s*a[at]
	}
}

// A block is a 2×2 matrix.
type block struct{ first, above, below, second float64 }

// turned returns what a rotation makes of the block: a triangle if its eigenvalues are real,
// and otherwise one with a level diagonal.
func (b block) turned() (_ block, c, s float64) {
	if b.above == 0 {
		return block{b.second, -b.below, 0, b.first}, 0, 1
	}
	half, skew := (b.first-b.second)/2, b.above-b.below
	mean := math.Sqrt(math.Abs(b.above)) * math.Sqrt(math.Abs(b.below))
	sameSigns := (b.above < 0) == (b.below < 0)
	if sameSigns || math.Abs(half) > mean {
		root := math.Sqrt(math.Abs(half)-mean) * math.Sqrt(math.Abs(half)+mean)
		if sameSigns {
			_, _, root = Givens(mean, half)
		}
		if half <= 0 {
			root = -root
		}
		lead := half + root // with b.below, an eigenvector
		if c, s, _ = Givens(lead, b.below); lead < 0 {
			c, s = -c, -s
		}
		return block{b.second + lead, skew, 0, b.second - b.above/lead*b.below}, c, s
	}
	// The rotation turns the symmetric part, less its trace, by twice its angle.
	cTwice, sTwice, symmetric := Givens((b.above+b.below)/2, -half)
	c = math.Sqrt((1 + cTwice) / 2)
	level := b.second + half
	// The lesser of the two other elements would cancel, and follows from their product.
	above, below := symmetric+skew/2, symmetric-skew/2
	if spread := math.Abs(half) + mean; math.Abs(above) > math.Abs(below) {
		below = (math.Abs(half) - mean) * (spread / above)
	} else {
		above = (math.Abs(half) - mean) * (spread / below)
	}
	return block{level, above, below, level}, c, sTwice / (2 * c)
}
