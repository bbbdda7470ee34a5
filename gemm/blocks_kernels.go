package gemm

import (
	"math"

	"github.com/quern/quern/internal/library/activation"
	"github.com/quern/quern/internal/library/operand"
)

// blockKernels are the compiled loops of one format.
type blockKernels struct {
	quantize   func(m, blocks int, a []float32, stride int, x blockInputs)
	multiply   func(m, blocks int, x blockInputs, w []byte, bias []float32, floor float32, c []float32, stride int)
	dequantize func(dst []float32, w []byte, blocks int)
}

func (f Format) kernels() blockKernels {
	switch f {
	case Q4_0:
		return blockKernels{quantizeBy32, multiplyQ40, dequantizeQ40}
	case Q8_0:
		return blockKernels{quantizeBy32, multiplyQ80, dequantizeQ80}
	case Q4_K:
		return blockKernels{quantizeBy256, multiplyQ4K, dequantizeQ4K}
	case Q5_K:
		return blockKernels{quantizeBy256, multiplyQ5K, dequantizeQ5K}
	}
	return blockKernels{quantizeBy256, multiplyQ6K, dequantizeQ6K}
}

// blockInputs is rows of quantized inputs without gaps, with a scale for each block.
type blockInputs struct {
	levels []int8
	scales []float32
}

// quantizeInputs quantizes m rows of a, in blocks of that size. Those that are not finite get a scale of NaN.
func quantizeInputs(size, m, blocks int, a []float32, stride int, x blockInputs) {
	for i := range m {
		for p := range blocks {
			from, at := a[i*stride+p*size:][:size], i*blocks+p
			var magnitude int32 // the bits of magnitudes are in their order, with NaNs last
			for _, v := range from {
				magnitude = max(magnitude, int32(math.Float32bits(v))&math.MaxInt32)
			}
			largest := math.Float32frombits(uint32(magnitude))
			x.scales[at] = float32(largest*(1.0/math.MaxInt8)) + (largest - largest)
			inverse := math.MaxInt8 / math.Float32frombits(uint32(max(magnitude, leastMagnitude)))
			for j, v := range from {
				x.levels[at*size+j] = int8(int32(math.RoundToEven(float64(v * inverse))))
			}
		}
	}
}

// leastMagnitude is the bits of 2⁻¹²⁰, whose inverse times any level is finite.
const leastMagnitude = 7 << 23

// multiply sets m rows of c to x·w + bias, or to floor where that is more.
func (f Format) multiply(m, blocks int, x blockInputs, w []byte, bias []float32, floor float32, c []float32, stride int) {
	weights, bytes := f.Block()
	for j := range bias {
		for i := range m {
			sum := bias[j]
			for p := range blocks {
				sum += f.dot(w[(j*blocks+p)*bytes:][:bytes], x.levels[(i*blocks+p)*weights:][:weights]) * x.scales[i*blocks+p]
			}
			c[i*stride+j] = activation.AtLeast(sum, floor)
		}
	}
}

// dot multiplies a block's weights by as many levels.
func (f Format) dot(b []byte, x []int8) float32 {
	var scaled, mins int32
	for g := range len(x) / f.groupSize() {
		var products, inputs int32
		for j := range f.groupSize() {
			input := int32(x[g*f.groupSize()+j])
			products, inputs = products+f.level(b, g, j)*input, inputs+input
		}
		if scaled += f.scale(b, g) * products; f.hasMins() {
			mins += groupMin(b, g) * inputs
		}
	}
	if f.hasMins() {
		return f.unit(b)*float32(scaled) - minUnit(b)*float32(mins)
	}
	return f.unit(b) * float32(scaled)
}

// dequantize rounds only its last step, as the products before it are exact.
func (f Format) dequantize(dst []float32, w []byte, blocks int) {
	weights, bytes := f.Block()
	for p := range blocks {
		b := w[p*bytes:][:bytes]
		for g := range weights / f.groupSize() {
			var least float32
			if f.hasMins() {
				least = minUnit(b) * float32(groupMin(b, g))
			}
			step := f.unit(b) * float32(f.scale(b, g))
			for j := range f.groupSize() {
				dst[p*weights+g*f.groupSize()+j] = step*float32(f.level(b, g, j)) - least
			}
		}
	}
}

// bendRowsGo applies f, if it is a curve, to n columns of m rows.
//
//quern:kernel bendRows
func bendRowsGo(f Activation, m, n int, c operand.Rows[float32]) {
	activation.Bend[float32](f, m, 0, n, c)
}

// Each kernel below is one of the functions above for a constant size or format.

//quern:kernel quantizeBy32
func quantizeBy32Go(m, blocks int, a []float32, stride int, x blockInputs) {
	quantizeInputs(32, m, blocks, a, stride, x)
}

//quern:kernel quantizeBy256
func quantizeBy256Go(m, blocks int, a []float32, stride int, x blockInputs) {
	quantizeInputs(256, m, blocks, a, stride, x)
}

//quern:kernel multiplyQ40
func multiplyQ40Go(m, blocks int, x blockInputs, w []byte, bias []float32, floor float32, c []float32, stride int) {
	Q4_0.multiply(m, blocks, x, w, bias, floor, c, stride)
}

//quern:kernel multiplyQ80
func multiplyQ80Go(m, blocks int, x blockInputs, w []byte, bias []float32, floor float32, c []float32, stride int) {
	Q8_0.multiply(m, blocks, x, w, bias, floor, c, stride)
}

//quern:kernel multiplyQ4K
func multiplyQ4KGo(m, blocks int, x blockInputs, w []byte, bias []float32, floor float32, c []float32, stride int) {
	Q4_K.multiply(m, blocks, x, w, bias, floor, c, stride)
}

//quern:kernel multiplyQ5K
func multiplyQ5KGo(m, blocks int, x blockInputs, w []byte, bias []float32, floor float32, c []float32, stride int) {
	Q5_K.multiply(m, blocks, x, w, bias, floor, c, stride)
}

//quern:kernel multiplyQ6K
func multiplyQ6KGo(m, blocks int, x blockInputs, w []byte, bias []float32, floor float32, c []float32, stride int) {
	Q6_K.multiply(m, blocks, x, w, bias, floor, c, stride)
}

//quern:kernel dequantizeQ40
func dequantizeQ40Go(dst []float32, w []byte, blocks int) { Q4_0.dequantize(dst, w, blocks) }

//quern:kernel dequantizeQ80
func dequantizeQ80Go(dst []float32, w []byte, blocks int) { Q8_0.dequantize(dst, w, blocks) }

//quern:kernel dequantizeQ4K
func dequantizeQ4KGo(dst []float32, w []byte, blocks int) { Q4_K.dequantize(dst, w, blocks) }

//quern:kernel dequantizeQ5K
func dequantizeQ5KGo(dst []float32, w []byte, blocks int) { Q5_K.dequantize(dst, w, blocks) }

//quern:kernel dequantizeQ6K
func dequantizeQ6KGo(dst []float32, w []byte, blocks int) { Q6_K.dequantize(dst, w, blocks) }
