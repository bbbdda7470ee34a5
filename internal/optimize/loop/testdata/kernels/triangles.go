package kernels

// want: register tile
//
//quern:kernel LowerProduct
func lowerProduct(n, k int, a, c []float64) {
	for i := range n {
		for p := range k {
			for j := 0; j <= i; j++ {
				c[i*n+j] += a[i*k+p] * a[j*k+p]
			}
		}
	}
}

// want: register tile
//
//quern:kernel BandOfProduct
func bandOfProduct(n, k, width int, a, b, c []float32) {
	for i := range n {
		for j := max(0, i+2-width); j < n; j++ {
			s := c[i*n+j]
			for p := range k {
				s += a[i*k+p] * b[p*n+j]
			}
			c[i*n+j] = s
		}
	}
}

// want: register tile
//
//quern:kernel TriangularProduct
func triangularProduct(m, n int, a, b, c []float32) {
	for i := range m {
		for j := range n {
			for p := i + 1; p < m; p++ {
				c[i*n+j] += a[p*m+i] * b[p*n+j]
			}
		}
	}
}

// want: register tile
//
//quern:kernel TimesTriangle
func timesTriangle(m, n int, a, b, c []float32) {
	for i := range m {
		for j := range n {
			s := float32(2)
			for p := range j {
				s += a[i*n+p] * b[p*n+j]
			}
			c[i*n+j] = s
		}
	}
}

// want: register tile
//
//quern:kernel GuardedTriangle
func guardedTriangle(m, n int, a, b, c []float64) {
	for i := range m {
		for j := range n {
			scaled := 3.0
			if i != 0 {
				var s float64
				for p := range i {
					s += b[p*n+j] * a[i*m+p]
				}
				scaled = s * 2
			}
			c[i*n+j] += scaled
		}
	}
}

// want: cut into blocks
//
//quern:kernel CausalScores
func causalScores(n, d int, q, k, scores []float32) {
	for i := range n {
		for j := range n {
			if j > i {
				scores[i*n+j] = -1000
				continue
			}
			var s float32
			for p := range d {
				s += q[i*d+p] * k[j*d+p]
			}
			scores[i*n+j] = s
		}
	}
}

//quern:kernel MaskedTotal
func maskedTotal(n, d int, q, k, scores []int32) (total int32) {
	for i := range n {
		for j := range n {
			s := scores[i*n+j]
			if j < i-2 {
				for p := range d {
					s += q[i*d+p] * k[j*d+p]
				}
			} else {
				s--
			}
			scores[i*n+j], total = s, 3*total+s
		}
	}
	return total
}

// want: runs in order for all lanes
//
//quern:kernel JacobiStep
func jacobiStep(n int, a, x, b, y []float32) {
	for i := range n {
		s := b[i]
		for j := range n {
			if j != i {
				s -= a[i*n+j] * x[j]
			}
		}
		y[i] = s
	}
}

// want: register tile
//
//quern:kernel Doolittle
func doolittle(n int, a []float64) {
	for i := range n {
		for j := range i {
			w := a[i*n+j]
			for p := range j {
				w -= a[i*n+p] * a[p*n+j]
			}
			a[i*n+j] = w / a[j*n+j]
		}
		for j := i; j < n; j++ {
			for p := range i {
				a[i*n+j] -= a[i*n+p] * a[p*n+j]
			}
		}
	}
}

// want: register tile
//
//quern:kernel SolveLeft
func solveLeft(m, n int, l, b, x []float32) {
	for i := range m {
		for j := range n {
			var sum float32
			for p := range i {
				sum += l[i*m+p] * x[p*n+j]
			}
			x[i*n+j] = (b[i*n+j] - sum) * l[i*m+i]
		}
	}
}

// want: strips
//
//quern:kernel SolveRight
func solveRight(m, n int, u, x []int32) {
	for i := range m {
		for j := range n {
			for p := range j {
				x[i*n+j] -= x[i*n+p] * u[p*n+j]
			}
			x[i*n+j] ^= u[j*n+j]
		}
	}
}

// want: register tile
//
//quern:kernel TriangleTimesInPlace
func triangleTimesInPlace(m, n int, u, b []float32) {
	for i := range m {
		for j := range n {
			s := b[i*n+j]
			for p := i + 1; p < m; p++ {
				s += u[i*m+p] * b[p*n+j]
			}
			b[i*n+j] = s
		}
	}
}

// want: strips
//
//quern:kernel CheapestSplit
func cheapestSplit(n int, cost []int32) {
	for i := n - 2; i >= 0; i-- {
		for j := i + 1; j < n; j++ {
			best := cost[i*n+j-1] + 1
			for k := i; k < j; k++ {
				best = min(best, cost[i*n+k]+cost[(k+1)*n+j])
			}
			cost[i*n+j] = best
		}
	}
}
