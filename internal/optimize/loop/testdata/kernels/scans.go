package kernels

// want: vectorized as a scan
//
//quern:kernel RunningSum
func runningSum(y, x []int32) (s int32) {
	for i, v := range x {
		s += v
		y[i] = s
	}
	return s
}

// want: vectorized as a scan
//
//quern:kernel OffsetsInPlace
func offsetsInPlace(x []int32) (s int32) {
	for i, v := range x {
		x[i] = s
		s += v
	}
	return s
}

// want: vectorized as a scan
//
//quern:kernel SumsThroughMemory
func sumsThroughMemory(x []int16) {
	for i := 1; i < len(x); i++ {
		x[i] += x[i-1]
	}
}

// want: vectorized as a scan
//
//quern:kernel RunningTotal reassociate
func runningTotal(y, x, w []float32) {
	var s float32
	for i, v := range x {
		s += v * w[i]
		y[i] = s
	}
}

// want: must keep its order
//
//quern:kernel OrderedTotal
func orderedTotal(y, x []float32) {
	var s float32
	for i, v := range x {
		s += v
		y[i] = s
	}
}

// want: vectorized as a scan
//
//quern:kernel Drawdown
func drawdown(x []float32, peak float32) (worst float32) {
	for _, v := range x {
		if v > peak {
			peak = v
		}
		worst = max(worst, peak-v)
	}
	return worst
}

// want: vectorized as a scan
//
//quern:kernel SecondDifferences
func secondDifferences(y, x []int16) {
	var slope, value int16
	for i, v := range x {
		slope += v
		value += slope
		y[i] = value
	}
}

// want: vectorized as a scan
//
//quern:kernel Deltas
func deltas(x []int32) (last int32) {
	for i, v := range x {
		x[i], last = v-last, v
	}
	return last
}

// want: vectorized as a scan
//
//quern:kernel FillForward
func fillForward(y, x []float32) {
	var last float32
	for i, v := range x {
		if v > 2 {
			last = v
		}
		y[i] = last
	}
}

// want: vectorized as a scan
//
//quern:kernel LongestRun
func longestRun(x []int16) (longest int16) {
	var run int16
	for _, v := range x {
		if run++; v&7 == 0 {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// want: vectorized as a scan
//
//quern:kernel RollingHash
func rollingHash(y []uint32, x []uint8) {
	h := uint32(7)
	for i, c := range x {
		h = h*31 + uint32(c)
		y[i] = h
	}
}

// want: vectorized as a scan
//
//quern:kernel SummedArea
func summedArea(m, n int, s []int32, x []uint8) {
	for i := 1; i < m; i++ {
		var row int32
		for j := range n {
			row += int32(x[i*n+j])
			s[i*n+j] = s[(i-1)*n+j] + row
		}
	}
}

//quern:kernel NibbleTables
func nibbleTables(y, x []uint8, low, high [16]uint8) {
	for i, c := range x {
		y[i] = low[c&15] ^ high[c>>4]
	}
}

//quern:kernel Levels
func levels(y []float32, x []uint8, level []float32) {
	for i, c := range x {
		y[i] = level[c&7]
	}
}

//quern:kernel ShortTable
func shortTable(y, x []uint8, digit [10]uint8) {
	for i, c := range x {
		if c < 10 {
			y[i] = digit[c]
		}
	}
}

// Rows that are too short for a vector get versions of their own.
//
//quern:kernel PeaksOfPairs
func peaksOfPairs(m, n int, x []float64) {
	n = 2 + n&2
	for i := range m {
		peak := x[0]
		for j := range n {
			first := max(peak, x[i*9+2*j+1]-2)
			peak = max(first, x[i*9+2*j+2]-2)
			x[i*9+2*j+1], x[i*9+2*j+2] = first, peak
		}
	}
}

// want: vectorized as a scan
//
//quern:kernel LastBases
func lastBases(y []uint32, x []uint8, h uint32) uint32 {
	for i, c := range x {
		h = (h<<2 | uint32(c&3)) & (1<<22 - 1)
		y[i] = h
	}
	return h
}

// want: vectorized as a scan
//
//quern:kernel Balance
func balance(y, x []int32, price []float32) {
	for i := 1; i < len(price); i++ {
		if price[i] > price[i-1] {
			y[i] = y[i-1] + x[i]
		} else {
			y[i] = y[i-1] - x[i]
		}
	}
}

// want: vectorized
//
//quern:kernel FiveBitsEach
func fiveBitsEach(n int, y []uint16, x []uint8) {
	for i := range 7 * n {
		bit := 5 * i
		y[i] = (uint16(x[bit/8]) | uint16(x[bit/8+1])<<8) >> (bit % 8) & 31
	}
}
