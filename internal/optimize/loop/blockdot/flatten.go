// Package blockdot compiles products of block-quantized matrices: sums over blocks, each
// of which multiplies a fixed number of small integers and scales the result.
//
// It knows no format. It unrolls one block, traces each factor to the bits of memory that
// it is made of, and collects the products by their scale. Each lane then serves one row
// of weights: four factors are unpacked at once into the bytes of a word, and a dot
// instruction multiplies them by four inputs that all lanes share. Integer sums wrap, so
// regrouping them is exact, and float operations keep their order.
package blockdot

import (
	"cmp"
	"maps"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// maxSteps bounds the assignments and iterations of one block.
const maxSteps = 4096

// A flattener runs statements on expressions in place of numbers.
type flattener struct {
	*nest.Nest
	// values holds what each variable that has been assigned now is.
	values map[*nest.Var]*nest.Expr
	// memory holds what has been stored, and stored the arrays that may be.
	memory map[place]piece
	stored nest.Set
	steps  int
	failed bool
}

// flatten returns what a loop's body makes of the variables that it carries, in terms of their
// values before it. The loops inside must have constant counts. Stores are left out, and so
// must have constant addresses, and come before any load of their array needs them.
func flatten(n *nest.Nest, body []nest.Stmt, carried []*nest.Var) (updates []*nest.Assign, ok bool) {
	f := &flattener{Nest: n, values: map[*nest.Var]*nest.Expr{}, memory: map[place]piece{}}
	for s := range nest.All[*nest.Store](body) {
		f.stored = f.stored.With(s.Access.Array.Place)
	}
	if !f.run(body) || f.failed {
		return nil, false
	}
	for _, v := range carried {
		if value := f.values[v]; value != nil {
			updates = append(updates, &nest.Assign{Var: v, Value: value})
		}
	}
	return updates, true
}

func (f *flattener) run(stmts []nest.Stmt) bool {
	for _, s := range stmts {
		if f.steps++; f.steps > maxSteps || f.failed {
			return false
		}
		switch s := s.(type) {
		case *nest.Assign:
			f.values[s.Var] = f.now(f.chooseTerms(s.Value, map[*nest.Expr]*nest.Expr{}))
		case *nest.Store:
			if !f.store(s.Access, f.now(s.Value)) {
				return false
			}
		case *nest.If:
			if !f.branch(s) {
				return false
			}
		case *nest.Loop:
			trips, exact := s.MaxTrips()
			if !exact || trips > maxSteps || len(s.Lo) > 1 || s.While != nil || f.Uses(s.Lo...).Meets(f.Vars()) {
				return false
			}
			for i := range trips {
				if !f.run(f.At(s.Counter, s.Lo[0].Plus(i)).Stmts(s.Body...)) {
					return false
				}
			}
		default:
			return false
		}
	}
	return true
}

// now returns e with the present values of variables and stored elements in it.
func (f *flattener) now(e *nest.Expr) *nest.Expr {
	replacer := f.NewReplacer()
	for v, value := range f.values {
		if e.Uses.Has(v.Place) {
			replacer.Exprs[f.Read(v)] = value
		}
	}
	if e.Uses.Meets(f.stored) {
		f.Visitor(func(part *nest.Expr) bool {
			if part.Kind == nest.KindLoad && f.stored.Has(part.Access.Array.Place) {
				value := f.recall(part.Access)
				replacer.Exprs[part], f.failed = cmp.Or(value, part), f.failed || value == nil
			}
			return true
		})(e)
	}
	return replacer.Expr(e)
}

// branch runs both arms, and makes a choice of each variable that they leave different.
func (f *flattener) branch(s *nest.If) bool {
	cond, before := f.now(s.Cond), f.values
	if c, known := cond.Int(); known {
		return c != 0 && f.run(s.Then) || c == 0 && f.run(s.Else)
	}
	if nest.Contains[*nest.Store]([]nest.Stmt{s}) {
		return false
	}
	var after [2]map[*nest.Var]*nest.Expr
	for i, arm := range [][]nest.Stmt{s.Then, s.Else} {
		if f.values = maps.Clone(before); !f.run(arm) {
			return false
		}
		after[i] = f.values
	}
	f.values = before
	merged := map[*nest.Var]*nest.Expr{}
	for a := range nest.All[*nest.Assign]([]nest.Stmt{s}) {
		old := f.Read(a.Var)
		merged[a.Var] = f.chooseTerm(f.Choose(cond, cmp.Or(after[0][a.Var], old), cmp.Or(after[1][a.Var], old)), cmp.Or(before[a.Var], old))
	}
	maps.Copy(f.values, merged)
	return true
}

// chooseTerms applies [flattener.chooseTerm] to each of the choices that e makes one after another.
func (f *flattener) chooseTerms(e *nest.Expr, done map[*nest.Expr]*nest.Expr) *nest.Expr {
	if done[e] != nil {
		return done[e]
	}
	result := e
	switch {
	case e.Is(ir.OpAdd), e.Is(ir.OpSub):
		result = f.Op(e.Op, e.Type, f.chooseTerms(e.Args[0], done), f.chooseTerms(e.Args[1], done))
	case e.Is(ir.OpSelect):
		arm := f.chooseTerms(e.Args[1], done)
		result = f.Like(e, e.Args[0], arm, f.chooseTerms(e.Args[2], done))
		for _, sum := range append([]*nest.Expr{arm}, arm.Args...) {
			if sum.Type == e.Type && sum.Uses.Meets(f.Vars()) {
				result = f.chooseTerm(result, sum)
			}
		}
	}
	done[e] = result
	return result
}

// chooseTerm turns a choice of what becomes of an integer sum into a choice of what is added to it.
func (f *flattener) chooseTerm(e, sum *nest.Expr) *nest.Expr {
	if !e.Is(ir.OpSelect) || !e.Type.IsInt() || e.Type.Bits < wordBits {
		return e
	}
	if term := f.added(e, sum); term != nil {
		return f.Op(ir.OpAdd, e.Type, sum, term)
	}
	return e
}

// added returns what e adds to sum in one step, or nil.
func (f *flattener) added(e, sum *nest.Expr) *nest.Expr {
	switch none := f.Const(e.Type, 0); {
	case e == sum:
		return none
	case e.Is(ir.OpAdd) && e.Args[0] == sum:
		return e.Args[1]
	case e.Is(ir.OpAdd) && e.Args[1] == sum:
		return e.Args[0]
	case e.Is(ir.OpSub) && e.Args[0] == sum:
		return f.Op(ir.OpSub, e.Type, none, e.Args[1])
	case e.Is(ir.OpSelect):
		if x, y := f.added(e.Args[1], sum), f.added(e.Args[2], sum); x != nil && y != nil {
			return f.Choose(e.Args[0], x, y)
		}
	}
	return nil
}

// A span is the bytes from the first to the last that a block loads at constant distances
// from one address. They lie in one slice, so those between them can be loaded too.
type span struct {
	// origin is one of the loads, which starts at byte 0.
	origin *nest.Access
	lo, hi int64
	// grid, once gridded, is where one of the words starts in which the span is loaded.
	grid    int64
	gridded bool
}

type spans []*span

// find returns the span of a, and where a starts in it.
func (all spans) find(a *nest.Access) (*span, int64) {
	for _, s := range all {
		if at, ok := a.Distance(s.origin); ok && max(at, -at) < maxSpan {
			return s, at
		}
	}
	return nil, 0
}

const (
	// maxSpan keeps the numbers of a span's bits small.
	maxSpan = 1 << 20
	// maxSpans allows a look-up for each weight of a large block.
	maxSpans = 512
)

// findSpans returns the spans of the loads that the updates are certain to make. It reports
// false unless both arms of every choice could be computed as well.
func findSpans(n *nest.Nest, updates []*nest.Assign) (all spans, ok bool) {
	var choices []*nest.Expr
	var certain func(*nest.Expr)
	certain = n.Visitor(func(e *nest.Expr) bool {
		switch e.Kind {
		case nest.KindLoad:
			if s, at := all.find(e.Access); s != nil {
				s.lo, s.hi = min(s.lo, at), max(s.hi, at+e.Access.Size())
			} else {
				all = append(all, &span{origin: e.Access, hi: e.Access.Size()})
			}
		case nest.KindChoose:
			choices = append(choices, e)
			certain(e.Args[0])
			for _, load := range sharedLoads(n, e.Args[1], e.Args[2]) {
				certain(load)
			}
		}
		return e.Risky && e.Kind != nest.KindChoose && len(all) <= maxSpans
	})
	for _, update := range updates {
		certain(update.Value)
	}
	ok = len(all) <= maxSpans
	safe := n.Visitor(func(e *nest.Expr) bool {
		if e.Kind == nest.KindLoad {
			s, at := all.find(e.Access)
			ok = ok && s != nil && s.lo <= at && at+e.Access.Size() <= s.hi
		} else if e.Kind == nest.KindOp && (!e.Op.IsPure() || e.Op.MayTrap()) {
			ok = false
		}
		return ok && e.Risky
	})
	for _, e := range choices {
		safe(e)
	}
	return all, ok
}

// sharedLoads returns the loads that both x and y are certain to make.
func sharedLoads(n *nest.Nest, x, y *nest.Expr) []*nest.Expr {
	var loads [2][]*nest.Expr
	for i, arm := range []*nest.Expr{x, y} {
		n.Visitor(func(e *nest.Expr) bool {
			if e.Kind == nest.KindLoad {
				loads[i] = append(loads[i], e)
			}
			return e.Risky && e.Kind != nest.KindChoose
		})(arm)
	}
	return slices.DeleteFunc(loads[0], func(e *nest.Expr) bool { return !slices.Contains(loads[1], e) })
}
