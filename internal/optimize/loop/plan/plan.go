// Package plan decides how a nest runs. It tries the legal ways to split, order,
// tile and vectorize its loops, and keeps the one that a cost model likes best.
// Every choice follows from which accesses stay fixed along which loop, and from
// the CPU's record.
package plan

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/blockdot"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// Options say what a plan may do.
type Options struct {
	CPU     *target.CPU
	Threads bool
	// Regroup lets it regroup the float sums that are flagged for that.
	Regroup bool
	// Explain asks for notes that take time to work out.
	Explain bool
	// Compact asks for little code, for a path that seldom matters.
	Compact bool
	// Ahead says that the source's loops go on after the plan, which may leave them all the work.
	Ahead bool
	// Known holds constants that will replace instructions once the plan is code. Nothing
	// that decides how a sum is grouped may look at them.
	Known map[*ir.Value]*ir.Value
	Probe *Probe
	// Caches, unless nil, holds the bytes of each level of cache. Only block sizes follow
	// them; which plan wins still depends on the CPU's record.
	Caches []*ir.Value
}

// A Plan is a nest with a schedule on each loop.
type Plan struct {
	Stmts []nest.Stmt
	// Cycles is the model's estimate for it, and Unplanned for the statements as they were.
	Cycles, Unplanned float64
	Outcome

	planner *planner
}

// An Outcome says what a plan does.
type Outcome struct {
	Notes []Note
	// Vectors says that some loop is vectorized, and Tiles that one with loops
	// inside it in the source runs several iterations in step.
	Vectors, Tiles bool
	// Regroups says that the grouping of a float sum changed.
	Regroups bool
	// conclusive says that no other plan is worth looking for.
	conclusive bool
}

// A Note says what became of a loop of the source, or why nothing did.
type Note struct {
	Source *ir.Block
	Text   string
	// Vector says that the loop's work is done with vectors.
	Vector bool
	// Threads says that its iterations may be shared among threads.
	Threads bool
	// Gain, if not zero, is how many times as fast this makes the loop.
	Gain float64
	// Hindrance says that Text is a reason, which matters only if the loop's work
	// is not vectorized some other way.
	Hindrance bool
	// FloatOrder says that the reason is the order of a float sum, and nothing else.
	FloatOrder bool
	// Skews says that an iteration of the loop starts before the last has ended.
	Skews bool
}

func (o Outcome) with(other Outcome) Outcome {
	return Outcome{slices.Concat(o.Notes, other.Notes), o.Vectors || other.Vectors, o.Tiles || other.Tiles, o.Regroups || other.Regroups, o.conclusive || other.conclusive}
}

// A choice is one way to run some statements. Only the winner's tree is built.
type choice struct {
	cycles float64
	build  func() []nest.Stmt
	Outcome
}

type planner struct {
	*rewrite.Rewriter
	Options
	strategies []strategy
	// caches holds the bytes of the first two, as the model takes them.
	caches [2]float64
	// touched holds the places that loops read or write, once asked for.
	touched map[*nest.Loop]nest.Set
	// marked is the Work of a loop that could be shared among threads, until
	// the finished plan says how much work that is.
	marked *nest.Expr
	// blocked lists the tiles of the finished plan that are cut into blocks. Copies of the
	// planner share it.
	blocked *[]*staging
	// blockSums is shared by copies of the planner.
	blockSums *blockSums
	// grouping says that sums take narrow products several at a time.
	grouping bool
}

// Make plans the statements.
func Make(r *rewrite.Rewriter, stmts []nest.Stmt, o Options) Plan {
	priced := o.CPU
	if o.Regroup && mayRegroup(r.Nest, stmts) {
		// A sum's grouping must follow from the instruction set alone.
		o.CPU, priced = o.CPU.WithCommonCosts(), target.Baseline(o.CPU.ISA)
	}
	p := &planner{Rewriter: r, Options: o, strategies: strategies, marked: r.Bool(true), blocked: new([]*staging), blockSums: new(blockSums)}
	p.caches, p.touched = [2]float64{float64(priced.L1), float64(priced.L2)}, map[*nest.Loop]nest.Set{}
	if !o.Compact {
		stmts = blockdot.Prepare(r.Nest, stmts)
	}
	forms := p.newContest(nil)
	p.offerForms(&forms, strategy{name: SourceOrder}, stmts, strategies)
	best := forms.best
	plan := Plan{p.Hoist(nil, best.build()), best.cycles, p.cycles(nil, stmts), best.Outcome, p}
	plan.Stmts = p.shareWork(nil, plan.Stmts, 0, &plan.Outcome)
	if o.CPU.Has(target.Dot4S) && !o.CPU.Has(target.Dot4) {
		plan.Stmts = p.SignBytes(plan.Stmts)
	}
	return plan
}

func mayRegroup(n *nest.Nest, stmts []nest.Stmt) (found bool) {
	n.Visit(stmts, func(e *nest.Expr) bool {
		found = found || e.Flags.Has(ir.Reassoc)
		return !found
	})
	return found
}

// oneByOne plans each loop among the statements by itself.
func (p *planner) oneByOne(outer []*nest.Loop, stmts []nest.Stmt, maySplit bool) *choice {
	total := &choice{}
	var parts []func() []nest.Stmt
	var simple []nest.Stmt
	for _, s := range p.promote(outer, stmts) {
		part := &choice{build: func() []nest.Stmt { return []nest.Stmt{s} }}
		if l, ok := s.(*nest.Loop); ok {
			part = p.loop(outer, l, maySplit)
		} else if branch, ok := s.(*nest.If); ok && nest.Contains[*nest.Loop]([]nest.Stmt{s}) {
			arms := *p
			arms.Rewriter = new(*p.Rewriter)
			arms.Conditional = true
			then, otherwise := arms.block(outer, branch.Then, maySplit), arms.block(outer, branch.Else, maySplit)
			part = &choice{max(then.cycles, otherwise.cycles), func() []nest.Stmt {
				return nest.Branch(branch.Cond, then.build(), otherwise.build())
			}, then.with(otherwise.Outcome)}
		} else {
			simple = append(simple, s)
		}
		total.cycles, total.Outcome, parts = total.cycles+part.cycles, total.with(part.Outcome), append(parts, part.build)
	}
	total.cycles += p.cycles(outer, simple)
	total.build = func() (stmts []nest.Stmt) {
		for _, build := range parts {
			stmts = append(stmts, build()...)
		}
		return stmts
	}
	return total
}

func (c *choice) noting(l *nest.Loop, text string) *choice {
	c.Notes = append(c.Notes, Note{Source: l.Counter.Source, Text: text})
	return c
}

// priced returns the choice of a finished tree inside the outer loops.
func (p *planner) priced(outer []*nest.Loop, o Outcome, stmts ...nest.Stmt) *choice {
	return &choice{p.cycles(outer, stmts), func() []nest.Stmt { return stmts }, o}
}

// constant returns n as a polynomial.
func constant(n int) poly.Poly { return poly.Const(int64(n)) }

// version returns a choice that runs special when cond holds at run time, and otherwise
// general. It has general's price, so cond must pick sizes for which special is the faster.
func version(cond *nest.Expr, special, general *choice) *choice {
	o := general.Outcome
	o.Notes, o.Regroups = slices.Clip(o.Notes), o.Regroups || special.Regroups
	return &choice{general.cycles, func() []nest.Stmt { return nest.Branch(cond, special.build(), general.build()) }, o}
}
