package sparse

import (
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/library/quant"
	"github.com/quern/quern/internal/runtime/exec"
)

func multiplyBytes[B gemm.Byte, C quant.Result](l *Int8Layer, c *gemm.Matrix[C], o quant.Output, b *gemm.Matrix[B], q gemm.Quantization[B]) {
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
	call := byteCall[B, C]{l, rowsOf(c), rowsOf(b), finisher{Scale: q.Scale, Zero: int32(q.Zero) - quant.Lowest[B](), Output: o}}
	if threads := l.layout.threads(n); threads > 1 {
		s := l.layout.split(n, threads, true)
		exec.Split(byteTasks[B, C]{call, s}, s.tasks(), 1, s.tasks())
	} else {
		call.do(task{0, n, 0, len(l.layout.stripes)})
	}
}

// A byteCall is one product.
type byteCall[B gemm.Byte, C quant.Result] struct {
	layer     *Int8Layer
	c         operand.Rows[C]
	b         operand.Rows[B]
	finishing finisher
}

// byteTasks is a product for threads.
type byteTasks[B gemm.Byte, C quant.Result] struct {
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
	widest := padded(max(min(t.width, l.panel), narrowWidth), quant.Group)
	own := exec.Borrow[uint8](max(len(call.layer.groups), 1) * widest * quant.Group)
	for first, end := t.firstCol, t.firstCol+t.width; first < end; first += l.panel {
		width := min(end-first, l.panel)
		panel := operand.Rows[uint8]{Data: own.Data, Stride: padded(max(width, narrowWidth), quant.Group)}
		if l.terms > 0 {
			packGroups(call.layer.groups, l.cols, width, call.b.From(first), panel)
		}
		for i := t.firstStripe; i < t.endStripe; i++ {
			s := &l.stripes[i]
			call.doStripe(s, width, panel, call.c.From(s.first*call.c.Stride+first))
		}
	}
	own.Release()
}

// doStripe finishes the sums in registers if one tile makes them, and otherwise afterwards.
func (call *byteCall[B, C]) doStripe(s *stripe[int8], n int, b operand.Rows[uint8], c operand.Rows[C]) {
	channels, f := call.layer.channels[s.first:][:s.Height], &call.finishing
	switch {
	case s.Sets > s.Fresh || s.wide != nil || s.Steps == 0:
		own := exec.Borrow[int32](s.Height * b.Stride)
		sums := operand.Rows[int32]{Data: own.Data, Stride: b.Stride}
		switch {
		case s.Steps == 0:
			clear(sums.Data)
		case s.wide != nil:
			sumBytes(s, s.wide, b, sums)
		case s.form == apart() && b.Stride == narrowWidth:
			narrowSums(&s.pieceSets, s.narrow, b.Data, sums.Data)
		default:
			sumBytes(s, s.narrow, b, sums)
		}
		finishSums(n, sums, channels, f, c)
		own.Release()
	case s.form == apart() && n == 1:
		vectorResults(&s.pieceSets, s.narrow, b.Data, channels, f, c)
	case s.form == apart():
		apartResults(&s.pieceSets, s.narrow, n, b, channels, f, c)
	case s.form == shared():
		sharedResults(&s.pieceSets, s.narrow, n, b, channels, f, c)
	default:
		singleResults(&s.pieceSets, s.narrow, n, b, channels, f, c)
	}
	if f.Output.Activation.IsCurve() {
		bendRows(f.Output.Activation, s.Height, n, any(c).(operand.Rows[float32]))
	}
}

func sumBytes[I index](s *stripe[int8], cols []I, b operand.Rows[uint8], c operand.Rows[int32]) {
	switch s.form {
	case apart():
		apartSums(&s.pieceSets, cols, c.Stride, b, c)
	case shared():
		sharedSums(&s.pieceSets, cols, c.Stride, b, c)
	default:
		singleSums(&s.pieceSets, cols, c.Stride, b, c)
	}
}
