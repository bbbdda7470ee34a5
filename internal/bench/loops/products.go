package loops

// The products of PolyBench. Matrices are flat and row-major.

// gemm computes c = alpha·a·b + beta·c.
//
//quern:kernel Gemm
func gemm(m, n, k int, alpha, beta float64, a, b, c []float64) {
	for i := range m {
		for j := range n {
			c[i*n+j] *= beta
		}
		for p := range k {
			for j := range n {
				c[i*n+j] += alpha * a[i*k+p] * b[p*n+j]
			}
		}
	}
}

// gemver adds two outer products to a, then computes x += beta·aᵀ·y + z and w += alpha·a·x.
//
//quern:kernel Gemver
func gemver(n int, alpha, beta float64, u1, v1, u2, v2, y, z, a, x, w []float64) {
	for i := range n {
		for j := range n {
			a[i*n+j] = a[i*n+j] + u1[i]*v1[j] + u2[i]*v2[j]
		}
	}
	for i := range n {
		for j := range n {
			x[i] += beta * a[j*n+i] * y[j]
		}
	}
	for i := range n {
		x[i] += z[i]
	}
	for i := range n {
		for j := range n {
			w[i] += alpha * a[i*n+j] * x[j]
		}
	}
}

// gesummv computes y = alpha·a·x + beta·b·x.
//
//quern:kernel Gesummv
func gesummv(n int, alpha, beta float64, a, b, x, y []float64) {
	for i := range n {
		var ax, bx float64
		for j := range n {
			ax += a[i*n+j] * x[j]
			bx += b[i*n+j] * x[j]
		}
		y[i] = alpha*ax + beta*bx
	}
}

// symm computes c = alpha·a·b + beta·c from the lower triangle of a symmetric a.
//
//quern:kernel Symm
func symm(m, n int, alpha, beta float64, a, b, c []float64) {
	for i := range m {
		for j := range n {
			var s float64
			for p := range i {
				c[p*n+j] += alpha * b[i*n+j] * a[i*m+p]
				s += b[p*n+j] * a[i*m+p]
			}
			c[i*n+j] = beta*c[i*n+j] + alpha*b[i*n+j]*a[i*m+i] + alpha*s
		}
	}
}

// syrk computes the lower triangle of c = alpha·a·aᵀ + beta·c.
//
//quern:kernel Syrk
func syrk(n, k int, alpha, beta float64, a, c []float64) {
	for i := range n {
		for j := 0; j <= i; j++ {
			c[i*n+j] *= beta
		}
		for p := range k {
			for j := 0; j <= i; j++ {
				c[i*n+j] += alpha * a[i*k+p] * a[j*k+p]
			}
		}
	}
}

// syr2k computes the lower triangle of c = alpha·(a·bᵀ + b·aᵀ) + beta·c.
//
//quern:kernel Syr2k
func syr2k(n, k int, alpha, beta float64, a, b, c []float64) {
	for i := range n {
		for j := 0; j <= i; j++ {
			c[i*n+j] *= beta
		}
		for p := range k {
			for j := 0; j <= i; j++ {
				c[i*n+j] += a[j*k+p]*alpha*b[i*k+p] + b[j*k+p]*alpha*a[i*k+p]
			}
		}
	}
}

// trmm computes b = alpha·aᵀ·b for a lower triangular a with a unit diagonal.
//
//quern:kernel Trmm
func trmm(m, n int, alpha float64, a, b []float64) {
	for i := range m {
		for j := range n {
			for p := i + 1; p < m; p++ {
				b[i*n+j] += a[p*m+i] * b[p*n+j]
			}
			b[i*n+j] *= alpha
		}
	}
}

// twoProducts computes ab = alpha·a·b and then d = ab·c + beta·d.
//
//quern:kernel TwoProducts
func twoProducts(m, n, k, l int, alpha, beta float64, a, b, c, ab, d []float64) {
	for i := range m {
		for j := range n {
			var s float64
			for p := range k {
				s += alpha * a[i*k+p] * b[p*n+j]
			}
			ab[i*n+j] = s
		}
	}
	for i := range m {
		for j := range l {
			d[i*l+j] *= beta
			for p := range n {
				d[i*l+j] += ab[i*n+p] * c[p*l+j]
			}
		}
	}
}

// threeProducts computes g = (a·b)·(c·d), where ab is m×n and cd is n×l.
//
//quern:kernel ThreeProducts
func threeProducts(m, n, k, l int, a, b, c, d, ab, cd, g []float64) {
	multiply(m, n, k, a, b, ab)
	multiply(n, l, k, c, d, cd)
	multiply(m, l, n, ab, cd, g)
}

func multiply(m, n, k int, a, b, c []float64) {
	for i := range m {
		for j := range n {
			c[i*n+j] = 0
			for p := range k {
				c[i*n+j] += a[i*k+p] * b[p*n+j]
			}
		}
	}
}

// atax computes y = aᵀ·(a·x).
//
//quern:kernel Atax
func atax(m, n int, a, x, y []float64) {
	clear(y)
	for i := range m {
		var s float64
		for j := range n {
			s += a[i*n+j] * x[j]
		}
		for j := range n {
			y[j] += a[i*n+j] * s
		}
	}
}

// bicg computes q = a·p and s = aᵀ·r, the products of a biconjugate gradient step.
//
//quern:kernel Bicg
func bicg(m, n int, a, p, r, q, s []float64) {
	clear(s)
	for i := range m {
		q[i] = 0
		for j := range n {
			s[j] += r[i] * a[i*n+j]
			q[i] += a[i*n+j] * p[j]
		}
	}
}

// doitgen multiplies each row of the m×n×k tensor a by the matrix c, in place.
//
//quern:kernel Doitgen
func doitgen(m, n, k int, c, a, sum []float64) {
	for r := range m {
		for q := range n {
			for p := range k {
				sum[p] = 0
				for s := range k {
					sum[p] += a[(r*n+q)*k+s] * c[s*k+p]
				}
			}
			for p := range k {
				a[(r*n+q)*k+p] = sum[p]
			}
		}
	}
}

// mvt computes x1 += a·y1 and x2 += aᵀ·y2.
//
//quern:kernel Mvt
func mvt(n int, a, y1, y2, x1, x2 []float64) {
	for i := range n {
		for j := range n {
			x1[i] += a[i*n+j] * y1[j]
		}
	}
	for i := range n {
		for j := range n {
			x2[i] += a[j*n+i] * y2[j]
		}
	}
}
