package gemm

import (
	"github.com/quern/quern/half"
	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/runtime/exec"
)

// A Layer is packed weights, with their bias and activation. It sums in T.
type Layer[T Float] struct {
	k, n     int
	bytes    int
	multiply func(m int, c, a operand.Rows[T])
}

// Pack returns a layer with a copy of the weights w.
func Pack[T Float](w Matrix[T], o Options[T]) (*Layer[T], error) {
	if full, ok := any(float32s).(kernel[T, panels[T]]); ok {
		return newLayer(w, o, panelWidth, full, floatsEdge)
	}
	return newLayer(w, o, float64PanelWidth, any(float64s).(kernel[T, panels[T]]), floatsEdge)
}

// Half lists the types of two-byte weights.
type Half interface {
	half.Float16 | half.BFloat16
	Float32() float32
}

// PackHalf returns a layer with a copy of the weights w, which stay two bytes each.
// It gives the same results as a layer of their float32 values.
func PackHalf[W Half](w Matrix[W], o Options[float32]) (*Layer[float32], error) {
	return newLayer(w, o, panelWidth, halves, halvesEdge)
}

// A kernel multiplies by full panels, or by an edge.
type kernel[T Float, P any] = func(m int, a operand.Rows[T], w P, bias []T, f Activation, c operand.Rows[T])

func newLayer[T Float, W any](m Matrix[W], o Options[T], width int, full kernel[T, panels[W]], edge kernel[T, edge[W]]) (*Layer[T], error) {
	view, err := viewWeights(m, o.Transposed)
	if err != nil {
		return nil, err
	}
	bias, err := o.biasFor(view.n)
	if err != nil {
		return nil, err
	}
	w, f := pack(view, width, 1), o.Activation
	return &Layer[T]{k: view.k, n: view.n, bytes: w.bytes() + len(exec.AsBytes(bias)), multiply: func(m int, c, a operand.Rows[T]) {
		if w.full.Count > 0 {
			full(m, a, w.full, bias, f, c)
		}
		if w.edge.Width > 0 {
			edge(m, a, w.edge, bias[w.split:], f, c.From(w.split))
		}
	}}, nil
}

// Dims returns how many columns the layer's inputs and outputs have.
func (l *Layer[T]) Dims() (inputs, outputs int) { return l.k, l.n }

// Bytes returns how much memory the layer's weights and bias take.
func (l *Layer[T]) Bytes() int { return l.bytes }

// Multiply sets c to f(a·w + bias). Each sum adds its terms in order, so a row's results
// do not depend on the other rows or on threads. The matrices may overlap.
func (l *Layer[T]) Multiply(c, a Matrix[T]) {
	overlap := checkProduct(&c, &a, l.k, l.n)
	if a.Rows == 0 {
		return
	}
	if !overlap {
		l.multiply(a.Rows, c.rows(), a.rows())
		return
	}
	own := copied(&a, a.Cols)
	defer own.Release()
	l.multiply(a.Rows, c.rows(), operand.Rows[T]{Data: own.Data, Stride: a.Cols})
}
