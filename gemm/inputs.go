package gemm

import (
	"sync"

	"github.com/quern/quern/internal/driver/jit"
	"github.com/quern/quern/internal/library/layer"
	"github.com/quern/quern/internal/runtime/memory"
	"github.com/quern/quern/internal/runtime/target"
)

// This file brings the inputs of an [Int8Layer] into the form that its kernels read.

// A scratch is the memory that a product of bytes borrows.
type scratch struct {
	rows       []layer.Row
	intervals  []layer.Interval
	quantizers []layer.Quantizer
	unsigned   []uint8
	signed     []int8
	results    []float32
}

var scratches sync.Pool

func bytesOf[A Byte](s *scratch) *[]A {
	if buffer, ok := any(&s.signed).(*[]A); ok {
		return buffer
	}
	return any(&s.unsigned).(*[]A)
}

var hostCPU = sync.OnceValue(func() *target.CPU {
	cpu, _ := jit.Host()
	return cpu
})

// prefersSigned reports whether inputs that are signed, or are not, are best
// multiplied as int8: some CPUs have a dot instruction for one kind only.
func prefersSigned(signed bool) bool {
	if cpu := hostCPU(); cpu.Has(target.Dot4) != cpu.Has(target.Dot4S) {
		return cpu.Has(target.Dot4S)
	}
	return signed
}

// paddedInputs returns how many elements of each row of inputs the kernels read.
func (l *Int8Layer) paddedInputs() int { return l.weights.full.Depth * layer.Group }

func paddedRows[A Byte](l *Int8Layer, m int, s *scratch) layer.Rows[A] {
	return layer.Rows[A]{Data: reuse(bytesOf[A](s), m*l.paddedInputs()), Stride: l.paddedInputs()}
}

func quantizeAndMultiply[A Byte](l *Int8Layer, c layer.Rows[float32], a *Matrix[float32], s *scratch) {
	rows, intervals, quantizers := reuse(&s.rows, a.Rows), reuse(&s.intervals, a.Rows), reuse(&s.quantizers, a.Rows)
	layer.Intervals(l.k, a.rows(), intervals)
	for i, in := range intervals {
		q := covering[A](in)
		rows[i], quantizers[i] = layer.Row{Scale: q.Scale, Zero: int32(q.Zero)}, q.quantizer()
	}
	bytes := paddedRows[A](l, a.Rows, s)
	layer.QuantizeRows(l.k, a.rows(), quantizers, bytes)
	multiplyRows(l, c, layer.Output{Activation: l.activation}, rows, bytes)
}

func multiplyBytes[A Byte, C layer.Result](l *Int8Layer, c *Matrix[C], o layer.Output, a *Matrix[A], q Quantization[A]) {
	overlap := checkProduct(c, a, l.k, l.n)
	if q.mustCheck("a"); c.Rows == 0 {
		return
	}
	s := memory.Take[scratch](&scratches)
	defer scratches.Put(s)
	rows := reuse(&s.rows, a.Rows)
	for i := range rows {
		rows[i] = layer.Row{Scale: q.Scale, Zero: int32(q.Zero)}
	}
	switch signed := layer.Lowest[A]() < 0; {
	case prefersSigned(signed) != signed && signed:
		multiplyRecoded[uint8](l, c.rows(), o, rows, a, s)
	case prefersSigned(signed) != signed:
		multiplyRecoded[int8](l, c.rows(), o, rows, a, s)
	case overlap || l.paddedInputs() != l.k:
		multiplyRows(l, c.rows(), o, rows, copied(bytesOf[A](s), a, l.paddedInputs()))
	default:
		multiplyRows(l, c.rows(), o, rows, a.rows())
	}
}

// multiplyRecoded multiplies a copy of a in another type. Its values move into that
// type's range, and the rows' zero points move with them.
func multiplyRecoded[B, A Byte, C layer.Result](l *Int8Layer, c layer.Rows[C], o layer.Output, rows []layer.Row, a *Matrix[A], s *scratch) {
	b := paddedRows[B](l, a.Rows, s)
	layer.Recode(a.Rows, l.k, a.rows(), b)
	for i := range rows {
		rows[i].Zero += layer.Lowest[B]() - layer.Lowest[A]()
	}
	multiplyRows(l, c, o, rows, b)
}

// multiplyRows takes padded inputs. What pads them does not matter, as it meets weights of 0.
func multiplyRows[A Byte, C layer.Result](l *Int8Layer, c layer.Rows[C], o layer.Output, rows []layer.Row, a layer.Rows[A]) {
	if !l.symmetric {
		layer.SumRows(l.k, a, rows)
	}
	w := &l.weights
	if w.full.Count > 0 {
		layer.Bytes(rows, a, w.full, &l.columns, o, c)
	}
	if w.edge.Width() > 0 {
		layer.BytesEdge(rows, a, w.edge, &l.edgeColumns, o, c.From(w.split))
	}
}
