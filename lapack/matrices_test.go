package lapack_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

const eps = 0x1p-52

// An entry gives the elements of a matrix.
type entry func(i, j int) float64

func build(m, n int, at entry) *mat.Dense {
	a := mat.NewDense(m, n, nil)
	a.Apply(func(i, j int, _ float64) float64 { return at(i, j) }, a)
	return a
}

func random(seed, m, n int) *mat.Dense {
	r := rand.New(rand.NewPCG(uint64(seed), uint64(m*n)))
	return build(m, n, func(int, int) float64 { return r.NormFloat64() })
}

func identity(n int) *mat.Dense { return banded(n, n, constant(1), constant(0), constant(0)) }

func constant(v float64) func(int) float64 { return func(int) float64 { return v } }

func banded(m, n int, diagonal, above, below func(i int) float64) *mat.Dense {
	return build(m, n, func(i, j int) float64 {
		switch j - i {
		case 0:
			return diagonal(i)
		case 1:
			return above(i)
		case -1:
			return below(j)
		}
		return 0
	})
}

func product(factors ...mat.Matrix) *mat.Dense {
	p := mat.DenseCopyOf(factors[0])
	for _, f := range factors[1:] {
		next := new(mat.Dense)
		next.Mul(p, f)
		p = next
	}
	return p
}

// mixed returns a dense matrix with those singular values. If it is square it is symmetric.
func mixed(m, n int, value func(i int) float64) *mat.Dense {
	a := banded(m, n, value, constant(0), constant(0))
	for seed := range 3 {
		u, v := random(seed, m, 1), random(seed, n, 1)
		u.Scale(math.Sqrt2/u.Norm(2), u)
		v.Scale(math.Sqrt2/v.Norm(2), v)
		a.Sub(a, product(u, product(u.T(), a)))
		a.Sub(a, product(a, v, v.T()))
	}
	return a
}

func scaled(a *mat.Dense, by entry) *mat.Dense {
	a.Apply(func(i, j int, v float64) float64 { return v * by(i, j) }, a)
	return a
}

// fall goes from 1 down to 10^−decades as i goes from 0 to n.
func fall(decades float64, i, n int) float64 { return math.Pow(10, -decades*float64(i)/float64(n)) }

func wilkinson(m, n, period int, glue float64) *mat.Dense {
	link := func(i int) float64 {
		if (i+1)%period == 0 {
			return glue
		}
		return 1
	}
	return banded(m, n, func(i int) float64 { return math.Abs(float64(i%period - period/2)) }, link, link)
}

