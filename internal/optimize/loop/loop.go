// Package loop is the loop optimizer. For each loop nest it builds a second
// version, which is tiled, vectorized and free of checks, behind a guard; the
// source's own loops stay as the path that runs when the guard fails.
//
//	lift     control flow to a tree of loops (package nest)
//	guard    one test in place of the tree's checks (with package depend)
//	plan     the order, tiles, vectors and threads (with package rewrite)
//	emit     the tree back to control flow
//
// A loop that leaves when it finds something has no such tree; package search serves it.
package loop

import (
	"fmt"
	"io"
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/emit"
	"github.com/quern/quern/internal/optimize/loop/guard"
	"github.com/quern/quern/internal/optimize/loop/lift"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/plan"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/internal/optimize/loop/search"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// maxDepth is the deepest nest that is optimized as a whole.
const maxDepth = 10

// maxGrowth bounds the instructions that versions add to a function, and with them
// the compiler's memory: a product's version is 50 times the size of its source.
const maxGrowth = 300_000

// Options say what the optimizer may do.
type Options struct {
	Threads bool
	// Explain asks for the reasons that take time to work out.
	Explain bool
	// Trace, unless nil, gets the text of each nest's guard and plan.
	Trace io.Writer
	// Known holds constants that will replace instructions afterwards.
	Known map[*ir.Value]*ir.Value
	Probe *plan.Probe
	// Caches, unless nil, holds the bytes of each level of cache, in place of the CPU's.
	Caches []*ir.Value
}

type optimizer struct {
	f       *ir.Function
	forest  *cfg.Forest
	options plan.Options
	trace   io.Writer
	// full is the count of values past which no more versions are made.
	full int
	// users holds the instructions that use a value outside its loop. Loops get their
	// versions in order, so no version made so far is among them.
	users map[*ir.Value][]*ir.Value
	// closed holds the loops whose values reach the code after them through phis.
	closed  map[*cfg.Loop]bool
	remarks remarks
	// regroups says that a version has changed the grouping of a float sum. Copies of the optimizer share it.
	regroups *bool
	// muted says that the loops at hand are a fallback, of which nothing is reported.
	muted bool
}

// Optimize optimizes the loops of a trusted function. It returns a remark on
// each, outer ones first.
func Optimize(f *ir.Function, cpu *target.CPU, o Options) []Remark {
	forest := cfg.New(f).Loops()
	segmented := opt.SplitSegments(f, forest)
	if segmented != nil {
		forest = cfg.New(f).Loops()
	}
	p := &optimizer{f: f, trace: o.Trace, forest: forest, users: map[*ir.Value][]*ir.Value{}, closed: map[*cfg.Loop]bool{}, remarks: remarks{}, regroups: new(bool)}
	p.full = f.NumValues() + maxGrowth
	p.options = plan.Options{CPU: cpu, Threads: o.Threads && !f.Serial, Regroup: true, Explain: o.Explain, Known: o.Known, Probe: o.Probe, Caches: o.Caches}
	for _, l := range p.forest.All {
		p.closed[l] = !isPlain(l)
	}
	p.forest.Close(func(l *cfg.Loop) bool { return p.closed[l] })
	for v := range f.Instructions {
		for _, arg := range v.Args {
			if l := p.forest.Of(arg.Block); l != nil && !l.Contains(v.Block) {
				p.users[arg] = append(p.users[arg], v)
			}
		}
	}
	pipelines := p.pipelines()
	for _, l := range p.forest.Roots {
		p.outermost(l)
	}
	for _, line := range pipelines {
		p.installPipeline(line)
	}
	list := p.remarks.list(p.forest, segmented)
	for i := range list {
		list[i].Regroups = *p.regroups
	}
	return list
}

// isPlain reports whether l ends only at its header, and all that it leaves
// behind follows from the header's phis.
func isPlain(l *cfg.Loop) bool {
	exits, values := l.Exits(), l.Header.Values
	return len(exits) == 1 && exits[0].From == l.Header &&
		!slices.ContainsFunc(values[len(l.Header.Phis()):len(values)-1], func(v *ir.Value) bool { return !v.Op.IsPure() })
}

// outermost optimizes l as a whole if it can, and otherwise the loops inside it.
func (o *optimizer) outermost(l *cfg.Loop) {
	list, obstacle := o.versions(l)
	if list == nil && o.search(l) || !slices.ContainsFunc(list, func(v *version) bool { return v.body.Vectors }) && o.filter(l) || list == nil && o.untilExit(l) {
		return
	}
	isScalar := list != nil && len(l.Children) == 0 && len(l.Header.Phis()) > 1 && !list[0].body.Vectors
	if (list == nil || isScalar) && o.skipIdle(l) {
		list = nil
	} else if list == nil && !o.rounds(l) {
		// An inner loop may be too short to repay the arithmetic.
		if o.remarks.blocked(l, obstacle); l.Parent == nil && o.f.NumValues() <= o.full && opt.TrimChecks(l) {
			o.remarks.add(l.Header, plan.Note{Text: "the checks on its counter are made once"})
		}
	}
	if list == nil {
		for _, inner := range l.Children {
			o.outermost(inner)
		}
		return
	}
	for _, v := range list {
		if !v.spare && !o.muted {
			o.report(l, v)
		}
	}
	o.installAll(l, list)
}

func (o *optimizer) report(l *cfg.Loop, v *version) {
	notes := v.body.Notes
	if o.options.Explain {
		notes = slices.Concat(notes, v.body.Reasons(v.guarded.Body))
	}
	o.remarks.planned(l, v.guarded, notes, v.body.Unplanned/v.body.Cycles)
	if o.trace != nil {
		fmt.Fprintf(o.trace, "nest at %v:\n%s", l.Header.Terminator().Pos, v.tree.Nest.Format(slices.Concat(v.guard.Stmts, v.body.Stmts)))
	}
	if probe := o.options.Probe; probe != nil && probe.Planned != nil {
		probe.Planned(v.body)
	}
}

// whole returns a version for one case of l, unless its inner loops do better by themselves.
func (o *optimizer) whole(l *cfg.Loop, options plan.Options, c *lift.Case) (*version, *nest.Obstacle) {
	v, obstacle := o.prepare(l, options, c)
	if v != nil && v.guarded.Scans && !v.repaysScans(l) {
		o.remarks.hindrances(v.body.Notes)
		v, obstacle = nil, &nest.Obstacle{What: "its indices or rows come from memory, and checking them all beforehand would cost more than it gains"}
	}
	if v != nil && slices.ContainsFunc(l.Children, func(inner *cfg.Loop) bool { return search.AlongRows(o.forest.Graph, inner, o.options.CPU) }) {
		v, obstacle = nil, &nest.Obstacle{What: "its rows are searched one by one"}
	}
	return v, obstacle
}

// search vectorizes l if all that it does is look for an element, and reports whether so.
func (o *optimizer) search(l *cfg.Loop) bool {
	lanes := search.Skip(o.forest.Graph, l, o.options.CPU)
	if lanes > 0 {
		o.remarks.add(l.Header, plan.Note{Text: fmt.Sprintf("vectorized: searches %d elements at a time; on one thread, as it stops at the first match", lanes), Vector: true, Gain: float64(lanes)})
	}
	return lanes > 0
}

// skipIdle has vectors skip the iterations of l that change nothing, and reports whether they can.
func (o *optimizer) skipIdle(l *cfg.Loop) bool {
	lanes := search.SkipIdle(o.forest, l, o.options.CPU)
	gain := float64(lanes)
	if len(l.Children) > 0 {
		gain = 1 // the inner loops may well be most of the work
	}
	if lanes > 0 {
		o.remarks.add(l.Header, plan.Note{Text: fmt.Sprintf("skips iterations that change nothing, %d at a time, and runs the others in order, on one thread", lanes), Vector: true, Gain: gain})
	}
	return lanes > 0
}

// filter runs l's tests and index arithmetic on vectors if its effects must stay in order, and reports whether so.
func (o *optimizer) filter(l *cfg.Loop) bool {
	lanes := search.Filter(o.forest.Graph, l, o.options.CPU)
	if lanes > 0 {
		o.remarks.add(l.Header, plan.Note{Text: fmt.Sprintf("vectorized as a filter: works out %d elements at a time, then acts on those that pass", lanes), Vector: true, Gain: float64(lanes)})
	}
	return lanes > 0
}

// innermost vectorizes the innermost loops of a checked path. Their guards ask
// less than the whole nest's, so they often pass where that one failed.
func (o *optimizer) innermost(loops []*cfg.Loop, regroup bool) {
	for _, l := range loops {
		if o.innermost(l.Children, regroup); len(l.Children) > 0 || !regroup && hasFloatSum(l) {
			continue
		}
		if v, _ := o.prepare(l, plan.Options{CPU: o.options.CPU, Regroup: regroup, Compact: true}, &lift.Case{}); v != nil && v.body.Vectors && !v.guarded.Scans {
			o.install(l, []*version{v}, false)
		}
	}
}

func hasFloatSum(l *cfg.Loop) bool {
	return slices.ContainsFunc(l.Header.Phis(), func(phi *ir.Value) bool {
		next := phi.Incoming(l.Latches[0]).Op
		return next == ir.OpFAdd || next == ir.OpFSub || next == ir.OpFMA
	})
}

// A version is a loop's optimized form, ready to be emitted.
type version struct {
	tree        *lift.Tree
	guarded     *guard.Guarded
	guard, body plan.Plan
	// hoped says that it asks more of the operands than the source does, and spare that
	// it is only there for when such hopes fail.
	hoped, spare bool
	// overwrites lists the new slices that it stores all of, and never reads.
	overwrites []*ir.Value
}

func (o *optimizer) prepare(l *cfg.Loop, options plan.Options, c *lift.Case) (*version, *nest.Obstacle) {
	if o.f.NumValues() > o.full {
		return nil, &nest.Obstacle{What: fmt.Sprintf("the loops before it used up the limit of %d added instructions; split the kernel", maxGrowth)}
	}
	if depth(l) > maxDepth {
		return nil, &nest.Obstacle{What: fmt.Sprintf("it is more than %d loops deep", maxDepth)}
	}
	results := slices.DeleteFunc(slices.Clone(l.Header.Values), func(v *ir.Value) bool { return o.users[v] == nil })
	if c.Period > 0 || c.Count != nil {
		results = l.Header.Phis()
	}
	tree, obstacle := lift.Loop(o.forest, l, c, results)
	if tree == nil {
		return nil, obstacle
	}
	split := false
	if !options.Compact {
		var hoped *bool
		if c.Hopeful {
			hoped = &c.Hoped
		}
		if tree.Body, split = rewrite.SplitAtDivisors(tree.Nest, rewrite.UnrollSorts(tree.Nest, tree.Body), hoped); split {
			tree.FindTests()
		}
	}
	guarded, obstacle := guard.Build(tree.Nest, tree.Body, c.Hopeful)
	if guarded == nil {
		return nil, obstacle
	}
	r := &rewrite.Rewriter{Nest: tree.Nest, Depend: guarded.Depend}
	for _, result := range tree.Results {
		r.Live = r.Live.Union(result.Value.Uses)
	}
	c.Hoped = c.Hoped || guarded.Hoped
	v := &version{tree: tree, guarded: guarded, hoped: c.Hoped, guard: plan.Plan{Stmts: guarded.Guard}}
	if len(l.Children) == 0 && !split && c.Then == nil {
		guarded.NeedTrips(v.fewestTrips(l))
	}
	if guarded.Scans || nest.Contains[*nest.Loop](guarded.Guard) {
		v.guard = plan.Make(r, guarded.Guard, plan.Options{CPU: options.CPU, Compact: true})
	}
	body := r.Tidy(guarded.Body)
	for _, array := range r.Overwritten(body) {
		v.overwrites = append(v.overwrites, array.Base.Value)
	}
	if v.body = plan.Make(r, body, options); bailsLate(v.body.Stmts) {
		return nil, &nest.Obstacle{What: "only a part of it would gain"}
	}
	*o.regroups = *o.regroups || v.body.Regroups
	return v, nil
}

// bailsLate reports whether a plan may leave the work to the source after it has done some.
func bailsLate(stmts []nest.Stmt) bool {
	stored := false
	for s := range nest.Walk(stmts) {
		switch s.(type) {
		case *nest.Store:
			stored = true
		case *nest.Bail:
			if stored {
				return true
			}
		}
	}
	return false
}

// repaysScans reports whether running ahead through the data gains more than
// checks in place would, or than a guard on each inner loop. If it reads only the
// bounds of scalar inner loops, dropping their checks is enough.
func (v *version) repaysScans(l *cfg.Loop) bool {
	if !v.body.Vectors {
		return v.guarded.ScanDepth == 1 && !v.guarded.ScansRows && len(l.Children) > 0
	}
	isCheap := !v.guarded.ScansRows && v.guard.Cycles < v.body.Cycles/4
	return (len(l.Children) == 0 && !v.guarded.ScansRows || v.body.Tiles || isCheap) && v.guard.Cycles+v.body.Cycles <= v.body.Unplanned
}

// fewestTrips returns how many iterations of an innermost loop it takes to repay its guard.
func (v *version) fewestTrips(l *cfg.Loop) int64 {
	switch {
	case v.guarded.Scans:
		return 32
	case l.Parent == nil:
		return 1
	case len(v.tree.Results) > 0:
		return 8 // partial results must be joined, too
	}
	return 4
}

func depth(l *cfg.Loop) (levels int) {
	for _, inner := range l.Children {
		levels = max(levels, depth(inner))
	}
	return levels + 1
}

// install puts versions before their loop. If counted, a failed guard is recorded, unless it
// only hoped for more than the next one asks.
func (o *optimizer) install(l *cfg.Loop, list []*version, counted bool) {
	header, preheader, clears := l.Header, l.Preheader(), takeNeedlessClears(l, list[0])
	b := ir.NewBuilder(header)
	b.Pos = header.Terminator().Pos
	exits := newExits(b, counted)
	clearFor(b, clears, nil)
	b.Br(header)
	header.ReplacePred(preheader, exits.Quiet)

	// The source's values give way to phis of both versions' in a new exit block.
	exit, merge := l.Exits()[0].To, b.NewBlock("after")
	header.ReplaceSucc(exit, merge)
	exit.ReplacePred(header, merge)
	b.SetBlock(merge)
	b.Br(exit)
	phis := map[*ir.Value]*ir.Value{}
	for _, result := range list[0].tree.Results {
		phis[result.Source] = b.Phi(result.Source.Type)
		phis[result.Source].AddIncoming(result.Source, header)
	}
	o.replaceOutside(l, merge, phis)

	start := b.NewBlock("guard")
	preheader.ReplaceSucc(header, start)
	for k, v := range list {
		b.SetBlock(start)
		clearFor(b, clears, v)
		own := exits
		if k < len(list)-1 {
			if start = b.NewBlock("guard"); v.hoped {
				own.Counted = start
			}
			own.Quiet = start
		}
		values := o.emit(b, v, own)
		for i, result := range v.tree.Results {
			phis[result.Source].AddIncoming(values[i], b.Block())
		}
		b.Br(merge)
	}
}

// newExits makes the blocks that a guard leaves by, and puts b where they meet.
func newExits(b *ir.Builder, counted bool) emit.Exits {
	exits := emit.Exits{Counted: b.NewBlock("checked"), Quiet: b.NewBlock("source")}
	if b.SetBlock(exits.Counted); counted {
		b.Emit(ir.OpCountChecked, ir.Void)
	}
	b.Br(exits.Quiet)
	b.SetBlock(exits.Quiet)
	return exits
}

// emit builds a version, and returns the values of its results.
func (o *optimizer) emit(b *ir.Builder, v *version, exits emit.Exits) []*ir.Value {
	results := make([]*nest.Expr, len(v.tree.Results))
	for i, result := range v.tree.Results {
		results[i] = result.Value
	}
	return emit.Tree(b, v.tree.Nest, o.options.CPU, exits, slices.Concat(v.guard.Stmts, v.body.Stmts), results)
}

// replaceOutside replaces the uses of l's values after its header has ended it.
// In a closed loop, those uses are phis.
func (o *optimizer) replaceOutside(l *cfg.Loop, merge *ir.Block, with map[*ir.Value]*ir.Value) {
	for source, phi := range with {
		for _, v := range o.users[source] {
			for i, arg := range v.Args {
				if arg == source && (!o.closed[l] || v.Op == ir.OpPhi && v.Blocks[i] == merge) {
					v.Args[i] = phi
				}
			}
		}
	}
}
