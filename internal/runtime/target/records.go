package target

import (
	"slices"
	"strings"

	"github.com/quern/quern/internal/base/fault"
)

var isaNames = []string{Off: "off", AVX2: "avx2", AVX512: "avx512", NEON: "neon"}

// String returns the name that QUERN_ISA and --isa use.
func (isa ISA) String() string { return isaNames[isa] }

// ParseISA returns the instruction set of that name, in any letter case.
func ParseISA(name string) (ISA, error) {
	// strings.ToLower would link the tables of Unicode.
	lower := []byte(strings.Trim(name, " \t\r\n"))
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	i := slices.Index(isaNames, string(lower))
	if i < 0 {
		return Off, fault.Errorf("unknown instruction set %q: want avx2, avx512, neon or off", name)
	}
	return ISA(i), nil
}

// records holds the least that each instruction set guarantees, with the caches of
// a typical CPU. AVX2 includes FMA, F16C, BMI1, BMI2, LZCNT and POPCNT; AVX-512
// adds its F, BW, DQ, CD and VL parts.
var records = [...]CPU{
	Off: {Name: "plain Go", Tuning: cautious},
	AVX2: {
		Name: "generic AVX2", ISA: AVX2, Features: MaskedWords | Gather | Dot2 | IndexedAddress,
		VectorBytes: 32, VectorRegs: 16, ScalarRegs: 13, Tuning: cautious.withChains(10).withOlderPaths(),
		L1: 32 << 10, L2: 256 << 10, L3: 8 << 20,
	},
	AVX512: {
		Name: "generic AVX-512", ISA: AVX512, Features: MaskedMemory | MaskedWords | Slide | Gather | Dot2 | IndexedAddress,
		VectorBytes: 64, VectorRegs: 32, ScalarRegs: 13, Tuning: cautious.withChains(8),
		L1: 32 << 10, L2: 1 << 20, L3: 16 << 20,
	},
	NEON: {
		Name: "generic NEON", ISA: NEON, Features: LaneOperand | VectorPopCount | BytePermute,
		VectorBytes: 16, VectorRegs: 32, ScalarRegs: 23, Tuning: cautious.withChains(16),
		L1: 64 << 10, L2: 1 << 20, L3: 8 << 20,
	},
}

func (t Tuning) withChains(chains int) Tuning {
	t.Chains = chains
	return t
}

// withOlderPaths suits the CPUs that have no more than AVX2, whose shuffles and caches are all slower.
func (t Tuning) withOlderPaths() Tuning {
	t.Shuffle, t.L2Line, t.L3Line = 0.7, 2, 3
	return t
}

// Baseline returns the record of an unknown CPU with none of an instruction set's options.
func Baseline(isa ISA) *CPU { return new(records[isa]) }

// Default returns the record that stands for an instruction set in --isa: the same
// on every host, and with the dot products that current CPUs have.
func Default(isa ISA) *CPU {
	cpu := Baseline(isa)
	switch isa {
	case AVX512:
		cpu.Features |= Dot4
	case NEON:
		cpu.Features |= Dot4S
	}
	return cpu
}
