package kernels

// want: vectorized
//
//quern:kernel MovingSum
func movingSum(n, w int, x, out []float64) {
	for i := range n {
		var s float64
		for j := max(i-w, 0); j < min(i+w+1, n); j++ {
			s += x[j]
		}
		out[i] = s
	}
}

// want: vectorized
//
//quern:kernel Causal
func causal(n, taps int, x, h, y []float32) {
	for i := range n {
		var s float32
		for k := range taps {
			if i-k >= 0 {
				s += h[k] * x[i-k]
			}
		}
		y[i] = s
	}
}

// want: vectorized
//
//quern:kernel Scattering
func scattering(n, taps int, x, h, y []float32) {
	for i := range n {
		for j := range taps {
			y[i+j] += x[i] * h[j]
		}
	}
}

// want: vectorized
//
//quern:kernel PaddedLayer
func paddedLayer(n, outputs, k int, in, f, out []float32) {
	for o := range outputs {
		for y := range n {
			for x := range n {
				var s float32
				for ky := range k % 6 {
					for kx := range k % 6 {
						if iy, ix := y+ky-2, x+kx-2; iy >= 0 && iy < n && ix >= 0 && ix < n {
							s += in[iy*n+ix] * f[(o*6+ky)*6+kx]
						}
					}
				}
				out[(o*n+y)*n+x] = s
			}
		}
	}
}

// want: vectorized
//
//quern:kernel ClampedByHand
func clampedByHand(n, r int, a, b []float32) {
	for x := range n {
		var s float32
		for d := -r; d <= r; d++ {
			at := x + d
			if at < 0 {
				at = 0
			} else if at >= n {
				at = n - 1
			}
			s += a[at]
		}
		b[x] = s
	}
}

// want: far enough apart
//
//quern:kernel Echo
func echo(lag, n int, x []float32) {
	for i := lag; i < 3*n+lag; i++ {
		x[i] += x[i-lag] / 2
	}
	for i := 3*n + lag; i >= lag; i-- {
		x[i] -= x[i-lag]
	}
}

// want: vectorized
//
//quern:kernel KeepAlpha
func keepAlpha(pixels []uint8, points [][3]float32) {
	for i := range len(pixels) / 4 {
		pixels[4*i], pixels[4*i+1], pixels[4*i+2] = pixels[4*i+2], 255-pixels[4*i+1], pixels[4*i]
	}
	for i := range points {
		points[i][0], points[i][2] = points[i][2]*points[i][1], points[i][0]+1
	}
}

// want: vectorized
//
//quern:kernel FlatRows
func flatRows(m, n int, a, sums []float32) {
	for i := range m {
		for at := i * n; at < (i+1)*n; at++ {
			sums[i] += a[at]
		}
	}
}

// A scan would double its divisions, which no vector makes cheaper.
//
// want: come from memory
//
//quern:kernel Ring
func ring(m, n int, history, weights, y []float32) {
	for i := range m {
		var sum float32
		for j := range n {
			sum += history[(i+3*j)%n] * weights[j]
		}
		y[i] = sum
	}
}

// With a row in each lane, every element would be stored by itself.
//
// want: vectors would not pay
//
//quern:kernel ReverseRows
func reverseRows(m, n int, a []float32) {
	for i := range m {
		row := a[i*n:][:n]
		for l, r := 0, n-1; l < r; l, r = l+1, r-1 {
			row[l], row[r] = row[r], row[l]
		}
	}
}

// The guard adds the weights up ahead, to see that no sum of them is zero.
//
// want: scanning indices
//
//quern:kernel WeightedRows
func weightedRows(m, n, span int, to, from []uint8, weights []int16) {
	for i := range m {
		for j := range n {
			sum, total := int32(0), int32(1)
			for k := range span {
				if w := int32(weights[j*span+k]); w > 0 {
					sum += w * int32(from[i*(n+span)+j+k])
					total += w
				}
			}
			to[j*m+i] = uint8(sum / total)
		}
	}
}

// want: scanning indices
//
//quern:kernel Subsampled
func subsampled(n int, halved bool, to, from []float32, order []int32) {
	for i := range n {
		at := i
		if halved {
			at = int(order[i/2])
		}
		x := from[at]
		to[i] = x*x*x/(1+x*x) + x/3
	}
}
