package gemm

import (
	"encoding/binary"

	"github.com/quern/quern/internal/library/activation"
	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/library/quant"
)

// outputColumns describes each column of quantized weights.
type outputColumns struct {
	Scales, Bias []float32
	Zeros        []int32
	// Sums adds up each column's weights, less their zero point.
	Sums []int32
	// Excess is like a [quant.Row]'s.
	Excess []int32
}

// From returns the columns from the first one on.
func (c outputColumns) From(first int) outputColumns {
	return outputColumns{c.Scales[first:], c.Bias[first:], c.Zeros[first:], c.Sums[first:], c.Excess[first:]}
}

// These kernels set a row of c for each of rows, from Σ (a − its zero)·(w − its zero).
// They read whole groups of a. The parts of a sum may wrap around where it does not.

//quern:kernel byteProduct
func byteProductGo[A Byte | halves16, C quant.Result](rows []quant.Row, a operand.Rows[A], w panels[byte], columns *outputColumns, o quant.Output, c operand.Rows[C]) {
	width := panelWidth
	if isHalves[A]() {
		width = winogradWidth
	}
	for panel := range w.Count {
		bytePanel(rows, a, w.Data, w.Depth, panel*width, width, columns, o, c)
	}
}

//quern:kernel byteProductEdge
func byteProductEdgeGo[A Byte | halves16, C quant.Result](rows []quant.Row, a operand.Rows[A], w edge[byte], columns *outputColumns, o quant.Output, c operand.Rows[C]) {
	bytePanel(rows, a, w.Data, w.Depth, 0, w.Width, columns, o, c)
}

func bytePanel[A Byte | halves16, C quant.Result](rows []quant.Row, a operand.Rows[A], w []byte, depth, first, width int, columns *outputColumns, o quant.Output, c operand.Rows[C]) {
	for i := range rows {
		for j := range width {
			var sum int32
			for p := range depth {
				if at := (first*depth + p*width + j) * quant.Group; isHalves[A]() {
					sum += crossGroup(uint32(a.Data[i*a.Stride+2*p]), uint32(a.Data[i*a.Stride+2*p+1]), binary.LittleEndian.Uint32(w[at:at+quant.Group]))
				} else {
					sum += dotGroup(a.Data, i*a.Stride+p*quant.Group, w, at)
				}
			}
			row, column := &rows[i], first+j
			if isHalves[A]() {
				sum -= row.Excess + columns.Excess[column]
			}
			sum -= row.Zero*columns.Sums[column] + row.Sum*columns.Zeros[column]
			c.Data[i*c.Stride+column] = quant.Finish[C](sum, row.Scale, columns.Scales[column], columns.Bias[column], o)
		}
	}
	if quant.IsFloat[C]() {
		activation.Bend[float32](o.Activation, len(rows), first, width, c)
	}
}

// dotGroup multiplies the groups that start at a[i] and w[j].
func dotGroup[A Byte | halves16](a []A, i int, w []byte, j int) int32 {
	w0, w1, w2, w3 := int32(int8(w[j])), int32(int8(w[j+1])), int32(int8(w[j+2])), int32(int8(w[j+3]))
	return int32(a[i])*w0 + int32(a[i+1])*w1 + int32(a[i+2])*w2 + int32(a[i+3])*w3
}

// sumRowsGo sets the Sum of each row of k values.
//
//quern:kernel sumRows
func sumRowsGo[A Byte](k int, a operand.Rows[A], rows []quant.Row) {
	for i := range rows {
		var sum int32
		for p := range k {
			sum += int32(a.Data[i*a.Stride+p])
		}
		rows[i].Sum = sum
	}
}

// recodeGo copies m rows of k values, moving them from the range of A to that of B.
//
//quern:kernel recode
func recodeGo[A, B Byte](m, k int, a operand.Rows[A], b operand.Rows[B]) {
	for i := range m {
		for p := range k {
			b.Data[i*b.Stride+p] = B(a.Data[i*a.Stride+p]) + B(quant.Lowest[B]()-quant.Lowest[A]())
		}
	}
}
