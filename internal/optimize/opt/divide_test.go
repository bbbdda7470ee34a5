package opt

import (
	"math/big"
	"math/bits"
	"math/rand/v2"
	"testing"
)

func TestReciprocalAgreesWithBig(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	power := func(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }
	for range 20000 {
		d := random.Uint64()>>random.IntN(64) | 3
		digits := random.IntN(65)
		exponent := digits + random.IntN(bits.Len64(d)+1)
		divisor := new(big.Int).SetUint64(d)
		quotient, rest := new(big.Int).QuoRem(power(exponent), divisor, new(big.Int))
		want, wantExact := quotient.Mod(quotient, power(64)).Uint64()+1, divisor.Sub(divisor, rest).Cmp(power(exponent-digits)) <= 0
		if m, exact := reciprocal(d, exponent, digits); m != want || exact != wantExact {
			t.Fatalf("reciprocal(%d, %d, %d) = %d, %v, want %d, %v", d, exponent, digits, m, exact, want, wantExact)
		}
	}
}
