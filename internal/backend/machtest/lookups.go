package machtest

import "github.com/quern/quern/ir"

func (g *generator) lookups() {
	for _, t := range g.vectors(intTypes...) {
		for entries := 2; entries*t.Elem.Size() <= 256; entries *= 2 {
			g.add(func(k *kit) *ir.Value {
				table, indices := k.input(ir.Vector(t.Elem, entries)), k.And(k.input(t), ir.ConstInt(t, int64(entries-1)))
				return k.Emit(ir.OpLookup, t, table, indices, index(entries))
			}, "lookup", t, "in", entries)
		}
	}
	for _, t := range g.vectors(laneTypes...) {
		g.add(func(k *kit) *ir.Value {
			bits := k.LShr(k.Mul(k.input(ir.I64), index(0x4f1bbcdd)), index(64-t.Len))
			kept := k.Emit(ir.OpFirstLanes, t.WithScalar(ir.I1), k.Op(ir.OpCtPop, bits))
			return k.Select(kept, k.Emit(ir.OpCompress, t, k.input(t), bits), ir.Zero(t))
		}, "compress", t)
	}
}
