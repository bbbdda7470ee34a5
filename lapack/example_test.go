package lapack_test

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/quern/quern/lapack"
)

func ExampleUse() {
	lapack.Use()

	var eigen mat.EigenSym
	ok := eigen.Factorize(mat.NewSymDense(3, []float64{
		2, 1, 0,
		1, 2, 1,
		0, 1, 2,
	}), true)
	fmt.Printf("%v %.4f\n", ok, eigen.Values(nil))
	// Output: true [0.5858 2.0000 3.4142]
}
