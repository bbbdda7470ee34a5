package arm64_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/quern/quern/internal/backend/arm64"
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/driver/intake"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/testenv"
	"github.com/quern/quern/ir"
)

// product builds the textbook matrix product. Bytes of a are extended by extendA,
// and summed in 32 bits.
func product(elem *ir.Type, extendA ir.Op) *ir.Module {
	module := ir.NewModule()
	f := module.NewFunc("product", ir.Void, ir.I64, ir.I64, ir.I64, ir.Ptr, ir.Ptr, ir.Ptr)
	m, n, k := f.Params[0], f.Params[1], f.Params[2]
	b, zero := ir.NewBuilder(f.NewBlock("entry")), ir.Zero(ir.I64)
	at := func(t *ir.Type, matrix int, row, cols, col *ir.Value) *ir.Value {
		return b.GEP(t, f.Params[3+matrix], b.Add(b.Mul(row, cols), col))
	}
	total := elem
	if elem.IsInt() {
		total = ir.I32
	}
	b.For(zero, m, func(i *ir.Value) {
		b.For(zero, n, func(j *ir.Value) {
			sum := b.Loop(zero, k, ir.ConstInt(ir.I64, 1), []*ir.Value{ir.Zero(total)}, func(p *ir.Value, sum []*ir.Value) []*ir.Value {
				x, y := b.Load(elem, at(elem, 0, i, k, p)), b.Load(elem, at(elem, 1, p, n, j))
				if elem.IsFloat() {
					return []*ir.Value{b.FAdd(sum[0], b.FMul(x, y).With(ir.Contract)).With(ir.Contract)}
				}
				return []*ir.Value{b.Add(sum[0], b.Mul(b.Convert(extendA, x, total), b.Convert(ir.OpSExt, y, total)))}
			})
			b.Store(sum[0], at(total, 2, i, n, j))
		})
	})
	b.Ret()
	return module
}

// busiestLoop compiles the module and returns the inner loop with the most of an instruction.
func busiestLoop(t *testing.T, m *ir.Module, cpu *target.CPU, mnemonic string) mach.Listing {
	options := compile.Options{CPU: cpu, Backend: arm64.New(cpu), Listing: true}
	module, err := intake.Accept(m)
	if err != nil {
		t.Fatal(err)
	}
	f, _, err := module.Bind(module.Uncalled()[0], options)
	if err == nil {
		err = compile.Settle(f, options)
	}
	if err != nil {
		t.Fatal(err)
	}
	code, err := compile.Generate(f, options)
	if err != nil {
		t.Fatal(err)
	}
	return slices.MaxFunc(code.Listing.InnerLoops(), func(a, b mach.Listing) int {
		return 1000*(a.Count(mnemonic)-b.Count(mnemonic)) + len(b) - len(a)
	})
}

// cycles returns what llvm-mca expects one round of a loop to take.
func cycles(t *testing.T, loop mach.Listing, model string) float64 {
	const rounds = 1000
	var text strings.Builder
	for _, line := range loop {
		fmt.Fprintln(&text, line.Text)
	}
	mca := exec.Command(testenv.LLVM(t, "llvm-mca"), "-mtriple=aarch64", "-mcpu="+model, fmt.Sprint("-iterations=", rounds), "-all-views=false", "-summary-view")
	mca.Stdin = strings.NewReader(text.String())
	out, err := mca.CombinedOutput()
	match := regexp.MustCompile(`Total Cycles: +(\d+)`).FindSubmatch(out)
	if match == nil {
		t.Fatalf("llvm-mca: %v\n%s", err, out)
	}
	total, _ := strconv.Atoi(string(match[1]))
	return float64(total) / rounds
}

// TestProductLoopsReachPeak logs the figures in docs/performance.md.
func TestProductLoopsReachPeak(t *testing.T) {
	const n1, v2 = target.Dot4S, target.Dot4S | target.Dot4
	for _, test := range []struct {
		name, model string
		features    target.Features
		pipes       float64 // instructions a cycle at peak; smmla counts for two sdot
		module      *ir.Module
		mnemonic    string
	}{
		{"float32", "neoverse-n1", n1, 2, product(ir.Float, 0), "fmla"},
		{"float64", "neoverse-n1", n1, 2, product(ir.Double, 0), "fmla"},
		{"int8", "neoverse-n1", n1, 2, product(ir.I8, ir.OpSExt), "sdot"},
		{"uint8", "neoverse-n1", n1, 2, product(ir.I8, ir.OpZExt), "sdot"},
		{"float32", "neoverse-v2", v2, 4, product(ir.Float, 0), "fmla"},
		{"float64", "neoverse-v2", v2, 4, product(ir.Double, 0), "fmla"},
		{"int8", "neoverse-v2", v2, 2, product(ir.I8, ir.OpSExt), "smmla"},
		{"uint8", "neoverse-v2", v2, 2, product(ir.I8, ir.OpZExt), "usmmla"},
	} {
		t.Run(test.model+"/"+test.name, func(t *testing.T) {
			cpu := target.Baseline(target.NEON)
			cpu.Features |= test.features
			loop := busiestLoop(t, test.module, cpu, test.mnemonic)
			least, spills := 0.9, 0
			if test.model == "neoverse-n1" && test.name == "uint8" {
				least, spills = 0.85, 2 // flipping the signs takes a register
			}
			if loop.Count("[x26") > spills || loop.Count("mov ") > 0 {
				t.Errorf("the loop spills or moves registers")
			}
			share := float64(loop.Count(test.mnemonic)) / test.pipes / cycles(t, loop, test.model)
			t.Logf("%.1f%% of peak: %d of %d instructions are %s", 100*share, loop.Count(test.mnemonic), len(loop), test.mnemonic)
			if share < least {
				t.Errorf("below %.0f%% of peak", 100*least)
			}
			if t.Failed() {
				t.Logf("\n%v", loop)
			}
		})
	}
}
