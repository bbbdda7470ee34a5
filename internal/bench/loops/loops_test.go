package loops

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quern/quern"
	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/testing/testenv"
)

// TestTwinsMatchGo runs each kernel's Go twin and first C rival at the small
// size. The meter checks both against the plain Go function.
func TestTwinsMatchGo(t *testing.T) {
	checkContenders(t, Cases(1), func(c bench.Contender) bool {
		return c.Role != bench.Peer || !testing.Short() && c.Name != "clang" && c.Name != "clang+Polly"
	})
}

func TestCTwinsThroughCompileLL(t *testing.T) {
	if testing.Short() {
		t.Skip("runs clang")
	}
	checkContenders(t, CasesFromC(1), func(c bench.Contender) bool { return c.Role == bench.Subject })
}

func small(cases []bench.Case) []bench.Case {
	return slices.DeleteFunc(cases, func(c bench.Case) bool { return !strings.HasPrefix(c.Size, "small") })
}

func checkContenders(t *testing.T, cases []bench.Case, keep func(bench.Contender) bool) {
	isa, _ := quern.Backend()
	defer quern.SetStrict(quern.SetStrict(isa != "off")) // a kernel that is not compiled fails
	meter := bench.Meter{Sample: time.Nanosecond, Budget: time.Nanosecond}
	for _, c := range small(cases) {
		t.Run(c.Group+"/"+c.Name, func(t *testing.T) {
			results, err := meter.Measure(c.Only(keep))
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range results {
				switch {
				case r.Status == bench.Missing && r.Contender == "OpenBLAS":
					t.Log(r.Note) // it runs no twin of ours
				case r.Status == bench.Missing:
					testenv.Missing(t, "%s", r.Note)
				case r.Status != bench.OK:
					t.Errorf("%s is %s: %s", r.Contender, r.Status, r.Note)
				}
			}
		})
	}
}

// The checks would be worthless if a kernel that does nothing passed them.
func TestChecksRejectUntouchedOperands(t *testing.T) {
	for _, c := range small(Cases(1)) {
		p, err := c.Prepare()
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range p.Operands {
			o.Restore()
		}
		if p.Check() == nil {
			t.Errorf("%s: the check passes before any call", c.ID())
		}
	}
}

// The factorizations are held to their definitions, as their twins could share a mistake.
func TestFactorsMultiplyBack(t *testing.T) {
	const n = 12
	w := &workload{random: bench.NewGenerator(1)}
	check := func(name string, factor func(a []float64) (left, right func(i, j int) float64)) {
		a := w.positiveDefinite(n)
		left, right := factor(append([]float64(nil), a...))
		for i := range n {
			for j := range n {
				var s float64
				for p := range n {
					s += left(i, p) * right(p, j)
				}
				if math.Abs(s-a[i*n+j]) > 1e-12 {
					t.Fatalf("%s: the factors give %v at (%d, %d), want %v", name, s, i, j, a[i*n+j])
				}
			}
		}
	}
	where := func(keep bool, x float64) float64 {
		if keep {
			return x
		}
		return 0
	}
	check("cholesky", func(a []float64) (left, right func(i, j int) float64) {
		cholesky(n, a)
		left = func(i, j int) float64 { return where(j <= i, a[i*n+j]) }
		return left, func(i, j int) float64 { return left(j, i) }
	})
	check("lu", func(a []float64) (left, right func(i, j int) float64) {
		lu(n, a)
		return func(i, j int) float64 { return where(j < i, a[i*n+j]) + where(j == i, 1) },
			func(i, j int) float64 { return where(j >= i, a[i*n+j]) }
	})
	check("gramSchmidt", func(a []float64) (left, right func(i, j int) float64) {
		q, r := make([]float64, n*n), make([]float64, n*n)
		gramSchmidt(n, n, a, q, r)
		return func(i, j int) float64 { return q[i*n+j] }, func(i, j int) float64 { return r[i*n+j] }
	})
}
