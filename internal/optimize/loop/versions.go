package loop

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/lift"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/plan"
)

// versions returns those of a whole nest in the order in which they are tried: one for each case
// of its switches and, if any rests on a hope, a plain one after them.
func (o *optimizer) versions(l *cfg.Loop) (list []*version, obstacle *nest.Obstacle) {
	cases := lift.Cases(o.forest, l)
	var hoped bool
	for _, known := range cases {
		c := lift.Case{Known: known, Hopeful: true}
		v, obstacle := o.whole(l, o.options, &c)
		if hoped = hoped || c.Hoped; v == nil && len(cases) == 1 && !hoped {
			return nil, obstacle
		} else if v == nil {
			list = nil
			break
		}
		list = append(list, v)
	}
	if list != nil && !hoped {
		return list, nil
	}
	options := o.options
	options.Compact = list != nil
	v, obstacle := o.whole(l, options, &lift.Case{})
	if v != nil {
		v.spare, list = list != nil, append(list, v)
	}
	return list, obstacle
}

// isDoubtful reports whether the last guard of a nest may fail on operands that are in order.
func (v *version) isDoubtful() bool { return v.hoped || v.guarded.Doubtful }

// fallBack gives the loops inside l versions of their own, for when those of l do not apply.
// It is the guards of these that count as failed.
func (o *optimizer) fallBack(l *cfg.Loop, regroup bool) {
	quiet := *o
	quiet.remarks, quiet.muted, quiet.options.Regroup = remarks{}, true, regroup
	for _, inner := range l.Children {
		if len(inner.Children) > 0 {
			quiet.outermost(inner)
		} else if v, _ := quiet.whole(inner, plan.Options{CPU: o.options.CPU, Regroup: regroup, Compact: true}, &lift.Case{}); v != nil {
			o.install(inner, []*version{v}, true)
		}
	}
}

// installAll puts versions before l, and arranges for what runs if all their guards fail.
func (o *optimizer) installAll(l *cfg.Loop, list []*version) {
	last := list[len(list)-1]
	regroup := slices.ContainsFunc(list, func(v *version) bool { return v.body.Regroups })
	isFlat := depth(l) == 2 && last.guarded.ForgiveOverlappingRows()
	doubtful := len(l.Children) > 0 && last.isDoubtful()
	if o.install(l, list, !doubtful && !last.hoped); doubtful || isFlat {
		o.fallBack(l, regroup)
	} else {
		o.innermost(l.Children, regroup)
	}
}
