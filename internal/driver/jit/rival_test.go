package jit

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quern/quern/internal/runtime/exec"
)

// simulate makes calls whose times are made up, and returns how many of them went to plain loops.
func simulate(r *rivalry, key uint64, calls int, planned, plain func() time.Duration) (plainCalls int) {
	for range calls {
		challenges := r.swapped.Load() == key
		took := planned()
		if r.prefersPlain(key) != challenges {
			took = plain()
			plainCalls++
		}
		if r.record(key, challenges, took) {
			r.plain.Store(new(exec.Code))
		}
	}
	return plainCalls
}

func always(microseconds time.Duration) func() time.Duration {
	return func() time.Duration { return microseconds * time.Microsecond }
}

func TestTheFasterCodeWins(t *testing.T) {
	const key, other = 1, 1<<32 | 1
	r := &rivalry{gain: leastGain}
	if simulate(r, key, 100, always(100), always(50)); !r.prefersPlain(key) {
		t.Error("plain loops that take half the time do not win")
	}
	if plain := simulate(r, other, 10_000, always(50), always(100)); r.prefersPlain(other) || !r.prefersPlain(key) || plain > 50 {
		t.Errorf("other sizes, for which they take twice the time, make %d calls of them, or change the outcome", plain)
	}
	if simulate(r, key, 1000, always(20), always(50)); r.plainFor.Load() != nil {
		t.Error("plain loops stay once the planned code has become faster")
	}
}

func TestLongCallsOfDoubtfulPlansRace(t *testing.T) {
	r := &rivalry{gain: 1.5}
	if simulate(r, 1, 30, always(5000), always(2000)); !r.prefersPlain(1) {
		t.Error("plain loops that take under half the time do not win")
	}
}

func TestRacesCostLittle(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(microseconds int64) func() time.Duration {
		return func() time.Duration { return time.Duration(1+random.Int64N(microseconds)) * time.Microsecond }
	}
	for _, c := range []struct {
		name           string
		gain           float64
		planned, plain func() time.Duration
		most           int
	}{
		{"far slower", 40, always(10), always(400), 3},
		{"long calls", 40, always(100), always(4000), 0},
		{"long calls of a doubtful plan", 1.5, always(5000), always(9000), 20},
		{"searches of any length", 16, upTo(30), upTo(300), 60},
	} {
		r := &rivalry{gain: c.gain}
		if plain := simulate(r, 1, 20_000, c.planned, c.plain); plain > c.most || r.prefersPlain(1) {
			t.Errorf("%s: %d of 20000 calls ran plain loops, want at most %d", c.name, plain, c.most)
		}
	}
}

func TestPlainLoopsKeepTheBits(t *testing.T) {
	if regrouped := newKernel(t, strings.ReplaceAll(rowSums, "contract", "contract reassoc")); regrouped.rivalry != nil {
		t.Error("plain loops would group a reassociated sum differently")
	}
	k, x := newKernel(t, rowSums), make([]float32, 5000)
	for i := range x {
		x[i] = 1 / float32(i+3)
	}
	a := rowSumsArgs{step: 40, m: 100, n: 90}
	got, want := make([]float32, 100), make([]float32, 100)
	k.general.Call(a.on(x, want), nil)
	k.compilePlain()
	k.rivalry.prefer(k.shapes.exactSizes(a.on(x, got)), true)
	if k.Call(a.on(x, got), nil); k.rivalry.plain.Load() == k.general || !slices.Equal(got, want) {
		t.Errorf("plain loops give %v, want %v", got, want)
	}
	// Only the planned code has a guard, which fails for a slice that is too short.
	checked := k.CheckedRuns()
	defer func() {
		if recover() == nil || k.CheckedRuns() != checked {
			t.Error("the call did not panic in the plain loops")
		}
	}()
	k.Call(a.on(x[:3000], got), nil)
}
