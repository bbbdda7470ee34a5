package kernel

// A vector whose elements are used one at a time may have gaps. It comes with its positive increment.

// matVec sets y to alpha·a·x + beta·y, where a has m rows.
//
//quern:kernel MatVec reassociate
func matVec[T Float](m int, alpha T, a []T, lda int, x []T, beta T, y []T, inc int) {
	for i := range m {
		blend(&y[i*inc], alpha*dot(x, a[i*lda:]), beta)
	}
}

// vecMat adds alpha·aᵀ·x to y, where a has m rows.
//
//quern:kernel VecMat
func vecMat[T Float](m int, alpha T, a []T, lda int, x []T, inc int, y []T) {
	for i := range m {
		addScaled(alpha*x[i*inc], a[i*lda:][:len(y)], y)
	}
}

// rankOne adds alpha·x·yᵀ to a, which has m rows.
//
//quern:kernel RankOne
func rankOne[T Float](m int, alpha T, x []T, inc int, y, a []T, lda int) {
	for i := range m {
		addScaled(alpha*x[i*inc], y, a[i*lda:])
	}
}

// The kernels for one triangle take it as a band: the elements of a square matrix
// that are at most so many places below or above its diagonal.

// rankOneBand adds a band of alpha·x·xᵀ to a.
//
//quern:kernel RankOneBand
func rankOneBand[T Float](below, above int, alpha T, x, a []T, lda int) {
	for i, v := range x {
		for j := max(0, i-below); j < min(len(x), i+above+1); j++ {
			a[i*lda+j] += alpha * v * x[j]
		}
	}
}

// rankTwoBand adds a band of alpha·(x·yᵀ + y·xᵀ) to a.
//
//quern:kernel RankTwoBand
func rankTwoBand[T Float](below, above int, alpha T, x, y, a []T, lda int) {
	for i, v := range x {
		u := y[i]
		for j := max(0, i-below); j < min(len(x), i+above+1); j++ {
			a[i*lda+j] += alpha*v*y[j] + alpha*u*x[j]
		}
	}
}

// upperSymmetricVec adds alpha·a·x to y, given the upper triangle of a symmetric a.
//
//quern:kernel UpperSymmetricVec reassociate
func upperSymmetricVec[T Float](alpha T, a []T, lda int, x, y []T) {
	for i := range x {
		symmetricRow(i, i+1, len(x), alpha, a[i*lda:], x, y)
	}
}

// lowerSymmetricVec is [UpperSymmetricVec] for the lower triangle.
//
//quern:kernel LowerSymmetricVec reassociate
func lowerSymmetricVec[T Float](alpha T, a []T, lda int, x, y []T) {
	for i := range x {
		symmetricRow(i, 0, i, alpha, a[i*lda:], x, y)
	}
}

// symmetricRow uses row[from:to] both as part of row i and as part of column i.
func symmetricRow[T Float](i, from, to int, alpha T, row, x, y []T) {
	scaled, sum := alpha*x[i], row[i]*x[i]
	for j := from; j < to; j++ {
		sum += row[j] * x[j]
		y[j] += scaled * row[j]
	}
	y[i] += alpha * sum
}
