package stable

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortAgreesWithSlices(t *testing.T) {
	type item struct{ key, place int }
	byKey := func(a, b item) int { return a.key - b.key }
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 300 {
		got := make([]item, n)
		for i := range got {
			got[i] = item{random.IntN(20), i}
		}
		want := slices.Clone(got)
		slices.SortStableFunc(want, byKey)
		if Sort(got, byKey); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
