package gemm

import (
	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/library/quant"
)

// quantizeColumnsGo quantizes one column of k weights with each quantizer.
//
//quern:kernel quantizeColumns
func quantizeColumnsGo(k int, x operand.Rows[float32], quantizers []quant.Quantizer, dst operand.Rows[int8]) {
	for p := range k {
		for j, q := range quantizers {
			dst.Data[p*dst.Stride+j] = quant.Level[int8](x.Data[p*x.Stride+j], q)
		}
	}
}

//quern:kernel quantizeAll
func quantizeAllGo[T Byte](dst []T, src []float32, q quant.Quantizer) {
	for i, x := range src {
		dst[i] = quant.Level[T](x, q)
	}
}

//quern:kernel dequantizeAll
func dequantizeAllGo[T Byte](dst []float32, src []T, scale float32, zero int32) {
	for i, x := range src {
		dst[i] = float32(int32(x)-zero) * scale
	}
}
