package format2

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/twin/v2"
)

func ramp[T int32 | int64 | float32 | float64](n int) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = T(i % 7)
	}
	return x
}

func square(n int) (rows [][]int64) {
	for i := range n {
		rows = append(rows, ramp[int64](n + i)[i:])
	}
	return rows
}

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return ""
}

func TestResults(t *testing.T) {
	isa, _ := quern.Backend()
	hasCode := isa != "off"
	quern.SetStrict(hasCode)
	same := func(name string, got, want string) {
		if got != want {
			t.Errorf("%s gives %.200s, want %.200s", name, got, want)
		}
	}
	for _, n := range []int{3, 40, 150} {
		a, got, want := ramp[float64](n*n), make([]float64, n*n), make([]float64, n*n)
		MatMul(n, n, n, a, a, got)
		if matMul(n, n, n, a, a, want); !slices.Equal(got, want) {
			t.Errorf("MatMul is wrong for %d", n)
		}
		same("Mean", fmt.Sprint(Mean(ramp[float32](n))), fmt.Sprint(mean(ramp[float32](n))))
		x := ramp[int32](n * n)
		same("Dot", fmt.Sprint(Dot(x, x)), fmt.Sprint(dot(x, x)))
		same("Sieve", fmt.Sprint(Sieve(n*n)), fmt.Sprint(sieve(n*n)))
		columns := map[string][]int64{"short": ramp[int64](n), "long": ramp[int64](n * n)}
		same("Totals", fmt.Sprint(Totals(columns)), fmt.Sprint(totals(columns)))
		rows, expected := square(n), square(n)
		Transpose(n, rows, square(n + 1)[1:])
		transpose(n, expected, square(n + 1)[1:])
		Pivot(rows)
		pivot(expected)
		same("Transpose and Pivot", fmt.Sprint(rows), fmt.Sprint(expected))
	}
	for _, k := range quern.Twins() {
		if hasCode && (k.Fallback != nil || k.CheckedRuns != 0) {
			t.Errorf("%+v left the fast path", k)
		}
	}
	if hasShortcut := twin.Shortcut[func()](&quern_Dot) != nil; hasShortcut != (hasCode && runtime.GOARCH == "amd64" && exec.VerifiedRuntime) {
		t.Errorf("Dot has a shortcut: %v", hasShortcut)
	}
	same("Mean", fmt.Sprint(Mean(nil)), "0 no mean of 0 elements")
	x := ramp[int32](100)
	same("Dot", panicOf(func() { Dot(x, x[:70]) }), "runtime error: index out of range [70] with length 70")
}
