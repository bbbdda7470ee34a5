package sparse

import (
	"encoding/binary"

	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/library/activation"
	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/library/quant"
)

// An outputChannel describes one row of sparse int8 weights, whose zero point is 0.
type outputChannel struct {
	Scale, Bias float32
	Sum         int32
}

// A finisher is all that turns sums of sparse products into results, apart from
// the weights' channels. It leaves a curve to [bendRows].
type finisher struct {
	// Scale and Zero are those of the inputs.
	Scale  float32
	Zero   int32
	Output quant.Output
}

// start returns what a channel's sum gains when the inputs' zero point is taken out.
func (f finisher) start(c *outputChannel) int32 { return -f.Zero * c.Sum }

func finishChannel[C quant.Result](sum int32, c *outputChannel, f finisher) C {
	return quant.Finish[C](sum, f.Scale, c.Scale, c.Bias, f.Output)
}

// These kernels are [apartSums] and its kind, and [finishSums], in one pass. All of
// w's sets must be fresh.

//quern:kernel apartResults serial
func apartResultsGo[C quant.Result](w *pieceSets[int8], cols []uint16, n int, b operand.Rows[uint8], channels []outputChannel, f *finisher, c operand.Rows[C]) {
	finishPieces(*w, cols, apart(), n, b, channels, *f, c)
}

//quern:kernel sharedResults serial
func sharedResultsGo[C quant.Result](w *pieceSets[int8], cols []uint16, n int, b operand.Rows[uint8], channels []outputChannel, f *finisher, c operand.Rows[C]) {
	finishPieces(*w, cols, shared(), n, b, channels, *f, c)
}

//quern:kernel singleResults serial
func singleResultsGo[C quant.Result](w *pieceSets[int8], cols []uint16, n int, b operand.Rows[uint8], channels []outputChannel, f *finisher, c operand.Rows[C]) {
	finishPieces(*w, cols, single(), n, b, channels, *f, c)
}

// vectorResultsGo is [apartResults] for one column, in a panel that is [narrowWidth] wide.
//
//quern:kernel vectorResults serial
func vectorResultsGo[C quant.Result](w *pieceSets[int8], cols []uint16, b []uint8, channels []outputChannel, f *finisher, c operand.Rows[C]) {
	finishPieces(*w, cols, apart(), 1, operand.Rows[uint8]{Data: b, Stride: narrowWidth}, channels, *f, c)
}

func finishPieces[C quant.Result](w pieceSets[int8], cols []uint16, form setForm, n int, b operand.Rows[uint8], channels []outputChannel, f finisher, c operand.Rows[C]) {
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

// finishSumsGo sets n results from their sums, for each channel.
//
//quern:kernel finishSums serial
func finishSumsGo[C quant.Result](n int, sums operand.Rows[int32], channels []outputChannel, finishing *finisher, c operand.Rows[C]) {
	f := *finishing
	for i := range channels {
		for j := range n {
			c.Data[i*c.Stride+j] = finishChannel[C](sums.Data[i*sums.Stride+j]+f.start(&channels[i]), &channels[i], f)
		}
	}
}

// bendRowsGo applies f, if it is a curve, to n columns of m rows.
//
//quern:kernel bendRows serial
func bendRowsGo(f activation.Func, m, n int, c operand.Rows[float32]) {
	activation.Bend[float32](f, m, 0, n, c)
}

// packGroupsGo makes a row of n groups in to for each of the listed groups of from's k
// rows. The last row stands in for those past it. Signed values move into the range
// of uint8.
//
//quern:kernel packGroups serial
func packGroupsGo[B gemm.Byte](groups []uint32, k, n int, from operand.Rows[B], to operand.Rows[uint8]) {
	signs := uint32(-quant.Lowest[B]()) * 0x01010101
	for i, group := range groups {
		first := group * quant.Group
		r0, r1, r2, r3 := within(first, k), within(first+1, k), within(first+2, k), within(first+3, k)
		for j := range n {
			b0, b1 := uint32(uint8(from.Data[r0*from.Stride+j])), uint32(uint8(from.Data[r1*from.Stride+j]))
			b2, b3 := uint32(uint8(from.Data[r2*from.Stride+j])), uint32(uint8(from.Data[r3*from.Stride+j]))
			binary.LittleEndian.PutUint32(to.Data[(i*to.Stride+j)*quant.Group:], (b0|b1<<8|b2<<16|b3<<24)^signs)
		}
	}
}
