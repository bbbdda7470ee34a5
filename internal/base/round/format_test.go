package round_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/quern/quern/internal/base/precise"
	"github.com/quern/quern/internal/base/round"
)

var narrowFormats = []round.Format{round.Half, round.BFloat, round.Single}

func TestEveryValueAndTie(t *testing.T) {
	for _, f := range []round.Format{round.Half, round.BFloat} {
		for low := range f.Inf() {
			x, next := f.Widen(low), min(f.Widen(low+1), math.Ldexp(2, f.Bias()))
			tie := (x + next) / 2
			for in, want := range map[float64]uint64{
				x: low, math.Nextafter(tie, 0): low, tie: low + low&1, math.Nextafter(tie, next): low + 1,
			} {
				if f.Round(in) != want || f.Round(-in) != want|f.Sign() {
					t.Fatalf("format %d rounds ±%x to %#x and %#x, want ±%#x", f, in, f.Round(in), f.Round(-in), want)
				}
			}
		}
		if f.Round(math.MaxFloat64) != f.Inf() || f.Round(math.Inf(1)) != f.Inf() || f.Round(math.SmallestNonzeroFloat64) != 0 {
			t.Errorf("format %d mishandles the ends of float64", f)
		}
		if nan := f.Round(math.Float64frombits(0x7ff0000000000001)); !math.IsNaN(f.Widen(nan)) {
			t.Errorf("format %d rounds a NaN to %#x", f, nan)
		}
	}
}

func TestIntegersRoundOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, f := range narrowFormats {
		for range 20000 {
			nearTie := random.Uint64N(4<<f.Fraction())<<random.IntN(64) + random.Uint64N(3) - 1
			unsigned := precise.Real{Float: new(big.Float).SetUint64(nearTie)}
			if got, want := f.Widen(f.FromUint(nearTie)), unsigned.NearestIn(f); got != want {
				t.Fatalf("format %d rounds %d to %v, want %v", f, nearTie, got, want)
			}
			signed := precise.Real{Float: new(big.Float).SetInt64(-int64(nearTie))}
			if got, want := f.Widen(f.FromInt(-int64(nearTie))), signed.NearestIn(f); got != want {
				t.Fatalf("format %d rounds %d to %v, want %v", f, -int64(nearTie), got, want)
			}
		}
	}
}

func TestFMARoundsOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, f := range narrowFormats {
		// Short significands make the product a tie often.
		operand := func() uint64 {
			return random.Uint64N(f.Inf())&^(1<<random.IntN(f.Fraction())-1) | f.Sign()*random.Uint64N(2)
		}
		exact := func(x uint64) precise.Real { return precise.Of(f.Widen(x)) }
		for i := range 100000 {
			x, y, z := operand(), operand(), operand()
			if cancelling := f.Round(-f.Widen(x) * f.Widen(y)); i%4 == 0 && cancelling&f.Inf() != f.Inf() {
				z = cancelling
			}
			got, want := f.FMA(x, y, z), f.Round(exact(x).Mul(exact(y)).Add(exact(z)).NearestIn(f))
			if got != want {
				t.Fatalf("format %d: fma(%#x, %#x, %#x) = %#x, want %#x", f, x, y, z, got, want)
			}
		}
	}
	s := round.Single
	if got := s.Widen(s.FMA(s.Round(4097), s.Round(4097), s.Round(0x1p-30))); got != 16785410 {
		t.Errorf("fma(4097, 4097, 2**-30) = %v, want 16785410", got)
	}
}
