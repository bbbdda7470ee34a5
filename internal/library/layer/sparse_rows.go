package layer

// These kernels stand between a layer whose inputs and outputs are rows, and sparse products,
// whose are columns.

// toColumns sets the columns of to to m rows of k values.
//
//quern:kernel ToColumns
func toColumns[T Float | uint8](m, k int, from, to Rows[T]) {
	for p := range k {
		for i := range m {
			to.Data[p*to.Stride+i] = from.Data[i*from.Stride+p]
		}
	}
}

// biasedRows sets m rows of c to f of the columns of sums plus the bias.
//
//quern:kernel BiasedRows
func biasedRows[T Float](m int, sums Rows[T], bias []T, f Activation, c Rows[T]) {
	for i := range m {
		for j, b := range bias {
			c.Data[i*c.Stride+j] = atLeast(sums.Data[j*sums.Stride+i]+b, T(f.Floor()))
		}
	}
	bend[T](f, m, 0, len(bias), c)
}

// finishedRows sets a row of c for each of rows, from a column of the sums of its stored values.
//
//quern:kernel FinishedRows
func finishedRows(rows []Row, sums Rows[int32], channels []Channel, f Activation, c Rows[float32]) {
	for i := range rows {
		for j := range channels {
			row, channel := &rows[i], &channels[j]
			sum := sums.Data[j*sums.Stride+i] - row.Zero*channel.Sum
			c.Data[i*c.Stride+j] = finish[float32](sum, row.Scale, channel.Scale, channel.Bias, Output{Activation: f})
		}
	}
	bend[float32](f, len(rows), 0, len(channels), c)
}
