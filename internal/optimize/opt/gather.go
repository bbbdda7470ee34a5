package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// maxGathered bounds the instructions that are copied to save tests.
const maxGathered = 256

// GatherChecks replaces the checks that a loop makes on neighbouring elements, as in
// p[i], p[i+1], p[i+2] or p[i:i+4], by one test ahead of them all. If that fails, a
// copy of the code runs up to its panic. The stores between the checks can then merge.
func GatherChecks(f *ir.Function) {
	loops := cfg.New(f).Loops()
	isRare := make([]bool, f.NumBlocks()) // it runs only after a guard has failed
	changed := false
	for _, b := range loops.Graph.Order {
		above := loops.Graph.Idom(b)
		isRare[b.ID] = above != nil && isRare[above.ID] || b.Values[0].Op == ir.OpCountChecked
		if loops.Of(b) == nil || isHeader(loops, b) || isRare[b.ID] {
			continue
		}
		for start := 0; start < len(b.Values); start++ {
			if !isCheck(b.Values[start]) {
				continue
			}
			if g := gatherFrom(b, start); len(g.windows) < len(g.checks) {
				b, start, changed = g.apply(), -1, true
			}
		}
	}
	if changed {
		removeDead(f)
	}
}

// An index is a sum of terms and a constant offset.
type index struct {
	value *ir.Value
	access
}

func indexOf(v *ir.Value) (index, bool) {
	const maxOffset = 1 << 30
	i := index{value: v}
	return i, v.Type == ir.I64 && i.add(v, 1, maxIndexDepth) && -maxOffset < i.offset && i.offset < maxOffset
}

// A window says that the indices from low up to the offset end all lie within a length.
type window struct {
	low    index
	end    int64
	length *ir.Value
}

// A gathering is checks of one block that come to a test of each window.
type gathering struct {
	block *ir.Block
	// The tests go before block.Values[from]. The last check is just before block.Values[to].
	from, to int
	windows  []window
	checks   []*ir.Value
}

// gatherFrom collects the check at start and those after it that can be tested no later.
func gatherFrom(b *ir.Block, start int) *gathering {
	g := &gathering{block: b, from: start}
	for g.from > max(len(b.Phis()), start-maxGathered) && isCopyable(b.Values[g.from-1]) {
		g.from--
	}
	known := map[*ir.Value]int{} // the first place where a value could be computed
	for i := g.from; i < start+maxGathered && isCopyable(b.Values[i]); i++ {
		v := b.Values[i]
		for _, arg := range v.Args {
			known[v] = max(known[v], known[arg])
		}
		switch {
		case !isCheck(v) && !isPure(v):
			known[v] = i + 1
		case !isCheck(v) || i < start:
		case known[v.Args[0]] <= start && g.add(v):
			g.from, g.to, g.checks = max(g.from, known[v.Args[0]]), i+1, append(g.checks, v)
		case i == start:
			return g
		}
	}
	return g
}

func isCopyable(v *ir.Value) bool {
	return isPure(v) || isDivision(v) || isCheck(v) || v.Op == ir.OpLoad || v.Op == ir.OpStore
}

// add widens the windows to take in a check, and reports whether they can.
func (g *gathering) add(check *ir.Value) bool {
	cond := check.Args[0]
	if !isScalarComparison(cond) || !cond.Pred.IsUnsigned() {
		return false
	}
	c := comparison{cond.Pred, cond.Args[0], cond.Args[1]}.ascending()
	x, ok := indexOf(c.x)
	if !ok {
		return false
	}
	end := x.offset + c.gap()
	y, isIndex := indexOf(c.y)
	for i := range g.windows {
		w := &g.windows[i]
		// A slice's start is compared with its end, which is in the window already.
		isOrder := isIndex && y.terms == x.terms && end <= y.offset && w.low.offset <= y.offset && y.offset <= w.end
		if w.low.terms == x.terms && (ir.Same(w.length, c.y) || isOrder) {
			if w.end = max(w.end, end); x.offset < w.low.offset {
				w.low = x
			}
			return true
		}
	}
	if !isLength(c.y, check) {
		return false
	}
	g.windows = append(g.windows, window{x, end, c.y})
	return true
}

// isLength reports whether a check's limit cannot be negative.
func isLength(limit, check *ir.Value) bool {
	switch ir.Fault(check.Args[1].Int()) &^ ir.FaultUnsigned {
	case ir.FaultIndex, ir.FaultSliceLen, ir.FaultSliceCap, ir.FaultSlice3Len, ir.FaultSlice3Cap:
		return ir.Same(limit, check.Args[3]) || boundsOf(limit).lo >= 0
	}
	return boundsOf(limit).lo >= 0
}

// apply ends the block with the tests, and returns a new one with the rest of it.
func (g *gathering) apply() *ir.Block {
	f, succs, pos := g.block.Func, g.block.Succs(), g.checks[0].Pos
	checked := slices.Clone(g.block.Values[g.from:g.to])
	rest := slices.Clone(g.block.Values[g.from:])
	g.block.Values = g.block.Values[:g.from]

	failing, copies := builderAt(f.NewBlock("failing"), pos), ir.Copy{Values: map[*ir.Value]*ir.Value{}}
	for _, v := range checked {
		copied := f.CopyValue(v)
		for i, arg := range copied.Args {
			copied.Args[i] = copies.Value(arg)
		}
		copies.Values[v] = copied
		insertAt(failing.Block(), len(failing.Block().Values), copied)
	}
	failing.Emit(ir.OpUnreachable, ir.Void)

	b := builderAt(g.block, pos)
	var hoist func(v *ir.Value) *ir.Value
	hoist = func(v *ir.Value) *ir.Value {
		if i := slices.Index(rest, v); i >= 0 {
			rest = slices.Delete(rest, i, i+1)
			for _, arg := range v.Args {
				hoist(arg)
			}
			insertAt(b.Block(), len(b.Block().Values), v)
		}
		return v
	}
	for _, w := range g.windows {
		next := f.NewBlock("inside")
		b.CondBr(w.excludes(b, hoist(w.low.value), hoist(w.length)), failing.Block(), next).With(ir.Unlikely)
		b.SetBlock(next)
	}
	insertAt(b.Block(), 0, slices.DeleteFunc(rest, func(v *ir.Value) bool { return slices.Contains(g.checks, v) })...)
	for _, succ := range succs {
		succ.ReplacePred(g.block, b.Block())
	}
	return b.Block()
}

// excludes returns whether part of the window is outside its length.
func (w window) excludes(b *ir.Builder, low, length *ir.Value) *ir.Value {
	switch size := w.end - w.low.offset; size {
	case 0:
		return b.ICmp(ir.UGT, low, length)
	case 1:
		return b.ICmp(ir.UGE, low, length)
	default:
		return b.ICmp(ir.UGE, low, b.Op(ir.OpSMax, b.Sub(length, ir.ConstInt(ir.I64, size-1)), ir.Zero(ir.I64)))
	}
}
