package rewrite

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// maxScans bounds the scans of one loop.
const maxScans = 6

// CarryStores keeps in a variable each element that an iteration of an innermost loop
// stores and the next one loads, as in p[i] = p[i-1] + x[i]. It returns the statements
// that must come before the new loop, which are none if nothing changed.
func (r *Rewriter) CarryStores(outer []*nest.Loop, l *nest.Loop) (before []nest.Stmt, _ *nest.Loop) {
	if len(l.Lo) > 1 || l.While != nil {
		return nil, l
	}
	for i := 0; i < len(l.Body); i++ {
		store, ok := l.Body[i].(*nest.Store)
		if !ok || !r.IsPlain(store.Access.Offset) || store.Access.Row.Has(l.Counter.Atom) {
			continue
		}
		last, sites := r.At(l.Counter, l.Counter.Poly().Plus(-1)).Access(store.Access), r.Sites(outer, l)
		step, _ := store.Access.Distance(last)
		load := slices.IndexFunc(sites, func(s nest.Site) bool {
			return s.Access == last && !s.Writes && (len(s.Conds) == 0 || alwaysLoads(store.Value, last))
		})
		if max(step, -step) < last.Size() || load < 0 {
			continue
		}
		others := r.Sites(outer, l.WithBody(slices.Concat(l.Body[:i], l.Body[i+1:])...))
		if r.Depend.Any(sites[load:load+1], others, depend.Relation{Moving: nest.Writes(l)}) {
			continue
		}
		v, old := r.NewVar(last.Type), r.NewVar(last.Type)
		v.Carried = v.Carried.With(l.Counter.Place)
		before = append(before, &nest.Assign{Var: v, Value: r.Choose(r.Runs(l), r.Load(r.At(l.Counter, l.Lo[0]).Access(last)), r.Outside(ir.Zero(last.Type)))})
		replacer := r.NewReplacer()
		replacer.Exprs[r.Load(last)] = r.Read(old)
		l = l.WithBody(slices.Concat(
			[]nest.Stmt{&nest.Assign{Var: old, Value: r.Read(v)}}, replacer.Stmts(l.Body[:i]...),
			[]nest.Stmt{&nest.Assign{Var: v, Value: replacer.Expr(store.Value)}, &nest.Store{Access: store.Access, Value: r.Read(v)}}, replacer.Stmts(l.Body[i+1:]...))...)
		i += 2
	}
	return before, l
}

// alwaysLoads reports whether e loads an element whichever way its choices go.
func alwaysLoads(e *nest.Expr, a *nest.Access) bool {
	loads := func(arg *nest.Expr) bool { return alwaysLoads(arg, a) }
	switch {
	case !e.Uses.Has(a.Array.Place) || e.Size > maxScanSize:
		return false
	case e.Kind == nest.KindChoose:
		return loads(e.Args[0]) || loads(e.Args[1]) && loads(e.Args[2])
	}
	return e.Access == a || slices.ContainsFunc(e.Args, loads)
}

// Scans is like [Rewriter.Reductions] for an innermost loop, and sets its Scans too. The
// new loop is right if apart holds, which says that arrays which might be one are not.
func (r *Rewriter) Scans(outer []*nest.Loop, l *nest.Loop) (_ *nest.Loop, _ Folding, apart *nest.Expr) {
	apart = r.Bool(true)
	var head []nest.Stmt
	var scans []*nest.Scan
	worst := Exact
	for range maxScans + 1 {
		if folded, folding := r.Reductions(l); folding != Recurrence {
			folded.Body, folded.Scans = slices.Concat(head, folded.Body), scans
			return folded, max(worst, folding), apart
		}
		s := r.nextScan(nest.Inside(outer, l), l, nil)
		if s == nil {
			s = r.nextScan(nest.Inside(outer, l), l, &apart)
		}
		if s == nil {
			break
		}
		head, scans, worst = append(head, s.statements()...), append(scans, s.scan), max(worst, s.folding)
		l = l.WithBody(s.rest(nest.Inside(outer, l), l.Body)...)
	}
	return nil, Recurrence, nil
}

// A scanner takes apart what one iteration does to a variable.
type scanner struct {
	*Rewriter
	scan    *nest.Scan
	next    *nest.Expr // the variable's value after the iteration
	step    step
	gain    *nest.Expr
	folding Folding
	failed  bool
}

// A step is the value keep ? factor*v op term : term. A nil term is the identity.
type step struct {
	keep, term *nest.Expr
	factor     int64
}

