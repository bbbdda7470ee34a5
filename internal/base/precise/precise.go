// Package precise computes with math/big, to far more bits than float64 has. It is
// what polynomials are fitted to, and what rounding is tested against.
package precise

import (
	"math"
	"math/big"
	"sync"

	"github.com/quern/quern/internal/base/round"
)

const (
	precision = 320
	// longPrecision leaves enough bits after reducing the largest float64 by π.
	longPrecision = 1024 + precision
)

// A Real is a number that is never changed. An operation's result is as precise
// as the more precise operand.
type Real struct{ *big.Float }

// Of returns x, which must not be a NaN.
func Of(x float64) Real { return Real{big.NewFloat(x).SetPrec(precision)} }

// Add returns x + y.
func (x Real) Add(y Real) Real { return Real{new(big.Float).Add(x.Float, y.Float)} }

// Sub returns x - y.
func (x Real) Sub(y Real) Real { return Real{new(big.Float).Sub(x.Float, y.Float)} }

// Mul returns x * y.
func (x Real) Mul(y Real) Real { return Real{new(big.Float).Mul(x.Float, y.Float)} }

// Div returns x / y.
func (x Real) Div(y Real) Real { return Real{new(big.Float).Quo(x.Float, y.Float)} }

// Sqrt returns the square root of x.
func (x Real) Sqrt() Real { return Real{new(big.Float).Sqrt(x.Float)} }

// Scale returns x * 2**n.
func (x Real) Scale(n int) Real { return Real{new(big.Float).SetMantExp(x.Float, n)} }

// Trunc returns the integer part of x.
func (x Real) Trunc() Real {
	n, _ := x.Int(nil)
	return Real{new(big.Float).SetPrec(x.Prec()).SetInt(n)}
}

// Nearest returns the float64 that is nearest to x.
func (x Real) Nearest() float64 {
	nearest, _ := x.Float64()
	return nearest
}

// LastPlace returns the exponent of the last bit that x would have in a format.
func (x Real) LastPlace(f round.Format) int {
	return max(x.MantExp(nil)-1, 1-f.Bias()) - f.Fraction()
}

// NearestIn returns the value of a format narrower than float64 that is nearest to x,
// with ties to even.
func (x Real) NearestIn(f round.Format) float64 {
	last := x.LastPlace(f)
	shifter := Of(0x1.8p52)
	sum := new(big.Float).SetPrec(53).Add(x.Scale(-last).Float, shifter.Float)
	nearest := math.Abs(Real{sum}.Sub(shifter).Scale(last).Nearest())
	if nearest >= math.Ldexp(2, f.Bias()) {
		nearest = math.Inf(1)
	}
	return math.Copysign(nearest, x.Nearest())
}

// series sums first and the terms after it, where term k is term k-1 times
// ratio(k), until they no longer count.
func series(first Real, ratio func(k float64) Real) Real {
	sum, term := first, first
	for k := 1.0; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-int(sum.Prec()); k++ {
		term = term.Mul(ratio(k))
		sum = sum.Add(term)
	}
	return sum
}

// oddPowers returns x + x·z/3 + x·z²/5 + ...: atanh x for z = x², atan x for z = -x².
func oddPowers(x, z Real) Real {
	return series(x, func(k float64) Real { return z.Mul(Of(2*k - 1)).Div(Of(2*k + 1)) })
}

// Pi returns π, by Machin's formula.
var Pi = sync.OnceValue(func() Real {
	arccot := func(n float64) Real {
		x := Real{big.NewFloat(1).SetPrec(longPrecision)}.Div(Of(n))
		return oddPowers(x, x.Div(Of(-n)))
	}
	return arccot(5).Scale(4).Sub(arccot(239).Scale(2))
})

// Ln2 returns the natural logarithm of 2.
var Ln2 = sync.OnceValue(func() Real { return logNearOne(Of(2)) })

func logNearOne(x Real) Real {
	s := x.Sub(Of(1)).Div(x.Add(Of(1)))
	return oddPowers(s, s.Mul(s)).Scale(1)
}

// Log returns the natural logarithm of a positive x.
func Log(x Real) Real {
	k := x.Mul(Of(0.75)).MantExp(nil)
	return logNearOne(x.Scale(-k)).Add(Ln2().Mul(Of(float64(k))))
}

// Log2 returns the binary logarithm of a positive x.
func Log2(x Real) Real { return Log(x).Div(Ln2()) }

// Exp returns e**x.
func Exp(x Real) Real {
	n := x.Div(Ln2()).Trunc()
	r := x.Sub(n.Mul(Ln2()))
	return series(Of(1), func(k float64) Real { return r.Div(Of(k)) }).Scale(int(n.Nearest()))
}

// Exp2 returns 2**x.
func Exp2(x Real) Real { return Exp(x.Mul(Ln2())) }

// Pow returns x**y for a positive x.
func Pow(x, y Real) Real { return Exp(y.Mul(Log(x))) }

// Tanh returns the hyperbolic tangent of x.
func Tanh(x Real) Real {
	sinh := series(x, func(k float64) Real { return x.Mul(x).Div(Of(2 * k * (2*k + 1))) })
	return sinh.Div(sinh.Mul(sinh).Add(Of(1)).Sqrt())
}

// Erf returns the error function of x.
func Erf(x Real) Real {
	z := x.Mul(x)
	sum := series(x, func(k float64) Real { return z.Div(Of(k + 0.5)) })
	return sum.Scale(1).Div(Exp(z)).Div(Pi().Sqrt())
}

// Sin returns the sine of x.
func Sin(x Real) Real {
	turn := Pi().Scale(1)
	r := x.Sub(x.Div(turn).Trunc().Mul(turn))
	r.SetPrec(precision)
	return series(r, func(k float64) Real { return r.Mul(r).Div(Of(-2 * k * (2*k + 1))) })
}

// Cos returns the cosine of x.
func Cos(x Real) Real { return Sin(x.Add(Pi().Scale(-1))) }
