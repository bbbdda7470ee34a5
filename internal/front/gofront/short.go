package gofront

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/cost"
	"github.com/quern/quern/ir"
)

// shortWork is about how many instructions of IR Go gets through in the time that
// it takes to enter and leave generated code.
const shortWork = 240

// A Short describes the calls that are quicker in plain Go, and give the same bits there.
// A region need not, as the code around it runs in Go anyway.
type Short struct {
	// Sizes are the parameters, by index, that bound the kernel's loops: integers,
	// and slices by their length.
	Sizes []Size
	// Limit is the most that each of them may be.
	Limit int64
	// NeedsUnfused says that the bits are the same only where Go's compiler never fuses.
	NeedsUnfused bool
}

// A Size is a parameter or its length, or how far that is above another parameter.
type Size struct {
	Param  int
	Length bool
	// From is the index of the other, or -1.
	From int
}

// Tests returns the conditions of a short call, given the names of the parameters.
func (s *Short) Tests(names []string) (tests []string) {
	for _, size := range s.Sizes {
		text := names[size.Param]
		if size.Length {
			text = "len(" + text + ")"
		}
		if size.From >= 0 {
			text += "-" + names[size.From]
		}
		tests = append(tests, fmt.Sprintf("%s <= %d", text, s.Limit))
	}
	return tests
}

// findShort returns which calls are short, or nil if none can be told or left to Go.
func (l *lowerer) findShort() *Short {
	var bits Short
	if l.kernel.region == nil && !l.sameBitsInGo(&bits) {
		return nil
	}
	e := l.newEstimate()
	var limit int64
	for limit < 100 && e.work(l.f, limit+1) <= shortWork {
		limit++
	}
	short := e.short(l.f, limit)
	if short != nil {
		short.NeedsUnfused = bits.NeedsUnfused
	}
	return short
}

func (l *lowerer) newEstimate() *estimate {
	e := &estimate{loops: cfg.New(l.f).Loops(), params: l.kernel.Parameters(), sizes: map[*ir.Value]Size{}}
	for i, param := range l.kernel.Parameters() {
		if input, ok := l.inputs[i]; ok && l.is(param.Type(), types.IsInteger) {
			e.sizes[input.scalar()] = Size{i, false, -1}
		} else if _, isSlice := l.under(param.Type()).(*types.Slice); ok && (isSlice || l.is(param.Type(), types.IsString)) {
			e.sizes[input.parts[1]] = Size{i, true, -1}
		}
	}
	return e
}

// short describes the calls of f whose sizes are within a limit, unless that is 0.
func (e *estimate) short(f *ir.Function, limit int64) *Short {
	if limit == 0 {
		return nil
	}
	e.work(f, limit)
	return &Short{Sizes: slices.SortedFunc(maps.Keys(e.used), func(a, b Size) int { return cmp.Or(a.Param-b.Param, a.From-b.From) }), Limit: limit}
}

// sameBitsInGo reports whether the Go function gives exactly the twin's results.
func (l *lowerer) sameBitsInGo(short *Short) bool {
	var products, sums []*ir.Value
	for v := range l.f.Instructions {
		switch {
		case v.Op >= ir.OpExp && v.Op <= ir.OpCos, v.Flags.Has(ir.Reassoc):
			return false
		case v.Type.Bits <= 16:
		case v.Op == ir.OpFMul || v.Op == ir.OpFDiv:
			products = append(products, v)
		case v.Op == ir.OpFAdd || v.Op == ir.OpFSub:
			sums = append(sums, v)
		}
	}
	short.NeedsUnfused = products != nil && sums != nil
	mayFuse := func(v *ir.Value) bool { return v.Flags.Has(ir.Contract) }
	return !slices.ContainsFunc(products, mayFuse) || !slices.ContainsFunc(sums, mayFuse)
}

// An estimate guesses a function's work from its loops. A wrong guess costs only time.
type estimate struct {
	loops  *cfg.Forest
	params []*types.Var
	sizes  map[*ir.Value]Size
	// certain leaves out the guesses that an odd input could make far too low. No size is then negative.
	certain bool
	limit   int64
	used    map[Size]bool
	bounds  map[*ir.Value]int64
}

// unknown stands for any number too large for a short call.
const unknown = 1 << 20

// work returns the cost of f when no size is above the limit.
func (e *estimate) work(f *ir.Function, limit int64) (total int64) {
	e.limit, e.used, e.bounds = limit, map[Size]bool{}, map[*ir.Value]int64{}
	for _, block := range f.Blocks[1:] {
		times := int64(1)
		for loop := e.loops.Of(block); loop != nil; loop = loop.Parent {
			times = min(times*e.trips(loop), unknown)
		}
		for _, v := range block.Values {
			total += times * e.cost(v)
		}
	}
	return total
}

func (e *estimate) cost(v *ir.Value) int64 {
	switch {
	case v.Op == ir.OpMemMove || v.Op == ir.OpMemSet:
		return 1 + e.bound(v.Args[2])/8
	case v.Type.IsFloat() && v.Type.Bits == 16 && v.Op != ir.OpLoad, v.Op == ir.OpFPExt && v.Args[0].Type.Bits == 16:
		return 60 // Go has no half arithmetic
	}
	return int64(cost.Of(v).Size())
}

