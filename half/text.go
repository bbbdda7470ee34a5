package half

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/quern/quern/internal/base/round"
)

// MaxTextLength is the length in bytes of the longest number that can be parsed.
const MaxTextLength = 4096

var errTooLong = fmt.Errorf("longer than %d bytes", MaxTextLength)

// ParseFloat16 returns the value nearest to a number in the syntax of
// [strconv.ParseFloat]. Like that, it returns a [*strconv.NumError], and on
// overflow an infinity with [strconv.ErrRange].
func ParseFloat16(s string) (Float16, error) {
	bits, err := parse("ParseFloat16", s, round.Half)
	return Float16{bits}, err
}

// ParseBFloat16 is [ParseFloat16] for a [BFloat16].
func ParseBFloat16(s string) (BFloat16, error) {
	bits, err := parse("ParseBFloat16", s, round.BFloat)
	return BFloat16{bits}, err
}

// String returns x with just enough digits to be parsed back.
func (x Float16) String() string { return fmt.Sprint(x) }

// String returns x with just enough digits to be parsed back.
func (x BFloat16) String() string { return fmt.Sprint(x) }

// Format lets package fmt print x with the verbs and flags of a float.
func (x Float16) Format(s fmt.State, verb rune) { format(s, verb, x.bits, round.Half) }

// Format lets package fmt print x with the verbs and flags of a float.
func (x BFloat16) Format(s fmt.State, verb rune) { format(s, verb, x.bits, round.BFloat) }

// MarshalText returns the text of [Float16.String].
func (x Float16) MarshalText() ([]byte, error) { return []byte(x.String()), nil }

// MarshalText returns the text of [BFloat16.String].
func (x BFloat16) MarshalText() ([]byte, error) { return []byte(x.String()), nil }

// UnmarshalText sets x as [ParseFloat16] does.
func (x *Float16) UnmarshalText(text []byte) (err error) {
	*x, err = ParseFloat16(string(text))
	return err
}

// UnmarshalText sets x as [ParseBFloat16] does.
func (x *BFloat16) UnmarshalText(text []byte) (err error) {
	*x, err = ParseBFloat16(string(text))
	return err
}

func parse(caller, s string, f round.Format) (uint16, error) {
	if len(s) > MaxTextLength {
		return 0, &strconv.NumError{Func: caller, Num: s[:20] + "...", Err: errTooLong}
	}
	x, err := strconv.ParseFloat(s, 64)
	if err != nil {
		return uint16(f.Round(x)), &strconv.NumError{Func: caller, Num: s, Err: errors.Unwrap(err)}
	}
	// If x is a tie (they are all even), only the text can tell which side of it the number is on.
	below, above := math.Nextafter(x, math.Inf(-1)), math.Nextafter(x, math.Inf(1))
	if x != 0 && math.Float64bits(x)&1 == 0 && f.Round(below) != f.Round(above) {
		if exact, ok := new(big.Rat).SetString(s); ok {
			x = [...]float64{below, x, above}[1+exact.Cmp(new(big.Rat).SetFloat64(x))]
		}
	}
	bits := f.Round(x)
	if bits&^f.Sign() == f.Inf() && !math.IsInf(x, 0) {
		return uint16(bits), &strconv.NumError{Func: caller, Num: s, Err: strconv.ErrRange}
	}
	return uint16(bits), nil
}

func format(s fmt.State, verb rune, bits uint16, f round.Format) {
	x := f.Widen(uint64(bits))
	if verb == 's' {
		verb = 'v'
	}
	if _, fixed := s.Precision(); !fixed && (verb == 'v' || verb == 'g' || verb == 'G') {
		x = shortest(x, f)
	}
	fmt.Fprintf(s, fmt.FormatString(s, verb), x)
}

// shortest returns x rounded to the fewest decimal digits that still stand for it.
// Whole numbers keep up to five digits, as 65500 for 65504 would save nothing.
func shortest(x float64, f round.Format) float64 {
	if math.IsNaN(x) || x == math.Trunc(x) && math.Abs(x) < 1e5 {
		return x
	}
	for digits := 1; ; digits++ {
		short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
		if f.Round(short) == f.Round(x) {
			return short
		}
	}
}
