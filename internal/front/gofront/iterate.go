package gofront

import (
	"go/ast"
	"go/types"

	"github.com/quern/quern/ir"
)

// An iteration is a range over a function. The loop's body is inlined where the iterator
// yields. A jump out of it has to wait until the iterator has returned.
type iteration struct {
	// state is 0 while the loop runs, and then one more than the index of a jump.
	state *register
	jumps []func()
}

func (l *lowerer) rangeOverFunc(s *ast.RangeStmt, label string) {
	around, it := l.frame, &iteration{state: newRegister("state", ir.I64)}
	iterator := l.expr(s.X)
	l.set(it.state, i64(0))
	yieldType := l.under(iterator.typ).(*types.Signature).Params().At(0).Type()
	l.callValue(iterator, []value{l.marker(yieldType, static{call: func(args []value) []value {
		return []value{scalarValue(types.Typ[types.Bool], l.yield(s, label, around, it, args))}
	}})})
	l.visit(s)
	for i, jump := range it.jumps {
		taken, next := l.b.NewBlock("jump"), l.b.NewBlock("")
		l.b.CondBr(l.b.ICmp(ir.EQ, l.get(it.state), i64(int64(i+1))), taken, next)
		l.b.SetBlock(taken)
		jump()
		l.jump(next, next)
	}
}

// yield builds one run of the loop's body, and returns whether the loop goes on.
func (l *lowerer) yield(s *ast.RangeStmt, label string, around *frame, it *iteration, args []value) *ir.Value {
	f := around.inner(s)
	f.results, f.iteration, f.exit = around.results, it, l.b.NewBlock("yielded")
	l.enter(f, func() {
		l.visit(s)
		ended, body, broken := l.b.NewBlock("ended"), l.b.NewBlock("body"), l.b.NewBlock("break")
		l.b.CondBr(l.b.ICmp(ir.EQ, l.get(it.state), i64(0)), body, ended)
		l.b.SetBlock(ended)
		l.exitWith(Exit{Statement: l.twinFunc("ContinueIteration") + "()"})
		l.jump(body, broken)
		l.afterIterator(func() {})
		l.jump(body, body)
		l.within(target{label: label, after: broken, next: f.exit}, func() {
			l.assignRange(s, args)
			l.stmts(s.Body.List)
		})
		l.jump(f.exit, f.exit)
	})
	return l.b.ICmp(ir.EQ, l.get(it.state), i64(0))
}

// afterIterator ends the current iteration's loop, and has a jump made once its iterator has returned.
func (l *lowerer) afterIterator(jump func()) {
	it := l.frame.iteration
	it.jumps = append(it.jumps, jump)
	l.set(it.state, i64(int64(len(it.jumps))))
	l.leave(l.frame.exit)
}
