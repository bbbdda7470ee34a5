package loops

import "math"

// beamform sums, for each of m beams, k channels of n samples, each shifted by its own delay.
//
//quern:kernel Beamform
func beamform(m, n, k int, signals, gains []float32, delays []int32, out []float32) {
	for beam := range m {
		for t := range n {
			var s float32
			for c := range k {
				s += gains[beam*k+c] * signals[c*(n+16)+t+int(delays[beam*k+c])]
			}
			out[beam*n+t] = s
		}
	}
}

// spectrogram gives the power in k bins for m windowed frames of n samples, a quarter frame apart.
//
//quern:kernel Spectrogram
func spectrogram(m, n, k int, x, window, cos, sin, power []float32) {
	for frame := range m {
		for bin := range k {
			var re, im float32
			for t := range n {
				v := x[frame*(n/4)+t] * window[t]
				re += v * cos[bin*n+t]
				im -= v * sin[bin*n+t]
			}
			power[frame*k+bin] = re*re + im*im
		}
	}
}

// skin moves m points by the weighted sum of n bones, each a 3×4 matrix.
//
//quern:kernel Skin
func skin(m, n int, points, weights, bones, out []float32) {
	for v := range m {
		for row := range 3 {
			var s float32
			for b := range n {
				bone := bones[b*12+row*4:]
				s += weights[v*n+b] * (bone[0]*points[3*v] + bone[1]*points[3*v+1] + bone[2]*points[3*v+2] + bone[3])
			}
			out[3*v+row] = s
		}
	}
}

// metaballs sums the fields of k balls over an m×n image.
//
//quern:kernel Metaballs
func metaballs(m, n, k int, xs, ys, radii, image []float32) {
	for y := range m {
		for x := range n {
			var s float32
			for b := range k {
				dx, dy := float32(x)/float32(n)-xs[b], float32(y)/float32(m)-ys[b]
				s += radii[b] * radii[b] / (dx*dx + dy*dy + 0.01)
			}
			image[y*n+x] = s
		}
	}
}

// mahalanobis gives the squared distance of m points of n coordinates from a mean.
//
//quern:kernel Mahalanobis
func mahalanobis(m, n int, x, mean, precision, out []float64) {
	for i := range m {
		var d float64
		for a := range n {
			var s float64
			for b := range n {
				s += precision[a*n+b] * (x[i*n+b] - mean[b])
			}
			d += (x[i*n+a] - mean[a]) * s
		}
		out[i] = d
	}
}

// weightedGram computes the lower triangle of xᵀ·diag(w)·x for m rows of n columns.
//
//quern:kernel WeightedGram
func weightedGram(m, n int, x, w, g []float64) {
	for i := range m {
		for a := range n {
			for b := 0; b <= a; b++ {
				g[a*n+b] += w[i] * x[i*n+a] * x[i*n+b]
			}
		}
	}
}

// commonNeighbours counts, for each pair of n vertices, the neighbours that they share.
//
//quern:kernel CommonNeighbours
func commonNeighbours(n int, adjacent []uint8, counts []int32) {
	for u := range n {
		for v := range n {
			var s int32
			for w := range n {
				s += int32(adjacent[u*n+w] & adjacent[v*n+w])
			}
			counts[u*n+v] = s
		}
	}
}

// forward runs m steps of a hidden Markov model with n states.
//
//quern:kernel Forward
func forward(m, n int, transitions, emissions, alphas []float64) {
	for t := 1; t < m; t++ {
		var total float64
		for j := range n {
			var s float64
			for i := range n {
				s += alphas[(t-1)*n+i] * transitions[i*n+j]
			}
			alphas[t*n+j] = s * emissions[t*n+j]
			total += alphas[t*n+j]
		}
		for j := range n {
			alphas[t*n+j] /= total
		}
	}
}

// memberships gives m points of k coordinates their soft shares in n clusters.
//
//quern:kernel Memberships
func memberships(m, n, k int, points, centres, shares []float32) {
	for i := range m {
		var total float32
		for c := range n {
			var d float32
			for p := range k {
				diff := points[i*k+p] - centres[c*k+p]
				d += diff * diff
			}
			shares[i*n+c] = float32(math.Exp(float64(-d / float32(k))))
			total += shares[i*n+c]
		}
		for c := range n {
			shares[i*n+c] /= total
		}
	}
}

