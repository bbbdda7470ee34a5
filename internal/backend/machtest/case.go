package machtest

import (
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// A case's memory is a slot for each input, one for the result, and a last one
// for other accesses, which ends at a page that faults.
const (
	slotBytes    = 512
	resultOffset = 5 * slotBytes
	spareOffset  = resultOffset + slotBytes
	memoryBytes  = spareOffset + 2*slotBytes
)

// A Case is a trusted function that works on the memory in [Args].
type Case struct {
	Func *ir.Function

	inputs []*ir.Type
	result *ir.Type
	effort int // a factor on the number of samples
}

// Cases yields functions that between them use every operation that may reach
// the legalizer for cpu. Under -short it yields every fourth.
func Cases(cpu *target.CPU) iter.Seq[*Case] {
	return func(yield func(*Case) bool) {
		g := &generator{cpu: cpu, yield: yield}
		for _, family := range []func(){g.integers, g.floats, g.conversions, g.patterns, g.folds, g.masks, g.lanes, g.lookups, g.memory, g.control, g.programs} {
			family()
		}
	}
}

type generator struct {
	cpu     *target.CPU
	yield   func(*Case) bool
	count   uint32
	stopped bool
}

// A kit builds one case.
type kit struct {
	*ir.Builder
	*Case
	memory *ir.Value
}

// add yields a case that stores what build returns, if anything.
func (g *generator) add(build func(k *kit) *ir.Value, name ...any) {
	const scatter = 0x9e3779b1 // so that the choice does not fall into step with the types
	if g.count++; g.stopped || testing.Short() && g.count*scatter>>30 != 0 {
		return
	}
	f := ir.NewModule().NewFunc(strings.TrimSpace(fmt.Sprintln(name...)), ir.Void)
	f.Trusted = true
	b := ir.NewBuilder(f.NewBlock("entry"))
	k := &kit{b, &Case{Func: f}, b.Load(ir.Ptr, b.Emit(ir.OpArgs, ir.Ptr))}
	if result := build(k); result != nil {
		if result.Type.Scalar() == ir.I1 {
			result = k.convert(ir.OpSExt, result, ir.I8)
		}
		k.result = result.Type
		k.Store(result, k.at(resultOffset))
	}
	k.Ret()
	k.effort = max(k.effort, 1)
	if len(k.inputs) > 0 && !k.inputs[0].IsVector() {
		k.effort *= 4
	}
	g.stopped = !g.yield(k.Case)
}

func (k *kit) at(offset int) *ir.Value { return k.GEP(ir.I8, k.memory, index(offset)) }

// input returns a random t. A narrow scalar comes from a truncation, so the
// rest of its register is not clean, and a mask from a comparison.
func (k *kit) input(t *ir.Type) *ir.Value {
	bits := t.Scalar().Bits
	switch {
	case t.Scalar() == ir.I1:
		return k.mask(t.WithScalar(ir.Int(8 << (len(k.inputs) % 4))))
	case t.IsInt() && bits < 64:
		wide := k.convert(ir.OpZExt, k.load(t), ir.I64)
		return k.Convert(ir.OpTrunc, k.Xor(wide, ir.ConstBits(wide.Type, 0x5a5a5a5a5a5a5a5b<<bits)), t)
	}
	return k.load(t)
}

func (k *kit) load(t *ir.Type) *ir.Value {
	k.inputs = append(k.inputs, t)
	return k.Load(t, k.at((len(k.inputs)-1)*slotBytes))
}

// loadAt and storeAt keep a mask in memory as a byte for each lane.
func (k *kit) loadAt(t *ir.Type, offset int) *ir.Value {
	if t.IsVector() && t.Elem == ir.I1 {
		return k.Convert(ir.OpTrunc, k.Load(t.WithScalar(ir.I8), k.at(offset)), t)
	}
	return k.Load(t, k.at(offset))
}

func (k *kit) storeAt(x *ir.Value, offset int) {
	if x.Type.IsVector() && x.Type.Elem == ir.I1 {
		x = k.convert(ir.OpZExt, x, ir.I8)
	}
	k.Store(x, k.at(offset))
}

// mask returns a random mask that comes from comparing integers of type t.
func (k *kit) mask(t *ir.Type) *ir.Value { return k.ICmp(ir.SGT, k.load(t), ir.Zero(t)) }

// below returns a random i64 in 0..n-1.
func (k *kit) below(n int) *ir.Value {
	k.effort = 2
	return k.URem(k.LShr(k.Mul(k.input(ir.I64), index(0x4f1bbcdd)), index(3)), index(n))
}

func (k *kit) convert(op ir.Op, x *ir.Value, elem *ir.Type) *ir.Value {
	if x.Type.Scalar() == elem {
		return x
	}
	return k.Convert(op, x, x.Type.WithScalar(elem))
}

func index(n int) *ir.Value { return ir.ConstInt(ir.I64, int64(n)) }

var (
	intTypes  = []*ir.Type{ir.I8, ir.I16, ir.I32, ir.I64}
	laneTypes = []*ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.Half, ir.BFloat, ir.Float, ir.Double}
)

func (g *generator) floatTypes() []*ir.Type {
	if g.cpu.Has(target.HalfArithmetic) {
		return []*ir.Type{ir.Half, ir.Float, ir.Double}
	}
	return []*ir.Type{ir.Float, ir.Double}
}

// vectors returns vectors of each elem: with an odd length, and with each power
// of two lanes up to two registers' worth.
func (g *generator) vectors(elems ...*ir.Type) []*ir.Type {
	var types []*ir.Type
	for _, elem := range elems {
		types = append(types, ir.Vector(elem, 7))
		for lanes := 2; lanes <= 64 && lanes*elem.Size() <= 2*g.cpu.VectorBytes; lanes *= 2 {
			types = append(types, ir.Vector(elem, lanes))
		}
	}
	return types
}

// shapes returns each elem and its vectors.
func (g *generator) shapes(elems ...*ir.Type) []*ir.Type {
	return append(g.vectors(elems...), elems...)
}

// ramp returns a constant of type t with different lanes.
func ramp(t *ir.Type, step uint64) *ir.Value {
	if !t.IsVector() {
		return ir.ConstBits(t, step)
	}
	lanes := make([]*ir.Value, t.Len)
	for i := range lanes {
		lanes[i] = ir.ConstBits(t.Elem, uint64(i+1)*step>>1)
	}
	return ir.ConstAggregate(t, lanes...)
}
