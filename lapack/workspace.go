package lapack

import (
	"sync"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/memory"
	"github.com/quern/quern/lapack/internal/kernel"
)

// A workspace lends scratch memory to one goroutine, last out and first back. What it lends
// holds what other calls left there.
type workspace struct {
	floatStack stack[float64]
	intStack   stack[int]
	stepStack  stack[kernel.Step]
	turns      []kernel.Rotation
}

type stack[T any] struct {
	buffers [][]T
	lent    int
}

func (s *stack[T]) take(n int) []T {
	if s.lent == len(s.buffers) {
		s.buffers = append(s.buffers, nil)
	}
	if len(s.buffers[s.lent]) < n {
		s.buffers[s.lent] = memory.Aligned[T](roundUp(n+n/8, 64))
		exec.PreferHugePages(s.buffers[s.lent])
	}
	s.lent++
	return s.buffers[s.lent-1][:n:n]
}

var workspaces sync.Pool

func borrow() *workspace { return memory.Take[workspace](&workspaces) }

func (w *workspace) release() {
	w.takeBack(mark{})
	workspaces.Put(w)
}

// A mark is how much a workspace has lent.
type mark struct{ floats, ints, steps int }

func (w *workspace) mark() mark { return mark{w.floatStack.lent, w.intStack.lent, w.stepStack.lent} }

func (w *workspace) takeBack(m mark) {
	w.floatStack.lent, w.intStack.lent, w.stepStack.lent = m.floats, m.ints, m.steps
}

func (w *workspace) floats(n int) []float64 { return w.floatStack.take(n) }
func (w *workspace) ints(n int) []int       { return w.intStack.take(n) }

// rotations returns scratch for one call of a kernel.
func (w *workspace) rotations(n int) []kernel.Rotation {
	if len(w.turns) < n {
		w.turns = make([]kernel.Rotation, 2*n)
	}
	return w.turns
}

// lineFloats is the number of elements in a cache line.
const lineFloats = 8

// matrix returns one whose rows start on cache lines, and do not all fall into a few sets.
func (w *workspace) matrix(rows, cols int) matrix {
	stride := roundUp(max(cols, 1), lineFloats)
	if stride%(8*lineFloats) == 0 {
		stride += lineFloats
	}
	return view(w.floats(rows*stride), rows, cols, stride)
}

func (w *workspace) zeros(rows, cols int) matrix {
	a := w.matrix(rows, cols)
	clear(a.Data)
	return a
}

// withPadding leaves room for kernels that take four rows at a time, and whole cache lines.
func withPadding(n int) int { return roundUp(n+3, lineFloats) }

// padded returns a matrix that has zeros after it, as far as [withPadding] each way.
func (w *workspace) padded(rows, cols int) matrix {
	a := w.matrix(withPadding(rows), withPadding(cols))
	if len(a.Data) <= 1024 {
		clear(a.Data)
	} else {
		clear(a.Data[rows*a.Stride:])
		kernel.SetDiagonal(a.Block(0, cols, rows, a.Cols-cols), 0)
	}
	return a.Block(0, 0, rows, cols)
}

func (w *workspace) identity(n int) matrix {
	a := w.matrix(n, n)
	kernel.SetDiagonal(a, 1)
	return a
}

func (w *workspace) copyOf(a matrix) matrix {
	b := w.matrix(a.Rows, a.Cols)
	copyMatrix(b, a)
	return b
}

func (w *workspace) transposeOf(a matrix) matrix {
	b := w.matrix(a.Cols, a.Rows)
	kernel.Transpose(b, a)
	return b
}