// densities counts, for each of m points of n coordinates, the points within a radius.
//
//quern:kernel Densities
func densities(m, n int, points []float32, counts []int32) {
	for i := range m {
		counts[i] = 0
		for j := range m {
			var d float32
			for p := range n {
				d += float32(math.Abs(float64(points[i*n+p] - points[j*n+p])))
			}
			if d < float32(60*n) {
				counts[i]++
			}
		}
	}
}

// fields holds ten sums from signal processing, graphics, statistics, graphs and clustering.
var fields = []kernel{
	{"beamform", "float32", dims{8, 250, 12}, dims{60, 4000, 48}, func(w *workload, m, n, k int) (int, call) {
		signals, gains, delays, y := in[float32](w, k*(n+16)), in[float32](w, m*k), inRange[int32](w, m*k, 0, 16), out[float32](w, m*n)
		return 2 * m * n * k, func(v version) { pick(v, beamform, Beamform)(m, n, k, signals, gains, delays, y) }
	}},
	{"spectrogram", "float32", dims{20, 100, 51}, dims{300, 400, 201}, func(w *workload, m, n, k int) (int, call) {
		x, window, cos, sin, power := in[float32](w, m*(n/4)+n), in[float32](w, n), in[float32](w, k*n), in[float32](w, k*n), out[float32](w, m*k)
		return 5 * m * n * k, func(v version) { pick(v, spectrogram, Spectrogram)(m, n, k, x, window, cos, sin, power) }
	}},
	{"skin", "float32", dims{500, 12}, dims{30000, 70}, func(w *workload, m, n, _ int) (int, call) {
		points, weights, bones, y := in[float32](w, 3*m), in[float32](w, m*n), in[float32](w, 12*n), out[float32](w, 3*m)
		return 24 * m * n, func(v version) { pick(v, skin, Skin)(m, n, points, weights, bones, y) }
	}},
	{"metaballs", "float32", dims{48, 70, 9}, dims{480, 640, 75}, func(w *workload, m, n, k int) (int, call) {
		xs, ys, radii, image := in[float32](w, k), in[float32](w, k), in[float32](w, k), out[float32](w, m*n)
		return 8 * m * n * k, func(v version) { pick(v, metaballs, Metaballs)(m, n, k, xs, ys, radii, image) }
	}},
	{"mahalanobis", "float64", dims{200, 14}, dims{3000, 90}, func(w *workload, m, n, _ int) (int, call) {
		x, mean, precision, y := in[float64](w, m*n), in[float64](w, n), in[float64](w, n*n), out[float64](w, m)
		return 3 * m * n * n, func(v version) { pick(v, mahalanobis, Mahalanobis)(m, n, x, mean, precision, y) }
	}},
	{"weighted-gram", "float64", dims{150, 40}, dims{4000, 180}, func(w *workload, m, n, _ int) (int, call) {
		x, weights, g := in[float64](w, m*n), in[float64](w, m), inOut[float64](w, n*n)
		return m * n * n, func(v version) { pick(v, weightedGram, WeightedGram)(m, n, x, weights, g) }
	}},
	{"common-neighbours", "uint8", dims{90}, dims{700}, func(w *workload, n, _, _ int) (int, call) {
		adjacent, counts := inRange[uint8](w, n*n, 0, 1), out[int32](w, n*n)
		return 2 * n * n * n, func(v version) { pick(v, commonNeighbours, CommonNeighbours)(n, adjacent, counts) }
	}},
	{"forward", "float64", dims{100, 36}, dims{300, 420}, func(w *workload, m, n, _ int) (int, call) {
		transitions, emissions, alphas := inRange(w, n*n, 0.1, 1.0), inRange(w, m*n, 0.1, 1.0), updates(w, uniform(w, m*n, 0.1, 1.0))
		return 2 * m * n * n, func(v version) { pick(v, forward, Forward)(m, n, transitions, emissions, alphas) }
	}},
	{"memberships", "float32", dims{250, 12, 10}, dims{6000, 80, 66}, func(w *workload, m, n, k int) (int, call) {
		points, centres, shares := in[float32](w, m*k), in[float32](w, n*k), out[float32](w, m*n)
		return 3 * m * n * k, func(v version) { pick(v, memberships, Memberships)(m, n, k, points, centres, shares) }
	}},
	{"densities", "float32", dims{150, 6}, dims{1200, 70}, func(w *workload, m, n, _ int) (int, call) {
		points, counts := reads(w, w.whole(m*n)), out[int32](w, m)
		return 3 * m * m * n, func(v version) { pick(v, densities, Densities)(m, n, points, counts) }
	}},
}
