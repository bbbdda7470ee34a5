package nest

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/ir"
)

// A Table is a load whose index is some bits of the data.
type Table struct {
	// First is the element at index zero.
	First *Access
	// Index is in the narrowest type that the source has for it.
	Index   *Expr
	Entries int // a power of two
}

// maxTableBytes is the most that look-ups hold in registers.
const maxTableBytes = 256

// Table reports whether a reads one small table in all iterations of l that run in step,
// which differ in the varying places. Unless a stands under a condition that
// differs between them too, all of the table exists: some data would reach its
// last entry, and the guard has passed without looking at the data.
func (n *Nest) Table(a *Access, varying Set) (t Table, ok bool) {
	at := slices.IndexFunc(a.Offset, func(term poly.Term) bool { return n.Uses(poly.Poly{term}).Meets(varying) })
	if !n.AnyData || at < 0 || a.Array.Rows || a.Type.IsVector() || a.Type.IsPointer() {
		return t, false
	}
	term := a.Offset[at]
	rest := a.Offset.Sub(poly.Poly{term})
	if t.Index = n.Unknown(term.Mono[0]).Expr; t.Index == nil || term.Mono[1] != 0 || term.Coef != a.Size() || n.Uses(rest).Meets(varying) {
		return t, false
	}
	most, ok := AllOnes(t.Index, func(load *Expr) bool { return load.Kind == KindLoad && load.Access.Uses.Meets(varying) })
	if !ok || most == 0 || most&(most+1) != 0 || most >= uint64(maxTableBytes/a.Size()) {
		return t, false
	}
	for t.Index.Is(ir.OpZExt) {
		t.Index = t.Index.Args[0]
	}
	t.First, t.Entries = n.Derive(a, nil, rest, a.Type), int(most)+1
	return t, true
}

// AllOnes returns what e is when all bits of its data are set, if it only moves, masks
// and joins those bits. No data give more, and data of zero give zero.
func AllOnes(e *Expr, isData func(*Expr) bool) (bits uint64, ok bool) {
	if !e.Type.IsInt() || e.Size > maxSplit {
		return 0, false
	}
	all := ^uint64(0) >> (64 - e.Type.Bits)
	if e.Kind != KindOp {
		return all, isData(e)
	}
	x, ok := AllOnes(e.Args[0], isData)
	last := e.Args[len(e.Args)-1]
	if _, isConst := last.Int(); isConst {
		switch c := last.Value.Bits; e.Op {
		case ir.OpAnd:
			return x & c, ok
		case ir.OpShl:
			return x << c & all, ok
		case ir.OpLShr:
			return x >> c, ok
		}
		return 0, false
	}
	switch e.Op {
	case ir.OpZExt, ir.OpTrunc:
		return x & all, ok
	case ir.OpOr:
		y, yOK := AllOnes(last, isData)
		return x | y, ok && yOK
	}
	return 0, false
}
