package interp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

// outcome returns the bits of a call's result, or the text of its panic.
func outcome(f *ir.Function, args ...interp.Word) (text string) {
	defer func() {
		if r := recover(); r != nil {
			text = fmt.Sprint(r)
		}
	}()
	var bits []uint64
	for _, w := range interp.Load(f).Call(f, args...) {
		bits = append(bits, w.Bits)
	}
	return fmt.Sprint(bits)
}

func TestPublicFunctions(t *testing.T) {
	m := irtest.Parse(t, "testdata/public.ll")
	for _, c := range []struct {
		name string
		n    int64
		want string
	}{
		{"element", 2, "[30]"},
		{"element", 3, "access out of range at byte 12 of 12"},
		{"element", -1, "access out of range at byte -4 of 12"},
		{"throughMemory", 1, "[20]"},
		{"throughMemory", 3, "access out of range at byte 12 of 12"},
		{"forged", 0, "access out of range"},
		{"writeConstant", 0, "access out of range"},
		{"fibonacci", 10, "[55]"},
		{"endless", 0, "nest more than 10000 deep"},
		{"divide", 0, "integer divide by zero"},
		{"choose", 1, "[7]"},
		{"choose", 2, "[5]"},
		{"choose", 3, "unreachable"},
		{"lanes", 3, "[30 0 7 10]"},
		{"lanes", 4, "access out of range at byte 12 of 12"},
		{"pair", 0x50003, "[0 3 5]"},
	} {
		data := interp.Pointer(exec.AsBytes([]int32{10, 20, 30}))
		if got := outcome(m.Func(c.name), data, interp.Word{Bits: uint64(c.n)}); !strings.Contains(got, c.want) {
			t.Errorf("%s(%d) gives %s, want %s", c.name, c.n, got, c.want)
		}
	}
}

func TestMatrices(t *testing.T) {
	f := ir.NewModule().NewFunc("gram", ir.Void, ir.Ptr, ir.Ptr)
	b := ir.NewBuilder(f.NewBlock(""))
	x := b.LoadMatrix(ir.Matrix(ir.Float, 2, 3), f.Params[0], ir.RowMajor)
	b.StoreMatrix(b.MatrixMul(x, b.Transpose(x)), f.Params[1], ir.RowMajor)
	b.Ret()
	got := make([]float32, 4)
	interp.Load(f).Call(f, interp.Pointer(exec.AsBytes([]float32{1, 2, 3, 4, 5, 6})), interp.Pointer(exec.AsBytes(got)))
	if want := []float32{14, 32, 32, 77}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTrustedFunction(t *testing.T) {
	f := irtest.Parse(t, "testdata/trusted.ll").Func("squares")
	args := &struct{ out []int64 }{make([]int64, 4)}
	var called []int
	host := interp.Host{Args: exec.PointerAddress(args), Threads: 3, Callback: func(i int) { called = append(called, i) }}
	interp.Load(f).Run(f, &host)
	if want := []int64{0, 1, 4, 0}; !slices.Equal(args.out, want) || !slices.Equal(called, []int{5}) || host.Checked != 1 {
		t.Errorf("got %v, callbacks %v and %d checked runs", args.out, called, host.Checked)
	}

	defer func() {
		if got, want := fmt.Sprint(recover()), "runtime error: index out of range [8] with length 4"; got != want {
			t.Errorf("got the panic %q, want %q", got, want)
		}
	}()
	host.Threads = 8
	interp.Load(f).Run(f, &host)
}
