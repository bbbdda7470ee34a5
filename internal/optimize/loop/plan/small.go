package plan

import (
	"fmt"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/internal/runtime/target"
)

// maxCollapsedVectors bounds the size of a block of results that is kept as one run of lanes.
const maxCollapsedVectors = 8

func (p *planner) offerCollapsed(b *band) {
	for _, columns := range slices.Backward(b.free) {
		for _, rows := range slices.Backward(b.free) {
			if rows != columns {
				b.offer(p.collapsed(b, rows, columns))
			}
		}
	}
}

// collapsed vectorizes a small block of results, whose rows are shorter than a
// register, as a whole: several rows share a vector, and operands are shuffled to match.
func (p *planner) collapsed(b *band, rows, columns *nest.Loop) *choice {
	height, heightKnown := rows.MaxTrips()
	width, widthKnown := columns.MaxTrips()
	if !heightKnown || !widthKnown || width*height > int64(maxCollapsedVectors*p.CPU.VectorBytes) || width >= int64(p.CPU.VectorBytes) {
		return nil
	}
	loops, body := p.arrange(b, rows, columns)
	if loops == nil {
		return nil
	}
	others := loops[:len(loops)-2]
	l, ok := p.Collapse(loops[len(others)], loops[len(others)+1], body)
	if !ok || !p.canRunInStep(l) || !p.vectorize(l) || width >= int64(l.Lanes) {
		return nil
	}
	count := int(height * width)
	l.Copies, l.Permute = (count+l.Lanes-1)/l.Lanes, true
	l.MaskTail = p.CPU.Has(target.MaskedWords)
	for s := range nest.All[*nest.Store](l.Body) {
		ok = ok && p.spacing(s.Access, l, p.Varying(l)) == adjacent
	}
	if !ok || l.Copies > min(maxCollapsedVectors, p.CPU.VectorRegs/2) || count%l.Lanes != 0 && !l.MaskTail {
		return nil
	}
	p.unrollInner(l, 1)
	o := Outcome{Vectors: true, Tiles: true, Notes: vectorNotes(l, fmt.Sprintf("vectorized together with the loop over its rows: %s", describe(l)))}
	return p.priced(b.outer, o, rewrite.Wrap(others, l)...)
}

// isPermuted reports whether the lanes of a along l come from one or two nearby vectors.
func (p *planner) isPermuted(a *nest.Access, l *nest.Loop) bool {
	if !l.Permute {
		return false
	}
	count, _ := l.MaxTrips()
	_, steps, ok := p.Pattern(a, l.Counter, 0, min(l.Lanes, int(count)))
	return ok && slices.Max(steps)-slices.Min(steps) < 2*int64(l.Lanes)
}
