// Package lift recovers a loop nest's tree from the control-flow graph.
package lift

import (
	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// maxSteps bounds the instructions lifted for one nest, which keeps the
// dependence tests, that compare pairs of them, quick.
const maxSteps = 2000

// A Tree is a loop of the source in the optimizer's form.
type Tree struct {
	Nest *nest.Nest
	Body []nest.Stmt
	// Results gives, once Body has run, the loop's values that are used after it.
	Results []Result

	lifter *lifter
}

// A Result pairs a value of the source with its equal in the tree.
type Result struct {
	Source *ir.Value
	Value  *nest.Expr
}

type lifter struct {
	n      *nest.Nest
	forest *cfg.Forest
	root   *cfg.Loop
	given  *Case
	flow   *flow
	out    []nest.Stmt
	steps  int
	pos    ir.Pos

	values map[*ir.Value]*nest.Expr
	forms  map[*nest.Expr]form
	// needs holds what must be assumed wherever an expression is used.
	needs    map[*nest.Expr][]nest.Assume
	loaded   map[*nest.Var]*nest.Access
	sources  map[*ir.Value]*nest.Array // by load
	joins    map[*ir.Value]*nest.Var
	after    map[*ir.Block]*ir.Block
	carried  map[*cfg.Loop][]carried
	endings  map[*cfg.Loop]*ending
	arrays   map[arrayKey]*nest.Array
	stored   map[*ir.Value]bool // the pointers that stores start from
	uniforms map[*nest.Access]uniform
	loops    map[*cfg.Loop]*nest.Loop
	// offsets holds the variables that may be entries of small tables.
	offsets nest.Set
	// corrected holds the remainders that may be negative, as the source goes on to see to that.
	corrected map[*ir.Value]bool
	// seenOutside holds the pointers that are not temporaries; it is nil until asked.
	seenOutside map[*ir.Value]bool
	// entered holds the conditions under which the current statement runs.
	entered []*nest.Expr
	// peeled holds the headers of the loops whose first iteration is lifted by itself, and
	// decided the outcomes of the tests for those iterations in the current statement.
	peeled  []*ir.Block
	decided map[*nest.Expr]*nest.Expr
	// unsteady counts the conditions around the current statement that vary.
	unsteady int
}

// Loop lifts one case of root, whose header values usedAfter are needed once it has ended.
func Loop(forest *cfg.Forest, root *cfg.Loop, given *Case, usedAfter []*ir.Value) (*Tree, *nest.Obstacle) {
	return liftPeeled(forest, root, given, usedAfter, nil)
}

func liftPeeled(forest *cfg.Forest, root *cfg.Loop, given *Case, usedAfter []*ir.Value, peeled []*ir.Block) (tree *Tree, obstacle *nest.Obstacle) {
	l := &lifter{
		n: nest.New(), forest: forest, root: root, given: given, peeled: peeled, flow: newFlow(forest, root, given.Known),
		loops: map[*cfg.Loop]*nest.Loop{}, corrected: map[*ir.Value]bool{},
		values: map[*ir.Value]*nest.Expr{}, forms: map[*nest.Expr]form{}, needs: map[*nest.Expr][]nest.Assume{},
		loaded: map[*nest.Var]*nest.Access{}, joins: map[*ir.Value]*nest.Var{}, after: map[*ir.Block]*ir.Block{},
		arrays: map[arrayKey]*nest.Array{}, stored: map[*ir.Value]bool{}, sources: map[*ir.Value]*nest.Array{},
		carried: map[*cfg.Loop][]carried{}, endings: map[*cfg.Loop]*ending{}, uniforms: map[*nest.Access]uniform{},
	}
	defer nest.Catch(&obstacle)
	l.survey()
	if applies := l.n.Bool(true); given.Known != nil {
		for _, outcome := range given.Known {
			cond := l.n.Outside(outcome.Cond)
			if l.values[outcome.Cond] = l.n.Bool(outcome.Holds); !outcome.Holds {
				cond = l.n.Not(cond)
			}
			applies = l.n.And(applies, cond)
		}
		l.out = append(l.out, &nest.Bail{OK: applies, Quiet: true})
	}
	l.loop(root)
	if peeled == nil && (given.Hopeful || given.Period > 0) {
		if peeled = l.testedStarts(); peeled != nil {
			given.Hoped = true
			return liftPeeled(forest, root, given, usedAfter, peeled)
		}
	}
	l.following()
	tree = &Tree{Nest: l.n, lifter: l}
	for _, v := range usedAfter {
		tree.Results = append(tree.Results, Result{v, l.use(l.expr(v))})
	}
	tree.Body = l.out
	return tree, nil
}

//go:noinline
func (l *lifter) refuse(what string) { panic(&nest.Obstacle{Pos: l.pos, What: what}) }

// whatItDoes says, in the source's terms, what a loop with an op that has no place in a tree does.
func whatItDoes(op ir.Op) string {
	switch op {
	case ir.OpArgs:
		return "it goes back to Go, to append, to store a slice or pointer, or to run Go code"
	case ir.OpAlloca:
		return "it declares an array or struct that is too large for registers"
	case ir.OpRet, ir.OpUnreachable, ir.OpBr, ir.OpCondBr:
		return "it can return or panic from within an inner loop"
	case ir.OpCall, ir.OpOpaque, ir.OpOpaqueBr:
		return "it calls a function that is not inlined"
	case ir.OpPhi:
		return "it uses a value that an inner loop leaves behind"
	}
	return "it has the instruction " + op.String() + ", which only single iterations can run"
}

// collect returns the statements that lift adds.
//
//go:noinline
func (l *lifter) collect(lift func()) []nest.Stmt {
	outer := l.out
	l.out = nil
	lift()
	inner := l.out
	l.out = outer
	return inner
}

func (l *lifter) assign(v *nest.Var, value *nest.Expr) *nest.Expr {
	l.use(value)
	l.out = append(l.out, &nest.Assign{Var: v, Value: value})
	return l.n.Read(v)
}

// instruction lifts v if its place matters. Pure ones wait until they are used.
func (l *lifter) instruction(v *ir.Value) {
	l.pos = v.Pos
	if v.Flags.Has(ir.Volatile) {
		l.refuse("it touches volatile memory")
	}
	switch {
	case v.Op.IsPure(), v.Op == ir.OpPrefetch:
	case v.Op == ir.OpLoad:
		l.load(v)
	case v.Op == ir.OpStore:
		l.store(l.access(v.Args[1], v.Args[0].Type), l.expr(v.Args[0]))
	case v.Op == ir.OpMemSet, v.Op == ir.OpMemMove:
		l.bulk(v)
	case v.Op == ir.OpCheck:
		l.check(v, true)
	case v.Op.IsLanewise():
		if e := l.operation(v); e.Risky {
			temp := l.n.NewVar(v.Type)
			temp.Uniform = len(e.Uses) == 0 && l.unsteady == 0
			l.values[v] = l.assign(temp, e)
		}
	case v.Op == ir.OpScratch && l.unsteady == 0:
		l.scratch(v)
	case v.Op == ir.OpAlloc, v.Op == ir.OpScratch:
		l.refuse(allocates)
	case v.Op == ir.OpStorePointer, v.Op == ir.OpCallback:
		l.refuse(whatItDoes(ir.OpArgs))
	default:
		l.refuse(whatItDoes(v.Op))
	}
}

// expr returns v as an expression.
func (l *lifter) expr(v *ir.Value) *nest.Expr {
	if e := l.values[v]; e != nil {
		return e
	}
	l.needScalar(v.Type)
	if v.Op == ir.OpUndef || v.Op == ir.OpPoison {
		v = ir.Zero(v.Type)
	}
	if !l.root.Contains(v.Block) {
		return l.n.Outside(v)
	}
	e := l.operation(v)
	l.values[v] = e
	return e
}

func (l *lifter) needScalar(t *ir.Type) {
	if t = t.Scalar(); t.Bits == 0 || t.Bits != 1 && t.Bits != t.Size()*8 || t.Bits > 64 {
		l.refuse("it works on whole structs or arrays, or on integers of odd widths")
	}
}

// operation returns v's own operation on its lifted operands.
func (l *lifter) operation(v *ir.Value) *nest.Expr {
	if e := l.wrapped(v); e != nil {
		return e
	}
	switch {
	case v.Op == ir.OpSelect && len(l.flow.sources(v)) == 1:
		return l.expr(l.flow.sources(v)[0])
	case v.Op == ir.OpGEP && len(v.Args) == 2:
		size := l.n.Const(ir.I64, int64(v.Elem.Size()))
		return l.n.Op(ir.OpGEP, v.Type, l.expr(v.Args[0]), l.n.Op(ir.OpMul, ir.I64, l.expr(v.Args[1]), size))
	case v.Op == ir.OpFreeze:
		return l.expr(v.Args[0])
	case !v.Op.IsLanewise() && (v.Op < ir.OpExtractElement || v.Op > ir.OpAnyLane):
		l.refuse(whatItDoes(v.Op))
	}
	args := make([]*nest.Expr, len(v.Args))
	for i, arg := range v.Args {
		args[i] = l.expr(arg)
	}
	if v.Op == ir.OpICmp {
		if cond := l.condition(v.Pred, args[0], args[1]); cond != nil {
			return l.decide(cond)
		}
	}
	if v.Op == ir.OpXor && v.Type == ir.I1 && v.Args[1].IsInt(-1) {
		not := l.n.Not(args[0])
		l.require(not, l.needsOf(args[0]))
		return not
	}
	model := nest.Expr{Op: v.Op, Pred: v.Pred, Flags: v.Flags & ir.Fast, Type: v.Type}
	if v.Op == ir.OpShuffle {
		model.Shuffle = v
	}
	return l.n.Like(&model, args...)
}

func (l *lifter) require(e *nest.Expr, needs []nest.Assume) {
	if len(needs) > 0 && len(l.needs[e]) == 0 {
		l.needs[e] = needs
		return
	}
	for _, need := range needs {
		l.needs[e] = withNeed(l.needs[e], need)
	}
}

func (l *lifter) needsOf(e *nest.Expr) (needs []nest.Assume) {
	if len(l.needs) > 0 {
		l.n.Visitor(func(part *nest.Expr) bool {
			needs = append(needs, l.needs[part]...)
			return true
		})(e)
	}
	return needs
}

// use states here what e's meaning rests on.
func (l *lifter) use(e *nest.Expr) *nest.Expr {
	l.assume(l.needsOf(e)...)
	return e
}

func (l *lifter) assume(needs ...nest.Assume) {
	for _, need := range needs {
		if c, ok := need.Poly.Const(); !ok || c < 0 && !need.AnySign {
			l.out = append(l.out, &need)
		}
	}
}

// settle returns f's polynomial, having stated here what that rests on.
func (l *lifter) settle(f form) poly.Poly {
	l.assume(f.needs...)
	l.n.Hidden(func(e *nest.Expr) { l.use(e) }, f.poly)
	return f.poly
}
