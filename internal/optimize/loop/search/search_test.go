package search_test

import (
	"fmt"
	"testing"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/search"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

// kernel looks for a zero in x[i+offset], from i = start in steps while i pred end. Its
// arguments are x, its length, start, end, offset and the result.
const kernel = `
define void @find() "quern-trusted" {
entry:
  %%args = call ptr @quern.args()
  %%all = load <5 x i64>, ptr %%args
  %%x = load ptr, ptr %%args
  %%length = extractelement <5 x i64> %%all, i64 1
  %%start = extractelement <5 x i64> %%all, i64 2
  %%end = extractelement <5 x i64> %%all, i64 3
  %%offset = extractelement <5 x i64> %%all, i64 4
  br label %%loop
loop:
  %%i = phi i64 [ %%start, %%entry ], [ %%next, %%latch ]
  %%more = icmp %s i64 %%i, %%end
  br i1 %%more, label %%body, label %%done
body:
  %%index = add i64 %%i, %%offset
  %%inside = icmp ult i64 %%index, %%length
  call void @quern.check(i1 %%inside, i64 0, i64 %%index, i64 %%length)
  %%at = getelementptr i16, ptr %%x, i64 %%index
  %%v = load i16, ptr %%at
  %%found = icmp eq i16 %%v, 0
  br i1 %%found, label %%done, label %%latch
latch:
  %%next = add i64 %%i, %d
  br label %%loop
done:
  %%block = call ptr @quern.args()
  %%result = getelementptr i64, ptr %%block, i64 5
  store i64 %%i, ptr %%result
  ret void
}`

// TestSkipKeepsResultsAndPanics also checks that nothing outside the slice is
// read, and that the source's loop is left little to do.
func TestSkipKeepsResultsAndPanics(t *testing.T) {
	const length, lanes = 70, 8
	for _, pred := range []string{"slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge", "ne"} {
		for _, step := range []int{1, -1} {
			text := fmt.Sprintf(kernel, pred, step)
			before, after := irtest.ParseText(t, text).Funcs[0], irtest.ParseText(t, text).Funcs[0]
			graph := cfg.New(after)
			if got := search.Skip(graph, graph.Loops().All[0], target.Default(target.NEON)); got != lanes {
				t.Fatalf("%s, step %d: got %d lanes, want %d", pred, step, got, lanes)
			}
			irtest.Verify(t, irtest.Module(after))
			p := interp.Load(before, after)
			for _, zero := range []int{0, 7, 8, 33, 63, 69, length} {
				x := make([]int16, length+1)
				for i := range x {
					x[i] = int16(i - zero)
				}
				for _, bounds := range [][3]int64{
					{0, 70, 0}, {0, 90, 0}, {3, 41, 0}, {69, 0, 0}, {69, -1, 0}, {66, -9, 1}, {-20, 30, 20}, {40, -40, 25},
					{1<<63 - 30, 0, -(1<<63 - 31)}, {-1<<63 + 30, 0, 1<<63 - 1},
				} {
					run := func(f *ir.Function) (ending string, singles int) {
						args := []int64{int64(exec.AddressOf(x)), length, bounds[0], bounds[1], bounds[2], 0}
						defer func() { ending = fmt.Sprint(args[5], recover()) }()
						p.Run(f, &interp.Host{Args: exec.AddressOf(args), Watch: func(a interp.Access) {
							if !a.Within(exec.AsBytes(x[:length])) && !a.Within(exec.AsBytes(args)) {
								t.Errorf("%s, step %d, bounds %v: an access lies outside x", pred, step, bounds)
							}
							if a.Bytes == 2 {
								singles++
							}
						}})
						return
					}
					want, _ := run(before)
					got, singles := run(after)
					if wraps := bounds[0] > length || bounds[0] < 0 || bounds[1] < 0; got != want || singles >= lanes && !wraps {
						t.Errorf("%s, step %d, bounds %v, zero at %d: got %s after %d scalar loads, want %s", pred, step, bounds, zero, got, singles, want)
					}
				}
			}
		}
	}
}
