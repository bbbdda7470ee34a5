package loops

// The scalars of every kernel that takes any, as in ../peers/loops/loops.h.
const alpha, beta = 1.5, 1.2

// general holds the 30 kernels of PolyBench and six from applications.
var general = []kernel{
	{"correlation", "float64", dims{100, 80}, dims{500, 420}, func(w *workload, m, n, _ int) (int, call) {
		data, mean, deviation, corr := inOut[float64](w, m*n), out[float64](w, n), out[float64](w, n), out[float64](w, n*n)
		return m*n*n + 7*m*n, func(v version) { pick(v, correlation, Correlation)(m, n, data, mean, deviation, corr) }
	}},
	{"covariance", "float64", dims{100, 80}, dims{500, 420}, func(w *workload, m, n, _ int) (int, call) {
		data, mean, cov := inOut[float64](w, m*n), out[float64](w, n), out[float64](w, n*n)
		return m*n*n + 3*m*n, func(v version) { pick(v, covariance, Covariance)(m, n, data, mean, cov) }
	}},
	{"gemm", "float64", dims{60, 70, 80}, dims{400, 440, 480}, func(w *workload, m, n, k int) (int, call) {
		a, b, c := in[float64](w, m*k), in[float64](w, k*n), inOut[float64](w, m*n)
		return 2 * m * n * k, func(v version) { pick(v, gemm, Gemm)(m, n, k, alpha, beta, a, b, c) }
	}},
	{"gemver", "float64", dims{120}, dims{1300}, func(w *workload, n, _, _ int) (int, call) {
		u1, v1, u2, v2, y, z := in[float64](w, n), in[float64](w, n), in[float64](w, n), in[float64](w, n), in[float64](w, n), in[float64](w, n)
		a, x, r := inOut[float64](w, n*n), inOut[float64](w, n), inOut[float64](w, n)
		return 10 * n * n, func(v version) { pick(v, gemver, Gemver)(n, alpha, beta, u1, v1, u2, v2, y, z, a, x, r) }
	}},
	{"gesummv", "float64", dims{90}, dims{1000}, func(w *workload, n, _, _ int) (int, call) {
		a, b, x, y := in[float64](w, n*n), in[float64](w, n*n), in[float64](w, n), out[float64](w, n)
		return 4 * n * n, func(v version) { pick(v, gesummv, Gesummv)(n, alpha, beta, a, b, x, y) }
	}},
	{"symm", "float64", dims{60, 80}, dims{400, 480}, func(w *workload, m, n, _ int) (int, call) {
		a, b, c := in[float64](w, m*m), in[float64](w, m*n), inOut[float64](w, m*n)
		return 2 * m * m * n, func(v version) { pick(v, symm, Symm)(m, n, alpha, beta, a, b, c) }
	}},
	{"syrk", "float64", dims{80, 60}, dims{480, 400}, func(w *workload, n, k, _ int) (int, call) {
		a, c := in[float64](w, n*k), inOut[float64](w, n*n)
		return n * n * k, func(v version) { pick(v, syrk, Syrk)(n, k, alpha, beta, a, c) }
	}},
	{"syr2k", "float64", dims{80, 60}, dims{480, 400}, func(w *workload, n, k, _ int) (int, call) {
		a, b, c := in[float64](w, n*k), in[float64](w, n*k), inOut[float64](w, n*n)
		return 2 * n * n * k, func(v version) { pick(v, syr2k, Syr2k)(n, k, alpha, beta, a, b, c) }
	}},
	{"trmm", "float64", dims{60, 80}, dims{400, 480}, func(w *workload, m, n, _ int) (int, call) {
		a, b := in[float64](w, m*m), inOut[float64](w, m*n)
		return m * m * n, func(v version) { pick(v, trmm, Trmm)(m, n, alpha, a, b) }
	}},
	{"2mm", "float64", dims{40, 50, 70}, dims{320, 360, 420}, func(w *workload, m, n, k int) (int, call) {
		l := m + 20
		a, b, c, ab, d := in[float64](w, m*k), in[float64](w, k*n), in[float64](w, n*l), out[float64](w, m*n), inOut[float64](w, m*l)
		return 2 * m * n * (k + l), func(v version) { pick(v, twoProducts, TwoProducts)(m, n, k, l, alpha, beta, a, b, c, ab, d) }
	}},
	{"3mm", "float64", dims{40, 50, 70}, dims{300, 340, 380}, func(w *workload, m, n, k int) (int, call) {
		l := m + 20
		a, b, c, d := in[float64](w, m*k), in[float64](w, k*n), in[float64](w, n*k), in[float64](w, k*l)
		ab, cd, g := out[float64](w, m*n), out[float64](w, n*l), out[float64](w, m*l)
		return 2 * n * (m*k + l*k + m*l), func(v version) { pick(v, threeProducts, ThreeProducts)(m, n, k, l, a, b, c, d, ab, cd, g) }
	}},
	{"atax", "float64", dims{116, 124}, dims{1200, 1400}, func(w *workload, m, n, _ int) (int, call) {
		a, x, y := in[float64](w, m*n), in[float64](w, n), out[float64](w, n)
		return 4 * m * n, func(v version) { pick(v, atax, Atax)(m, n, a, x, y) }
	}},
	{"bicg", "float64", dims{124, 116}, dims{1400, 1200}, func(w *workload, m, n, _ int) (int, call) {
		a, p, r, q, s := in[float64](w, m*n), in[float64](w, n), in[float64](w, m), out[float64](w, m), out[float64](w, n)
		return 4 * m * n, func(v version) { pick(v, bicg, Bicg)(m, n, a, p, r, q, s) }
	}},
	{"doitgen", "float64", dims{25, 20, 30}, dims{70, 60, 120}, func(w *workload, m, n, k int) (int, call) {
		c, a, sum := in[float64](w, k*k), inOut[float64](w, m*n*k), out[float64](w, k)
		return 2 * m * n * k * k, func(v version) { pick(v, doitgen, Doitgen)(m, n, k, c, a, sum) }
	}},
	{"mvt", "float64", dims{120}, dims{1300}, func(w *workload, n, _, _ int) (int, call) {
		a, y1, y2, x1, x2 := in[float64](w, n*n), in[float64](w, n), in[float64](w, n), inOut[float64](w, n), inOut[float64](w, n)
		return 4 * n * n, func(v version) { pick(v, mvt, Mvt)(n, a, y1, y2, x1, x2) }
	}},
	{"cholesky", "float64", dims{120}, dims{700}, func(w *workload, n, _, _ int) (int, call) {
		a := updates(w, w.positiveDefinite(n))
		return n * n * n / 3, func(v version) { pick(v, cholesky, Cholesky)(n, a) }
	}},
	{"durbin", "float64", dims{120}, dims{2000}, func(w *workload, n, _, _ int) (int, call) {
		r, y, z := inRange(w, n, -0.4/float64(n), 0.4/float64(n)), out[float64](w, n), out[float64](w, n)
		return 2 * n * n, func(v version) { pick(v, durbin, Durbin)(n, r, y, z) }
	}},
	{"gramschmidt", "float64", dims{80, 60}, dims{440, 360}, func(w *workload, m, n, _ int) (int, call) {
		a, q, r := inOut[float64](w, m*n), out[float64](w, m*n), out[float64](w, n*n)
		return 2 * m * n * n, func(v version) { pick(v, gramSchmidt, GramSchmidt)(m, n, a, q, r) }
	}},
	{"lu", "float64", dims{120}, dims{600}, func(w *workload, n, _, _ int) (int, call) {
		a := updates(w, w.positiveDefinite(n))
		return 2 * n * n * n / 3, func(v version) { pick(v, lu, LU)(n, a) }
	}},
	{"ludcmp", "float64", dims{120}, dims{600}, func(w *workload, n, _, _ int) (int, call) {
		b, a, y, x := in[float64](w, n), updates(w, w.positiveDefinite(n)), out[float64](w, n), out[float64](w, n)
		return 2*n*n*n/3 + 2*n*n, func(v version) { pick(v, luSolve, LUSolve)(n, b, a, y, x) }
	}},
	{"trisolv", "float64", dims{120}, dims{1500}, func(w *workload, n, _, _ int) (int, call) {
		l, b, x := reads(w, w.positiveDefinite(n)), in[float64](w, n), out[float64](w, n)
		return n * n, func(v version) { pick(v, trisolv, Trisolv)(n, l, b, x) }
	}},
	{"deriche", "float32", dims{192, 128}, dims{1080, 720}, func(w *workload, m, n, _ int) (int, call) {
		image, forward, backward, smooth := in[float32](w, m*n), out[float32](w, m*n), out[float32](w, m*n), out[float32](w, m*n)
		return 30 * m * n, func(v version) { pick(v, deriche, Deriche)(m, n, alpha, image, forward, backward, smooth) }
	}},
	{"floyd-warshall", "int32", dims{90}, dims{420}, func(w *workload, n, _, _ int) (int, call) {
		path := updates(w, uniform[int32](w, n*n, 1, 1000))
		return 2 * n * n * n, func(v version) { pick(v, floydWarshall, FloydWarshall)(n, path) }
	}},
	{"nussinov", "int32", dims{180}, dims{750}, func(w *workload, n, _, _ int) (int, call) {
		bases, table := inRange[uint8](w, n, 0, 3), updates(w, uniform[int32](w, n*n, 0, 0))
		return n * n * n / 3, func(v version) { pick(v, nussinov, Nussinov)(n, bases, table) }
	}},
	{"adi", "float64", dims{20, 60}, dims{20, 400}, func(w *workload, steps, n, _ int) (int, call) {
		u, t, p, q := inOut[float64](w, n*n), inOut[float64](w, n*n), out[float64](w, n*n), out[float64](w, n*n)
		return 26 * steps * n * n, func(v version) { pick(v, adi, ADI)(steps, n, alpha, beta, u, t, p, q) }
	}},
	{"fdtd-2d", "float64", dims{40, 60, 80}, dims{50, 500, 600}, func(w *workload, steps, m, n int) (int, call) {
		source, ex, ey, hz := in[float64](w, steps), inOut[float64](w, m*n), inOut[float64](w, m*n), inOut[float64](w, m*n)
		return 11 * steps * m * n, func(v version) { pick(v, fdtd, FDTD)(m, n, source, ex, ey, hz) }
	}},
	{"heat-3d", "float64", dims{20, 20}, dims{20, 70}, func(w *workload, steps, n, _ int) (int, call) {
		a, b := inOut[float64](w, n*n*n), inOut[float64](w, n*n*n)
		return 30 * steps * (n - 2) * (n - 2) * (n - 2), func(v version) { pick(v, heat3D, Heat3D)(steps, n, a, b) }
	}},
	{"jacobi-1d", "float64", dims{40, 120}, dims{500, 10000}, func(w *workload, steps, n, _ int) (int, call) {
		a, b := inOut[float64](w, n), inOut[float64](w, n)
		return 6 * steps * n, func(v version) { pick(v, jacobi1D, Jacobi1D)(steps, n, a, b) }
	}},
	{"jacobi-2d", "float64", dims{40, 90}, dims{40, 650}, func(w *workload, steps, n, _ int) (int, call) {
		a, b := inOut[float64](w, n*n), inOut[float64](w, n*n)
		return 10 * steps * n * n, func(v version) { pick(v, jacobi2D, Jacobi2D)(steps, n, a, b) }
	}},
	{"seidel-2d", "float64", dims{20, 120}, dims{20, 600}, func(w *workload, steps, n, _ int) (int, call) {
		a := inOut[float64](w, n*n)
		return 9 * steps * n * n, func(v version) { pick(v, seidel2D, Seidel2D)(steps, n, a) }
	}},

	{"softmax", "float32", dims{32, 200}, dims{500, 2000}, softmaxRows(softmax, Softmax)},
	{"layer-norm", "float32", dims{32, 192}, dims{1000, 768}, normalizeRows(layerNorm, LayerNorm)},
	{"attention", "float32", dims{48, 48, 32}, dims{500, 500, 64}, func(w *workload, m, n, d int) (int, call) {
		queries, keys, values, weights, y := in[float32](w, m*d), in[float32](w, n*d), in[float32](w, n*d), out[float32](w, m*n), out[float32](w, m*d)
		return m * n * (4*d + 6), func(v version) { pick(v, attention, Attention)(m, n, d, queries, keys, values, weights, y) }
	}},
	{"conv-layer", "float32", dims{16, 14, 3}, dims{48, 56, 3}, func(w *workload, c, n, k int) (int, call) {
		x, filters, bias, y := in[float32](w, c*(n+k-1)*(n+k-1)), in[float32](w, c*c*k*k), in[float32](w, c), out[float32](w, c*n*n)
		return 2 * c * c * n * n * k * k, func(v version) { pick(v, convLayer, ConvLayer)(c, c, n, k, x, filters, bias, y) }
	}},
	{"n-body", "float32", dims{100}, dims{3000}, func(w *workload, n, _, _ int) (int, call) {
		mass, x, y, z := inRange[float32](w, n, 0.5, 1), inOut[float32](w, n), inOut[float32](w, n), inOut[float32](w, n)
		vx, vy, vz := inOut[float32](w, n), inOut[float32](w, n), inOut[float32](w, n)
		return 18 * n * n, func(v version) { pick(v, nbody, NBody)(0.01, mass, x, y, z, vx, vy, vz) }
	}},
	{"image-filter", "uint8", dims{60, 80, 3}, dims{1080, 1920, 5}, func(w *workload, m, n, k int) (int, call) {
		src, weights, dst := inRange[uint8](w, (m+k-1)*(n+k-1), 0, 255), inRange(w, k*k, -20, int32(20+512/(k*k))), out[uint8](w, m*n)
		return 2 * m * n * k * k, func(v version) { pick(v, imageFilter, ImageFilter)(m, n, k, src, weights, dst) }
	}},
}

