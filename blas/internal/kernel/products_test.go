package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quern/quern/internal/runtime/exec"
)

// Along a band's edges, tiles read whole vectors for rows that do not need them all.
func TestBandsReadOnlyTheirOperands(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 40 {
		guarded := func(n int) []float32 {
			s, free, err := exec.Guarded[float32](n, []exec.Edge{exec.Start, exec.End}[trial%2])
			if err != nil {
				t.Skip(err)
			}
			t.Cleanup(free)
			for i := range s {
				s[i] = float32(random.IntN(7) - 3)
			}
			return s
		}
		n, k, below, above := 1+random.IntN(100), 1+random.IntN(20), random.IntN(40)-5, random.IntN(40)-5
		a, b, got := guarded(n*k), guarded(n*k), guarded(n*n)
		if trial%5 == 0 {
			above, a, b = -below-1, nil, nil // an empty band
		}
		want := slices.Clone(got)
		BandTN(below, above, n, k, 2, a, n, b, n, 1, got, n)
		bandTN(below, above, n, k, 2, a, n, b, n, 1, want, n)
		BandNT(below, above, n, k, 2, a, k, b, k, 1, got, n)
		bandNT(below, above, n, k, 2, a, k, b, k, 1, want, n)
		if !slices.Equal(got, want) {
			t.Fatalf("order %d, %d terms, from %d below to %d above: wrong", n, k, below, above)
		}
	}
}
