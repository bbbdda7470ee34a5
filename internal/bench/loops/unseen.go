package loops

import "math"

// matchedFilters correlates a signal with n templates of k samples, at m positions.
//
//quern:kernel MatchedFilters
func matchedFilters(m, n, k int, x, templates, out []float32) {
	for at := range m {
		for t := range n {
			var s float32
			for p := range k {
				s += x[at+p] * templates[t*k+p]
			}
			out[at*n+t] = s * s
		}
	}
}

// differences is the first step of pitch detection: how far m samples are from
// themselves at each of n lags.
//
//quern:kernel Differences
func differences(m, n int, x, out []float32) {
	for lag := range n {
		var s float32
		for i := range m {
			d := x[i] - x[i+lag]
			s += d * d
		}
		out[lag] = s
	}
}

// lighting sums the diffuse light of n lamps at m surface points.
//
//quern:kernel Lighting
func lighting(m, n int, normals, lamps, out []float32) {
	for i := range m {
		var s float32
		for l := range n {
			s += lamps[4*l+3] * max(0, normals[3*i]*lamps[4*l]+normals[3*i+1]*lamps[4*l+1]+normals[3*i+2]*lamps[4*l+2])
		}
		out[i] = s
	}
}

// patch evaluates a tensor-product surface with k×k control points on an m×n grid.
//
//quern:kernel Patch
func patch(m, n, k int, rowBasis, columnBasis, control, out []float64) {
	for u := range m {
		for v := range n {
			var s float64
			for i := range k {
				for j := range k {
					s += rowBasis[u*k+i] * columnBasis[v*k+j] * control[i*k+j]
				}
			}
			out[u*n+v] = s
		}
	}
}

// residuals gives the squared error of n linear models on m rows of k features.
//
//quern:kernel Residuals
func residuals(m, n, k int, x, y, models, out []float64) {
	for model := range n {
		var total float64
		for i := range m {
			e := y[i]
			for p := range k {
				e -= x[i*k+p] * models[model*k+p]
			}
			total += e * e
		}
		out[model] = total
	}
}

// chiSquares compares each of m histograms of k bins with each of n others.
//
//quern:kernel ChiSquares
func chiSquares(m, n, k int, a, b, out []float32) {
	for i := range m {
		for j := range n {
			var s float32
			for p := range k {
				d := a[i*k+p] - b[j*k+p]
				s += d * d / (a[i*k+p] + b[j*k+p])
			}
			out[i*n+j] = s
		}
	}
}

// widestPaths extends the widest known paths between n vertices by one step.
//
//quern:kernel WidestPaths
func widestPaths(n int, width, out []int32) {
	for u := range n {
		for v := range n {
			best := width[u*n+v]
			for via := range n {
				best = max(best, min(width[u*n+via], width[via*n+v]))
			}
			out[u*n+v] = best
		}
	}
}

// hubs does one round of the hubs and authorities ranking on n pages.
//
//quern:kernel Hubs
func hubs(n int, links, hub, authority []float64) {
	for v := range n {
		authority[v] = 0
		for u := range n {
			authority[v] += links[u*n+v] * hub[u]
		}
	}
	for u := range n {
		hub[u] = 0
		for v := range n {
			hub[u] += links[u*n+v] * authority[v]
		}
	}
}

// softCentres gives the n weighted means of m points of k coordinates.
//
//quern:kernel SoftCentres
func softCentres(m, n, k int, points, shares, centres []float32) {
	for c := range n {
		for p := range k {
			var sum, weight float32
			for i := range m {
				w := shares[i*n+c] * shares[i*n+c]
				sum += w * points[i*k+p]
				weight += w
			}
			centres[c*k+p] = sum / weight
		}
	}
}

// spreads gives the mean distance of each of m points of n coordinates from all of them.
//
//quern:kernel Spreads
func spreads(m, n int, points, out []float64) {
	for i := range m {
		var total float64
		for j := range m {
			var d float64
			for p := range n {
				diff := points[i*n+p] - points[j*n+p]
				d += diff * diff
			}
			total += math.Sqrt(d)
		}
		out[i] = total / float64(m)
	}
}

