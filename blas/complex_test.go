package blas_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/blas/testblas"
)

func TestGonumComplexBLAS(t *testing.T) {
	skipIfShort(t)
	testblas.DzasumTest(t, impl)
	testblas.Dznrm2Test(t, impl)
	testblas.ZaxpyTest(t, impl)
	testblas.ZdotcTest(t, impl)
	testblas.ZdotuTest(t, impl)
	testblas.ZdscalTest(t, impl)
	testblas.ZscalTest(t, impl)
	testblas.ZswapTest(t, impl)

	testblas.ZgemvTest(t, impl)
	testblas.ZgercTest(t, impl)
	testblas.ZgeruTest(t, impl)
	testblas.ZhemvTest(t, impl)
	testblas.ZherTest(t, impl)
	testblas.Zher2Test(t, impl)
	testblas.ZtrmvTest(t, impl)
	testblas.ZtrsvTest(t, impl)

	testblas.ZgemmTest(t, impl)
	testblas.ZhemmTest(t, impl)
	testblas.ZherkTest(t, impl)
	testblas.Zher2kTest(t, impl)
	testblas.ZsymmTest(t, impl)
	testblas.ZsyrkTest(t, impl)
	testblas.Zsyr2kTest(t, impl)
	testblas.ZtrmmTest(t, impl)
	testblas.ZtrsmTest(t, impl)
}

// complexRoutines has the names for both precisions, and a letter for each argument: a flag (f), a
// size (n), alpha, beta, a matrix (M), a well-conditioned triangle (T) or a vector (v), each of the
// last three with its stride.
var complexRoutines = []string{
	"Zgemm Cgemm ffnnnaMMbM", "Zhemm Chemm ffnnaMMbM", "Zsymm Csymm ffnnaMMbM", "Zherk Cherk ffnnaMbM", "Zsyrk Csyrk ffnnaMbM",
	"Zher2k Cher2k ffnnaMMbM", "Zsyr2k Csyr2k ffnnaMMbM", "Ztrmm Ctrmm ffffnnaTM", "Ztrsm Ctrsm ffffnnaTM",
	"Zgemv Cgemv fnnaMvbv", "Zhemv Chemv fnaMvbv", "Zgeru Cgeru nnavvM", "Zgerc Cgerc nnavvM", "Zher Cher fnavM", "Zher2 Cher2 fnavvM",
	"Ztrmv Ctrmv fffnTv", "Ztrsv Ctrsv fffnTv",
	"Zdotu Cdotu nvv", "Zdotc Cdotc nvv", "Dznrm2 Scnrm2 nv", "Dzasum Scasum nv", "Zaxpy Caxpy navv", "Zscal Cscal nav", "Zdscal Csscal nav", "Zswap Cswap nvv",
}

// TestRandomComplexCalls compares with gonum's loops: all that a call leaves in memory, or its panic.
func TestRandomComplexCalls(t *testing.T) {
	calls, largest := 30, 150
	if testing.Short() {
		calls, largest = 4, 40
	}
	for _, routine := range complexRoutines {
		fields := strings.Fields(routine)
		for precision, tolerance := range []float64{1e-12, 2e-4} {
			name := fields[precision]
			ours, theirs := reflect.ValueOf(impl).MethodByName(name), reflect.ValueOf(gonum.Implementation{}).MethodByName(name)
			for seed := range uint64(calls) {
				draw := func() []reflect.Value {
					return complexArguments(rand.New(rand.NewPCG(seed, 1)), ours.Type(), fields[2], largest)
				}
				if difference := compareCalls(ours, draw(), theirs, draw(), tolerance); difference != "" {
					t.Fatalf("%s, seed %d: %s", name, seed, difference)
				}
			}
		}
	}
}

