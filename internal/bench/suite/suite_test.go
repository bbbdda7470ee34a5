package suite

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/bench/matfile"
	"github.com/quern/quern/internal/bench/textbook"
)

// TestEveryContenderIsRight takes whichever peers are installed.
func TestEveryContenderIsRight(t *testing.T) {
	meter := bench.Meter{Threads: []int{1, 2}, Sample: time.Nanosecond, Budget: time.Nanosecond}
	for _, name := range Types() {
		shape := Shape{5, 19, 7}
		if strings.HasPrefix(name, "q") {
			shape.K = 256 // whole blocks
		}
		cases, err := Products("test", Options{Type: name}, Product{Shape: shape, EveryWay: true})
		if err != nil {
			t.Fatal(err)
		}
		results, err := meter.Measure(cases[0].Only(func(c bench.Contender) bool { return c.Role != bench.Peer || !testing.Short() }))
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range results {
			if absent := r.Status == bench.Missing || r.Status == bench.Skipped; r.Status != bench.OK && !(absent && r.Role == bench.Peer) {
				t.Errorf("%s %s is %s: %s", name, r.Contender, r.Status, r.Note)
			}
		}
	}
}

func TestCheckFindsOneWrongElement(t *testing.T) {
	s, random := Shape{9, 11, 500}, bench.NewGenerator(1)
	a, b, c := bench.Uniform[float32](random, 9*500, -1, 1), bench.Uniform[float32](random, 500*11, -1, 1), make([]float32, 9*11)
	textbook.Plain(s.M, s.N, s.K, a, b, c)
	want, right := expect(s, a, b), c[98]
	if err := checkRows(want, c); err != nil {
		t.Fatal(err)
	}
	for _, c[98] = range []float32{right + 0.02, float32(math.NaN())} {
		if err := checkRows(want, c); err == nil || !strings.Contains(err.Error(), "c[8,10]") {
			t.Errorf("%v for %v: got %v", c[98], right, err)
		}
	}
}

func TestCaseNamesAreDistinct(t *testing.T) {
	cases, err := Random(1000, Options{})
	if err != nil || len(cases) != 1000 {
		t.Fatal(len(cases), err)
	}
	for _, name := range Names() {
		more, err := Named(name, Options{})
		if err != nil || len(more) == 0 {
			t.Fatal(name, err)
		}
		cases = append(cases, more...)
	}
	seen := map[string]bool{}
	for _, c := range cases {
		if seen[c.ID()] {
			t.Errorf("%s stands twice", c.ID())
		}
		seen[c.ID()] = true
	}
}

func TestValueTooLargeForTheType(t *testing.T) {
	cases, err := Products("test", Options{}, Product{Shape: Shape{1, 1, 2}, A: &matfile.Matrix{Name: "a.mtx", Rows: 1, Cols: 2, Values: []float64{1, 1e300}}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := cases[0].Prepare(); err == nil || !strings.Contains(err.Error(), "a.mtx: 1e+300 at row 1, column 2") {
		t.Errorf("got %v", err)
	}
}
