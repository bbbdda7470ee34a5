package kernels

import "math"

// want: vectorized
//
//quern:kernel Axpy
func axpy(alpha float32, x, y []float32) {
	for i, v := range x {
		y[i] += alpha * v
	}
}

// want: vectorized
//
//quern:kernel Reversed
func reversed(x, y []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		y[i] = x[i] * x[len(x)-1-i]
	}
}

// want: vectorized
//
//quern:kernel Branches
func branches(x, y, z []float32, n []int32) {
	for i, v := range x {
		if v > 2 {
			y[i] = v * z[i]
			n[i]++
		} else if i%3 == 0 || v < -5 {
			z[i] = float32(i)
		}
	}
}

// want: vectorized
//
//quern:kernel Pixels
func pixels(src, dst []uint8) {
	for i := 0; i+3 < len(src); i += 4 {
		gray := uint8((77*int(src[i]) + 150*int(src[i+1]) + 29*int(src[i+2])) >> 8)
		dst[i], dst[i+1], dst[i+2], dst[i+3] = gray, gray, gray, src[i+3]
	}
}

// want: vectorized
//
//quern:kernel Lengths
func lengths(points [][3]float32, out []float32) {
	for i := range points {
		out[i] = points[i][0]*points[i][0] + points[i][1]*points[i][1]
	}
}

// want: vectorized
//
//quern:kernel Rotate
func rotate(points [][3]float64) {
	for i := range points {
		p := points[i]
		points[i] = [3]float64{p[1] * 2, p[2] + p[0], math.Sqrt(p[0] * p[0])}
	}
}

// want: vectorized
//
//quern:kernel Transpose
func transpose(m, n int, a, b []float32) {
	for i := range m {
		for j := range n {
			b[j*m+i] = a[i*n+j]
		}
	}
}

// want: vectorized
//
//quern:kernel TransposeBytes
func transposeBytes(m, n int, a, b []uint8) {
	for i := range m {
		for j := range n {
			b[i*n+j] = a[j*m+i]
		}
	}
}

//quern:kernel LookUp
func lookUp(n int, index []int32, table, out []float32) {
	for i := range n {
		out[i] = float32(math.Exp(float64(table[index[i]])))
	}
}

// want: vectorized
//
//quern:kernel ShiftLeft
func shiftLeft(x []int64) {
	for i := range len(x) - 1 {
		x[i] = x[i+1] + 1
	}
}

// want: vectorized
//
//quern:kernel FarRecurrence
func farRecurrence(x []int16) {
	for i := 9; i < len(x); i++ {
		x[i] += x[i-9]
	}
}

// want: vectorized as a scan
//
//quern:kernel PrefixSum
func prefixSum(x []int64) {
	for i := 1; i < len(x); i++ {
		x[i] += x[i-1]
	}
}

// want: from the one before
//
//quern:kernel Fibonacci
func fibonacci(out []int64) {
	x, y := int64(0), int64(1)
	for i := range out {
		out[i] = x
		x, y = y, x+y
	}
}

// want: cut around
//
//quern:kernel AddOwnElement
func addOwnElement(n, p int, a []int64) {
	for v := range n {
		a[v] += a[p]
	}
}

//quern:kernel AddTransposed
func addTransposed(n int, src, dst []int64) {
	for i := range n {
		for j := range n {
			dst[i*n+j] += src[j*n+i]
		}
	}
}

//quern:kernel Divide
func divide(d []uint8, y []int32) {
	for i := range min(len(d), 20) {
		y[i] = 60 / int32(d[i])
	}
}

// want: vectorized
//
//quern:kernel RunningIndex
func runningIndex(m, n int, a, b []float32) int {
	at := 3
	for i := range m {
		for range n {
			b[at] = a[at] + a[i]
			at++
		}
	}
	return at
}

// want: vectorized
//
//quern:kernel Advancing
func advancing(x, y []float32) {
	for len(x) >= 2 {
		y[0], y[1] = x[0]*x[1], x[0]-x[1]
		x, y = x[2:], y[2:]
	}
}

// want: vectorized
//
//quern:kernel NarrowCounter
func narrowCounter(n int, x []float32) {
	for i := int32(0); i < int32(n); i++ {
		x[i+1] = float32(i)
	}
}

// want: vectorized
//
//quern:kernel TiledByHand
func tiledByHand(m, n int, a, b []float64) {
	for top := 0; top < m; top += 8 {
		for left := 0; left < n; left += 24 {
			for i := top; i < min(top+8, m); i++ {
				for j := left; j < min(left+24, n); j++ {
					b[i*n+j] += a[i*n+j]
				}
			}
		}
	}
}

// Records of three bytes must not make a number of lanes that cannot be halved.
//
// want: vectorized
//
//quern:kernel RedChecksum
func redChecksum(n int, rgb []uint8) (sum uint8) {
	for i := range 2 * n {
		sum += rgb[3*i]
	}
	return sum
}

// want: vectorized
//
//quern:kernel Butterflies nofuse
func butterflies(size, n int, z, roots []float32) {
	half := size%19 + 1
	for start := 0; start < n; start += 2 * half {
		for j := range half {
			x, y, w := z[2*(start+j):], z[2*(start+j+half):], roots[2*j*n:]
			xr, xi, re, im := x[0], x[1], y[0]*w[0]-y[1]*w[1], y[0]*w[1]+y[1]*w[0]
			x[0], x[1], y[0], y[1] = xr+re, xi+im, xr-re, xi-im
		}
	}
}

// want: pairs at a time
//
//quern:kernel Turn
func turn(n int, to, from []float32, sin, cos float32) {
	for i := range n {
		x, y := from[2*i], from[2*i+1]
		to[2*i], to[2*i+1] = x*cos-y*sin, x*sin+y*cos
	}
}

// want: vectorized
//
//quern:kernel SplitButterflies
func splitButterflies(size, n int, x, roots []float64) {
	half := size%9 + 1
	for start := 0; start < n; start += 2 * half {
		for j := range half {
			p, q := start+j, start+j+half
			t := x[q] * roots[j*n] / 3
			x[p], x[q] = x[p]+t, x[p]-t
		}
	}
}
