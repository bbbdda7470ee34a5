package sparse_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/quern/quern/internal/testing/testenv"
	"github.com/quern/quern/sparse"
)

func TestEveryWayToBuild(t *testing.T) {
	values := []float64{0, 5, 0, 1, 0, 0, 0, 0, 2, 0, 0, -3}
	want := mat.NewDense(3, 4, values)
	const file = "%%MatrixMarket matrix coordinate real general\r\n% a comment\r\n3 4 5\r\n3 4 -3\r\n1 2 4\r\n1 4 1\r\n3 1 2\r\n1 2 1\r\n"
	for name, m := range map[string]*sparse.Matrix[float64]{
		"dense":    must(sparse.FromDense(3, 4, values)),
		"triplets": must(sparse.FromTriplets(3, 4, []sparse.Triplet[float64]{{2, 3, -3}, {0, 1, 4}, {0, 3, 1}, {2, 0, 2}, {0, 1, 1}})),
		"CSR":      must(sparse.FromCSR(3, 4, []int32{0, 3, 3, 5}, []int32{1, 3, 1, 3, 0}, []float64{4, 1, 1, -3, 2})),
		"file":     must(sparse.ReadMatrixMarket[float64]("m.mtx", strings.NewReader(file))),
	} {
		if got := fmt.Sprint(m.CSR()); !mat.Equal(m, want) || got != "[0 2 2 4] [1 3 0 3] [5 1 2 -3]" {
			t.Errorf("from %s: %s", name, got)
		}
	}
}

func TestBlocksKeepTheElements(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	m, entries := draw(random, pattern{11, 14, 0.1, 1, 1, false}, random.Float64)
	want := mat.NewDense(11, 14, nil)
	for _, e := range entries {
		want.Set(e.Row, e.Col, e.Value)
	}
	for _, shape := range [][2]int{{1, 1}, {1, 4}, {4, 4}, {3, 5}, {20, 1}} {
		blocked, touched := must(m.Blocked(shape[0], shape[1])), map[[2]int]bool{}
		visited := mat.NewDense(11, 14, nil)
		blocked.DoNonZero(func(i, j int, v float64) {
			visited.Set(i, j, v)
			touched[[2]int{i / shape[0], j / shape[1]}] = true
		})
		if !mat.Equal(blocked, want) || !mat.Equal(visited, want) || !mat.Equal(must(blocked.Transposed()).T(), want) {
			t.Errorf("blocks of %v give\n%v", shape, mat.Formatted(blocked))
		}
		if size := len(touched) * shape[0] * shape[1]; blocked.Stored() != size {
			t.Errorf("blocks of %v store %d values, want %d", shape, blocked.Stored(), size)
		}
	}
	if got := panicOf(func() { m.At(0, 14) }); got != mat.ErrColAccess.Error() {
		t.Errorf("outside the matrix: %s", got)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestBadInput(t *testing.T) {
	one, two := must(sparse.FromDense(1, 1, []float32{1})), []float32{1, 2}
	const header = "%%MatrixMarket matrix coordinate real general\n2 2 1\n"
	for want, err := range map[string]error{
		"2 elements do not make a 2×2 matrix":    errorOf(sparse.FromDense(2, 2, two)),
		"2 elements do not make a -1×-2 matrix":  errorOf(sparse.FromDense(-1, -2, two)),
		"each side must be from 0 to":            errorOf(sparse.FromTriplets[float32](1, math.MaxInt, nil)),
		"entry 1 is in row 2 and column 0":       errorOf(sparse.FromTriplets(2, 2, []sparse.Triplet[float32]{{0, 0, 1}, {2, 0, 1}})),
		"entry 0 is in row 0 and column -1":      errorOf(sparse.FromTriplets(2, 2, []sparse.Triplet[float32]{{0, -1, 1}})),
		"int8 cannot hold 200":                   errorOf(sparse.FromTriplets(1, 1, []sparse.Triplet[int8]{{0, 0, 100}, {0, 0, 100}})),
		"2 row starts do not fit 2 rows":         errorOf(sparse.FromCSR(2, 2, []int{0, 2}, []int{0, 1}, two)),
		"1 columns for 2 values":                 errorOf(sparse.FromCSR(1, 2, []int{0, 2}, []int{0}, two)),
		"the row starts go from 1 to 2":          errorOf(sparse.FromCSR(1, 2, []int{1, 2}, []int{0, 1}, two)),
		"row 1 starts at 9 but ends at 2":        errorOf(sparse.FromCSR(2, 2, []int{0, 9, 2}, []int{0, 1}, two)),
		"entry 1 is in column 4294967296":        errorOf(sparse.FromCSR(1, 2, []int64{0, 2}, []int64{0, 1 << 32}, two)),
		"m.mtx:3":                                errorOf(sparse.ReadMatrixMarket[float32]("m.mtx", strings.NewReader(header+"3 1 1\n"))),
		"m.mtx: sparse: float32 cannot hold 1e+": errorOf(sparse.ReadMatrixMarket[float32]("m.mtx", strings.NewReader(header+"1 1 1e99\n"))),
		"int8 cannot hold 0.5":                   errorOf(sparse.ReadMatrixMarket[int8]("m.mtx", strings.NewReader(header+"1 1 0.5\n"))),
		"blocks of 0×4":                          errorOf(one.Blocked(0, 4)),
		"1 blocks of 1073741824×1073741824":      errorOf(one.Blocked(1<<30, 1<<30)),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWideMatrixTakesLittleMemory(t *testing.T) {
	m := must(sparse.FromTriplets(2, sparse.MaxDimension, []sparse.Triplet[float32]{{1, sparse.MaxDimension - 1, 3}}))
	if bytes := sparse.Prepare(m).Bytes(); bytes > 1000 || m.At(1, sparse.MaxDimension-1) != 3 {
		t.Errorf("%d bytes", bytes)
	}
}

// The sums are SciPy's, for matrices of the SuiteSparse Matrix Collection.
func TestRealMatrices(t *testing.T) {
	if testing.Short() {
		t.Skip("the files are large")
	}
	for name, want := range map[string]float64{
		"west0067": 34.3087486, "lp_afiro": 44.37, "olm1000": -48513.38688, "cryg2500": -13508.42175, "jagmesh7": 7450, "bcsstk13": 3.022073991e13,
	} {
		file := must(os.Open(testenv.Shared(t, "data/"+name+".mtx")))
		defer file.Close()
		p := sparse.Prepare(must(sparse.ReadMatrixMarket[float64](name, file)))
		rows, cols := p.Dims()
		y := make([]float64, rows)
		p.MultiplyVector(y, dense(cols, 1, 0, always(1.0)).Data)
		if got := mat.Sum(mat.NewVecDense(rows, y)); math.Abs(got/want-1) > 1e-8 {
			t.Errorf("%s sums to %v, want %v", name, got, want)
		}
	}
}
