// Gonum finds the principal components of some data twice: on gonum alone, then on quern.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/quern/quern/lapack"
)

func main() {
	// A few hidden causes drive many noisy measurements.
	const samples, measurements, causes = 2000, 500, 5
	var data mat.Dense
	data.Mul(random(samples, causes), random(causes, measurements))
	data.Add(&data, random(samples, measurements))

	analyze("before", &data, causes)
	lapack.Use() // the only change
	analyze("after, with compiling", &data, causes)
	analyze("after", &data, causes)
}

func analyze(label string, data *mat.Dense, components int) {
	start := time.Now()
	var pca stat.PC
	if !pca.PrincipalComponents(data, nil) {
		log.Fatal("the analysis failed")
	}
	took := time.Since(start)

	variances := pca.VarsTo(nil)
	share := floats.Sum(variances[:components]) / floats.Sum(variances)
	fmt.Printf("%-22s %4d ms, %d components explain %.6f of the variance\n", label, took.Milliseconds(), components, share)
}

func random(rows, columns int) *mat.Dense {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(int, int, float64) float64 { return rand.NormFloat64() }, m)
	return m
}
