package kernels

// want: fused with its neighbours
//
//quern:kernel SharpenInStages
func sharpenInStages(h, w int, dst, src []float32) {
	across := make([]float32, w*h)
	for y := range h {
		for x := 1; x < w-1; x++ {
			across[y*w+x] = src[y*w+x-1] + src[y*w+x+1]
		}
	}
	down := make([]float32, w*h)
	for y := 1; y < h-1; y++ {
		for x := range w {
			down[y*w+x] = across[(y-1)*w+x] + across[(y+1)*w+x]
		}
	}
	for y := 1; y < h; y++ {
		for x := range w {
			dst[y*w+x] = 4*src[y*w+x] - down[y*w+x] - down[(y-1)*w+x]
		}
	}
}

// want: fused with its neighbours
//
//quern:kernel SmoothedSquares
func smoothedSquares(n int, y, x []int32) {
	n *= 20
	squares := make([]int32, n)
	for i := range n {
		squares[i] = x[i] * x[i]
	}
	for i := 2; i < n-1; i++ {
		y[i] = squares[i-2] + squares[i+1]
	}
}

// want: when their operands are larger than the cache
//
//quern:kernel BlurThroughScratch
func blurThroughScratch(n int, dst, scratch, src []float32) {
	w := n + 30
	for y := range w {
		for x := 1; x < w-1; x++ {
			scratch[y*w+x] = src[y*w+x-1] + src[y*w+x+1]
		}
	}
	for y := 1; y < w-1; y++ {
		for x := range w {
			dst[y*w+x] = scratch[(y-1)*w+x] - scratch[(y+1)*w+x]
		}
	}
}

// Only the second nest has a plan for large grids, and the first must not run twice for small ones.
//
//quern:kernel CountThenRelax
func countThenRelax(m, n int, c, d, a []int32) {
	for i := range m {
		for j := range n {
			c[j] += a[i+j]
		}
	}
	for range m {
		for j := 1; j < n; j++ {
			d[j] = (c[j-1] + c[j+1]) / 2
		}
		copy(c[:n], d[:n])
	}
}
