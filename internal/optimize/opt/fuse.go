package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// Fuse decides, from the IR alone, which multiplies and adds flagged contract are
// rounded once. It fuses them all, except in a sum that will stay scalar: there each
// add waits for the one before, and a fused one takes twice as long.
func Fuse(f *ir.Function) {
	loops := cfg.New(f).Loops()
	fu := fuser{loops: loops, writes: map[*cfg.Loop][]*ir.Value{}}
	for _, l := range loops.All {
		fu.markSums(l)
	}
	for _, l := range loops.Roots {
		fu.writes[l] = writesOf(l.Blocks)
	}
	f.Expand(fu.rewrite)
	removeDead(f)
}

type fuser struct {
	loops *cfg.Forest
	// sums holds, for each instruction that a running sum passes through, that sum.
	sums byValue[*runningSum]
	// writes holds those of each outermost loop.
	writes map[*cfg.Loop][]*ir.Value
}

// A runningSum is carried round a loop, in a phi or in memory.
type runningSum struct {
	loop   *cfg.Loop
	source *ir.Value // the phi, or the store
	ragged bool      // see isRagged
}

func (fu *fuser) rewrite(b *ir.Builder, v *ir.Value) *ir.Value {
	wide := v.Type.Scalar() == ir.Float || v.Type.Scalar() == ir.Double
	switch {
	case v.Op == ir.OpFMulAdd && wide && !fu.staysSerial(v, v.Args[2], v.Args[:2]):
		v.Op = ir.OpFMA
	case v.Op == ir.OpFMulAdd:
		flags := v.Flags &^ ir.Contract
		v.Op, v.Flags, v.Args = ir.OpFAdd, flags, []*ir.Value{v.Args[2], b.FMul(v.Args[0], v.Args[1]).With(flags)}
	case (v.Op == ir.OpFAdd || v.Op == ir.OpFSub) && wide && v.Flags.Has(ir.Contract):
		fu.fusePair(b, v)
	}
	return v
}

// fusePair turns an add or subtract into an FMA if an operand is a product.
func (fu *fuser) fusePair(b *ir.Builder, v *ir.Value) {
	side := 1
	if left := fu.productAt(v, 0); left != nil && (fu.productAt(v, 1) == nil || isRecurrent(left)) {
		side = 0
	}
	product, addend := fu.productAt(v, side), v.Args[1-side]
	if product == nil || fu.staysSerial(v, addend, product.Args) {
		return
	}
	factors := [2]*ir.Value(product.Args)
	if (v.Args[side] != product) != (v.Op == ir.OpFSub && side == 1) {
		steady := 0 // the negation is free if it can be hoisted
		if loopDepth(fu.loops, factors[1]) < loopDepth(fu.loops, factors[0]) {
			steady = 1
		}
		factors[steady] = b.FNeg(factors[steady])
	}
	if v.Op == ir.OpFSub && side == 0 {
		addend = b.FNeg(addend)
	}
	v.Op, v.Args = ir.OpFMA, []*ir.Value{factors[0], factors[1], addend}
}

// productAt returns the multiply that an operand of v is, or is the negation of.
// One that a loop of v's does not repeat costs nothing as it is.
func (fu *fuser) productAt(v *ir.Value, side int) *ir.Value {
	x := v.Args[side]
	if x.Op == ir.OpFNeg {
		x = x.Args[0]
	}
	if x.Op == ir.OpFMul && x.Flags.Has(ir.Contract) && fu.loops.Of(x.Block) == fu.loops.Of(v.Block) {
		return x
	}
	return nil
}

// isRecurrent reports whether a product may be waiting for the previous iteration.
func isRecurrent(product *ir.Value) bool {
	return product.Args[0].Op == ir.OpPhi || product.Args[1].Op == ir.OpPhi
}

// staysSerial reports whether an add continues a sum that has no neighbours to
// share vectors with: no loop encloses its own, that loop's sums are ragged, or it
// feeds each result to the next sum, as a triangular solve does.
func (fu *fuser) staysSerial(add, addend *ir.Value, factors []*ir.Value) bool {
	if l := fu.loops.Of(add.Block); l != nil && l.Parent == nil && !add.Flags.Has(ir.Reassoc) {
		isCarried := func(v *ir.Value) bool { return v.Op == ir.OpPhi && v.Block == l.Header }
		if isCarried(addend) && !dependsOn(factors[0], isCarried) && !dependsOn(factors[1], isCarried) {
			return true // the state of a filter: only the add waits for it
		}
		writes := fu.writes[l]
		isLastStored := func(v *ir.Value) bool { return v.Op == ir.OpLoad && readsLastStore(l, v, writes) }
		if len(writes) <= maxCarryingStores && dependsOn(addend, isLastStored) && !dependsOn(factors[0], isLastStored) && !dependsOn(factors[1], isLastStored) {
			return true // the same, kept in memory
		}
	}
	sum := fu.sums.get(add)
	if sum == nil || fu.sums.get(addend) != sum || add.Flags.Has(ir.Reassoc) {
		return false
	}
	outer := sum.loop.Parent
	if sum.ragged || sum.isAlone() {
		return true
	}
	return slices.ContainsFunc(writesOf(outer.Blocks), func(store *ir.Value) bool {
		isOfSum := func(v *ir.Value) bool { return fu.sums.get(v) == sum }
		isInOtherLoop := fu.loops.Of(store.Block) != outer && fu.loops.Of(store.Block) != sum.loop
		if store.Op != ir.OpStore || store != sum.source && (isInOtherLoop || !dependsOn(store.Args[0], isOfSum)) {
			return false
		}
		result := operandOf(store.Args[1])
		readsResult := func(v *ir.Value) bool { return v.Op == ir.OpLoad && sameOperand(operandOf(v.Args[0]), result) }
		return dependsOn(factors[0], readsResult) || dependsOn(factors[1], readsResult)
	})
}

