// Package sparse multiplies sparse matrices by dense matrices and vectors.
//
// Build a [Matrix] with [FromDense], [FromTriplets], [FromCSR] or [ReadMatrixMarket],
// and give it blocks with [Matrix.Blocked] if its pattern has them. Then lay it out
// once, and multiply as often as you like. Dense matrices are those of package gemm.
//
//   - [Pack], [PackInt8] and [PackQuantized] make a pruned layer that can stand in for one
//     of package gemm's, with an input in each row.
//   - [Prepare] and [PrepareInt8] make the left operand of products, so inputs are columns.
//
// Building, packing and preparing return an error for bad arguments. Multiplying panics before
// it writes, and once warm it allocates nothing. Nothing changes a matrix once it is
// made, so many goroutines may use it at once.
//
// Only stored values are multiplied, so a NaN in a dense operand reaches just the
// rows that store something in its column. Results do not depend on the threads.
package sparse

//go:generate go run ../tool/quern gen
