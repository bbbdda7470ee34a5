package gemm

import (
	"fmt"

	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/memory"
)

// Blocks is quantized weights with a row for each output, as a GGUF file stores a tensor.
// There, Cols is the first dimension and Rows the second.
type Blocks struct {
	Format     Format
	Rows, Cols int
	// Data holds each row's blocks in turn, and nothing else. It need not be aligned.
	Data []byte
}

// size returns how many bytes b's Data must have.
func (b Blocks) size() (int, error) {
	weights, bytes := b.Format.Block()
	if weights == 0 {
		return 0, fmt.Errorf("gemm: GGUF's type %d is not one of the formats Q8_0, Q4_0, Q4_K, Q5_K and Q6_K", uint32(b.Format))
	}
	row, rowFits := operand.Extent(b.Cols/weights, bytes, bytes)
	size, fits := operand.Extent(b.Rows, row, row)
	switch {
	case b.Cols < 0 || !rowFits || !fits:
		return 0, fmt.Errorf("gemm: %v weights cannot be %d×%d", b.Format, b.Rows, b.Cols)
	case b.Cols%weights != 0:
		return 0, fmt.Errorf("gemm: a row of %v weights is whole blocks of %d, and cannot have %d", b.Format, weights, b.Cols)
	}
	return size, nil
}

func (b Blocks) check() error {
	size, err := b.size()
	if err == nil && size != len(b.Data) {
		return fmt.Errorf("gemm: %d×%d %v weights take %d bytes, but the data has %d", b.Rows, b.Cols, b.Format, size, len(b.Data))
	}
	return err
}

// Dequantize sets dst to the weights of as many rows as it holds, from the first one on.
// They are the values that ggml gives. It panics if b is not sound, or has no such rows.
func (b Blocks) Dequantize(dst []float32, first int) {
	if err := b.check(); err != nil {
		panic(err)
	}
	if len(dst) == 0 {
		return
	}
	if b.Cols == 0 || len(dst)%b.Cols != 0 || first < 0 || first > b.Rows-len(dst)/b.Cols {
		panic(fmt.Errorf("gemm: %d values from row %d on are not whole rows of %d×%d %v weights", len(dst), first, b.Rows, b.Cols, b.Format))
	}
	weights, bytes := b.Format.Block()
	b.Format.kernels().dequantize(dst, b.Data[first*(b.Cols/weights)*bytes:], len(dst)/weights)
}

// PackBlocks returns a layer with a copy of the weights w, which stay as small as they are.
// They always have a row for each output, whatever the options say.
//
// The layer quantizes its inputs to int8, with a scale for as many as a block has weights.
// A row of inputs that holds a NaN or an infinity gives NaNs.
func PackBlocks(w Blocks, o Options[float32]) (*Layer[float32], error) {
	if err := w.check(); err != nil {
		return nil, err
	}
	own := memory.Aligned[byte](len(w.Data))
	exec.PreferHugePages(own)
	copy(own, w.Data)
	w.Data = own
	return ViewBlocks(w, o)
}

// ViewBlocks is [PackBlocks] without the copy, for weights in a mapped file. The layer
// only reads w.Data, which must stay as it is while the layer is in use.
func ViewBlocks(w Blocks, o Options[float32]) (*Layer[float32], error) {
	if err := w.check(); err != nil {
		return nil, err
	}
	bias, err := o.biasFor(w.Rows)
	if err != nil {
		return nil, err
	}
	weights, _ := w.Format.Block()
	kernels, blocks, f := w.Format.kernels(), w.Cols/weights, o.Activation
	return &Layer[float32]{k: w.Cols, n: w.Rows, bytes: len(w.Data) + len(exec.AsBytes(bias)), multiply: func(m int, c, a operand.Rows[float32]) {
		levels, scales := exec.Borrow[int8](m*w.Cols), exec.Borrow[float32](m*blocks)
		defer levels.Release()
		defer scales.Release()
		x := blockInputs{levels.Data, scales.Data}
		kernels.quantize(m, blocks, a.Data, a.Stride, x)
		kernels.multiply(m, blocks, x, w.Data, bias, f.Floor(), c.Data, c.Stride)
		if f.IsCurve() {
			bendRows(f, m, w.Rows, c)
		}
	}}, nil
}
