package half_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/x448/float16"

	"github.com/quern/quern/half"
	"github.com/quern/quern/internal/base/precise"
	"github.com/quern/quern/internal/base/round"
)

// number is what both types offer.
type number[T any] interface {
	comparable
	Bits() uint16
	Float32() float32
	Float64() float64
	String() string
	Add(T) T
	Sub(T) T
	Mul(T) T
	Div(T) T
	Rem(T) T
	Min(T) T
	Max(T) T
	FMA(T, T) T
	Sqrt() T
	Neg() T
	Abs() T
	Equal(T) bool
	Less(T) bool
	LessEqual(T) bool
	Greater(T) bool
	GreaterEqual(T) bool
	IsNaN() bool
	IsInf() bool
}

// A kind is one of the types, with its functions.
type kind[T number[T]] struct {
	format   round.Format
	fromBits func(uint16) T
	from     func(float64) T
	parse    func(string) (T, error)
}

var (
	f16  = kind[half.Float16]{round.Half, half.Float16FromBits, half.Float16From[float64], half.ParseFloat16}
	bf16 = kind[half.BFloat16]{round.BFloat, half.BFloat16FromBits, half.BFloat16From[float64], half.ParseBFloat16}
)

// step is the distance between the bit patterns that are tried.
func step() int {
	if testing.Short() {
		return 31
	}
	return 1
}

func (k kind[T]) all(yield func(T) bool) {
	for bits := 0; bits < 1<<16; bits += step() {
		if !yield(k.fromBits(uint16(bits))) {
			return
		}
	}
}

// same is ==, but tells the zeros apart and takes all NaNs as one.
func same(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

func isFinite(x float64) bool { return !math.IsNaN(x - x) }

func TestRoundingCases(t *testing.T) {
	h, b := half.Float16FromBits, half.BFloat16FromBits
	one := half.Float16From(1.0)
	for i, c := range []struct {
		got  interface{ Bits() uint16 }
		want uint16
	}{
		{half.Float16From(2048.0).Add(one).Add(one), 0x6800},
		{h(0x520b).FMA(h(0x00e9), h(0x2ff6)), 0x3001},
		{h(0x4200).FMA(h(0x6156), h(0x0001)), 0x6801},
		{b(0x40e0).FMA(b(0x4214), b(0x8d80)), 0x4381},
		{half.Float16From(63343.99805), 0x7bbb},
		{half.Float16From(1 + 0x1p-11 + 0x1p-30), 0x3c01},
		{half.Float16From(2.5*0x1p-24 + 0x1p-60), 0x0003},
		{half.BFloat16From(1 + 0x1p-8 + 0x1p-30), 0x3f81},
		{half.Float16From(65519.99), 0x7bff},
		{half.Float16From(65520.0), 0x7c00},
		{half.Float16FromInt(-2051), 0xe802},
		{half.BFloat16FromInt(1<<62 + 1<<54 + 1), 0x5e81},
		{half.BFloat16From(math.Float32frombits(0x00018000)), 0x0002},
		{h(0x3ccd).Rem(one), 0x3268},
		{h(0x7bff).Rem(h(0x0003)), 0x0002},
		{h(0xfd00).Neg(), 0x7d00},
	} {
		if c.got.Bits() != c.want {
			t.Errorf("case %d: got %#04x, want %#04x", i, c.got.Bits(), c.want)
		}
	}
	for _, bits := range []uint32{0x7f800001, 0x7fffffff, 0xffffffff} {
		if nan := math.Float32frombits(bits); !half.Float16From(nan).IsNaN() || !half.BFloat16From(nan).IsNaN() {
			t.Errorf("%#x does not stay a NaN", bits)
		}
	}
}

func TestConversionsMatchX448(t *testing.T) {
	for x := range f16.all {
		if got, want := x.Float32(), float16.Frombits(x.Bits()).Float32(); math.Float32bits(got) != math.Float32bits(want) {
			t.Fatalf("%#04x widens to %v, want %v", x.Bits(), got, want)
		}
	}
	for bits := uint64(0); bits < 1<<32; bits += 4093 * uint64(step()) {
		x := math.Float32frombits(uint32(bits))
		if got, want := half.Float16From(x).Float64(), float16.Fromfloat32(x).Float32(); !same(got, float64(want)) {
			t.Fatalf("%v rounds to %v, want %v", x, got, want)
		}
	}
}

func TestUnaryOperations(t *testing.T) {
	testUnary(t, f16)
	testUnary(t, bf16)
}

func testUnary[T number[T]](t *testing.T, k kind[T]) {
	for x := range k.all {
		wide := x.Float64()
		root := math.Sqrt(wide)
		if isFinite(root) {
			root = precise.Of(wide).Sqrt().NearestIn(k.format)
		}
		for name, ok := range map[string]bool{
			"round trip": same(k.from(wide).Float64(), wide) && same(float64(x.Float32()), wide),
			"Sqrt":       same(x.Sqrt().Float64(), root),
			"Neg":        x.Neg().Bits() == x.Bits()^0x8000,
			"Abs":        x.Abs().Bits() == x.Bits()&0x7fff,
			"IsNaN":      x.IsNaN() == math.IsNaN(wide),
			"IsInf":      x.IsInf() == math.IsInf(wide, 0),
		} {
			if !ok {
				t.Fatalf("%s is wrong for %T %#04x", name, x, x.Bits())
			}
		}
	}
}

func TestBinaryOperations(t *testing.T) {
	testBinary(t, f16)
	testBinary(t, bf16)
}

func testBinary[T number[T]](t *testing.T, k kind[T]) {
	random := rand.New(rand.NewPCG(1, 2))
	for x := range k.all {
		y := k.fromBits(uint16(random.Uint32()))
		if random.IntN(2) == 0 { // of like size, so that sums are rounded
			y = k.fromBits(x.Bits() ^ y.Bits()&0x87ff)
		}
		p, q := x.Float64(), y.Float64()
		rounded := func(ieee float64, exact func(x, y precise.Real) precise.Real) float64 {
			if !isFinite(p) || !isFinite(q) || !isFinite(ieee) || ieee == 0 {
				return ieee
			}
			return exact(precise.Of(p), precise.Of(q)).NearestIn(k.format)
		}
		remainder := func(x, y precise.Real) precise.Real { return x.Sub(x.Div(y).Trunc().Mul(y)) }
		for name, ok := range map[string]bool{
			"Add":          same(x.Add(y).Float64(), rounded(p+q, precise.Real.Add)),
			"Sub":          same(x.Sub(y).Float64(), rounded(p-q, precise.Real.Sub)),
			"Mul":          same(x.Mul(y).Float64(), rounded(p*q, precise.Real.Mul)),
			"Div":          same(x.Div(y).Float64(), rounded(p/q, precise.Real.Div)),
			"Rem":          same(x.Rem(y).Float64(), rounded(math.Mod(p, q), remainder)),
			"Min":          same(x.Min(y).Float64(), min(p, q)),
			"Max":          same(x.Max(y).Float64(), max(p, q)),
			"Equal":        x.Equal(y) == (p == q),
			"Less":         x.Less(y) == (p < q),
			"LessEqual":    x.LessEqual(y) == (p <= q),
			"Greater":      x.Greater(y) == (p > q),
			"GreaterEqual": x.GreaterEqual(y) == (p >= q),
		} {
			if !ok {
				t.Fatalf("%s is wrong for %T %#04x and %#04x", name, x, x.Bits(), y.Bits())
			}
		}
	}
}
