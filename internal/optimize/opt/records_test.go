package opt_test

import (
	"strings"
	"testing"

	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/irtest"
)

func TestRecordsAreFittedToRegisters(t *testing.T) {
	const records = `define void @f() "quern-trusted" {
  %p = call ptr @quern.args()
  %odd = load <6 x float>, ptr %p
  %square = fmul <6 x float> %odd, %odd
  store <6 x float> %square, ptr %p
  %rows = load <8 x float>, ptr %p
  %second = shufflevector <8 x float> %rows, <8 x float> poison, <8 x i32> <i32 4, i32 5, i32 6, i32 7, i32 4, i32 5, i32 6, i32 7>
  store <8 x float> %second, ptr %p
  ret void
}`
	for isa, wanted := range map[target.ISA][]string{
		target.AVX512: {"fmul <8 x float>", "store <6 x float>", "load <4 x float>"},
		target.AVX2:   {"fmul <6 x float>", "load <6 x float>", "load <4 x float>"},
	} {
		f := irtest.ParseText(t, records).Funcs[0]
		opt.FitRecords(f, target.Baseline(isa))
		if err := f.Verify(); err != nil {
			t.Fatal(err)
		}
		for _, want := range wanted {
			if !strings.Contains(f.String(), want) {
				t.Errorf("%v lacks %q:\n%v", isa, want, f)
			}
		}
	}
}
