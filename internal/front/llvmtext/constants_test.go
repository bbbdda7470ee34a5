package llvmtext

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestIntWordsAgreesWithBig(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	modulus := new(big.Int).Lsh(big.NewInt(1), 128)
	for size := range 200 {
		digits := make([]byte, size%20)
		random.Read(digits)
		n := new(big.Int).SetBytes(digits)
		n.Lsh(n, uint(size/100*64))
		for text, want := range map[string]*big.Int{n.String(): n, "u0x" + n.Text(16): n, "-" + n.String(): new(big.Int).Neg(n)} {
			low, high, ok := IntWords(text)
			got := new(big.Int).SetUint64(high)
			got.Lsh(got, 64).Add(got, new(big.Int).SetUint64(low))
			if !ok || got.Cmp(new(big.Int).Mod(want, modulus)) != 0 {
				t.Errorf("%s gives %v, %v", text, got, ok)
			}
		}
	}
	for _, text := range []string{"", "-", "u0x", "1.5", "12a", "--1"} {
		if _, _, ok := IntWords(text); ok {
			t.Errorf("%q is taken for an integer", text)
		}
	}
}
