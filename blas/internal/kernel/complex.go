package kernel

// Complex numbers come here as pairs of real ones, and strides count those. The arithmetic then
// stays in their own precision, where Go would multiply complex64 as complex128.
// A sign of −1 takes an operand's conjugate.

// A Pair is a complex number.
type Pair[T Float] struct{ Re, Im T }

func (a Pair[T]) times(b Pair[T]) Pair[T] {
	return Pair[T]{a.Re*b.Re - a.Im*b.Im, a.Re*b.Im + a.Im*b.Re}
}

// plusProduct returns s + a·b.
func (s Pair[T]) plusProduct(a, b Pair[T]) Pair[T] {
	return Pair[T]{s.Re + a.Re*b.Re - a.Im*b.Im, s.Im + a.Re*b.Im + a.Im*b.Re}
}

func load[T Float](x []T, at int) Pair[T] { return Pair[T]{x[at], x[at+1]} }

func store[T Float](x []T, at int, v Pair[T]) { x[at], x[at+1] = v.Re, v.Im }

// addPairs sets the m×n matrix c to a + beta·c. One of a's strides must be 2.
//
//quern:kernel AddPairs
func addPairs[T Float](m, n int, sign T, a []T, down, along int, beta T, c []T, ldc int) {
	if along == 2 {
		addStridedPairs(m, n, sign, a, down, 2, beta, c, ldc)
	} else {
		addStridedPairs(m, n, sign, a, 2, along, beta, c, ldc)
	}
}

func addStridedPairs[T Float](m, n int, sign T, a []T, down, along int, beta T, c []T, ldc int) {
	for i := range m {
		for j := range n {
			v := load(a, i*down+j*along)
			blend(&c[i*ldc+2*j], v.Re, beta)
			blend(&c[i*ldc+2*j+1], sign*v.Im, beta)
		}
	}
}

// productPairs sets the m×n matrix c to alpha·a·b + beta·c. It copies nothing, for small sizes.
//
//quern:kernel ProductPairs serial
func productPairs[T Float](m, n, k int, alpha Pair[T], aSign T, a []T, down, along int, bSign T, b []T, ldb int, beta T, c []T, ldc int) {
	for i := range m {
		for j := range n {
			var reRe, imIm, reIm, imRe T
			for p := range k {
				u, v := load(a, i*down+p*along), load(b, p*ldb+2*j)
				reRe, imIm, reIm, imRe = reRe+u.Re*v.Re, imIm+u.Im*v.Im, reIm+u.Re*v.Im, imRe+u.Im*v.Re
			}
			sum := alpha.times(Pair[T]{reRe - aSign*bSign*imIm, bSign*reIm + aSign*imRe})
			blend(&c[i*ldc+2*j], sum.Re, beta)
			blend(&c[i*ldc+2*j+1], sum.Im, beta)
		}
	}
}

// expand sets each two rows of the real matrix e to a row of the k×n matrix b, and to that times
// turn·i. Then a complex product with b is a real one with e.
//
//quern:kernel Expand
func expand[T Float](k, n int, sign, turn T, b []T, ldb int, e []T, lde int) {
	for p := range k {
		for j := range n {
			v := load(b, p*ldb+2*j)
			store(e, 2*p*lde+2*j, Pair[T]{v.Re, sign * v.Im})
			store(e, (2*p+1)*lde+2*j, Pair[T]{-turn * sign * v.Im, turn * v.Re})
		}
	}
}

// join sets y to p + i·q + beta·y, or to the conjugate of p + i·q in its place.
//
//quern:kernel Join
func join[T Float](sign T, p, q []T, beta T, y []T) {
	for j := range len(y) / 2 {
		u, v := load(p, 2*j), load(q, 2*j)
		blend(&y[2*j], u.Re-v.Im, beta)
		blend(&y[2*j+1], sign*(u.Im+v.Re), beta)
	}
}

// scalePairs multiplies the m×n matrix a by alpha.
//
//quern:kernel ScalePairs
func scalePairs[T Float](m, n int, alpha Pair[T], a []T, lda int) {
	for i := range m {
		for j := range n {
			store(a, i*lda+2*j, alpha.times(load(a, i*lda+2*j)))
		}
	}
}

// addScaledPairs adds alpha·x to y.
//
//quern:kernel AddScaledPairs
func addScaledPairs[T Float](alpha Pair[T], x, y []T) {
	for j := range len(x) / 2 {
		store(y, 2*j, load(y, 2*j).plusProduct(alpha, load(x, 2*j)))
	}
}

// dotPairs returns xᵀ·y.
//
//quern:kernel DotPairs reassociate
func dotPairs[T Float](sign T, x, y []T) (re, im T) {
	var reRe, imIm, reIm, imRe T
	for j := range len(x) / 2 {
		u, v := load(x, 2*j), load(y, 2*j)
		reRe, imIm, reIm, imRe = reRe+u.Re*v.Re, imIm+u.Im*v.Im, reIm+u.Re*v.Im, imRe+u.Im*v.Re
	}
	return reRe - sign*imIm, reIm + sign*imRe
}

// solvePairs sets the m×n matrix b to a⁻¹·b. The m×m triangle a holds the reciprocals of its diagonal.
//
//quern:kernel SolvePairs serial
func solvePairs[T Float](upper, unit bool, m, n int, a, b []T, ldb int) {
	for j := range n {
		for step := range m {
			i, from, to := step, 0, step
			if upper {
				i, from, to = m-1-step, m-step, m
			}
			own, others := load(b, i*ldb+2*j), dotDown(from, to, a[2*i*m:], b, 2*j, ldb)
			own = Pair[T]{own.Re - others.Re, own.Im - others.Im}
			if !unit {
				own = own.times(load(a, 2*(i*m+i)))
			}
			store(b, i*ldb+2*j, own)
		}
	}
}

// multiplyPairs sets the m×n matrix b to a·b, for an m×m triangle a.
//
//quern:kernel MultiplyPairs serial
func multiplyPairs[T Float](upper, unit bool, m, n int, a, b []T, ldb int) {
	for j := range n {
		for step := range m {
			i, from, to := m-1-step, 0, m-1-step
			if upper {
				i, from, to = step, step+1, m
			}
			own, others := load(b, i*ldb+2*j), dotDown(from, to, a[2*i*m:], b, 2*j, ldb)
			if !unit {
				own = own.times(load(a, 2*(i*m+i)))
			}
			store(b, i*ldb+2*j, Pair[T]{own.Re + others.Re, own.Im + others.Im})
		}
	}
}

// dotDown returns the product of a part of row with that part of a column of b.
func dotDown[T Float](from, to int, row, b []T, column, ldb int) (sum Pair[T]) {
	for p := from; p < to; p++ {
		sum = sum.plusProduct(load(row, 2*p), load(b, p*ldb+column))
	}
	return sum
}
