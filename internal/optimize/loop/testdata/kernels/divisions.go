package kernels

// want: vectorized
//
//quern:kernel BiasByRemainder
func biasByRemainder(m, n int, x, bias []float32) {
	for i := range 7*m + 3 {
		x[i] += bias[i%n]
	}
}

// want: vectorized
//
//quern:kernel BlockScales
func blockScales(n int, q []int8, scales, y []float32) {
	for i := range 9 * n {
		y[i] = float32(q[i]) * scales[i/32]
	}
}

// want: vectorized
//
//quern:kernel Nibbles
func nibbles(n int, q []uint8, table []int32) (sum int32) {
	for i := range 3 * n {
		sum += int32(q[i>>1]>>(4*uint(i&1))&15) * table[i]
	}
	return sum
}

// want: vectorized
//
//quern:kernel Upsample
func upsample(h, w int, a, b []float32) {
	for y := range h {
		for x := range w {
			b[y*w+x] = a[y/2*w+x/3]
		}
	}
}

// want: register tile
//
//quern:kernel FlatProduct
func flatProduct(m, n, k int, a, b, c []float32) {
	for e := range m * n {
		i, j := e/n, e%n
		var s float32
		for p := range k {
			s += a[i*k+p] * b[p*n+j]
		}
		c[e] = s
	}
}

//quern:kernel DivisorsOfBothSigns
func divisorsOfBothSigns(m, n int, x, y []float32) (last int) {
	by := n%7 - 2
	for i := range m {
		last = i / by
		y[i] = x[100+last] + x[i%by]
	}
	return last
}

// want: vectorized
//
//quern:kernel WalshTransform
func walshTransform(n int, x []float32) {
	for h := 1; h < n; h *= 2 {
		for i := 0; i < n; i += 2 * h {
			for j := i; j < i+h; j++ {
				x[j], x[j+h] = x[j]+x[j+h], x[j]-x[j+h]
			}
		}
	}
}

// want: vectorized
//
//quern:kernel RotatePairs
func rotatePairs(m, n int, x, cos, sin []float32) {
	for p := range m {
		for i := 0; i+1 < n; i += 2 {
			a, b := x[p*n+i], x[p*n+i+1]
			c, s := cos[(p*n+i)/2], sin[p*n/2+(i+1)>>1]
			x[p*n+i], x[p*n+i+1] = a*c-b*s, a*s+b*c
		}
	}
}

//quern:kernel QuotientsOfBothSigns
func quotientsOfBothSigns(m, n int, x, y []float32) {
	for i := 0; i < 3*n; i += 3 {
		y[i] = x[40+(i-m%3*7)/3] - x[40+(i-6)/3] + x[40+(2*i-5-m)>>1]
	}
}
