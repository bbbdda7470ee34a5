package nest

import (
	"cmp"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/ir"
)

// A Stmt is one of this package's statement types.
type Stmt interface{ stmt() }

type (
	// Assign sets a variable.
	Assign struct {
		Var   *Var
		Value *Expr
	}

	// Store sets an element.
	Store struct {
		Access *Access
		Value  *Expr
	}

	// If runs one of two lists of statements.
	If struct {
		Cond       *Expr
		Then, Else []Stmt
	}

	// Loop runs Body for each value of Counter from the greatest of Lo up to, but
	// not including, the least of Hi.
	Loop struct {
		Counter *Counter
		Lo, Hi  []poly.Poly
		Body    []Stmt
		Schedule
	}

	// Check stands for a check in the source, which panics unless OK. The guard
	// proves it and takes it out.
	Check struct {
		OK     *Expr
		Source *ir.Value
		// Enough holds polynomials that imply OK if none is negative or overflows;
		// it is nil if there are none.
		Enough poly.Domain
	}

	// Assume says that the tree is right only if Poly never overflows here and,
	// unless AnySign, is never negative. The guard proves it and takes it out.
	Assume struct {
		Poly    poly.Poly
		AnySign bool
	}

	// Bail leaves for the source's own loop unless OK. It comes before any store.
	Bail struct {
		OK *Expr
		// Quiet says that this is not counted as a run of the checked path.
		Quiet bool
	}

	// Reserve gives a scratch array its memory: Bytes of it if Needed, and
	// otherwise the pointer Instead.
	Reserve struct {
		Array *Array
		Bytes poly.Poly
		// Skip is the offset of the first of those bytes.
		Skip            poly.Poly
		Needed, Instead *Expr
	}

	// Prefetch asks for an element, which need not exist, to be brought into a cache.
	Prefetch struct {
		Access *Access
		Level  int64
		// First asks only for the first of the iterations that run in step.
		First bool
	}
)

func (*Assign) stmt()   {}
func (*Store) stmt()    {}
func (*If) stmt()       {}
func (*Loop) stmt()     {}
func (*Check) stmt()    {}
func (*Assume) stmt()   {}
func (*Bail) stmt()     {}
func (*Reserve) stmt()  {}
func (*Prefetch) stmt() {}

// A Schedule says how a loop's iterations run. The zero Schedule runs them one
// after the other.
type Schedule struct {
	// Lanes iterations, if more than one, share each vector instruction.
	Lanes int
	// Copies iterations, or vectors of them, run in step: each statement is done
	// for all of them before the next.
	Copies int
	// MaskTail says that the last iterations run as a partial vector, not as scalars.
	MaskTail bool
	// Repeatable says that an iteration may run twice, so a whole vector that overlaps
	// its neighbour can stand in for a partial one.
	Repeatable bool
	// EveryWidth gives each count of leftover vectors a pass of its own. That is more
	// code, for tiles so low that a narrow pass takes as long as a wide one.
	EveryWidth bool
	// Rest, if not nil, is the only number of iterations, besides none, that whole passes leave.
	Rest *int
	// Hull says that where its bounds differ between the rows of a tile, the loops inside
	// it may run for all the rows in any column that one of them has, and in those before
	// it as far as their common lower bounds go. Such loops only assign variables.
	Hull bool
	// Adjacent says that the lanes of every access are neighbours, which makes masks cheap.
	Adjacent bool
	// Ordered says that iterations depend on each other through memory.
	Ordered bool
	// Align, if not nil, is an access that a first, partial vector brings to a cache line's start.
	Align *Access
	// Slide says that loads which overlap may be made from each other by shuffles.
	Slide bool
	// Permute says that loads may be shuffles by patterns that follow from the constant bounds.
	Permute bool
	// Ones lists steps that are known to be 1 where the loop runs.
	Ones []poly.Atom
	// Reductions lists the variables that each lane and copy keeps its own part of.
	Reductions []*Reduction
	// Scans lists the variables whose running values it uses, in the order of their statements.
	Scans []*Scan
	// Ahead lists values that each whole vector works out for the next (software pipelining).
	// They read nothing that the loop writes.
	Ahead []*Expr
	// Unroll iterations, if more than one, make one pass of the machine loop.
	Unroll int
	// While, if not nil, is a variable that stays false once it is. The body then
	// does nothing, so the loop may stop. If Endless, nothing else stops it.
	While   *Var
	Endless bool
	// Estimate, if not zero, is a guess at the trip count.
	Estimate float64
	// Locals lists the scratch arrays that pass nothing from one iteration to the next.
	Locals []Local
	// Leftover says that it is not worth scheduling: it does the few iterations that other loops leave.
	Leftover bool
	// Short says that the loop ends within microseconds.
	Short bool
	// Few says that it may well have too few iterations for threads, so the loops inside it stay ready for them.
	Few bool
	// Work, if not nil, shares the iterations among threads when that pays. It
	// is the estimated number of cycles that all of them take, as a double.
	Work *Expr
}

