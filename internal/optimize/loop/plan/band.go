package plan

import (
	"fmt"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
)

// around runs l one iteration at a time, and plans the loops inside it.
func (p *planner) around(outer []*nest.Loop, l *nest.Loop, maySplit bool) *choice {
	inner := p.block(nest.Inside(outer, l), l.Body, maySplit)
	build := func() []nest.Stmt {
		return p.sparingShortRuns(l.WithBody(p.StartFromFills(nest.Inside(outer, l), inner.build())...))
	}
	return &choice{l.Trips()*(inner.cycles+passCycles) + entryCycles, build, inner.Outcome}
}

// A band is loops that nest perfectly, with what is known about them.
type band struct {
	contest
	outer, loops []*nest.Loop
	body         []nest.Stmt
	sites        []nest.Site
	// independent says that the first loop's iterations share no memory.
	independent bool
	// free lists the loops whose iterations can run in any order, anywhere in the band.
	free []*nest.Loop

	// What strategies leave for later ones: the first loop vectorized where it stands, the
	// register tiles, and the cheapest candidate with vectors along a reduction.
	vectors *choice
	tiles   []*tile
	dots    *choice
}

func (p *planner) survey(outer []*nest.Loop, l *nest.Loop) *band {
	b := &band{contest: p.newContest(l.Counter.Source), outer: outer, loops: rewrite.Band(l), sites: p.Sites(outer, l)}
	b.body = b.loops[len(b.loops)-1].Body
	b.independent = p.Independent(b.sites, l, l)
	for _, member := range b.loops {
		if len(member.Carried()) == 0 && (member == l && b.independent || member != l && p.Independent(b.sites, l, member)) {
			b.free = append(b.free, member)
		}
	}
	return b
}

// inOrder runs a band's first loop one iteration at a time.
func (p *planner) inOrder(b *band, maySplit bool) *choice {
	l := b.loops[0].WithBody(b.loops[0].Body...)
	if slices.Contains(b.free, b.loops[0]) {
		l.Work = p.marked
	} else if maySplit {
		p.shareWithScratch(b, l)
	}
	if !l.IsInnermost() {
		return p.around(b.outer, l, maySplit)
	}
	l.Ordered = !b.independent
	c, lanes := p.priced(b.outer, Outcome{}, l), p.sharedLanes(l.Body)
	if lanes > 1 {
		c.Notes = []Note{{Source: l.Counter.Source, Text: fmt.Sprintf("vectorized: its statements share vectors of %d lanes", lanes), Vector: true}}
	}
	l.Unroll = p.unrolling(l, nil, 1)
	c.build = func() []nest.Stmt {
		l := l.WithBody(p.StoresLast(nest.Inside(b.outer, l), l.Body)...)
		if !l.Ordered || lanes > 1 {
			return []nest.Stmt{l}
		}
		before, l := p.CarryStores(b.outer, l)
		return append(before, l)
	}
	return c
}
