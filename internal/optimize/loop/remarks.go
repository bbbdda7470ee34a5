package loop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/guard"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/plan"
	"github.com/quern/quern/ir"
)

// A Remark says what became of one loop of the source.
type Remark struct {
	Pos   ir.Pos
	Depth int // 1 for an outermost loop
	Text  string
	// Vectorized says that the loop's work is done with vectors, along it or along another loop.
	Vectorized bool
	// Threads says that its iterations, or those of a loop inside it, may be shared among threads.
	Threads bool
	// Gain is how many times as fast as its source the nest that it starts is expected to run on one thread.
	Gain float64
	// Regroups says that some version of the kernel's loops may group a float sum otherwise than the source.
	Regroups bool
	// Hindrance is why it is not vectorized.
	Hindrance string
	// NeedsReassociate says that only the order of a float sum keeps it scalar.
	NeedsReassociate bool
}

// WithSharedSums returns the remark on a loop once a later pass has put its sums into the lanes of a vector.
func (r Remark) WithSharedSums() Remark {
	if !r.Vectorized {
		r.Text = "its sums share one vector; " + strings.Replace(r.Text, "not vectorized", "not vectorized further", 1)
		r.Vectorized, r.NeedsReassociate = true, false
	}
	return r
}

// remarks collects the notes on each loop, by its header.
type remarks map[*ir.Block][]plan.Note

//go:noinline
func (r remarks) add(header *ir.Block, note plan.Note) {
	if note.Source = header; !slices.Contains(r[header], note) {
		r[header] = append(r[header], note)
	}
}

func (r remarks) blocked(l *cfg.Loop, obstacle *nest.Obstacle) {
	text := obstacle.What
	if at := obstacle.Pos; at.Line != 0 && at != l.Header.Terminator().Pos {
		text += fmt.Sprintf(" (line %d)", at.Line)
	}
	if len(l.Children) > 0 {
		r.add(l.Header, plan.Note{Text: "not optimized as a whole, so on one thread: " + text})
	} else {
		if r.add(l.Header, plan.Note{Text: text, Hindrance: true}); l.Parent == nil {
			r.add(l.Header, plan.Note{Text: plan.OneThread + text})
		}
	}
}

func (r remarks) hindrances(notes []plan.Note) {
	for _, note := range notes {
		if note.FloatOrder {
			r.add(note.Source, note)
		}
	}
}

func (r remarks) planned(l *cfg.Loop, g *guard.Guarded, notes []plan.Note, gain float64) {
	text := "one guard rules out overlap"
	if g.Checks > 0 {
		text = "one guard replaces its checks and rules out overlap"
	}
	if g.Scans {
		text += ", scanning indices or rows ahead"
	}
	for _, note := range notes {
		if note.Source == nil {
			note.Source = l.Header
		}
		r.add(note.Source, note)
	}
	r.add(l.Header, plan.Note{Text: text, Gain: gain})
}

// list leaves out the loops with the hidden headers, for which their one inner loop speaks.
func (r remarks) list(forest *cfg.Forest, hidden []*ir.Block) []Remark {
	var list []Remark
	for _, l := range forest.All {
		if slices.Contains(hidden, l.Header) {
			continue
		}
		remark := Remark{Pos: l.Header.Terminator().Pos, Depth: l.Depth, Vectorized: r.any(l, func(n plan.Note) bool { return n.Vector })}
		if l.Parent != nil && slices.Contains(hidden, l.Parent.Header) {
			remark.Depth--
		}
		remark.Threads = r.any(l, func(n plan.Note) bool { return n.Threads })
		var texts []string
		hindered := false
		for _, note := range r[l.Header] {
			switch remark.Gain = max(remark.Gain, note.Gain); {
			case hindered && note.Text == plan.OneThread+remark.Hindrance:
				texts = append(texts, "on one thread for that reason")
			case note.Text == "" && !note.Hindrance:
			case !note.Hindrance:
				texts = append(texts, note.Text)
			case !remark.Vectorized && !hindered:
				hindered = true
				texts = append(texts, "not vectorized: "+note.Text)
				remark.Hindrance, remark.NeedsReassociate = note.Text, note.FloatOrder
			}
		}
		if texts == nil {
			texts = []string{"runs in order"}
		}
		remark.Text = strings.Join(texts, "; ")
		list = append(list, remark)
	}
	return list
}

// any reports whether a note on l, or on a loop inside it, passes the test.
func (r remarks) any(l *cfg.Loop, test func(plan.Note) bool) bool {
	return slices.ContainsFunc(r[l.Header], test) || slices.ContainsFunc(l.Children, func(inner *cfg.Loop) bool { return r.any(inner, test) })
}
