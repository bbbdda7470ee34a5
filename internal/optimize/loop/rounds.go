package loop

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/emit"
	"github.com/quern/quern/internal/optimize/loop/lift"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/plan"
	"github.com/quern/quern/ir"
)

// rounds gives a loop that swaps its buffers a version that runs its iterations into each
// other, if there is one, and reports whether so. The loop goes on from where that ends.
func (o *optimizer) rounds(l *cfg.Loop) bool {
	period := lift.Period(l)
	if period == 0 || len(l.Children) == 0 || o.muted {
		return false
	}
	options := o.options
	options.Ahead = true
	v, _ := o.prepare(l, options, &lift.Case{Period: period})
	if v == nil || !v.skews() {
		return false
	}
	o.reportSkews(l, v)

	header, preheader := l.Header, l.Preheader()
	b := ir.NewBuilder(o.f.NewBlock("guard"))
	b.Pos = header.Terminator().Pos
	preheader.ReplaceSucc(header, b.Block())
	skipped := b.NewBlock("source")
	results := make([]*nest.Expr, len(v.tree.Results))
	for i, result := range v.tree.Results {
		results[i] = result.Value
	}
	values := emit.Tree(b, v.tree.Nest, o.options.CPU, emit.Exits{Counted: skipped, Quiet: skipped}, slices.Concat(v.guard.Stmts, v.body.Stmts), results)
	ran, resume := b.Block(), b.NewBlock("resume")
	b.Br(resume)
	b.SetBlock(skipped)
	b.Br(resume)
	b.SetBlock(resume)
	for i, phi := range header.Phis() {
		start := b.Phi(phi.Type)
		start.AddIncoming(values[i], ran)
		start.AddIncoming(phi.Incoming(preheader), skipped)
		phi.Args[slices.Index(phi.Blocks, preheader)] = start
	}
	b.Br(header)
	header.ReplacePred(preheader, resume)
	return true
}

func (v *version) skews() bool {
	return slices.ContainsFunc(v.body.Notes, func(note plan.Note) bool { return note.Skews })
}

// reportSkews reports only what a version does beyond those that its loops have by themselves.
func (o *optimizer) reportSkews(l *cfg.Loop, v *version) {
	v.body.Notes = slices.DeleteFunc(v.body.Notes, func(note plan.Note) bool { return !note.Skews })
	o.report(l, v)
}
