package suite

import (
	"slices"
	"testing"
	"time"

	"github.com/quern/quern/bench"
)

func TestEverySparseContenderIsRight(t *testing.T) {
	meter := bench.Meter{Threads: []int{2}, Sample: time.Nanosecond, Budget: time.Nanosecond}
	for name := range sparseTypes {
		cases, err := Products("test", Options{Type: name, Densities: []float64{0.3}}, Product{Shape: Shape{21, 19, 40}}, Product{Shape: Shape{21, 1, 40}})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range cases {
			results, err := meter.Measure(c.Only(func(c bench.Contender) bool { return c.Role != bench.Peer || !testing.Short() }))
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range results {
				if r.Status != bench.OK && (r.Status != bench.Missing || r.Role != bench.Peer) {
					t.Errorf("%s %s is %s: %s", c.ID(), r.Contender, r.Status, r.Note)
				}
			}
		}
	}
}

func TestPruningKeepsTheLargestBlocks(t *testing.T) {
	a := []float32{1, 1, -5, 0, 4, 3, 1, 2}
	prune(sparseProduct{Product: Product{Shape: Shape{M: 2, K: 4}}, density: 0.5, block: Block{1, 2}}, a)
	if !slices.Equal(a, []float32{0, 0, -5, 0, 4, 3, 0, 0}) {
		t.Errorf("got %v", a)
	}
}
