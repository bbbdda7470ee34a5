// Package aot compiles kernels ahead of time, for every CPU of an architecture, and writes
// the machine code as Go assembly. Nothing in it depends on the machine that it runs on.
package aot

import (
	"bytes"
	"errors"
	"slices"
	"sync"

	"github.com/quern/quern/internal/backend/arm64"
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/backend/x86"
	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// An Arch is an architecture, with its instruction sets.
type Arch struct {
	Name string // as in GOARCH
	isas []target.ISA
}

// Archs lists the architectures that get machine code.
var Archs = []Arch{{"amd64", []target.ISA{target.AVX2, target.AVX512}}, {"arm64", []target.ISA{target.NEON}}}

// Backend returns the back end for a CPU of any architecture.
func Backend(cpu *target.CPU) mach.Backend {
	if cpu.ISA == target.NEON {
		return arm64.New(cpu)
	}
	return x86.New(cpu)
}

// A Variant is a kernel's code for the CPUs that have all that one has.
type Variant struct {
	CPU *target.CPU
	*compile.Result
}

// Compile returns the variants of a kernel, whose function it does not change. A CPU
// takes the last one whose needs it meets.
func (a Arch) Compile(k Kernel) (variants []Variant, err error) {
	f := k.Func.Clone()
	if err := compile.Settle(f, compile.Options{}); err != nil {
		return nil, err
	}
	for _, isa := range a.isas {
		// Most kernels have no use for any option, which the two ends show.
		cpus := target.Variants(isa)
		ends, err := generate(f, k.Words, cpus[0], cpus[len(cpus)-1])
		var between []Variant
		if err == nil && !ends[0].sameAs(ends[1]) {
			between, err = generate(f, k.Words, cpus[1:len(cpus)-1]...)
		}
		if err != nil {
			return nil, err
		}
		for _, v := range slices.Concat(ends[:1], between, ends[1:]) {
			if !v.isServedBy(variants) && !v.isOnlyTuned() {
				variants = append(variants, v)
			}
		}
	}
	return variants, nil
}

func generate(settled *ir.Function, words string, cpus ...*target.CPU) ([]Variant, error) {
	variants, errs := make([]Variant, len(cpus)), make([]error, len(cpus))
	var running sync.WaitGroup
	for i, cpu := range cpus {
		f := settled.Clone()
		running.Go(func() {
			var result *compile.Result
			if result, errs[i] = compile.Generate(f, compile.Options{CPU: cpu, Backend: Backend(cpu), AnyCaches: true, Shortcut: words, Listing: true}); errs[i] == nil {
				variants[i] = Variant{cpu, result}
			}
		})
	}
	running.Wait()
	return variants, errors.Join(errs...)
}

func (v Variant) sameAs(other Variant) bool { return bytes.Equal(v.Text, other.Text) }

// isServedBy reports whether v's CPU would find v's very code among the variants.
func (v Variant) isServedBy(variants []Variant) bool {
	for _, other := range slices.Backward(variants) {
		if other.CPU.Offers()&^v.CPU.Offers() == 0 {
			return v.sameAs(other)
		}
	}
	return false
}

// isOnlyTuned reports whether v needs i8mm and has none of its instructions. The back end
// then only addresses memory in another way, which is not worth twice the assembly.
func (v Variant) isOnlyTuned() bool {
	return v.CPU.ISA == target.NEON && v.CPU.Has(target.Dot4) && v.Listing.Count("usdot")+v.Listing.Count("sudot")+v.Listing.Count("smmla") == 0
}
