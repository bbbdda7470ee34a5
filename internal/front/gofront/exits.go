package gofront

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// exitWords is the type of the [ExitField]: the exit's number, and two integers for it.
var exitWords = types.NewArray(types.Typ[types.Int64], 3)

func (l *lowerer) exitField() int {
	return l.fieldFor(Field{Name: ExitField, Type: exitWords}, func(_ int, f Field) bool { return f.Name == ExitField })
}

// exitNumber returns what the kernel sets the [ExitField] to for an exit.
func (l *lowerer) exitNumber(exit Exit) int {
	l.block.Exits = appendNew(l.block.Exits, exit)
	return 1 + slices.Index(l.block.Exits, exit)
}

// exitWith ends the kernel, and has the twin end with a statement.
func (l *lowerer) exitWith(exit Exit) {
	l.goesOn, l.exits[l.b.Block()] = nil, exit
	l.b.Store(i64(int64(l.exitNumber(exit))), l.fieldPlace(l.exitField()).address)
	l.b.Ret()
	l.b.SetBlock(l.b.NewBlock(""))
}

// exitsToChecks turns a loop's branches to an exit into checks, which a guard can prove
// ahead like those of an index. That is how accessors with their own panics get vectors.
// A check has room for two integers; what never changes is stored by the prologue.
func (l *lowerer) exitsToChecks(prologue *ir.Builder, isFixed func(*ir.Value) bool) {
	if len(l.exits) == 0 {
		return
	}
	graph := cfg.New(l.f)
	loops := graph.Loops()
	for _, block := range graph.Order {
		exit, isExit := l.exits[block]
		if !isExit || slices.ContainsFunc(graph.Preds(block), func(pred *ir.Block) bool {
			return loops.Of(pred) == nil || pred.Terminator().Op != ir.OpCondBr
		}) {
			continue
		}
		fixed, varying, ok := l.exitOperands(block, isFixed)
		if !ok {
			continue
		}
		for _, store := range fixed {
			prologue.Store(recompute(prologue, store.Args[0], block), recompute(prologue, store.Args[1], block))
		}
		field := l.exitField()
		for i, store := range varying {
			slot := l.storedField(store)
			exit.Before += fmt.Sprintf("%s = %s(%s[%d])\n", l.fieldText(slot), l.typeText(l.block.Fields[slot].Type), l.fieldText(field), i+1)
		}
		fault := ir.ExitFault(int(l.fieldOffset(field)), l.exitNumber(exit))
		for _, pred := range graph.Preds(block) {
			branch, b := pred.Terminator(), ir.NewBuilder(pred)
			b.Pos = branch.Pos
			stays, next := branch.Args[0], branch.Blocks[0]
			if next == block {
				stays, next = b.Not(stays), branch.Blocks[1]
			}
			operands := []*ir.Value{i64(0), i64(0)}
			for i, store := range varying {
				if operands[i] = recompute(b, store.Args[0], block); operands[i].Type != ir.I64 {
					operands[i] = b.Convert(ir.OpZExt, operands[i], ir.I64)
				}
			}
			b.Check(stays, fault, operands[0], operands[1])
			branch.Op, branch.Args, branch.Blocks = ir.OpBr, nil, []*ir.Block{next}
		}
		l.f.Blocks = slices.DeleteFunc(l.f.Blocks, func(b *ir.Block) bool { return b == block })
	}
}

// exitOperands sorts the stores of an exit's block, and reports whether a check can stand for it.
func (l *lowerer) exitOperands(block *ir.Block, isFixed func(*ir.Value) bool) (fixed, varying []*ir.Value, ok bool) {
	var staysFixed func(v *ir.Value) bool
	staysFixed = func(v *ir.Value) bool {
		if v.Block != block {
			return v.IsConst() || isFixed(v)
		}
		return !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !staysFixed(arg) })
	}
	for _, v := range block.Values[:len(block.Values)-1] {
		if v.Op != ir.OpStore {
			if v.Op != ir.OpArgs && (!v.Op.IsPure() || v.Op == ir.OpPhi) {
				return nil, nil, false
			}
			continue
		}
		switch field := l.storedField(v); {
		case field == l.exitField(), field >= 0 && v.Args[0].IsConst() && v.Args[0].Bits == 0: // as it starts
		case field < 0:
			return nil, nil, false
		case l.block.Fields[field].slot == operandSlot && staysFixed(v.Args[0]):
			fixed = append(fixed, v)
		case l.is(l.block.Fields[field].Type, types.IsInteger):
			varying = append(varying, v)
		default:
			return nil, nil, false
		}
	}
	return fixed, varying, len(varying) <= 2 && len(l.block.Exits) < ir.MaxExits
}

// storedField returns the field of the block that a store writes to, or -1.
func (l *lowerer) storedField(store *ir.Value) int {
	base, offset := fieldBase(store.Args[1])
	for i := len(l.block.Fields) - 1; i >= 0 && base.Op == ir.OpArgs; i-- {
		if l.fieldOffset(i) <= offset {
			return i
		}
	}
	return -1
}

// recompute returns v, built again if it is in the block.
func recompute(b *ir.Builder, v *ir.Value, block *ir.Block) *ir.Value {
	if v.Block != block {
		return v
	}
	again := block.Func.CopyValue(v)
	for i, arg := range v.Args {
		again.Args[i] = recompute(b, arg, block)
	}
	return b.Insert(again)
}
