package gemm_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/testing/testenv"
)

func forFormats(t *testing.T, test func(t *testing.T, f gemm.Format, random *rand.Rand)) {
	formats := []gemm.Format{gemm.Q4_0, gemm.Q6_K, gemm.Q8_0, gemm.Q4_K, gemm.Q5_K}
	if testing.Short() {
		formats = formats[:2]
	}
	for _, f := range formats {
		t.Run(f.String(), func(t *testing.T) { test(t, f, rand.New(rand.NewPCG(5, uint64(f)))) })
	}
}

// anyBlocks returns weights whose bytes are all drawn, apart from units that are not finite.
func anyBlocks(f gemm.Format, n, k int, random *rand.Rand) gemm.Blocks {
	weights, size := f.Block()
	w := gemm.Blocks{Format: f, Rows: n, Cols: k, Data: testenv.AtPageEdge[byte](n * k / weights * size)}
	units := map[gemm.Format][]int{gemm.Q4_0: {0}, gemm.Q8_0: {0}, gemm.Q4_K: {0, 2}, gemm.Q5_K: {0, 2}, gemm.Q6_K: {208}}[f]
	for block := range slices.Chunk(w.Data, size) {
		for i := range block {
			block[i] = byte(random.Uint32())
		}
		for _, at := range units {
			block[at+1] &= 0x8f
		}
	}
	return w
}

func valuesOf(w gemm.Blocks) []float32 {
	values := testenv.AtPageEdge[float32](w.Rows * w.Cols)
	w.Dequantize(values, 0)
	return values
}

// The checksums are of the bits that ggml 0.21's dequantize_row functions give for these blocks.
func TestDequantizedValuesAreGGMLs(t *testing.T) {
	want := map[gemm.Format]uint32{gemm.Q4_0: 2921896586, gemm.Q8_0: 3656125521, gemm.Q4_K: 3170824534, gemm.Q5_K: 1748289141, gemm.Q6_K: 851027925}
	forFormats(t, func(t *testing.T, f gemm.Format, random *rand.Rand) {
		w := anyBlocks(f, 9, 512, random)
		values, sum := valuesOf(w), uint32(0)
		for _, x := range values {
			sum = sum*31 + math.Float32bits(x)%1000003
		}
		if sum != want[f] {
			t.Errorf("the checksum is %d, want %d", sum, want[f])
		}
		rows := make([]float32, 2*w.Cols)
		if w.Dequantize(rows, 7); !slices.Equal(rows, values[7*w.Cols:]) {
			t.Error("the last two rows differ when asked for by themselves")
		}
	})
}

func TestBlockLayers(t *testing.T) {
	forFormats(t, func(t *testing.T, f gemm.Format, random *rand.Rand) {
		block, _ := f.Block()
		for nth, s := range []shape{{1, 37, 512}, {7, 70, 256}, {2, 19, 768}, {3, 2, 256}, {0, 40, 256}, {2, 0, 256}, {5, 33, 0}, {259, 64, 256}, {1, 1100, 1024}} {
			w, o, c := anyBlocks(f, s.n, s.k, random), nthOptions[float32](nth, s.n, random), results[float32](s)
			// Inputs that are levels times a power of two, with the greatest in each block, lose nothing.
			a := filled(s.m, s.k, 5, func() float32 { return float32(random.IntN(255)-127) / 64 })
			for i := range s.m {
				for p := 0; p < s.k; p += block {
					a.Data[i*a.Stride+p+random.IntN(block)] = -127.0 / 64
				}
			}
			pack := []func(gemm.Blocks, gemm.Options[float32]) (*gemm.Layer[float32], error){gemm.ViewBlocks, gemm.PackBlocks}[nth%2]
			must(pack(w, o)).Multiply(c, a)
			values := valuesOf(w)
			verify(t, c, func(i, j int) (float64, float64) {
				sum, tolerance := dot[float32](s.k, float64(biasOf(o, j)), func(p int) float64 { return float64(at(a, i, p)) * float64(values[j*s.k+p]) })
				return activate(o.Activation, sum), 2 * tolerance
			})
		}
	})
}

func TestBlockLayerRowsAreIndependent(t *testing.T) {
	forFormats(t, func(t *testing.T, f gemm.Format, random *rand.Rand) {
		const m, n = 7, 256
		l := must(gemm.ViewBlocks(anyBlocks(f, n, n, random), gemm.Options[float32]{}))
		a, all, one := gemm.NewMatrix[float32](m, n, nil), gemm.NewMatrix[float32](m, n, nil), gemm.NewMatrix[float32](1, n, nil)
		copy(a.Data, filled(4, n, 0, uniform[float32](random)).Data)
		a.Data[n+3], a.Data[2*n+40], a.Data[5*n] = float32(math.NaN()), float32(math.Inf(-1)), math.SmallestNonzeroFloat32
		copy(all.Data, a.Data)
		l.Multiply(all, all)
		for i := range m {
			l.Multiply(one, gemm.NewMatrix(1, n, a.Data[i*n:]))
			for j, x := range one.Data {
				if y, wantNaN := at(all, i, j), i == 1 || i == 2; (x != x) != wantNaN || (y != y) != wantNaN || !wantNaN && x != y || i >= 4 && x != 0 {
					t.Fatalf("c[%d,%d] is %v alone, and %v among others", i, j, x, y)
				}
			}
		}
	})
}

