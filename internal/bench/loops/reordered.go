package loops

import (
	"math"
	"slices"
)

// reordered holds the loops that gain from running in another order: stencils on grids
// far larger than the caches, dynamic programs, and a search by table look-ups.
var reordered = []kernel{
	enlarged("jacobi-1d", dims{8, 16_000_000}),
	enlarged("jacobi-2d", dims{8, 4000}),
	enlarged("heat-3d", dims{8, 250}),
	enlarged("fdtd-2d", dims{16, 3000, 3600}),
	{"edit-distance", "int64", dims{300, 320}, dims{2000, 2100}, func(w *workload, m, n, _ int) (int, call) {
		a, b, distance := inRange[uint8](w, m, 0, 3), inRange[uint8](w, n, 0, 3), out[int32](w, 1)
		return 5 * m * n, func(v version) { distance[0] = int32(pick(v, editDistance, EditDistance)(a, b)) }
	}},
	{"time-warping", "float64", dims{300, 320}, dims{2000, 2100}, func(w *workload, m, n, _ int) (int, call) {
		a, b, distance := in[float64](w, m), in[float64](w, n), out[float64](w, 1)
		return 5 * m * n, func(v version) { distance[0] = pick(v, timeWarping, TimeWarping)(a, b) }
	}},
	{"smith-waterman", "int32", dims{300, 320}, dims{2000, 2100}, func(w *workload, m, n, _ int) (int, call) {
		a, b, table, best := inRange[uint8](w, m, 0, 3), inRange[uint8](w, n, 0, 3), updates(w, make([]int32, (m+1)*(n+1))), out[int32](w, 1)
		return 8 * m * n, func(v version) { best[0] = pick(v, smithWaterman, SmithWaterman)(a, b, table) }
	}},
	{"pq-scan", "uint8", dims{128, 48}, dims{8192, 48}, func(w *workload, m, n, _ int) (int, call) {
		codes, tables, distances := inRange[uint8](w, m*n*pqBlock, 0, 255), inRange[uint8](w, n*32, 0, 255), out[int32](w, m*pqBlock)
		return 2 * m * n * pqBlock, func(v version) { pick(v, pqScan, PQScan)(m, n, codes, tables, distances) }
	}},
}

// enlarged returns a general kernel with another large size.
func enlarged(name string, large dims) kernel {
	k := general[slices.IndexFunc(general, func(k kernel) bool { return k.name == name })]
	k.large = large
	return k
}

// editDistance returns Levenshtein's distance, and keeps two rows of its table.
//
//quern:kernel EditDistance
func editDistance(a, b []uint8) int {
	above, row := make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range above {
		above[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			cost := 1
			if a[i] == b[j] {
				cost = 0
			}
			row[j+1] = min(above[j+1]+1, row[j]+1, above[j]+cost)
		}
		above, row = row, above
	}
	return above[len(b)]
}

// timeWarping returns the distance of two series by dynamic time warping.
//
//quern:kernel TimeWarping
func timeWarping(a, b []float64) float64 {
	above, row := make([]float64, len(b)+1), make([]float64, len(b)+1)
	for j := range b {
		above[j+1] = math.Inf(1)
	}
	for _, x := range a {
		row[0] = math.Inf(1)
		for j, y := range b {
			row[j+1] = math.Abs(x-y) + min(above[j], above[j+1], row[j])
		}
		above, row = row, above
	}
	return above[len(b)]
}

// smithWaterman fills the table of a local alignment, and returns its best score.
//
//quern:kernel SmithWaterman
func smithWaterman(a, b []uint8, table []int32) (best int32) {
	w := len(b) + 1
	for i := 1; i <= len(a); i++ {
		for j := 1; j <= len(b); j++ {
			score := int32(-1)
			if a[i-1] == b[j-1] {
				score = 2
			}
			table[i*w+j] = max(0, table[(i-1)*w+j-1]+score, table[(i-1)*w+j]-2, table[i*w+j-1]-2)
			best = max(best, table[i*w+j])
		}
	}
	return best
}

// pqBlock is how many vectors have their codes side by side.
const pqBlock = 32

// pqScan adds up the distances of m blocks of product-quantized vectors. Each
// of their n bytes holds two codes, and each code has a table of 16 distances.
//
//quern:kernel PQScan
func pqScan(m, n int, codes, tables []uint8, distances []int32) {
	for block := range m {
		var sums [pqBlock]uint16
		for j := range n {
			low, high := tables[32*j:][:16], tables[32*j+16:][:16]
			for v, c := range codes[(block*n+j)*pqBlock:][:pqBlock] {
				sums[v] += uint16(low[c&15]) + uint16(high[c>>4])
			}
		}
		for v, sum := range sums {
			distances[block*pqBlock+v] = int32(sum)
		}
	}
}
