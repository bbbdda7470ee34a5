package blas

import (
	"math"

	"github.com/quern/quern/blas/internal/kernel"
)

// Vector instructions gain nothing on elements that are few or far apart. Those calls go to
// gonum, unless they are [isShort], and so do those with bad arguments, for its panics.

// minRun is the fewest elements that pay for entering a kernel.
const minRun = 32

// isRun reports whether a slice holds a vector of enough neighbouring elements.
func isRun(n, length, inc int) bool { return inc == 1 && n >= minRun && length >= n }

// Ddot returns xᵀ·y.
func (impl Implementation) Ddot(n int, x []float64, incX int, y []float64, incY int) float64 {
	if isShort(n, len(x), incX) && isShort(n, len(y), incY) {
		return shortDot(n, x, incX, y, incY)
	}
	if isRun(n, len(x), incX) && isRun(n, len(y), incY) {
		return kernel.Dot(x[:n], y)
	}
	return impl.stock.Ddot(n, x, incX, y, incY)
}

// Sdot is [Implementation.Ddot] for float32.
func (impl Implementation) Sdot(n int, x []float32, incX int, y []float32, incY int) float32 {
	if isShort(n, len(x), incX) && isShort(n, len(y), incY) {
		return shortDot(n, x, incX, y, incY)
	}
	if isRun(n, len(x), incX) && isRun(n, len(y), incY) {
		return kernel.Dot(x[:n], y)
	}
	return impl.stock.Sdot(n, x, incX, y, incY)
}

// Dnrm2 returns the Euclidean norm of x, without needless overflow or underflow.
func (impl Implementation) Dnrm2(n int, x []float64, incX int) float64 {
	if norm, ok := unscaledNorm(n, x, incX); ok {
		return norm
	}
	return impl.stock.Dnrm2(n, x, incX)
}

// Snrm2 is [Implementation.Dnrm2] for float32.
func (impl Implementation) Snrm2(n int, x []float32, incX int) float32 {
	if norm, ok := unscaledNorm(n, x, incX); ok {
		return norm
	}
	return impl.stock.Snrm2(n, x, incX)
}

// unscaledNorm fails on bad arguments, or if the squares may have overflowed or underflowed.
// Scaling them takes a division for each, and rounds more often.
func unscaledNorm[T float](n int, x []T, incX int) (norm T, ok bool) {
	var sum float64
	switch {
	case isRun(n, len(x), incX):
		sum = kernel.SumOfSquares(x[:n])
	case n > 1 && incX > 0 && holdsVector(len(x), n, incX):
		for i := range n {
			sum += float64(x[i*incX]) * float64(x[i*incX])
		}
	}
	const safe = 0x1p-900 // what underflow loses is far below its last bit
	return T(math.Sqrt(sum)), sum >= safe && sum <= math.MaxFloat64
}

// Dasum returns the sum of all |x[i]|.
func (impl Implementation) Dasum(n int, x []float64, incX int) float64 {
	if isShort(n, len(x), incX) {
		return shortAsum(n, x, incX)
	}
	if isRun(n, len(x), incX) {
		return kernel.SumOfMagnitudes(x[:n])
	}
	return impl.stock.Dasum(n, x, incX)
}

// Sasum is [Implementation.Dasum] for float32.
func (impl Implementation) Sasum(n int, x []float32, incX int) float32 {
	if isShort(n, len(x), incX) {
		return shortAsum(n, x, incX)
	}
	if isRun(n, len(x), incX) {
		return kernel.SumOfMagnitudes(x[:n])
	}
	return impl.stock.Sasum(n, x, incX)
}

// Idamax returns the first index at which |x[i]| is greatest, or -1 if n is 0.
func (impl Implementation) Idamax(n int, x []float64, incX int) int {
	if isShort(n, len(x), incX) {
		return shortIamax(n, x, incX)
	}
	if isRun(n, len(x), incX) {
		return kernel.Largest(x[:n])
	}
	return impl.stock.Idamax(n, x, incX)
}

