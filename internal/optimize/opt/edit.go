package opt

import (
	"slices"

	"github.com/quern/quern/ir"
)

// byValue is a table with an entry for each instruction. Most are never set, and
// take only four bytes that the collector need not look at.
type byValue[T any] struct {
	places  []int32 // by ID: one more than the entry's index
	entries []T
}

func (t *byValue[T]) get(v *ir.Value) (entry T) {
	if int(v.ID) < len(t.places) && t.places[v.ID] != 0 {
		entry = t.entries[t.places[v.ID]-1]
	}
	return entry
}

func (t *byValue[T]) set(v *ir.Value, entry T) {
	if int(v.ID) >= len(t.places) {
		size := int(v.ID) + 1
		if v.Block != nil {
			size = v.Block.Func.NumValues()
		}
		t.places = append(t.places, make([]int32, size-len(t.places))...)
	}
	if place := t.places[v.ID]; place != 0 {
		t.entries[place-1] = entry
		return
	}
	if len(t.entries) == cap(t.entries) {
		t.entries = slices.Grow(t.entries, len(t.entries)+16)
	}
	t.entries = append(t.entries, entry)
	t.places[v.ID] = int32(len(t.entries))
}

// replacements records which values stand for others, so that one sweep can
// update all their uses.
type replacements struct{ byValue[*ir.Value] }

func (r *replacements) resolve(v *ir.Value) *ir.Value {
	for next := r.get(v); next != nil; next = r.get(v) {
		v = next
	}
	return v
}

func (r *replacements) resolveArgs(v *ir.Value) {
	for i, arg := range v.Args {
		if r.get(arg) != nil {
			v.Args[i] = r.resolve(arg)
		}
	}
}

// apply removes the replaced instructions from f and updates their uses.
func (r *replacements) apply(f *ir.Function) {
	if len(r.entries) == 0 {
		return
	}
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return r.get(v) != nil })
		for _, v := range b.Values {
			r.resolveArgs(v)
		}
	}
	*r = replacements{}
}

// hasForeignEdges reports whether f branches in a way, such as LLVM's invoke, that
// quern may not rearrange.
func hasForeignEdges(f *ir.Function) bool {
	return slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool { return b.Terminator().Op == ir.OpOpaqueBr })
}

// removeIncoming makes b's phis forget the edge from pred.
func removeIncoming(b, pred *ir.Block) {
	for _, phi := range b.Phis() {
		if i := slices.Index(phi.Blocks, pred); i >= 0 {
			phi.Args, phi.Blocks = slices.Delete(phi.Args, i, i+1), slices.Delete(phi.Blocks, i, i+1)
		}
	}
}

// setIncoming changes a phi's value for the edge from pred.
func setIncoming(phi *ir.Value, pred *ir.Block, v *ir.Value) {
	phi.Args[slices.Index(phi.Blocks, pred)] = v
}

// jump turns b's terminator into a branch to one block. Phis are the caller's care.
func jump(b, to *ir.Block) {
	t := b.Terminator()
	t.Op, t.Args, t.Blocks = ir.OpBr, nil, []*ir.Block{to}
	t.Flags &^= ir.Unlikely
}

// insertAt places instructions that are in no block at an index of b.
func insertAt(b *ir.Block, index int, values ...*ir.Value) {
	for _, v := range values {
		v.Block = b
	}
	b.Values = slices.Insert(b.Values, index, values...)
}

// insertLast places instructions before b's terminator.
func insertLast(b *ir.Block, values ...*ir.Value) { insertAt(b, len(b.Values)-1, values...) }

// prepend runs build with a builder that adds just after b's phis.
func prepend(b *ir.Block, build func(*ir.Builder)) {
	phis := b.Phis()
	rest := b.Values[len(phis):]
	b.Values = phis
	build(builderAt(b, rest[len(rest)-1].Pos))
	b.Values = append(b.Values, rest...)
}

// builderAt returns a builder that adds to the end of b, with a source position.
func builderAt(b *ir.Block, pos ir.Pos) *ir.Builder {
	builder := ir.NewBuilder(b)
	builder.Pos = pos
	return builder
}

// body returns b's instructions between its phis and its terminator.
func body(b *ir.Block) []*ir.Value { return b.Values[len(b.Phis()) : len(b.Values)-1] }

// isPure is [ir.Op.IsPure], but knows that most constants are safe to divide by.
func isPure(v *ir.Value) bool {
	if isDivision(v) {
		by := v.Args[1]
		return by.IsConst() && !by.IsInt(0) && !by.IsInt(-1)
	}
	return v.Op.IsPure()
}

func isDivision(v *ir.Value) bool { return v.Op.IsLanewise() && v.Op.MayTrap() }

// mustRun reports whether v matters even if nothing uses its result.
func mustRun(f *ir.Function, v *ir.Value) bool {
	return v.Op.HasEffect() || !f.Trusted && v.Op.MayTrap() && !isPure(v)
}

// isVolatile reports whether v is an access that LLVM, reading f, must still see.
func isVolatile(f *ir.Function, v *ir.Value) bool { return !f.Trusted && v.Flags.Has(ir.Volatile) }

// constOperand splits x op c, for a constant c.
func constOperand(v *ir.Value, op ir.Op) (x *ir.Value, c int64, ok bool) {
	if v.Op != op || !v.Args[1].IsConst() {
		return v, 0, false
	}
	return v.Args[0], v.Args[1].Int(), true
}

// width returns the number of bits in each lane of v.
func width(v *ir.Value) int { return v.Type.Scalar().Bits }

// countUses returns how often each value is an operand, by ID.
func countUses(f *ir.Function) []int32 {
	uses := make([]int32, f.NumValues())
	for v := range f.Instructions {
		for _, arg := range v.Args {
			uses[arg.ID]++
		}
	}
	return uses
}
