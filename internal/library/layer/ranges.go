package layer

import (
	"math"

	"github.com/quern/quern/internal/runtime/exec"
)

// Covering returns the finest quantization in T that covers an interval. The scale is NaN if
// that is not finite.
func Covering[T Byte](in Interval) (scale float32, zero int32) {
	width := float64(in.High) - float64(in.Low)
	if !(width <= math.MaxFloat64) {
		return float32(math.NaN()), 0
	}
	scale = ScaleFor(width, math.MaxUint8)
	return scale, int32(T(Lowest[T]() + int32(math.RoundToEven(float64(-in.Low/scale)))))
}

// ScaleFor divides a width into steps. Any scale would suit a width of zero.
func ScaleFor(width, steps float64) float32 {
	if width == 0 {
		return 1
	}
	return max(float32(width/steps), LeastScale)
}

// QuantizeByRange quantizes each row of k values by its own range, and describes it in rows.
func QuantizeByRange[T Byte](k int, x Rows[float32], rows []Row, dst Rows[T]) {
	intervals, quantizers := exec.Borrow[Interval](len(rows)), exec.Borrow[Quantizer](len(rows))
	defer intervals.Release()
	defer quantizers.Release()
	Intervals(k, x, intervals.Data)
	for i, in := range intervals.Data {
		scale, zero := Covering[T](in)
		rows[i], quantizers.Data[i] = Row{Scale: scale, Zero: zero}, Quantizer{1 / scale, zero}
	}
	QuantizeRows(k, x, quantizers.Data, dst)
}
