package search

import (
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// A widener emits one turn of a filter's vector loop, for the iterations from at on.
type widener struct {
	*stripper
	at      *ir.Value
	vectors map[*ir.Value]*ir.Value
	reached map[*ir.Block]*ir.Value
}

// fill adds the lanes that reach an arm to its buffers, which hold count entries, and returns the new count.
func (w *widener) fill(r *run, count *ir.Value) *ir.Value {
	put := func(column int, x, at *ir.Value) { w.Store(x, w.GEP(x.Type.Elem, r.buffers[column], at)) }
	if w.f.isUsual(r.entry) {
		for i, v := range r.columns {
			put(i, w.vector(v), count)
		}
		return w.Add(count, word(int64(w.lanes)))
	}
	bits := w.Convert(ir.OpZExt, w.Convert(ir.OpBitcast, w.reach(r.entry), ir.Int(w.lanes)), ir.I64)
	after := func(lanes int) *ir.Value { return w.Add(count, w.Op(ir.OpCtPop, w.And(bits, word(1<<lanes-1)))) }
	for i, v := range r.columns {
		// Without an instruction for it, four lanes are what one shuffle compresses.
		x, group := w.vector(v), 4
		if w.cpu.ISA == target.AVX512 {
			group = min(w.lanes, w.cpu.VectorBytes/v.Type.Size())
		}
		for first := 0; first < w.lanes; first += group {
			lanes := make([]int, group)
			for lane := range lanes {
				lanes[lane] = first + lane
			}
			part := w.Shuffle(x, x, lanes...)
			put(i, w.Emit(ir.OpCompress, part.Type, part, w.And(w.LShr(bits, word(int64(first))), word(1<<group-1))), after(first))
		}
	}
	return after(w.lanes)
}

// reach returns the mask of the lanes that run b.
func (w *widener) reach(b *ir.Block) *ir.Value {
	if w.f.isUsual(b) {
		return ir.ConstInt(ir.Vector(ir.I1, w.lanes), -1)
	}
	if w.reached[b] == nil {
		lanes := ir.Zero(ir.Vector(ir.I1, w.lanes))
		for _, from := range w.graph.Preds(b) {
			if !w.f.rare[from] {
				lanes = w.Or(lanes, w.taking(from, b))
			}
		}
		w.reached[b] = lanes
	}
	return w.reached[b]
}

// taking returns the mask of the lanes that go from one block to another.
func (w *widener) taking(from, to *ir.Block) *ir.Value {
	end := from.Terminator()
	if exit, _ := w.stayCondition(from); end.Op != ir.OpCondBr || exit != nil || w.f.armOf[from] != nil {
		return w.reach(from)
	}
	return w.And(w.reach(from), w.equals(w.vector(end.Args[0]), end.Blocks[0] == to))
}

func (w *widener) vector(v *ir.Value) *ir.Value {
	if w.vectors[v] == nil {
		w.vectors[v] = w.compute(v)
	}
	return w.vectors[v]
}

func (w *widener) compute(v *ir.Value) *ir.Value {
	switch {
	case w.f.early[v] && v.Op == ir.OpPhi:
		result := w.vector(v.Args[0])
		for i := 1; i < len(v.Args); i++ {
			result = w.Select(w.taking(v.Blocks[i], v.Block), w.vector(v.Args[i]), result)
		}
		return result
	case !w.f.early[v] || v.Op != ir.OpLoad:
		return w.widen(v, w.at, w.vector)
	}
	t, p, size := ir.Vector(v.Type, w.lanes), v.Args[0], int64(v.Type.Size())
	step, masked, mask := w.steps[p]/size, w.f.guarded && !w.f.isUsual(v.Block), w.reach(w.loop.Header)
	if masked {
		mask = w.reach(v.Block)
	}
	switch {
	case w.f.isBitmapWord(p):
		return w.Emit(ir.OpGather, t, w.firstOf(p.Args[0]), w.vector(p.Args[1]), mask)
	case step == 0:
		return w.Emit(ir.OpGather, t, w.firstOf(p.Args[0]), w.Convert(ir.OpZExt, w.vector(p.Args[1].Args[0]), t.WithScalar(ir.I32)), mask)
	case step == 1 && masked:
		return w.Emit(ir.OpMaskedLoad, t, w.GEP(v.Type, w.firstOf(p), w.at), mask)
	case max(step, -step) == 1 && !masked:
		return w.widen(v, w.at, w.vector)
	}
	return w.Emit(ir.OpGather, t, w.GEP(v.Type, w.firstOf(p), w.Mul(w.at, word(step))), w.ramp(ir.I32, step), mask)
}
