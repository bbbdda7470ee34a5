package lower_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern"
)

func TestWhatCannotRunIsNamed(t *testing.T) {
	for body, want := range map[string]string{
		"%y = call double @lgamma(double %x)": "@lgamma",
		"%y = call {double, double} @cexp([2 x double] zeroinitializer)\n%z = extractvalue {double, double} %y, 0": "@cexp",
		"%y = call i32 @exp(i32 1)":                    "@exp",
		"%y = call float @llvm.x86.mystery(float 1.0)": "@llvm.x86.mystery",
		"%y = atomicrmw add ptr %p, i32 1 seq_cst":     "atomicrmw add ptr %p",
		`call void asm "nop", ""()`:                    `asm "nop"`,
		"%y = fpext double %x to x86_fp80":             "x86_fp80",
		"%y = load x86_fp80, ptr %p":                   "x86_fp80",
		"%y = load i256, ptr %p":                       "i256",
		"%y = inttoptr i64 8 to ptr":                   "inttoptr",
	} {
		_, err := quern.CompileLL("define void @f(ptr %p, double %x) {\n" + body + "\nret void\n}\n" +
			"declare double @lgamma(double)\ndeclare i32 @exp(i32)\ndeclare {double, double} @cexp([2 x double])\n")
		if err == nil || !strings.Contains(err.Error(), "line 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want line 2 and %q", body, err, want)
		}
	}
}

func TestOtherMachinesAreRefused(t *testing.T) {
	for _, layout := range []string{"e-m:e-p:32:32-f64:32:64", "E-m:e-i64:64"} {
		if _, err := quern.CompileLL(fmt.Sprintf("target datalayout = %q", layout)); err == nil || !strings.Contains(err.Error(), layout) {
			t.Errorf("%s: got %v", layout, err)
		}
	}
}

func TestFailedAssertionPanics(t *testing.T) {
	f := compileLL[func()](t, "declare void @abort()\ndefine void @f() {\ncall void @abort()\nret void\n}", "f")
	defer func() {
		if recover() == nil {
			t.Error("the call returned")
		}
	}()
	f()
}

// TestOddIntegers compares integers of odd widths with math/big. Each function
// reads x and y from 16 bytes each, and writes its result over x.
func TestOddIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, width := range []int{3, 24, 33, 63, 65, 100, 128} {
		modulus := new(big.Int).Lsh(big.NewInt(1), uint(width))
		signed := func(x *big.Int) *big.Int {
			if x.Bit(width-1) == 1 {
				return new(big.Int).Sub(x, modulus)
			}
			return x
		}
		count := func(y *big.Int) uint {
			if y.BitLen() > 8 {
				return 256
			}
			return uint(y.Uint64())
		}
		for instruction, oracle := range map[string]func(z, x, y *big.Int) *big.Int{
			"add T %x, %y":  (*big.Int).Add,
			"sub T %x, %y":  (*big.Int).Sub,
			"mul T %x, %y":  (*big.Int).Mul,
			"udiv T %x, %y": (*big.Int).Quo,
			"urem T %x, %y": (*big.Int).Rem,
			"xor T %x, -3":  func(z, x, _ *big.Int) *big.Int { return z.Xor(x, big.NewInt(-3)) },
			"sdiv T %x, %y": func(z, x, y *big.Int) *big.Int { return z.Quo(signed(x), signed(y)) },
			"srem T %x, %y": func(z, x, y *big.Int) *big.Int { return z.Rem(signed(x), signed(y)) },
			"shl T %x, %y":  func(z, x, y *big.Int) *big.Int { return z.Lsh(x, count(y)) },
			"lshr T %x, %y": func(z, x, y *big.Int) *big.Int { return z.Rsh(x, count(y)) },
			"ashr T %x, %y": func(z, x, y *big.Int) *big.Int { return z.Rsh(signed(x), count(y)) },
			"call T @llvm.smax.T(T %x, T %y)": func(_, x, y *big.Int) *big.Int {
				return slices.MaxFunc([]*big.Int{signed(x), signed(y)}, (*big.Int).Cmp)
			},
			"call T @llvm.umin.T(T %x, T %y)": func(_, x, y *big.Int) *big.Int {
				return slices.MinFunc([]*big.Int{x, y}, (*big.Int).Cmp)
			},
			"call T @llvm.fshl.T(T %x, T %x, T 2)": func(z, x, _ *big.Int) *big.Int {
				return z.Or(new(big.Int).Lsh(x, 2), new(big.Int).Rsh(x, uint(width-2)))
			},
		} {
			f := compileLL[func(x, y []byte)](t, strings.ReplaceAll("define void @f(ptr %p, ptr %q) {\n%x = load T, ptr %p\n%y = load T, ptr %q\n"+
				"%z = "+instruction+"\nstore T %z, ptr %p\nret void\n}", "T", fmt.Sprint("i", width)), "f")
			for range 40 {
				var operands [2]*big.Int
				for i := range operands {
					n := new(big.Int).Lsh(new(big.Int).SetUint64(random.Uint64()), 64)
					n.Or(n, new(big.Int).SetUint64(random.Uint64())).Rsh(n, uint(random.IntN(2)*random.IntN(128)))
					if operands[i] = n.Mod(n, modulus); n.Sign() == 0 {
						n.SetInt64(1)
					}
				}
				got := littleEndian(operands[0])
				f(got, littleEndian(operands[1]))
				want := new(big.Int).Mod(oracle(new(big.Int), operands[0], operands[1]), modulus)
				if !slices.Equal(got, littleEndian(want)) {
					t.Fatalf("i%d: %s on %v gives the bytes %x, want %x", width, instruction, operands, got, littleEndian(want))
				}
			}
		}
	}
}

