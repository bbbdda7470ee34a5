package suite

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/quern/quern/bench"
)

// expected is a product worked out in float64, and what bounds its error.
type expected struct {
	Shape
	c                  []float64
	rowNorms, colNorms []float64 // of a and of b
}

func expect[T float](s Shape, a, b []T) *expected {
	e := &expected{Shape: s, c: make([]float64, s.M*s.N), rowNorms: make([]float64, s.M), colNorms: make([]float64, s.N)}
	wideA, wideB := widen(a), widen(b)
	impl := gonum.Implementation{}
	impl.Dgemm(blas.NoTrans, blas.NoTrans, s.M, s.N, s.K, 1, wideA, s.K, wideB, s.N, 0, e.c, s.N)
	for i := range e.rowNorms {
		e.rowNorms[i] = impl.Dnrm2(s.K, wideA[i*s.K:], 1)
	}
	for j := range e.colNorms {
		e.colNorms[j] = impl.Dnrm2(s.K, wideB[j:], s.N)
	}
	return e
}

func widen[T bench.Number](s []T) []float64 {
	wide := make([]float64, len(s))
	for i, v := range s {
		wide[i] = float64(v)
	}
	return wide
}

// checkRows checks every element of the product's leading rows. In any order,
// a sum of k products errs by at most k·u·Σ|a·b|, where u is half the gap above
// 1, and the norms' product bounds that Σ. The tolerance is twice that, since
// the expected value errs too, plus what underflow can lose.
func checkRows[T float](e *expected, c []T) error {
	gap, smallest, largest := 0x1p-52, 0x1p-1022, math.MaxFloat64
	if _, narrow := any(c).([]float32); narrow {
		gap, smallest, largest = 0x1p-23, 0x1p-126, math.MaxFloat32
	}
	k := float64(e.K)
	for i := range len(c) / e.N {
		for j, colNorm := range e.colNorms {
			got, want, bound := float64(c[i*e.N+j]), e.c[i*e.N+j], e.rowNorms[i]*colNorm
			if bound > largest {
				return fmt.Errorf("c[%d,%d] may overflow %T, so it cannot be checked: %w", i, j, c[0], errors.ErrUnsupported)
			}
			if !(math.Abs(got-want) <= k*(gap*bound+smallest)) {
				return fmt.Errorf("c[%d,%d] is %v, and in float64 it is %v", i, j, c[i*e.N+j], want)
			}
		}
	}
	return nil
}
