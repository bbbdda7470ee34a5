package fuzz

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/testing/fuzz/trial"
)

var (
	hunted  = flag.Int("kernels", 500, "how many kernels BenchmarkCliffs draws")
	listed  = flag.Int("worst", 5, "how many of the worst it shows")
	keepDir = flag.String("keep", "", "build its program race.exe in this new folder, with each kernel's text, and do not run it")
)

// A cliff is a kernel's speed against a rival's.
type cliff struct {
	kernel, against string
	speed           float64
}

// BenchmarkCliffs lists the random kernels that are slowest against Go, and those whose spelling matters most.
func BenchmarkCliffs(b *testing.B) {
	if err := exec.Supported(); err != nil {
		b.Skip(err)
	}
	h, err := NewHunt(".", cmp.Or(*keepDir, b.TempDir()), *firstSeed, *hunted)
	if err != nil {
		b.Fatal(err)
	}
	if *keepDir != "" {
		for name, c := range h.Cases {
			if err := os.WriteFile(filepath.Join(*keepDir, name+".txt"), []byte(c.String()), 0o666); err != nil {
				b.Fatal(err)
			}
		}
		b.SkipNow()
	}
	var timings []Timing
	for b.Loop() {
		if timings, err = h.Run(); err != nil {
			b.Fatal(err)
		}
	}
	againstGo, respelled := cliffs(timings)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(againstGo)), "kernels")
	for unit, list := range map[string][]cliff{"Go": againstGo, "best-spelling": respelled} {
		var logs, under float64
		for _, c := range list {
			logs, under = logs+math.Log(c.speed), under+float64(count(c.speed < 0.9))
		}
		b.ReportMetric(math.Exp(logs/float64(len(list))), "x-"+unit)
		b.ReportMetric(100*under/float64(len(list)), "%-under-0.9x-"+unit)
		for _, c := range list[:min(*listed, len(list))] {
			fmt.Printf("%s: %.2fx %s\n%v\n", c.kernel, c.speed, c.against, h.Cases[c.kernel])
		}
	}
}

// cliffs returns each kernel's speed against Go, and that of its slowest spelling against its fastest, the worst first.
func cliffs(timings []Timing) (againstGo, respelled []cliff) {
	byKernel := map[string][]Timing{}
	for _, t := range timings {
		byKernel[t.Kernel] = append(byKernel[t.Kernel], t)
	}
	for kernel, all := range byKernel {
		timeOf := func(spelling string) float64 {
			return all[slices.IndexFunc(all, func(t Timing) bool { return t.Spelling == spelling })].Nanoseconds
		}
		againstGo = append(againstGo, cliff{kernel, "Go", timeOf(trial.AsGo) / timeOf(trial.AsDrawn)})
		all = slices.DeleteFunc(all, func(t Timing) bool { return t.Spelling == trial.AsGo })
		slices.SortFunc(all, func(x, y Timing) int { return cmp.Compare(x.Nanoseconds, y.Nanoseconds) })
		best, worst := all[0], all[len(all)-1]
		respelled = append(respelled, cliff{kernel, fmt.Sprintf("as %q against %q", worst.Spelling, best.Spelling), best.Nanoseconds / worst.Nanoseconds})
	}
	for _, list := range [][]cliff{againstGo, respelled} {
		slices.SortFunc(list, func(x, y cliff) int { return cmp.Compare(x.speed, y.speed) })
	}
	return againstGo, respelled
}

func TestCliffsAreListedWorstFirst(t *testing.T) {
	againstGo, respelled := cliffs([]Timing{
		{"a", trial.AsDrawn, 10}, {"a", trial.AsFields, 40}, {"a", trial.AsGo, 20},
		{"b", trial.AsDrawn, 10}, {"b", trial.AsFields, 5}, {"b", trial.AsGo, 5},
	})
	if got, want := fmt.Sprint(againstGo, respelled), `[{b Go 0.5} {a Go 2}] [{a as "fields" against "drawn" 0.25} {b as "drawn" against "fields" 0.5}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// TestHuntRuns keeps the benchmark's program building. It looks at no time.
func TestHuntRuns(t *testing.T) {
	if err := exec.Supported(); err != nil || testing.Short() {
		t.Skip("it starts another program, which runs generated code")
	}
	h, err := NewHunt(".", t.TempDir(), 0, 6)
	if err != nil {
		t.Fatal(err)
	}
	timings, err := h.Run()
	for _, s := range spellings {
		if err != nil || !strings.Contains(fmt.Sprint(timings), s.name) {
			t.Errorf("no timing of the spelling %q in %v; the error is %v", s.name, timings, err)
		}
	}
}
