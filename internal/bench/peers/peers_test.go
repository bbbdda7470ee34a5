package peers

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/testing/testenv"
)

func TestLoopRunsOnFreshOperandsAndIsCached(t *testing.T) {
	testenv.Tool(t, "gcc")
	cache := t.TempDir()
	t.Setenv("QUERN_PEER_CACHE", cache)
	var builds []bench.Build
	for range 2 {
		a := []float64{2, 1, 6, 8}
		runner, build, err := GCC.Loop("loops/lu.c", "M=2").Start([]bench.Operand{bench.NewOperand(bench.Update, a)}, 1)
		if err != nil {
			t.Fatal(err)
		}
		_, err = runner.Run(2, 3)
		if err := errors.Join(err, runner.Collect(), runner.Close()); err != nil {
			t.Fatal(err)
		}
		if want := []float64{2, 1, 3, 5}; !slices.Equal(a, want) {
			t.Errorf("got %v, want %v", a, want)
		}
		builds = append(builds, build)
	}
	// Three objects and a program.
	if kept, _ := os.ReadDir(cache); len(kept) != 4 || builds[0] != builds[1] || builds[0].Compile == 0 || builds[0].Version == "" {
		t.Errorf("%d entries in the cache after builds %v", len(kept), builds)
	}

	if _, _, err := GCC.Loop("loops/lu.c").Start(nil, 1); err == nil || !strings.Contains(err.Error(), "lu.c") {
		t.Errorf("with no size defined: got %v, want the compiler's message", err)
	}
}

func TestMissingPeers(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, c := range []bench.Contender{Polly.Loop("loops/lu.c"), Library{Name: "none", Header: "include/no-such-library.h"}.Driver("", nil)} {
		if _, _, err := c.Start(nil, 1); !errors.Is(err, bench.ErrMissing) {
			t.Errorf("%s: got %v", c.Name, err)
		}
	}
}

func TestOnlyThePeerLosesItsCoreType(t *testing.T) {
	t.Setenv("OPENBLAS_CORETYPE", "Prescott")
	env := environment(3)
	if slices.Contains(env, "OPENBLAS_CORETYPE=Prescott") || !slices.Contains(env, "OMP_NUM_THREADS=3") || os.Getenv("OPENBLAS_CORETYPE") != "Prescott" {
		t.Error("want the peer on 3 threads with no inherited core type, and ours kept")
	}
}
