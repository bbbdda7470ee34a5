package sparse

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/library/activation"
	"github.com/quern/quern/internal/library/quant"
	"github.com/quern/quern/internal/runtime/exec"
)

// An Int8Layer is prepared int8 weights with a row for each output, and their bias and
// activation. Its inputs and outputs are columns, so bytes can pass from one such layer to the
// next as they are. Its results have the same bits as those of a [gemm.Int8Layer].
type Int8Layer struct {
	layout layout[int8]
	// groups lists the groups of columns that have weights. The layout has only those.
	groups     []uint32
	channels   []outputChannel
	activation gemm.Activation
}

// Options describe a layer, apart from its weights.
type Options struct {
	// Bias is nil, or has a value for each row. It is copied.
	Bias       []float32
	Activation gemm.Activation
}

// PrepareInt8 returns a layer with a copy of the weights w, which is fastest if they
// come in blocks whose width is a multiple of 4. It takes one quantization for all of
// them, or one for each row. The zero points must be 0, as absent weights are.
//
// It is an error if some input could make the sum of a row overflow int32.
func PrepareInt8(w *Matrix[int8], quantizations []gemm.Quantization[int8], o Options) (*Int8Layer, error) {
	return prepareInt8(w, quantizations, o, "row")
}

// prepareInt8 takes the word by which its errors call a row.
func prepareInt8(w *Matrix[int8], quantizations []gemm.Quantization[int8], o Options, row string) (*Int8Layer, error) {
	if len(quantizations) != 1 && len(quantizations) != w.rows {
		return nil, fmt.Errorf("sparse: weights with %d %ss take 1 or %d quantizations, not %d", w.rows, row, w.rows, len(quantizations))
	}
	bias, err := activation.OwnBias(o.Bias, o.Activation, w.rows)
	if err != nil {
		return nil, fmt.Errorf("sparse: %w", err)
	}
	channels := make([]outputChannel, w.rows)
	for i := range w.rows {
		q := quantizations[i%len(quantizations)]
		var magnitude int64
		w.eachInRow(i, func(_ int, v int8) {
			channels[i].Sum += int32(v)
			magnitude += max(int64(v), -int64(v))
		})
		switch err := quant.CheckScale(q.Scale); {
		case err != nil:
			return nil, fmt.Errorf("sparse: the weights of %s %d: %w", row, i, err)
		case q.Zero != 0:
			return nil, fmt.Errorf("sparse: the weights of %s %d have a zero point of %d, but absent weights are 0", row, i, q.Zero)
		case magnitude > maxMagnitude:
			return nil, fmt.Errorf("sparse: the sum of %s %d could overflow int32: its weights' magnitudes add up to %d, past %d", row, i, magnitude, maxMagnitude)
		}
		channels[i].Scale, channels[i].Bias = q.Scale, bias[i]
	}
	groups := usedGroups(w)
	return &Int8Layer{newLayout(w, groups), groups, channels, o.Activation}, nil
}

// usedGroups returns the groups of columns in which w stores anything, in order.
func usedGroups(w *Matrix[int8]) []uint32 {
	used := map[uint32]bool{}
	for _, block := range w.columns {
		first := int(block) * w.blockCols
		last := first + min(w.blockCols, w.cols-first) - 1
		for group := first / quant.Group; group <= last/quant.Group; group++ {
			used[uint32(group)] = true
		}
	}
	return slices.Clone(slices.Sorted(maps.Keys(used)))
}

const maxMagnitude = math.MaxInt32 / math.MaxUint8

// Dims returns the numbers of rows and columns of the weights.
func (l *Int8Layer) Dims() (rows, cols int) { return l.layout.rows, l.layout.cols }

// Bytes returns how much memory l holds.
func (l *Int8Layer) Bytes() int {
	return l.layout.bytes() + capBytes(l.groups) + capBytes(l.channels)
}

// MultiplyInt32 sets c to the exact product w·(b − zero). The layer's scales, bias and
// activation play no part.
func MultiplyInt32[B gemm.Byte](l *Int8Layer, c gemm.Matrix[int32], b gemm.Matrix[B], zero B) {
	multiplyBytes(l, &c, quant.Output{}, &b, gemm.Quantization[B]{Scale: 1, Zero: zero})
}

// MultiplyFloat32 sets c to f(w·b + bias), for the values that w and b stand for.
func MultiplyFloat32[B gemm.Byte](l *Int8Layer, c gemm.Matrix[float32], b gemm.Quantized[B]) {
	multiplyBytes(l, &c, quant.Output{Activation: l.activation}, &b.Matrix, b.Quantization)
}

// MultiplyUint8 is [MultiplyFloat32], with the results quantized as c says. The
// matrices may overlap.
func MultiplyUint8[B gemm.Byte](l *Int8Layer, c gemm.Quantized[uint8], b gemm.Quantized[B]) {
	checkScale("c", c.Scale)
	if !l.activation.IsCurve() {
		quantizer := quant.Quantizer{Inverse: 1 / c.Scale, Zero: int32(c.Zero)}
		multiplyBytes(l, &c.Matrix, quant.Output{Activation: l.activation, Quantizer: quantizer}, &b.Matrix, b.Quantization)
		return
	}
	if checkProduct(&c.Matrix, &b.Matrix, l.layout.rows, l.layout.cols); c.Cols == 0 {
		return
	}
	results := exec.Borrow[float32](c.Rows * c.Cols)
	defer results.Release()
	MultiplyFloat32(l, gemm.NewMatrix(c.Rows, c.Cols, results.Data), b)
	for i := range c.Rows {
		c.Quantize(c.Data[i*c.Stride:][:c.Cols], results.Data[i*c.Cols:][:c.Cols])
	}
}

func checkScale(name string, scale float32) {
	if err := quant.CheckScale(scale); err != nil {
		panic(fmt.Errorf("sparse: %s: %w", name, err))
	}
}
