package kernels

// Each of these needs a part of the planner or emitter that no other kernel here does.

// want: vectorized
//
//quern:kernel SmallBlocks
func smallBlocks(count int, a, b, c []float32) {
	for t := range count {
		for i := range 6 {
			for j := range 5 {
				var s float32
				for p := range 5 {
					s += a[t*30+i*5+p] * b[t*25+p*5+j]
				}
				c[t*30+i*5+j] = s
			}
		}
	}
}

// want: steps of 1
//
//quern:kernel SteppedCopy
func steppedCopy(n, step int, x, y []float32) {
	for i := range n {
		y[i] = 2 * x[i*step]
	}
}

// want: reordered
//
//quern:kernel UseAfterSet
func useAfterSet(n int, x, y []float32) {
	for i := range n {
		x[i] = 2 * y[i]
		y[i] = x[i] * x[i+1]
	}
}

// luma leaves the last byte of each pixel unread, and the last pixel may lack it.
//
// want: vectorized
//
//quern:kernel Luma
func luma(n int, rgba, y []uint8) {
	for i := range n {
		y[i] = uint8((77*uint32(rgba[4*i]) + 150*uint32(rgba[4*i+1]) + 29*uint32(rgba[4*i+2])) >> 8)
	}
}

// want: vectorized
//
//quern:kernel BlendChannels
func blendChannels(n int, x, y, out []float32) {
	for i := range n {
		for c := range 3 {
			out[3*i+c] = x[3*i+c] + 2*y[3*i+c]
		}
	}
}

//quern:kernel FollowLinks
func followLinks(n int, links [][16]int64, ends []int64) {
	for i := range n {
		next := &links[i]
		ends[i] = next[next[next[next[next[0]&15]&15]&15]&15]
	}
}

// want: vectorized
//
//quern:kernel TwiddledPairs
func twiddledPairs(count, m int, x []float32) {
	for k := range count {
		var w float32 = 1
		for j := range m {
			i := 6*m*k + 2*j
			a, b, c := x[i], x[i+2*m], x[i+4*m]
			x[i], x[i+2*m], x[i+4*m] = a+b*w, a-b*w, a+c*w
			w = float32(w*w)/3 + 1/(w+1)
		}
	}
}

// want: vectorized
//
//quern:kernel TurnPairs
func turnPairs(count, m int, x []float32) {
	for k := range count {
		var w float32 = 1
		for j := range m {
			i := 4*m*k + 2*j
			a, b := x[i], x[i+2*m]
			x[i], x[i+2*m] = a+b*w, a-b*w
			w = float32(w*w)/3 + 1/(w+1)
		}
	}
}

// want: vectorized
//
//quern:kernel ScaleMarked
func scaleMarked(n int, marks []int32, x, y []float32) {
	for i := range n {
		if marks[2*i] > 0 {
			y[2*i] = 3 * x[2*i]
		}
		if marks[2*i+1] > 0 {
			y[2*i+1] = 3 * x[2*i+1]
		}
	}
}

// A wavefront skews the second nest, which does not fuse it with the first.
//
//quern:kernel SmoothCopy
func smoothCopy(m, n int, a, b []float32) {
	stage := make([]float32, m*n)
	for i := 1; i < m-1; i++ {
		for j := 1; j < n-1; j++ {
			stage[i*n+j] = a[i*n+j]
		}
	}
	for i := 2; i < m-2; i++ {
		for j := 2; j < n-2; j++ {
			stage[i*n+j] = (stage[i*n+n+j] + stage[i*n+j-1]) / 2
			b[i*n+j] = stage[i*n+j]
		}
	}
}
