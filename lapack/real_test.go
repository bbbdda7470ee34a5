package lapack_test

import (
	"os"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/quern/quern/internal/library/mtx"
	"github.com/quern/quern/internal/testing/testenv"
)

func TestRealMatrices(t *testing.T) {
	names := []string{"lp_afiro", "west0067"}
	if *long {
		names = append(names, "olm1000", "jagmesh7", "bcsstk13", "cryg2500")
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			a := read(t, testenv.Shared(t, "data/"+name+".mtx"))
			checkLU(t, a)
			checkSVD(t, a)
			if m, n := a.Dims(); m == n {
				checkQR(t, a)
				checkCholesky(t, a)
				checkSymmetricEigen(t, a)
				checkEigen(t, a)
			}
		})
	}
}

func read(t *testing.T, path string) *mat.Dense {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	listed, err := mtx.Read(path, file)
	if err != nil {
		t.Fatal(err)
	}
	a := mat.NewDense(listed.Rows, listed.Cols, nil)
	for _, e := range listed.Entries {
		a.Set(int(e.Row), int(e.Col), a.At(int(e.Row), int(e.Col))+e.Value)
	}
	return a
}
