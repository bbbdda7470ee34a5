package opt_test

import (
	"os"
	"strings"
	"testing"

	"github.com/quern/quern/internal/front/bind"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

// TestClangLoops checks that the loops clang emits come out canonical.
func TestClangLoops(t *testing.T) {
	source, err := os.ReadFile("testdata/loops.c")
	if err != nil {
		t.Fatal(err)
	}
	for _, level := range []string{"-O0", "-O1"} {
		t.Run(level, func(t *testing.T) {
			text := irtest.LLVM(t, string(source), "clang", level, "-ffp-contract=off", "-fno-builtin", "-Xclang", "-disable-lifetime-markers",
				"-S", "-emit-llvm", "-xc", "-", "-o", "-")
			before, after := irtest.ParseText(t, text), irtest.ParseText(t, text)
			runPass(t, "simplify", after)
			sameResults(t, before, after)
			irtest.LLVMAccepts(t, after)
			for _, f := range irtest.ParseText(t, text).Funcs {
				if len(f.Blocks) > 0 {
					checkCanonical(t, f)
				}
			}
			runPass(t, "finish", after)
			sameResults(t, before, after)
		})
	}
}

func checkCanonical(t *testing.T, f *ir.Function) {
	t.Helper()
	opt.Promote(f)
	if _, err := bind.Run(f, bind.NewGlobals(ir.NewModule())); err != nil {
		t.Fatal(err)
	}
	opt.Simplify(f)
	irtest.Verify(t, irtest.Module(f))
	if n := irtest.Count(f, ir.OpAlloca); n > 0 {
		t.Errorf("@%s still has %d allocas:\n%v", f.Name, n, f)
	}
	loops := cfg.New(f).Loops()
	for _, l := range loops.All {
		end := l.Header.Terminator()
		if l.Preheader() == nil || len(l.Latches) != 1 || end.Op != ir.OpCondBr || l.Contains(end.Blocks[1]) || l.Latches[0] == l.Header {
			t.Fatalf("@%s has a loop that is not tested at the top:\n%v", f.Name, f)
		}
		test := end.Args[0]
		if test.Op != ir.OpICmp || test.Args[0].Op != ir.OpPhi || test.Pred < ir.SLT || test.Pred.IsUnsigned() {
			t.Errorf("@%s has a loop without a signed test of its counter:\n%v", f.Name, f)
		}
	}
	for _, b := range f.Blocks {
		if l := loops.Of(b); l != nil && b != l.Header && len(b.Succs()) > 1 && !strings.HasPrefix(f.Name, "branching") {
			t.Errorf("@%s still has a guard in a nest:\n%v", f.Name, f)
			break
		}
	}
}
