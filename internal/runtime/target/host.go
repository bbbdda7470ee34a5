package target

import (
	"fmt"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/cpu"
)

// Host returns the record of this machine, capped by QUERN_ISA. Callers share it.
func Host() *CPU {
	host, _ := Detect()
	return host
}

// Detect returns [Host] and the reason for its instruction set. A QUERN_ISA that
// names none is reported on stderr, once, and caps nothing.
func Detect() (host *CPU, why string) { return detected() }

var detected = sync.OnceValues(func() (*CPU, string) {
	host, why, err := capByName(os.Getenv("QUERN_ISA"))
	if err != nil {
		fmt.Fprintf(os.Stderr, "quern: ignoring QUERN_ISA: %v\n", err)
	}
	return host, why
})

func capByName(name string) (host *CPU, why string, err error) {
	best, why := bestISA()
	if name == "" {
		return describe(best), why, nil
	}
	limit, err := ParseISA(name)
	if err == nil && best.capped(limit) != best {
		best, why = best.capped(limit), "QUERN_ISA="+limit.String()
	}
	return describe(best), why, err
}

// HostCapped returns the record of this machine when it may use no more than limit.
func HostCapped(limit ISA) *CPU { return describe(Host().ISA.capped(limit)) }

// capped leaves isa alone under a limit from another architecture, so that one
// setting can serve a mixed fleet.
func (isa ISA) capped(limit ISA) ISA {
	if limit == Off || isa == AVX512 && limit == AVX2 {
		return limit
	}
	return isa
}

// bestISA asks x/sys/cpu about the vector registers, as it also checks that the
// system saves them and obeys GODEBUG=cpu.avx512f=off and its kind.
func bestISA() (ISA, string) {
	const best = "the best that this CPU has"
	x86 := &cpu.X86
	switch {
	case runtime.GOARCH == "arm64":
		return NEON, best
	case runtime.GOARCH != "amd64":
		return Off, "there is no back end for " + runtime.GOARCH
	case !(x86.HasAVX2 && x86.HasFMA && x86.HasBMI1 && x86.HasBMI2 && x86.HasPOPCNT && thisX86.hasSmallExtensions):
		return Off, "this CPU lacks AVX2 or one of FMA, F16C, BMI1, BMI2, LZCNT and POPCNT"
	case x86.HasAVX512F && x86.HasAVX512BW && x86.HasAVX512DQ && x86.HasAVX512CD && x86.HasAVX512VL:
		return AVX512, best
	}
	return AVX2, best
}

// describe returns this machine's record for an instruction set that it has.
func describe(isa ISA) *CPU {
	c := Baseline(isa)
	has := func(feature Features, present bool) {
		if present {
			c.Features |= feature
		}
	}
	switch isa {
	case AVX2:
		has(Dot4, cpu.X86.HasAVXVNNI)
	case AVX512:
		has(Dot4, cpu.X86.HasAVX512VNNI)
		has(VectorPopCount, cpu.X86.HasAVX512VPOPCNTDQ && cpu.X86.HasAVX512BITALG)
		has(BytePermute, cpu.X86.HasAVX512VBMI)
	case NEON:
		has(Dot4S, cpu.ARM64.HasASIMDDP)
		has(Dot4, cpu.ARM64.HasI8MM)
		has(HalfArithmetic, cpu.ARM64.HasFPHP && cpu.ARM64.HasASIMDHP || runtime.GOOS == "darwin")
		c.Features |= unlistedFeatures()
	}
	if f := hostFamily(); f != nil {
		c.join(f)
	}
	c.adoptCaches(cacheSizes())
	return c
}
