package gemm

import (
	"fmt"
	"math"

	"github.com/quern/quern/internal/library/quant"
	"github.com/quern/quern/internal/runtime/exec"
)

// An Int8Layer is packed int8 weights, with their bias and activation. Its sums are
// exact on every CPU.
type Int8Layer struct {
	k, n        int
	weights     packed[byte]
	columns     outputColumns
	edgeColumns outputColumns // the last of columns
	activation  Activation
	symmetric   bool // all of the weights' zero points are 0
}

// PackInt8 returns a layer with a copy of the weights w. It takes one quantization
// for all of them, or one for each output.
//
// It is an error if some inputs could make a sum overflow int32. That allows 65,793
// inputs where the weights' zero points are 0, and 33,025 with any.
func PackInt8(w Matrix[int8], quantizations []Quantization[int8], o Options[float32]) (*Int8Layer, error) {
	view, err := viewWeights(w, o.Transposed)
	if err != nil {
		return nil, err
	}
	k, n := view.k, view.n
	if len(quantizations) != 1 && len(quantizations) != n {
		return nil, fmt.Errorf("gemm: weights with %d outputs take 1 or %d quantizations, not %d", n, n, len(quantizations))
	}
	l := &Int8Layer{k: k, n: n, activation: o.Activation, symmetric: true}
	l.columns = outputColumns{Scales: make([]float32, n), Zeros: make([]int32, n), Sums: make([]int32, n), Excess: make([]int32, n)}
	if l.columns.Bias, err = o.biasFor(n); err != nil {
		return nil, err
	}
	for j := range n {
		q := quantizations[j%len(quantizations)]
		if err := q.check(); err != nil {
			return nil, fmt.Errorf("gemm: the weights of output %d: %w", j, err)
		}
		if most := maxTerms(q.Zero); k > most {
			return nil, fmt.Errorf("gemm: sums over %d inputs could overflow int32; weights with a zero point of %d allow %d", k, q.Zero, most)
		}
		l.columns.Scales[j], l.columns.Zeros[j] = q.Scale, int32(q.Zero)
		l.symmetric = l.symmetric && q.Zero == 0
	}
	for at, x := range view.all() {
		l.columns.Sums[at.output] += int32(x) - l.columns.Zeros[at.output]
	}
	if bytes := (weights[byte]{k, n, exec.AsBytes(view.data), view.down, view.along}); usesWinograd() {
		l.weights = packForWinograd(bytes, l.columns.Excess)
	} else {
		l.weights = pack(bytes, panelWidth, quant.Group)
	}
	l.edgeColumns = l.columns.From(l.weights.split)
	return l, nil
}

// PackQuantized is [QuantizeWeights] followed by [PackInt8].
func PackQuantized(w Matrix[float32], o Options[float32]) (*Int8Layer, error) {
	values, quantizations, err := QuantizeWeights(w, o.Transposed)
	if err != nil {
		return nil, err
	}
	return PackInt8(values, quantizations, o)
}

// Dims returns how many columns the layer's inputs and outputs have.
func (l *Int8Layer) Dims() (inputs, outputs int) { return l.k, l.n }

// Bytes returns how much memory the layer's weights, scales and bias take.
func (l *Int8Layer) Bytes() int {
	const perOutput = 20 // see outputColumns
	return l.weights.bytes() + perOutput*l.n
}

// Multiply sets c to about f(a·w + bias). It quantizes each row of a by that row's own
// range, so a row's results do not depend on the others. A row that holds a NaN or an
// infinity gives NaNs. The matrices may overlap.
func (l *Int8Layer) Multiply(c, a Matrix[float32]) {
	if checkProduct(&c, &a, l.k, l.n); c.Rows == 0 {
		return
	}
	if prefersSigned(false) {
		quantizeAndMultiply[int8](l, c.rows(), &a)
	} else {
		quantizeAndMultiply[uint8](l, c.rows(), &a)
	}
}

// MultiplyInt32 sets c to the exact product (a − zero)·(w − its zero points). The
// layer's scales, bias and activation play no part.
func MultiplyInt32[A Byte](l *Int8Layer, c Matrix[int32], a Matrix[A], zero A) {
	multiplyBytes(l, &c, quant.Output{}, &a, Quantization[A]{1, zero})
}

// MultiplyFloat32 sets c to f(a·w + bias), for the values that a and w stand for.
func MultiplyFloat32[A Byte](l *Int8Layer, c Matrix[float32], a Quantized[A]) {
	multiplyBytes(l, &c, quant.Output{Activation: l.activation}, &a.Matrix, a.Quantization)
}

// MultiplyUint8 is [MultiplyFloat32], with the results quantized as c says. The
// matrices may overlap.
func MultiplyUint8[A Byte](l *Int8Layer, c Quantized[uint8], a Quantized[A]) {
	if c.Quantization.mustCheck("c"); !l.activation.IsCurve() {
		multiplyBytes(l, &c.Matrix, quant.Output{Activation: l.activation, Quantizer: c.quantizer()}, &a.Matrix, a.Quantization)
		return
	}
	checkProduct(&c.Matrix, &a.Matrix, l.k, l.n)
	own, quantizers := exec.Borrow[float32](c.Rows*c.Cols), exec.Borrow[quant.Quantizer](c.Rows)
	defer own.Release()
	defer quantizers.Release()
	results := NewMatrix(c.Rows, c.Cols, own.Data)
	MultiplyFloat32(l, results, a)
	for i := range quantizers.Data {
		quantizers.Data[i] = c.quantizer()
	}
	quant.QuantizeRows(c.Cols, results.rows(), quantizers.Data, c.rows())
}

// maxTerms returns how many products of a byte and an int8 weight, each less its zero
// point, are sure to add up within int32.
func maxTerms(weightZero int8) int {
	return math.MaxInt32 / (math.MaxUint8 * max(math.MaxInt8-int(weightZero), int(weightZero)-math.MinInt8))
}
