package gemm

import (
	"sync"

	"github.com/quern/quern/internal/driver/jit"
	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/library/quant"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
)

// This file brings the inputs of an [Int8Layer] into the form that its kernels read.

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
	return signed && !usesWinograd()
}

// paddedInputs returns how many elements of each row of inputs the kernels read.
func (l *Int8Layer) paddedInputs() int { return l.weights.full.Depth * quant.Group }

// padded returns borrowed memory as rows of inputs.
func padded[A Byte](l *Int8Layer, s exec.Scratch[A]) operand.Rows[A] {
	return operand.Rows[A]{Data: s.Data, Stride: l.paddedInputs()}
}

func quantizeAndMultiply[A Byte](l *Int8Layer, c operand.Rows[float32], a *Matrix[float32]) {
	rows, bytes := exec.Borrow[quant.Row](a.Rows), exec.Borrow[A](a.Rows*l.paddedInputs())
	defer rows.Release()
	defer bytes.Release()
	quant.QuantizeByRange(l.k, a.rows(), rows.Data, padded(l, bytes))
	multiplyRows(l, c, quant.Output{Activation: l.activation}, rows.Data, padded(l, bytes))
}

func multiplyBytes[A Byte, C quant.Result](l *Int8Layer, c *Matrix[C], o quant.Output, a *Matrix[A], q Quantization[A]) {
	overlap := checkProduct(c, a, l.k, l.n)
	if q.mustCheck("a"); c.Rows == 0 {
		return
	}
	s := exec.Borrow[quant.Row](a.Rows)
	defer s.Release()
	rows := s.Data
	for i := range rows {
		rows[i] = quant.Row{Scale: q.Scale, Zero: int32(q.Zero)}
	}
	switch signed := quant.Lowest[A]() < 0; {
	case prefersSigned(signed) != signed && signed:
		multiplyRecoded[uint8](l, c.rows(), o, rows, a)
	case prefersSigned(signed) != signed:
		multiplyRecoded[int8](l, c.rows(), o, rows, a)
	case overlap || l.paddedInputs() != l.k:
		own := copied(a, l.paddedInputs())
		defer own.Release()
		multiplyRows(l, c.rows(), o, rows, padded(l, own))
	default:
		multiplyRows(l, c.rows(), o, rows, a.rows())
	}
}

// multiplyRecoded multiplies a copy of a in another type. Its values move into that
// type's range, and the rows' zero points move with them.
func multiplyRecoded[B, A Byte, C quant.Result](l *Int8Layer, c operand.Rows[C], o quant.Output, rows []quant.Row, a *Matrix[A]) {
	own := exec.Borrow[B](a.Rows * l.paddedInputs())
	defer own.Release()
	b := padded(l, own)
	recode(a.Rows, l.k, a.rows(), b)
	for i := range rows {
		rows[i].Zero += quant.Lowest[B]() - quant.Lowest[A]()
	}
	multiplyRows(l, c, o, rows, b)
}

// multiplyRows takes padded inputs. What pads them does not matter, as it meets weights of 0.
func multiplyRows[A Byte, C quant.Result](l *Int8Layer, c operand.Rows[C], o quant.Output, rows []quant.Row, a operand.Rows[A]) {
	if !l.symmetric {
		sumRows(l.k, a, rows)
	}
	if usesWinograd() {
		multiplyByWinograd(l, c, o, rows, a)
	} else {
		multiplyPanels(l, c, o, rows, a)
	}
}

func multiplyPanels[A Byte | halves16, C quant.Result](l *Int8Layer, c operand.Rows[C], o quant.Output, rows []quant.Row, a operand.Rows[A]) {
	w := &l.weights
	if w.full.Count > 0 {
		byteProduct(rows, a, w.full, &l.columns, o, c)
	}
	if w.edge.Width > 0 {
		byteProductEdge(rows, a, w.edge, &l.edgeColumns, o, c.From(w.split))
	}
}
