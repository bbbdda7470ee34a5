package gemm

import (
	"errors"
	"fmt"
	"math"

	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/library/quant"
)

// Byte lists the types of quantized values.
type Byte interface{ uint8 | int8 }

// A Quantization says that a stored value v stands for (v − Zero)·Scale.
type Quantization[T Byte] struct {
	Scale float32 // positive and normal
	Zero  T
}

// Quantized is a matrix of quantized values.
type Quantized[T Byte] struct {
	Matrix[T]
	Quantization[T]
}

func (q Quantization[T]) check() error { return quant.CheckScale(q.Scale) }

func (q Quantization[T]) mustCheck(name string) {
	if err := q.check(); err != nil {
		panic(fmt.Errorf("gemm: %s: %w", name, err))
	}
}

func (q Quantization[T]) quantizer() quant.Quantizer {
	return quant.Quantizer{Inverse: 1 / q.Scale, Zero: int32(q.Zero)}
}

// Calibrate returns the finest quantization that covers the samples, and in which
// zero is exact. It is an error if one of them is not finite.
func Calibrate[T Byte](samples []float32) (Quantization[T], error) {
	in := make([]quant.Interval, 1)
	quant.Intervals(len(samples), operand.Rows[float32]{Data: samples}, in)
	scale, zero := quant.Covering[T](in[0])
	q := Quantization[T]{scale, T(zero)}
	if q.check() != nil {
		return Quantization[T]{}, errors.New("gemm: cannot calibrate on samples that include a NaN or an infinity")
	}
	return q, nil
}

// Quantize sets each dst[i] to src[i]·(1/Scale), rounded to nearest with ties to even,
// plus Zero. Values out of T's range become its ends, and NaN its least value. It
// panics if the lengths differ.
func (q Quantization[T]) Quantize(dst []T, src []float32) {
	q.mustConvert("Quantize", len(dst), len(src))
	quantizeAll(dst, src, q.quantizer())
}

// Dequantize sets each dst[i] to what src[i] stands for. It panics if the lengths differ.
func (q Quantization[T]) Dequantize(dst []float32, src []T) {
	q.mustConvert("Dequantize", len(dst), len(src))
	dequantizeAll(dst, src, q.Scale, int32(q.Zero))
}

func (q Quantization[T]) mustConvert(name string, dst, src int) {
	if q.mustCheck(name); dst != src {
		panic(fmt.Errorf("gemm: %s: dst has %d elements, but src has %d", name, dst, src))
	}
}

// QuantizeWeights returns w in int8, with a quantization for each output: a column,
// or a row if transposed. Their zero points are 0, so zeros stay zeros. It is an
// error if a weight is not finite.
func QuantizeWeights(w Matrix[float32], transposed bool) (Matrix[int8], []Quantization[int8], error) {
	view, err := viewWeights(w, transposed)
	if err != nil {
		return Matrix[int8]{}, nil, err
	}
	largest := make([]float32, view.n)
	for at, x := range view.all() {
		if x-x != 0 {
			return Matrix[int8]{}, nil, fmt.Errorf("gemm: the weight of input %d and output %d is %v, which cannot be quantized", at.input, at.output, x)
		}
		largest[at.output] = max(largest[at.output], x, -x)
	}
	outputs, quantizers := make([]Quantization[int8], view.n), make([]quant.Quantizer, view.n)
	for j := range outputs {
		outputs[j].Scale = quant.ScaleFor(float64(largest[j]), math.MaxInt8)
		quantizers[j] = outputs[j].quantizer()
	}
	q := NewMatrix[int8](w.Rows, w.Cols, nil)
	if transposed {
		quant.QuantizeRows(w.Cols, w.rows(), quantizers, q.rows())
	} else {
		quantizeColumns(w.Rows, w.rows(), quantizers, q.rows())
	}
	return q, outputs, nil
}
