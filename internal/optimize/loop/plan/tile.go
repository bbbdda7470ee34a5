package plan

import (
	"fmt"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
)

// maxBand bounds the loops among which a tile's two are sought.
const maxBand = 8

// A tile is a band reordered so that its innermost work is a block of results in
// registers: the others, then rows (which may be nil), then the vector loop.
type tile struct {
	outer, others []*nest.Loop
	rows, vector  *nest.Loop
	// interchanged, if not nil, is the source's first loop, when the order has changed.
	interchanged *nest.Loop
}

func (t *tile) loops() []*nest.Loop {
	if t.rows == nil {
		return nest.Inside(t.others, t.vector)
	}
	return nest.Inside(t.others, t.rows, t.vector)
}

// offerTiles tries each free loop of a band as the vector loop, alone and with each
// other one as rows.
func (p *planner) offerTiles(b *band) {
	for _, v := range slices.Backward(b.free) {
		for _, u := range slices.Backward(nest.Inside(b.free, nil)) {
			if t := p.tile(b, u, v); t != nil {
				b.tiles = append(b.tiles, t)
				b.offer(p.direct(t))
			}
		}
	}
}

// arrange moves the chosen free loops inwards, and under them the loops that only
// sum into what those pick out. It returns the loops outside the tile followed by
// the chosen ones, and the body.
func (p *planner) arrange(b *band, chosen ...*nest.Loop) (loops []*nest.Loop, body []nest.Stmt) {
	if len(b.loops) > maxBand {
		return nil, nil
	}
	var stored nest.Set
	for s := range nest.All[*nest.Store](b.body) {
		stored = stored.Union(s.Access.Uses)
	}
	var others, sums []*nest.Loop
	open := true // loops that depend on their order keep it
	for _, l := range slices.Backward(b.loops) {
		switch free := slices.Contains(b.free, l); {
		case slices.Contains(chosen, l):
		case open && !free && !stored.Has(l.Counter.Place):
			sums = slices.Insert(sums, 0, l)
		default:
			others, open = slices.Insert(others, 0, l), open && free
		}
	}
	order := slices.Concat(others, chosen, sums)
	loops, ok := p.Permute(b.outer, b.loops, order)
	if !ok {
		return nil, nil
	}
	outside := len(others) + len(chosen)
	for i, l := range order[:outside] {
		if slices.Contains(b.free, l) {
			loops[i].Work = p.marked
		}
	}
	return loops[:outside], p.promote(nest.Inside(b.outer, loops[:outside]...), rewrite.Wrap(loops[outside:], b.body...))
}

func (p *planner) tile(b *band, rows, vector *nest.Loop) *tile {
	chosen := []*nest.Loop{vector}
	if rows != nil {
		if rows == vector || !p.isShared(b, rows, vector) {
			return nil
		}
		chosen = []*nest.Loop{rows, vector}
	}
	loops, body := p.arrange(b, chosen...)
	if loops == nil {
		return nil
	}
	t := &tile{outer: b.outer, others: loops[:len(loops)-len(chosen)], vector: loops[len(loops)-1]}
	if t.vector.Body = body; !p.canRunInStep(t.vector) || !p.vectorize(t.vector) {
		return nil
	}
	if t.vector.IsInnermost() {
		t.vector.Body = p.StoresLast(nest.Inside(b.outer, loops...), body)
	}
	if rows != nil {
		t.rows, t.vector.Work = loops[len(loops)-2], nil
		if t.rows.Body = []nest.Stmt{t.vector}; t.vector.IsInnermost() || !p.canRunInStep(t.rows) {
			return nil
		}
	}
	if !slices.EqualFunc(loops, b.loops[:len(loops)], func(a, b *nest.Loop) bool { return a.Counter == b.Counter }) {
		t.interchanged = b.loops[0]
	}
	return t
}

// isShared reports whether several iterations of rows could share a load that varies by lane.
func (p *planner) isShared(b *band, rows, vector *nest.Loop) bool {
	return slices.ContainsFunc(b.sites, func(s nest.Site) bool {
		return !s.Writes && s.Access.Uses.Has(vector.Counter.Place) && !s.Access.Uses.Has(rows.Counter.Place)
	})
}

// direct runs a tile on its operands where they are.
func (p *planner) direct(t *tile) *choice {
	own := *t
	own.vector = t.vector.WithBody(t.vector.Body...)
	rows := 1
	if t.rows == nil {
		own.vector.Copies = p.copies(own.vector)
	} else if rows, own.vector.Copies = p.shape(t.rows, own.vector); rows > 1 {
		own.rows = t.rows.WithBody()
		own.rows.Copies = rows
	} else {
		return nil
	}
	if p.unrollInner(own.vector, rows); rows == 1 {
		p.prefetchScatter(slices.Concat(t.outer, t.others), own.vector)
	}
	p.stream(own.vector)
	return p.priced(t.outer, own.outcome(), rewrite.Wrap(own.loops(), own.vector.Body...)...)
}

func (t *tile) outcome() Outcome {
	o := Outcome{Vectors: true, Tiles: !t.vector.IsInnermost()}
	o.Notes = vectorNotes(t.vector, "vectorized: "+describe(t.vector))
	if t.rows != nil {
		o.Notes = append(o.Notes, Note{Source: t.rows.Counter.Source, Text: fmt.Sprintf("register tile: %d rows by %d columns", t.rows.Width(), t.vector.Width())})
	}
	if t.interchanged != nil {
		o.Tiles, o.Notes = true, append(o.Notes, Note{Source: t.interchanged.Counter.Source, Text: "loops interchanged"})
	}
	return o
}
