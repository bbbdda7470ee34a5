package compile

import (
	"slices"

	"github.com/quern/quern/ir"
)

// expandExits turns the checks with an [ir.ExitFault] that no guard has replaced into branches.
func expandExits(f *ir.Function) {
	isExit := func(v *ir.Value) bool { return v.Op == ir.OpCheck && ir.Fault(v.Args[1].Int()).IsExit() }
	for i := 0; i < len(f.Blocks); i++ {
		block := f.Blocks[i]
		at := slices.IndexFunc(block.Values, isExit)
		if at < 0 {
			continue
		}
		check, rest, exit := block.Values[at], f.NewBlock(""), f.NewBlock("exit")
		block.Values, rest.Values = block.Values[:at:at], block.Values[at+1:]
		for _, v := range rest.Values {
			v.Block = rest
		}
		for _, succ := range rest.Succs() {
			succ.ReplacePred(block, rest)
		}
		b := ir.NewBuilder(block)
		b.Pos = check.Pos
		b.CondBr(b.Not(check.Args[0]), exit, rest).With(ir.Unlikely)
		b.SetBlock(exit)
		offset, number := ir.Fault(check.Args[1].Int()).Exit()
		args := b.Emit(ir.OpArgs, ir.Ptr)
		for k, word := range []*ir.Value{ir.ConstInt(ir.I64, int64(number)), check.Args[2], check.Args[3]} {
			b.Store(word, b.GEP(ir.I8, args, ir.ConstInt(ir.I64, int64(offset+8*k))))
		}
		b.Ret()
	}
}