func TestOnlyPackBlocksCopies(t *testing.T) {
	w := must(gemm.QuantizeBlocks(gemm.NewMatrix(32, 1, slices.Repeat([]float32{-8}, 32)), false, gemm.Q4_0))
	packed, viewed := must(gemm.PackBlocks(w, gemm.Options[float32]{})), must(gemm.ViewBlocks(w, gemm.Options[float32]{}))
	binary.LittleEndian.PutUint16(w.Data, 0x4000) // the unit was 1, and is now 2
	for l, want := range map[*gemm.Layer[float32]]float32{packed: -8 * 32 * 127, viewed: -16 * 32 * 127} {
		c := gemm.NewMatrix[float32](1, 1, nil)
		if l.Multiply(c, gemm.NewMatrix(1, 32, slices.Repeat([]float32{127}, 32))); c.Data[0] != want || l.Bytes() != 18+4 {
			t.Errorf("got %v from %d bytes, want %v from 22", c.Data[0], l.Bytes(), want)
		}
	}
}

func TestQuantizeBlocks(t *testing.T) {
	// The root mean square of rounding values from −1 to 1 to so many steps, with a tenth to spare.
	steps := map[gemm.Format]float64{gemm.Q4_0: 14, gemm.Q8_0: 254, gemm.Q4_K: 15, gemm.Q5_K: 31, gemm.Q6_K: 62}
	forFormats(t, func(t *testing.T, f gemm.Format, random *rand.Rand) {
		s := shape{n: 20, k: 512}
		w, weight := weightsFor(s, false, uniform[float32](random))
		transposed := gemm.NewMatrix[float32](s.n, s.k, nil)
		for i := range transposed.Data {
			transposed.Data[i] = weight(i%s.k, i/s.k)
		}
		q := must(gemm.QuantizeBlocks(w, false, f))
		if !bytes.Equal(q.Data, must(gemm.QuantizeBlocks(transposed, true, f)).Data) {
			t.Error("transposed weights give other blocks")
		}
		squares := 0.0
		for i, x := range valuesOf(q) {
			squares += math.Pow(float64(x-transposed.Data[i]), 2)
		}
		if got, most := math.Sqrt(squares/float64(s.n*s.k)), 1.1*2/steps[f]/math.Sqrt(12); got > most {
			t.Errorf("the mean error is %.5f, want at most %.5f", got, most)
		}
		if zeros := valuesOf(must(gemm.QuantizeBlocks(gemm.NewMatrix[float32](256, 1, nil), false, f))); slices.Max(zeros) != 0 || slices.Min(zeros) != 0 {
			t.Error("zeros do not stay zeros")
		}
		for _, bad := range []float64{math.NaN(), math.Inf(1), -1e30} {
			w.Data[300*w.Stride+4] = float32(bad)
			if _, err := gemm.QuantizeBlocks(w, false, f); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("output 4 is %v, which %v", float32(bad), f)) {
				t.Errorf("a weight of %v gives the error %v", bad, err)
			}
		}
	})
}

func TestBadBlocks(t *testing.T) {
	for want, w := range map[string]gemm.Blocks{
		"2×256 Q4_K weights take 288 bytes, but the data has 287": {Format: gemm.Q4_K, Rows: 2, Cols: 256, Data: make([]byte, 287)},
		"1×32 Q8_0 weights take 34 bytes, but the data has 64":    {Format: gemm.Q8_0, Rows: 1, Cols: 32, Data: make([]byte, 64)},
		"Q6_K weights is whole blocks of 256, and cannot have 32": {Format: gemm.Q6_K, Rows: 8, Cols: 32, Data: make([]byte, 210)},
		"Q4_0 weights cannot be 1×-1":                             {Format: gemm.Q4_0, Rows: 1, Cols: -1},
		"Q4_0 weights cannot be -1×32":                            {Format: gemm.Q4_0, Rows: -1, Cols: 32},
		"Q5_K weights cannot be":                                  {Format: gemm.Q5_K, Rows: math.MaxInt / 2, Cols: 256},
		"type 10 is not one of the formats":                       {Format: 10},
	} {
		_, packing := gemm.PackBlocks(w, gemm.Options[float32]{})
		_, viewing := gemm.ViewBlocks(w, gemm.Options[float32]{})
		if packing == nil || viewing == nil || !strings.Contains(packing.Error(), want) || viewing.Error() != packing.Error() {
			t.Errorf("got %v and %v, want %q", packing, viewing, want)
		}
	}
	w := gemm.Blocks{Format: gemm.Q4_0, Rows: 2, Cols: 32, Data: make([]byte, 36)}
	for _, c := range []struct{ values, first int }{{31, 0}, {64, 1}, {32, -1}} {
		func() {
			defer func() {
				if text := fmt.Sprint(recover()); !strings.Contains(text, "not whole rows of 2×32 Q4_0") {
					t.Errorf("%d values from row %d: the panic is %s", c.values, c.first, text)
				}
			}()
			w.Dequantize(make([]float32, c.values), c.first)
		}()
	}
}
