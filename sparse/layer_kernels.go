package sparse

import (
	"github.com/quern/quern/internal/library/activation"
	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/library/quant"
)

// These kernels stand between a layer whose inputs and outputs are rows, and sparse products,
// whose are columns.

// toColumnsGo sets the columns of to to m rows of k values.
//
//quern:kernel toColumns
func toColumnsGo[T Float | uint8](m, k int, from, to operand.Rows[T]) {
	for p := range k {
		for i := range m {
			to.Data[p*to.Stride+i] = from.Data[i*from.Stride+p]
		}
	}
}

// biasedRowsGo sets m rows of c to f of the columns of sums plus the bias.
//
//quern:kernel biasedRows
func biasedRowsGo[T Float](m int, sums operand.Rows[T], bias []T, f activation.Func, c operand.Rows[T]) {
	for i := range m {
		for j, b := range bias {
			c.Data[i*c.Stride+j] = activation.AtLeast(sums.Data[j*sums.Stride+i]+b, T(f.Floor()))
		}
	}
	activation.Bend[T](f, m, 0, len(bias), c)
}

// finishedRowsGo sets a row of c for each of rows, from a column of the sums of its stored values.
//
//quern:kernel finishedRows
func finishedRowsGo(rows []quant.Row, sums operand.Rows[int32], channels []outputChannel, f activation.Func, c operand.Rows[float32]) {
	for i := range rows {
		for j := range channels {
			row, channel := &rows[i], &channels[j]
			sum := sums.Data[j*sums.Stride+i] - row.Zero*channel.Sum
			c.Data[i*c.Stride+j] = quant.Finish[float32](sum, row.Scale, channel.Scale, channel.Bias, quant.Output{Activation: f})
		}
	}
	activation.Bend[float32](f, len(rows), 0, len(channels), c)
}
