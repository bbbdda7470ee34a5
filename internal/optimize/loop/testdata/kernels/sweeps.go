package kernels

// want: tiled in time
//
//quern:kernel DiffuseLine
func diffuseLine(n int, u, v []float64) {
	for range 7 {
		v[0] = u[1]
		for i := 1; i < 30*n; i++ {
			v[i] = u[i-1] - u[i] + u[i+1]
		}
		u, v = v, u
	}
}

// want: tiled in time
//
//quern:kernel Fields
func fields(n int, ex, ey, hz, pulse []float32) {
	for t := range 3 {
		for j := range n {
			ey[j] = pulse[t]
		}
		for i := 1; i < n; i++ {
			for j := range n {
				ey[i*n+j] -= hz[i*n+j] - hz[(i-1)*n+j]
			}
		}
		for i := range n {
			for j := 1; j < n; j++ {
				ex[i*n+j] -= hz[i*n+j] - hz[i*n+j-1]
			}
		}
		for i := range n - 1 {
			for j := range n - 1 {
				hz[i*n+j] -= ex[i*n+j+1] - ex[i*n+j] + ey[(i+1)*n+j] - ey[i*n+j]
			}
		}
	}
}

// want: tiled in time
//
//quern:kernel ThreeBuffers
func threeBuffers(n int, next, now, last []int32) {
	for range 7 {
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				next[i*n+j] = now[(i-1)*n+j] + now[(i+1)*n+j] + now[i*n+j-1] + now[i*n+j+1] - last[i*n+j]
			}
		}
		next, now, last = last, next, now
	}
}
