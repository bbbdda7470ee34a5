package kernels

// want: vectorized as a filter
//
//quern:kernel KeepAbove
func keepAbove(out, x []float32, t float32) (n int) {
	for _, v := range x {
		if v > t {
			out[n] = v
			n++
		}
	}
	return n
}

// want: vectorized as a filter
//
//quern:kernel DropInPlace
func dropInPlace(x []uint8) (n int) {
	for _, c := range x {
		if c&3 != 0 {
			x[n] = c
			n++
		}
	}
	return n
}

// want: vectorized as a filter
//
//quern:kernel RunStarts
func runStarts(at []int, value, x []int16) (n int) {
	for i, v := range x {
		if i == 0 || v>>14 != x[i-1]>>14 {
			at[n], value[n] = i, v
			n++
		}
	}
	return n
}

// want: vectorized as a filter
//
//quern:kernel TwoWays
func twoWays(low, high, x []float64, pivot float64) (l, h int) {
	for _, v := range x {
		if v < pivot {
			low[l] = v
			l++
		} else {
			high[h] = v
			h++
		}
	}
	return l, h
}

// want: vectorized as a filter
//
//quern:kernel WeightedBins
func weightedBins(bins, x, w []float32) (total float32) {
	for i, v := range x {
		if v >= -4 && w[i] != 0 {
			bins[int((v+4)/2)] += w[i]
			total += v
		}
	}
	return total
}

// want: vectorized as a filter
//
//quern:kernel AllBins
func allBins(bins []int, x []float64) {
	for _, v := range x {
		bins[min(int(v*v/3), len(bins)-1)]++
	}
}

// want: vectorized as a filter
//
//quern:kernel ByClass
func byClass(out [][2]uint16, x [][3]uint8, class [256]bool) (n int) {
	for i := range x {
		if c := x[i][1]; class[c] {
			out[n][0], out[n][1] = uint16(c), uint16(i)
			n++
		}
	}
	return n
}
