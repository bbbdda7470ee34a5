package emit

import (
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// TableShuffles returns how many shuffles read one register's worth of lanes from a
// table, or 0 if loading each lane is as fast.
func TableShuffles(cpu *target.CPU, t nest.Table) int {
	size := int(t.First.Size())
	reach := 16
	if size >= 4 || cpu.Has(target.BytePermute) || size == 2 && cpu.ISA == target.AVX512 {
		reach = cpu.VectorBytes
	}
	if shuffles := max(t.Entries*size/reach, 1); 2*shuffles <= cpu.VectorBytes/size {
		return shuffles
	}
	return 0
}

// lookedUp returns an instance of a as a shuffle of its table, or nil if it has none.
func (e *emitter) lookedUp(a *nest.Access, axis *axis, at instance) *ir.Value {
	t, ok := e.n.Table(a, axis.varying)
	if !ok || e.mask != nil || TableShuffles(e.cpu, t) == 0 {
		return nil
	}
	lanes := ir.Vector(ir.Int(a.Type.Bits), axis.lanes)
	indices := e.value(t.Index, at)
	if indices.Type.Elem.Bits < lanes.Elem.Bits {
		indices = e.b.Convert(ir.OpZExt, indices, lanes)
	}
	whole := e.n.Derive(a, nil, t.First.Offset, ir.Vector(lanes.Elem, t.Entries))
	found := e.b.Emit(ir.OpLookup, lanes, e.load(whole, at), e.resize(indices, lanes), word(int64(t.Entries)))
	return e.bitcast(found, ir.Vector(a.Type, axis.lanes))
}

// lookUpBytes emits a look-up of each byte of x's second operand in its first, which the lanes share.
func (e *emitter) lookUpBytes(x *nest.Expr, at instance, v variance) *ir.Value {
	table, codes := e.value(x.Args[0], at), e.shaped(x.Args[1], at, v)
	bytes := ir.Vector(ir.I8, codes.Type.StoreSize())
	return e.bitcast(e.b.Emit(ir.OpLookup, bytes, table, e.bitcast(codes, bytes), word(int64(table.Type.Len))), codes.Type)
}

func (e *emitter) bitcast(x *ir.Value, t *ir.Type) *ir.Value {
	if x.Type == t {
		return x
	}
	return e.b.Convert(ir.OpBitcast, x, t)
}
