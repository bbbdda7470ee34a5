package suite

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/bench/halves"
	"github.com/quern/quern/internal/bench/projects"
)

// TestHalvesAndProjectsAreRight takes whichever peers are installed.
func TestHalvesAndProjectsAreRight(t *testing.T) {
	checkCases(t, append(halves.Cases(1), projects.Cases(1)...))
}

func checkCases(t *testing.T, cases []bench.Case) {
	meter := bench.Meter{Sample: time.Nanosecond, Budget: time.Nanosecond}
	for _, c := range cases {
		results, err := meter.Measure(c)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range results {
			if r.Status != bench.OK && (r.Status != bench.Missing || r.Role != bench.Peer && r.Role != bench.Reference) {
				t.Errorf("%s: %s is %s: %s", c.ID(), r.Contender, r.Status, r.Note)
			}
		}
	}
}

func TestGonumCasesAreRight(t *testing.T) {
	checkCases(t, slices.DeleteFunc(gonumCases(1), func(c bench.Case) bool { return !strings.HasSuffix(c.Size, "x8") }))
}
