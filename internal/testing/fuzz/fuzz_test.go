package fuzz

import (
	"flag"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/testing/testenv"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first program's seed")
	duration  = flag.Duration("for", 0, "go on with further batches for this long")
	alone     = flag.Bool("alone", false, "try the first program only")
	showSlow  = flag.Bool("slow", false, "show the programs whose guards refuse good operands")
	shrinks   = flag.Int("shrink", 1, "how many failures to shrink; others are only named")
)

func TestNests(t *testing.T) {
	m := Machine{Arch: runtime.GOARCH}
	t.Run("with LLVM", func(t *testing.T) { m.Opt = testenv.LLVM(t, "opt") })
	run(t, m, 40)
}

func TestYieldingAtEveryPoll(t *testing.T) { run(t, Machine{Arch: runtime.GOARCH, Yielding: true}, 10) }

func TestEmulatedNEON(t *testing.T) {
	if runtime.GOARCH == "arm64" {
		t.Skip("the other tests cover NEON here")
	}
	run(t, Machine{Arch: "arm64", Emulator: []string{testenv.QEMU(t, "aarch64")}}, 6)
}

func run(t *testing.T, m Machine, batch int) {
	if err := exec.Supported(); err != nil || testing.Short() {
		t.Skip("it starts other programs, which run generated code")
	}
	c, err := NewChecker(".", t.TempDir(), m)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if *alone {
		batch = 1
	} else if *duration > 0 {
		batch *= 4 // to spend less of the time starting Go's tools
	}
	var programs, methods, modules, calls, panics, vectors, threads, slow, failures int
	for start, seed := time.Now(), *firstSeed; programs == 0 || time.Since(start) < *duration; seed += uint64(batch) {
		cases := make([]Case, batch)
		for i := range cases {
			cases[i] = NewCase(seed + uint64(i))
		}
		verdicts, err := c.Check(cases, true)
		if err != nil {
			t.Fatalf("seeds from %d: %v", seed, err)
		}
		for i, v := range verdicts {
			programs, calls, panics = programs+1, calls+v.Passed, panics+v.Panicked
			vectors, threads = vectors+count(v.Vectors), threads+count(v.Threads)
			methods, modules = methods+count(v.Method), modules+count(v.Public)
			if slow += count(v.Slow != nil); v.Slow != nil && *showSlow {
				t.Logf("seed %d takes the checked path:\n%v", seed+uint64(i), Case{cases[i].Program, v.Slow})
			}
			if v.CompileTime > 2*time.Second {
				t.Logf("seed %d takes %v to compile", seed+uint64(i), v.CompileTime)
			}
			if v.Problem == "" {
				continue
			}
			if failures++; failures > *shrinks {
				summary, _, _ := strings.Cut(v.Problem, "\n")
				t.Errorf("seed %d: %s", seed+uint64(i), summary)
				continue
			}
			small, v, err := c.Shrink(cases[i], v)
			if err != nil {
				t.Error(err)
			}
			t.Errorf("seed %d: %s\n%v", seed+uint64(i), v.Problem, small)
		}
	}
	t.Logf("%d programs, %d with vectors, %d with threads, %d needlessly checked, %d as methods, %d as modules; %d calls, of which %d panicked",
		programs, vectors, threads, slow, methods, modules, calls, panics)
	if vectors-slow < programs/4 {
		t.Error("too few programs took a fast path to test it")
	}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// TestShrinking pretends that every kernel with a maximum fails once m is 6.
func TestShrinking(t *testing.T) {
	fails := func(c Case) bool {
		return strings.Contains(c.body.String(), "max(") && slices.ContainsFunc(c.Recipes, func(r Recipe) bool { return r.Sizes[0] >= 6 })
	}
	seed := uint64(0)
	for !fails(NewCase(seed)) || NewCase(seed).body.size() < 60 {
		seed++
	}
	small, _, err := shrink(NewCase(seed), Verdict{}, func(cases []Case) ([]Verdict, error) {
		verdicts := make([]Verdict, len(cases))
		for i, c := range cases {
			if fails(c) {
				verdicts[i].Problem = "pretended"
			}
		}
		return verdicts, nil
	})
	if err != nil || !fails(small) || small.body.size() > 25 || len(small.Recipes) != 1 || small.Recipes[0].Sizes != [4]int{6, 0, 0, 0} {
		t.Errorf("shrinking gives the error %v and\n%v", err, small)
	}
}