func littleEndian(n *big.Int) []byte {
	bytes := n.FillBytes(make([]byte, 16))
	slices.Reverse(bytes)
	return bytes
}

// TestIntrinsics covers the forms that the C files do not lead clang to.
func TestIntrinsics(t *testing.T) {
	const mask = "<4 x i1> <i1 true, i1 false, i1 true, i1 true>"
	const loadAll = "%v = load <4 x i32>, ptr %p\n"
	const store = "\nstore <4 x i32> %z, ptr %p"
	for body, want := range map[string][]int32{
		"%z = call <4 x i32> @llvm.masked.expandload.v4i32(ptr %p, " + mask + ", <4 x i32> splat (i32 9))" + store:     {1, 9, -2, 3},
		"%z = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %p, i32 4, " + mask + ", <4 x i32> splat (i32 9))" + store: {1, 9, 3, 0},
		loadAll + "call void @llvm.masked.compressstore.v4i32(<4 x i32> %v, ptr %p, " + mask + ")":                     {1, 3, 0, 0},
		loadAll + "%z = call <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32> %v)" + store:                               {0, 3, -2, 1},
		loadAll + "%z = call <4 x i32> @llvm.sshl.sat.v4i32(<4 x i32> %v, <4 x i32> splat (i32 30))" + store:           {1 << 30, math.MinInt32, math.MaxInt32, 0},
		loadAll + "%c = icmp sgt <4 x i32> %v, zeroinitializer\n%b = bitcast <4 x i1> %c to i4\n" +
			"%n = call i4 @llvm.ctlz.i4(i4 %b, i1 false)\n%x = zext i4 %b to i32\n%y = zext i4 %n to i32\n" +
			"%w = insertelement <4 x i32> %v, i32 %x, i32 0\n%z = insertelement <4 x i32> %w, i32 %y, i32 3" + store: {5, -2, 3, 1},
		"%z = call <4 x i32> @llvm.fptosi.sat.v4i32.v4f32(<4 x float> <float 1e10, float -1e10, float 0x7FF8000000000000, float -2.5>)" + store:                     {math.MaxInt32, math.MinInt32, 0, -2},
		loadAll + "%z = call <4 x i32> @llvm.vector.partial.reduce.add.v4i32.v8i32(<4 x i32> %v, <8 x i32> splat (i32 5))" + store:                                  {11, 8, 13, 10},
		loadAll + "%x = call i32 @llvm.experimental.vector.extract.last.active.v4i32(<4 x i32> %v, <4 x i1> <i1 1, i1 1, i1 0, i1 0>, i32 7)\nstore i32 %x, ptr %p": {-2, -2, 3, 0},
		"call void @llvm.experimental.memset.pattern.p0.i32.i64(ptr %p, i32 7, i64 3, i1 false)":                                                                    {7, 7, 7, 0},
		"%x = call float @cabsf([2 x float] [float 3.0, float 4.0])\n%n = fptosi float %x to i32\nstore i32 %n, ptr %p":                                             {5, -2, 3, 0},
		// On arm64, clang passes a struct of a pointer and a length as two words.
		"%a = alloca {ptr, i64}\n%b = alloca {ptr, i64}\nstore ptr %p, ptr %a\n%w = load [2 x i64], ptr %a\nstore ptr null, ptr %a\n" +
			"store [2 x i64] %w, ptr %b\n%q = load ptr, ptr %b\nstore i32 8, ptr %q": {8, -2, 3, 0},
		"%m = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 5, i32 7)\n%s = call <4 x i32> @llvm.stepvector.v4i32()\n" +
			"%z = select <4 x i1> %m, <4 x i32> %s, <4 x i32> splat (i32 9)" + store: {0, 1, 9, 9},
	} {
		for label, options := range engines {
			got := []int32{1, -2, 3, 0}
			compileLL[func([]int32)](t, "define void @f(ptr %p) {\n"+body+"\nret void\n}\ndeclare float @cabsf([2 x float])", "f", options...)(got)
			if !slices.Equal(got, want) {
				t.Errorf("%s: got %v, want %v from\n%s", label, got, want, body)
			}
		}
	}
}