// A product with many terms or columns is cut into blocks.
func TestLongComplexProducts(t *testing.T) {
	skipIfShort(t)
	for _, size := range [][3]int{{20, 9, 1100}, {9, 1100, 20}, {140, 1030, 520}} {
		m, n, k := size[0], size[1], size[2]
		a, b, c := make([]complex128, m*k), make([]complex128, k*n), make([]complex128, m*n)
		for p := range k {
			for i := range m {
				a[p*m+i] = complex(float64(i), float64(p))
			}
			for j := range n {
				b[p*n+j] = complex(1, float64(j))
			}
		}
		impl.Zgemm(blas.ConjTrans, noTrans, m, n, k, 1i, a, m, b, n, 0, c, n)
		for at, got := range c {
			if want := 1i * complex(float64(at/n*k), -float64(k*(k-1)/2)) * complex(1, float64(at%n)); got != want {
				t.Fatalf("%v: element %d is %v, want %v", size, at, got, want)
			}
		}
	}
}

func complexArguments(r *rand.Rand, method reflect.Type, letters string, largest int) (args []reflect.Value) {
	flags := map[reflect.Type][]byte{
		reflect.TypeFor[blas.Transpose](): []byte("NTC"), reflect.TypeFor[blas.Uplo](): []byte("UL"),
		reflect.TypeFor[blas.Side](): []byte("LR"), reflect.TypeFor[blas.Diag](): []byte("UN"),
	}
	next := func() reflect.Value {
		args = append(args, reflect.New(method.In(len(args))).Elem())
		return args[len(args)-1]
	}
	isBad := func() bool { return r.IntN(60) == 0 }
	most := 1
	for _, letter := range letters {
		switch v := next(); letter {
		case 'f':
			if !isBad() {
				v.SetUint(uint64(flags[v.Type()][r.IntN(len(flags[v.Type()]))]))
			}
		case 'n':
			v.SetInt(int64([]int{r.IntN(8) - 1, r.IntN(largest / 3), r.IntN(largest), largest - r.IntN(20)}[r.IntN(4)]))
			most = max(most, int(v.Int()))
		case 'a', 'b':
			if z := []complex128{0, 1, -0.5, 0.7 - 0.3i, 1i}[r.IntN(5)]; v.CanComplex() {
				v.SetComplex(z)
			} else {
				v.SetFloat(real(z))
			}
		default:
			stride := most + r.IntN(3)
			if letter == 'v' {
				stride = []int{1, 1, 1, 2, -1}[r.IntN(5)]
			}
			length := most * max(stride, -stride)
			if isBad() {
				length /= 4
			}
			v.Set(reflect.MakeSlice(v.Type(), length, length))
			for i := range length {
				z := complex(r.Float64()-0.5, r.Float64()-0.5)
				if letter == 'T' && i%(stride+1) == 0 {
					z += 2
				} else if letter == 'T' {
					z /= complex(float64(most), 0)
				}
				v.Index(i).SetComplex(z)
			}
			if next().SetInt(int64(stride)); isBad() {
				args[len(args)-1].SetInt(0)
			}
		}
	}
	return args
}

func compareCalls(ours reflect.Value, ourArgs []reflect.Value, theirs reflect.Value, theirArgs []reflect.Value, tolerance float64) string {
	outcome := func(f reflect.Value, args []reflect.Value) (numbers []complex128, panicked string) {
		defer func() {
			if p := recover(); p != nil {
				panicked = fmt.Sprint(p)
			}
		}()
		for _, v := range append(f.Call(args), args...) {
			switch {
			case v.CanComplex():
				numbers = append(numbers, v.Complex())
			case v.CanFloat():
				numbers = append(numbers, complex(v.Float(), 0))
			case v.Kind() == reflect.Slice:
				for i := range v.Len() {
					numbers = append(numbers, v.Index(i).Complex())
				}
			}
		}
		return numbers, ""
	}
	got, gotPanic := outcome(ours, ourArgs)
	want, wantPanic := outcome(theirs, theirArgs)
	if gotPanic != wantPanic {
		return fmt.Sprintf("panics with %q, want %q", gotPanic, wantPanic)
	}
	for i := range want {
		if d := got[i] - want[i]; d != 0 && !(math.Abs(real(d))+math.Abs(imag(d)) <= tolerance*(1+cmplx.Abs(want[i]))) {
			return fmt.Sprintf("number %d is %v, want %v", i, got[i], want[i])
		}
	}
	return ""
}
