package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// Limits on the code that is copied for each slice that an iteration may pick.
const maxAlternatives, maxChosenRun = 4, 40

// splitChoices serves an innermost loop that picks one of a few slices, and then an element
// by its counter. Each slice gets accesses of its own under a branch, which vectors can
// mask. It rewrites one choice in each loop, and reports whether any.
func splitChoices(f *ir.Function, loops *cfg.Forest) (changed bool) {
	var uses []int32
	for _, l := range loops.All {
		if len(l.Children) > 0 || !f.Trusted {
			continue
		}
		choices := choicesIn(l)
		if choices == nil || countInstructions(l.Blocks) > maxPeeled {
			continue
		}
		if uses == nil {
			uses = countUses(f)
		}
		for _, choice := range choices {
			if end := endOfUses(l, choice, uses); end > 0 {
				splitChoice(choice, end)
				uses, changed = nil, true
				break
			}
		}
	}
	return changed
}

// choicesIn returns the selects and phis among pointers that follow from l's counters.
func choicesIn(l *cfg.Loop) (choices []*ir.Value) {
	for _, b := range l.Blocks {
		for _, v := range b.Values {
			if b == l.Header || !v.Type.IsPointer() || v.Op != ir.OpPhi && v.Op != ir.OpSelect {
				continue
			}
			alternatives := v.Args
			if v.Op == ir.OpSelect {
				alternatives = v.Args[1:]
			}
			if len(alternatives) <= maxAlternatives && !slices.ContainsFunc(alternatives, func(p *ir.Value) bool { return !madeOf(l, p, isCounterOf(l)) }) {
				choices = append(choices, v)
			}
		}
	}
	return choices
}

// isChosenWith reports whether v is decided by the same test as choice, as a slice's length is.
func isChosenWith(v, choice *ir.Value) bool {
	return v.Op == choice.Op && (v.Op == ir.OpPhi || v.Args[0] == choice.Args[0])
}

// endOfUses returns the index in its block after the last access through a chosen pointer,
// or 0 if it has any other use, or data picks the element.
func endOfUses(l *cfg.Loop, choice *ir.Value, uses []int32) (end int) {
	values, derived, left := choice.Block.Values, []*ir.Value{choice}, uses[choice.ID]
	for i, v := range values {
		at := slices.IndexFunc(v.Args, func(arg *ir.Value) bool { return slices.Contains(derived, arg) })
		switch {
		case at < 0:
			continue
		case v.Op == ir.OpGEP && len(v.Args) == 2 && madeOf(l, v.Args[1], isCounterOf(l)):
			derived, left = append(derived, v), left+uses[v.ID]
		case v.Op == ir.OpLoad && !v.Type.IsPointer(), v.Op == ir.OpStore && at == 1:
			end = i + 1
		default:
			return 0
		}
		left--
	}
	start := firstChosen(choice)
	if left > 0 || end == 0 || end-start > maxChosenRun || slices.ContainsFunc(values[start:end], func(v *ir.Value) bool {
		return !isPure(v) && !isCheck(v) && v.Op != ir.OpPhi && v.Op != ir.OpLoad && v.Op != ir.OpStore
	}) {
		return 0
	}
	return end
}

func firstChosen(choice *ir.Value) int {
	return slices.IndexFunc(choice.Block.Values, func(v *ir.Value) bool { return isChosenWith(v, choice) })
}

// splitChoice gives each alternative its own copy of the instructions from the choice up to end.
func splitChoice(choice *ir.Value, end int) {
	head, f, start := choice.Block, choice.Block.Func, firstChosen(choice)
	run, tail := slices.Clone(head.Values[start:end]), f.NewBlock("chosen")
	insertAt(tail, 0, head.Values[end:]...)
	for _, succ := range tail.Succs() {
		succ.ReplacePred(head, tail)
	}
	head.Values = head.Values[:start]

	var arms []*ir.Block
	var copies []map[*ir.Value]*ir.Value
	for k := range choice.Args {
		if choice.Op == ir.OpSelect && k == 0 {
			continue
		}
		arm, copied := f.NewBlock("alternative"), map[*ir.Value]*ir.Value{}
		own := ir.Copy{Values: copied}
		for _, v := range run {
			switch {
			case v.Op == ir.OpPhi:
				copied[v] = v.Incoming(choice.Blocks[k])
			case isChosenWith(v, choice):
				copied[v] = own.Value(v.Args[k])
			default:
				copied[v] = f.CopyValue(v)
				for i, arg := range v.Args {
					copied[v].Args[i] = own.Value(arg)
				}
				insertAt(arm, len(arm.Values), copied[v])
			}
		}
		builderAt(arm, choice.Pos).Br(tail)
		arms, copies = append(arms, arm), append(copies, copied)
	}
	if choice.Op == ir.OpSelect {
		builderAt(head, choice.Pos).CondBr(choice.Args[0], arms[0], arms[1])
	} else {
		for k, pred := range choice.Blocks {
			pred.ReplaceSucc(head, arms[k])
		}
		f.Blocks = slices.DeleteFunc(f.Blocks, func(b *ir.Block) bool { return b == head })
	}
	// Each original becomes the phi of its copies, so later uses need no change.
	for _, v := range run {
		if v.Type != ir.Void {
			*v = ir.Value{ID: v.ID, Op: ir.OpPhi, Type: v.Type, Name: v.Name, Pos: v.Pos}
			for k, arm := range arms {
				v.AddIncoming(copies[k][v], arm)
			}
			insertAt(tail, 0, v)
		}
	}
}
