package opt

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// An address is a pointer plus a polynomial number of bytes.
type address struct {
	root   *ir.Value
	offset poly.Poly
}

func (a address) equals(b address) bool {
	return sameOperand(a.root, b.root) && slices.Equal(a.offset, b.offset)
}

// A reference is an instruction's use of an address, with the constant part set aside.
type reference struct {
	user *ir.Value
	address
	displacement int64
	stream       *stream // if it advances steadily with its loop
}

// A reducer computes each address afresh, in the way that costs its loop least.
type reducer struct {
	f     *ir.Function
	cpu   *target.CPU
	loops *cfg.Forest

	atoms     []*ir.Value // by atom, from poly.FirstSymbol
	polys     byValue[poly.Poly]
	addresses byValue[address]
	checked   byValue[bool] // is computed anyway, for a check

	recent []computed // in the block where addresses were last made
}

type computed struct {
	address
	value *ir.Value
}

// reduceAddresses leaves the parts that loops do not change for a sweep to hoist.
func reduceAddresses(f *ir.Function, loops *cfg.Forest, cpu *target.CPU) {
	r := &reducer{f: f, cpu: cpu, loops: loops}
	for v := range f.Instructions {
		if v.Op == ir.OpCheck {
			x, _, _ := constOperand(v.Args[2], ir.OpAdd)
			r.checked.set(x, x.Block != nil)
		}
	}
	references := make([][]reference, f.NumBlocks())
	for _, b := range loops.Graph.Order {
		references[b.ID] = r.referencesOf(b)
	}
	for _, l := range loops.All {
		if len(l.Children) == 0 {
			r.makeStreams(l, references)
		}
	}
	for _, b := range loops.Graph.Order {
		r.rewrite(b, references[b.ID])
	}
}

// pointerOperand returns which of v's operands is the address it accesses, or -1.
func pointerOperand(v *ir.Value) int {
	switch v.Op {
	case ir.OpLoad, ir.OpMaskedLoad, ir.OpGather, ir.OpPrefetch:
		return 0
	case ir.OpStore, ir.OpMaskedStore:
		return 1
	}
	return -1
}

// referencesOf must see blocks in order, as it works out each value from its operands.
func (r *reducer) referencesOf(b *ir.Block) (references []reference) {
	for _, v := range b.Values {
		if v.Op == ir.OpGEP {
			r.addresses.set(v, r.expandGEP(v))
		}
		at := pointerOperand(v)
		if at < 0 || v.Args[at].Type != ir.Ptr {
			continue
		}
		ref := reference{user: v, address: r.addressOf(v.Args[at])}
		ref.offset, ref.displacement = ref.offset.SplitConst()
		references = append(references, ref)
	}
	return references
}

func (r *reducer) addressOf(pointer *ir.Value) address {
	if a := r.addresses.get(pointer); a.root != nil {
		return a
	}
	return address{root: pointer}
}

func (r *reducer) expandGEP(v *ir.Value) address {
	a, plain := r.addressOf(v.Args[0]), v.Type == ir.Ptr
	constant := gepSteps(v, func(index *ir.Value, stride int64) {
		if plain = plain && index.Type == ir.I64; plain {
			a.offset = a.offset.Add(r.polyOf(index, maxPolyDepth).Scale(stride))
		}
	})
	if a.offset = a.offset.Plus(constant); !plain || a.offset.IsWild() {
		return address{root: v}
	}
	return a
}

const maxPolyDepth = 64

// polyOf returns a polynomial that equals an i64 in wrapping arithmetic. It may be wild.
func (r *reducer) polyOf(v *ir.Value, depth int) poly.Poly {
	if v.IsConst() {
		return poly.Const(v.Int())
	}
	if known := r.polys.get(v); known != nil {
		return known
	}
	p, ok := r.expand(v, depth)
	if !ok || p.IsWild() {
		if len(r.atoms) == poly.MaxAtoms || v.ID == 0 {
			return poly.Const(1 << 62)
		}
		p = poly.Of(poly.FirstSymbol + poly.Atom(len(r.atoms)))
		r.atoms = append(r.atoms, v)
	}
	if p == nil {
		p = poly.Poly{}
	}
	r.polys.set(v, p)
	return p
}

func (r *reducer) expand(v *ir.Value, depth int) (poly.Poly, bool) {
	if depth == 0 || r.checked.get(v) {
		return nil, false
	}
	operand := func(i int) poly.Poly { return r.polyOf(v.Args[i], depth-1) }
	switch v.Op {
	case ir.OpAdd:
		return operand(0).Add(operand(1)), true
	case ir.OpSub:
		return operand(0).Sub(operand(1)), true
	case ir.OpMul:
		// Multiplying out two sums would make more work than it saves.
		x, y := operand(0), operand(1)
		return x.Mul(y), len(x)*len(y) <= max(len(x), len(y), 6)
	case ir.OpShl:
		if count := v.Args[1]; count.IsConst() && count.Bits < 32 {
			return operand(0).Scale(1 << count.Bits), true
		}
	}
	return nil, false
}

