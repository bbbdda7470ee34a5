package layer

import "encoding/binary"

// A Channel describes one row of sparse int8 weights, whose zero point is 0.
type Channel struct {
	Scale, Bias float32
	Sum         int32
}

// A Finishing is all that turns sums of sparse products into results, apart from
// the weights' channels. It leaves a curve to [Bend].
type Finishing struct {
	// Scale and Zero are those of the inputs.
	Scale  float32
	Zero   int32
	Output Output
}

// start returns what a channel's sum gains when the inputs' zero point is taken out.
func (f Finishing) start(c *Channel) int32 { return -f.Zero * c.Sum }

func finishChannel[C Result](sum int32, c *Channel, f Finishing) C {
	return finish[C](sum, f.Scale, c.Scale, c.Bias, f.Output)
}

// These kernels are [ApartSums] and its kind, and [FinishSums], in one pass. All of
// w's sets must be fresh.

//quern:kernel ApartResults serial
func apartResults[C Result](w *Pieces[int8], cols []uint16, n int, b Rows[uint8], channels []Channel, f *Finishing, c Rows[C]) {
	finishPieces(*w, cols, Apart(), n, b, channels, *f, c)
}

//quern:kernel SharedResults serial
func sharedResults[C Result](w *Pieces[int8], cols []uint16, n int, b Rows[uint8], channels []Channel, f *Finishing, c Rows[C]) {
	finishPieces(*w, cols, Shared(), n, b, channels, *f, c)
}

//quern:kernel SingleResults serial
func singleResults[C Result](w *Pieces[int8], cols []uint16, n int, b Rows[uint8], channels []Channel, f *Finishing, c Rows[C]) {
	finishPieces(*w, cols, Single(), n, b, channels, *f, c)
}

// vectorResults is [ApartResults] for one column, in a panel that is [NarrowWidth] wide.
//
//quern:kernel VectorResults serial
func vectorResults[C Result](w *Pieces[int8], cols []uint16, b []uint8, channels []Channel, f *Finishing, c Rows[C]) {
	finishPieces(*w, cols, Apart(), 1, Rows[uint8]{b, NarrowWidth}, channels, *f, c)
}

func finishPieces[C Result](w Pieces[int8], cols []uint16, form Form, n int, b Rows[uint8], channels []Channel, f Finishing, c Rows[C]) {
	for set := range w.Sets {
		i0, i1, i2, i3 := w.rowsOf(set, form)
		for j := range n {
			c0, c1, c2, c3 := &channels[i0], &channels[i1], &channels[i2], &channels[i3]
			s0, s1, s2, s3 := addSet(f.start(c0), f.start(c1), f.start(c2), f.start(c3), w, cols, form, set, b, j)
			if c.Data[i0*c.Stride+j] = finishChannel[C](s0, c0, f); form.Rows > 1 {
				c.Data[i1*c.Stride+j] = finishChannel[C](s1, c1, f)
				c.Data[i2*c.Stride+j] = finishChannel[C](s2, c2, f)
				c.Data[i3*c.Stride+j] = finishChannel[C](s3, c3, f)
			}
		}
	}
}

// finishSums sets n results from their sums, for each channel.
//
//quern:kernel FinishSums serial
func finishSums[C Result](n int, sums Rows[int32], channels []Channel, finishing *Finishing, c Rows[C]) {
	f := *finishing
	for i := range channels {
		for j := range n {
			c.Data[i*c.Stride+j] = finishChannel[C](sums.Data[i*sums.Stride+j]+f.start(&channels[i]), &channels[i], f)
		}
	}
}

// bendRows applies f, if it is a curve, to n columns of m rows.
//
//quern:kernel Bend serial
//quern:kernel BendOnThreads
func bendRows(f Activation, m, n int, c Rows[float32]) { bend[float32](f, m, 0, n, c) }

// packGroups makes a row of n groups in to for each of the listed groups of from's k
// rows. The last row stands in for those past it. Signed values move into the range
// of uint8.
//
//quern:kernel PackGroups serial
func packGroups[B Byte](groups []uint32, k, n int, from Rows[B], to Rows[uint8]) {
	signs := uint32(-Lowest[B]()) * 0x01010101
	for i, group := range groups {
		first := group * Group
		r0, r1, r2, r3 := within(first, k), within(first+1, k), within(first+2, k), within(first+3, k)
		for j := range n {
			b0, b1 := uint32(uint8(from.Data[r0*from.Stride+j])), uint32(uint8(from.Data[r1*from.Stride+j]))
			b2, b3 := uint32(uint8(from.Data[r2*from.Stride+j])), uint32(uint8(from.Data[r3*from.Stride+j]))
			binary.LittleEndian.PutUint32(to.Data[(i*to.Stride+j)*Group:], (b0|b1<<8|b2<<16|b3<<24)^signs)
		}
	}
}