// unseen holds ten more loops from those fields. The optimizer is not tuned on
// them, so they show what a user's own loops can expect.
var unseen = []kernel{
	{"matched-filters", "float32", dims{300, 10, 40}, dims{9000, 70, 200}, func(w *workload, m, n, k int) (int, call) {
		x, templates, y := in[float32](w, m+k), in[float32](w, n*k), out[float32](w, m*n)
		return 2 * m * n * k, func(v version) { pick(v, matchedFilters, MatchedFilters)(m, n, k, x, templates, y) }
	}},
	{"differences", "float32", dims{500, 120}, dims{20000, 900}, func(w *workload, m, n, _ int) (int, call) {
		x, y := in[float32](w, m+n), out[float32](w, n)
		return 3 * m * n, func(v version) { pick(v, differences, Differences)(m, n, x, y) }
	}},
	{"lighting", "float32", dims{900, 14}, dims{100000, 90}, func(w *workload, m, n, _ int) (int, call) {
		normals, lamps, y := in[float32](w, 3*m), in[float32](w, 4*n), out[float32](w, m)
		return 8 * m * n, func(v version) { pick(v, lighting, Lighting)(m, n, normals, lamps, y) }
	}},
	{"patch", "float64", dims{40, 44, 6}, dims{260, 300, 18}, func(w *workload, m, n, k int) (int, call) {
		rows, columns, control, y := in[float64](w, m*k), in[float64](w, n*k), in[float64](w, k*k), out[float64](w, m*n)
		return 3 * m * n * k * k, func(v version) { pick(v, patch, Patch)(m, n, k, rows, columns, control, y) }
	}},
	{"residuals", "float64", dims{120, 20, 15}, dims{2500, 150, 75}, func(w *workload, m, n, k int) (int, call) {
		x, y, models, errors := in[float64](w, m*k), in[float64](w, m), in[float64](w, n*k), out[float64](w, n)
		return 2 * m * n * k, func(v version) { pick(v, residuals, Residuals)(m, n, k, x, y, models, errors) }
	}},
	{"chi-squares", "float32", dims{30, 45, 36}, dims{280, 330, 250}, func(w *workload, m, n, k int) (int, call) {
		a, b, y := inRange[float32](w, m*k, 0.1, 1), inRange[float32](w, n*k, 0.1, 1), out[float32](w, m*n)
		return 5 * m * n * k, func(v version) { pick(v, chiSquares, ChiSquares)(m, n, k, a, b, y) }
	}},
	{"widest-paths", "int32", dims{70}, dims{520}, func(w *workload, n, _, _ int) (int, call) {
		width, y := inRange[int32](w, n*n, 0, 100000), out[int32](w, n*n)
		return 2 * n * n * n, func(v version) { pick(v, widestPaths, WidestPaths)(n, width, y) }
	}},
	{"hubs", "float64", dims{110}, dims{1100}, func(w *workload, n, _, _ int) (int, call) {
		links, hub, authority := in[float64](w, n*n), inOut[float64](w, n), out[float64](w, n)
		return 4 * n * n, func(v version) { pick(v, hubs, Hubs)(n, links, hub, authority) }
	}},
	{"soft-centres", "float32", dims{200, 9, 20}, dims{5000, 66, 100}, func(w *workload, m, n, k int) (int, call) {
		points, shares, centres := in[float32](w, m*k), inRange[float32](w, m*n, 0.1, 1), out[float32](w, n*k)
		return 2 * m * n * k, func(v version) { pick(v, softCentres, SoftCentres)(m, n, k, points, shares, centres) }
	}},
	{"spreads", "float64", dims{130, 7}, dims{900, 80}, func(w *workload, m, n, _ int) (int, call) {
		points, y := in[float64](w, m*n), out[float64](w, m)
		return 3 * m * m * n, func(v version) { pick(v, spreads, Spreads)(m, n, points, y) }
	}},
}
