package llvmtext_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/quern/quern/internal/front/llvmtext"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// TestRoundTrip reads files that are written as the printer writes them.
func TestRoundTrip(t *testing.T) {
	for _, path := range irtest.Files(t, "testdata/*.ll") {
		t.Run(path, func(t *testing.T) {
			m := irtest.Parse(t, path)
			if got := m.String(); got != readFile(t, path) {
				t.Errorf("printed as:\n%s", got)
			}
			irtest.LLVMAccepts(t, m)
		})
	}
}

func TestWaysOfSavingReadAlike(t *testing.T) {
	for _, path := range irtest.Files(t, "testdata/*.ll") {
		clean := readFile(t, path)
		for way, text := range map[string]string{
			"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
			"CR":              strings.ReplaceAll(clean, "\n", "\r"),
			"byte order mark": "\ufeff" + clean,
			"no last newline": strings.TrimSpace(clean),
			"blank lines":     strings.ReplaceAll(clean, "\n", "\n \t\n"),
			"comments":        strings.ReplaceAll(clean, "\n", " ; \"naïve {\n"),
		} {
			if got := irtest.ParseText(t, text).String(); got != clean {
				t.Errorf("%s with %s reads as:\n%s", path, way, got)
			}
		}
	}
}

func TestWhatQuernReadsFromText(t *testing.T) {
	kernel := irtest.Parse(t, "testdata/trusted.ll").Func("kernel")
	length := kernel.Entry().Values[3]
	if !kernel.Trusted || !kernel.Serial || length.Flags != ir.NonNeg|ir.Invariant || length.Pos != (ir.Pos{File: "a b.go", Line: 4}) {
		t.Errorf("trusted %v, serial %v, flags %q at %v", kernel.Trusted, kernel.Serial, length.Flags, length.Pos)
	}
	if phi := kernel.Blocks[2].Phis()[0]; len(phi.Args) != 3 {
		t.Errorf("want one entry for each predecessor: %v", phi)
	}

	shared := irtest.Parse(t, "testdata/foreign.ll").Func("shared")
	if features, _ := shared.Attribute("target-features"); features != "+avx2,+fullfp16" {
		t.Errorf("the target features are %q", features)
	}
	if irtest.Count(shared, ir.OpSqrt) != 1 || irtest.Count(shared, ir.OpOpaqueBr) != 2 {
		t.Errorf("want one square root and two opaque branches:\n%v", shared)
	}
	if got := shared.Entry().Values[1].Pos.String(); got != "testdata/foreign.ll:18" {
		t.Errorf("the second instruction is at %s", got)
	}
}

