package loops

import "math"

// The statistics, solvers and dynamic programs of PolyBench.

// correlation standardizes the n columns of data and computes their correlations.
//
//quern:kernel Correlation
func correlation(m, n int, data, mean, deviation, corr []float64) {
	columnMeans(m, n, data, mean)
	for j := range n {
		var s float64
		for i := range m {
			d := data[i*n+j] - mean[j]
			s += d * d
		}
		deviation[j] = math.Sqrt(s / float64(m))
		if deviation[j] <= 0.1 {
			deviation[j] = 1
		}
	}
	for i := range m {
		for j := range n {
			data[i*n+j] = (data[i*n+j] - mean[j]) / (math.Sqrt(float64(m)) * deviation[j])
		}
	}
	for i := range n {
		corr[i*n+i] = 1
		for j := i + 1; j < n; j++ {
			var s float64
			for p := range m {
				s += data[p*n+i] * data[p*n+j]
			}
			corr[i*n+j] = s
			corr[j*n+i] = s
		}
	}
}

// covariance centres the n columns of data and computes their covariances.
//
//quern:kernel Covariance
func covariance(m, n int, data, mean, cov []float64) {
	columnMeans(m, n, data, mean)
	for i := range m {
		for j := range n {
			data[i*n+j] -= mean[j]
		}
	}
	for i := range n {
		for j := i; j < n; j++ {
			var s float64
			for p := range m {
				s += data[p*n+i] * data[p*n+j]
			}
			cov[i*n+j] = s / float64(m-1)
			cov[j*n+i] = cov[i*n+j]
		}
	}
}

func columnMeans(m, n int, data, mean []float64) {
	for j := range n {
		var s float64
		for i := range m {
			s += data[i*n+j]
		}
		mean[j] = s / float64(m)
	}
}

// cholesky overwrites the lower triangle of a with l, where a = l·lᵀ.
//
//quern:kernel Cholesky
func cholesky(n int, a []float64) {
	for i := range n {
		for j := range i {
			for p := range j {
				a[i*n+j] -= a[i*n+p] * a[j*n+p]
			}
			a[i*n+j] /= a[j*n+j]
		}
		for p := range i {
			a[i*n+i] -= a[i*n+p] * a[i*n+p]
		}
		a[i*n+i] = math.Sqrt(a[i*n+i])
	}
}

// durbin solves the Yule-Walker equations of the autocorrelations r into y.
//
//quern:kernel Durbin
func durbin(n int, r, y, z []float64) {
	alpha, beta := -r[0], 1.0
	y[0] = alpha
	for k := 1; k < n; k++ {
		beta *= 1 - alpha*alpha
		var s float64
		for i := range k {
			s += r[k-i-1] * y[i]
		}
		alpha = -(r[k] + s) / beta
		for i := range k {
			z[i] = y[i] + alpha*y[k-i-1]
		}
		copy(y[:k], z)
		y[k] = alpha
	}
}

// gramSchmidt factors the m×n matrix a into q·r, using up a.
//
//quern:kernel GramSchmidt
func gramSchmidt(m, n int, a, q, r []float64) {
	for k := range n {
		var norm float64
		for i := range m {
			norm += a[i*n+k] * a[i*n+k]
		}
		r[k*n+k] = math.Sqrt(norm)
		for i := range m {
			q[i*n+k] = a[i*n+k] / r[k*n+k]
		}
		for j := k + 1; j < n; j++ {
			r[k*n+j] = 0
			for i := range m {
				r[k*n+j] += q[i*n+k] * a[i*n+j]
			}
			for i := range m {
				a[i*n+j] -= q[i*n+k] * r[k*n+j]
			}
		}
	}
}

// lu overwrites a with its factors l and u, without pivoting.
//
//quern:kernel LU
func lu(n int, a []float64) {
	for i := range n {
		for j := range i {
			for p := range j {
				a[i*n+j] -= a[i*n+p] * a[p*n+j]
			}
			a[i*n+j] /= a[j*n+j]
		}
		for j := i; j < n; j++ {
			for p := range i {
				a[i*n+j] -= a[i*n+p] * a[p*n+j]
			}
		}
	}
}

// luSolve factors a in place and solves a·x = b, by way of l·y = b.
//
//quern:kernel LUSolve
func luSolve(n int, b, a, y, x []float64) {
	for i := range n {
		for j := range i {
			w := a[i*n+j]
			for p := range j {
				w -= a[i*n+p] * a[p*n+j]
			}
			a[i*n+j] = w / a[j*n+j]
		}
		for j := i; j < n; j++ {
			w := a[i*n+j]
			for p := range i {
				w -= a[i*n+p] * a[p*n+j]
			}
			a[i*n+j] = w
		}
	}
	for i := range n {
		w := b[i]
		for j := range i {
			w -= a[i*n+j] * y[j]
		}
		y[i] = w
	}
	for i := n - 1; i >= 0; i-- {
		w := y[i]
		for j := i + 1; j < n; j++ {
			w -= a[i*n+j] * x[j]
		}
		x[i] = w / a[i*n+i]
	}
}

// trisolv solves l·x = b for a lower triangular l.
//
//quern:kernel Trisolv
func trisolv(n int, l, b, x []float64) {
	for i := range n {
		x[i] = b[i]
		for j := range i {
			x[i] -= l[i*n+j] * x[j]
		}
		x[i] /= l[i*n+i]
	}
}

// floydWarshall turns the lengths of edges into those of shortest paths.
//
//quern:kernel FloydWarshall
func floydWarshall(n int, path []int32) {
	for k := range n {
		for i := range n {
			for j := range n {
				path[i*n+j] = min(path[i*n+j], path[i*n+k]+path[k*n+j])
			}
		}
	}
}

// nussinov fills a zeroed table with the most base pairs that each stretch of
// an RNA sequence can form. Bases are 0 to 3, and pair when they add up to 3.
//
//quern:kernel Nussinov
func nussinov(n int, bases []uint8, table []int32) {
	for i := n - 1; i >= 0; i-- {
		for j := i + 1; j < n; j++ {
			inner := table[(i+1)*n+j-1]
			if i < j-1 && bases[i]+bases[j] == 3 {
				inner++
			}
			best := max(table[i*n+j-1], table[(i+1)*n+j], inner)
			for k := i + 1; k < j; k++ {
				best = max(best, table[i*n+k]+table[(k+1)*n+j])
			}
			table[i*n+j] = best
		}
	}
}
