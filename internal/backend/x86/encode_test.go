package x86

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/testing/testenv"
)

// TestEveryFormAgreesWithLLVM gives each form random operands. LLVM must read the
// same instruction from our bytes as from our text.
func TestEveryFormAgreesWithLLVM(t *testing.T) {
	parseForms()
	random := rand.New(rand.NewPCG(1, 2))
	var texts, codes []string
	for i := range forms {
		for range 40 {
			in := randomInst(firstForm+mach.Op(i), random)
			code, _ := in.encode(nil)
			text := in.String()
			if code[0] == 0xC4 {
				text = "{vex3} " + text // or LLVM may exchange operands to save a byte
			}
			texts, codes = append(texts, text), append(codes, fmt.Sprintf("% #x", code))
		}
	}
	fromText, fromCode := llvmMC(t, texts, "--x86-asm-syntax=intel"), llvmMC(t, codes, "--disassemble")
	failures := 0
	for i := range min(len(fromText), len(fromCode)) {
		if fromText[i] != fromCode[i] {
			t.Errorf("%s\n  is encoded as %s\n  which is %s\n  and not  %s", texts[i], codes[i], fromCode[i], fromText[i])
			if failures++; failures == 10 {
				t.FailNow()
			}
		}
	}
	if len(fromText) != len(texts) || len(fromCode) != len(texts) {
		t.Errorf("of %d instructions, LLVM finds %d in the text and %d in the code", len(texts), len(fromText), len(fromCode))
	}
}

// llvmMC returns the instructions in input, as LLVM prints them.
func llvmMC(t *testing.T, input []string, mode string) []string {
	cmd := exec.Command(testenv.LLVM(t, "llvm-mc"), "--triple=x86_64", "--output-asm-variant=1", mode)
	var complaints bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(input, "\n")), &complaints
	output, err := cmd.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("llvm-mc %s: %v\n%.2000s", mode, err, &complaints)
	}
	var lines []string
	for line := range strings.Lines(string(output)) {
		line, _, _ = strings.Cut(line, "#")
		words := slices.DeleteFunc(strings.Fields(line), func(w string) bool { return strings.Contains(w, "vex") })
		if len(words) > 0 && words[0][0] != '.' {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// sizesOf returns the sizes at which the selector may use a form.
func sizesOf(op mach.Op) []int {
	f := formOf(op)
	has := func(kinds string) bool {
		return slices.ContainsFunc(f.operands, func(o operand) bool { return strings.IndexByte(kinds, o.kind) >= 0 })
	}
	sizes := []int{16, 32, 64}
	switch {
	case f.bytes:
		return []int{1, 2, 4, 8}
	case op == movImm32:
		return []int{4}
	case f.sized:
		return []int{4, 8}
	case !has("xhqo"):
		return []int{16}
	case op == vinsert256 || op == vextract256 || op == vbroadcast256:
		return []int{64}
	case slices.Contains([]mach.Op{vinsert128, vextract128, vbroadcast128, vperm2f128, vshuff64x2, vpermpd, vperm[2], vperm[3]}, op):
		sizes = sizes[1:]
	}
	if !f.evex {
		return sizes[:len(sizes)-1]
	}
	return sizes
}

func randomInst(op mach.Op, random *rand.Rand) inst {
	f := formOf(op)
	in := inst{op: op, size: oneOf(random, sizesOf(op)...), imm: int64(2 + random.IntN(14))}
	vectors := random.Perm(16) // distinct, as a gather demands
	if f.evex && random.IntN(2) == 0 {
		vectors = random.Perm(32)
	}
	for i, o := range f.operands {
		switch o.kind {
		case 'i':
		case 'I':
			if in.size > 1 {
				in.imm = oneOf[int64](random, 5, 127, 128, 30000)
			}
		case 'r', 'b', 'w', 'd', 'Q':
			in.regs[i] = general(random.IntN(16))
		case 'k':
			in.regs[i] = mach.Physical(mach.Mask, random.IntN(8))
		default:
			in.regs[i] = vectorRegisters[vectors[i]]
		}
	}
	if f.rm < 0 {
		return in
	}
	if f.memoryOnly || !f.registerOnly && random.IntN(2) == 0 {
		in.regs[f.rm] = memory
		in.at = address{base: general(random.IntN(16)), scale: 1 << random.IntN(4), disp: oneOf[int32](random, 0, 1, -8, 64, 127, 128, -4096, 8128, 8192, 1<<30)}
		if random.IntN(2) == 0 {
			in.at.index = oneOf(random, intRegisters...)
		}
		if f.broadcasts && random.IntN(3) == 0 {
			in.how = broadcasting
		}
	}
	gathers := strings.IndexByte("gG", f.operands[f.rm].kind) >= 0
	if gathers {
		in.at.index = vectorRegisters[vectors[len(f.operands)]]
	}
	if gathers && f.evex || strings.HasPrefix(f.name, "vmovdqu") || strings.HasPrefix(f.name, "vpblendm") {
		in.mask = oneOf(random, maskRegisters...)
		if !gathers && in.regs[0] != memory && random.IntN(2) == 0 {
			in.how |= zeroing
		}
	}
	return in
}
