// Package halves is the suite for half precision and for batches of small
// matrices. The C twins of its kernels are in ../peers/half.
package halves

import "github.com/quern/quern/half"

//go:generate go run ../../../tool/quern gen

// chain adds x·y to z, and finds what that addition lost by Knuth's two-sum. That
// works only if each of its seven operations is rounded.
//
//quern:kernel Chain
func chain(x, y, z, sum, lost []half.Float16) {
	for i := range sum {
		product := x[i].Mul(y[i])
		s := product.Add(z[i])
		partOfZ := s.Sub(product)
		sum[i], lost[i] = s, product.Sub(s.Sub(partOfZ)).Add(z[i].Sub(partOfZ))
	}
}

// products multiplies each m×k matrix of a by its k×n matrix of b.
func products(m, n, k int, a, b, c []float32) {
	for item := range len(c) / (m * n) {
		for i := range m {
			for j := range n {
				var s float32
				for p := range k {
					s += a[item*m*k+i*k+p] * b[item*k*n+p*n+j]
				}
				c[item*m*n+i*n+j] = s
			}
		}
	}
}

//quern:kernel Products3x3
func products3x3(a, b, c []float32) { products(3, 3, 3, a, b, c) }

//quern:kernel Products4x3
func products4x3(a, b, c []float32) { products(4, 3, 3, a, b, c) }

//quern:kernel Products4x4
func products4x4(a, b, c []float32) { products(4, 4, 4, a, b, c) }
