package layer

// An Interval is the least and greatest of some values, or NaN if one of them is.
type Interval struct{ Low, High float32 }

// intervals finds, for each row of k values, the interval that holds them and zero.
//
//quern:kernel Intervals
func intervals(k int, x Rows[float32], dst []Interval) {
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
func quantizeRows[T Byte](k int, x Rows[float32], quantizers []Quantizer, dst Rows[T]) {
	for i, q := range quantizers {
		for p := range k {
			dst.Data[i*dst.Stride+p] = quantize[T](x.Data[i*x.Stride+p], q)
		}
	}
}

// quantizeColumns quantizes one column of k weights with each quantizer.
//
//quern:kernel QuantizeColumns
func quantizeColumns(k int, x Rows[float32], quantizers []Quantizer, dst Rows[int8]) {
	for p := range k {
		for j, q := range quantizers {
			dst.Data[p*dst.Stride+j] = quantize[int8](x.Data[p*x.Stride+j], q)
		}
	}
}

//quern:kernel Quantize
func quantizeAll[T Byte](dst []T, src []float32, q Quantizer) {
	for i, x := range src {
		dst[i] = quantize[T](x, q)
	}
}

//quern:kernel Dequantize
func dequantize[T Byte](dst []float32, src []T, scale float32, zero int32) {
	for i, x := range src {
		dst[i] = float32(int32(x)-zero) * scale
	}
}
