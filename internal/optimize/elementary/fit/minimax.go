package main

import (
	"math"

	"github.com/quern/quern/internal/base/precise"
	"github.com/quern/quern/internal/base/round"
)

const (
	gridPoints = 160 // even, so that none is the middle of a symmetric interval
	rounds     = 30
)

// A sample is a point that the polynomial should pass near.
type sample struct {
	at, want precise.Real
	weight   float64 // turns an error here into the function's relative error
	emphasis float64
}

// minimax returns the coefficients, from the constant up, that make the greatest
// weighted error about as small as it can be, and that error. It rounds one
// coefficient at a time and lets the later ones make up for it.
func minimax(p polynomial) (coefficients []float64, worst float64) {
	samples := make([]sample, gridPoints)
	for i := range samples {
		node := (1 - math.Cos(math.Pi*(float64(i)+0.5)/gridPoints)) / 2
		at := precise.Of(round.Single.Widen(round.Single.Round(p.from + (p.to-p.from)*node)))
		want, weight := p.target(at)
		samples[i] = sample{at, want, math.Abs(weight.Nearest()), 1}
	}
	for left := p.terms; left > 0; left-- {
		c := p.format.Widen(p.format.Round(lawson(samples, left)[0].Nearest()))
		coefficients = append(coefficients, c)
		for i, s := range samples {
			samples[i].want = s.want.Sub(precise.Of(c)).Div(s.at)
			samples[i].weight *= math.Abs(s.at.Nearest())
		}
	}
	for _, s := range samples {
		worst = max(worst, s.miss(nil))
	}
	return coefficients, worst
}

func (s sample) miss(coefficients []precise.Real) float64 {
	got := precise.Of(0)
	for i := len(coefficients) - 1; i >= 0; i-- {
		got = got.Mul(s.at).Add(coefficients[i])
	}
	return math.Abs(got.Sub(s.want).Nearest()) * s.weight
}

// lawson repeats a least-squares fit, each time stressing the samples that the
// last one missed most. That tends to the minimax polynomial.
func lawson(samples []sample, terms int) (coefficients []precise.Real) {
	for range rounds {
		coefficients = leastSquares(samples, terms)
		total := 0.0
		for i, s := range samples {
			samples[i].emphasis *= s.miss(coefficients)
			total += samples[i].emphasis
		}
		for i := range samples {
			samples[i].emphasis = max(samples[i].emphasis/total, 1e-6)
		}
	}
	return coefficients
}

func leastSquares(samples []sample, terms int) []precise.Real {
	moments, right := zeros(2*terms-1), zeros(terms)
	for _, s := range samples {
		power := precise.Of(s.emphasis * s.weight * s.weight)
		for k := range moments {
			moments[k] = moments[k].Add(power)
			if k < terms {
				right[k] = right[k].Add(power.Mul(s.want))
			}
			power = power.Mul(s.at)
		}
	}
	rows := make([][]precise.Real, terms)
	for i := range rows {
		rows[i] = append(moments[i:i+terms:i+terms], right[i])
	}
	return solve(rows)
}

// solve eliminates without pivoting, which a positive definite system allows.
// Each row ends in its right-hand side.
func solve(rows [][]precise.Real) []precise.Real {
	for i, pivot := range rows {
		for j, row := range rows {
			if j != i {
				factor := row[i].Div(pivot[i])
				for k := i; k < len(row); k++ {
					row[k] = row[k].Sub(factor.Mul(pivot[k]))
				}
			}
		}
	}
	solution := make([]precise.Real, len(rows))
	for i, row := range rows {
		solution[i] = row[len(rows)].Div(row[i])
	}
	return solution
}

func zeros(n int) []precise.Real {
	all := make([]precise.Real, n)
	for i := range all {
		all[i] = precise.Of(0)
	}
	return all
}
