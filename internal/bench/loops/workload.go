package loops

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/quern/quern/bench"
)

// A workload collects a kernel's operands, in the order of its C twin's parameters.
type workload struct {
	random   *bench.Generator
	operands []bench.Operand
	// expect holds one function per operand that the kernel changes. It takes
	// the operand's present values as right, and returns the check against them.
	expect []func() func() error
}

type float interface{ float32 | float64 }

// in adds n values from -1 to 1 that the kernel reads.
func in[T float](w *workload, n int) []T { return inRange[T](w, n, -1, 1) }

// inRange adds n values from low to high that the kernel reads.
func inRange[T bench.Number](w *workload, n int, low, high T) []T {
	return reads(w, uniform(w, n, low, high))
}

// inOut adds n values from -1 to 1 that the kernel changes in place.
func inOut[T float](w *workload, n int) []T { return updates(w, uniform[T](w, n, -1, 1)) }

// out adds n values that the kernel overwrites. They start as noise, which
// shows up any that it misses.
func out[T bench.Number](w *workload, n int) []T {
	return changes(w, bench.Write, uniform[T](w, n, 1, 2))
}

func reads[T bench.Number](w *workload, s []T) []T {
	w.operands = append(w.operands, bench.NewOperand(bench.Read, s))
	return s
}

func updates[T bench.Number](w *workload, s []T) []T { return changes(w, bench.Update, s) }

func changes[T bench.Number](w *workload, access bench.Access, s []T) []T {
	w.operands = append(w.operands, bench.NewOperand(access, s))
	position := len(w.operands)
	w.expect = append(w.expect, func() func() error {
		want := slices.Clone(s)
		return func() error { return compare(position, s, want) }
	})
	return s
}

// tolerances allow for fused and regrouped sums, as a share of an operand's
// largest value. Integers must be equal.
var tolerances = map[reflect.Type]float64{reflect.TypeFor[float32](): 1e-4, reflect.TypeFor[float64](): 1e-11}

func compare[T bench.Number](position int, got, want []T) error {
	largest := max(float64(slices.Max(want)), -float64(slices.Min(want)))
	tolerance := tolerances[reflect.TypeFor[T]()] * largest
	for i := range want {
		if !(math.Abs(float64(got[i])-float64(want[i])) <= tolerance) {
			return fmt.Errorf("element %d of operand %d is %v, and plain Go gives %v", i, position, got[i], want[i])
		}
	}
	return nil
}

func uniform[T bench.Number](w *workload, n int, low, high T) []T {
	return bench.Uniform(w.random, n, low, high)
}

// whole returns small whole numbers. Sums of their products are exact, so
// rounding cannot decide a comparison of two sums.
func (w *workload) whole(n int) []float32 {
	s := uniform[float32](w, n, -100, 100)
	for i, v := range s {
		s[i] = float32(int(v))
	}
	return s
}

// positiveDefinite returns a symmetric matrix whose diagonal dominates, which
// can be factored without pivoting.
func (w *workload) positiveDefinite(n int) []float64 {
	a := uniform[float64](w, n*n, -1, 1)
	for i := range n {
		for j := range i {
			a[j*n+i] = a[i*n+j]
		}
		a[i*n+i] = float64(n)
	}
	return a
}
