package loop

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/lift"
	"github.com/quern/quern/internal/optimize/loop/plan"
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
	o.installAhead(l, v, l.Preheader(), false)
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
