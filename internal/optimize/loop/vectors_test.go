package loop_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// A loop that already works on vectors gets a guard, and keeps its own lanes.
func TestLoopOverVectors(t *testing.T) {
	f := ir.NewModule().NewFunc("swap", ir.Void)
	f.Trusted = true
	b := ir.NewBuilder(f.NewBlock("entry"))
	pair, size := ir.Vector(ir.I64, 2), ir.ConstInt(ir.I64, 3)
	args := b.Emit(ir.OpArgs, ir.Ptr)
	data, count := b.Load(ir.Ptr, args), b.Load(ir.I64, b.GEP(ir.I64, args, ir.ConstInt(ir.I64, 1)))
	b.For(ir.Zero(ir.I64), count, func(i *ir.Value) {
		b.Check(b.ICmp(ir.ULT, i, size), ir.FaultIndex, i, size)
		at := b.GEP(pair, data, i)
		x := b.Load(pair, at)
		b.Store(b.Add(b.Shuffle(x, x, 1, 0), b.Splat(i, 2)), at)
	})
	b.Ret()
	if remarks := optimize(t, f, target.Default(target.AVX512)); !strings.Contains(remarks[0].Text, "guard replaces its checks") {
		t.Errorf("the remark is %q", remarks[0].Text)
	}
	got := []int64{10, 20, 30, 40, 50, 60}
	block := []uint64{exec.AddressOf(got), 3}
	host := &interp.Host{Args: exec.AddressOf(block)}
	interp.Load(f).Run(f, host)
	if want := []int64{20, 10, 41, 31, 62, 52}; !slices.Equal(got, want) || host.Checked != 0 || block[1] != 3 {
		t.Errorf("got %v after %d failed guards, want %v", got, host.Checked, want)
	}
}
