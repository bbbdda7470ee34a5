package compile

import (
	"slices"
	"strings"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// A shortcut is a kernel's code for short calls, as a function that Go calls directly; see
// [exec.Shortcut]. It branches off after the loops are planned, so it gives the same bits.

// A word is a parameter or result of a shortcut, with its offset in the block of arguments.
type word struct {
	typ    *ir.Type
	offset int
}

// parseWords reads the text of [Options.Shortcut].
func parseWords(text string) (params, results []word) {
	types := []*ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.Ptr, ir.Float, ir.Double}
	list, end := &params, 0
	for name := range strings.FieldsSeq(text) {
		i := slices.IndexFunc(types, func(t *ir.Type) bool { return t.String() == name })
		if i < 0 {
			list = &results
			continue
		}
		size := types[i].Size()
		end = (end+size-1)/size*size + size
		*list = append(*list, word{types[i], end - size})
	}
	return params, results
}

// accessed returns the index of the word that a load or store accesses, or -1.
func accessed(words []word, v *ir.Value) int {
	address, typ := v.Args[len(v.Args)-1], v.Type
	if v.Op == ir.OpStore {
		typ = v.Args[0].Type
	}
	base, offset := splitAddress(address)
	if base.Op != ir.OpArgs {
		return -1
	}
	return slices.Index(words, word{typ, offset})
}

func storesToBlock(v *ir.Value) bool {
	if v.Op != ir.OpStore {
		return false
	}
	base, _ := splitAddress(v.Args[1])
	return base.Op == ir.OpArgs
}

// makeShortcut finishes a copy of the function as a shortcut, if it can be one.
func makeShortcut(u *unit) (err error) {
	backend, ok := u.Backend.(mach.GoBackend)
	if !ok || u.Shortcut == "" {
		return nil
	}
	params, results := parseWords(u.Shortcut)
	copied := &unit{Options: Options{CPU: u.CPU, Backend: backend, Verify: u.Verify}, f: u.f.Clone()}
	f := copied.f
	declineRequests(f, results)
	if err := copied.run(finishing...); err != nil {
		return err
	}
	if declinesInTime(f) && passInRegisters(f, params, results) {
		u.result.Shortcut, err = mach.CompileShortcut(f, backend, u.Listing)
	}
	return err
}

// declineRequests ends f in ir.OpUnreachable wherever it would need Go, or the rest of the block.
func declineRequests(f *ir.Function, results []word) {
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if mach.IsHostOp(v.Op) || storesToBlock(v) && accessed(results, v) < 0 {
			b.Unreachable()
			b.SetBlock(b.NewBlock(""))
		}
		return v
	})
	f.SortBlocks()
}

// declinesInTime reports whether f can return, and never declines once it has written to memory.
func declinesInTime(f *ir.Function) bool {
	f.SortBlocks()
	visited := map[*ir.Block][2]bool{}
	var inTime func(b *ir.Block, written int) bool
	inTime = func(b *ir.Block, written int) bool {
		ways := visited[b]
		if ways[written] {
			return true
		}
		ways[written] = true
		visited[b] = ways
		for _, v := range b.Values {
			if v.Op.WritesMemory() && !storesToBlock(v) {
				written = 1
			} else if written == 1 && (v.Op == ir.OpCheck || v.Op == ir.OpUnreachable) {
				return false
			}
		}
		return !slices.ContainsFunc(b.Succs(), func(succ *ir.Block) bool { return !inTime(succ, written) })
	}
	return inTime(f.Entry(), 0) && f.Has(func(v *ir.Value) bool { return v.Op == ir.OpRet })
}

// passInRegisters gives f parameters, and its returns results, in place of its block of
// arguments. It reports false if f still needs that block, or its frame.
func passInRegisters(f *ir.Function, params, results []word) bool {
	for _, param := range params {
		f.Params = append(f.Params, f.NewValue(ir.OpParam, param.typ))
	}
	type place struct {
		end    *ir.Block
		result int
	}
	graph, held := ir.NewGraph(f), map[place]*ir.Value{}
	f.Expand(func(_ *ir.Builder, v *ir.Value) *ir.Value {
		switch {
		case v.Op == ir.OpLoad && accessed(params, v) >= 0:
			return f.Params[accessed(params, v)]
		case v.Op == ir.OpStore && accessed(results, v) >= 0:
			stored := v.Args[0]
			if stored.Op == ir.OpLoad && accessed(params, stored) >= 0 {
				stored = f.Params[accessed(params, stored)]
			}
			held[place{v.Block, accessed(results, v)}] = stored
			return nil
		}
		return v
	})
	var valueAt func(place) *ir.Value
	valueAt = func(p place) *ir.Value {
		typ, preds := results[p.result].typ, graph.Preds(p.end)
		switch {
		case held[p] != nil:
		case len(preds) == 0:
			held[p] = ir.ConstBits(typ, 0)
		case len(preds) == 1:
			return valueAt(place{preds[0], p.result})
		default:
			phi := f.NewValue(ir.OpPhi, typ)
			held[p], phi.Block, p.end.Values = phi, p.end, slices.Insert(p.end.Values, 0, phi)
			for _, pred := range preds {
				phi.AddIncoming(valueAt(place{pred, p.result}), pred)
			}
		}
		return held[p]
	}
	for _, b := range f.Blocks {
		for i := range results {
			if end := b.Terminator(); end.Op == ir.OpRet {
				end.Args = append(end.Args, valueAt(place{b, i}))
			}
		}
	}
	// What is left of the block's addresses is dead, unless something else uses them.
	inFrame := func(v *ir.Value) bool {
		base, _ := splitAddress(v)
		return base.Op == ir.OpArgs || base.Op == ir.OpCaches
	}
	return !f.Has(func(v *ir.Value) bool { return !inFrame(v) && slices.ContainsFunc(v.Args, inFrame) })
}
