// Package kernels holds the loops that the optimizer is tested on.
package kernels

// want: register tile
// want: blocks
//
//quern:kernel ProductIJP
func productIJP(m, n, k int, a, b, c []float32) {
	for i := range m {
		for j := range n {
			for p := range k {
				c[i*n+j] += a[i*k+p] * b[p*n+j]
			}
		}
	}
}

// want: register tile
// want: blocks
//
//quern:kernel ProductIPJ
func productIPJ(m, n, k int, a, b, c []float32) {
	for i := range m {
		for p := range k {
			for j := range n {
				c[i*n+j] += a[i*k+p] * b[p*n+j]
			}
		}
	}
}

// want: register tile
// want: blocks
//
//quern:kernel ProductJIP
func productJIP(m, n, k int, a, b, c []float32) {
	for j := range n {
		for i := range m {
			for p := range k {
				c[i*n+j] += a[i*k+p] * b[p*n+j]
			}
		}
	}
}

// want: register tile
// want: blocks
//
//quern:kernel ProductJPI
func productJPI(m, n, k int, a, b, c []float32) {
	for j := range n {
		for p := range k {
			for i := range m {
				c[i*n+j] += a[i*k+p] * b[p*n+j]
			}
		}
	}
}

// want: register tile
// want: blocks
//
//quern:kernel ProductPIJ
func productPIJ(m, n, k int, a, b, c []float32) {
	for p := range k {
		for i := range m {
			for j := range n {
				c[i*n+j] += a[i*k+p] * b[p*n+j]
			}
		}
	}
}

// want: register tile
// want: blocks
//
//quern:kernel ProductPJI
func productPJI(m, n, k int, a, b, c []float32) {
	for p := range k {
		for j := range n {
			for i := range m {
				c[i*n+j] += a[i*k+p] * b[p*n+j]
			}
		}
	}
}

// want: register tile
// want: blocks
// want: threads
//
//quern:kernel Product
func product(m, n, k int, a, b, c []float32) {
	for i := range m {
		for j := range n {
			var s float32
			for p := range k {
				s += a[i*k+p] * b[p*n+j]
			}
			c[i*n+j] = s
		}
	}
}

// want: register tile
//
//quern:kernel ProductOfSubslices
func productOfSubslices(m, n, k int, a, b, c []float64) {
	for i := range m {
		ci := c[i*n : (i+1)*n]
		clear(ci)
		for p, x := range a[i*k:][:k] {
			for j, y := range b[p*n : p*n+n] {
				ci[j] += x * y
			}
		}
	}
}

// want: register tile
// want: scanning
//
//quern:kernel ProductOfRows
func productOfRows(m, n, k int, a, b, c [][]float64) {
	for i := range m {
		for j := range n {
			for p := range k {
				c[i][j] += a[i][p] * b[p][j]
			}
		}
	}
}

// want: register tile
//
//quern:kernel ProductOfArrays
func productOfArrays(a, b, c [][12][12]float64) {
	for t := range min(len(c), 3) {
		for i := range 12 {
			for j := range 12 {
				for p := range 12 {
					c[t][i][j] += a[t][i][p] * b[t][p][j]
				}
			}
		}
	}
}

// want: vectorized
//
//quern:kernel BatchOf4x4
func batchOf4x4(a, b, c [][4][4]float32) {
	for t := range c {
		for i := range 4 {
			for j := range 4 {
				var s float32
				for p := range 4 {
					s += a[t][i][p] * b[t][p][j]
				}
				c[t][i][j] = s
			}
		}
	}
}

// want: vectorized
//
//quern:kernel BatchOf3x3
func batchOf3x3(a, b, c [][3][3]float32) {
	for t := range c {
		for i := range 3 {
			for j := range 3 {
				c[t][i][j] = a[t][i][0]*b[t][0][j] + a[t][i][1]*b[t][1][j] + a[t][i][2]*b[t][2][j]
			}
		}
	}
}

