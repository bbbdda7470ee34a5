package branchy

import (
	"fmt"
	"go/types"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/backend/x86"
	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/runtime/target"
)

func TestMain(m *testing.M) {
	isa, _ := quern.Backend()
	quern.SetStrict(isa != "off") // short calls must reach the machine code too
	os.Exit(m.Run())
}

type kernel func(y, x []float64, limit float64) float64

var kernels = map[string]struct {
	twin, plain kernel
	// remark is said of some loop, and code is a run of mnemonics in its machine code, on Zen 3.
	remark, code string
}{
	"Soften":        {Soften, soften, "vectorized", "vpmovmskb test"},
	"Nested":        {Nested, nested, "vectorized", "vpmovmskb test"},
	"Cap":           {Cap, capAt, "vectorized", "vpmovmskb test"},
	"Neighbourhood": {Neighbourhood, neighbourhood, "vectorized", "vpmovmskb test"},
	"Peak":          {Peak, peak, "partial result in each lane", "vblendvpd"},
	"RowPeaks":      {RowPeaks, rowPeaks, "vectorized", "vblendvpd"},
	"Last":          {Last, last, "vectorized", "vcmppd"},
	"Outliers":      {Outliers, outliers, "skips iterations that change nothing", "vcmppd"},
	"Best":          {Best, best, "skips iterations that change nothing", "vcmppd"},
	"Records":       {Records, records, "", "vucomisd ja"},
	"Ring":          {Ring, ring, "vectorized", "vsubpd"},
	"Either":        {Either, either, "vectorized", "vaddpd"},
	"Ahead":         {Ahead, ahead, "statements reordered", "vaddpd"},
	"Behind":        {Behind, behind, "vectorized", "vsubpd"},
	"Stepped":       {Stepped, stepped, "steps of 1", "vaddpd"},
	"Until":         {Until, until, "checks on its counter are made once", ""},
	"Validated":     {Validated, validated, "found beforehand", "vaddpd"},
	"Appended":      {Appended, appended, "vectorized", "vmulpd"},
	"Encoded":       {Encoded, encoded, "vectorized", "vpshufb"},
	"Comb":          {withLine((*delayLine).Comb), withLine((*delayLine).comb), "vectorized", "vaddpd"},
	"Cascade": {
		withLine(func(d *delayLine, x []float64) { d.Cascade(d, x) }), withLine(func(d *delayLine, x []float64) { d.cascade(d, x) }), "not vectorized", "vaddsd",
	},
	"Wide":     {Wide, wide, "", " adc "},
	"Least":    {Least, least, "skips iterations that change nothing", "vcmppd"},
	"Deadband": {Deadband, deadband, "", "vucomisd j"},
	"Bursts":   {Bursts, bursts, "vectorized", "vcmppd"},
	"Shifted":  {Shifted, shifted, "vectorized", "vaddpd"},
	"Unrolled": {Unrolled, unrolled, "run as one loop", "vmulpd"},
	"Digits":   {Digits, digits, "", ""},
	"Sorted":   {Sorted, sorted, "", ""},
}

// outcome returns the bits of all that a call leaves behind, and its panic.
func outcome(k kernel, y, x []float64, limit float64) (bits []uint64, fault string) {
	y, x = slices.Clone(y), slices.Clone(x)
	var result float64
	defer func() {
		fault = fmt.Sprint(recover())
		for _, v := range slices.Concat(y, x, []float64{result}) {
			if v != v {
				v = math.NaN()
			}
			bits = append(bits, math.Float64bits(v))
		}
	}()
	result = k(y, x, limit)
	return nil, ""
}

func TestTwinsAgreeWithGo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, 2, 3, 9, 31, 33, 100, 257, 5000} {
		for _, kind := range []string{"random", "rising", "with NaN", "short y"} {
			y, x := make([]float64, n), make([]float64, n)
			for i := range x {
				y[i], x[i] = r.Float64(), float64(r.IntN(2000))/2000
			}
			switch {
			case kind == "rising":
				slices.Sort(x)
			case kind == "with NaN" && n > 0:
				x[r.IntN(n)], x[r.IntN(n)] = math.NaN(), math.NaN()
			case kind == "short y":
				y = y[: n*2/3 : n*2/3]
			}
			for name, k := range kernels {
				for _, limit := range []float64{0, 0.3, 0.9, 0.995, 1} {
					got, fault := outcome(k.twin, y, x, limit)
					if want, wantFault := outcome(k.plain, y, x, limit); fault != wantFault || !slices.Equal(got, want) {
						t.Errorf("%s differs from Go on %d elements, %s, with the limit %v; it panics with %s, want %s", name, n, kind, limit, fault, wantFault)
					}
				}
			}
		}
	}
}

func TestFastPaths(t *testing.T) {
	packages, err := gofront.Load("", "", ".")
	if err != nil {
		t.Fatal(err)
	}
	cpu, _ := target.Typical("zen3")
	for _, k := range packages[0].Kernels {
		lowered, err := k.Lower((*types.Package).Name)
		if err != nil {
			t.Fatal(err)
		}
		f, options := lowered.Instances[0].Module.Funcs[0], compile.Options{CPU: cpu, Backend: x86.New(cpu), Listing: true, Verify: true}
		if err := compile.Settle(f, options); err != nil {
			t.Fatal(err)
		}
		result, err := compile.Generate(f, options)
		if err != nil {
			t.Fatal(err)
		}
		var mnemonics []string
		for _, line := range result.Listing {
			mnemonics = append(mnemonics, line.Mnemonic())
		}
		if want := kernels[k.Twin]; !strings.Contains(fmt.Sprint(result.Remarks), want.remark) || !strings.Contains(strings.Join(mnemonics, " "), want.code) {
			t.Errorf("%s lacks the remark %q or the instructions %q; its remarks are %v", k.Twin, want.remark, want.code, result.Remarks)
		}
	}
	if len(packages[0].Kernels) != len(kernels) {
		t.Errorf("%d kernels, want %d", len(packages[0].Kernels), len(kernels))
	}
}