// Isamax is [Implementation.Idamax] for float32.
func (impl Implementation) Isamax(n int, x []float32, incX int) int {
	if isShort(n, len(x), incX) {
		return shortIamax(n, x, incX)
	}
	if isRun(n, len(x), incX) {
		return kernel.Largest(x[:n])
	}
	return impl.stock.Isamax(n, x, incX)
}

// Daxpy adds alpha·x to y.
func (impl Implementation) Daxpy(n int, alpha float64, x []float64, incX int, y []float64, incY int) {
	if alpha != 0 && isShort(n, len(x), incX) && isShort(n, len(y), incY) {
		shortAxpy(n, alpha, x, incX, y, incY)
	} else if alpha != 0 && n >= 2*minRun && isRun(n, len(x), incX) && isRun(n, len(y), incY) {
		kernel.AddScaled(alpha, x[:n], y)
	} else {
		impl.stock.Daxpy(n, alpha, x, incX, y, incY)
	}
}

// Saxpy is [Implementation.Daxpy] for float32.
func (impl Implementation) Saxpy(n int, alpha float32, x []float32, incX int, y []float32, incY int) {
	if alpha != 0 && isShort(n, len(x), incX) && isShort(n, len(y), incY) {
		shortAxpy(n, alpha, x, incX, y, incY)
	} else if alpha != 0 && n >= 2*minRun && isRun(n, len(x), incX) && isRun(n, len(y), incY) {
		kernel.AddScaled(alpha, x[:n], y)
	} else {
		impl.stock.Saxpy(n, alpha, x, incX, y, incY)
	}
}

// Dscal multiplies x by alpha. Zero clears it.
func (impl Implementation) Dscal(n int, alpha float64, x []float64, incX int) {
	if alpha != 0 && isShort(n, len(x), incX) {
		shortScal(n, alpha, x, incX)
	} else if isRun(n, len(x), incX) {
		kernel.Scale(alpha, x[:n])
	} else {
		impl.stock.Dscal(n, alpha, x, incX)
	}
}

// Sscal is [Implementation.Dscal] for float32.
func (impl Implementation) Sscal(n int, alpha float32, x []float32, incX int) {
	if alpha != 0 && isShort(n, len(x), incX) {
		shortScal(n, alpha, x, incX)
	} else if isRun(n, len(x), incX) {
		kernel.Scale(alpha, x[:n])
	} else {
		impl.stock.Sscal(n, alpha, x, incX)
	}
}

// Dswap exchanges x and y.
func (impl Implementation) Dswap(n int, x []float64, incX int, y []float64, incY int) {
	if isShort(n, len(x), incX) && isShort(n, len(y), incY) {
		shortSwap(n, x, incX, y, incY)
	} else if isRun(n, len(x), incX) && isRun(n, len(y), incY) {
		kernel.Swap(x[:n], y)
	} else {
		impl.stock.Dswap(n, x, incX, y, incY)
	}
}

// Sswap is [Implementation.Dswap] for float32.
func (impl Implementation) Sswap(n int, x []float32, incX int, y []float32, incY int) {
	if isShort(n, len(x), incX) && isShort(n, len(y), incY) {
		shortSwap(n, x, incX, y, incY)
	} else if isRun(n, len(x), incX) && isRun(n, len(y), incY) {
		kernel.Swap(x[:n], y)
	} else {
		impl.stock.Sswap(n, x, incX, y, incY)
	}
}

// Drot sets each pair (x[i], y[i]) to (c·x[i] + s·y[i], c·y[i] − s·x[i]).
func (impl Implementation) Drot(n int, x []float64, incX int, y []float64, incY int, c, s float64) {
	if isRun(n, len(x), incX) && isRun(n, len(y), incY) {
		kernel.Rotate(x[:n], y, c, s)
	} else {
		impl.stock.Drot(n, x, incX, y, incY, c, s)
	}
}

// Srot is [Implementation.Drot] for float32.
func (impl Implementation) Srot(n int, x []float32, incX int, y []float32, incY int, c, s float32) {
	if isRun(n, len(x), incX) && isRun(n, len(y), incY) {
		kernel.Rotate(x[:n], y, c, s)
	} else {
		impl.stock.Srot(n, x, incX, y, incY, c, s)
	}
}