// nextScan returns a scan among l's variables that needs no other of them, or nil. A
// variable that nothing else reads comes last, as it may be a reduction, which is cheaper.
func (r *Rewriter) nextScan(inside []*nest.Loop, l *nest.Loop, apart **nest.Expr) (found *scanner) {
	values, carried := r.atEnd(inside, l.Body, apart), l.Carried()
	for _, v := range carried {
		s := &scanner{Rewriter: r, scan: &nest.Scan{Var: v}, next: values[r.Read(v)]}
		if s.next == nil || v.Type.Bits < 8 || v.Type.IsPointer() || v.Type.IsVector() ||
			slices.ContainsFunc(carried, func(w *nest.Var) bool { return w != v && s.next.Uses.Has(w.Place) }) || !s.recognize() {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(l.Body), func(stmt nest.Stmt) bool { a, ok := stmt.(*nest.Assign); return ok && a.Var == v })
		if r.Reads(others...).Has(v.Place) {
			return s
		}
		if _, folding := r.Reductions(l.WithBody(&nest.Assign{Var: v, Value: s.next})); found == nil || folding == Recurrence {
			found = s
		}
	}
	return found
}

// atEnd returns, by their reads, what variables hold after an iteration in terms of the
// state before it. One whose value needs a store of that iteration has nil. If apart is not nil,
// different arrays count as different memory, and it gains the tests for that.
func (r *Rewriter) atEnd(inside []*nest.Loop, body []nest.Stmt, apart **nest.Expr) map[*nest.Expr]*nest.Expr {
	var stores []nest.Stmt
	moving := nest.Writes(body...)
	valueOf := func(e *nest.Expr, values map[*nest.Expr]*nest.Expr) *nest.Expr {
		replacer := r.NewReplacer()
		for read, value := range values {
			if value == nil && e.Uses.Has(read.Var.Place) {
				return nil
			}
			replacer.Exprs[read] = value
		}
		for _, load := range r.Sites(inside, &nest.If{Cond: e}) {
			for _, store := range r.Sites(inside, stores...) {
				switch x, y := load.Access.Array, store.Access.Array; {
				case !r.Depend.Conflict(load, store, depend.Relation{Moving: moving}):
				case apart == nil || x == y:
					return nil
				default:
					*apart = r.And(*apart, r.Compare(ir.NE, x.Base, y.Base))
				}
			}
		}
		return replacer.Expr(e)
	}
	var run func([]nest.Stmt, map[*nest.Expr]*nest.Expr) map[*nest.Expr]*nest.Expr
	run = func(stmts []nest.Stmt, values map[*nest.Expr]*nest.Expr) map[*nest.Expr]*nest.Expr {
		for _, s := range stmts {
			switch s := s.(type) {
			case *nest.Assign:
				values[r.Read(s.Var)] = valueOf(s.Value, values)
			case *nest.Store:
				stores = append(stores, &nest.Store{Access: s.Access, Value: r.Bool(true)})
			case *nest.If:
				cond := valueOf(s.Cond, values)
				then, otherwise := run(s.Then, maps.Clone(values)), run(s.Else, maps.Clone(values))
				for assign := range nest.All[*nest.Assign]([]nest.Stmt{s}) {
					read := r.Read(assign.Var)
					x, y := r.heldIn(then, read, inside), r.heldIn(otherwise, read, inside)
					if values[read] = nil; cond != nil && x != nil && y != nil {
						values[read] = r.Choose(cond, x, y)
					}
				}
			}
		}
		return values
	}
	return run(body, map[*nest.Expr]*nest.Expr{})
}

// heldIn returns a variable's entry, which for one that the loop carries is at first its own value.
func (r *Rewriter) heldIn(values map[*nest.Expr]*nest.Expr, read *nest.Expr, inside []*nest.Loop) *nest.Expr {
	if value, assigned := values[read]; assigned || !read.Var.Carried.Has(inside[len(inside)-1].Counter.Place) {
		return value
	}
	return read
}

func (s *scanner) recognize() bool {
	if c, value := s.contestFor(s.scan.Var, &nest.Assign{Var: s.scan.Var, Value: s.next}); value != nil && value == c.challenger && c.pred.IsFloat() && s.scan.Var.Type.Bits >= 32 {
		// A NaN never wins, so it stands for the infinity that never does.
		worst := math.Inf(1)
		if c.pred == ir.FOGT || c.pred == ir.FOGE {
			worst = -worst
		}
		s.scan.Op, s.scan.Pred, s.scan.Identity = ir.OpSelect, c.pred, ir.ConstFloat(s.scan.Var.Type, worst)
		s.step = step{s.Bool(true), s.Choose(s.And(c.others, s.Compare(ir.FORD, value, value)), value, s.Outside(s.scan.Identity)), 1}
		return true
	}
	if s.recognizeGain() {
		return true
	}
	f, next := folder{v: s.scan.Var}, s.asSum()
	s.findOp(next, &f)
	if s.scan.Op, s.folding, s.scan.Identity = f.op, f.outcome, identity(f.op, s.scan.Var.Type); s.scan.Identity == nil || s.folding == Recurrence || s.next.Size > maxScanSize {
		return false
	}
	s.step = s.decompose(next)
	if keep, known := s.step.keep.Int(); known && keep == 0 {
		s.step.keep, s.step.factor = s.Bool(true), 0
	}
	return !s.failed && (s.scan.Mask == 0 || f.op == ir.OpAdd) && s.step.term != nil && (s.step.factor == 1 || s.step.keep == s.Bool(true))
}

