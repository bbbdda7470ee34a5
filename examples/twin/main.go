// Twin times a plain matrix product against the twin that "quern gen" makes of it.
package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/quern/quern"
)

//go:generate go run github.com/quern/quern/tool/quern gen

// matMul sets the m×n matrix c to the product of a and b.
//
//quern:kernel MatMul
func matMul(m, n, k int, a, b, c []float32) {
	for i := range m {
		for j := range n {
			var s float32
			for p := range k {
				s += a[i*k+p] * b[p*n+j]
			}
			c[i*n+j] = s
		}
	}
}

func main() {
	const n = 1000
	a, b := slices.Repeat([]float32{2}, n*n), slices.Repeat([]float32{3}, n*n)
	measure := func(name string, product func(m, n, k int, a, b, c []float32)) {
		c := make([]float32, n*n)
		start := time.Now()
		product(n, n, n, a, b, c)
		fmt.Printf("%-17s %12v  c[0] = %v\n", name, time.Since(start).Round(time.Microsecond), c[0])
	}
	isa, why := quern.Backend()
	fmt.Printf("%d×%d product; instruction set %s (%s)\n", n, n, isa, why)
	measure("plain Go", matMul)
	measure("twin, first call", MatMul)
	measure("twin", MatMul)
}
