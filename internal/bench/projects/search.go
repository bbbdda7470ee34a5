package projects

import (
	"errors"
	"math"
	"math/bits"
)

var errLengths = errors.New("the vectors differ in length")

//quern:kernel Dot reassociate serial
func dot(a, b []float32) (float32, error) {
	if len(a) != len(b) {
		return 0, errLengths
	}
	var sum float32
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum, nil
}

//quern:kernel Distance reassociate serial
func distance(a, b []float32) float32 {
	var sum float32
	for i, x := range a {
		d := x - b[i]
		sum += d * d
	}
	return float32(math.Sqrt(float64(sum)))
}

//quern:kernel Cosine reassociate serial
func cosine(a, b []float32) float32 {
	var ab, aa, bb float32
	for i := range a {
		ab += a[i] * b[i]
		aa += a[i] * a[i]
		bb += b[i] * b[i]
	}
	return ab / float32(math.Sqrt(float64(aa*bb)))
}

// unrolledDot keeps four sums by hand, and its directive allows no more.
//
//quern:kernel UnrolledDot serial
func unrolledDot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	i := 0
	for ; i+4 <= len(a); i += 4 {
		s0 += a[i] * b[i]
		s1 += a[i+1] * b[i+1]
		s2 += a[i+2] * b[i+2]
		s3 += a[i+3] * b[i+3]
	}
	for ; i < len(a); i++ {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}

// hamming counts the bits in which a query differs from each code.
//
//quern:kernel Hamming serial
func hamming(distances []int32, codes, query []uint64) {
	for i := range distances {
		code, count := codes[i*len(query):][:len(query)], 0
		for j, word := range query {
			count += bits.OnesCount64(word ^ code[j])
		}
		distances[i] = int32(count)
	}
}
