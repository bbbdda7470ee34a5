package plan

import (
	"math"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A strategy offers candidates, which the cost model prices: see [planner.priced] for a
// finished tree, and [planner.block] for one whose loops are still to be planned. It
// has one of the three functions.
type strategy struct {
	name string
	// nest returns another form of a whole nest, which the later rows then work on.
	// It gets a copy of the planner, which it may change for them.
	nest func(*planner, []nest.Stmt) ([]nest.Stmt, bool)
	// siblings offers ways to run a list of statements with several loops.
	siblings func(*planner, *region)
	// loop offers ways to run a band's first loop, with all that is inside it.
	loop func(*planner, *band)
	// splits says that it plans the pieces that it makes, and so is not applied to such pieces.
	splits bool
	// early says that in a deep nest, whose inner loops take long to plan, it is tried before them too.
	early bool
	// repeats says that nest is applied to its own result, too.
	repeats bool
	needs   margin
}

// strategies are tried in order, after the source's own order has been priced.
var strategies = []strategy{
	{name: "peel borders", nest: (*planner).peelBorders, needs: clearGain},
	{name: "unroll constant loops", nest: (*planner).unrollInnermost, repeats: true, needs: clearGain},
	{name: "group narrow products", nest: (*planner).groupProducts},

	{name: "vectorize", loop: (*planner).offerVectors},
	{name: "reorder statements", loop: (*planner).offerReordered},
	{name: "unit stride", loop: (*planner).offerUnitStride, needs: noLoss},
	{name: "colliding rows", loop: (*planner).offerUnconflicted, needs: noLoss},
	{name: "scan", loop: (*planner).offerScans},
	{name: "jam pairs", loop: (*planner).offerPairs, needs: noLoss},
	{name: "register tile", loop: (*planner).offerTiles},
	{name: "cache blocks", loop: (*planner).offerBlocks},
	{name: "pack once", loop: (*planner).offerWindows, early: true},
	{name: "collapse", loop: (*planner).offerCollapsed},
	{name: "jam stencil rows", loop: (*planner).offerStencil},
	{name: "jam reductions", loop: (*planner).offerDots},
	{name: "thin version", loop: (*planner).offerThinVersion, needs: noLoss},
	{name: "narrow counts", loop: (*planner).offerNarrowCounts, splits: true, needs: clearGain},
	{name: "bins in registers", loop: (*planner).offerBinSums, splits: true, needs: clearGain},
	{name: "split counts", loop: (*planner).offerSplitCounts, splits: true, needs: noLoss},
	{name: "reroll channels", loop: (*planner).offerRerolled},
	{name: "jam window rows", loop: (*planner).offerWindowRows, needs: noLoss},
	{name: "jam walks", loop: (*planner).offerJammedWalks, needs: noLoss},
	{name: "quantized blocks", loop: (*planner).offerBlockProduct},
	{name: "one quantized sum", loop: (*planner).offerBlockSum},
	{name: "wavefront", loop: (*planner).offerWavefront, splits: true, needs: noLoss},
	{name: "distribute", loop: (*planner).offerDistributed, splits: true, needs: clearGain},
	{name: "isolate", loop: (*planner).offerIsolated, splits: true, needs: clearGain},
	{name: "strip-mine", loop: (*planner).offerStrips, splits: true, needs: clearGain},
	{name: "fuse", siblings: (*planner).offerPipeline, splits: true, needs: noLoss},
	{name: "strip-mine rows", loop: (*planner).offerInnerStrips, needs: clearGain},
	{name: "time tiles", loop: (*planner).offerTimeTiles, splits: true, needs: noLoss},
}

// Strategies returns the names that a [Candidate] may have, besides [SourceOrder].
func Strategies() (names []string) {
	for _, s := range strategies {
		names = append(names, s.name)
	}
	return names
}

// SourceOrder names the candidate that leaves a loop or a nest as it is. There always is one.
const SourceOrder = "source order"

// A margin is what a candidate must gain over the best so far.
type margin uint8

const (
	_ margin = iota // any gain will do
	// clearGain is for changes that make more code or more passes over memory, as the model is rough.
	clearGain
	// noLoss is for a refinement of the best so far, such as a version of it for some sizes.
	noLoss
)

const clearShare = 0.85

func (m margin) isMet(cycles, best float64) bool {
	switch m {
	case clearGain:
		return cycles < best*clearShare
	case noLoss:
		return cycles <= best
	}
	return cycles < best
}

// A contest keeps the best of the candidates for some statements.
type contest struct {
	best  *choice
	probe *Probe
	next  Candidate
	needs margin
}

// open starts the turn of a strategy.
func (c *contest) open(s strategy) { c.next.Strategy, c.next.Number, c.needs = s.name, 0, s.needs }

// offer enters a candidate, which may be nil.
func (c *contest) offer(candidate *choice) {
	if candidate == nil {
		return
	}
	if c.probe != nil && c.probe.Price != nil {
		c.next.Cycles = candidate.cycles
		if price := c.probe.Price(c.next); price != candidate.cycles { // else strategies know it by its address
			candidate = &choice{price, candidate.build, candidate.Outcome}
		}
		c.next.Number++
	}
	if c.best == nil || !math.IsInf(candidate.cycles, 1) && c.needs.isMet(candidate.cycles, c.best.cycles) {
		c.best = candidate
	}
}

func (p *planner) newContest(source *ir.Block) contest {
	return contest{probe: p.Probe, next: Candidate{Strategy: SourceOrder, Loop: source}}
}

// offerForms enters a form of a nest that strategy s made, and those that the rows make of it.
func (p *planner) offerForms(c *contest, s strategy, stmts []nest.Stmt, rows []strategy) {
	c.next.Strategy, c.needs = s.name, s.needs
	if c.offer(p.block(nil, stmts, !p.Compact)); c.best.conclusive {
		return
	}
	for i := len(rows) - 1; i >= 0; i-- {
		if rows[i].nest == nil {
			continue
		}
		own, later := new(*p), rows[i+1:]
		if rows[i].repeats {
			later = rows[i:]
		}
		if form, ok := rows[i].nest(own, stmts); ok {
			own.offerForms(c, rows[i], form, later)
		}
	}
}

// A region is a list of statements inside some loops.
type region struct {
	contest
	outer []*nest.Loop
	stmts []nest.Stmt
}

// block returns the best way to run the statements.
func (p *planner) block(outer []*nest.Loop, stmts []nest.Stmt, maySplit bool) *choice {
	apart := p.oneByOne(outer, stmts, maySplit)
	var loops []*nest.Loop
	for _, s := range stmts {
		if l, ok := s.(*nest.Loop); ok {
			loops = append(loops, l)
		}
	}
	if len(loops) < 2 {
		return apart
	}
	r := &region{p.newContest(loops[0].Counter.Source), outer, stmts}
	r.best = apart
	for _, s := range p.strategies {
		if s.siblings != nil && (maySplit || !s.splits) {
			r.open(s)
			s.siblings(p, r)
		}
	}
	return r.best
}

// loop returns the best way to run l.
func (p *planner) loop(outer []*nest.Loop, l *nest.Loop, maySplit bool) *choice {
	b := p.survey(outer, l)
	for _, s := range p.strategies {
		if s.early && depth(l) >= leastLayerDepth {
			early := *b
			early.best = p.priced(outer, Outcome{}, l)
			early.open(s)
			if s.loop(p, &early); early.best.conclusive {
				return early.best
			}
		}
	}
	b.offer(p.inOrder(b, maySplit))
	if l.Leftover || l.While != nil {
		return b.best
	}
	for _, s := range p.strategies {
		if s.loop != nil && (maySplit || !s.splits) {
			b.open(s)
			s.loop(p, b)
		}
	}
	return b.best
}
