package kernels

import "math"

// Both gradients of a layer, the first as a scatter.
//
// want: packed once
//
//quern:kernel Gradients
func gradients(side, inputs, outputs int, g, in, w, toInput, toWeights []float32) {
	for o := range outputs {
		for y := range 2 {
			for x := range side {
				for i := range inputs {
					for k := range 3 {
						if ix := 2*x + k - 1; ix >= 0 && ix < side {
							toInput[(i*2+y)*side+ix] += g[(o*2+y)*side+x] * w[(o*inputs+i)*3+k]
							toWeights[(o*inputs+i)*3+k] += g[(o*2+y)*side+x] * in[(i*2+y)*side+ix]
						}
					}
				}
			}
		}
	}
}

// The source is just long enough only if the last column of an odd width is left out for an even one.
//
// want: vectorized
//
//quern:kernel Doubled
func doubled(w, h int, dst, src []uint8) {
	src = src[:(w+1)/2*((h+1)/2)]
	for y := range h {
		for x := range w {
			dst[y*w+x] = src[y/2*((w+1)/2)+x/2]
		}
	}
}

// want: vectorized
//
//quern:kernel AnyRatio
func anyRatio(from, to, ratio int, chroma, out []int32) {
	for x := from - 9; x < to; x++ {
		at := x
		switch ratio % 3 {
		case 1:
			at = x / 2
		case 2:
			at = x / 4
		}
		out[x+9] = chroma[at+9]
	}
}

// want: channels run as one loop
//
//quern:kernel ChannelFilter
func channelFilter(n, taps int, dst, src, k []float32) {
	for x := range n {
		var sums [4]float32
		for i, weight := range k[:taps] {
			for c := range 4 {
				sums[c] += weight * src[(x+i)*4+c]
			}
		}
		copy(dst[4*x:], sums[:])
	}
}

// want: vectorized
// want: shared among threads
//
//quern:kernel Streaming
func streaming(w, h int, offsets [5]int, dst, src []float64) {
	for y := range h {
		for x := range w {
			for q := range 5 {
				dst[(q*h+(y+offsets[q]%2+h)%h)*w+(x-offsets[q]%3+2*w)%w] = src[y*w+x]
			}
		}
	}
}

// want: vectorized
//
//quern:kernel Neighbours
func neighbours(w, h int, offsets [][2]int, dst, src []int32) {
	for y := range h {
		for x := range w {
			var sum int32
			for _, d := range offsets[:h%7] {
				if ny, nx := y-d[0], x+d[1]; ny >= 0 && ny < h && nx >= 0 && nx < w {
					sum += src[ny*w+nx]
				}
			}
			dst[y*w+x] = sum
		}
	}
}

// want: chains of loads overlap
// want: shared among threads
//
//quern:kernel Trees
func trees(rows, count int, x, out []float32, features [][16]uint8, limits [][16]float32) {
	for r := range rows {
		var sum float32
		for t := range count {
			node := 1
			for range 3 {
				if x[r*7+int(features[t][node])] < limits[t][node] {
					node = 2 * node
				} else {
					node = 2*node + 1
				}
			}
			sum += limits[t][node]
		}
		out[r] = sum
	}
}

// want: shared among threads
//
//quern:kernel GrowingScratch
func growingScratch(rows, n int, x, out []float64) {
	for r := range rows {
		scores := make([]float64, n+r)
		for j := range scores {
			scores[j] += math.Abs(x[r+j])
		}
		var s float64
		for _, score := range scores {
			s = s/2 + score
		}
		out[r] = s
	}
}

// want: shared among threads in blocks
//
//quern:kernel LongSum
func longSum(n int, x []int32) (sum, least int32) {
	for i := range n * n * 16 {
		sum += x[i%4096] / (x[i&255] | 1)
		least = min(least, -x[i&1023])
	}
	return sum, least
}

// Nothing clears the temporary, as the first nest stores all of it.
//
// want: vectorized
//
//quern:kernel ThroughTemporary
func throughTemporary(w, h int, dst, src []float32) {
	t := make([]float32, w*h)
	for y := range h {
		for x := range w {
			t[y*w+x] = src[x*h+y]
		}
	}
	for i, v := range t {
		dst[i] = v + t[len(t)-1-i]
	}
}

// want: vectorized
//
//quern:kernel ByValue
func byValue(n int, blocks [][16]int16, out []int32) {
	for i, block := range blocks[:n] {
		var sum int32
		for j, v := range block {
			sum += int32(v) * int32(j)
		}
		out[i] = sum
	}
}
