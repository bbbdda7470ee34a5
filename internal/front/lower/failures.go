package lower

import (
	"slices"
	"strings"

	"github.com/quern/quern/ir"
)

// An outside function that never returns is how a language reports a failure: a failed
// assert in C, a throw in C++, any panic in Rust. Whatever its name, the caller in Go gets
// a panic, and what builds the message need not be anything that quern can run.

// cutFailures leaves only an unreachable for each such call.
func cutFailures(m *ir.Module) {
	for _, f := range m.Funcs {
		if len(f.Blocks) > 0 {
			f.SortBlocks() // in an unreachable block, an address may be an offset from itself
		}
	}
	for again := true; again; {
		again = false
		for _, f := range m.Funcs {
			cut := false
			for _, b := range f.Blocks {
				cut = cutFailure(b) || cut
			}
			if cut {
				f.SortBlocks() // drops the landing pads
				again = again || onlyFails(f.Entry())
			}
		}
	}
}

func onlyFails(b *ir.Block) bool { return b.Values[len(b.Phis())].Op == ir.OpUnreachable }

// reportsFailure reports whether a callee that does not return does nothing else of note.
func reportsFailure(callee *ir.Function) bool {
	return callee != nil && !strings.HasPrefix(callee.Name, "llvm.") && (len(callee.Blocks) == 0 || onlyFails(callee.Entry()))
}

func cutFailure(b *ir.Block) bool {
	last, end := b.Terminator(), len(b.Values)-1
	switch {
	case last.Op == ir.OpOpaqueBr && strings.HasPrefix(last.Text.Form[0], "invoke") && reportsFailure(last.Func) && onlyFails(last.Blocks[0]):
		for _, succ := range last.Blocks {
			forgetEdge(b, succ)
		}
		last.Op, last.Type, last.Args, last.Blocks, last.Func, last.Text = ir.OpUnreachable, ir.Void, nil, nil, nil, nil
	case last.Op == ir.OpUnreachable && end > 0 && b.Values[end-1].Op == ir.OpCall && reportsFailure(b.Values[end-1].Args[0].Func):
		end--
	default:
		return false
	}
	for end > 0 && !outlivesFailure(b.Values[end-1]) {
		end--
	}
	b.Values = append(b.Values[:end], last)
	return true
}

func forgetEdge(from, to *ir.Block) {
	for _, phi := range to.Phis() {
		if i := slices.Index(phi.Blocks, from); i >= 0 {
			phi.Args, phi.Blocks = slices.Delete(phi.Args, i, i+1), slices.Delete(phi.Blocks, i, i+1)
		}
	}
}

// outlivesFailure reports whether v may write memory other than a local variable.
func outlivesFailure(v *ir.Value) bool {
	switch v.Op {
	case ir.OpStore:
		return baseOf(v.Args[1]).Op != ir.OpAlloca
	case ir.OpMemMove, ir.OpMemSet:
		return baseOf(v.Args[0]).Op != ir.OpAlloca
	case ir.OpCall, ir.OpOpaque:
		return !isHint(v)
	}
	return v.Op == ir.OpMaskedStore
}

// baseOf returns the pointer that p is an offset from.
func baseOf(p *ir.Value) *ir.Value {
	for p.Op == ir.OpGEP || p.Op == ir.OpBitcast {
		p = p.Args[0]
	}
	return p
}
