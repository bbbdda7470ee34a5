package loop_test

import (
	"go/types"
	"regexp"
	"strings"
	"testing"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/optimize/loop"
	"github.com/quern/quern/internal/runtime/target"
)

// TestSparsePlans counts what the plans of loops with data-dependent bounds do.
func TestSparsePlans(t *testing.T) {
	const stores, scans, gathers = `(?m)^ *a\d+\[.*\] = `, `[su]max\(v\d+,`, `\[\d+\*[sz]ext\(add`
	wants := map[string]struct {
		pattern string
		count   int
	}{
		"ClearedSparseProduct": {stores, 1},
		"ScaledSparseProduct":  {stores, 1},
		"ShiftedSparseProduct": {stores, 2},
		"ScatteredSparseBytes": {"prefetch", 1},
		"ClampedEnds":          {scans, 0},
		"NarrowSparseProduct":  {gathers, 0},
	}
	packages, err := gofront.Load("", "", "./testdata/kernels")
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range packages[0].Kernels {
		want, ok := wants[k.Twin]
		if !ok {
			continue
		}
		delete(wants, k.Twin)
		lowered, err := k.Lower((*types.Package).Name)
		if err != nil {
			t.Fatal(err)
		}
		f := lowered.Instances[0].Module.Funcs[0]
		if err := compile.Settle(f, compile.Options{}); err != nil {
			t.Fatal(err)
		}
		var plan strings.Builder
		loop.Optimize(f, target.Default(target.AVX512), loop.Options{Trace: &plan})
		if got := len(regexp.MustCompile(want.pattern).FindAllString(plan.String(), -1)); got != want.count || strings.Count(plan.String(), "nest at") != 1 {
			t.Errorf("%s: %d matches of %s, want %d in one nest:\n%s", k.Twin, got, want.pattern, want.count, &plan)
		}
	}
	if len(wants) > 0 {
		t.Errorf("kernels are missing: %v", wants)
	}
}
