package blas

import "math"

// gonum's LAPACK makes hundreds of calls on a few elements each, often far apart. Those take
// less time here, in plain Go, than it takes to gather them and enter a kernel. Increments are
// positive in this file.

// The most elements of a vector, and the largest orders of a triangle, that suit these loops.
const (
	shortVector   = 8
	shortTriangle = 12
	shortSolve    = 20
	shortProduct  = 5 // with a matrix as large
)

func isShort(n, length, inc int) bool {
	return uint(n-1) < shortVector && inc > 0 && length > (n-1)*inc
}

func shortDot[T float](n int, x []T, incX int, y []T, incY int) (sum T) {
	if incX|incY == 1 {
		y = y[:n]
		for i, v := range x[:n] {
			sum += v * y[i]
		}
		return sum
	}
	for i := range n {
		sum += x[i*incX] * y[i*incY]
	}
	return sum
}

func shortAxpy[T float](n int, alpha T, x []T, incX int, y []T, incY int) {
	if incX|incY == 1 {
		y = y[:n]
		for i, v := range x[:n] {
			y[i] += alpha * v
		}
		return
	}
	for i := range n {
		y[i*incY] += alpha * x[i*incX]
	}
}

func shortScal[T float](n int, alpha T, x []T, incX int) {
	for i := range n {
		x[i*incX] *= alpha
	}
}

func shortSwap[T float](n int, x []T, incX int, y []T, incY int) {
	for i := range n {
		x[i*incX], y[i*incY] = y[i*incY], x[i*incX]
	}
}

func shortAsum[T float](n int, x []T, incX int) (sum T) {
	for i := range n {
		sum += T(math.Abs(float64(x[i*incX])))
	}
	return sum
}

func shortIamax[T float](n int, x []T, incX int) (at int) {
	most := math.Abs(float64(x[0]))
	for i := 1; i < n; i++ {
		if v := math.Abs(float64(x[i*incX])); v > most {
			most, at = v, i
		}
	}
	return at
}

// blend sets *y to sum + beta·*y, and does not read it if beta is zero.
func blend[T float](y *T, sum, beta T) {
	if beta != 0 {
		sum += beta * *y
	}
	*y = sum
}

// reach returns the columns that row i of a triangle has besides the diagonal.
func reach(upper bool, i, n int) (from, to int) {
	if upper {
		return i + 1, n
	}
	return 0, i
}

func shortSymv[T float](upper bool, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) {
	// In this order, each element of y is set before any is added to it.
	for step := range n {
		i := step
		if upper {
			i = n - 1 - step
		}
		row := a[i*lda:]
		scaled, sum := alpha*x[i*incX], row[i]*x[i*incX]
		for j, to := reach(upper, i, n); j < to; j++ {
			sum += row[j] * x[j*incX]
			y[j*incY] += scaled * row[j]
		}
		blend(&y[i*incY], alpha*sum, beta)
	}
}

func shortSyr[T float](below, above, n int, alpha T, x []T, incX int, a []T, lda int) {
	for i := range n {
		from, to := max(0, i-below), min(n, i+above+1)
		shortAxpy(to-from, alpha*x[i*incX], x[from*incX:], incX, a[i*lda+from:], 1)
	}
}

func shortSyr2[T float](below, above, n int, alpha T, x []T, incX int, y []T, incY int, a []T, lda int) {
	for i := range n {
		u, w, row := alpha*x[i*incX], alpha*y[i*incY], a[i*lda:][:min(n, i+above+1)]
		for j := max(0, i-below); j < len(row); j++ {
			row[j] += u*y[j*incY] + w*x[j*incX]
		}
	}
}

// applyShort is [triangle.apply] for one vector. It takes the distances between neighbours
// down the columns and along the rows of a.
func (t triangle[T]) applyShort(n int, a []T, down, along int, x []T, incX int) {
	i, step := 0, 1
	if t.upper == (t.action == solving) {
		i, step = n-1, -1
	}
	for ; uint(i) < uint(n); i += step {
		var sum T
		// A solve has just found the nearest element, so that comes last.
		if t.upper {
			for j := n - 1; j > i; j-- {
				sum += a[i*down+j*along] * x[j*incX]
			}
		} else {
			for j := range i {
				sum += a[i*down+j*along] * x[j*incX]
			}
		}
		switch v := &x[i*incX]; {
		case t.action == solving && t.unit:
			*v -= sum
		case t.action == solving:
			*v = (*v - sum) / a[i*(down+along)]
		case t.unit:
			*v += sum
		default:
			*v = *v*a[i*(down+along)] + sum
		}
	}
}