// sums holds the loops that are mostly sums.
var sums = []kernel{
	{"dense-layer", "float32", dims{16, 96, 80}, dims{200, 600, 500}, func(w *workload, m, n, k int) (int, call) {
		x, weights, bias, y := in[float32](w, m*k), in[float32](w, n*k), in[float32](w, n), out[float32](w, m*n)
		return 2 * m * n * k, func(v version) { pick(v, denseLayer, DenseLayer)(m, n, k, x, weights, bias, y) }
	}},
	{"complex-product", "float32", dims{40, 50, 60}, dims{300, 340, 380}, func(w *workload, m, n, k int) (int, call) {
		ar, ai, br, bi := in[float32](w, m*k), in[float32](w, m*k), in[float32](w, k*n), in[float32](w, k*n)
		cr, ci := out[float32](w, m*n), out[float32](w, m*n)
		return 8 * m * n * k, func(v version) { pick(v, complexProduct, ComplexProduct)(m, n, k, ar, ai, br, bi, cr, ci) }
	}},
	{"contraction", "float64", dims{30, 40, 10}, dims{220, 260, 30}, func(w *workload, m, n, k int) (int, call) {
		a, b, c := in[float64](w, k*m*k), in[float64](w, k*n*k), out[float64](w, m*n)
		return 2 * m * n * k * k, func(v version) { pick(v, contraction, Contraction)(m, n, k, a, b, c) }
	}},
	{"min-plus", "int32", dims{60, 70, 80}, dims{360, 400, 440}, func(w *workload, m, n, k int) (int, call) {
		a, b, c := inRange[int32](w, m*k, 1, 1000), inRange[int32](w, k*n, 1, 1000), updates(w, uniform[int32](w, m*n, 1, 1000))
		return 2 * m * n * k, func(v version) { pick(v, minPlus, MinPlus)(m, n, k, a, b, c) }
	}},
	{"distances", "float32", dims{50, 60, 48}, dims{600, 700, 128}, pairDistances(distances, Distances)},
	{"cosines", "float32", dims{100, 96}, dims{5000, 384}, func(w *workload, m, n, _ int) (int, call) {
		query, vectors, y := in[float32](w, n), in[float32](w, m*n), out[float32](w, m)
		return 4 * m * n, func(v version) { pick(v, cosines, Cosines)(m, query, vectors, y) }
	}},
	{"nearest-centre", "float32", dims{300, 10, 8}, dims{10000, 100, 40}, func(w *workload, m, n, k int) (int, call) {
		points, centres, labels := reads(w, w.whole(m*k)), reads(w, w.whole(n*k)), out[int32](w, m)
		return 3 * m * n * k, func(v version) { pick(v, nearestCentre, NearestCentre)(m, n, k, points, centres, labels) }
	}},
	{"block-match", "uint8", dims{33, 33, 8}, dims{360, 480, 16}, func(w *workload, m, n, k int) (int, call) {
		image, block, cost := inRange[uint8](w, (m+k-1)*(n+k-1), 0, 255), inRange[uint8](w, k*k, 0, 255), out[int32](w, m*n)
		return 3 * m * n * k * k, func(v version) { pick(v, blockMatch, BlockMatch)(m, n, k, image, block, cost) }
	}},
	{"fir", "float32", dims{1000, 31}, dims{200000, 255}, func(w *workload, m, n, _ int) (int, call) {
		x, taps, y := in[float32](w, m+n-1), in[float32](w, n), out[float32](w, m)
		return 2 * m * n, func(v version) { pick(v, fir, FIR)(x, taps, y) }
	}},
	{"autocorrelation", "float64", dims{1000, 33}, dims{50000, 1000}, func(w *workload, m, n, _ int) (int, call) {
		x, r := in[float64](w, m), out[float64](w, n)
		return 2*m*n - n*n, func(v version) { pick(v, autocorrelation, Autocorrelation)(x, r) }
	}},
}

