package gofront

import (
	"go/ast"
	"go/types"

	"github.com/quern/quern/ir"
)

// A frame is the kernel, or one inlined run of a helper, a closure or an iterator's loop body.
type frame struct {
	// fn is the declared function that holds code.
	fn   *function
	code ast.Node
	// around is the frame whose variables a closure or a loop body shares.
	around, caller *frame
	typeArgs       substitution
	options        Options
	// library says that fn belongs to another package, and standard to the standard library.
	library, standard bool
	at                ast.Node // what is being lowered

	args      []value
	variables map[*types.Var]place
	addressed map[*types.Var]bool
	results   []place
	// boxes holds, for a result that is an interface, its contents while all returns agree on their type.
	boxes     map[int]place
	exit      *ir.Block
	iteration *iteration // if code is a range over a function
	targets   []target
	labels    map[string]*ir.Block
	// early holds the values of the expressions that [lowerer.callsFirst] evaluated.
	early map[ast.Expr][]value
}

func (f *frame) isLibrary() bool { return f != nil && f.library }

func (l *lowerer) newFrame(fn *function, typeArgs substitution, options Options) *frame {
	library := fn.object.Pkg() != l.kernel.Func.Pkg()
	outer := frame{
		fn: fn, typeArgs: typeArgs, options: options, addressed: addressedVariables(fn.info, fn.decl),
		library: library, standard: library && l.kernel.program.isStandard(fn.object.Pkg()),
	}
	f := outer.inner(fn.decl)
	f.around = nil
	return f
}

// inner returns a frame for code inside f's.
func (f *frame) inner(code ast.Node) *frame {
	return &frame{
		fn: f.fn, code: code, at: code, around: f, typeArgs: f.typeArgs, options: f.options,
		library: f.library, standard: f.standard, addressed: f.addressed,
		variables: map[*types.Var]place{}, labels: map[string]*ir.Block{}, early: map[ast.Expr][]value{},
	}
}

// maxReentries limits how often a function is inlined inside itself by way of closures,
// as when one iterator serves two nested loops.
const maxReentries = 6

// enter builds code in another frame.
func (l *lowerer) enter(f *frame, build func()) {
	entries, byClosure := 0, false
	for outer := l.frame; outer != nil; outer = outer.caller {
		if outer.code == f.code || outer == l.root && f.code == outer.fn.decl {
			if entries++; !byClosure || entries > maxReentries {
				panic(l.refuse("is recursive"))
			}
		}
		byClosure = byClosure || outer.around != nil
	}
	at := l.b.Pos
	f.caller, l.frame = l.frame, f
	build()
	l.frame, l.b.Pos = f.caller, at
}

// inline builds a call of a frame's function.
func (l *lowerer) inline(f *frame, args []value) (results []value) {
	l.enter(f, func() { results = l.body(args) })
	return results
}

// body builds the current frame's function and returns its results. An argument
// without a type is one that it never uses.
func (l *lowerer) body(args []value) []value {
	f := l.frame
	f.args, f.exit, f.boxes = args, l.b.NewBlock("return"), map[int]place{}
	l.record(f.code)
	signature, statements := f.fn.object.Signature(), f.fn.decl.Body
	if literal, ok := f.code.(*ast.FuncLit); ok {
		signature, statements = f.fn.info.TypeOf(literal).(*types.Signature), literal.Body
	}
	for i, param := range parameters(signature) {
		if args[i].typ != nil {
			l.declare(param, args[i])
		}
	}
	for result := range signature.Results().Variables() {
		p := l.newPlace(f.typeArgs.apply(result.Type()), result.Name(), f.addressed[result])
		l.store(p, l.zero(p.typ))
		if result.Name() != "" || f == l.root {
			f.boxes[len(f.results)] = place{}
		}
		f.variables[result], f.results = p, append(f.results, p)
	}
	l.stmts(statements.List)
	l.jump(f.exit, f.exit)
	return l.results()
}

func (l *lowerer) results() []value {
	results := make([]value, len(l.frame.results))
	for i, p := range l.frame.results {
		if results[i] = l.load(p); l.frame.boxes[i].typ != nil {
			results[i] = l.marker(p.typ, static{held: l.load(l.frame.boxes[i])})
		}
	}
	return results
}

// returnsFromRegion reports whether a return statement here would leave the kernel's region.
func (l *lowerer) returnsFromRegion() bool {
	return l.frame.returning() == l.root && l.kernel.region != nil
}

// returning returns the frame that a return statement in f leaves.
func (f *frame) returning() *frame {
	for f.iteration != nil {
		f = f.around
	}
	return f
}

// leaveFunction returns, with the results as they are.
func (l *lowerer) leaveFunction() {
	if l.frame.iteration != nil {
		l.afterIterator(l.leaveFunction)
		return
	}
	l.leave(l.frame.exit)
}
