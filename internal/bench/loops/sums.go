package loops

// Loops that are mostly sums: products, distances and filters.

// denseLayer computes y = ReLU(x·wᵀ + bias) for m inputs of k elements and n outputs.
//
//quern:kernel DenseLayer
func denseLayer(m, n, k int, x, w, bias, y []float32) {
	for i := range m {
		for j := range n {
			s := bias[j]
			for p := range k {
				s += x[i*k+p] * w[j*k+p]
			}
			y[i*n+j] = max(s, 0)
		}
	}
}

// complexProduct multiplies complex matrices that are held as real and imaginary planes.
//
//quern:kernel ComplexProduct
func complexProduct(m, n, k int, ar, ai, br, bi, cr, ci []float32) {
	for i := range m {
		for j := range n {
			var re, im float32
			for p := range k {
				re += ar[i*k+p]*br[p*n+j] - ai[i*k+p]*bi[p*n+j]
				im += ar[i*k+p]*bi[p*n+j] + ai[i*k+p]*br[p*n+j]
			}
			cr[i*n+j], ci[i*n+j] = re, im
		}
	}
}

// contraction computes c[i,j] = Σ a[p,i,q]·b[q,j,p] over p and q, both below k.
//
//quern:kernel Contraction
func contraction(m, n, k int, a, b, c []float64) {
	for i := range m {
		for j := range n {
			var s float64
			for p := range k {
				for q := range k {
					s += a[(p*m+i)*k+q] * b[(q*n+j)*k+p]
				}
			}
			c[i*n+j] = s
		}
	}
}

// minPlus lowers each c[i,j] to the shortest way from i to j by one edge of a and one of b.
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

// distances computes the Euclidean distance from each of m points to each of n others.
//
//quern:kernel Distances
func distances(m, n, k int, x, y, out []float32) {
	for i := range m {
		for j := range n {
			out[i*n+j] = sqrt(squaredDistance(x[i*k:(i+1)*k], y[j*k:(j+1)*k]))
		}
	}
}

// cosines computes the cosine similarity of a query to each of m vectors.
//
//quern:kernel Cosines
func cosines(m int, query, vectors, out []float32) {
	for i := range m {
		var dot, qq, vv float32
		for p, q := range query {
			v := vectors[i*len(query)+p]
			dot += q * v
			qq += q * q
			vv += v * v
		}
		out[i] = dot / sqrt(qq*vv)
	}
}

// nearestCentre labels each of m points with the nearest of n centres.
//
//quern:kernel NearestCentre
func nearestCentre(m, n, k int, points, centres []float32, labels []int32) {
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

// blockMatch computes the sum of absolute differences of a k×k block at each of h×w places in an image.
//
//quern:kernel BlockMatch
func blockMatch(h, w, k int, image, block []uint8, cost []int32) {
	stride := w + k - 1
	for y := range h {
		for x := range w {
			var s int32
			for dy := range k {
				for dx := range k {
					d := int32(image[(y+dy)*stride+x+dx]) - int32(block[dy*k+dx])
					if d < 0 {
						d = -d
					}
					s += d
				}
			}
			cost[y*w+x] = s
		}
	}
}

// fir filters the signal x, which is len(taps)-1 samples longer than y.
//
//quern:kernel FIR
func fir(x, taps, y []float32) {
	for i := range y {
		var s float32
		for j, tap := range taps {
			s += tap * x[i+len(taps)-1-j]
		}
		y[i] = s
	}
}

// autocorrelation computes the product of x with itself at each lag.
//
//quern:kernel Autocorrelation
func autocorrelation(x, r []float64) {
	for lag := range r {
		var s float64
		for i := lag; i < len(x); i++ {
			s += x[i] * x[i-lag]
		}
		r[lag] = s
	}
}