// counterOf returns the phi that a loop's header tests, or nil.
func counterOf(loop *cfg.Loop) *ir.Value {
	test := loop.Header.Terminator()
	if test.Op != ir.OpCondBr || test.Args[0].Op != ir.OpICmp || test.Args[0].Args[0].Type == ir.Ptr {
		return nil
	}
	counter := test.Args[0].Args[0]
	if counter.Op == ir.OpAdd {
		counter = counter.Args[0]
	}
	if counter.Op != ir.OpPhi || counter.Block != loop.Header {
		return nil
	}
	return counter
}

// trips returns the larger end of the range that a loop's counter runs through.
func (e *estimate) trips(loop *cfg.Loop) int64 {
	test, counter := loop.Header.Terminator(), counterOf(loop)
	if counter == nil {
		return unknown
	}
	if e.certain && !e.headsForEnd(loop, counter, test) {
		return unknown
	}
	if size, ok := e.span(loop, counter, test.Args[0]); ok && !e.certain {
		e.used[size] = true
		return e.limit
	}
	most := e.bound(test.Args[0].Args[1])
	for i, from := range counter.Blocks {
		if next := counter.Args[i]; !loop.Contains(from) {
			most = max(most, e.bound(next))
		} else if next.Op != ir.OpAdd && next.Op != ir.OpSub || next.Args[0] != counter {
			return unknown
		}
	}
	return most
}

// headsForEnd reports whether a counter moves by constant steps toward the side on which a branch leaves its loop.
func (e *estimate) headsForEnd(loop *cfg.Loop, counter, branch *ir.Value) bool {
	pred := branch.Args[0].Pred
	for i, from := range counter.Blocks {
		next := counter.Args[i]
		if !loop.Contains(from) {
			continue
		}
		if next.Op != ir.OpAdd && next.Op != ir.OpSub || !next.Args[1].IsConst() || next.Args[1].Int() <= 0 ||
			next.Op == ir.OpAdd && pred != ir.SLT && pred != ir.SLE && pred != ir.ULT || next.Op == ir.OpSub && pred != ir.SGT && pred != ir.SGE && pred != ir.UGT {
			return false
		}
	}
	tested := branch.Args[0].Args[0]
	return !loop.Contains(branch.Blocks[1]) && (tested == counter || tested.Args[1].IsConst())
}

// span returns the size of a loop that counts up from one parameter to another.
func (e *estimate) span(loop *cfg.Loop, counter, test *ir.Value) (Size, bool) {
	size, ok := e.sizes[test.Args[1]]
	for i, from := range counter.Blocks {
		if next := counter.Args[i]; loop.Contains(from) {
			ok = ok && next.Op == ir.OpAdd && next.Args[0] == counter
		} else {
			start, isSize := e.sizes[next]
			ok, size.From = ok && isSize && !start.Length && e.areAlike(start, size), start.Param
		}
	}
	return size, ok && (test.Pred == ir.SLT || test.Pred == ir.SLE)
}

// areAlike reports whether Go can subtract a parameter from a size.
func (e *estimate) areAlike(start, size Size) bool {
	if size.Length {
		return e.params[start.Param].Type() == types.Typ[types.Int]
	}
	return types.Identical(e.params[start.Param].Type(), e.params[size.Param].Type())
}

// bound returns about the most that an integer may be.
func (e *estimate) bound(v *ir.Value) int64 {
	if size, ok := e.sizes[v]; ok {
		e.used[size] = true
		return e.limit
	}
	if known, ok := e.bounds[v]; ok {
		return known
	}
	e.bounds[v] = unknown
	most := int64(unknown)
	switch v.Op {
	case ir.OpConst:
		most = max(v.Int(), -max(v.Int(), -unknown))
	case ir.OpSub, ir.OpSMin, ir.OpSDiv, ir.OpUDiv, ir.OpAShr, ir.OpLShr, ir.OpAnd, ir.OpSExt, ir.OpZExt, ir.OpTrunc:
		if most = e.bound(v.Args[0]); e.certain && (v.Op == ir.OpSub || v.Op == ir.OpSMin) {
			most += e.bound(v.Args[1])
		}
	case ir.OpAdd:
		most = e.bound(v.Args[0]) + e.bound(v.Args[1])
	case ir.OpMul:
		most = e.bound(v.Args[0]) * e.bound(v.Args[1])
	case ir.OpPhi:
		if loop := e.loops.Of(v.Block); loop != nil && loop.Header == v.Block && (!e.certain || v == counterOf(loop)) {
			most = e.trips(loop)
		}
	}
	e.bounds[v] = min(most, unknown)
	return e.bounds[v]
}

// agree returns the calls that are short for two instances alike.
func (s *Short) agree(other *Short) *Short {
	if s == nil || other == nil || !slices.Equal(s.Sizes, other.Sizes) {
		return nil
	}
	return &Short{s.Sizes, min(s.Limit, other.Limit), s.NeedsUnfused || other.NeedsUnfused}
}
