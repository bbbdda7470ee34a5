// Package cost prices single operations in cycles, from a CPU's record. The loop
// planner, package slp and the test for short calls all count with it.
package cost

import (
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// An Op is an operation on scalars, or on each lane of vectors.
type Op struct {
	Op ir.Op
	// Elem is the type of a lane, and Lanes their number: 1 for a scalar.
	Elem    *ir.Type
	Lanes   int
	Divisor Divisor
}

// A Divisor says what is known of the second operand of an integer division.
type Divisor uint8

// The kinds of divisor.
const (
	Varying Divisor = iota
	Invariant
	Constant
)

// Of returns the operation of an instruction.
func Of(v *ir.Value) Op {
	o := Op{Op: v.Op, Elem: v.Type.Scalar(), Lanes: v.Type.Lanes()}
	if IsDivision(v.Op) && v.Args[1].IsConst() {
		o.Divisor = Constant
	}
	return o
}

// functionOps is about how many operations exp, log and their kind become, for any number of lanes.
const functionOps = 30

// IsFunction reports whether op becomes a long run of simple ones.
func IsFunction(op ir.Op) bool { return op >= ir.OpExp && op <= ir.OpCos || op == ir.OpFRem }

// IsDivision reports whether op is an integer division or remainder.
func IsDivision(op ir.Op) bool { return op >= ir.OpSDiv && op <= ir.OpURem }

// Cycles returns how long o occupies the core.
func (o Op) Cycles(cpu *target.CPU) float64 {
	turns := 1.0
	if o.Lanes > 1 {
		turns = cpu.Turns(o.Elem.Size() * o.Lanes)
	}
	switch op := o.Op; {
	case op == ir.OpPhi || op == ir.OpBitcast:
		return 0
	case op == ir.OpFDiv || op == ir.OpSqrt:
		return turns * cpu.FloatDivide * float64(max(o.Elem.Size()/4, 1))
	case IsFunction(op):
		return turns * functionOps * cpu.Op
	case IsDivision(op):
		return o.division(cpu, turns)
	case o.Lanes > 1 && o.Elem == ir.I64 && (op == ir.OpSMulHigh || op == ir.OpUMulHigh):
		return float64(o.Lanes) * (2 + 5*LaneMove(cpu)) // each lane goes out, through two fixed registers, and back
	case op == ir.OpDot4 && cpu.Has(target.Dot4S) && !cpu.Has(target.Dot4):
		return 2 * turns * cpu.Op // a signed one on flipped bytes, and its correction
	case o.Lanes > 1:
		return turns * cpu.Op
	}
	switch o.Op {
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpFNeg, ir.OpExtractElement:
		return cpu.Op / 2 // often part of another instruction
	case ir.OpSIToFP, ir.OpUIToFP, ir.OpFPToSI, ir.OpFPToUI, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return 2 * cpu.Op
	}
	if o.Elem == ir.I64 {
		return 0.7 * cpu.Op // a core has more units for words than for vectors
	}
	return cpu.Op
}

func (o Op) division(cpu *target.CPU, turns float64) float64 {
	switch {
	case o.Divisor == Constant && o.Lanes == 1:
		return 3 * cpu.Op // a multiplication and shifts
	case o.Divisor == Constant:
		return turns * 6 * cpu.Op
	case o.Lanes == 1:
		return cpu.IntDivide
	case o.Elem == ir.I64:
		return float64(o.Lanes) * (cpu.IntDivide + 2*LaneMove(cpu))
	case o.Divisor == Invariant:
		return turns * 10 * cpu.Op
	}
	return turns * (4*cpu.FloatDivide + 6*cpu.Op) // in float64
}

// Latency returns how long o takes to give its result.
func (o Op) Latency(cpu *target.CPU) float64 {
	switch cycles := o.Cycles(cpu); {
	case cycles > 2*cpu.Op:
		return 3 * cycles
	case o.Elem.IsFloat():
		return cpu.FloatLatency
	case o.Op == ir.OpMul || o.Op == ir.OpSMulHigh || o.Op == ir.OpUMulHigh:
		return 3
	}
	return 1
}

var unknownCPU = target.Baseline(target.AVX2)

// Size returns how many simple instructions a scalar o is worth on any CPU, at least one.
func (o Op) Size() int { return max(int(o.Cycles(unknownCPU)/unknownCPU.Op+0.01), 1) }

// LaneMove returns the cycles that take a scalar into or out of a vector.
func LaneMove(cpu *target.CPU) float64 { return cpu.Op + cpu.Shuffle/2 }

// Branch returns the cycles of a branch. One that data decides is taken to go the
// unexpected way one time in ten.
func Branch(cpu *target.CPU, byData bool) float64 {
	if byData {
		return 1 + cpu.Mispredict/10
	}
	return 1
}

// MaskedStore returns the cycles of a store under a mask, of one register with that many lanes.
func MaskedStore(cpu *target.CPU, elem *ir.Type, lanes int) float64 {
	switch {
	case cpu.Has(target.MaskedMemory):
		return cpu.Store
	case cpu.Has(target.MaskedWords) && elem.Size() >= 4:
		return cpu.MaskedStore
	}
	return float64(lanes) * cpu.Store
}
