package lapack_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/mat"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/testing/testenv"
)

// routines has a letter for each argument: a flag (f), a size (n), a matrix with its stride (M), a
// vector (v), a list of pivots (p), a norm (x), and work with its length (W) or without (w).
var routines = []string{
	"Dgecon fnMxwp", "Dgeev ffnMvvMMW", "Dgelqf nnMvW", "Dgels fnnnMMW", "Dgeqrf nnMvW", "Dgesvd ffnnMvMMW",
	"Dgetrf nnMp", "Dgetri nMpW", "Dgetrs fnnMpM", "Dlange fnnMw", "Dlansy ffnMw", "Dlantr fffnnMw",
	"Dorglq nnnMvW", "Dorgqr nnnMvW", "Dormlq ffnnnMvMW", "Dormqr ffnnnMvMW", "Dpocon fnMxwp", "Dpotrf fnM",
	"Dpotri fnM", "Dpotrs fnnMM", "Dsyev ffnMvW", "Dtrcon fffnMwp", "Dtrtri ffnM", "Dtrtrs fffnnMM",
}

var flagValues = map[reflect.Type]string{
	reflect.TypeFor[blas.Transpose](): "NTC", reflect.TypeFor[blas.Uplo](): "UL", reflect.TypeFor[blas.Side](): "LR",
	reflect.TypeFor[blas.Diag](): "UN", reflect.TypeFor[lapack.MatrixNorm](): "MOIF", reflect.TypeFor[lapack.EVJob](): "VN",
	reflect.TypeFor[lapack.LeftEVJob](): "VN", reflect.TypeFor[lapack.RightEVJob](): "VN", reflect.TypeFor[lapack.SVDJob](): "ASNASNO",
}

// arguments draws those of a call on matrices of about that order, and spoils a share of them.
func arguments(r *rand.Rand, method reflect.Type, letters string, order int, spoiled float64, element func() float64) (args []reflect.Value) {
	add := func(v any) { args = append(args, reflect.ValueOf(v).Convert(method.In(len(args)))) }
	maybe := func(good int, bad ...int) int {
		if r.Float64() < spoiled {
			return bad[r.IntN(len(bad))]
		}
		return good
	}
	floats := func(n int) []float64 {
		x := make([]float64, max(n, 0))
		if spoiled == 0 && order < 100 {
			x = testenv.AtPageEdge[float64](n)
		}
		for i := range x {
			x[i] = element()
		}
		return x
	}
	for _, letter := range letters {
		switch stride := maybe(order+r.IntN(2), 0, order-1); letter {
		case 'f':
			values := flagValues[method.In(len(args))]
			add(maybe(int(values[r.IntN(len(values))]), 0))
		case 'n':
			add(maybe(order, -1, 0, order-1, order+1))
		case 'M':
			add(floats(maybe((order-1)*stride+order, 0, (order-1)*(stride+1))))
			add(stride)
		case 'v':
			add(floats(maybe(order, order-1, order+1)))
		case 'p':
			pivots := make([]int, maybe(order, order-1, order+1))
			for i := range pivots {
				pivots[i] = i
			}
			add(pivots)
		case 'x':
			add(maybe(1, 0, -1))
		default:
			length := maybe(6*order, 0, order-1, order, 3*order-2, 3*order, 4*order-1, 5*order-1)
			if add(make([]float64, length)); letter == 'W' {
				add(maybe(length, -1, -1, -2, length+1))
			}
		}
	}
	return args
}

// panicOf returns the text of a call's panic, which for a fault of the runtime's is just that.
func panicOf(method reflect.Value, args []reflect.Value) (text string) {
	defer func() {
		p := recover()
		if _, isFault := p.(runtime.Error); isFault {
			text = "fault"
		} else if p != nil {
			text = fmt.Sprint(p)
		}
	}()
	method.Call(args)
	return ""
}

