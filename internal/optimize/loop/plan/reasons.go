package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
)

// This file says, in the source's terms, why a plan does not do more.

// OneThread starts the note on why a nest is not shared among threads.
const OneThread = "on one thread, as "

func namesOf(vars []*nest.Var) string {
	var names []string
	for _, v := range vars {
		if v.Name != "" && !slices.Contains(names, v.Name) {
			names = append(names, v.Name)
		}
	}
	return cmp.Or(strings.Join(names[:min(len(names), 3)], " and "), "a value")
}

// recurrenceOf names the variables of l that are more than sums.
func (p *planner) recurrenceOf(l *nest.Loop) string {
	vars := slices.DeleteFunc(l.Carried(), func(v *nest.Var) bool {
		if !p.Explain {
			return false
		}
		users := slices.DeleteFunc(slices.Clone(l.Body), func(s nest.Stmt) bool { return !p.Reads(s).Union(nest.Writes(s)).Has(v.Place) })
		_, folding := p.Reductions(l.WithBody(users...))
		return folding != rewrite.Recurrence
	})
	return "each iteration needs " + namesOf(vars) + " from the one before"
}

// conflictIn says which memory ties the iterations of a band's first loop together.
func (p *planner) conflictIn(b *band) string {
	l, name := b.loops[0], "a slice"
	later := depend.Relation{Moving: nest.Writes(l), Later: l.Counter}
	analysis := *p.Depend // with a budget of its own, so that asking changes no plan
	for _, s := range b.sites {
		if one := []nest.Site{s}; p.Explain && s.Writes && (analysis.Any(one, b.sites, later) || analysis.Any(b.sites, one, later)) {
			name = s.Access.Array.Name()
			break
		}
	}
	return "an iteration may write an element of " + name + " that another one uses"
}

// Reasons returns notes on what the plan leaves out of a nest's loops: those that are
// gone or stay scalar with no word said, and why the outermost is not shared among threads.
func (plan *Plan) Reasons(source []nest.Stmt) (notes []Note) {
	kept := map[*nest.Counter]bool{}
	threads := false
	for l := range nest.All[*nest.Loop](plan.Stmts) {
		kept[l.Counter], threads = true, threads || l.Work != nil
	}
	var root *nest.Loop
	for l := range nest.All[*nest.Loop](source) {
		root = cmp.Or(root, l)
		switch at := l.Counter.Source; {
		case at == nil || slices.ContainsFunc(plan.Notes, func(n Note) bool { return n.Source == at }):
		case !kept[l.Counter] && l != root:
			notes = append(notes, Note{Source: at, Text: "unrolled into the loop around it"})
		case l.While != nil:
			notes = append(notes, Note{Source: at, Text: "its data decide when it ends", Hindrance: true})
		}
	}
	if root != nil && !threads {
		notes = append(notes, Note{Source: root.Counter.Source, Text: OneThread + plan.planner.whyOneThread([]nest.Stmt{root})})
	}
	return notes
}

func (p *planner) whyOneThread(stmts []nest.Stmt) string {
	if !p.Threads {
		return "the kernel is serial"
	}
	var l *nest.Loop
	for l = range nest.All[*nest.Loop](p.promote(nil, stmts)) {
		break
	}
	if _, folding := p.Reductions(l); len(l.Carried()) > 0 && folding == rewrite.Recurrence {
		return p.recurrenceOf(l)
	} else if len(l.Carried()) > 0 {
		return "all iterations update " + namesOf(l.Carried())
	}
	if b := p.survey(nil, l); !b.independent {
		return p.conflictIn(b)
	}
	if p.work(l).sizes == nil {
		return "it is too little work"
	}
	return "the order that is fastest on one has no loop to share"
}

// whyVectorsLose says what makes a vector version of a band's first loop no faster.
func whyVectorsLose(b *band) string {
	l := b.loops[0]
	for _, s := range b.sites {
		if step, _ := s.Access.Offset.Coef(l.Counter.Atom).Const(); s.Access.Uses.Has(l.Counter.Place) && max(step, -step) != s.Access.Size() {
			return "vectors would not pay, as its iterations lie apart in " + s.Access.Array.Name()
		}
	}
	if count, _ := l.MaxTrips(); count >= 0 && count < nest.RaggedTrips || l.Counter.Ragged {
		return "vectors would not pay, as it is short"
	}
	return "vectors would not pay, as they would do its operations one by one, or wait on each other"
}
