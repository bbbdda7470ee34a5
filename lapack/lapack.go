// Package lapack is a LAPACK for gonum, in plain Go loops that quern compiles.
//
//	lapack.Use()
//
// From then on gonum's mat package factors, solves and finds eigenvalues and singular
// values with it. Arguments, their checks and the panics are gonum's. The routines may be
// called from many goroutines at once, and the number of threads never changes a result.
//
// The routines take their scratch memory from a pool. They check work and lwork, but a
// longer workspace gains nothing, so a query asks for little.
package lapack

import (
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/cblas128"
	"gonum.org/v1/gonum/blas/cblas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/quern/quern/blas"
)

// Implementation implements gonum's LAPACK interface. The methods that this package does
// not declare, such as those for banded matrices, are gonum's own.
type Implementation struct {
	stock
	_ *byte // so that an interface calls the methods directly, without wrappers
}

var _ lapack.Float64 = Implementation{}

// stock also gets every call with bad arguments, for its panics, or with empty matrices.
type stock = gonum.Implementation

// ours is the BLAS that this package calls, whichever one gonum uses.
var ours blas.Implementation

// Use makes gonum run on this package and on package blas, for real and complex numbers
// of both precisions. As with gonum's own Use functions, call it before other goroutines
// use gonum.
func Use() {
	blas32.Use(ours)
	blas64.Use(ours)
	cblas64.Use(ours)
	cblas128.Use(ours)
	lapack64.Use(Implementation{})
}
