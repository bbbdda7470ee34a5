package opt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quern/quern/ir"
)

var errRecursion = errors.New("write the recursion as a loop")

// inlineModule leaves the functions that lead to recursion as they are.
func inlineModule(m *ir.Module, _ Options) error {
	for _, f := range m.Funcs {
		CopyByValueParams(f)
	}
	for _, f := range m.Funcs {
		if err := Inline(f); err != nil && !errors.Is(err, errRecursion) {
			return err
		}
	}
	return nil
}

// CheckInlinedSizes names a function that inlining would make too long, as it can
// grow exponentially with the depth of its calls.
func CheckInlinedSizes(m *ir.Module) error {
	sizes := map[*ir.Function]int{}
	for _, f := range m.Funcs {
		if _, known := sizes[f]; known {
			continue
		}
		if _, err := inlinedSize(f, sizes); err != nil && !errors.Is(err, errRecursion) {
			return err
		}
	}
	return nil
}

// Inline replaces f's calls to functions that have a body by copies of those
// bodies, at any depth. It changes no other function. Calls to declarations
// stay, and recursion is an error.
func Inline(f *ir.Function) error {
	if _, err := inlinedSize(f, map[*ir.Function]int{}); err != nil {
		return err
	}
	results := map[*ir.Value]*ir.Value{}
	for i := 0; i < len(f.Blocks); i++ { // the copies join the list, and get their turn
		inlineCallsOf(f.Blocks[i], results)
	}
	f.ReplaceUses(results)
	return nil
}

// inlinable returns the function that v calls, if a copy of it can stand for v.
func inlinable(v *ir.Value) *ir.Function {
	if v.Op != ir.OpCall || v.Args[0].Op != ir.OpFunc {
		return nil
	}
	callee := v.Args[0].Func
	sameType := func(a, b *ir.Value) bool { return a.Type.Accepts(b.Type) }
	if len(callee.Blocks) == 0 || callee.Variadic || !callee.Result.Accepts(v.Type) || !slices.EqualFunc(callee.Params, v.Args[1:], sameType) {
		return nil
	}
	if callee != v.Block.Func && hasForeignEdges(callee) {
		return nil
	}
	return callee
}

// inlinedSize returns how many instructions f has once its calls are inlined.
// A function whose size is still being counted has -1 in sizes.
func inlinedSize(f *ir.Function, sizes map[*ir.Function]int) (int, error) {
	sizes[f] = -1
	total := 0
	for v := range f.Instructions {
		total++
		callee := inlinable(v)
		if callee == nil {
			continue
		}
		size, known := sizes[callee]
		if size < 0 {
			return 0, fmt.Errorf("%v: @%s calls @%s recursively; %w", v.Pos, f.Name, callee.Name, errRecursion)
		}
		if !known {
			var err error
			if size, err = inlinedSize(callee, sizes); err != nil {
				return 0, err
			}
		}
		total = min(total+size, ir.MaxInstructions+1)
	}
	if total > ir.MaxInstructions {
		return 0, f.Errorf("with its calls inlined, the function passes the limit of %d instructions", ir.MaxInstructions)
	}
	sizes[f] = total
	return total, nil
}

// inlineCallsOf cuts block at each call, and records what stands for the calls' results.
func inlineCallsOf(block *ir.Block, results map[*ir.Value]*ir.Value) {
	if !slices.ContainsFunc(block.Values, func(v *ir.Value) bool { return inlinable(v) != nil }) {
		return
	}
	values := block.Values
	block.Values = nil
	b := ir.NewBuilder(block)
	for _, v := range values {
		if callee := inlinable(v); callee != nil {
			b.Pos = v.Pos
			results[v] = inlineCall(b, callee, v)
			continue
		}
		b.Insert(v)
	}
	for _, succ := range b.Block().Succs() {
		succ.ReplacePred(block, b.Block())
	}
}

// inlineCall branches to a copy of callee, leaves b where that returns to, and
// gives its result.
func inlineCall(b *ir.Builder, callee *ir.Function, call *ir.Value) *ir.Value {
	params := map[*ir.Value]*ir.Value{}
	for i, p := range callee.Params {
		params[p] = call.Args[1+i]
	}
	copied := b.Block().Func.CopyBlocks(callee.Blocks, params)
	b.Br(copied.Block(callee.Entry()))
	after := b.NewBlock(callee.Name + ".return")
	b.SetBlock(after)
	var result *ir.Value
	for _, original := range callee.Blocks {
		forgetCallee(copied.Block(original), debugLocation(call))
		ret := copied.Block(original).Terminator()
		if ret.Op != ir.OpRet {
			continue
		}
		if len(ret.Args) > 0 {
			if result == nil {
				result = b.Phi(callee.Result)
			}
			result.AddIncoming(ret.Args[0], ret.Block)
		}
		ret.Op, ret.Args, ret.Blocks = ir.OpBr, nil, []*ir.Block{after}
	}
	if result == nil {
		return ir.Zero(callee.Result)
	}
	return result
}

// debugLocation returns v's attachment "!dbg", if it has one.
func debugLocation(v *ir.Value) []string {
	if v.Text == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(v.Text.Metadata), func(attachment string) bool { return !strings.HasPrefix(attachment, "!dbg ") })
}

// forgetCallee drops what LLVM's text says of a copied block that held only in the
// function it came from: debug and alias scopes, and that a call is a tail call. The
// call's location stands in for its own, as LLVM wants one on each call that is left.
func forgetCallee(block *ir.Block, location []string) {
	block.Values = slices.DeleteFunc(block.Values, (*ir.Value).IsDebugRecord)
	for _, v := range block.Values {
		if v.Text != nil || len(location) > 0 {
			v.Text = new(*cmp.Or(v.Text, &ir.Text{}))
			v.Text.Tail, v.Text.Metadata = "", slices.Clip(location)
		}
	}
}

// CopyByValueParams makes f take the private copy that the attribute byval
// promises it, so that f can be inlined or called from Go.
func CopyByValueParams(f *ir.Function) {
	for _, param := range f.Params {
		if param.Elem == nil || len(f.Blocks) == 0 {
			continue
		}
		local := f.NewValue(ir.OpAlloca, ir.Ptr)
		local.Elem, param.Elem = param.Elem, nil
		f.ReplaceUses(map[*ir.Value]*ir.Value{param: local})
		move := f.NewValue(ir.OpMemMove, ir.Void, local, param, ir.ConstInt(ir.I64, int64(local.Elem.Size())))
		local.Block, local.Pos, move.Block, move.Pos = f.Entry(), f.Pos, f.Entry(), f.Pos
		f.Entry().Values = slices.Insert(f.Entry().Values, 0, local, move)
	}
}
