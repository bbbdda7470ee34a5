package main

import (
	"math"
	"testing"

	"github.com/quern/quern"
)

func TestTwinsGiveTheSameScores(t *testing.T) {
	m := randomModel()
	compare(t, m.forward, m.Forward, 1e-4)
	compare(t, m.forwardFourBits, m.ForwardFourBits, 0.1) // a last bit can change an input's level
	if isa, _ := quern.Backend(); isa != "off" {
		for _, k := range quern.Twins() {
			if k.Fallback != nil || k.CheckedRuns > 0 {
				t.Errorf("a twin left its fast path: %+v", k)
			}
		}
	}
}

func compare(t *testing.T, function, twin forwardPass, tolerance float64) {
	plain, compiled := newSession(20), newSession(20)
	for _, tokens := range [][]int{{3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2}, {vocabulary - 1}, {0, 7}} {
		function(plain, tokens)
		twin(compiled, tokens)
		for i, want := range plain.scores {
			if got := compiled.scores[i]; !(math.Abs(float64(got-want)) < tolerance) {
				t.Fatalf("after %v, token %d scores %v, want %v", tokens, i, got, want)
			}
		}
	}
}
