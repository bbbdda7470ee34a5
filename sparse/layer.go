package sparse

import (
	"fmt"
	"math"

	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/library/activation"
	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/library/quant"
	"github.com/quern/quern/internal/runtime/exec"
)

// A Layer is pruned weights, with their bias and activation. It is a [gemm.Multiplier], and
// so can stand in for a dense layer.
type Layer[T Float] struct {
	inputs, outputs, bytes int
	// multiply takes at most batchRows rows, and reads them all before it writes.
	multiply func(m int, c, a operand.Rows[T])
}

var _ gemm.Multiplier[float32] = (*Layer[float32])(nil)

// batchRows is how many inputs are turned into columns at a time, which then stay in a cache.
const batchRows = 128

// Pack is [gemm.Pack] for sparse weights.
func Pack[T Float](w *Matrix[T], o gemm.Options[T]) (*Layer[T], error) {
	w, err := byOutput(w, o.Transposed)
	if err != nil {
		return nil, err
	}
	bias, err := activation.OwnBias(o.Bias, o.Activation, w.rows)
	if err != nil {
		return nil, fmt.Errorf("sparse: %w", err)
	}
	p, n, k, f := Prepare(w), w.rows, w.cols, o.Activation
	return &Layer[T]{k, n, p.Bytes() + capBytes(bias), func(m int, c, a operand.Rows[T]) {
		own, columns := asColumns(m, k, a)
		defer own.Release()
		ownSums, sums := borrowColumns[T](n, m)
		defer ownSums.Release()
		p.Multiply(sums, columns)
		biasedRows(m, rowsOf(&sums), bias, f, c)
	}}, nil
}

// PackInt8 is [gemm.PackInt8] for sparse weights, and its layer gives the same bits. The
// weights are best pruned in runs of four inputs, and must meet the terms of [PrepareInt8].
func PackInt8(w *Matrix[int8], quantizations []gemm.Quantization[int8], o gemm.Options[float32]) (*Layer[float32], error) {
	w, err := byOutput(w, o.Transposed)
	if err != nil {
		return nil, err
	}
	l, err := prepareInt8(w, quantizations, Options{o.Bias, o.Activation}, "output")
	if err != nil {
		return nil, err
	}
	n, k := w.rows, w.cols
	return &Layer[float32]{k, n, l.Bytes(), func(m int, c, a operand.Rows[float32]) {
		rows, ownBytes := exec.Borrow[quant.Row](m), exec.Borrow[uint8](m*k)
		defer rows.Release()
		defer ownBytes.Release()
		bytes := operand.Rows[uint8]{Data: ownBytes.Data, Stride: k}
		quant.QuantizeByRange(k, a, rows.Data, bytes)
		own, columns := asColumns(m, k, bytes)
		defer own.Release()
		ownSums, sums := borrowColumns[int32](n, m)
		defer ownSums.Release()
		MultiplyInt32(l, sums, columns, 0)
		finishedRows(rows.Data, rowsOf(&sums), l.channels, l.activation, c)
	}}, nil
}

// PackQuantized is [gemm.PackQuantized] for sparse weights, and its layer gives the same bits.
func PackQuantized(w *Matrix[float32], o gemm.Options[float32]) (*Layer[float32], error) {
	w, err := byOutput(w, o.Transposed)
	if err != nil {
		return nil, err
	}
	q := &Matrix[int8]{w.rows, w.cols, w.blockRows, w.blockCols, w.starts, w.columns, make([]int8, len(w.values))}
	quantizations := make([]gemm.Quantization[int8], w.rows)
	for i := range quantizations {
		var largest float32
		w.eachInRow(i, func(j int, x float32) {
			if largest = max(largest, x, -x); x-x != 0 && err == nil {
				err = fmt.Errorf("sparse: the weight of input %d and output %d is %v, which cannot be quantized", j, i, x)
			}
		})
		if err != nil {
			return nil, err
		}
		quantizations[i].Scale = quant.ScaleFor(float64(largest), math.MaxInt8)
		for block, end := w.blocksOf(i); block < end; block++ {
			quantizations[i].Quantize(q.blockRow(block, i), w.blockRow(block, i))
		}
	}
	o.Transposed = true
	return PackInt8(q, quantizations, o)
}

// byOutput returns weights with a row for each output.
func byOutput[T Element](w *Matrix[T], transposed bool) (*Matrix[T], error) {
	if transposed {
		return w, nil
	}
	return w.Transposed()
}

// borrowColumns returns a matrix with m columns, and the memory that it is in.
func borrowColumns[T any](rows, m int) (exec.Scratch[T], gemm.Matrix[T]) {
	stride := padded(m, sizeOf[T]())
	own := exec.Borrow[T](rows * stride)
	return own, gemm.Matrix[T]{Rows: rows, Cols: m, Stride: stride, Data: own.Data}
}

// asColumns returns the transpose of m rows of k values, and any memory that it is in.
func asColumns[T Float | uint8](m, k int, a operand.Rows[T]) (own exec.Scratch[T], columns gemm.Matrix[T]) {
	if m == 1 {
		return own, gemm.Matrix[T]{Rows: k, Cols: 1, Stride: 1, Data: a.Data}
	}
	own, columns = borrowColumns[T](k, m)
	toColumns(m, k, a, rowsOf(&columns))
	return own, columns
}

// Dims returns how many columns the layer's inputs and outputs have.
func (l *Layer[T]) Dims() (inputs, outputs int) { return l.inputs, l.outputs }

// Bytes returns how much memory l holds.
func (l *Layer[T]) Bytes() int { return l.bytes }

// Multiply sets c to f(a·w + bias), for one input in each row of a. The matrices may overlap.
func (l *Layer[T]) Multiply(c, a gemm.Matrix[T]) {
	written, read := mustSpan("c", &c), mustSpan("a", &a)
	if a.Cols != l.inputs || c.Cols != l.outputs || c.Rows != a.Rows {
		panic(fmt.Errorf("sparse: cannot set a %d×%d matrix to the product of %d×%d and %d×%d", c.Rows, c.Cols, a.Rows, a.Cols, l.inputs, l.outputs))
	}
	if a.Rows > batchRows && operand.Overlap(written, read) {
		var own exec.Scratch[T]
		own, a = copyOf(a)
		defer own.Release()
	}
	if a.Cols == 0 {
		a.Stride = 0 // it need have no data
	}
	for first := 0; first < c.Rows && c.Cols > 0; first += batchRows {
		l.multiply(min(c.Rows-first, batchRows), rowsOf(&c).From(first*c.Stride), rowsOf(&a).From(first*a.Stride))
	}
}

// mustSpan panics unless m is sound, and returns the elements that it spans.
func mustSpan[T any](name string, m *gemm.Matrix[T]) []T {
	span, err := operand.Span("sparse", name, m.Rows, m.Cols, m.Stride, len(m.Data))
	if err != nil {
		panic(err)
	}
	return m.Data[:span]
}