// A Local is a scratch array, of which each thread has its own.
type Local struct {
	Array *Array
	Bytes poly.Poly // a multiple of a cache line, unless Given
	// Given says that it is the source's own array, which only threads need copies of. Those
	// hold the Bytes after the first Skip. The last iteration works on the array itself.
	Given bool
	Skip  poly.Poly
}

// A Reduction is a variable that a loop folds its iterations into.
type Reduction struct {
	Var *Var
	// Op joins two parts. It is OpSelect when the loop keeps the value that beats
	// all others by Pred.
	Op   ir.Op
	Pred ir.Predicate
	// Latest says that there is no Pred, and the later value always wins.
	Latest bool
	// Followers take new values exactly when Var does. The last of them, if there
	// are any, takes the counter, and decides ties.
	Followers []*Var
	// Recount, if not nil, finds Var in source order. It is needed when the
	// result is zero, as the lanes cannot tell which zero came first.
	Recount []Stmt
}

// Width returns how many iterations run in step.
func (s *Schedule) Width() int { return max(s.Lanes, 1) * max(s.Copies, 1) }

// WithBody returns a copy of l around other statements.
//
//go:noinline
func (l *Loop) WithBody(body ...Stmt) *Loop {
	c := *l
	c.Body = body
	return &c
}

// OnlyUpdate returns the assignment that is all of l's body besides prefetches, or nil.
func (l *Loop) OnlyUpdate() (update *Assign) {
	for _, s := range l.Body {
		if _, isPrefetch := s.(*Prefetch); isPrefetch {
			continue
		}
		next, ok := s.(*Assign)
		if !ok || update != nil {
			return nil
		}
		update = next
	}
	return update
}

// Bounds returns all of Lo and Hi.
func (l *Loop) Bounds() []poly.Poly { return slices.Concat(l.Lo, l.Hi) }

// Domain returns the constraints on l's counter.
func (l *Loop) Domain() poly.Domain {
	var d poly.Domain
	for _, lo := range l.Lo {
		d = append(d, l.Counter.Poly().Sub(lo))
	}
	for _, hi := range l.Hi {
		d = append(d, hi.Sub(l.Counter.Poly()).Plus(-1))
	}
	return d
}

// DomainOf returns the constraints on the counters of all the loops.
func DomainOf(loops []*Loop) poly.Domain {
	var d poly.Domain
	for _, l := range loops {
		d = append(d, l.Domain()...)
	}
	return d
}

// Spans returns each of Hi less each of Lo; the least is the trip count.
func (l *Loop) Spans() []poly.Poly {
	var spans []poly.Poly
	for _, hi := range l.Hi {
		for _, lo := range l.Lo {
			spans = append(spans, hi.Sub(lo))
		}
	}
	return spans
}

// MaxTrips returns a constant bound on the trip count, or -1, and whether the
// loop always runs exactly that often.
func (l *Loop) MaxTrips() (trips int64, exact bool) {
	if trips, exact = -1, true; l.Endless {
		return -1, false
	}
	for _, hi := range l.Hi {
		for _, lo := range l.Lo {
			if c, ok := poly.Distance(hi, lo); !ok {
				exact = false
			} else if trips < 0 || c < trips {
				trips = max(c, 0)
			}
		}
	}
	return trips, exact
}

// UnknownTrips is the guess for a count that is known only at run time.
const UnknownTrips = 128

// RaggedTrips is the guess for a count that comes from the data, as a sparse row's does.
const RaggedTrips = 16

// Trips returns a guess at the trip count.
func (l *Loop) Trips() float64 {
	if count, exact := l.MaxTrips(); exact || count >= 0 && l.Estimate == 0 {
		return float64(count)
	}
	if l.Estimate == 0 && slices.ContainsFunc(l.Spans(), func(span poly.Poly) bool { return span.Top().IsVariable() }) {
		return UnknownTrips / 2 // a side of a triangle
	}
	return cmp.Or(l.Estimate, UnknownTrips)
}

// Runs returns whether l has any iteration.
func (n *Nest) Runs(l *Loop) *Expr {
	runs := n.Bool(true)
	for _, span := range l.Spans() {
		if !slices.ContainsFunc(n.Positive, func(p poly.Poly) bool { return slices.Equal(p, span) }) {
			runs = n.And(runs, n.Holds(span.Plus(-1)))
		}
	}
	return runs
}

// IsInnermost reports whether l holds no loop.
func (l *Loop) IsInnermost() bool { return !Contains[*Loop](l.Body) }

// Range returns the loop from lo up to hi.
//
//go:noinline
func Range(c *Counter, lo, hi poly.Poly, body ...Stmt) *Loop {
	return &Loop{Counter: c, Lo: []poly.Poly{lo}, Hi: []poly.Poly{hi}, Body: body}
}

// Branch returns the statements for an if, which are none but an arm's when the
// condition is a constant.
func Branch(cond *Expr, then, otherwise []Stmt) []Stmt {
	switch c, known := cond.Int(); {
	case len(then)+len(otherwise) == 0:
		return nil
	case !known:
		return []Stmt{&If{cond, then, otherwise}}
	case c != 0:
		return then
	}
	return otherwise
}