func (r *reducer) value(a poly.Atom) *ir.Value { return r.atoms[a-poly.FirstSymbol] }

func (r *reducer) rewrite(block *ir.Block, references []reference) {
	if len(references) == 0 {
		return
	}
	values := block.Values
	block.Values = make([]*ir.Value, 0, len(values)+len(references))
	b := ir.NewBuilder(block)
	r.recent = r.recent[:0]
	for _, v := range values {
		if v.Op == ir.OpJoin {
			r.recent = r.recent[:0]
		}
		if len(references) > 0 && references[0].user == v {
			ref := references[0]
			references, b.Pos = references[1:], v.Pos
			var pointer *ir.Value
			if ref.stream != nil {
				pointer = ref.stream.pointerIn(b)
			} else {
				pointer = r.pointer(b, ref.address)
			}
			v.Args[pointerOperand(v)] = displace(b, pointer, ref.displacement)
		}
		block.Values = append(block.Values, v)
	}
}

func displace(b *ir.Builder, pointer *ir.Value, bytes int64) *ir.Value {
	if bytes == 0 {
		return pointer
	}
	return b.GEP(ir.I8, pointer, ir.ConstInt(ir.I64, bytes))
}

// pointer computes an address. Where it can, it takes one step from a recent one,
// as from each row of a tile to the next.
func (r *reducer) pointer(b *ir.Builder, a address) *ir.Value {
	const window, neighbours = 32, 4
	if len(a.offset) == 0 {
		return a.root
	}
	recent := r.recent[max(len(r.recent)-window, 0):]
	if i := slices.IndexFunc(recent, func(c computed) bool { return c.equals(a) }); i >= 0 {
		return recent[i].value
	}
	from, rest := a.root, a.offset
	for _, c := range recent[max(len(recent)-neighbours, 0):] {
		if !sameOperand(c.root, a.root) {
			continue
		}
		if step := a.offset.Sub(c.offset); len(step) == 1 && len(a.offset) > 1 && !step.IsWild() && r.depthOf(step) < r.depthOf(a.offset) {
			from, rest = c.value, step
		}
	}
	for _, summand := range r.summands(rest) {
		scale := addressScale(summand)
		index, _ := summand.DivExact(scale)
		from = b.GEP(elementOf(scale), from, r.integer(b, index))
	}
	r.recent = append(r.recent, computed{a, from})
	return from
}

// maxScale is the most by which an addressing mode multiplies its index.
const maxScale = 8

// addressScale returns the factor of p that an addressing mode can supply.
func addressScale(p poly.Poly) int64 { return 1 << bits.TrailingZeros64(uint64(p.Content())|maxScale) }

func elementOf(bytes int64) *ir.Type {
	return [...]*ir.Type{ir.I8, ir.I16, ir.I32, ir.I64}[bits.TrailingZeros64(uint64(bytes))]
}

// depth returns in how many loops an atom changes.
func (r *reducer) depth(a poly.Atom) int { return loopDepth(r.loops, r.value(a)) }

// deepest returns p's atom that changes most often, or zero for a constant.
func (r *reducer) deepest(p poly.Poly) (deepest poly.Atom) {
	for a := range p.Atoms {
		if deepest == 0 || cmp.Or(r.depth(a)-r.depth(deepest), int(r.value(a).ID-r.value(deepest).ID)) > 0 {
			deepest = a
		}
	}
	return deepest
}

func (r *reducer) depthOf(p poly.Poly) int {
	if a := r.deepest(p); a != 0 {
		return r.depth(a)
	}
	return 0
}

// summands cuts p into multiples of one atom each, those that change least first.
func (r *reducer) summands(p poly.Poly) (summands []poly.Poly) {
	for len(p) > 0 {
		a := r.deepest(p)
		var with, without poly.Poly
		for _, t := range p {
			if a == 0 || slices.Contains(t.Mono[:], a) {
				with = append(with, t)
			} else {
				without = append(without, t)
			}
		}
		summands, p = append(summands, with), without
	}
	slices.Reverse(summands)
	return summands
}

// integer computes p by Horner's rule.
func (r *reducer) integer(b *ir.Builder, p poly.Poly) *ir.Value {
	if c, ok := p.Const(); ok {
		return ir.ConstInt(ir.I64, c)
	}
	a := r.deepest(p)
	factor, rest := p.Divide(poly.Monomial{a})
	v := r.value(a)
	if c, ok := factor.Const(); ok && c == -1 {
		return b.Sub(r.integer(b, rest), v)
	} else if !ok || c != 1 {
		v = b.Mul(v, r.integer(b, factor))
	}
	if len(rest) == 0 {
		return v
	}
	return b.Add(r.integer(b, rest), v)
}
