package arm64

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"math/bits"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quern/quern/internal/backend/machtest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/testenv"
)

func fullCPU() *target.CPU {
	cpu := target.Baseline(target.NEON)
	cpu.Features |= target.Dot4 | target.Dot4S | target.HalfArithmetic
	return cpu
}

// A sheet is assembly text, with the word that we encoded for each instruction.
type sheet struct {
	source strings.Builder
	texts  []string
	words  []uint32
}

func (s *sheet) add(text string, word uint32) {
	s.source.WriteString(text + "\n")
	s.texts, s.words = append(s.texts, text), append(s.words, word)
}

// compare checks that llvm-mc encodes the text as we did.
func (s *sheet) compare(t *testing.T) {
	object := filepath.Join(t.TempDir(), "sheet.o")
	mc := exec.Command(testenv.LLVM(t, "llvm-mc"), "-triple=aarch64", "-mattr=+fullfp16,+dotprod,+i8mm", "-filetype=obj", "-o", object)
	mc.Stdin = strings.NewReader(s.source.String())
	if out, err := mc.CombinedOutput(); err != nil {
		t.Fatalf("llvm-mc: %v\n%.3000s", err, out)
	}
	file, err := elf.Open(object)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := file.Section(".text").Data()
	if err != nil || len(text) != instBytes*len(s.words) {
		t.Fatalf("llvm-mc made %d bytes of %d instructions: %v", len(text), len(s.words), err)
	}
	reported := map[string]bool{}
	for i, got := range s.words {
		mnemonic, _, _ := strings.Cut(s.texts[i], " ")
		if want := binary.LittleEndian.Uint32(text[i*instBytes:]); got != want && !reported[mnemonic] {
			reported[mnemonic] = true
			t.Errorf("%s: encoded as %08x, llvm-mc gives %08x", s.texts[i], got, want)
		}
	}
}

func TestEveryFormMatchesLLVM(t *testing.T) {
	var s sheet
	spy := &spy{backend: backend{fullCPU()}}
	number := 0
	for c := range machtest.Cases(spy.cpu) {
		number++
		spy.far = number%16 == 0
		if spy.cpu = fullCPU(); strings.HasPrefix(c.Func.Name, "walk") {
			spy.cpu = target.Baseline(target.NEON) // which folds increments
		}
		code, err := machtest.Compile(c.Func, spy, true)
		if err != nil {
			t.Fatalf("%s: %v", c.Func.Name, err)
		}
		labels := strings.NewReplacer(".L", fmt.Sprintf(".L%d_", number))
		for _, line := range code.Listing {
			if line.Label != "" {
				s.source.WriteString(labels.Replace(line.Label) + ":\n")
			}
			s.add(labels.Replace(line.Text), binary.LittleEndian.Uint32(code.Text[line.Offset:]))
		}
	}
	s.compare(t)
	for op := add; op < numOps && !testing.Short(); op++ {
		if !spy.seen[op] {
			t.Errorf("no case uses %s (%08x)", forms[op].name, forms[op].bits)
		}
	}
}

func TestEveryBitmaskMatchesLLVM(t *testing.T) {
	var s sheet
	for period := 2; period <= 64; period *= 2 {
		for ones := 1; ones < period; ones++ {
			var x uint64
			for at := 0; at < 64; at += period {
				x |= (1<<ones - 1) << at
			}
			for rotation := range period {
				for _, full := range []bool{true, period == 64} {
					in := inst{op: andImm, full: full, imm: int64(bits.RotateLeft64(x, rotation))}
					s.add(in.String(), in.encode())
				}
			}
		}
	}
	s.compare(t)
	for _, x := range []uint64{0, ^uint64(0), 5, 0x0f0f0f0f0f0f0f, 0x0101010101010103, 0x1000010000100001} {
		if isBitmask(x, true) {
			t.Errorf("%#x is taken for a logical immediate", x)
		}
	}
}
