package kernel

// These kernels work in place on the m×n matrix b, with a small m×m triangle a that may
// be stored transposed. If unit is set, its diagonal counts as ones. The columns of b
// are independent, so vectors run across them.

// solveLower sets b to alpha·a⁻¹·b, for a lower triangle.
//
//quern:kernel SolveLower
func solveLower[T Float](transposed, unit bool, m, n int, alpha T, a []T, lda int, b []T, ldb int) {
	if transposed {
		solve(false, unit, m, n, alpha, a, 1, lda, b, ldb)
	} else {
		solve(false, unit, m, n, alpha, a, lda, 1, b, ldb)
	}
}

// solveUpper sets b to alpha·a⁻¹·b, for an upper triangle.
//
//quern:kernel SolveUpper
func solveUpper[T Float](transposed, unit bool, m, n int, alpha T, a []T, lda int, b []T, ldb int) {
	if transposed {
		solve(true, unit, m, n, alpha, a, 1, lda, b, ldb)
	} else {
		solve(true, unit, m, n, alpha, a, lda, 1, b, ldb)
	}
}

// multiplyLower sets b to alpha·a·b, for a lower triangle.
//
//quern:kernel MultiplyLower
func multiplyLower[T Float](transposed, unit bool, m, n int, alpha T, a []T, lda int, b []T, ldb int) {
	if transposed {
		multiply(false, unit, m, n, alpha, a, 1, lda, b, ldb)
	} else {
		multiply(false, unit, m, n, alpha, a, lda, 1, b, ldb)
	}
}

// multiplyUpper sets b to alpha·a·b, for an upper triangle.
//
//quern:kernel MultiplyUpper
func multiplyUpper[T Float](transposed, unit bool, m, n int, alpha T, a []T, lda int, b []T, ldb int) {
	if transposed {
		multiply(true, unit, m, n, alpha, a, 1, lda, b, ldb)
	} else {
		multiply(true, unit, m, n, alpha, a, lda, 1, b, ldb)
	}
}

func solve[T Float](upper, unit bool, m, n int, alpha T, a []T, down, along int, b []T, ldb int) {
	for j := range n {
		for step := range m {
			i, from, to := step, 0, step
			if upper {
				i, from, to = m-1-step, m-step, m
			}
			rest := alpha * b[i*ldb+j]
			for p := from; p < to; p++ {
				rest -= a[i*down+p*along] * b[p*ldb+j]
			}
			if !unit {
				rest /= a[i*down+i*along]
			}
			b[i*ldb+j] = rest
		}
	}
}

func multiply[T Float](upper, unit bool, m, n int, alpha T, a []T, down, along int, b []T, ldb int) {
	for j := range n {
		for step := range m {
			i, from, to := m-1-step, 0, m-1-step
			if upper {
				i, from, to = step, step+1, m
			}
			sum := b[i*ldb+j]
			if !unit {
				sum *= a[i*down+i*along]
			}
			for p := from; p < to; p++ {
				sum += a[i*down+p*along] * b[p*ldb+j]
			}
			b[i*ldb+j] = alpha * sum
		}
	}
}

// The solves for one vector take four rows at a time, which share their loads of x.

// solveByDots sets x to a⁻¹·x, for a triangle that is stored by rows.
//
//quern:kernel SolveByDots reassociate serial
func solveByDots[T Float](upper, unit bool, a []T, lda int, x []T) {
	n := len(x)
	for done := 0; done+4 <= n; done += 4 {
		i, from, to := done, 0, done
		if upper {
			i, from, to = n-4-done, n-done, n
		}
		var s0, s1, s2, s3 T
		for j := from; j < to; j++ {
			s0 += a[i*lda+j] * x[j]
			s1 += a[(i+1)*lda+j] * x[j]
			s2 += a[(i+2)*lda+j] * x[j]
			s3 += a[(i+3)*lda+j] * x[j]
		}
		x[i], x[i+1], x[i+2], x[i+3] = solveFour(upper, unit, a[i*lda+i:], lda, 1, x[i]-s0, x[i+1]-s1, x[i+2]-s2, x[i+3]-s3)
	}
	for done := n &^ 3; done < n; done++ {
		i, from, to := done, 0, done
		if upper {
			i, from, to = n-1-done, n-done, n
		}
		x[i] = divided(unit, x[i]-dot(x[from:to], a[i*lda+from:]), a, i*lda+i)
	}
}

