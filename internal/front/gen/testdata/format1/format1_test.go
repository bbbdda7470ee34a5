package format1

import (
	"fmt"
	"image"
	"slices"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/half"
	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/llvmtext"
	"github.com/quern/quern/internal/optimize/loop"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/twin"
)

func TestResults(t *testing.T) {
	quern.SetStrict(true)
	product := make([]float64, 4)
	MatMul(2, 2, 2, []float64{1, 2, 3, 4}, []float64{5, 6, 7, 8}, product)
	Axpy(-1, []float64{9}, product)
	img := &image.Gray{Pix: []uint8{0, 1, 2}}
	Recolor(img, [][]uint8{{1}}, palette{[][]uint8{{100}}})
	for got, want := range map[string]string{
		fmt.Sprint(product): "[10 22 43 50]",
		fmt.Sprint(Norm([]half.Float16{half.Float16From(3.0), half.Float16From(4.0)})): "5 <nil>",
		fmt.Sprint(Norm(nil)): "0 no norm of 0 elements",
		fmt.Sprint(img.Pix):   "[101 111 113]",
		fmt.Sprint(Pascal(5)): "[1 4 6 4 1] [[0] [1] [2] [3] [4]]",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for _, k := range quern.Twins() {
		if k.Fallback != nil || k.CheckedRuns != 0 {
			t.Errorf("%+v left the fast path", k)
		}
	}
}

func TestLoopsAreVectorized(t *testing.T) {
	for _, k := range []*twin.Kernel{&quern_MatMul[0], &quern_MatMul[1], &quern_Norm} {
		m, err := llvmtext.Parse(k.Name, k.IR)
		if err != nil {
			t.Fatal(err)
		}
		options := compile.Options{CPU: target.Host()}
		if err := compile.Settle(m.Funcs[0], options); err != nil {
			t.Fatal(err)
		}
		remarks, err := compile.Remarks(m.Funcs[0], options)
		if err != nil || !slices.ContainsFunc(remarks, func(r loop.Remark) bool { return r.Vectorized }) {
			t.Errorf("%s: %v, %+v", k.Name, err, remarks)
		}
	}
}
