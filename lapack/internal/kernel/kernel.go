// Package kernel holds the loops behind package lapack. They check no arguments.
//
// Whatever a loop sweeps lies along rows: reflectors, and the vectors that rotations turn.
// The kernels that are a whole call at a small order take sizes and strides as gonum gives them:
// Go takes as long to pass a [Matrix] on as they take to work on it.
package kernel

import "math"

//go:generate go run ../../../tool/quern gen

// A Matrix is a view of row-major memory.
type Matrix struct {
	Data               []float64
	Rows, Cols, Stride int
}

// Row returns row i.
func (a Matrix) Row(i int) []float64 { return a.Data[i*a.Stride:][:a.Cols] }

// At returns element (i, j).
func (a Matrix) At(i, j int) float64 { return a.Data[i*a.Stride+j] }

// Set sets element (i, j).
func (a Matrix) Set(i, j int, v float64) { a.Data[i*a.Stride+j] = v }

// Block returns the view of that size whose first element is (i, j). It may be empty.
func (a Matrix) Block(i, j, rows, cols int) Matrix {
	return Matrix{a.Data[min(i*a.Stride+j, len(a.Data)):], rows, cols, a.Stride}
}

// From returns the block that reaches from (i, j) to the last row and column.
func (a Matrix) From(i, j int) Matrix { return a.Block(i, j, a.Rows-i, a.Cols-j) }

// Eps is the distance from 1 to the next float64, and Tiny the least one of full precision.
const (
	Eps  = 0x1p-52
	Tiny = 0x1p-1022
)

// A load must wait for a store that it only partly overlaps, as masked or shifting vectors do. So
// where a kernel goes over short rows again and again, it rounds their ends to whole vectors of the
// widest kind. What that does to the columns that are finished is not used.
const lanes = 8

func roundDown(n int) int { return n &^ (lanes - 1) }
func roundUp(n int) int   { return (n + lanes - 1) / lanes * lanes }

func dot(x, y []float64) (sum float64) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

func scale(factor float64, x []float64) {
	for i := range x {
		x[i] *= factor
	}
}

// rank returns the place of x[i] in rising order, or with a sign of −1 in falling order.
func rank(x []float64, i int, sign float64) (place int) {
	for j, other := range x {
		if sign*other < sign*x[i] || other == x[i] && j < i {
			place++
		}
	}
	return place
}

// UnitFactor returns a power of two that brings a finite magnitude near to 1.
func UnitFactor(magnitude float64) float64 {
	const bias = 1023
	exponent := int(math.Float64bits(magnitude)>>52&0x7ff) - bias
	return math.Float64frombits(uint64(bias-min(max(exponent, -1000), 1000)) << 52)
}
