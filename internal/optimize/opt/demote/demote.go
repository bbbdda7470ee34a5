// Package demote rewrites operations on half and bfloat for CPUs that can only
// store and convert them. Each operation is computed in a wider type and rounded
// at once, so its result is that of real 16-bit arithmetic.
package demote

import (
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// Counts tell what [Run] did.
type Counts struct {
	Changed                 [ir.NumOps]int
	Extensions, Truncations int // that it added
}

// Run demotes the operations of f, except those that keep accepts. It is given each
// with its 16-bit type. Instructions that only move values stay too, as do
// conversions between float and the 16-bit types.
func Run(f *ir.Function, keep func(v *ir.Value, narrow *ir.Type) bool) (counts Counts) {
	demotes := func(v *ir.Value) bool {
		narrow := computesIn(v)
		return narrow != nil && !keep(v, narrow)
	}
	if !f.Has(demotes) {
		return counts
	}
	d := demoter{Counts: &counts, graph: cfg.New(f), extended: map[*ir.Value]*ir.Value{}}
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		d.Builder = b
		switch {
		case demotes(v):
			counts.Changed[v.Op]++
			result := d.demote(v)
			result.Name = v.Name
			return result
		case v.Op == ir.OpFPExt && v.Type.Scalar() == ir.Float:
			return d.share(v)
		}
		return v
	})
	return counts
}

func isNarrow(t *ir.Type) bool { return t.Scalar() == ir.Half || t.Scalar() == ir.BFloat }

// computesIn returns the 16-bit type of an operation that can be demoted, or nil.
func computesIn(v *ir.Value) *ir.Type {
	if !v.Op.IsLanewise() || v.Op == ir.OpSelect || v.Op == ir.OpBitcast {
		return nil
	}
	narrow, other := v.Type.Scalar(), v.Args[0].Type.Scalar()
	if !isNarrow(narrow) {
		narrow, other = other, narrow
	}
	if isNarrow(narrow) && (other == narrow || other == ir.Double || other.IsInt() && other.Bits <= 64) {
		return narrow
	}
	return nil
}

type demoter struct {
	*ir.Builder
	*Counts
	graph    *cfg.Graph
	extended map[*ir.Value]*ir.Value // the latest extension of each value to float
}

func (d demoter) demote(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpFNeg, ir.OpFAbs, ir.OpCopySign:
		return d.changeSign(v)
	case ir.OpFMA:
		return d.fma(v)
	case ir.OpFMulAdd:
		product := d.truncate(d.redo(v, ir.OpFMul, v.Args[:2]...), v.Type)
		return d.truncate(d.redo(v, ir.OpFAdd, product, v.Args[2]), v.Type)
	case ir.OpFPTrunc:
		return d.fromDouble(v.Args[0], v.Type)
	case ir.OpSIToFP, ir.OpUIToFP:
		return d.fromInteger(v)
	case ir.OpFCmp, ir.OpFPExt, ir.OpFPToSI, ir.OpFPToUI:
		return d.redo(v, v.Op, v.Args...)
	}
	// float has more than twice the bits, so this second rounding does no harm.
	return d.truncate(d.redo(v, v.Op, v.Args...), v.Type)
}

// redo adds op on extended operands, with v's flags and metadata.
func (d demoter) redo(v *ir.Value, op ir.Op, args ...*ir.Value) *ir.Value {
	wide := d.Block().Func.CopyValue(v)
	wide.Op, wide.Name, wide.Args = op, "", nil
	if isNarrow(v.Type) {
		wide.Type = v.Type.WithScalar(ir.Float)
	}
	for _, arg := range args {
		wide.Args = append(wide.Args, d.extend(arg))
	}
	return d.Insert(wide)
}

// extend returns x as a float, converting it only if no earlier instruction has.
func (d demoter) extend(x *ir.Value) *ir.Value {
	single := x.Type.WithScalar(ir.Float)
	if x.IsConst() {
		return ir.ConstFloat(single, x.Float())
	}
	if d.available(x) == nil {
		d.Extensions++
		d.extended[x] = d.Convert(ir.OpFPExt, x, single)
	}
	return d.extended[x]
}

// share is extend for a conversion that was there already.
func (d demoter) share(extension *ir.Value) *ir.Value {
	x := extension.Args[0]
	if known := d.available(x); known != nil {
		return known
	}
	if extension.Flags == 0 {
		d.extended[x] = extension
	}
	return extension
}

func (d demoter) available(x *ir.Value) *ir.Value {
	known, here := d.extended[x], d.Block()
	if known != nil && (known.Block == here || d.graph.Reachable(known.Block) && d.graph.Reachable(here) && d.graph.Dominates(known.Block, here)) {
		return known
	}
	return nil
}

func (d demoter) truncate(x *ir.Value, to *ir.Type) *ir.Value {
	d.Truncations++
	return d.Convert(ir.OpFPTrunc, x, to)
}

// changeSign works on the bits, as a conversion would change a signalling NaN.
func (d demoter) changeSign(v *ir.Value) *ir.Value {
	x := bitsOf(d.Builder, v.Args[0])
	sign, magnitude := ir.ConstBits(x.Type, 0x8000), ir.ConstBits(x.Type, 0x7fff)
	switch v.Op {
	case ir.OpFNeg:
		x = d.Xor(x, sign)
	case ir.OpFAbs:
		x = d.And(x, magnitude)
	default:
		x = d.Or(d.And(x, magnitude), d.And(bitsOf(d.Builder, v.Args[1]), sign))
	}
	return d.Convert(ir.OpBitcast, x, v.Type)
}

func bitsOf(b *ir.Builder, x *ir.Value) *ir.Value {
	return b.Convert(ir.OpBitcast, x, x.Type.WithScalar(ir.Int(x.Type.Scalar().Bits)))
}
