package gofront

import (
	"math"

	"github.com/quern/quern/ir"
)

// rounded marks x as explicitly converted. Go's spec then forbids fusing the
// multiplication that made it with a later addition.
func (l *lowerer) rounded(x *ir.Value) *ir.Value { return l.b.Op(ir.OpFreeze, x) }

// keepRoundings replaces the marks of [lowerer.rounded] by taking the flag Contract
// from each multiplication whose result may reach one.
func (l *lowerer) keepRoundings() {
	unmarked := map[*ir.Value]*ir.Value{}
	stored := map[*ir.Type][]*ir.Value{}
	var work []*ir.Value
	for v := range l.f.Instructions {
		switch v.Op {
		case ir.OpFreeze:
			unmarked[v] = v.Args[0]
			work = append(work, v.Args[0])
		case ir.OpStore:
			stored[v.Args[0].Type] = append(stored[v.Args[0].Type], v.Args[0])
		}
	}
	seen := map[*ir.Value]bool{}
	for ; len(work) > 0; work = work[1:] {
		v := work[0]
		if seen[v] {
			continue
		}
		seen[v] = true
		switch v.Op {
		case ir.OpFMul, ir.OpFDiv:
			v.Flags &^= ir.Contract
			if isUnit(v.Args[0]) || isUnit(v.Args[1]) { // may be folded away
				work = append(work, v.Args...)
			}
		case ir.OpPhi, ir.OpSelect, ir.OpFNeg, ir.OpFPExt, ir.OpFPTrunc, ir.OpBitcast:
			work = append(work, v.Args...)
		case ir.OpLoad: // may be replaced by what was stored
			work = append(work, stored[v.Type]...)
			delete(stored, v.Type)
		}
	}
	l.f.ReplaceUses(unmarked)
}

func isUnit(v *ir.Value) bool { return v.IsConst() && math.Abs(v.Float()) == 1 }
