package sparse

import (
	"slices"
	"testing"

	"github.com/quern/quern/gemm"
)

// striped returns a matrix that has every nth element, in blocks of that height.
func striped(t *testing.T, rows, cols, nth, height int) *Matrix[int8] {
	t.Helper()
	data := make([]int8, rows*cols)
	for i := 0; i < len(data); i += nth {
		data[i] = 1
	}
	m, err := FromDense(rows, cols, data)
	if err == nil {
		m, err = m.Blocked(height, 1)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestRowsGetTheFormThatSuitsThem(t *testing.T) {
	for name, c := range map[string]struct {
		m    *Matrix[int8]
		want setForm
	}{
		"many rows": {striped(t, 40, 50, 7, 1), apart()},
		"blocks":    {striped(t, 40, 50, 7, 4), shared()},
		"two rows":  {striped(t, 2, 500, 7, 1), single()},
	} {
		if s := newLayout(c.m, nil).stripes[0]; s.form != c.want || s.Sets != s.Fresh {
			t.Errorf("%s: the form is %v with %d of %d sets fresh, want %v in one pass", name, s.form, s.Fresh, s.Sets, c.want)
		}
	}
}

func TestOnlyUsedInputsArePacked(t *testing.T) {
	l, err := PrepareInt8(striped(t, 1, 100, 41, 1), []gemm.Quantization[int8]{{Scale: 1}}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if want := []uint32{0, 10, 20}; !slices.Equal(l.groups, want) || l.layout.depth != len(want) {
		t.Errorf("it packs the groups %v into %d rows, want %v", l.groups, l.layout.depth, want)
	}
}

func TestOnePanelOccupiesTwoThreads(t *testing.T) {
	l := newLayout(striped(t, 800, 320, 41, 1), nil)
	if s := l.split(64, 2, true); l.threadCols > 64 || s.panels*s.parts != 2 {
		t.Errorf("threads start at %d columns, and 64 make the tasks %+v", l.threadCols, s)
	}
}
