package search_test

import "testing"

//quern:kernel FirstAbove
func firstAbove(x []float32, limit float32) int {
	for i, v := range x {
		if v > limit {
			return i
		}
	}
	return -1
}

//quern:kernel CommonPrefix
func commonPrefix(a, b []byte) int {
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	return i
}

//quern:kernel IsSorted
func isSorted(x []float64) bool {
	for i := 1; i < len(x); i++ {
		if x[i-1] > x[i] {
			return false
		}
	}
	return true
}

// BenchmarkSearch times searches that find nothing.
func BenchmarkSearch(b *testing.B) {
	const n = 4000
	floats, doubles, left, right := make([]float32, n), make([]float64, n), make([]byte, n), make([]byte, n)
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"first-above/go", func() { firstAbove(floats, 1) }},
		{"first-above/quern", func() { FirstAbove(floats, 1) }},
		{"common-prefix/go", func() { commonPrefix(left, right) }},
		{"common-prefix/quern", func() { CommonPrefix(left, right) }},
		{"is-sorted/go", func() { isSorted(doubles) }},
		{"is-sorted/quern", func() { IsSorted(doubles) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
		})
	}
}
