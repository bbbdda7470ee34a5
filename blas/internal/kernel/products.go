package kernel

// The products set the m×n matrix c to alpha·a·b + beta·c, with k terms in each sum.
// The letters tell for a and for b whether it is stored transposed (T) or not (N).
// Each form is a kernel of its own, so that the compiler sees which strides are 1.

//quern:kernel ProductNN
func productNN[T Float](m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	product(m, n, k, alpha, a, lda, 1, b, ldb, 1, beta, c, ldc)
}

//quern:kernel ProductTN
func productTN[T Float](m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	product(m, n, k, alpha, a, 1, lda, b, ldb, 1, beta, c, ldc)
}

//quern:kernel ProductNT
//quern:kernel DotsNT reassociate
func productNT[T Float](m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	product(m, n, k, alpha, a, lda, 1, b, 1, ldb, beta, c, ldc)
}

//quern:kernel ProductTT
func productTT[T Float](m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	product(m, n, k, alpha, a, 1, lda, b, 1, ldb, beta, c, ldc)
}

// product takes the strides down the columns and along the rows of a and of b.
func product[T Float](m, n, k int, alpha T, a []T, aDown, aAlong int, b []T, bDown, bAlong int, beta T, c []T, ldc int) {
	for i := range m {
		for j := range n {
			blend(&c[i*ldc+j], alpha*stridedDot(k, a, i*aDown, aAlong, b, j*bAlong, bDown), beta)
		}
	}
}

// chainsNN is [ProductNN] for results so few that each sum would wait for its last
// addition. It keeps four running sums for each.
//
//quern:kernel ChainsNN
func chainsNN[T Float](m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	chains(m, n, k, alpha, a, lda, 1, b, ldb, beta, c, ldc)
}

// chainsTN is the same for [ProductTN].
//
//quern:kernel ChainsTN
func chainsTN[T Float](m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	chains(m, n, k, alpha, a, 1, lda, b, ldb, beta, c, ldc)
}

func chains[T Float](m, n, k int, alpha T, a []T, aDown, aAlong int, b []T, ldb int, beta T, c []T, ldc int) {
	quarter := k / 4
	for i := range m {
		for j := range n {
			var s0, s1, s2, s3 T
			for p := 4 * quarter; p < k; p++ {
				s0 += a[i*aDown+p*aAlong] * b[p*ldb+j]
			}
			for q := range quarter {
				s0 += a[i*aDown+4*q*aAlong] * b[4*q*ldb+j]
				s1 += a[i*aDown+(4*q+1)*aAlong] * b[(4*q+1)*ldb+j]
				s2 += a[i*aDown+(4*q+2)*aAlong] * b[(4*q+2)*ldb+j]
				s3 += a[i*aDown+(4*q+3)*aAlong] * b[(4*q+3)*ldb+j]
			}
			blend(&c[i*ldc+j], alpha*((s0+s1)+(s2+s3)), beta)
		}
	}
}

// bandNT is [ProductNT] for a band of the n×n matrix c.
//
//quern:kernel BandNT
func bandNT[T Float](below, above, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	band(below, above, n, k, alpha, a, lda, 1, b, 1, ldb, beta, c, ldc)
}

// bandTN is [ProductTN] for a band of the n×n matrix c.
//
//quern:kernel BandTN
func bandTN[T Float](below, above, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	band(below, above, n, k, alpha, a, 1, lda, b, ldb, 1, beta, c, ldc)
}

func band[T Float](below, above, n, k int, alpha T, a []T, aDown, aAlong int, b []T, bDown, bAlong int, beta T, c []T, ldc int) {
	for i := range n {
		for j := max(0, i-below); j < min(n, i+above+1); j++ {
			blend(&c[i*ldc+j], alpha*stridedDot(k, a, i*aDown, aAlong, b, j*bAlong, bDown), beta)
		}
	}
}

func stridedDot[T Float](k int, x []T, xFirst, xStep int, y []T, yFirst, yStep int) (sum T) {
	for p := range k {
		sum += x[xFirst+p*xStep] * y[yFirst+p*yStep]
	}
	return sum
}
