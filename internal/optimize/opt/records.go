package opt

import (
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// FitRecords suits the vectors that hold whole records, such as small matrices, to
// the CPU. One of 9 or 12 lanes fills a register instead of being cut into pieces,
// and a row that is only repeated is loaded by itself, as a load repeats it for free.
func FitRecords(f *ir.Function, cpu *target.CPU) {
	if !f.Trusted {
		return
	}
	p := padder{cpu, map[*ir.Value]*ir.Value{}}
	if cpu.Has(target.MaskedMemory) && f.Has(func(v *ir.Value) bool { return p.isOdd(v.Type) }) {
		f.Expand(p.rewrite)
		removeDead(f)
	}
	if f.Has(func(v *ir.Value) bool { return repeatedRun(v) > 0 }) {
		loadRepeatedRuns(f)
	}
}

// A padder adds lanes to vectors, up to a power of two. Nothing reads what those hold.
type padder struct {
	cpu    *target.CPU
	padded map[*ir.Value]*ir.Value
}

func (p padder) isOdd(t *ir.Type) bool {
	return t.IsVector() && t.Len > 4 && t.Len&(t.Len-1) != 0 && t.Len*t.Elem.Size() < p.cpu.VectorBytes
}

func (p padder) typeOf(t *ir.Type) *ir.Type {
	if !p.isOdd(t) {
		return t
	}
	return ir.Vector(t.Elem, 1<<bits.Len(uint(t.Len)))
}

// withLanes cuts a vector short, or adds free lanes to it.
func withLanes(b *ir.Builder, v *ir.Value, lanes int) *ir.Value {
	indices := slices.Repeat([]int{-1}, lanes)
	for i := range min(lanes, v.Type.Len) {
		indices[i] = i
	}
	return b.Shuffle(v, v, indices...)
}

func (p padder) operand(b *ir.Builder, v *ir.Value) *ir.Value {
	switch t := p.typeOf(v.Type); {
	case t == v.Type:
		return v
	case p.padded[v] != nil:
		return p.padded[v]
	case v.IsConst():
		return ir.ConstBits(t, v.Bits)
	default:
		return withLanes(b, v, t.Len)
	}
}

func (p padder) rewrite(b *ir.Builder, v *ir.Value) *ir.Value {
	t := p.typeOf(v.Type)
	var whole *ir.Value
	switch {
	case v.Op == ir.OpShuffle && (t != v.Type || p.isOdd(v.Args[0].Type)):
		x, y, lanes := p.operand(b, v.Args[0]), p.operand(b, v.Args[1]), v.Args[0].Type.Len
		indices := slices.Repeat([]int{-1}, t.Len)
		for i, from := range v.Indices {
			if from >= 0 {
				indices[i] = from/lanes*x.Type.Len + from%lanes
			}
		}
		whole = b.Shuffle(x, y, indices...)
	case t == v.Type:
		return v
	case v.Op == ir.OpLoad && t.Elem != ir.I1 && !v.Flags.Has(ir.Volatile):
		whole = b.Emit(ir.OpMaskedLoad, t, v.Args[0], b.Emit(ir.OpFirstLanes, t.WithScalar(ir.I1), ir.ConstInt(ir.I64, int64(v.Type.Len))))
	case v.Op == ir.OpSplat, v.Op.IsPure() && v.Op.IsLanewise() && !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool {
		return !p.isOdd(arg.Type) || arg.Type.Len != v.Type.Len
	}):
		whole = b.Block().Func.CopyValue(v)
		for i, arg := range v.Args {
			whole.Args[i] = p.operand(b, arg)
		}
		whole.Type = t
		b.Insert(whole)
	default:
		return v
	}
	if t == v.Type {
		return whole
	}
	p.padded[v] = whole
	return withLanes(b, whole, v.Type.Len)
}

// repeatedRun returns the number of neighbouring lanes of a load that v repeats, if
// they are enough for a load to broadcast, or else 0.
func repeatedRun(v *ir.Value) int {
	const fewestBytes = 16
	if v.Op != ir.OpShuffle || v.Args[0].Op != ir.OpLoad || v.Args[0].Flags.Has(ir.Volatile) || v.Type.Elem == ir.I1 {
		return 0
	}
	first, lanes := v.Indices[0], v.Args[0].Type.Len
	run := slices.Index(v.Indices[1:], first) + 1
	for i, from := range v.Indices {
		if run == 0 || from != first+i%run {
			return 0
		}
	}
	if first < 0 || first+run > lanes || run == lanes || run&(run-1) != 0 || run*v.Type.Elem.Size() < fewestBytes {
		return 0
	}
	return run
}

func loadRepeatedRuns(f *ir.Function) {
	repeats := map[*ir.Value][]*ir.Value{} // by load
	for v := range f.Instructions {
		if repeatedRun(v) > 0 {
			repeats[v.Args[0]] = append(repeats[v.Args[0]], v)
		}
	}
	f.Expand(func(b *ir.Builder, load *ir.Value) *ir.Value {
		for _, v := range repeats[load] {
			elem, first, lanes := v.Type.Elem, v.Indices[0], repeatedRun(v)
			run := b.Load(ir.Vector(elem, lanes), b.GEP(elem, load.Args[0], ir.ConstInt(ir.I64, int64(first))))
			v.Args, v.Indices = []*ir.Value{run, ir.Zero(run.Type)}, slices.Clone(v.Indices)
			for i := range v.Indices {
				v.Indices[i] -= first
			}
		}
		return load
	})
	removeDead(f)
}
