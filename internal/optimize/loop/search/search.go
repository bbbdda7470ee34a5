// Package search speeds up loops that only read until they find something. A vector
// loop runs ahead of such a loop and skips the iterations that would not leave it.
// The loop itself then starts from the first that would, so it alone makes results
// and panics.
//
// A filter, which acts on what it finds and goes on, is served in the same way: see [Filter].
package search

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// maxSize bounds the instructions of a loop, which is copied several times.
const maxSize = 80

// A search is an innermost loop without stores, whose only phi is a counter.
type search struct {
	loop    *cfg.Loop
	graph   *cfg.Graph
	counter *ir.Value
	// steps holds how much each iteration adds to a value, if that is constant.
	// Other values of the loop depend on the data.
	steps map[*ir.Value]int64
	loads []*ir.Value // those that move
	lanes int
	// finds says that data can make it leave.
	finds bool
}

// Skip puts the vector loop before l, if l is a search. It returns the lanes, or 0.
func Skip(graph *cfg.Graph, l *cfg.Loop, cpu *target.CPU) (lanes int) {
	s := recognize(graph, l, cpu)
	if s == nil {
		return 0
	}
	s.emit()
	return s.lanes
}

// AlongRows reports whether l is a search, and goes through another long row in each
// iteration of the loop around it. Lanes are then of more use along it than across.
func AlongRows(graph *cfg.Graph, l *cfg.Loop, cpu *target.CPU) bool {
	const shortRow = 16
	s := recognize(graph, l, cpu)
	if s == nil || l.Parent == nil {
		return false
	}
	var picksRow func(v *ir.Value, depth int) bool
	picksRow = func(v *ir.Value, depth int) bool {
		switch {
		case depth == 0 || !l.Parent.Contains(v.Block) || v.Op == ir.OpPhi:
			return false
		case v.Op == ir.OpLoad, v.Op == ir.OpMul && (!v.Args[1].IsConst() || v.Args[1].Int() >= shortRow):
			return true
		case v.Op == ir.OpGEP && v.Elem.Size() >= shortRow*4, v.Op == ir.OpShl && 1<<v.Args[1].Bits >= shortRow:
			return true
		}
		return slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return picksRow(arg, depth-1) })
	}
	return slices.ContainsFunc(s.loads, func(load *ir.Value) bool { return picksRow(load.Args[0], maxAddressDepth) })
}

const maxAddressDepth = 6

func recognize(graph *cfg.Graph, l *cfg.Loop, cpu *target.CPU) *search {
	s := &search{loop: l, graph: graph, steps: map[*ir.Value]int64{}}
	if !s.findCounter() || !s.survey(cpu) || !s.finds {
		return nil
	}
	return s
}

func (s *search) findCounter() bool {
	l := s.loop
	if len(l.Children) > 0 || len(l.Latches) != 1 || l.Preheader() == nil || len(l.Header.Phis()) != 1 {
		return false
	}
	s.counter = l.Header.Phis()[0]
	next := s.counter.Incoming(l.Latches[0])
	if next.Type != ir.I64 || next.Op != ir.OpAdd || next.Args[0] != s.counter || !next.Args[1].IsConst() {
		return false
	}
	s.steps[s.counter] = next.Args[1].Int()
	return true
}

func (s *search) step(v *ir.Value) (step int64, regular bool) {
	step, regular = s.steps[v]
	return step, regular || !s.loop.Contains(v.Block)
}

func (s *search) isFixed(v *ir.Value) bool {
	step, regular := s.step(v)
	return regular && step == 0
}

// survey finds the steps and the lanes, and reports whether all of the loop can run on vectors.
func (s *search) survey(cpu *target.CPU) bool {
	size, widest := 0, 1
	for _, b := range s.loop.Blocks {
		size += len(b.Values)
		for _, v := range b.Values[:len(b.Values)-1] {
			switch step, regular := s.stepOf(v); {
			case regular:
				s.steps[v] = step
			case v.Op == ir.OpCheck:
				if !s.isBound(v.Args[0], true) {
					return false
				}
			case v.Op == ir.OpLoad && isNumber(v.Type):
				if step, _ := s.step(v.Args[0]); !isDense(step, int64(v.Type.Size())) {
					return false
				}
				s.loads, widest = append(s.loads, v), max(widest, v.Type.Size())
			case !v.Op.IsLanewise() || !isSafe(v) || !isNumber(v.Type) && v.Type != ir.I1 || v.Args[0].Type.IsPointer():
				return false
			}
		}
		cond, stays := s.stayCondition(b)
		switch end := b.Terminator(); {
		case end.Op == ir.OpBr:
		case end.Op != ir.OpCondBr || end.Blocks[0] == end.Blocks[1]:
			return false
		case s.readsData(end.Args[0]):
			s.finds = s.finds || cond != nil
		case cond == nil || !s.isBound(cond, stays):
			return false // it may be what makes a load safe
		}
	}
	s.lanes = cpu.VectorBytes / widest
	return size <= maxSize || !s.finds
}