func TestOpaqueInstructionsFollowTheirOperands(t *testing.T) {
	f := irtest.ParseText(t, "define void @f(ptr %p, ptr %q) {\n%x = atomicrmw xchg ptr %p, i8 1 monotonic\nret void\n}").Func("f")
	f.ReplaceUses(map[*ir.Value]*ir.Value{f.Params[0]: f.Params[1]})
	if got, want := f.Entry().Values[0].String(), "%x = atomicrmw xchg ptr %q, i8 1 monotonic"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPositionsThatLLVMHasNumberedAreDropped(t *testing.T) {
	text := "define void @f() " + ir.PosAttachment + " !0 {\nret void, " + ir.PosAttachment + " !0\n}\n!0 = !{i32 70}"
	if line := irtest.ParseText(t, text).Func("f").Entry().Terminator().Pos.Line; line != 2 {
		t.Errorf("the instruction is at line %d, want the text's own", line)
	}
}

func TestConstants(t *testing.T) {
	for text, want := range map[string]uint64{
		"i8 -1":                      0xff,
		"i8 255":                     0xff,
		"i64 18446744073709551615":   math.MaxUint64,
		"i64 -9223372036854775808":   1 << 63,
		"i32 u0xFF00":                0xff00,
		"float 1.5e+00":              0x3fc00000,
		"float 0.1":                  0x3dcccccd,
		"float 0x7FF0000020000000":   0x7f800001, // a signalling NaN
		"float 0xFFF0000000000000":   0xff800000,
		"half 0xH7D00":               0x7d00,
		"half 6.550400e+04":          0x7bff,
		"bfloat -2.0":                0xc000,
		"double 4.940660e-324":       1,
		"<2 x i16> <i16 7, i16 7>":   7,
		"<2 x half> splat (half 1.)": 0x3c00,
	} {
		if got := irtest.ParseText(t, "@g = global "+text).Globals[0].Init; !got.IsConst() || got.Bits != want {
			t.Errorf("%s has the bits %#x, want %#x", text, got.Bits, want)
		}
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	inBody := func(lines string) string { return "define i32 @f(i32 %x, ptr %p) {\n" + lines + "\nret i32 0\n}" }
	for text, want := range map[string]string{
		inBody("%y = add i32 %x, %z"):                           "f.ll:2: %z is not defined",
		inBody("%y = add i64 %x, 1"):                            "f.ll:2: %x has the type i32, but is used as i64",
		inBody("%x = add i32 1, 1"):                             "f.ll:2: %x is defined twice",
		inBody("%y = ADD i32 1, 1"):                             `f.ll:2: expected an instruction, found "ADD"`,
		inBody("%y = add i32 1, 1.5"):                           `f.ll:2: expected a value of type i32, found "1.5"`,
		inBody("%y = icmp olt i32 %x, 1"):                       `f.ll:2: expected a predicate of icmp, found "olt"`,
		inBody("%y = store i32 1, ptr %p"):                      "f.ll:2: %y names an instruction without a result",
		inBody("%y = load i32* %p"):                             "f.ll:2: load needs the type that it reads, as since LLVM 3.7",
		inBody("%y = load %T, ptr %p"):                          "f.ll:2: type %T is not defined",
		inBody("call void @g()"):                                "f.ll:2: @g is not defined or declared",
		inBody("br label %x"):                                   "f.ll:2: %x is a value, not a block",
		inBody("%y = add i32 1, 1\nnext:"):                      "f.ll:3: the block before this does not end in a branch or a return",
		inBody("%y = add i32 1, “1”"):                           `f.ll:2: unexpected character "“" outside quotes and comments`,
		"define void @f() {\nret void":                          "f.ll:2: expected an instruction, but the text ends",
		"declare void @f()\ndeclare void @f()":                  "f.ll:2: @f is defined twice",
		"@s = constant [2 x i8] c\"abc\"":                       "f.ll:1: a string of 3 bytes is not a [2 x i8]",
		"@s = constant [2 x i8] c\"ab\n":                        "f.ll:1: this string does not end on its line",
		"%class.matrix.float.4.3 = type { float }":              "f.ll:1: matrix %class.matrix.float.4.3 needs the body { [4 x <3 x element>] }, not { float }",
		"@v = global <5000 x i8> undef":                         "f.ll:1: a vector has 1 to 4096 lanes, not 5000",
		"$c = comdat any %T = type {}\n@g = external global %T": "f.ll:1: this type is defined inside another definition; give it a line of its own",
		"int main() {}":                                         `f.ll:1: expected a definition or declaration of LLVM IR, found "int"`,
		"BC\xc0\xde":                                            "f.ll: this is LLVM bitcode, not text: use llvm-dis, or clang -S -emit-llvm",
		"\xff\xfed\x00":                                         "f.ll: the text is in UTF-16: save it as UTF-8",
		strings.Repeat(" ", llvmtext.MaxBytes+1):                "f.ll: the text is longer than the limit of 32 MiB",
		"@g = global " + strings.Repeat("[1 x ", 1000):          "f.ll:1: types and constants nest more than 200 deep",
		"@g = global i8" + strings.Repeat("*", 1000):            "f.ll:1: types and constants nest more than 200 deep",
		"@g = global i8 " + strings.Repeat("add (i8 ", 1000):    "f.ll:1: types and constants nest more than 200 deep",
	} {
		if _, err := llvmtext.Parse("f.ll", text); err == nil || err.Error() != want {
			t.Errorf("%.100q\n got %v\nwant %s", text, err, want)
		}
	}
}

// These would take exponential time or exhaust the nesting limit if named types
// were followed naively.
func TestLongChainsOfNamedTypes(t *testing.T) {
	chain := func(n int, body string) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, "%%t%d = type %s\n", i, strings.ReplaceAll(body, "NEXT", fmt.Sprintf("%%t%d", i+1)))
		}
		return text.String() + fmt.Sprintf("%%t%d = type { i8 }\n@g = external global %%t0", n)
	}
	if size := irtest.ParseText(t, chain(20000, "{ NEXT* }")).Globals[0].Type.Size(); size != 8 {
		t.Errorf("a struct of one pointer takes %d bytes", size)
	}
	if size := irtest.ParseText(t, chain(30, "{ NEXT, NEXT }")).Globals[0].Type.Size(); size != 1<<30 {
		t.Errorf("30 doublings of a byte take %d bytes", size)
	}
	for text, want := range map[string]string{
		chain(100, "{ NEXT, NEXT }"):      "2^48 bytes",
		chain(1000, "{ NEXT }"):           "nests more than",
		chain(50, "[1 x { NEXT, NEXT }]"): "at most 256 bytes",
		chain(1, "{ %t0 }"):               "holds itself",
	} {
		m, err := llvmtext.Parse("", text)
		if err == nil {
			err = ir.Verify(m)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzParse checks that no text crashes the reader, the verifier or the printer,
// and that what they accept prints as text which reads back the same.
func FuzzParse(f *testing.F) {
	for _, pattern := range []string{"testdata/*.ll", "../lower/testdata/matrix/*.ll"} {
		for _, path := range irtest.Files(f, pattern) {
			f.Add(readFile(f, path))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := llvmtext.Parse("", text)
		if err != nil {
			return
		}
		if err := ir.Verify(m); err != nil {
			if err.Error() == "" {
				t.Error("the verifier gives no reason")
			}
			return
		}
		once := irtest.ParseText(t, m.String()).String()
		if twice := irtest.ParseText(t, once).String(); twice != once {
			t.Errorf("printed as\n%s\nand then as\n%s", once, twice)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	text := readFile(b, "testdata/trusted.ll")
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := llvmtext.Parse("", text); err != nil {
			b.Fatal(err)
		}
	}
}
