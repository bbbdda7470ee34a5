package x86

import (
	"regexp"
	"testing"

	"github.com/quern/quern/internal/backend/machtest"
	"github.com/quern/quern/internal/runtime/target"
)

// eachHost runs a test for each kind of CPU that this machine can stand in for:
// each instruction set, with its optional features and without.
func eachHost(t *testing.T, test func(*testing.T, *target.CPU)) {
	for _, isa := range []target.ISA{target.AVX2, target.AVX512} {
		t.Run(isa.String(), func(t *testing.T) {
			cpu := target.HostCapped(isa)
			if cpu.ISA != isa {
				t.Skipf("this machine lacks %v", isa)
			}
			t.Run("host", func(t *testing.T) { test(t, cpu) })
			if baseline := target.Baseline(isa); baseline.Features != cpu.Features && !testing.Short() {
				t.Run("baseline", func(t *testing.T) { test(t, baseline) })
			}
		})
	}
}

func TestEveryOpAgreesWithTheInterpreter(t *testing.T) {
	eachHost(t, func(t *testing.T, cpu *target.CPU) { machtest.Native(t, cpu, New(cpu)) })
}

// TestCodeKeepsToItsCPU finds what running cannot: instructions that this machine
// has, but the one that the code is made for lacks.
func TestCodeKeepsToItsCPU(t *testing.T) {
	const evexPrefix = 0x62
	optional := regexp.MustCompile(`^vpdp|^vperm(|[ti]2)b|^vpopcnt`)
	for _, isa := range []target.ISA{target.AVX2, target.AVX512} {
		cpu := target.Baseline(isa)
		for c := range machtest.Cases(cpu) {
			code, err := machtest.Compile(c.Func, New(cpu), true)
			if err != nil {
				t.Fatalf("%s: %v", c.Func.Name, err)
			}
			for _, line := range code.Listing {
				if isa == target.AVX2 && (code.Text[line.Offset] == evexPrefix || line.Text[0] == 'k') || optional.MatchString(line.Text) {
					t.Fatalf("%s uses %s, which is beyond plain %v", c.Func.Name, line.Text, isa)
				}
			}
		}
	}
}
