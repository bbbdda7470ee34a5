package gemm

import (
	"iter"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/memory"
)

// weights is a view of k×n weights, however they are stored.
type weights[W any] struct {
	k, n        int
	data        []W
	down, along int // the strides of inputs and of outputs
}

func viewWeights[W any](w Matrix[W], transposed bool) (weights[W], error) {
	if _, err := w.check("w"); err != nil {
		return weights[W]{}, err
	}
	if transposed {
		return weights[W]{w.Cols, w.Rows, w.Data, 1, w.Stride}, nil
	}
	return weights[W]{w.Rows, w.Cols, w.Data, w.Stride, 1}, nil
}

// An index is the place of a weight.
type index struct{ input, output int }

// all yields the weights in the order of their addresses.
func (w weights[W]) all() iter.Seq2[index, W] {
	return func(yield func(index, W) bool) {
		var at index
		row, column, rows, columns := &at.input, &at.output, w.k, w.n
		if w.along != 1 {
			row, column, rows, columns = column, row, columns, rows
		}
		for *row = 0; *row < rows && columns > 0; *row++ {
			for *column = 0; *column < columns; *column++ {
				if !yield(at, w.data[at.input*w.down+at.output*w.along]) {
					return
				}
			}
		}
	}
}

// panels is weights in Count panels of a constant width. A panel is a row-major matrix
// of Depth rows without gaps (for int8, of groups), so a tile of results reads it in the order of its addresses.
type panels[W any] struct {
	Count, Depth int
	Data         []W
}

// An edge is one narrower panel, for the columns that are left.
type edge[W any] struct {
	Width, Depth int
	Data         []W
}

// The widths of full panels: four vectors of sums at the widest.
const (
	panelWidth        = 64
	float64PanelWidth = 32
)

// packed is weights as the kernels read them: in full panels, and a narrower one for
// the columns that are left. Padding that one would waste up to a fifth of a small layer.
type packed[W any] struct {
	full  panels[W]
	edge  edge[W]
	split int // the first column of the edge
}

func (p *packed[W]) bytes() int {
	return len(exec.AsBytes(p.full.Data)) + len(exec.AsBytes(p.edge.Data))
}

// pack puts each group of a column's weights side by side. Zeros fill up the last group.
func pack[W any](w weights[W], width, group int) packed[W] {
	depth := (w.k + group - 1) / group
	data, split := memory.Aligned[W](depth*group*w.n), w.n-w.n%width
	exec.PreferHugePages(data)
	for first := 0; first < w.n; first += width {
		columns, panel := min(width, w.n-first), data[first*depth*group:]
		for p := range w.k {
			from, to := w.data[p*w.down+first*w.along:], panel[p/group*columns*group+p%group:]
			for j := range columns {
				to[j*group] = from[j*w.along]
			}
		}
	}
	return packed[W]{
		full:  panels[W]{Count: w.n / width, Depth: depth, Data: data[:split*depth*group]},
		edge:  edge[W]{Width: w.n - split, Depth: depth, Data: data[split*depth*group:]},
		split: split,
	}
}
