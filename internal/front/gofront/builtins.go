package gofront

import (
	"go/ast"
	"go/types"

	"github.com/quern/quern/ir"
)

var extremes = map[string]operator{
	"min": {ir.OpSMin, ir.OpUMin, ir.OpMinimum},
	"max": {ir.OpSMax, ir.OpUMax, ir.OpMaximum},
}

// builtin evaluates a call of a built-in function.
func (l *lowerer) builtin(name string, call *ast.CallExpr) []value {
	if name == "panic" {
		l.panicWith(call.Args[0])
		return nil
	}
	l.callsFirst(call.Args...)
	t := l.typeOf(call)
	args := func() []value { return l.values(call.Args, make([]types.Type, l.countValues(call.Args))) }
	single := func(parts ...*ir.Value) []value { return []value{{t, parts}} }
	switch name {
	case "len", "cap":
		return single(l.extent(name, call.Args[0]))
	case "min", "max":
		if l.is(t, types.IsString) {
			return []value{l.extremeOfStrings(t, map[string]ir.Predicate{"min": ir.SLT, "max": ir.SGT}[name], args())}
		}
		all := args()
		best := all[0].scalar()
		for _, v := range all[1:] {
			best = l.b.Op(l.opFor(extremes[name], t), best, v.scalar())
		}
		return single(best)
	case "real":
		return single(args()[0].parts[0])
	case "imag":
		return single(args()[0].parts[1])
	case "complex":
		parts := args()
		return single(parts[0].scalar(), parts[1].scalar())
	case "make":
		return []value{l.makeSlice(t, call.Args[1:])}
	case "new":
		if l.frame.fn.info.Types[call.Args[0]].IsType() {
			return single(l.allocateZeroed(l.elemOf(t), nil))
		}
		return []value{l.pointerTo(l.expr(call.Args[0]))}
	case "append":
		if len(call.Args) == l.countValues(call.Args) {
			return []value{l.appended(call)}
		}
	case "copy":
		both := args()
		to, from := l.sequenceIn(both[0]), l.sequenceIn(both[1])
		n := l.b.Op(ir.OpSMin, to.length, from.length)
		l.copyElements(to.elem, to.first.address, from.first.address, n)
		return single(n)
	case "clear":
		s := l.sequenceOf(call.Args[0])
		l.clearElements(s.elem, s.first.address, s.length)
		return nil
	}
	if types.Universe.Lookup(name) == nil {
		panic(l.refuse(noUnsafe))
	}
	panic(l.refuse("calls %s", name))
}

// extent evaluates len(e) or cap(e).
func (l *lowerer) extent(name string, e ast.Expr) *ir.Value {
	switch l.under(l.typeOf(e)).(type) {
	case *types.Array, *types.Pointer:
		return l.arrayLength(e)
	case *types.Chan:
		panic(l.refuse(noChannels))
	}
	if name == "cap" {
		return l.sequenceOf(e).limit
	}
	return l.sequenceOf(e).length
}
