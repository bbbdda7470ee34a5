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