// solveByColumns is [SolveByDots] for a triangle that is stored by columns.
//
//quern:kernel SolveByColumns serial
func solveByColumns[T Float](upper, unit bool, a []T, lda int, x []T) {
	n := len(x)
	for done := 0; done+4 <= n; done += 4 {
		i, from, to := done, done+4, n
		if upper {
			i, from, to = n-4-done, 0, n-4-done
		}
		x0, x1, x2, x3 := solveFour(upper, unit, a[i*lda+i:], 1, lda, x[i], x[i+1], x[i+2], x[i+3])
		x[i], x[i+1], x[i+2], x[i+3] = x0, x1, x2, x3
		for j := from; j < to; j++ {
			x[j] -= (x0*a[i*lda+j] + x1*a[(i+1)*lda+j]) + (x2*a[(i+2)*lda+j] + x3*a[(i+3)*lda+j])
		}
	}
	for done := n &^ 3; done < n; done++ {
		i, from, to := done, done+1, n
		if upper {
			i, from, to = n-1-done, 0, n-1-done
		}
		x[i] = divided(unit, x[i], a, i*lda+i)
		for j := from; j < to; j++ {
			x[j] -= x[i] * a[i*lda+j]
		}
	}
}

func solveFour[T Float](upper, unit bool, a []T, down, along int, x0, x1, x2, x3 T) (_, _, _, _ T) {
	if upper {
		x3 = divided(unit, x3, a, 3*down+3*along)
		x2 = divided(unit, x2-a[2*down+3*along]*x3, a, 2*down+2*along)
		x1 = divided(unit, x1-a[down+3*along]*x3-a[down+2*along]*x2, a, down+along)
		return divided(unit, x0-a[3*along]*x3-a[2*along]*x2-a[along]*x1, a, 0), x1, x2, x3
	}
	x0 = divided(unit, x0, a, 0)
	x1 = divided(unit, x1-a[down]*x0, a, down+along)
	x2 = divided(unit, x2-a[2*down]*x0-a[2*down+along]*x1, a, 2*down+2*along)
	return x0, x1, x2, divided(unit, x3-a[3*down]*x0-a[3*down+along]*x1-a[3*down+2*along]*x2, a, 3*down+3*along)
}

// divided does not read a unit diagonal.
func divided[T Float](unit bool, v T, a []T, at int) T {
	if unit {
		return v
	}
	return v / a[at]
}

// multiplyByDots sets x to a·x, for a triangle that is stored by rows.
//
//quern:kernel MultiplyByDots reassociate serial
func multiplyByDots[T Float](upper, unit bool, a []T, lda int, x []T) {
	for step := range x {
		i, from, to := len(x)-1-step, 0, len(x)-1-step
		if upper {
			i, from, to = step, step+1, len(x)
		}
		var sum T
		for j := from; j < to; j++ {
			sum += a[i*lda+j] * x[j]
		}
		x[i] = multiplied(unit, x[i], a, i*lda+i) + sum
	}
}

// multiplyByColumns is [MultiplyByDots] for a triangle that is stored by columns.
//
//quern:kernel MultiplyByColumns serial
func multiplyByColumns[T Float](upper, unit bool, a []T, lda int, x []T) {
	for step := range x {
		i, from, to := len(x)-1-step, len(x)-step, len(x)
		if upper {
			i, from, to = step, 0, step
		}
		v := x[i]
		for j := from; j < to; j++ {
			x[j] += v * a[i*lda+j]
		}
		x[i] = multiplied(unit, v, a, i*lda+i)
	}
}

func multiplied[T Float](unit bool, v T, a []T, at int) T {
	if unit {
		return v
	}
	return v * a[at]
}