// asSum returns the update of a shift register, as in (v<<2 | x&3) & mask, as a sum whose low bits count.
// It returns any other update as it is.
func (s *scanner) asSum() *nest.Expr {
	e, mask := s.next, uint64(0)
	if e.Is(ir.OpAnd) && s.through(e) == 0 && e.Args[0].Var == nil {
		if _, isConst := e.Args[1].Int(); isConst && e.Args[1].Value.Bits&(e.Args[1].Value.Bits+1) == 0 && e.Args[1].Value.Bits > 0 {
			e, mask = e.Args[0], e.Args[1].Value.Bits
		}
	}
	if at := s.through(e); (e.Is(ir.OpOr) || e.Is(ir.OpXor)) && at >= 0 {
		if factor, ok := scale(e.Args[at]); ok && mostOf(e.Args[1-at]) < uint64(factor&-factor) {
			e = s.Op(ir.OpAdd, e.Type, e.Args[at], e.Args[1-at])
		}
	}
	if !e.Is(ir.OpAdd) {
		return s.next
	}
	s.scan.Mask = mask
	return e
}

// recognizeGain takes apart an integer extreme of which one operand adds to the variable, as in max(s+x, 0).
func (s *scanner) recognizeGain() bool {
	op, t, e := s.next.Op, s.scan.Var.Type, s.next
	if op != ir.OpSMin && op != ir.OpSMax {
		return false
	}
	peel := func(op ir.Op) (others *nest.Expr) {
		for e.Is(op) && s.through(e) >= 0 {
			at := s.through(e)
			if other := e.Args[1-at]; others == nil {
				others = other
			} else {
				others = s.Op(op, t, others, other)
			}
			e = e.Args[at]
		}
		return others
	}
	term, gain := peel(op), peel(ir.OpAdd)
	if e.Is(ir.OpSub) && s.through(e) == 0 {
		gain, e = s.Op(ir.OpSub, t, cmp.Or(gain, s.Const(t, 0)), e.Args[1]), e.Args[0]
	}
	if e.Var != s.scan.Var || term == nil || gain == nil {
		return false
	}
	s.scan.Op, s.scan.Identity, s.step, s.gain = op, identity(op, t), step{s.Bool(true), term, 1}, gain
	return true
}

// maxScanSize bounds the operations of an update, which is walked as a tree.
const maxScanSize = 400

// through returns the one operand of e that depends on the variable, or -1.
func (s *scanner) through(e *nest.Expr) int {
	uses := func(arg *nest.Expr) bool { return arg.Uses.Has(s.scan.Var.Place) }
	if i := slices.IndexFunc(e.Args, uses); !slices.ContainsFunc(e.Args[i+1:], uses) {
		return i
	}
	return -1
}

// scale returns the constant that e multiplies its first operand by.
func scale(e *nest.Expr) (factor int64, ok bool) {
	if !e.Is(ir.OpMul) && !e.Is(ir.OpShl) {
		return 0, false
	}
	if factor, ok = e.Args[1].Int(); ok && e.Is(ir.OpShl) {
		factor = 1 << e.Args[1].Value.Bits
	}
	return factor, ok
}

func (s *scanner) findOp(e *nest.Expr, f *folder) {
	if !e.Uses.Has(s.scan.Var.Place) || e.Var == s.scan.Var || e.Size > maxScanSize {
		return
	}
	if e.Is(ir.OpSelect) && !e.Args[0].Uses.Has(s.scan.Var.Place) {
		s.findOp(e.Args[1], f)
		s.findOp(e.Args[2], f)
		return
	}
	at, op := s.through(e), ir.OpAdd
	if _, isScaled := scale(e); !isScaled {
		op = joiningOp(e.Op, at)
	}
	if at < 0 {
		op = ir.OpInvalid
	}
	if f.join(op, e.Flags) {
		s.findOp(e.Args[at], f)
	}
}

