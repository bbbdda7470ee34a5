package mach_test

import (
	"strings"
	"testing"

	"github.com/quern/quern/internal/backend/arm64"
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/backend/machtest"
	"github.com/quern/quern/internal/backend/x86"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// scarce is a back end with the fewest registers that its instructions can do with.
type scarce struct{ mach.Backend }

func (s scarce) Registers(class mach.Class) []mach.Reg {
	all := s.Backend.Registers(class)
	return all[max(len(all)-5, 0):]
}

func hostBackend(t *testing.T) (*target.CPU, mach.Backend) {
	switch cpu := target.Host(); cpu.ISA {
	case target.AVX2, target.AVX512:
		return cpu, x86.New(cpu)
	case target.NEON:
		return cpu, arm64.New(cpu)
	}
	t.Skip("there is no back end for this machine")
	return nil, nil
}

func TestFewRegistersAreEnough(t *testing.T) {
	cpu, backend := hostBackend(t)
	machtest.Native(t, cpu, scarce{backend})
}

func TestValuesPastTheLiveInLimitUseTheirSlots(t *testing.T) {
	cpu, backend := hostBackend(t)
	mach.LimitLiveIns(t, 20)
	machtest.Native(t, cpu, backend)
}

func compile(build func(b *ir.Builder, args *ir.Value)) (*mach.Code, error) {
	f := ir.NewModule().NewFunc("f", ir.Void)
	f.Trusted = true
	b := ir.NewBuilder(f.NewBlock("entry"))
	b.Pos = ir.Pos{File: "f.go", Line: 7}
	build(b, b.Emit(ir.OpArgs, ir.Ptr))
	b.Ret()
	return mach.Compile(f, x86.New(target.Baseline(target.AVX2)), true)
}

func TestSlotsAreShared(t *testing.T) {
	const rounds, live = 50, 30
	code, err := compile(func(b *ir.Builder, args *ir.Value) {
		for range rounds {
			var values [live]*ir.Value
			for i := range values {
				values[i] = b.Load(ir.I64, args)
			}
			for _, v := range values {
				b.Store(v, args)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	if spills := code.Listing.Count("mov qword ptr [rbp"); spills < rounds || code.FrameBytes > 2*8*live {
		t.Errorf("%d spills take a frame of %d bytes", spills, code.FrameBytes)
	}
}

func TestListingNamesSourceLinesAndLabels(t *testing.T) {
	code, err := compile(func(b *ir.Builder, args *ir.Value) {
		x := b.Load(ir.I64, args)
		b.When(b.ICmp(ir.SLT, x, ir.Zero(ir.I64)), func() {
			b.Pos.Line++
			b.Store(ir.Zero(ir.I64), args)
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	const want = `
     0  mov rcx, qword ptr [rbp]                                 ; f.go:7
     4  cmp qword ptr [rcx], 0
     8  jge .L3
     a  mov qword ptr [rcx], 0                                   ; f.go:8
.L3:
    11  mov eax, 0
    16  ret
`
	if got := "\n" + code.Listing.String(); got != want {
		t.Errorf("got%swant%s", got, want)
	}
}

func TestMissingInstructionIsNamed(t *testing.T) {
	_, err := compile(func(b *ir.Builder, args *ir.Value) { b.Store(b.Op(ir.OpSin, b.Load(ir.Float, args)), args) })
	if want := "f.go:7: no instruction for llvm.sin float"; err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
