package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// A header describes the sweep's place in a loop's header. That block runs at
// least once, so what may fault can move from its start to the preheader.
type header struct {
	loop    *cfg.Loop   // nil in other blocks
	writes  []*ir.Value // of the whole loop, if the header reads memory
	acted   bool        // an instruction with an effect has stayed
	guarded bool        // an instruction that may panic has stayed
}

func (s *sweeper) enterHeader(b *ir.Block) {
	s.header = header{}
	l := s.loops.Of(b)
	if l == nil || l.Header != b {
		return
	}
	s.header.loop = l
	// Other reads, such as those under a mask, may be folded into loads.
	if slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op.ReadsMemory() }) {
		s.header.writes = writesOf(l.Blocks)
	}
}

func writesOf(blocks []*ir.Block) []*ir.Value {
	var writes []*ir.Value
	for _, b := range blocks {
		for _, v := range b.Values {
			if v.Op.WritesMemory() {
				writes = append(writes, v)
			}
		}
	}
	return writes
}

func (h *header) passed(f *ir.Function, v *ir.Value) {
	if h.loop != nil && mustRun(f, v) {
		h.acted = true
		h.guarded = h.guarded || !f.Trusted || v.Op != ir.OpStore
	}
}

// home returns the outermost block where v can run.
func (s *sweeper) home(v *ir.Value) *ir.Block {
	at := s.block
	for l := s.loops.Of(at); l != nil && isInvariant(l, v.Args...) && s.canLeave(v, l, at); l = l.Parent {
		at = l.Preheader()
	}
	return at
}

// isInvariant reports whether all the values are defined outside l.
func isInvariant(l *cfg.Loop, values ...*ir.Value) bool {
	for _, v := range values {
		if l.Contains(v.Block) {
			return false
		}
	}
	return true
}

// madeOf reports whether l computes v in a few steps, each of them pure or allowed.
// What a phi merges is not looked at.
func madeOf(l *cfg.Loop, v *ir.Value, allowed func(*ir.Value) bool) bool {
	const maxVisits = 32
	for i, work := 0, []*ir.Value{v}; i < len(work); i++ {
		switch v := work[i]; {
		case isInvariant(l, v):
		case i > maxVisits || !isPure(v) && !allowed(v):
			return false
		case v.Op != ir.OpPhi:
			work = append(work, v.Args...)
		}
	}
	return true
}

// loopDepth returns how many loops enclose v.
func loopDepth(loops *cfg.Forest, v *ir.Value) int {
	if l := loops.Of(v.Block); l != nil {
		return l.Depth
	}
	return 0
}

// canLeave reports whether v, in block at and with invariant operands, should move out of l.
func (s *sweeper) canLeave(v *ir.Value, l *cfg.Loop, at *ir.Block) bool {
	h := &s.header
	switch {
	case isPure(v):
		return s.stage == beforeLoops || !isFree(v) && (len(l.Children) == 0 || s.loops.Graph.Dominates(at, l.Latches[0]))
	case v.Op == ir.OpLoad && isAlwaysReadable(s.f, v):
		return true
	case l != h.loop || h.guarded:
		return false
	case v.Op == ir.OpLoad:
		return isUnchanging(s.f, v) || !mayWriteAny(h.writes, accessOf(v))
	}
	return !h.acted
}

// isFree reports whether v costs nothing where it is used, as part of an
// addressing mode, and so is not worth a register.
func isFree(v *ir.Value) bool { return v.Op == ir.OpGEP && v.Args[1].IsConst() }

// isUnchanging reports whether a load gives the same value at any time.
func isUnchanging(f *ir.Function, load *ir.Value) bool {
	if f.Trusted && load.Flags.Has(ir.Invariant) {
		return true
	}
	object := objectOf(load.Args[0])
	return object.Op == ir.OpGlobal && object.Global.Constant
}

// isAlwaysReadable reports whether a load reads a fixed place of a constant table.
func isAlwaysReadable(f *ir.Function, load *ir.Value) bool {
	a := accessOf(load)
	return a.base.Op == ir.OpGlobal && isUnchanging(f, load) && a.isFixedWithin(a.base.Global.Type.Size())
}