// kinds are the matrices on which factorizations are known to go wrong.
var kinds = []struct {
	name string
	make func(m, n int) *mat.Dense
}{
	{"random", func(m, n int) *mat.Dense { return random(1, m, n) }},
	{"rank three", func(m, n int) *mat.Dense { return product(random(1, m, 3), random(1, n, 3).T()) }},
	{"graded", func(m, n int) *mat.Dense {
		return scaled(random(2, m, n), func(i, j int) float64 { return fall(20, i, m) * fall(20, j, n) })
	}},
	{"glued", func(m, n int) *mat.Dense { return wilkinson(m, n, 21, 1e-9) }},
	{"huge", func(m, n int) *mat.Dense { return scaled(random(3, m, n), func(int, int) float64 { return 1e290 }) }},
	{"tiny", func(m, n int) *mat.Dense { return scaled(random(4, m, n), func(int, int) float64 { return 1e-290 }) }},
	{"graded upward", func(m, n int) *mat.Dense {
		return scaled(random(2, m, n), func(i, j int) float64 { return fall(150, m-i, m) * fall(150, n-j, n) })
	}},
	{"zero", func(m, n int) *mat.Dense { return mat.NewDense(m, n, nil) }},
	{"ones", func(m, n int) *mat.Dense { return build(m, n, func(int, int) float64 { return 1 }) }},
	{"diagonal", func(m, n int) *mat.Dense {
		return banded(m, n, func(i int) float64 { return float64(i%5 - 2) }, constant(0), constant(0))
	}},
	{"Wilkinson", func(m, n int) *mat.Dense { return wilkinson(m, n, min(m, n)|1, 1) }},
	{"second difference", func(m, n int) *mat.Dense { return banded(m, n, constant(2), constant(-1), constant(-1)) }},
	{"Clement", func(m, n int) *mat.Dense {
		link := func(i int) float64 { return math.Sqrt(float64((i + 1) * (max(m, n) - 1 - i))) }
		return banded(m, n, constant(0), link, link)
	}},
	{"Jordan", func(m, n int) *mat.Dense { return banded(m, n, constant(0), constant(1), constant(0)) }},
	{"cycle", func(m, n int) *mat.Dense {
		return build(m, n, func(i, j int) float64 { return float64(1 - min(1, (i+n-1-j)%n)) })
	}},
	{"Grcar", func(m, n int) *mat.Dense {
		return build(m, n, func(i, j int) float64 { return map[int]float64{-1: -1, 0: 1, 1: 1, 2: 1, 3: 1}[j-i] })
	}},
	{"Hilbert", func(m, n int) *mat.Dense { return build(m, n, func(i, j int) float64 { return 1 / float64(i+j+1) }) }},
	{"repeated", func(m, n int) *mat.Dense { return mixed(m, n, func(i int) float64 { return float64(1 + i%3) }) }},
	{"clustered", func(m, n int) *mat.Dense { return mixed(m, n, func(i int) float64 { return 1 + float64(i)*30*eps }) }},
	{"geometric", func(m, n int) *mat.Dense { return mixed(m, n, func(i int) float64 { return fall(16, i, n) }) }},
	{"block triangular", func(m, n int) *mat.Dense {
		return scaled(random(5, m, n), func(i, j int) float64 {
			if i > j && (j < 2 || i >= m-2 || j < n/2 && i >= n/2) {
				return 0
			}
			return 1
		})
	}},
}

// orders lie on both sides of the sizes at which the algorithms change.
func orders() []int {
	switch {
	case testing.Short():
		return []int{1, 3, 9, 67}
	case *long:
		return []int{4, 6, 7, 12, 16, 20, 24, 31, 40, 48, 64, 65, 97, 128, 256, 421, 640}
	}
	return []int{1, 2, 3, 5, 8, 17, 32, 33, 41, 49, 66, 135}
}

// onAllKinds checks each kind of matrix at each order, in the shapes that it gives.
func onAllKinds(t *testing.T, check func(*testing.T, *mat.Dense), shapes ...func(n int) (rows, columns int)) {
	staysFast(t)
	some := kinds
	if testing.Short() {
		some = kinds[:4]
	}
	for _, kind := range some {
		for _, order := range orders() {
			for _, shape := range shapes {
				m, n := shape(order)
				t.Run(fmt.Sprintf("%s/%dx%d", kind.name, m, n), func(t *testing.T) { check(t, kind.make(m, n)) })
			}
		}
	}
}

func squares(n int) (int, int)  { return n, n }
func tall(n int) (int, int)     { return n + n/3 + 1, n }
func wide(n int) (int, int)     { return n, n + n/3 + 1 }
func veryTall(n int) (int, int) { return 2*n + 1, n/2 + 1 }
func veryWide(n int) (int, int) { return n/2 + 1, 2*n + 1 }

// symmetric mirrors the upper triangle.
func symmetric(a *mat.Dense) *mat.SymDense {
	n, _ := a.Dims()
	return mat.NewSymDense(n, build(n, n, func(i, j int) float64 { return a.At(min(i, j), max(i, j)) }).RawMatrix().Data)
}

// near requires two matrices to differ, in the 1-norm, by a few roundings of size for each row or column.
func near(t *testing.T, what string, got, want mat.Matrix, size float64) {
	t.Helper()
	var difference mat.Dense
	difference.Sub(got, want)
	m, n := difference.Dims()
	if norm := difference.Norm(1); !(norm <= 10*eps*float64(max(m, n, 4))*size) {
		t.Errorf("%s is off by %.3g roundings for each row", what, norm/size/eps/float64(max(m, n, 4)))
	}
}

func orthonormal(t *testing.T, what string, q *mat.Dense) {
	t.Helper()
	m, n := q.Dims()
	near(t, what+"ᵀ·"+what, product(q.T(), q), identity(n), float64(m)/float64(n))
}
