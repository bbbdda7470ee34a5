// Package blas is a BLAS for gonum, in plain Go loops that quern compiles.
//
//	blas64.Use(blas.Implementation{})
//	blas32.Use(blas.Implementation{})
//	cblas128.Use(blas.Implementation{})
//	cblas64.Use(blas.Implementation{})
//
// From then on gonum's mat and lapack packages use it. Each routine is compiled on
// its first call, may be called from many goroutines at once, and allocates nothing
// once it is warm. Arguments, their checks and the panics' texts are gonum's.
package blas

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/quern/quern/blas/internal/kernel"
)

// Implementation implements gonum's BLAS interfaces. The methods that this package
// does not declare, such as those for banded and packed matrices, are
// gonum's own.
type Implementation struct {
	stock
	// An interface calls the methods of a pointer-sized value directly. For any other
	// it calls wrappers, which copy all the arguments once more.
	_ *byte
}

type (
	stock = gonum.Implementation
	float = kernel.Float
)

var (
	_ blas.Float32    = Implementation{}
	_ blas.Float64    = Implementation{}
	_ blas.Complex64  = Implementation{}
	_ blas.Complex128 = Implementation{}
)