// want: register tile
// want: packed
//
//quern:kernel ProductTN
func productTN(m, n, k int, alpha, beta float32, a, b, c []float32) {
	for i := range m {
		for j := range n {
			var s float32
			for p := range k {
				s += a[p*m+i] * b[p*n+j]
			}
			if beta == 0 {
				c[i*n+j] = alpha * s
			} else {
				c[i*n+j] = alpha*s + beta*c[i*n+j]
			}
		}
	}
}

// want: register tile
// want: packed
//
//quern:kernel ProductNT
func productNT(m, n, k int, alpha float64, a, b, c []float64) {
	for i := range m {
		for j := range n {
			for p := range k {
				c[i*n+j] += alpha * a[i*k+p] * b[j*k+p]
			}
		}
	}
}

// want: along the sum instead
//
//quern:kernel RegroupedNT reassociate
func regroupedNT(m, n, k int, a, b, c []float32) {
	for i := range m {
		for j := range n {
			s := float32(1)
			for p := range k {
				s += a[i*k+p] * b[j*k+p]
			}
			c[i*n+j] = s
		}
	}
}

// want: register tile
//
//quern:kernel Contraction
func contraction(m, n, k, l int, a, b, c []float64) {
	for i := range m {
		for j := range n {
			var s float64
			for p := range k {
				for q := range l {
					s += a[(p*m+i)*l+q] * b[(q*n+j)*k+p]
				}
			}
			c[i*n+j] = s
		}
	}
}

// want: register tile
//
//quern:kernel MinPlus
func minPlus(m, n, k int, a, b, c []int32) {
	for i := range m {
		for j := range n {
			for p := range k {
				c[i*n+j] = min(c[i*n+j], a[i*k+p]+b[p*n+j])
			}
		}
	}
}

// want: register tile
//
//quern:kernel BytesProduct
func bytesProduct(m, n, k int, a []uint8, b []int8, c []int32) {
	for i := range m {
		for j := range n {
			for p := range k {
				c[i*n+j] += int32(a[i*k+p]) * int32(b[p*n+j])
			}
		}
	}
}

// want: register tile
//
//quern:kernel SevenBitsProduct
func sevenBitsProduct(m, n, k int, a []uint8, b []int8, c []int32) {
	for i := range m {
		for j := range n {
			for p := range k {
				c[i*n+j] += int32(a[i*k+p]&127) * int32(b[p*n+j])
			}
		}
	}
}

// want: register tile
//
//quern:kernel SevenBitWeights
func sevenBitWeights(m, n, k int, a []uint8, b []int8, c []int32) {
	for i := range m {
		for j := range n {
			for p := range k {
				c[i*n+j] += int32(a[i*k+p]) * (int32(b[p*n+j]&127) - 64)
			}
		}
	}
}

// want: vectorized
//
//quern:kernel SignedBytesNT
func signedBytesNT(m, n, k int, a, b []int8, c []int32) {
	for i := range m {
		for j := range n {
			for p := range k {
				c[i*n+j] += int32(a[i*k+p]) * int32(b[j*k+p])
			}
		}
	}
}

// want: vectorized
//
//quern:kernel MatVec
func matVec(m, n int, a, x, y []float32) {
	for i := range m {
		var s float32
		for j := range n {
			s += a[i*n+j] * x[j]
		}
		y[i] = s
	}
}

// want: blocks
//
//quern:kernel VecMat
func vecMat(m, n int, a, x, y []float32) {
	for i := range m {
		for j := range n {
			y[j] += a[i*n+j] * x[i]
		}
	}
}

// want: register tile
// want: strips
//
//quern:kernel ThroughWorkspace
func throughWorkspace(m, k int, c, a, sum []float64) {
	for q := range m {
		for p := range k {
			sum[p] = 0
			for s := range k {
				sum[p] += a[q*k+s] * c[s*k+p]
			}
		}
		for p := range k {
			a[q*k+p] = sum[k-1-p]
		}
	}
}

// want: register tile
//
//quern:kernel TwoLayers
func twoLayers(m, n, k int, x, w, v, out []float32) {
	for i := range m {
		hidden := make([]float32, n)
		for j := range hidden {
			for p := range k {
				hidden[j] += x[i*k+p] * w[p*n+j]
			}
		}
		for p := range k {
			var s float32
			for j, h := range hidden {
				s += max(h, 0) * v[j*k+p]
			}
			out[i*k+p] = s
		}
	}
}