// matrixVector holds the row-major product that is compared with OpenBLAS.
var matrixVector = []kernel{{"mat-vec", "float32", dims{200, 240}, dims{2000, 2400}, timesVector(matVec, MatVec)}}

// regrouped holds the kernels that are marked reassociate.
var regrouped = []kernel{
	{"dot", "float32", dims{768}, dims{100000}, overPair(2, dot, Dot)},
	{"squared-distance", "float32", dims{768}, dims{100000}, overPair(3, squaredDistance, SquaredDistance)},
	{"variance", "float64", dims{1000}, dims{500000}, overOne(4, variance, Variance)},
	{"entropy", "float64", dims{1000}, dims{500000}, overOne(3, entropy, Entropy)},
	{"mat-vec", "float32", dims{200, 240}, dims{2000, 2400}, timesVector(regroupedMatVec, RegroupedMatVec)},
	{"layer-norm", "float32", dims{32, 192}, dims{1000, 768}, normalizeRows(regroupedLayerNorm, RegroupedLayerNorm)},
	{"softmax", "float32", dims{32, 200}, dims{500, 2000}, softmaxRows(regroupedSoftmax, RegroupedSoftmax)},
	{"distances", "float32", dims{50, 60, 48}, dims{600, 700, 128}, pairDistances(regroupedDistances, RegroupedDistances)},
}

