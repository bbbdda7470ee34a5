package plan

import (
	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

// haloShare is how many times as many rows a strip has as are computed twice.
const haloShare = 8

// offerPipeline fuses nests that pass their results on. It has the price of the nests, as what it
// saves is making intermediate arrays, which is not theirs, or traffic at sizes that the model does not expect.
func (p *planner) offerPipeline(r *region) {
	if !p.Ahead || len(r.outer) > 0 || r.best.Regroups {
		return
	}
	line := p.Pipeline(r.stmts)
	if line == nil {
		return
	}
	var rowBytes poly.Poly
	for _, w := range line.Buffers {
		rowBytes = rowBytes.Add(w.Stride)
	}
	axis, valid, text := line.Axes[0], line.Valid, "fused with its neighbours in strips, so that the slices between them shrink to a few rows"
	if line.Buffers == nil {
		rowBytes, _ = p.pointBytes(line.Sweeps, 1)
		valid, text = p.And(valid, p.Holds(axis.Hi.Sub(axis.Lo).Mul(rowBytes).Plus(-int64(leastGridCaches*p.CPU.L2)))), "fused with its neighbours in strips when their operands are larger than the cache"
	}
	if rowBytes.IsWild() || valid == p.Bool(false) {
		return
	}
	rows := p.Max(p.Div(constant(p.CPU.L1/2), p.Max(rowBytes, constant(1))), poly.Const(max(haloShare*line.Halo, 4)))
	rows = p.Div(p.Min(rows, p.Max(axis.Hi.Sub(axis.Lo), constant(1)).Plus(3)), constant(4)).Scale(4) // whole tiles of rows
	strip := p.NewCounter(line.Grid[0].Counter.Source)
	strips, first := nest.Range(strip, nil, p.CeilDiv(axis.Hi.Sub(axis.Lo), rows)), axis.Lo.Add(strip.Poly().Mul(rows))
	strips.Work = p.Op(ir.OpFMul, ir.Double, p.double(axis.Hi.Sub(axis.Lo).Mul(rowBytes)), p.Outside(ir.ConstFloat(ir.Double, p.CPU.L2Line/lineBytes*4)))

	var buffers []nest.Stmt
	for _, w := range line.Buffers {
		buffers = append(buffers, p.stripBuffer(w, first, rows)...)
	}
	inner := p.alone([]*nest.Loop{strips}, line.Strip(rewrite.Part{Start: first, Size: rows, Estimate: nest.UnknownTrips}))
	if inner.Regroups || line.Buffers == nil && (r.best.Vectors && !inner.Vectors || r.best.Tiles && !inner.Tiles) {
		return
	}
	o := inner.Outcome
	for _, s := range r.stmts {
		if l, ok := s.(*nest.Loop); ok {
			o.Notes = append(o.Notes, Note{Source: l.Counter.Source, Skews: true, Text: text})
		}
	}
	r.offer(&choice{r.best.cycles, func() []nest.Stmt {
		return []nest.Stmt{&nest.Bail{OK: valid, Quiet: true}, strips.WithBody(append(buffers, inner.build()...)...)}
	}, o})
}

// stripBuffer gives an array memory for one strip.
func (p *planner) stripBuffer(w rewrite.Buffer, first, rows poly.Poly) []nest.Stmt {
	start, bytes := first.Mul(w.Stride).Add(w.Lo), rows.Plus(-1).Mul(w.Stride).Add(w.Hi).Sub(w.Lo)
	stmts := []nest.Stmt{&nest.Reserve{Array: w.Array, Bytes: bytes, Skip: start, Needed: p.Bool(true)}}
	if !w.Cleared {
		return stmts
	}
	c, size := p.NewCounter(nil), int64(w.Elem.Size())
	element := p.Access(w.Array, nil, start.Add(c.Poly().Scale(size)), w.Elem)
	clear := nest.Range(c, nil, p.Div(bytes, poly.Const(size)), &nest.Store{Access: element, Value: p.Outside(ir.Zero(w.Elem))})
	clear.Lanes = p.CPU.VectorBytes / int(size)
	return append(stmts, clear)
}

// alone plans statements whose loops are all to stay on one thread.
func (p *planner) alone(outer []*nest.Loop, stmts []nest.Stmt) *choice {
	own := *p
	own.Threads = false
	c := own.block(outer, stmts, false)
	return &choice{c.cycles, func() []nest.Stmt { return own.shareWork(outer, c.build(), 0, &Outcome{}) }, c.Outcome}
}