// isAlone reports whether the sum goes on through all the loops around its own.
func (s *runningSum) isAlone() bool {
	v := s.source
	for l := s.loop; l.Parent != nil; l = l.Parent {
		if v.Op == ir.OpStore && !isSteadyAddress(l.Parent, v.Args[1]) {
			return false
		} else if v.Op == ir.OpPhi {
			if v = v.Incoming(l.Preheader()); v == nil || v.Op != ir.OpPhi || v.Block != l.Parent.Header {
				return false
			}
		}
	}
	return true
}

// readsLastStore reports whether a load gets what one of the writes stored in l's previous
// iteration, and computed from this load in turn.
func readsLastStore(l *cfg.Loop, load *ir.Value, writes []*ir.Value) bool {
	read := accessOf(load)
	stride, ok := strideOf(l, &read)
	read.offset += stride
	return ok && stride != 0 && slices.ContainsFunc(writes, func(w *ir.Value) bool {
		written := accessOf(w)
		return w.Op == ir.OpStore && written.coincides(&read) && dependsOn(w.Args[0], func(v *ir.Value) bool { return v == load })
	})
}

// isRagged reports whether l has too few sums to keep the CPU busy, and a bound that
// is read anew for each iteration of the loop around it, as a sparse matrix's rows have.
func isRagged(l *cfg.Loop) bool {
	const enoughSums = 3
	sums := 0
	for _, phi := range l.Header.Phis() {
		if phi.Type.Scalar().IsFloat() {
			sums++
		}
	}
	isRead := func(v *ir.Value) bool {
		// Lengths are left out, as the rows of a table mostly have the same.
		return v.Op == ir.OpLoad && !v.Flags.Has(ir.NonNeg) && !isSteadyAddress(l.Parent, v.Args[0])
	}
	return sums < enoughSums && slices.ContainsFunc(l.Exits(), func(exit cfg.Edge) bool {
		test := exit.From.Terminator()
		return test.Op == ir.OpCondBr && test.Args[0].Op == ir.OpICmp && slices.ContainsFunc(test.Args[0].Args, func(bound *ir.Value) bool {
			if bound.Op == ir.OpSub { // the length of columns[starts[i]:starts[i+1]]
				bound = bound.Args[0]
			}
			if bound.Op == ir.OpSExt || bound.Op == ir.OpZExt {
				bound = bound.Args[0]
			}
			return isRead(bound)
		})
	})
}

// operandOf returns the pointer through which the caller handed over the memory at
// an address. For a slice of slices, that is the outer one.
func operandOf(address *ir.Value) *ir.Value {
	object := objectOf(address)
	for object.Op == ir.OpLoad && objectOf(object.Args[0]).Op != ir.OpArgs {
		object = objectOf(object.Args[0])
	}
	return object
}

// dependsOn reports whether v, or a float from which a few steps compute it, passes the test.
func dependsOn(v *ir.Value, test func(*ir.Value) bool) bool {
	const maxVisits = 32
	work := []*ir.Value{v}
	for i := 0; i < min(len(work), maxVisits); i++ {
		if test(work[i]) {
			return true
		}
		for _, arg := range work[i].Args {
			if arg.Type.Scalar().IsFloat() {
				work = append(work, arg)
			}
		}
	}
	return false
}

// markSums finds the sums that l carries.
func (fu *fuser) markSums(l *cfg.Loop) {
	ragged := l.Parent != nil && isRagged(l)
	for _, phi := range l.Header.Phis() {
		if next := phi.Incoming(l.Latches[0]); phi.Type.Scalar().IsFloat() {
			fu.markChain(&runningSum{l, phi, ragged}, next, func(v *ir.Value) bool { return v == phi }, map[*ir.Value]bool{})
		}
	}
	for _, b := range l.Blocks {
		if fu.loops.Of(b) != l {
			continue
		}
		for _, v := range b.Values {
			if v.Op == ir.OpStore && v.Args[0].Type.Scalar().IsFloat() && isSteadyAddress(l, v.Args[1]) {
				written := accessOf(v)
				fu.markChain(&runningSum{l, v, ragged}, v.Args[0], func(load *ir.Value) bool {
					read := accessOf(load)
					return load.Op == ir.OpLoad && read.coincides(&written)
				}, map[*ir.Value]bool{})
			}
		}
	}
}

// isSteadyAddress reports whether an address is the same in each iteration of l,
// unless the slice headers that it is found through change.
func isSteadyAddress(l *cfg.Loop, address *ir.Value) bool {
	return madeOf(l, address, func(v *ir.Value) bool { return v.Op == ir.OpLoad })
}

// markChain marks the additions that lead to v from the start of a sum, and reports whether any do.
func (fu *fuser) markChain(sum *runningSum, v *ir.Value, isStart func(*ir.Value) bool, seen map[*ir.Value]bool) bool {
	if seen[v] || fu.loops.Of(v.Block) != sum.loop {
		return fu.sums.get(v) == sum
	}
	seen[v] = true
	var addends []*ir.Value
	switch v.Op {
	case ir.OpFAdd, ir.OpFSub:
		addends = v.Args
	case ir.OpSelect:
		addends = v.Args[1:]
	case ir.OpFMulAdd, ir.OpFMA:
		addends = v.Args[2:]
	case ir.OpPhi:
		if v.Block != sum.loop.Header {
			addends = v.Args
		}
	}
	onChain := isStart(v)
	for _, addend := range addends {
		onChain = fu.markChain(sum, addend, isStart, seen) || onChain
	}
	if onChain {
		fu.sums.set(v, sum)
	}
	return onChain
}
