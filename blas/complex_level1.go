package blas

import (
	"github.com/quern/quern/blas/internal/kernel"
)

// isComplexRun is [isRun] for complex elements, each of which is two.
func isComplexRun(n, length, inc int) bool { return inc == 1 && n >= minRun/2 && length >= n }

// Zdotu returns xᵀ·y.
func (impl Implementation) Zdotu(n int, x []complex128, incX int, y []complex128, incY int) complex128 {
	if isComplexRun(n, len(x), incX) && isComplexRun(n, len(y), incY) {
		return complex(kernel.DotPairs(1, parts64(x[:n]), parts64(y)))
	}
	return impl.stock.Zdotu(n, x, incX, y, incY)
}

// Cdotu is [Implementation.Zdotu] for complex64.
func (impl Implementation) Cdotu(n int, x []complex64, incX int, y []complex64, incY int) complex64 {
	if isComplexRun(n, len(x), incX) && isComplexRun(n, len(y), incY) {
		return complex(kernel.DotPairs(1, parts32(x[:n]), parts32(y)))
	}
	return impl.stock.Cdotu(n, x, incX, y, incY)
}

// Zdotc returns xᴴ·y.
func (impl Implementation) Zdotc(n int, x []complex128, incX int, y []complex128, incY int) complex128 {
	if isComplexRun(n, len(x), incX) && isComplexRun(n, len(y), incY) {
		return complex(kernel.DotPairs(-1, parts64(x[:n]), parts64(y)))
	}
	return impl.stock.Zdotc(n, x, incX, y, incY)
}

// Cdotc is [Implementation.Zdotc] for complex64.
func (impl Implementation) Cdotc(n int, x []complex64, incX int, y []complex64, incY int) complex64 {
	if isComplexRun(n, len(x), incX) && isComplexRun(n, len(y), incY) {
		return complex(kernel.DotPairs(-1, parts32(x[:n]), parts32(y)))
	}
	return impl.stock.Cdotc(n, x, incX, y, incY)
}

// Dznrm2 returns the Euclidean norm of x, without needless overflow or underflow.
func (impl Implementation) Dznrm2(n int, x []complex128, incX int) float64 {
	if isComplexRun(n, len(x), incX) {
		return impl.Dnrm2(2*n, parts64(x), 1)
	}
	return impl.stock.Dznrm2(n, x, incX)
}

// Scnrm2 is [Implementation.Dznrm2] for complex64.
func (impl Implementation) Scnrm2(n int, x []complex64, incX int) float32 {
	if isComplexRun(n, len(x), incX) {
		return impl.Snrm2(2*n, parts32(x), 1)
	}
	return impl.stock.Scnrm2(n, x, incX)
}

// Dzasum returns the sum of the magnitudes of all real and imaginary parts.
func (impl Implementation) Dzasum(n int, x []complex128, incX int) float64 {
	if isComplexRun(n, len(x), incX) {
		return kernel.SumOfMagnitudes(parts64(x[:n]))
	}
	return impl.stock.Dzasum(n, x, incX)
}

// Scasum is [Implementation.Dzasum] for complex64.
func (impl Implementation) Scasum(n int, x []complex64, incX int) float32 {
	if isComplexRun(n, len(x), incX) {
		return kernel.SumOfMagnitudes(parts32(x[:n]))
	}
	return impl.stock.Scasum(n, x, incX)
}

// Zaxpy adds alpha·x to y.
func (impl Implementation) Zaxpy(n int, alpha complex128, x []complex128, incX int, y []complex128, incY int) {
	if alpha != 0 && isComplexRun(n, len(x), incX) && isComplexRun(n, len(y), incY) {
		kernel.AddScaledPairs(pair[float64](alpha), parts64(x[:n]), parts64(y))
	} else {
		impl.stock.Zaxpy(n, alpha, x, incX, y, incY)
	}
}

// Caxpy is [Implementation.Zaxpy] for complex64.
func (impl Implementation) Caxpy(n int, alpha complex64, x []complex64, incX int, y []complex64, incY int) {
	if alpha != 0 && isComplexRun(n, len(x), incX) && isComplexRun(n, len(y), incY) {
		kernel.AddScaledPairs(pair[float32](complex128(alpha)), parts32(x[:n]), parts32(y))
	} else {
		impl.stock.Caxpy(n, alpha, x, incX, y, incY)
	}
}

// Zscal multiplies x by alpha. Zero clears it.
func (impl Implementation) Zscal(n int, alpha complex128, x []complex128, incX int) {
	if alpha != 0 && isComplexRun(n, len(x), incX) {
		kernel.ScalePairs(1, n, pair[float64](alpha), parts64(x), 2*n)
	} else {
		impl.stock.Zscal(n, alpha, x, incX)
	}
}

// Cscal is [Implementation.Zscal] for complex64.
func (impl Implementation) Cscal(n int, alpha complex64, x []complex64, incX int) {
	if alpha != 0 && isComplexRun(n, len(x), incX) {
		kernel.ScalePairs(1, n, pair[float32](complex128(alpha)), parts32(x), 2*n)
	} else {
		impl.stock.Cscal(n, alpha, x, incX)
	}
}

// Zdscal multiplies x by a real alpha. Zero clears it.
func (impl Implementation) Zdscal(n int, alpha float64, x []complex128, incX int) {
	if isComplexRun(n, len(x), incX) {
		kernel.Scale(alpha, parts64(x[:n]))
	} else {
		impl.stock.Zdscal(n, alpha, x, incX)
	}
}

// Csscal is [Implementation.Zdscal] for complex64.
func (impl Implementation) Csscal(n int, alpha float32, x []complex64, incX int) {
	if isComplexRun(n, len(x), incX) {
		kernel.Scale(alpha, parts32(x[:n]))
	} else {
		impl.stock.Csscal(n, alpha, x, incX)
	}
}

// Zswap exchanges x and y.
func (impl Implementation) Zswap(n int, x []complex128, incX int, y []complex128, incY int) {
	if isComplexRun(n, len(x), incX) && isComplexRun(n, len(y), incY) {
		kernel.Swap(parts64(x[:n]), parts64(y))
	} else {
		impl.stock.Zswap(n, x, incX, y, incY)
	}
}

// Cswap is [Implementation.Zswap] for complex64.
func (impl Implementation) Cswap(n int, x []complex64, incX int, y []complex64, incY int) {
	if isComplexRun(n, len(x), incX) && isComplexRun(n, len(y), incY) {
		kernel.Swap(parts32(x[:n]), parts32(y))
	} else {
		impl.stock.Cswap(n, x, incX, y, incY)
	}
}
