package suite

import (
	"testing"
	"time"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/bench/halves"
	"github.com/quern/quern/internal/bench/projects"
)

// TestHalvesAndProjectsAreRight takes whichever peers are installed.
func TestHalvesAndProjectsAreRight(t *testing.T) {
	meter := bench.Meter{Sample: time.Nanosecond, Budget: time.Nanosecond}
	for _, c := range append(halves.Cases(1), projects.Cases(1)...) {
		results, err := meter.Measure(c)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range results {
			if r.Status != bench.OK && (r.Status != bench.Missing || r.Role != bench.Peer) {
				t.Errorf("%s: %s is %s: %s", c.ID(), r.Contender, r.Status, r.Note)
			}
		}
	}
}
