package compile

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// placeLocals gives memory to the allocas that did not fit registers. It cannot be
// the frame, which moves. Those of fixed size share one request at the entry.
func placeLocals(f *ir.Function) {
	if !f.Has(func(v *ir.Value) bool { return v.Op == ir.OpAlloca }) {
		return
	}
	outlived := outlivedLocals(f)
	entry := f.Entry()
	size, used := ir.Zero(ir.I64), false
	shared := f.NewValue(ir.OpAlloc, ir.Ptr, size)

	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpAlloca {
			return v
		}
		bytes := localBytes(b, v)
		var memory *ir.Value
		switch {
		case outlived[v]:
			return b.Emit(ir.OpAlloc, ir.Ptr, bytes)
		case bytes.IsConst():
			memory = b.GEP(ir.I8, shared, ir.ConstBits(ir.I64, size.Bits))
			size.Bits += (bytes.Bits + 63) &^ 63
			used = true
			if v.Block == entry {
				return memory
			}
		default:
			memory = b.Emit(ir.OpScratch, ir.Ptr, bytes)
		}
		b.Emit(ir.OpMemSet, ir.Void, memory, ir.Zero(ir.I8), bytes)
		return memory
	})
	if used {
		shared.Block = entry
		entry.Values = slices.Insert(entry.Values, 0, shared)
	}
}

func localBytes(b *ir.Builder, local *ir.Value) *ir.Value {
	size := int64(local.Elem.Size())
	switch {
	case len(local.Args) == 0:
		return ir.ConstInt(ir.I64, size)
	case local.Args[0].IsConst():
		return ir.ConstInt(ir.I64, size*local.Args[0].Int())
	}
	return b.Mul(local.Args[0], ir.ConstInt(ir.I64, size))
}

// outlivedLocals finds the allocas whose memory may still be in use when they run
// again: an address in it is stored, or reaches a phi that they do not precede.
// The others can have the same memory every time round a loop.
func outlivedLocals(f *ir.Function) map[*ir.Value]bool {
	graph := cfg.New(f)
	users := map[*ir.Value][]*ir.Value{}
	for v := range f.Instructions {
		for _, arg := range v.Args {
			if arg.Type.IsPointer() {
				users[arg] = append(users[arg], v)
			}
		}
	}
	outlived := map[*ir.Value]bool{}
	for local := range f.Instructions {
		if local.Op != ir.OpAlloca || local.Block == f.Entry() {
			continue
		}
		seen, work := map[*ir.Value]bool{}, []*ir.Value{local}
		for len(work) > 0 && !outlived[local] {
			address := work[len(work)-1]
			work = work[:len(work)-1]
			for _, user := range users[address] {
				switch {
				case user.Op == ir.OpStore && user.Args[0] == address,
					user.Op == ir.OpPhi && graph.Dominates(user.Block, local.Block),
					user.Op == ir.OpPhi && !graph.Dominates(local.Block, user.Block):
					outlived[local] = true
				case user.Type.IsPointer() && user.Op != ir.OpLoad && !seen[user]:
					seen[user] = true
					work = append(work, user)
				}
			}
		}
	}
	return outlived
}

// allocateCleared asks for zeroed memory where scratch is taken once and cleared at
// once. Memory that is fresh from the system then stays untouched, as it does in Go.
func allocateCleared(f *ir.Function) {
	if !f.Has(func(v *ir.Value) bool { return v.Op == ir.OpScratch }) {
		return
	}
	loops := cfg.New(f).Loops()
	for _, block := range f.Blocks {
		if loops.Of(block) != nil {
			continue
		}
		untouched := map[*ir.Value]bool{}
		block.Values = slices.DeleteFunc(block.Values, func(v *ir.Value) bool {
			if v.Op == ir.OpMemSet && untouched[v.Args[0]] && v.Args[1].IsInt(0) && ir.Same(v.Args[2], v.Args[0].Args[0]) {
				v.Args[0].Op = ir.OpAlloc
				return true
			}
			for _, arg := range v.Args {
				delete(untouched, arg)
			}
			untouched[v] = v.Op == ir.OpScratch
			return false
		})
	}
}
