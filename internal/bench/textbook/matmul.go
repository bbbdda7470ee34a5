package textbook

// Plain computes c = a·b, where a is m×k and b is k×n, all row-major.
//
//quern:kernel Twin
func Plain[T float32 | float64](m, n, k int, a, b, c []T) {
	for i := range m {
		for j := range n {
			var s T
			for p := range k {
				s += a[i*k+p] * b[p*n+j]
			}
			c[i*n+j] = s
		}
	}
}
