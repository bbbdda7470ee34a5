package opt_test

import (
	"strings"
	"testing"

	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

func TestInterleave(t *testing.T) {
	// A script's letters load, compute and store: l, m and s for one strand, and
	// L, M and S for another. The pointers may be equal.
	for script, want := range map[string]string{
		"lmmmmmmmLMMMMMMMsS": "lLmMmMmMmMmMmMmMsS",
		"lLmmmmmmmsMMMMMMMS": "lLmMmMmMmMmMmMmMsS",
		"lmmmmmmmsLMMMMMMMS": "lmmmmmmmsLMMMMMMMS",
		"lmmmmmmmmmmmmmLMsS": "lmmmmmmmmmmmmmLMsS",
	} {
		m := ir.NewModule()
		f := m.NewFunc("f", ir.Void, ir.Ptr, ir.Ptr)
		b := ir.NewBuilder(f.NewBlock(""))
		var latest [2]*ir.Value
		for _, letter := range script {
			kind := strings.IndexRune("lLmMsS", letter)
			switch strand := kind % 2; kind / 2 {
			case 0:
				latest[strand] = b.Load(ir.Vector(ir.Float, 8), f.Params[strand]).Named(string(letter))
			case 1:
				latest[strand] = b.FMul(latest[strand], latest[strand]).Named(string(letter))
			default:
				b.Store(latest[strand], f.Params[strand]).Named(string(letter))
			}
		}
		b.Ret()
		opt.Interleave(f, target.Default(target.AVX2))
		irtest.Verify(t, m)
		var got strings.Builder
		for v := range f.Instructions {
			got.WriteString(v.Name)
		}
		if got.String() != want {
			t.Errorf("%s becomes %s, want %s", script, &got, want)
		}
	}
}
