package plan_test

import (
	"cmp"
	"fmt"
	"go/types"
	"math"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/optimize/loop"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/plan"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

const module = "github.com/quern/quern/"

// recorded lists the packages whose kernels' plans are kept in testdata.
var recorded = []string{
	"blas/internal/kernel", "lapack/internal/kernel", "half", "gemm", "sparse", "internal/library/quant",
	"internal/bench/halves", "internal/bench/loops", "internal/bench/projects", "internal/bench/textbook",
}

// A kernel is a settled instance of a kernel.
type kernel struct {
	name string
	f    *ir.Function
}

func load(t *testing.T, patterns ...string) []*gofront.Package {
	if reflect.TypeFor[int]().Size() != 8 {
		t.Skip("plans are made for 64-bit machines")
	}
	packages, err := gofront.Load("", "", patterns...)
	if err != nil {
		t.Fatal(err)
	}
	return packages
}

// kernelsOf returns the first and the last instance of each kernel, as some have dozens.
func kernelsOf(t *testing.T, pkg *gofront.Package) (kernels []kernel) {
	for _, k := range pkg.Kernels {
		lowered, err := k.Lower((*types.Package).Name)
		if err != nil {
			t.Fatal(err)
		}
		for i, instance := range lowered.Instances {
			if i > 0 && i < len(lowered.Instances)-1 {
				continue
			}
			f := instance.Module.Funcs[0]
			if err := compile.Settle(f, compile.Options{}); err != nil {
				t.Fatal(err)
			}
			kernels = append(kernels, kernel{instance.Name, f})
		}
	}
	return kernels
}

// TestRecordedPlans compares the plans of the libraries and benchmarks, for each family of
// CPUs, with those in testdata. The flag -update rewrites them; see [outline] for the notation.
func TestRecordedPlans(t *testing.T) {
	for _, dir := range recorded {
		name := strings.ReplaceAll(strings.ReplaceAll(dir, "internal/", ""), "/", "-")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var text strings.Builder
			for _, k := range kernelsOf(t, load(t, module+dir)[0]) {
				text.WriteString(k.name + "\n" + plansByFamily(t, k.f))
			}
			irtest.Golden(t, path.Join("testdata", name+".plans"), text.String())
		})
	}
}

// plansByFamily returns a line for each distinct plan, after the families that have it.
func plansByFamily(t *testing.T, f *ir.Function) (text string) {
	var outlines []string
	families := map[string][]string{}
	for _, name := range target.Families() {
		cpu, err := target.Typical(name)
		if err != nil {
			t.Fatal(err)
		}
		o, _ := planFor(f, cpu, nil)
		if families[o] = append(families[o], name); len(families[o]) == 1 {
			outlines = append(outlines, o)
		}
	}
	for _, o := range outlines {
		text += fmt.Sprintf("\t%s: %s\n", strings.Join(families[o], " "), cmp.Or(o, "no nest"))
	}
	return text
}

// planFor returns the outline of f's plans, and what they say of themselves.
func planFor(f *ir.Function, cpu *target.CPU, price func(plan.Candidate) float64) (_, notes string) {
	var stmts []nest.Stmt
	probe := &plan.Probe{Price: price, Planned: func(p plan.Plan) {
		stmts = append(stmts, p.Stmts...)
		for _, note := range p.Notes {
			notes += note.Text
		}
	}}
	loop.Optimize(f.Clone(), cpu, loop.Options{Threads: true, Probe: probe})
	var sources []*ir.Block
	for l := range nest.All[*nest.Loop](stmts) {
		if s := l.Counter.Source; s != nil && !slices.Contains(sources, s) {
			sources = append(sources, s)
		}
	}
	slices.SortFunc(sources, func(a, b *ir.Block) int { return cmp.Compare(a.ID, b.ID) })
	return outline(stmts, sources), notes
}

// outline writes a plan on one line. The source's loops are a, b, c and so on, and those that
// the planner adds are _. After a loop come its lanes (:16), whether its last vector is masked
// (m), its copies in step (x4), its unrolling (u2), whether threads share it (t), and in
// parentheses the loops inside it. Versions are {one | other}, and ! is a prefetch.
func outline(stmts []nest.Stmt, sources []*ir.Block) string {
	var parts []string
	for _, s := range stmts {
		part := ""
		switch s := s.(type) {
		case *nest.Prefetch:
			part = "!"
		case *nest.If:
			then, otherwise := outline(s.Then, sources), outline(s.Else, sources)
			if part = then + otherwise; then != "" && otherwise != "" {
				part = "{" + then + " | " + otherwise + "}"
			}
		case *nest.Loop:
			part = schedule(s, slices.Index(sources, s.Counter.Source))
			if inner := outline(s.Body, sources); inner != "" {
				part += "(" + inner + ")"
			}
		}
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(slices.Compact(parts), " ")
}

func schedule(l *nest.Loop, source int) string {
	text := "_"
	if source >= 0 {
		text = string(rune('a' + source%26))
	}
	for _, mark := range []struct {
		has  bool
		text string
	}{
		{l.Lanes > 1, fmt.Sprint(":", l.Lanes)}, {l.Lanes > 1 && l.MaskTail, "m"}, {l.Copies > 1, fmt.Sprint("x", l.Copies)},
		{l.Unroll > 1, fmt.Sprint("u", l.Unroll)}, {l.Work != nil, "t"},
	} {
		if mark.has {
			text += mark.text
		}
	}
	return text
}

// TestEachStrategyMatters switches off one strategy at a time, which must change the plan of some kernel.
func TestEachStrategyMatters(t *testing.T) {
	t.Parallel()
	idle := plan.Strategies()
	for _, pkg := range load(t, "../testdata/kernels", "../blockdot/testdata/formats", module+"internal/bench/projects") {
		for _, k := range kernelsOf(t, pkg) {
			for _, isa := range []target.ISA{target.AVX512, target.AVX2} {
				var offered []string
				all := fmt.Sprint(planFor(k.f, target.Default(isa), func(c plan.Candidate) float64 {
					offered = append(offered, c.Strategy)
					return c.Cycles
				}))
				idle = slices.DeleteFunc(idle, func(off string) bool {
					return slices.Contains(offered, off) && all != fmt.Sprint(planFor(k.f, target.Default(isa), func(c plan.Candidate) float64 {
						if c.Strategy == off {
							return math.Inf(1)
						}
						return c.Cycles
					}))
				})
				if len(idle) == 0 {
					return
				}
			}
		}
	}
	t.Errorf("no kernel needs the strategies %q", idle)
}

func TestDocsListStrategiesAndFamilies(t *testing.T) {
	doc, err := os.ReadFile("../../../../docs/optimizer.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Concat(plan.Strategies(), target.Families()) {
		if !strings.Contains(strings.ReplaceAll(string(doc), "`", ""), "\n| "+name+" |") {
			t.Errorf("docs/optimizer.md has no row for %q", name)
		}
	}
}
