package quant

import (
	"math"

	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/runtime/exec"
)

// An Interval is the least and greatest of some values, or NaN if one of them is.
type Interval struct{ Low, High float32 }

// intervals finds, for each row of k values, the interval that holds them and zero.
//
//quern:kernel Intervals
func intervals(k int, x operand.Rows[float32], dst []Interval) {
	for i := range dst {
		var low, high float32
		for p := range k {
			low, high = min(low, x.Data[i*x.Stride+p]), max(high, x.Data[i*x.Stride+p])
		}
		dst[i] = Interval{low, high}
	}
}

// quantizeRows quantizes one row of k values with each quantizer.
//
//quern:kernel QuantizeRows
func quantizeRows[T Byte](k int, x operand.Rows[float32], quantizers []Quantizer, dst operand.Rows[T]) {
	for i, q := range quantizers {
		for p := range k {
			dst.Data[i*dst.Stride+p] = Level[T](x.Data[i*x.Stride+p], q)
		}
	}
}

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
func QuantizeByRange[T Byte](k int, x operand.Rows[float32], rows []Row, dst operand.Rows[T]) {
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
