package kernels

// want: vectorized
//
//quern:kernel Escape
func escape(n, limit int, re, im []float32, counts []int32) {
	for i := range n {
		var x, y float32
		k := 0
		for ; k < limit; k++ {
			if x*x+y*y > 4 {
				break
			}
			x, y = x*x-y*y+re[i]/5, 2*x*y+im[i]/9
		}
		counts[i] = int32(k)
	}
}

// want: vectorized
//
//quern:kernel Halvings
func halvings(x []uint32, counts []int32) {
	for i, v := range x {
		var count int32
		for v > 100 {
			v = v/2 + v&1
			count++
		}
		counts[i] = count
	}
}

//quern:kernel FirstAbove
func firstAbove(m, n int, a, out []float32) {
	for i := range m {
		var s float32
		for j := range n {
			if s += a[j*m+i]; s > 9 {
				out[2*i+1] = float32(j)
				break
			} else if s < -12 {
				s = 0
				break
			}
		}
		out[2*i] = s
	}
}

//quern:kernel Converge
func converge(x []float64) {
	for i, v := range x {
		guess := v*v + 1
		for k := 0; k < 50 && guess > 1.5; k++ {
			guess = (guess + 1/guess) / 2
		}
		for {
			if guess *= 2; guess > 20 {
				break
			}
		}
		x[i] = guess
	}
}

// want: searches
//
//quern:kernel Mismatch
func mismatch(n int, a, b []int8) int {
	i := 0
	for i < n && (a[i] != b[n-1-i] || a[i+1] < 100) {
		i++
	}
	return i
}

// want: searches
//
//quern:kernel LastZeros
func lastZeros(m, n int, a, out []int32) {
	for i := range m {
		out[i] = -1
		for j := n - 1; j >= 0; j-- {
			if a[i*n+j] == 0 {
				out[i] = int32(j)
				break
			}
		}
	}
}

// The first nest never runs, and its inner loops share the row that they load.
//
//quern:kernel DeadLoops
func deadLoops(n int, dst []float32, grid [][]float32) {
	for p := 1; p+8 < 3; p++ {
		for q := 1; q+7 < 3; q += 8 {
			dst[q] += grid[n/2][q]
		}
		for q := range n {
			dst[q] += grid[n/2][q]
		}
	}
	for q := range n {
		dst[q]++
	}
}

// want: vectorized
//
//quern:kernel UnpackWhileBothLast
func unpackWhileBothLast(n int, dst []uint16, src []uint8) {
	for src = src[:min(n*3, len(src))]; len(src) >= 3 && len(dst) >= 2; src, dst = src[3:], dst[2:] {
		dst[0] = uint16(src[0])<<4 | uint16(src[1]>>4)
		dst[1] = uint16(src[1]&15)<<8 | uint16(src[2])
	}
}

// want: found beforehand
//
//quern:kernel ConvertUntilBad
func convertUntilBad(n int, dst, pairs []uint8) int {
	for i := range 4 * n {
		high, low := pairs[2*i], pairs[2*i+1]
		if high > 250 || low == high {
			return i
		}
		dst[i] = high<<4 | low&15
	}
	return -1
}

// The test reads what the iteration before has stored, so nothing can run ahead.
//
// want: it can end early
//
//quern:kernel GrowUntilLarge
func growUntilLarge(n int, x, y []float32) int {
	for i := range n {
		if x[i] > 9 {
			return i
		}
		x[i+8] += y[i]
	}
	return -1
}

// want: register tile
//
//quern:kernel BlockedWithTwoTests
func blockedWithTwoTests(n int, c, a, b []float32) {
	for ii := 0; ii < n; ii += 32 {
		for jj := 0; jj < n; jj += 32 {
			for i := ii; i < ii+32 && i < n; i++ {
				for p := range n {
					for j := jj; j < jj+32 && j < n; j++ {
						c[i*n+j] += a[i*n+p] * b[p*n+j]
					}
				}
			}
		}
	}
}

// want: runs in order for all lanes at once
//
//quern:kernel FilterToTheEnd
func filterToTheEnd(n, k int, y, x, taps []float32) {
	for i := range n {
		var s float32
		for p, tap := range taps[:k] {
			if i+p >= n {
				break
			}
			s += tap * x[i+p]
		}
		y[i] = s
	}
}

// want: found beforehand
//
//quern:kernel Complement
func complement(n int, dst, src []uint8) int {
	for i := range 4 * n {
		switch src[i] % 64 / 21 {
		case 0:
			dst[i] = 'T'
		case 1:
			dst[i] = 'A'
		case 2:
			dst[i] = 'G'
		default:
			return i
		}
	}
	return -1
}

// Where the borders are peeled, the interior has no way to stop. It must still know that the border has.
//
//quern:kernel StopAtBorder
func stopAtBorder(m, n int, dst, src []float32) {
	for j := range m {
		for i := range n {
			if i >= 2 && i < n-2 {
				dst[j*n+i] = src[j*n+i-2] + src[j*n+i+2]
			} else if dst[j*n+i] = 9; src[j*n+i] > 0 {
				break
			}
		}
	}
}
