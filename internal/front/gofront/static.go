package gofront

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/quern/quern/ir"
)

// Function values and interfaces exist only while a kernel is lowered. A marker stands
// for each in the IR, and travels through variables and fields like any pointer. Where one
// is called, the function is not whole yet, so the front end guesses which marker it has
// there. Afterwards it checks the guesses, and that no marker is left.

// A static value is what a marker stands for.
type static struct {
	// call builds a call of a function value.
	call func(args []value) []value
	// held is what an interface holds.
	held value
	// convert is the function behind a colour model.
	convert *types.Func
}

// A guess is that a value will turn out to be another.
type guess struct {
	value, is *ir.Value
	refusal   *Error
}

// marker returns a value of a function or interface type that stands for s.
func (l *lowerer) marker(t types.Type, s static) value {
	m := l.b.GEP(ir.I8, ir.Zero(ir.Ptr), i64(emptyAddress))
	l.statics[m] = s
	l.marked = append(l.marked, guess{value: m, refusal: l.refuse("keeps a function or an interface in memory")})
	return value{t, slices.Repeat([]*ir.Value{m}, l.countParts(t))}
}

// likely returns the value that v is if no variable on its way is set again.
func (l *lowerer) likely(v *ir.Value) *ir.Value {
	is := v
	for l.lastSet[is] != nil {
		is = l.lastSet[is]
	}
	return is
}

// staticOf returns what a function or interface value stands for, if that is known.
func (l *lowerer) staticOf(v value) (static, bool) {
	is := l.likely(v.scalar())
	s, ok := l.statics[is]
	if ok {
		l.guesses = append(l.guesses, guess{v.scalar(), is, l.refuse("calls a function that varies while the loop runs")})
	}
	return s, ok
}

// checkGuesses runs once the needless phis are known.
func (l *lowerer) checkGuesses(replaced map[*ir.Value]*ir.Value, isReachable func(*ir.Block) bool) {
	for _, g := range l.guesses {
		v := g.value
		for replaced[v] != nil {
			v = replaced[v]
		}
		if v != g.is && isReachable(g.value.Block) {
			panic(g.refusal)
		}
	}
}

// checkMarkersAreGone refuses a function that does more with a marker than compare it with nil.
func (l *lowerer) checkMarkersAreGone() {
	carried := map[*ir.Value]*Error{}
	for _, m := range l.marked {
		carried[m.value] = m.refusal
	}
	for known := 0; known < len(carried); {
		known = len(carried)
		for v := range l.f.Instructions {
			for _, arg := range v.Args {
				switch refusal := carried[arg]; {
				case refusal == nil, v.Op == ir.OpICmp:
				case v.Op == ir.OpPhi:
					carried[v] = refusal
				default:
					panic(refusal)
				}
			}
		}
	}
}

// box converts v to an interface.
func (l *lowerer) box(v value, t types.Type) value {
	if l.isInterface(v.typ) {
		if _, ok := l.statics[l.likely(v.scalar())]; ok {
			return value{t, v.parts}
		}
	} else if l.staticInterfaces && !types.Identical(t, errorType) {
		l.boxed = true
		return l.marker(t, static{held: l.snapshot(v)})
	}
	return l.receive(t, l.send(v))
}

// noteBoxes keeps the contents of the interfaces that a helper returns, so that several
// return statements can give one marker.
func (l *lowerer) noteBoxes(results []value) {
	boxes := l.frame.returning().boxes
	for i, v := range results {
		box, seen := boxes[i]
		if !l.isInterface(v.typ) || seen && box.typ == nil {
			continue
		}
		s, _ := l.staticOf(v)
		if t := s.held.typ; t == nil || l.hasArray(t) || l.isLarge(t) || seen && !types.Identical(t, box.typ) {
			boxes[i] = place{}
		} else if seen {
			l.store(box, s.held)
		} else {
			boxes[i] = l.hold(s.held)
		}
	}
}

// assertionHolds returns the outcome of "if _, ok := x.(T); ok", whose assertion has been evaluated.
func (l *lowerer) assertionHolds(s *ast.IfStmt) (outcome, known bool) {
	assign, _ := s.Init.(*ast.AssignStmt)
	name, _ := s.Cond.(*ast.Ident)
	if assign == nil || name == nil {
		return false, false
	}
	if _, ok := assign.Rhs[0].(*ast.TypeAssertExpr); !ok {
		return false, false
	}
	ok := l.expr(name).scalar()
	return ok.IsConst() && ok.Bits != 0, ok.IsConst()
}

// unbox returns what an interface holds.
func (l *lowerer) unbox(v value) value {
	if s, ok := l.staticOf(v); ok {
		if s.convert != nil {
			panic(l.refuse("asks for a type at run time"))
		}
		return s.held
	}
	return l.assumeType(v)
}

// holdsType reports whether what an interface is known to hold is of type t, or implements it.
func (l *lowerer) holdsType(held value, t types.Type) bool {
	have, want := l.instance.applyAll(held.typ), l.instance.applyAll(t)
	// A term such as ~float32 stands for many types, and new methods would go unnoticed.
	if l.isInterface(t) || l.kernel.hasTilde() && (hasTypeParams(held.typ) || hasTypeParams(t)) {
		panic(l.refuse("asks for a type at run time"))
	}
	return types.Identical(have, want)
}

// assertion evaluates x.(T), with ok if it is wanted.
func (l *lowerer) assertion(e *ast.TypeAssertExpr, wantsOK bool) []value {
	l.visit(e)
	t, held := l.typeOf(e.Type), l.unbox(l.expr(e.X))
	ok := l.holdsType(held, t)
	if !ok && !wantsOK {
		panic(l.refuseAt(e, "asks for a type at run time"))
	}
	if !ok {
		held = l.zero(t)
	}
	return []value{{t, held.parts}, scalarValue(types.Typ[types.Bool], ir.ConstBool(ok))}
}

// funcValue evaluates the name of a function, a method value or a method expression.
func (l *lowerer) funcValue(e ast.Expr) value {
	return l.marker(l.typeOf(e), static{call: l.bind(e, true)})
}

// namedFunc returns the declared function or method that e names, or nil.
func namedFunc(info *types.Info, e ast.Expr) *types.Func {
	name, _ := calledName(e)
	fn, _ := info.Uses[name].(*types.Func)
	return fn
}

// calledName returns the name that e is, apart from any type arguments, and the selector that ends in it.
func calledName(e ast.Expr) (*ast.Ident, *ast.SelectorExpr) {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return calledName(e.X)
	case *ast.IndexListExpr:
		return calledName(e.X)
	case *ast.SelectorExpr:
		return e.Sel, e
	case *ast.Ident:
		return e, nil
	}
	return nil, nil
}

// closure evaluates a function literal, which shares the variables of a frame.
func (l *lowerer) closure(e *ast.FuncLit, around *frame) value {
	return l.marker(around.typeArgs.apply(around.fn.info.TypeOf(e)), static{call: func(args []value) []value {
		return l.inline(around.inner(e), args)
	}})
}

// callValue builds a call of a function value.
func (l *lowerer) callValue(f value, args []value) []value {
	if s, ok := l.staticOf(f); ok {
		return s.call(args)
	}
	return l.assumeFunc(f)(args)
}
