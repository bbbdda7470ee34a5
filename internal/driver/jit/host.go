package jit

import (
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
)

// Host returns the CPU that this process generates code for, and why that one. Its
// instruction set is Off where it generates none.
func Host() (cpu *target.CPU, why string) {
	cpu, why = target.Detect()
	if cpu.ISA == target.Off {
		return cpu, why
	}
	if err := exec.Supported(); err != nil {
		return target.Baseline(target.Off), err.Error()
	}
	return cpu, why
}
