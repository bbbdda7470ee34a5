package gofront

import (
	"go/types"

	"github.com/quern/quern/ir"
)

// orderOfStrings returns a number with the sign of the difference of two strings:
// that of their first unequal bytes, or else of their lengths.
func (l *lowerer) orderOfStrings(x, y value) *ir.Value {
	a, b := l.sequenceIn(x), l.sequenceIn(y)
	common := l.b.Op(ir.OpSMin, a.length, b.length)
	index, order := newRegister("i", ir.I64), newRegister("order", ir.I64)
	l.set(index, i64(0))
	l.set(order, l.b.Sub(a.length, b.length))
	header, body, differ, next, after := l.b.NewBlock("loop"), l.b.NewBlock("body"), l.b.NewBlock("differ"), l.b.NewBlock("next"), l.b.NewBlock("done")

	l.jump(header, header)
	i := l.get(index)
	l.b.CondBr(l.b.ICmp(ir.SLT, i, common), body, after)

	l.b.SetBlock(body)
	byteOf := func(s sequence) *ir.Value { return l.resize(l.load(l.at(s, i)).scalar(), ir.I64, false) }
	difference := l.b.Sub(byteOf(a), byteOf(b))
	l.b.CondBr(l.b.ICmp(ir.NE, difference, i64(0)), differ, next)

	l.b.SetBlock(differ)
	l.set(order, difference)
	l.jump(after, next)

	l.set(index, l.b.Add(i, i64(1)))
	l.jump(header, after)
	return l.get(order)
}

// extremeOfStrings evaluates min or max, whose operand wins if it compares with the
// best so far by the predicate.
func (l *lowerer) extremeOfStrings(t types.Type, wins ir.Predicate, all []value) value {
	best := all[0]
	for _, v := range all[1:] {
		better := l.b.ICmp(wins, l.orderOfStrings(v, best), i64(0))
		best = value{t, []*ir.Value{l.b.Select(better, v.parts[0], best.parts[0]), l.b.Select(better, v.parts[1], best.parts[1])}}
	}
	return best
}
