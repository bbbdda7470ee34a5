package loop

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/lift"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/plan"
	"github.com/quern/quern/internal/optimize/loop/search"
	"github.com/quern/quern/ir"
)

// untilExit serves a loop with several ways out. A scout counts the iterations before the one that
// leaves, a version runs those, and the loop goes on from there. It reports whether that gives vectors.
func (o *optimizer) untilExit(l *cfg.Loop) bool {
	if len(l.Exits()) < 2 || o.muted {
		return false
	}
	scout := search.NewScout(o.forest, l)
	// An inner loop that looks for something is often over before a scout would be.
	if scout == nil || scout.Searches() && l.Parent != nil {
		return false
	}
	v, _ := o.prepare(l, o.options, &lift.Case{Count: scout.Count})
	if v == nil || !v.body.Vectors || v.guarded.Scans && !v.repaysScans(l) || v.changes(scout.Loads) {
		return false
	}
	entry := scout.Emit(o.options.CPU)
	if entry == nil {
		return false
	}
	o.report(l, v)
	o.remarks.add(l.Header, plan.Note{Text: "the iteration that leaves it is found beforehand"})
	o.installAhead(l, v, entry, true)
	o.innermost(l.Children, v.body.Regroups)
	return true
}

// changes reports whether the nest may store to what one of the source's loads reads later.
func (v *version) changes(loads []*ir.Value) bool {
	var read nest.Set
	for _, load := range loads {
		read = read.With(v.tree.ArrayOf(load).Place)
	}
	sites := v.tree.Nest.Sites(nil, v.guarded.Body...)
	for _, store := range sites {
		for _, load := range sites {
			if !store.Writes || load.Writes || !read.Has(load.Access.Array.Place) {
				continue
			}
			if len(load.Loops) == 0 || len(store.Loops) == 0 || load.Loops[0] != store.Loops[0] {
				return true
			}
			root := load.Loops[0]
			relations := []depend.Relation{{Moving: nest.Writes(root), Later: root.Counter}}
			if store.Order < load.Order {
				relations = append(relations, depend.Relation{Moving: nest.Writes(root.Body...)})
			}
			if slices.ContainsFunc(relations, func(r depend.Relation) bool { return v.guarded.Depend.Conflict(store, load, r) }) {
				return true
			}
		}
	}
	return false
}

// installAhead puts a version between a loop and the block that enters it. The loop goes on from
// where the version ends. If counted, a failed guard is recorded.
func (o *optimizer) installAhead(l *cfg.Loop, v *version, entry *ir.Block, counted bool) {
	header := l.Header
	b := ir.NewBuilder(o.f.NewBlock("guard"))
	b.Pos = header.Terminator().Pos
	entry.ReplaceSucc(header, b.Block())
	start, exits := b.Block(), newExits(b, counted)
	b.SetBlock(start)
	values := o.emit(b, v, exits)
	ran, resume := b.Block(), b.NewBlock("resume")
	b.Br(resume)
	b.SetBlock(exits.Quiet)
	b.Br(resume)
	b.SetBlock(resume)
	for i, phi := range header.Phis() {
		first := b.Phi(phi.Type)
		first.AddIncoming(values[i], ran)
		first.AddIncoming(phi.Incoming(entry), exits.Quiet)
		phi.Args[slices.Index(phi.Blocks, entry)] = first
	}
	b.Br(header)
	header.ReplacePred(entry, resume)
}
