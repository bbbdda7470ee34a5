package sparse

import (
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/runtime/exec"
)

// Prepared is a float matrix laid out for products.
type Prepared[T Float] struct {
	layout layout[T]
	// reuses says that products read each row of the dense operand often enough to repay a copy.
	reuses bool
}

// packUses is how many reads of a row that takes.
const packUses = 8

// Prepare lays m out for products. The result does not refer to m.
func Prepare[T Float](m *Matrix[T]) *Prepared[T] {
	l := newLayout(m, nil)
	return &Prepared[T]{layout: l, reuses: l.terms/max(l.cols, 1) >= packUses && l.terms >= 2*l.rows}
}

// Dims returns the numbers of rows and columns.
func (p *Prepared[T]) Dims() (rows, cols int) { return p.layout.rows, p.layout.cols }

// Bytes returns how much memory p holds.
func (p *Prepared[T]) Bytes() int { return p.layout.bytes() }

// MultiplyVector sets y to p·x. The vectors may overlap.
func (p *Prepared[T]) MultiplyVector(y, x []T) {
	if l := &p.layout; len(l.stripes) == 1 && len(y) == l.rows && len(x) == l.cols && l.terms > 0 && !operand.Overlap(y, x) {
		sumVector(&l.stripes[0], x, y)
		return
	}
	p.Multiply(column(y), column(x))
}

func column[T Float](x []T) gemm.Matrix[T] {
	return gemm.Matrix[T]{Rows: len(x), Cols: 1, Stride: 1, Data: x}
}

// Multiply sets c to p·b. The matrices may overlap.
func (p *Prepared[T]) Multiply(c, b gemm.Matrix[T]) {
	l, n := &p.layout, c.Cols
	overlap := checkProduct(&c, &b, l.rows, l.cols)
	switch {
	case l.rows == 0 || n == 0:
	case l.terms == 0:
		for i := range c.Rows {
			clear(c.Data[i*c.Stride:][:n])
		}
	case overlap:
		own, copied := copyOf(b)
		p.Multiply(c, copied)
		own.Release()
	case len(l.stripes) == 1 && !p.reuses && n < l.threadCols:
		sumFloats(&l.stripes[0], n, rowsOf(&b), rowsOf(&c))
	default:
		call := floatCall[T]{l, rowsOf(&c), rowsOf(&b), p.reuses && gainsByCopy(rowsOf(&b))}
		if threads := l.threads(n); threads > 1 {
			s := l.split(n, threads, call.packs)
			exec.Split(floatTasks[T]{call, s}, s.tasks(), 1, s.tasks())
		} else {
			call.do(task{0, n, 0, len(l.stripes)})
		}
	}
}

// gainsByCopy reports whether a copy of b is faster to read. Its rows would start on
// cache lines, and spread over the cache.
func gainsByCopy[T Float](b operand.Rows[T]) bool {
	rowBytes := b.Stride * sizeOf[T]()
	return rowBytes > lineBytes/2 && (rowBytes > panelBytes || rowBytes%lineBytes != 0 || exec.AddressOf(b.Data)%lineBytes != 0)
}

// A floatCall is one product.
type floatCall[T Float] struct {
	layout *layout[T]
	c, b   operand.Rows[T]
	packs  bool
}

// floatTasks is a product for threads.
type floatTasks[T Float] struct {
	floatCall[T]
	split split
}

// Do implements [exec.Range].
func (t floatTasks[T]) Do(from, to int) {
	for i := from; i < to; i++ {
		t.do(t.split.task(i))
	}
}

func (call *floatCall[T]) do(t task) {
	l := call.layout
	if !call.packs {
		call.sum(t, call.b.From(t.firstCol))
		return
	}
	own := exec.Borrow[T](l.cols * padded(min(t.width, l.panel), sizeOf[T]()))
	for end := t.firstCol + t.width; t.firstCol < end; t.firstCol += l.panel {
		t.width = min(end-t.firstCol, l.panel)
		panel := operand.Rows[T]{Data: own.Data, Stride: padded(t.width, sizeOf[T]())}
		copyRows(l.cols, t.width, call.b.From(t.firstCol), panel)
		call.sum(t, panel)
	}
	own.Release()
}

// sum does a task whose columns of the dense operand are those of b.
func (call *floatCall[T]) sum(t task, b operand.Rows[T]) {
	for i := t.firstStripe; i < t.endStripe; i++ {
		s := &call.layout.stripes[i]
		sumFloats(s, t.width, b, call.c.From(s.first*call.c.Stride+t.firstCol))
	}
}

func sumFloats[T Float](s *stripe[T], n int, b, c operand.Rows[T]) {
	switch {
	case b.Stride == 1 && c.Stride == 1:
		sumVector(s, b.Data, c.Data)
	case s.wide != nil:
		floatsOfForm(s, s.wide, n, b, c)
	default:
		floatsOfForm(s, s.narrow, n, b, c)
	}
}

func floatsOfForm[T Float, I index](s *stripe[T], cols []I, n int, b, c operand.Rows[T]) {
	switch s.form {
	case apart():
		apartFloats(&s.pieceSets, cols, n, b, c)
	case shared():
		sharedFloats(&s.pieceSets, cols, n, b, c)
	default:
		singleFloats(&s.pieceSets, cols, n, b, c)
	}
}

func sumVector[T Float](s *stripe[T], x, y []T) {
	if s.wide != nil {
		vectorOfForm(s, s.wide, x, y)
	} else {
		vectorOfForm(s, s.narrow, x, y)
	}
}

func vectorOfForm[T Float, I index](s *stripe[T], cols []I, x, y []T) {
	switch s.form {
	case apart():
		apartVector(&s.pieceSets, cols, x, y)
	case shared():
		sharedVector(&s.pieceSets, cols, x, y)
	default:
		singleFloats(&s.pieceSets, cols, 1, operand.Rows[T]{Data: x, Stride: 1}, operand.Rows[T]{Data: y, Stride: 1})
	}
}