// maxFields is the most elements that a load may move by, as it does through one field of records.
const maxFields = 4

func isDense(step, size int64) bool {
	return step == -size || step > 0 && step%size == 0 && step <= maxFields*size
}

func isNumber(t *ir.Type) bool {
	return t.IsFloat() || t.IsInt() && t.Bits == 8*t.Size() && t.Bits <= 64
}

func isSafe(v *ir.Value) bool { return v.Op.IsPure() || v.Args[1].IsConst() && !v.Args[1].IsInt(0) }

func (s *search) stepOf(v *ir.Value) (step int64, regular bool) {
	if v.Op == ir.OpPhi {
		return s.step(v)
	}
	if !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !s.isFixed(arg) }) {
		return 0, v.Op.IsPure() || v.Op.IsLanewise() || v.Op == ir.OpLoad
	}
	if len(v.Args) != 2 || v.Args[1].Type != ir.I64 {
		return 0, false
	}
	x, xRegular := s.step(v.Args[0])
	y, yRegular := s.step(v.Args[1])
	switch by := v.Args[1]; {
	case !xRegular || !yRegular:
	case v.Op == ir.OpAdd:
		return x + y, true
	case v.Op == ir.OpSub:
		return x - y, true
	case v.Op == ir.OpGEP:
		return x + y*int64(v.Elem.Size()), true
	case v.Op == ir.OpMul && by.IsConst():
		return x * by.Int(), true
	case v.Op == ir.OpShl && by.IsConst():
		return x << by.Bits, true
	}
	return 0, false
}

// readsData reports whether v depends on a load that moves.
func (s *search) readsData(v *ir.Value) bool {
	for work := []*ir.Value{v}; len(work) > 0; work = work[1:] {
		if _, regular := s.step(work[0]); regular {
			continue
		}
		if work[0].Op == ir.OpLoad {
			return true
		}
		for _, arg := range work[0].Args {
			if !slices.Contains(work, arg) {
				work = append(work, arg)
			}
		}
	}
	return false
}

// stayCondition returns the condition by which b may leave the loop, and its value if b does not.
func (s *search) stayCondition(b *ir.Block) (cond *ir.Value, stays bool) {
	end := b.Terminator()
	if end.Op != ir.OpCondBr || s.loop.Contains(end.Blocks[0]) && s.loop.Contains(end.Blocks[1]) {
		return nil, false
	}
	return end.Args[0], s.loop.Contains(end.Blocks[0])
}

// A bound is a condition moving pred limit, where only moving changes.
type bound struct {
	pred          ir.Predicate
	moving, limit *ir.Value
	step          int64
	// shift, if not zero, says that moving is compared without that many low bits.
	shift int64
}

// maxStair is the most bits by which an index into a bitmap is shifted.
const maxStair = 6

// stair returns the growing value that v is a constant shift of, as the word of a bit is, or nil.
func (s *search) stair(v *ir.Value) (position *ir.Value, shift int64) {
	if v.Op != ir.OpAShr && v.Op != ir.OpLShr || s.steps[v.Args[0]] <= 0 || !v.Args[1].IsConst() || v.Args[1].Bits > maxStair {
		return nil, 0
	}
	return v.Args[0], v.Args[1].Int()
}

// boundOf reads a comparison that is wanted to have some value.
func (s *search) boundOf(cond *ir.Value, want bool) (bound, bool) {
	if cond.Op != ir.OpICmp || cond.Args[0].Type != ir.I64 {
		return bound{}, false
	}
	b := bound{pred: cond.Pred, moving: cond.Args[0], limit: cond.Args[1]}
	if !want {
		b.pred = b.pred.Not()
	}
	if s.isFixed(b.moving) {
		b = bound{pred: b.pred.Swapped(), moving: b.limit, limit: b.moving}
	}
	b.step, _ = s.step(b.moving)
	if position, shift := s.stair(b.moving); position != nil && b.pred == ir.ULT {
		b.moving, b.step, b.shift = position, s.steps[position], shift
	}
	return b, b.step != 0 && s.isFixed(b.limit) && b.pred != ir.EQ
}

// isBound reports whether it can be worked out how long cond will have the wanted value.
func (s *search) isBound(cond *ir.Value, want bool) bool {
	_, ok := s.boundOf(cond, want)
	return ok || s.isFixed(cond)
}