func TestPanicsAreGonums(t *testing.T) {
	calls := uint64(400)
	if testing.Short() {
		calls = 20
	}
	for _, routine := range routines {
		name, letters, _ := strings.Cut(routine, " ")
		ours, theirs := reflect.ValueOf(impl).MethodByName(name), reflect.ValueOf(stock).MethodByName(name)
		for seed := range calls {
			draw := func() []reflect.Value {
				r := rand.New(rand.NewPCG(seed, 2))
				return arguments(r, ours.Type(), letters, 1+r.IntN(4), 0.15, r.NormFloat64)
			}
			// gonum's Dgeev needs a matrix even for a query, and then blames one of its own.
			got, want := panicOf(ours, draw()), panicOf(theirs, draw())
			if got != want && want != "fault" && !strings.HasSuffix(want, "length of t") {
				t.Errorf("%s, seed %d: the panic is %q, want %q", name, seed, got, want)
				break
			}
		}
	}
}

func TestOddNumbersNeitherHangNorFault(t *testing.T) {
	orders := []int{2, 3, 7, 30, 60, 130}
	if testing.Short() {
		orders = []int{3, 27}
	}
	odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, math.SmallestNonzeroFloat64, 0}
	for _, routine := range routines {
		name, letters, _ := strings.Cut(routine, " ")
		method := reflect.ValueOf(impl).MethodByName(name)
		for _, order := range orders {
			for seed := range 2 * len(odd) {
				r := rand.New(rand.NewPCG(uint64(seed), uint64(order)))
				element := func() float64 {
					if seed%2 == 0 && r.IntN(order*order/2) != 0 {
						return r.NormFloat64()
					}
					return odd[seed/2] * float64(1-2*r.IntN(2))
				}
				// gonum refuses some flags, and to scale by NaN.
				if panicOf(method, arguments(r, method.Type(), letters, order, 0, element)) == "fault" {
					t.Errorf("%s faults at order %d with %v", name, order, odd[seed/2])
				}
			}
		}
	}
}

func TestWhatIsNotFiniteFails(t *testing.T) {
	for _, n := range []int{2, 40} {
		for _, odd := range []float64{math.NaN(), math.Inf(-1)} {
			a := identity(n)
			a.Set(0, n-1, odd)
			if new(mat.EigenSym).Factorize(symmetric(a), true) || new(mat.SVD).Factorize(a, mat.SVDThin) ||
				new(mat.Eigen).Factorize(a, mat.EigenRight) || new(mat.Cholesky).Factorize(symmetric(a)) {
				t.Errorf("order %d: a matrix with %v was factored", n, odd)
			}
		}
	}
}

// results returns all that the factorizations make of one matrix.
func results(a *mat.Dense) []float64 {
	var (
		inverse, u, v, q, vectors mat.Dense
		svd                       mat.SVD
		qr                        mat.QR
		sym                       mat.EigenSym
		eigen                     mat.Eigen
		cholesky                  mat.Cholesky
		right                     mat.CDense
	)
	inverse.Inverse(a)
	svd.Factorize(a, mat.SVDThin)
	svd.UTo(&u)
	svd.VTo(&v)
	qr.Factorize(a)
	qr.QTo(&q)
	sym.Factorize(symmetric(a), true)
	sym.VectorsTo(&vectors)
	cholesky.Factorize(symmetric(product(a.T(), a)))
	eigen.Factorize(a, mat.EigenRight)
	eigen.VectorsTo(&right)
	all := slices.Concat(inverse.RawMatrix().Data, u.RawMatrix().Data, v.RawMatrix().Data, q.RawMatrix().Data, vectors.RawMatrix().Data, mat.DenseCopyOf(cholesky.RawU()).RawMatrix().Data)
	for _, z := range right.RawCMatrix().Data {
		all = append(all, real(z), imag(z))
	}
	return append(all, qr.Cond(), cholesky.Cond())
}

func TestThreadsChangeNoBit(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	defer quern.SetMaxThreads(quern.SetMaxThreads(1))
	a := random(9, 430, 430)
	want := results(a)
	for _, threads := range []int{2, 5} {
		if quern.SetMaxThreads(threads); !slices.Equal(results(a), want) {
			t.Errorf("%d threads give other bits than one", threads)
		}
	}
}

func TestManyGoroutines(t *testing.T) {
	var group sync.WaitGroup
	for _, n := range orders() {
		a := random(10, n, n)
		want := results(a)
		group.Go(func() {
			if !slices.Equal(results(a), want) {
				t.Errorf("order %d gives other bits the second time", n)
			}
		})
	}
	group.Wait()
}
