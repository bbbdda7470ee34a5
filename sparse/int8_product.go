package sparse

import (
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/library/layer"
	"github.com/quern/quern/internal/runtime/exec"
)

func multiplyBytes[B gemm.Byte, C layer.Result](l *Int8Layer, c *gemm.Matrix[C], o layer.Output, b *gemm.Matrix[B], q gemm.Quantization[B]) {
	n, overlap := c.Cols, checkProduct(c, b, l.layout.rows, l.layout.cols)
	if checkScale("b", q.Scale); c.Rows == 0 || n == 0 {
		return
	}
	if overlap {
		own, copied := copyOf(*b)
		multiplyBytes(l, c, o, &copied, q)
		own.Release()
		return
	}
	// Signed inputs move into the range of uint8, and their zero point with them.
	call := byteCall[B, C]{l, rowsOf(c), rowsOf(b), layer.Finishing{Scale: q.Scale, Zero: int32(q.Zero) - layer.Lowest[B](), Output: o}}
	if threads := l.layout.threads(n); threads > 1 {
		s := l.layout.split(n, threads, true)
		exec.Split(byteTasks[B, C]{call, s}, s.tasks(), 1, s.tasks())
	} else {
		call.do(task{0, n, 0, len(l.layout.stripes)})
	}
}

// A byteCall is one product.
type byteCall[B gemm.Byte, C layer.Result] struct {
	layer     *Int8Layer
	c         layer.Rows[C]
	b         layer.Rows[B]
	finishing layer.Finishing
}

// byteTasks is a product for threads.
type byteTasks[B gemm.Byte, C layer.Result] struct {
	byteCall[B, C]
	split split
}

// Do implements [exec.Range].
func (t byteTasks[B, C]) Do(from, to int) {
	for i := from; i < to; i++ {
		t.do(t.split.task(i))
	}
}

func (call *byteCall[B, C]) do(t task) {
	l := &call.layer.layout
	widest := padded(max(min(t.width, l.panel), layer.NarrowWidth), layer.Group)
	own := exec.Borrow[uint8](max(len(call.layer.groups), 1) * widest * layer.Group)
	for first, end := t.firstCol, t.firstCol+t.width; first < end; first += l.panel {
		width := min(end-first, l.panel)
		panel := layer.Rows[uint8]{Data: own.Data, Stride: padded(max(width, layer.NarrowWidth), layer.Group)}
		if l.terms > 0 {
			layer.PackGroups(call.layer.groups, l.cols, width, call.b.From(first), panel)
		}
		for i := t.firstStripe; i < t.endStripe; i++ {
			s := &l.stripes[i]
			call.doStripe(s, width, panel, call.c.From(s.first*call.c.Stride+first))
		}
	}
	own.Release()
}

// doStripe finishes the sums in registers if one tile makes them, and otherwise afterwards.
func (call *byteCall[B, C]) doStripe(s *stripe[int8], n int, b layer.Rows[uint8], c layer.Rows[C]) {
	channels, f := call.layer.channels[s.first:][:s.Height], &call.finishing
	switch {
	case s.Sets > s.Fresh || s.wide != nil || s.Steps == 0:
		own := exec.Borrow[int32](s.Height * b.Stride)
		sums := layer.Rows[int32]{Data: own.Data, Stride: b.Stride}
		switch {
		case s.Steps == 0:
			clear(sums.Data)
		case s.wide != nil:
			sumBytes(s, s.wide, b, sums)
		case s.form == layer.Apart() && b.Stride == layer.NarrowWidth:
			layer.NarrowSums(&s.Pieces, s.narrow, b.Data, sums.Data)
		default:
			sumBytes(s, s.narrow, b, sums)
		}
		layer.FinishSums(n, sums, channels, f, c)
		own.Release()
	case s.form == layer.Apart() && n == 1:
		layer.VectorResults(&s.Pieces, s.narrow, b.Data, channels, f, c)
	case s.form == layer.Apart():
		layer.ApartResults(&s.Pieces, s.narrow, n, b, channels, f, c)
	case s.form == layer.Shared():
		layer.SharedResults(&s.Pieces, s.narrow, n, b, channels, f, c)
	default:
		layer.SingleResults(&s.Pieces, s.narrow, n, b, channels, f, c)
	}
	if f.Output.Activation.IsCurve() {
		layer.Bend(f.Output.Activation, s.Height, n, any(c).(layer.Rows[float32]))
	}
}

func sumBytes[I layer.Index](s *stripe[int8], cols []I, b layer.Rows[uint8], c layer.Rows[int32]) {
	switch s.form {
	case layer.Apart():
		layer.ApartSums(&s.Pieces, cols, c.Stride, b, c)
	case layer.Shared():
		layer.SharedSums(&s.Pieces, cols, c.Stride, b, c)
	default:
		layer.SingleSums(&s.Pieces, cols, c.Stride, b, c)
	}
}