func (s *scanner) decompose(e *nest.Expr) step {
	switch {
	case e.Var == s.scan.Var:
		return step{s.Bool(true), nil, 1}
	case !e.Uses.Has(s.scan.Var.Place):
		return step{s.Bool(false), e, 1}
	case e.Is(ir.OpSelect):
		x, y := s.decompose(e.Args[1]), s.decompose(e.Args[2])
		s.failed = s.failed || x.factor != y.factor
		return step{s.Choose(e.Args[0], x.keep, y.keep), s.Choose(e.Args[0], s.termOf(x), s.termOf(y)), x.factor}
	}
	at := s.through(e)
	x, args := s.decompose(e.Args[at]), slices.Clone(e.Args)
	if factor, isScaled := scale(e); isScaled {
		if x.factor *= factor; x.term == nil {
			return x
		}
	} else if x.term == nil && e.Is(s.scan.Op) {
		return step{x.keep, args[1-at], x.factor}
	}
	args[at] = s.termOf(x)
	return step{x.keep, s.Like(e, args...), x.factor}
}

func (s *scanner) termOf(x step) *nest.Expr {
	if x.term == nil {
		return s.Outside(s.scan.Identity)
	}
	return x.term
}

// identity returns the value that op leaves every other as it is with, or nil.
func identity(op ir.Op, t *ir.Type) *ir.Value {
	switch op {
	case ir.OpInvalid, ir.OpAdd, ir.OpOr, ir.OpXor, ir.OpUMax:
		return ir.Zero(t)
	case ir.OpAnd, ir.OpUMin:
		return ir.ConstInt(t, -1)
	case ir.OpMul:
		return ir.ConstInt(t, 1)
	case ir.OpSMax:
		return ir.ConstBits(t, 1<<(t.Bits-1))
	case ir.OpSMin:
		return ir.ConstBits(t, 1<<(t.Bits-1)-1)
	case ir.OpFAdd:
		return ir.ConstFloat(t, math.Copysign(0, -1))
	case ir.OpFMul:
		return ir.ConstFloat(t, 1)
	case ir.OpMinimum:
		return ir.ConstFloat(t, math.Inf(1))
	case ir.OpMaximum:
		return ir.ConstFloat(t, math.Inf(-1))
	}
	return nil
}

// statements returns the scan's part of the body, in the form that [nest.Scan] describes.
func (s *scanner) statements() []nest.Stmt {
	t := s.scan.Var.Type
	s.scan.Before, s.scan.Term, s.scan.Factor = s.NewVar(t), s.NewVar(t), s.step.factor
	stmts := []nest.Stmt{&nest.Assign{Var: s.scan.Term, Value: s.step.term}}
	after, term := s.Read(s.scan.Before), s.Read(s.scan.Term)
	if s.gain != nil {
		s.scan.Gain = s.NewVar(t)
		stmts, after = append(stmts, &nest.Assign{Var: s.scan.Gain, Value: s.gain}), s.Op(ir.OpAdd, t, after, s.Read(s.scan.Gain))
	}
	if s.scan.Factor != 1 && s.scan.Factor != 0 {
		after = s.Op(ir.OpMul, t, after, s.Const(t, s.scan.Factor))
	}
	switch {
	case s.scan.Factor == 0:
		after = term
	case s.scan.Op == ir.OpSelect:
		after = s.Choose(s.Compare(s.scan.Pred, term, after), term, after)
	case s.scan.Op != ir.OpInvalid:
		after = s.Op(s.scan.Op, t, after, term)
	}
	if s.step.keep != s.Bool(true) {
		s.scan.Keep = s.NewVar(ir.I1)
		stmts, after = append(stmts, &nest.Assign{Var: s.scan.Keep, Value: s.step.keep}), s.Choose(s.Read(s.scan.Keep), after, term)
	}
	if s.scan.Mask != 0 {
		after = s.Op(ir.OpAnd, t, after, s.Outside(ir.ConstBits(t, s.scan.Mask)))
	}
	return append(stmts, &nest.Assign{Var: s.scan.Before, Value: s.Read(s.scan.Var)}, &nest.Assign{Var: s.scan.Var, Value: after})
}

// rest returns the body with a variable of each iteration's own in place of the scan's.
func (s *scanner) rest(inside []*nest.Loop, body []nest.Stmt) []nest.Stmt {
	renamed, shortened := s.NewReplacer(), s.NewReplacer()
	renamed.Rename(s.scan.Var)
	shortened.Vars, shortened.Exprs = renamed.Vars, maps.Clone(renamed.Exprs)
	shortened.Exprs[s.next] = s.Read(s.scan.Var)
	rest := []nest.Stmt{&nest.Assign{Var: renamed.Vars[s.scan.Var], Value: s.Read(s.scan.Before)}}
	for _, stmt := range body {
		// Until something changes its operands, the update is known already.
		disturbs := s.changes(inside, stmt, nest.Writes(stmt), nest.Writes(body...), s.next)
		if _, isBranch := stmt.(*nest.If); isBranch && disturbs {
			shortened = renamed
		}
		if rest = append(rest, shortened.Stmts(stmt)...); disturbs {
			shortened = renamed
		}
	}
	return rest
}
