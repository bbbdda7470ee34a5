package kernels

// want: keeps its 4 bins in registers
//
//quern:kernel CountBases
func countBases(counts []int, bases []uint8) {
	for _, c := range bases {
		counts[c>>1&3]++
	}
}

// want: counts into 4 copies
//
//quern:kernel CountLevels
func countLevels(n int, counts []uint32, pixels []uint8) {
	w := n + 30
	for y := range w {
		for x := range w {
			counts[pixels[y*w+x]>>2]++
		}
	}
}

// want: counts into 4 copies
//
//quern:kernel SumByKey
func sumByKey(n int, sums [32]int64, counts [32]int16, keys []uint8, amounts []int64) ([32]int64, [32]int16) {
	for i := range 90 * n {
		sums[keys[i]&31] += amounts[i]
		counts[keys[i]&31]++
	}
	return sums, counts
}
