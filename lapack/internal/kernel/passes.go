package kernel

// These kernels are the products with vectors in a blocked reduction, whose time is that of
// reading the matrix. They take several rows at a time, so that little else is read.

// The rows that [TwoProducts] and [SymmetricProduct] take at a time.
const (
	PassRows      = 4
	SymmetricRows = 8
)

// twoProducts sets x to a·v, subtracts tau·x from w, and sets y to aᵀ·w, in one pass over a.
// Each group of rows is added to y while the next one comes in from memory.
//
//quern:kernel TwoProducts reassociate serial
func twoProducts(a Matrix, v, x []float64, tau float64, w, y []float64) {
	clear(y)
	var w0, w1, w2, w3 float64
	groups := a.Rows / PassRows
	for g := range groups + 1 {
		i, next, last := g*PassRows, min(g, groups-1)*PassRows, max(g-1, 0)*PassRows
		var s0, s1, s2, s3 float64
		for j, u := range v {
			s0 += u * a.At(next, j)
			s1 += u * a.At(next+1, j)
			s2 += u * a.At(next+2, j)
			s3 += u * a.At(next+3, j)
			y[j] = y[j] + w0*a.At(last, j) + w1*a.At(last+1, j) + w2*a.At(last+2, j) + w3*a.At(last+3, j)
		}
		if g < groups {
			w0, w1, w2, w3 = w[i]-tau*s0, w[i+1]-tau*s1, w[i+2]-tau*s2, w[i+3]-tau*s3
			x[i], x[i+1], x[i+2], x[i+3] = s0, s1, s2, s3
			w[i], w[i+1], w[i+2], w[i+3] = w0, w1, w2, w3
		}
	}
}

// symmetricProduct sets y to the part of a·x that is due to the rows from top up to bottom of the
// upper triangle of a. It also reads the lower halves of the groups' blocks on the diagonal.
//
//quern:kernel SymmetricProduct reassociate serial
func symmetricProduct(a Matrix, top, bottom int, x, y []float64) {
	clear(y)
	for i := top; i < bottom; i += SymmetricRows {
		x0, x1, x2, x3, x4, x5, x6, x7 := x[i], x[i+1], x[i+2], x[i+3], x[i+4], x[i+5], x[i+6], x[i+7]
		for j := i; j < i+SymmetricRows; j++ {
			y[j] = y[j] + x0*a.At(i, j) + x1*a.At(i+1, j) + x2*a.At(i+2, j) + x3*a.At(i+3, j) +
				x4*a.At(i+4, j) + x5*a.At(i+5, j) + x6*a.At(i+6, j) + x7*a.At(i+7, j)
		}
		var s0, s1, s2, s3, s4, s5, s6, s7 float64
		for j := i + SymmetricRows; j < len(x); j++ {
			u := x[j]
			a0, a1, a2, a3 := a.At(i, j), a.At(i+1, j), a.At(i+2, j), a.At(i+3, j)
			a4, a5, a6, a7 := a.At(i+4, j), a.At(i+5, j), a.At(i+6, j), a.At(i+7, j)
			s0, s1, s2, s3 = s0+u*a0, s1+u*a1, s2+u*a2, s3+u*a3
			s4, s5, s6, s7 = s4+u*a4, s5+u*a5, s6+u*a6, s7+u*a7
			y[j] = y[j] + x0*a0 + x1*a1 + x2*a2 + x3*a3 + x4*a4 + x5*a5 + x6*a6 + x7*a7
		}
		y[i], y[i+1], y[i+2], y[i+3] = y[i]+s0, y[i+1]+s1, y[i+2]+s2, y[i+3]+s3
		y[i+4], y[i+5], y[i+6], y[i+7] = y[i+4]+s4, y[i+5]+s5, y[i+6]+s6, y[i+7]+s7
	}
}

// subtractRows subtracts from y each row i of a, times weights[i·step].
//
//quern:kernel SubtractRows serial
func subtractRows(a Matrix, weights []float64, step int, y []float64) {
	for j, rest := range y {
		for i := range a.Rows {
			rest -= weights[i*step] * a.At(i, j)
		}
		y[j] = rest
	}
}

// rowProducts sets y to a·x.
//
//quern:kernel RowProducts reassociate serial
func rowProducts(a Matrix, x, y []float64) {
	for i := range a.Rows {
		y[i] = dot(x, a.Row(i))
	}
}

// combine sets y to alpha·x + beta·y.
//
//quern:kernel Combine serial
func combine(alpha float64, x []float64, beta float64, y []float64) {
	for i, v := range x {
		y[i] = alpha*v + beta*y[i]
	}
}

// subtractUpper subtracts lᵀ·r from the part of a that [SymmetricProduct] reads.
//
//quern:kernel SubtractUpper
func subtractUpper(a, l, r Matrix) {
	for i := range a.Rows {
		for j := max(0, i-SymmetricRows+1); j < a.Cols; j++ {
			var sum float64
			for p := range l.Rows {
				sum += l.At(p, i) * r.At(p, j)
			}
			a.Set(i, j, a.At(i, j)-sum)
		}
	}
}

// sumRows sets y to the sum of the rows of a.
//
//quern:kernel SumRows serial
func sumRows(a Matrix, y []float64) {
	for j := range y {
		var sum float64
		for i := range a.Rows {
			sum += a.At(i, j)
		}
		y[j] = sum
	}
}
