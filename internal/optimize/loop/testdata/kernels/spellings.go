package kernels

import "math"

// want: packed once
//
//quern:kernel StridedLayer
func stridedLayer(side, outputs, stride int, in, w, out []float32) {
	const inputs = 3
	stride = min(stride, 3)
	for o := range outputs {
		for y := range 4 {
			for x := range side {
				var s float32
				for i := range inputs {
					for ky := range 3 {
						for kx := range 3 {
							if iy, ix := y*stride+ky-1, x*stride+kx-1; iy >= 0 && iy < 4 && ix >= 0 && ix < side {
								s += in[(i*4+iy)*side+ix] * w[((o*inputs+i)*3+ky)*3+kx]
							}
						}
					}
				}
				out[(o*4+y)*side+x] = s
			}
		}
	}
}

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

// want: vectorized
//
//quern:kernel Remap
func remap(n, size int, at []int32, dst, src []uint8) {
	for i := range n {
		if p := int(at[i]) - 3; p >= 0 && p < size {
			for c := range 4 {
				dst[4*i+c] = uint8(float32(src[4*p+c])*0.25 + float32(src[4*p+4+c])*0.75)
			}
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

// want: works out the next one's quotients
//
//quern:kernel Collide
func collide(n int, weights [9]float64, dst, src []float64) {
	for x := range n {
		var mass, flow float64
		for q := range 9 {
			mass += src[q*n+x]
			flow += src[q*n+x] * weights[q]
		}
		flow /= mass
		for q := range 9 {
			u := weights[q] * flow
			dst[q*n+x] = src[q*n+x]*0.5 + mass*(1+u+u*u*0.5-flow*flow)*(u+3)
		}
	}
}

// The bounds of the innermost loop hold a division, under a test that differs between a tile's rows.
//
//quern:kernel DilatedLayer
func dilatedLayer(outputs, height, taps, gap int, in, w, bias, out []float32) {
	taps, gap = min(taps, 3), min(gap, 2)
	for o := range outputs {
		for y := range height {
			for x := range 2 {
				s := bias[o]
				for ky := range taps {
					for kx := range taps {
						if iy, ix := y+ky*gap-2, x+kx*gap-2; iy >= 0 && iy < height && ix >= 0 && ix < taps {
							s += in[iy*taps+ix] * w[(o*taps+ky)*taps+kx]
						}
					}
				}
				out[(o*height+y)*2+x] = s
			}
		}
	}
}

// want: register tile: 4 rows
//
//quern:kernel DownColumns
func downColumns(w, h, taps int, dst, src, k []float32) {
	for y := range h {
		for x := range w {
			var s float32
			for i, c := range k[:taps] {
				s += c * src[min(max(y+i-taps/2, 0), h-1)*w+x]
			}
			dst[y*w+x] = s
		}
	}
}

// want: vectorized
//
//quern:kernel Patches
func patches(channels, side, taps int, columns, image []float32) {
	taps = taps%2 + 2
	image = image[:channels*side*2]
	for c := range channels * taps * taps {
		kx, ky, channel := c%taps, c/taps%taps, c/taps/taps
		for y := range 2 {
			for x := range side {
				columns[(c*2+y)*side+x] = 0
				if iy, ix := y+ky-1, x+kx-1; iy >= 0 && iy < 2 && ix >= 0 && ix < side {
					columns[(c*2+y)*side+x] = image[(channel*2+iy)*side+ix]
				}
			}
		}
	}
}

// want: vectorized
//
//quern:kernel InGroups
func inGroups(outputs, groups, n int, dst, src, scales []float32) {
	groups = groups%3 + 1
	each := (outputs + groups) / groups
	for o := range outputs + groups {
		for x := range n {
			dst[o*n+x] = src[o/each*n+x] * scales[o]
		}
	}
}

// want: vectorized
//
//quern:kernel TurnPixels
func turnPixels(w, h, rows int, dst, src []uint8) {
	for y := range h {
		for x := range w {
			var r, g, b, a uint8
			if p := (y*w + x) * 4; y < rows {
				r, g, b, a = src[p], src[p+1], src[p+2], src[p+3]
			}
			p := (x*h + h - 1 - y) * 4
			dst[p], dst[p+1], dst[p+2], dst[p+3] = r, g, b, a
		}
	}
}

// want: vectorized
//
//quern:kernel SumsInFields
func sumsInFields(n int, bodies [][4]float32) {
	for i := range n {
		b := &bodies[i]
		b[2], b[3] = 0, 0
		for j := range n {
			if i != j {
				b[2] += bodies[j][0] - b[0]
				b[3] += bodies[j][1] * b[1]
			}
		}
	}
}

// want: vectorized
//
//quern:kernel PickSlice
func pickSlice(n int, dst, signs, gains, losses []float32) {
	for i := range n {
		src := gains
		if signs[i] < 0 {
			src = losses
		}
		dst[i] = src[i] * 2
	}
}

// want: vectorized
//
//quern:kernel PickTarget
func pickTarget(n int, x, low, middle, high []float32) {
	for i := range n {
		var to *float32
		switch {
		case x[i] < -2:
			to = &low[i]
		case x[i] < 2:
			to = &middle[i]
		default:
			to = &high[i]
		}
		*to += x[i]
	}
}

// want: vectorized
//
//quern:kernel TrailPairs
func trailPairs(n int, dst, xy []float32) {
	last, before := 2*n, 2*n+2
	for i := range n {
		dst[i] = xy[2*i] + xy[last] - xy[before+1]
		last, before = 2*i, last
	}
}

// want: vectorized
//
//quern:kernel DelayLine
func delayLine(n int, out, in, ring []float32) (pos int) {
	size := n/2 + 24
	for i := range 3 * n {
		out[i] = in[i] + ring[pos]
		ring[pos] = in[i]
		if pos++; pos == size {
			pos = 0
		}
	}
	return pos
}

// want: vectorized
//
//quern:kernel RingByRemainder
func ringByRemainder(n int, out, ring []float32) {
	pos := n
	for i := range 3 * n {
		out[i] += ring[pos]
		pos = (pos + 1) % (n/2 + 24)
	}
}

// want: vectorized
//
//quern:kernel GreyWhereMasked
func greyWhereMasked(n int, dst, rgb, mask []uint8) {
	for i := range n {
		var grey uint8
		if mask[i] > 100 {
			grey = rgb[3*i]/4 + rgb[3*i+1]/2 + rgb[3*i+2]/4
		}
		dst[i] = grey
	}
}

// want: partial result in each lane
//
//quern:kernel StatisticsInMemory
func statisticsInMemory(n int, x, extremes []float32, counts []int32) {
	for _, v := range x[:n] {
		if v < extremes[0] {
			extremes[0] = v
		}
		if v > extremes[1] {
			extremes[1] = v
		}
		if v > 3 {
			counts[1]++
		}
	}
}

// want: vectorized
//
//quern:kernel LongestRise
func longestRise(n int, lengths, x []int32) {
	for i := range n {
		lengths[i] = 1
		for j := range i {
			if x[j] < x[i] && lengths[j]+1 > lengths[i] {
				lengths[i] = lengths[j] + 1
			}
		}
	}
}

// want: runs in order for all lanes at once
//
//quern:kernel ScaleColumns
func scaleColumns(m, n int, x [][]float32) {
	for j := range n {
		var total float32
		for i := range m {
			total += x[i][j]
		}
		if total == 0 {
			continue
		}
		for i := range m {
			x[i][j] /= total
		}
	}
}