// The setups that two rows share.

func softmaxRows(plain, twin func(m, n int, x, y []float32)) setup {
	return func(w *workload, m, n, _ int) (int, call) {
		x, y := inRange[float32](w, m*n, -8, 8), out[float32](w, m*n)
		return 5 * m * n, func(v version) { pick(v, plain, twin)(m, n, x, y) }
	}
}

func normalizeRows(plain, twin func(m, n int, x, gain, bias, y []float32)) setup {
	return func(w *workload, m, n, _ int) (int, call) {
		x, gain, bias, y := in[float32](w, m*n), in[float32](w, n), in[float32](w, n), out[float32](w, m*n)
		return 8 * m * n, func(v version) { pick(v, plain, twin)(m, n, x, gain, bias, y) }
	}
}

func pairDistances(plain, twin func(m, n, k int, x, y, out []float32)) setup {
	return func(w *workload, m, n, k int) (int, call) {
		x, y, d := in[float32](w, m*k), in[float32](w, n*k), out[float32](w, m*n)
		return 3 * m * n * k, func(v version) { pick(v, plain, twin)(m, n, k, x, y, d) }
	}
}

func timesVector(plain, twin func(m, n int, a, x, y []float32)) setup {
	return func(w *workload, m, n, _ int) (int, call) {
		a, x, y := in[float32](w, m*n), in[float32](w, n), out[float32](w, m)
		return 2 * m * n, func(v version) { pick(v, plain, twin)(m, n, a, x, y) }
	}
}

func overPair(opsEach int, plain, twin func(x, y []float32) float32) setup {
	return func(w *workload, n, _, _ int) (int, call) {
		x, y, result := inRange[float32](w, n, 0, 1), inRange[float32](w, n, 0, 1), out[float32](w, 1)
		return opsEach * n, func(v version) { result[0] = pick(v, plain, twin)(x, y) }
	}
}

func overOne(opsEach int, plain, twin func(x []float64) float64) setup {
	return func(w *workload, n, _, _ int) (int, call) {
		x, result := inRange(w, n, 0.1/float64(n), 1.9/float64(n)), out[float64](w, 1)
		return opsEach * n, func(v version) { result[0] = pick(v, plain, twin)(x) }
	}
}
