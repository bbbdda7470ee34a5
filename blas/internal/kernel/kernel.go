// Package kernel holds the loops behind package blas. They check no arguments.
//
// Matrices are row-major, and each comes with its leading dimension: the distance
// between its rows. Vectors have no gaps. As in any BLAS, a beta of zero means that
// the output's old values are not read.
package kernel

//go:generate go run ../../../tool/quern gen

// Float lists the types of elements.
type Float interface{ float32 | float64 }

// blend sets *out to sum + beta·*out.
func blend[T Float](out *T, sum, beta T) {
	if beta == 0 {
		*out = sum
	} else {
		*out = sum + beta**out
	}
}