// want: vectorized
//
//quern:kernel Stencil
func stencil(m, n int, a, b []float32) {
	for i := 1; i < m-1; i++ {
		for j := 2; j < n-1; j++ {
			b[i*n+j] = a[i*n+j-2] - a[i*n+j-1] + 2*a[i*n+j] + a[i*n+j+1] + a[(i-1)*n+j]*a[(i+1)*n+j]
		}
	}
}

// want: vectorized
//
//quern:kernel Mirror
func mirror(m, n int, a []float32) {
	for i := range m {
		for j := range n / 2 {
			a[i*n+j], a[i*n+n-1-j] = a[i*n+n-1-j], a[i*n+j]
		}
	}
}

// want: register tile
//
//quern:kernel HeadsSideBySide
func headsSideBySide(heads, m, n, k int, a, b, c []float32) {
	across := n | 1
	down := heads*across | 1
	for h := range heads {
		for i := range m {
			for j := range n {
				for p := range k {
					c[i*down+h*across+j] += a[i*k+p] * b[(h*k+p)*n+j]
				}
			}
		}
	}
}

// want: rows by 8 columns
//
//quern:kernel ShortRowsNT
func shortRowsNT(stride int, a, b, c []float32) {
	for i := range 6 {
		for j := range 6 {
			for p := range 5 {
				c[i*6+j] += a[i*stride+p] * b[j*stride+p]
			}
		}
	}
}

// want: register tile: 5 rows
//
//quern:kernel NarrowTN
func narrowTN(m, k int, a, b, c []float32) {
	for i := range m {
		for j := range 5 {
			for p := range k {
				c[i*5+j] += a[p*m+i] * b[p*5+j]
			}
		}
	}
}

// want: register tile
//
//quern:kernel PackedBytes
func packedBytes(m, n, groups int, a []uint8, w []int8, c []int32) {
	for i := range m {
		for j := range n {
			var sum int32
			for g := range groups {
				x, y := (i*groups+g)*4, (g*n+j)*4
				sum += int32(a[x])*int32(w[y]) + int32(a[x+1])*int32(w[y+1]) + int32(a[x+2])*int32(w[y+2]) + int32(a[x+3])*int32(w[y+3])
			}
			c[i*n+j] = sum
		}
	}
}

// want: register tile
//
//quern:kernel BandProduct
func bandProduct(n, k, below, above int, a, c []float64) {
	for i := range n {
		for j := max(0, i-below); j < min(n, i+above+1); j++ {
			for p := range k {
				c[i*n+j] += a[p*n+i] * a[p*n+j]
			}
		}
	}
}

// want: register tile
//
//quern:kernel WalkingProduct
func walkingProduct(m, n, k int, a, b, c []float32) {
	at := 0
	for i := range m {
		for j := range n {
			var s float32
			left, right := i*k, j
			for range k {
				s += a[left] * b[right]
				left, right = left+1, right+n
			}
			c[at] = s
			at++
		}
	}
}

// want: register tile
//
//quern:kernel BlockedProduct
func blockedProduct(n, size int, a, b, c []float32) {
	for top := 0; top < n; top += size + 1 {
		for i := top; i < min(top+size+1, n); i++ {
			for p := range n {
				for j := range n {
					c[i*n+j] += a[i*n+p] * b[p*n+j]
				}
			}
		}
	}
}

// want: vectorized
//
//quern:kernel FromShortRows
func fromShortRows(rows [][]float32, n int, out []float32) {
	for t := range n {
		for i := range 2 {
			for j := range 8 {
				out[t*16+i*8+j] = rows[i][j/4] * rows[j/8+i][1]
			}
		}
	}
}

// As LLVM leaves it: a store of zero before the sum, which is used again after its own store.
//
// want: loops interchanged
//
//quern:kernel Deflate
func deflate(m, n int, a, q, r []float64) {
	for j := range n {
		r[j] = 0
		var sum float64
		for i := range m {
			sum += q[i] * a[i*n+j]
		}
		r[j] = sum
		for i := range m {
			a[i*n+j] -= q[i] * sum
		}
	}
}
