package blas_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	gonum "gonum.org/v1/gonum/blas"
)

// properties has a random call of each routine, with the result by its definition.
// The largest sizes are past every tile, block and threshold for threads.
var properties = map[string]struct {
	largest int
	try     func(*trial)
}{
	"gemm":  {400, tryGemm},
	"thin":  {300, tryThinGemm},
	"symm":  {400, trySymm},
	"syrk":  {300, trySyrk},
	"trmm":  {300, tryTrmmAndTrsm},
	"gemv":  {900, tryGemvAndGer},
	"symv":  {500, trySymvAndSyr},
	"trmv":  {400, tryTrmvAndTrsv},
	"level": {3000, tryLevel1},
}

func TestRandomCalls(t *testing.T) {
	for name, property := range properties {
		t.Run(name, func(t *testing.T) {
			trials, largest, prefixes := 64, property.largest, []string{"S", "D"}
			if testing.Short() {
				trials, largest, prefixes = 3, 40, prefixes[:1]
			}
			for seed := range trials {
				property.try(&trial{t, rand.New(rand.NewPCG(uint64(seed), 1)), prefixes[seed%len(prefixes)], largest, 20 * (seed / 2 % 2)})
			}
		})
	}
}

func tryGemm(t *trial) { tryProduct(t, t.size(), t.size(), t.size()) }

// tryThinGemm has few results and long sums, for which there are several kinds of loops.
func tryThinGemm(t *trial) {
	for range 6 {
		few := func() int { return 1 + t.IntN(pick(t, 2, 8, 20, 70)) }
		tryProduct(t, few(), few(), 30+t.IntN(t.largest))
	}
}

func tryProduct(t *trial, m, n, k int) {
	tA, tB, alpha, beta := t.transposition(), t.transposition(), t.factor(), t.factor()
	a, b, c := t.random(m, k), t.random(k, n), t.random(m, n)
	t.call("gemm", tA, tB, m, n, k, alpha, t.inputMatrix(a.op(tA).unreadIfZero(alpha)), t.inputMatrix(b.op(tB)),
		beta, t.matrix(c.unreadIfZero(beta), combine(alpha, a.times(b), beta, c)))
}

func order(s gonum.Side, m, n int) int {
	if s == gonum.Left {
		return m
	}
	return n
}

func trySymm(t *trial) {
	s, ul, m, n, alpha, beta := t.side(), t.uplo(), t.size(), t.size(), t.factor(), t.factor()
	a, b, c := t.symmetric(order(s, m, n)), t.random(m, n), t.random(m, n)
	t.call("symm", s, ul, m, n, alpha, t.inputMatrix(a.triangle(ul).unreadIfZero(alpha)), t.inputMatrix(b),
		beta, t.matrix(c.unreadIfZero(beta), combine(alpha, a.from(s, b), beta, c)))
}

// updatedTriangle is a matrix of which one triangle changes. The other holds numbers,
// since a stray sum would leave a NaN as it was.
func (t *trial) updatedTriangle(ul gonum.Uplo, alpha float64, term dense, beta float64) operand {
	c := t.random(term.rows, term.rows)
	outside := func(inside dense) dense {
		return tabulate(c.rows, c.rows, func(i, j int) float64 {
			if i == j || (j > i) == (ul == gonum.Upper) {
				return inside.at(i, j)
			}
			return c.at(i, j)
		})
	}
	return t.matrix(outside(c.unreadIfZero(beta)), outside(combine(alpha, term, beta, c)))
}

func trySyrk(t *trial) {
	ul, tA, n, k, alpha, beta := t.uplo(), t.transposition(), t.size(), t.size(), t.factor(), t.factor()
	a, b := t.random(n, k), t.random(n, k)
	stored, ab := t.inputMatrix(a.op(tA).unreadIfZero(alpha)), a.times(b.transpose())
	t.call("syrk", ul, tA, n, k, alpha, stored, beta, t.updatedTriangle(ul, alpha, a.times(a.transpose()), beta))
	t.call("syr2k", ul, tA, n, k, alpha, stored, t.inputMatrix(b.op(tA)), beta, t.updatedTriangle(ul, alpha, combine(1, ab, 1, ab.transpose()), beta))
}

