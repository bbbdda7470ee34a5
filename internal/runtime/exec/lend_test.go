package exec_test

import (
	"slices"
	"testing"

	"github.com/quern/quern/internal/runtime/exec"
)

// marks counts how often each element is visited, and spoils those of a part that is out of shape.
type marks struct {
	visits []int
	unit   int
}

func (m marks) Do(from, to int) {
	for i := from; i < to; i++ {
		if m.visits[i]++; from%m.unit != 0 || to-from < min(m.unit, len(m.visits)) {
			m.visits[i] = -1
		}
	}
}

func TestSplitCoversTheRangeOnce(t *testing.T) {
	for n := range 40 {
		for unit := 1; unit < 9; unit += 3 {
			for parts := range 6 {
				m := marks{make([]int, n), unit}
				if exec.Split(m, n, unit, parts); !slices.Equal(m.visits, slices.Repeat([]int{1}, n)) {
					t.Fatalf("%d elements in %d parts with unit %d: visits are %v", n, parts, unit, m.visits)
				}
			}
		}
	}
}

func TestBorrowedMemoryIsAlignedAndApart(t *testing.T) {
	for _, n := range []int{0, 1, 7, 1000, 3} {
		a, b := exec.Borrow[float64](n), exec.Borrow[uint8](8*n)
		for i := range a.Data {
			a.Data[i] = 1
		}
		clear(b.Data)
		if len(a.Data) != n || len(b.Data) != 8*n || slices.Contains(a.Data, 0) || n > 0 && exec.AddressOf(a.Data)%64 != 0 {
			t.Errorf("%d elements: got %d and %d, at %#x", n, len(a.Data), len(b.Data), exec.AddressOf(a.Data))
		}
		a.Release()
		b.Release()
	}
}
