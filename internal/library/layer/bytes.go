package layer

// Group is how many weights of one column lie side by side, for a dot instruction.
// Each element of an int8 panel is such a group, so its Depth counts groups.
const Group = 4

// A Row describes one row of quantized inputs.
type Row struct {
	Scale float32
	Zero  int32
	// Sum adds up the row's stored values. It matters only where a weight's zero point is not 0.
	Sum int32
}

// Columns describes each column of quantized weights.
type Columns struct {
	Scales, Bias []float32
	Zeros        []int32
	// Sums adds up each column's weights, less their zero point.
	Sums []int32
}

// From returns the columns from the first one on.
func (c Columns) From(first int) Columns {
	return Columns{c.Scales[first:], c.Bias[first:], c.Zeros[first:], c.Sums[first:]}
}

// These kernels set a row of c for each of rows, from Σ (a − its zero)·(w − its zero).
// They read whole groups of a. The parts of a sum may wrap around where it does not.

//quern:kernel Bytes
func bytes[A Byte, C Result](rows []Row, a Rows[A], w Panels[int8], columns *Columns, o Output, c Rows[C]) {
	for panel := range w.Count {
		bytePanel(rows, a, w.Data, w.Depth, panel*PanelWidth, PanelWidth, columns, o, c)
	}
}

//quern:kernel BytesEdge
func bytesEdge[A Byte, C Result](rows []Row, a Rows[A], w Edge[int8], columns *Columns, o Output, c Rows[C]) {
	bytePanel(rows, a, w.Data, w.Depth, 0, w.Width, columns, o, c)
}

func bytePanel[A Byte, C Result](rows []Row, a Rows[A], w []int8, depth, first, width int, columns *Columns, o Output, c Rows[C]) {
	for i := range rows {
		for j := range width {
			var sum int32
			for p := range depth {
				sum += dotGroup(a.Data, i*a.Stride+p*Group, w, (first*depth+p*width+j)*Group)
			}
			row, column := &rows[i], first+j
			sum -= row.Zero*columns.Sums[column] + row.Sum*columns.Zeros[column]
			c.Data[i*c.Stride+column] = finish[C](sum, row.Scale, columns.Scales[column], columns.Bias[column], o)
		}
	}
	if isFloat[C]() {
		bend[float32](o.Activation, len(rows), first, width, c)
	}
}

// dotGroup multiplies the groups that start at a[i] and w[j].
func dotGroup[A Byte](a []A, i int, w []int8, j int) int32 {
	return int32(a[i])*int32(w[j]) + int32(a[i+1])*int32(w[j+1]) + int32(a[i+2])*int32(w[j+2]) + int32(a[i+3])*int32(w[j+3])
}

// sumRows sets the Sum of each row of k values.
//
//quern:kernel SumRows
func sumRows[A Byte](k int, a Rows[A], rows []Row) {
	for i := range rows {
		var sum int32
		for p := range k {
			sum += int32(a.Data[i*a.Stride+p])
		}
		rows[i].Sum = sum
	}
}

// recode copies m rows of k values, moving them from the range of A to that of B.
//
//quern:kernel Recode
func recode[A, B Byte](m, k int, a Rows[A], b Rows[B]) {
	for i := range m {
		for p := range k {
			b.Data[i*b.Stride+p] = B(a.Data[i*a.Stride+p]) + B(Lowest[B]()-Lowest[A]())
		}
	}
}
