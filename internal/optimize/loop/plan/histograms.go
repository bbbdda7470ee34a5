package plan

import (
	"fmt"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
)

const (
	// mostRegisterBins is how many sums a loop can keep in vector registers.
	mostRegisterBins = 8
	// histogramCopies hides the wait for a bin that was just stored.
	histogramCopies = 4
	// maxCountedLoops keeps the product of their counts from overflowing.
	maxCountedLoops = 3
	// leastCountsPerBin repays clearing the copies and adding them up.
	leastCountsPerBin = 8
)

// histograms returns those of a band, unless the loop around it has them too.
func (p *planner) histograms(b *band) *rewrite.Histograms {
	if p.Compact || b.independent || len(b.outer) > 0 && p.Histograms(b.outer[len(b.outer)-1]) != nil {
		return nil
	}
	return p.Histograms(b.loops[0])
}

// offerBinSums makes a reduction of each bin, if there are few.
func (p *planner) offerBinSums(b *band) {
	h := p.histograms(b)
	if h == nil || h.Bins > mostRegisterBins {
		return
	}
	before, l, after := h.InVariables()
	if sums := p.loop(b.outer, l, true); sums.Vectors {
		c := &choice{sums.cycles + p.cycles(b.outer, after), func() []nest.Stmt { return slices.Concat(before, sums.build(), after) }, sums.Outcome}
		b.offer(c.noting(l, fmt.Sprintf("keeps its %d bins in registers", h.Bins)))
	}
}

// offerSplitCounts adds a version for long runs of a histogram, in which equal neighbours do not wait for each other.
func (p *planner) offerSplitCounts(b *band) {
	h := p.histograms(b)
	if h == nil || b.best.Vectors || len(h.Band) > maxCountedLoops {
		return
	}
	long := p.Holds(h.Counts(0).Plus(-leastCountsPerBin * max(h.Bins, 32)))
	if long == p.Bool(false) {
		return
	}
	split, valid := h.Split(histogramCopies, p.CPU.VectorBytes)
	c := version(p.And(long, valid), p.priced(b.outer, Outcome{}, split...), b.best)
	c.Notes = append(c.Notes, Note{Source: b.loops[0].Counter.Source, Gain: 2, Text: fmt.Sprintf("counts into %d copies of its bins by turns when it is long", histogramCopies)})
	b.offer(c)
}