func tryTrmmAndTrsm(t *trial) {
	s, tA, m, n, alpha := t.side(), t.transposition(), t.size(), t.size(), t.factor()
	ul, d, a, stored := t.triangular(order(s, m, n))
	x := t.random(m, n)
	b := a.op(tA).from(s, x)
	t.call("trmm", s, ul, tA, d, m, n, alpha, t.inputMatrix(stored), t.matrix(x.unreadIfZero(alpha), combine(alpha, b, 0, b)))
	t.call("trsm", s, ul, tA, d, m, n, alpha, t.inputMatrix(stored), t.matrix(b.unreadIfZero(alpha), combine(alpha, x, 0, x)))
}

func tryGemvAndGer(t *trial) {
	tA, m, n, alpha, beta := t.transposition(), t.size(), t.size(), t.factor(), t.factor()
	a := t.random(m, n)
	op := a.op(tA)
	x, y := t.random(op.columns, 1), t.random(op.rows, 1)
	t.call("gemv", tA, m, n, alpha, t.inputMatrix(a.unreadIfZero(alpha)), t.inputVector(x),
		beta, t.vector(y.unreadIfZero(beta), combine(alpha, op.times(x), beta, y)))
	x, y = t.random(m, 1), t.random(n, 1)
	t.call("ger", m, n, alpha, t.inputVector(x.unreadIfZero(alpha)), t.inputVector(y), t.matrix(a, combine(alpha, x.times(y.transpose()), 1, a)))
}

func trySymvAndSyr(t *trial) {
	ul, n, alpha, beta := t.uplo(), t.size(), t.factor(), t.factor()
	a, x, y := t.symmetric(n), t.random(n, 1), t.random(n, 1)
	xy := x.times(y.transpose())
	t.call("symv", ul, n, alpha, t.inputMatrix(a.triangle(ul).unreadIfZero(alpha)), t.inputVector(x),
		beta, t.vector(y.unreadIfZero(beta), combine(alpha, a.times(x), beta, y)))
	t.call("syr", ul, n, alpha, t.inputVector(x), t.updatedTriangle(ul, alpha, x.times(x.transpose()), 1))
	t.call("syr2", ul, n, alpha, t.inputVector(x), t.inputVector(y), t.updatedTriangle(ul, alpha, combine(1, xy, 1, xy.transpose()), 1))
}

func tryTrmvAndTrsv(t *trial) {
	tA, n := t.transposition(), t.size()
	ul, d, a, stored := t.triangular(n)
	x := t.random(n, 1)
	b := a.op(tA).times(x)
	t.call("trmv", ul, tA, d, n, t.inputMatrix(stored), t.vector(x, b))
	t.call("trsv", ul, tA, d, n, t.inputMatrix(stored), t.vector(b, x))
}

func tryLevel1(t *trial) {
	n, alpha := t.size(), t.factor()
	x, y := t.random(n, 1), t.random(n, 1)
	x.data[t.IntN(n)] = pick(t, 1.0, 5, -5)
	t.call("axpy", n, alpha, t.inputVector(x.unreadIfZero(alpha)), t.vector(y, combine(alpha, x, 1, y)))
	t.call("swap", n, t.vector(x, y), t.vector(y, x))
	t.call("rot", n, t.vector(x, combine(2, x, alpha, y)), t.vector(y, combine(-alpha, x, 2, y)), 2.0, alpha)

	// The routines of one vector take positive increments only.
	inc := pick(t, 1, 1, 2)
	t.call("scal", n, alpha, operand{x.unreadIfZero(alpha), combine(alpha, x, 0, x), inc})
	magnitudes := tabulate(1, n, func(_, i int) float64 { return math.Abs(x.data[i]) })
	ones := tabulate(n, 1, func(int, int) float64 { return 1 })
	returns := func(want, tolerance float64, name string, args ...any) {
		if got := t.call(name, args...); !(math.Abs(got-want) <= tolerance*want || got == want) {
			t.Fatalf("%s%s of %d elements is %v, want %v", t.prefix, name, n, got, want)
		}
	}
	returns(x.transpose().times(y).at(0, 0), 0, "dot", n, t.inputVector(x), t.inputVector(y))
	returns(magnitudes.times(ones).at(0, 0), 0, "asum", n, operand{x, x, inc})
	returns(float64(slices.Index(magnitudes.data, slices.Max(magnitudes.data))), 0, "amax", n, operand{x, x, inc})
	returns(math.Sqrt(x.transpose().times(x).at(0, 0)), 1e-4, "nrm2", n, operand{x, x, inc})
}
