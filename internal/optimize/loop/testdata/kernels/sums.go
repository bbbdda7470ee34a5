package kernels

import "math"

// want: partial result
//
//quern:kernel Dot reassociate
func dot(x, y []float32) float32 {
	s := float32(1)
	for i, v := range x {
		s += v * y[i]
	}
	return s
}

// want: must keep its order
//
//quern:kernel OrderedDot
func orderedDot(x, y []float32) (s float32) {
	for i, v := range x {
		s += v * y[i]
	}
	return s
}

// want: partial result
//
//quern:kernel BytesDot
func bytesDot(x []uint8, y []int8) (s int32) {
	for i, v := range x {
		s += int32(v) * int32(y[i])
	}
	return s
}

// want: partial result
//
//quern:kernel WordsDot
func wordsDot(x, y []int16) (s int32) {
	for i, v := range x {
		s += int32(v) * int32(y[i])
	}
	return s
}

// want: partial result
//
//quern:kernel CountAndSum
func countAndSum(m, n int, a []int32) (count int, sum int32) {
	for i := range m {
		for j := range n {
			if v := a[i*n+j]; v > 3 {
				count++
				sum -= v
			}
		}
	}
	return count, sum
}

// want: partial result
//
//quern:kernel Argmin
func argmin(x []float32) (int, float32) {
	at, least := -1, float32(5)
	for i, v := range x {
		if v < least {
			at, least = i, v
		}
	}
	return at, least
}

// want: partial result
//
//quern:kernel LastArgmax
func lastArgmax(x []int8) (at int32) {
	most := int8(-100)
	for i, v := range x {
		if v/16 >= most {
			at, most = int32(i), v/16
		}
	}
	return at
}

// want: partial result
//
//quern:kernel FirstZero
func firstZero(x []float64) float64 {
	most := -9.0
	for _, v := range x {
		if w := -v * v * v * v * (v - 1) * (v - 1) / (v + 0.5); w*0 > most {
			most = w * 0
		}
	}
	return most
}

// want: vectorized
//
//quern:kernel Nearest
func nearest(m, n, k int, points, centres []float32, labels []int32) {
	for i := range m {
		label, least := 0, float32(1e30)
		for j := range n {
			var s float32
			for p := range k {
				d := points[i*k+p] - centres[j*k+p]
				s += d * d
			}
			if s < least {
				label, least = j, s
			}
		}
		labels[i] = int32(label)
	}
}

// want: vectorized
//
//quern:kernel PaddedFilter
func paddedFilter(h, w int, src, weights, dst []float32) {
	for y := range h {
		for x := range w {
			var s float32
			for dy := -1; dy <= 1; dy++ {
				for dx := -2; dx <= 2; dx++ {
					if y+dy >= 0 && y+dy < h && x+dx >= 0 && x+dx < w {
						s += src[(y+dy)*w+x+dx] * weights[(dy+1)*5+dx+2]
					}
				}
			}
			dst[y*w+x] = s
		}
	}
}

// want: vectorized
//
//quern:kernel ClampedFilter
func clampedFilter(n, r int, src, weights, dst []float32) {
	for x := range n {
		var s float32
		for d := -r; d <= r; d++ {
			s += src[min(max(x+d, 0), n-1)] * weights[d+r]
		}
		dst[x] = s
	}
}

// want: vectorized
//
//quern:kernel Autocorrelation
func autocorrelation(n, lags int, x, r []float64) {
	for lag := range lags {
		var s float64
		for i := lag; i < n; i++ {
			s += x[i] * x[i-lag]
		}
		r[lag] = s
	}
}

// want: vectorized
//
//quern:kernel RowRecurrences
func rowRecurrences(m, n int, a, b []float64) {
	for i := range m {
		for j := 1; j < n; j++ {
			b[i*n+j] = b[i*n+j-1]/2 + a[i*n+j]
		}
	}
}

// want: vectorized
//
//quern:kernel Eliminate
func eliminate(n int, a []float64) {
	for k := range n {
		for i := k + 1; i < n; i++ {
			f := a[i*n+k] / a[k*n+k]
			for j := k + 1; j < n; j++ {
				a[i*n+j] -= f * a[k*n+j]
			}
		}
	}
}

// want: strips
//
//quern:kernel ForwardSolve
func forwardSolve(n int, l, x []float64) {
	for i := range n {
		s := x[i]
		for j := range i {
			s -= l[i*n+j] * x[j]
		}
		x[i] = s / 16
	}
}

// want: strips
//
//quern:kernel SumOfLogs
func sumOfLogs(x, y []float32) (s float32) {
	for i, v := range x {
		y[i] = float32(math.Log(float64(v*v + 1)))
		s += y[i]
	}
	return s
}

// want: vectorized
//
//quern:kernel Standardize
func standardize(m, n int, x, y []float32) {
	for i := range m {
		var mean float32
		for j := range n {
			mean += x[i*n+j]
		}
		for j := range n {
			y[i*n+j] = float32(math.Exp(float64(x[i*n+j] - mean/64)))
		}
	}
}

// want: cut around
//
//quern:kernel ShortestPaths
func shortestPaths(n int, d []int64) {
	for k := range n {
		for i := range n {
			for j := range n {
				d[i*n+j] = min(d[i*n+j], d[i*n+k]+d[k*n+j])
			}
		}
	}
}

// want: vectorized
//
//quern:kernel Edges
func edges(n int, x, y []float32) {
	for i := range n {
		if i == 0 || i == n-1 {
			y[i] = x[i]
		} else {
			y[i] = x[i-1] + x[i+1]
		}
	}
}

// want: vectorized
//
//quern:kernel RowSums
func rowSums(m, n int, a [][]float32, out []float32) (done int) {
	for i := range m {
		if len(a[i]) < n {
			return done
		}
		var s float32
		for j := range n {
			s += a[i][j]
		}
		out[i] = s
		done += 2
	}
	return -done
}

// want: partial result
//
//quern:kernel NearestOpen
func nearestOpen(done []bool, distances []float64) (int, float64) {
	at, least := -1, 99.0
	for i, isDone := range done {
		if !isDone && distances[i] < least {
			at, least = i, distances[i]
		}
	}
	return at, least
}

// want: vectorized
//
//quern:kernel SharedBits
func sharedBits(m, n int, a []uint8, b []int8, counts []int32) {
	for u := range m {
		for v := range m {
			var s, t int32
			for w := range n {
				s += int32(a[u*n+w] & a[v*n+w])
				t += int32(b[u*n+w] ^ 3)
			}
			counts[u*m+v] = s - t
		}
	}
}

// want: vectorized
//
//quern:kernel BytesFilter
func bytesFilter(n, taps int, x []uint8, h []int8, y []int32) {
	for i := range n {
		for j := range taps {
			y[i] += int32(x[i+j])*int32(h[j]) + int32(x[i+j])
		}
	}
}

// want: counted in narrow lanes
//
//quern:kernel CountBytes
func countBytes(x []uint8, low uint8) (below, others int) {
	for _, v := range x {
		if v < low {
			below++
		}
		if v&3 != 1 {
			others++
		}
	}
	return below, others
}

// It starts at the second element, and so off a cache line.
//
//quern:kernel BoundsOfRest
func boundsOfRest(x []int64, y []float32) (least, most int64, top float32) {
	least, most, top = x[0], x[0], y[0]
	for _, v := range x[1:] {
		least, most = min(least, v), max(most, v)
	}
	for _, v := range y[1:] {
		if v > top {
			top = v
		}
	}
	return least, most, top
}
