package legalize

import (
	"iter"
	"slices"

	"github.com/quern/quern/ir"
)

// A splitter cuts vectors into pieces that are legal. The pieces of a value have
// the same number of lanes, except that a remainder is cut into falling powers
// of two. A piece of one lane is a scalar.
//
// A result keeps the pieces that its instruction works in, and is joined or cut
// again only where a use needs other pieces.
type splitter struct {
	emitter
	parts [][]*ir.Value // by ID: the pieces that replace the instruction
	steps []int32       // by ID: the lanes in the instruction's first piece
}

func splitVectors(f *ir.Function, l limits) {
	s := &splitter{emitter{&ir.Builder{}, l}, make([][]*ir.Value, f.NumValues()), make([]int32, f.NumValues())}
	f.SortBlocks()
	s.chooseSteps(f.Blocks)
	var phis []*ir.Value
	for _, block := range f.Blocks {
		phis = append(phis, block.Phis()...)
		values := block.Values
		block.Values = make([]*ir.Value, 0, len(values))
		s.SetBlock(block)
		for _, v := range values {
			s.Pos = v.Pos
			if s.parts[v.ID] = s.split(v); s.parts[v.ID] == nil {
				block.Values = append(block.Values, v)
			}
		}
	}
	for _, phi := range phis {
		s.connect(phi)
	}
}

// partsOf returns v's pieces, or nil if v stays whole.
func (s *splitter) partsOf(v *ir.Value) []*ir.Value {
	if int(v.ID) < len(s.parts) {
		return s.parts[v.ID]
	}
	return nil
}

func (s *splitter) chooseSteps(blocks []*ir.Block) {
	for range 2 { // the second time, mask phis see their back edges
		for _, b := range blocks {
			for _, v := range b.Values {
				s.steps[v.ID] = int32(s.naturalStep(v))
			}
		}
	}
	wanted := make([]int32, len(s.steps))
	for _, b := range blocks {
		for _, v := range b.Values {
			for _, arg := range v.Args {
				step := s.steps[v.ID]
				if !pairsLanes(v) {
					step = s.steps[arg.ID]
				}
				wanted[arg.ID] = max(wanted[arg.ID], step)
			}
		}
	}
	for _, b := range blocks {
		for _, v := range b.Values {
			switch v.Op {
			case ir.OpLoad, ir.OpSplat, ir.OpFirstLanes, ir.OpShuffle: // as cheap in small pieces as cutting them up
				if want := wanted[v.ID]; want > 0 {
					s.steps[v.ID] = min(s.steps[v.ID], want)
				}
			}
		}
	}
}

// pairsLanes reports whether each lane of v depends on that lane of its vector operands alone.
func pairsLanes(v *ir.Value) bool {
	switch v.Op {
	case ir.OpBitcast:
		return v.Type.Lanes() == v.Args[0].Type.Lanes()
	case ir.OpShuffle, ir.OpExtractElement:
		return false
	}
	return true
}

// laneCount returns how many lanes v works on.
func laneCount(v *ir.Value) int {
	switch v.Op {
	case ir.OpStore, ir.OpMaskedStore, ir.OpAnyLane:
		return v.Args[0].Type.Lanes()
	}
	return v.Type.Lanes()
}

func (s *splitter) naturalStep(v *ir.Value) int {
	lanes := laneCount(v)
	if lanes == 1 || !pairsLanes(v) {
		return s.pieceLanes(v.Type)
	}
	step := lanes
	if v.Type.IsVector() {
		step = s.pieceLanes(v.Type)
	}
	followsPieces := isMask(v.Type) || v.Op == ir.OpAnyLane
	for _, arg := range v.Args {
		if !arg.Type.IsVector() {
			continue
		}
		step = min(step, s.pieceLanes(arg.Type))
		if known := int(s.steps[arg.ID]); known > 0 && followsPieces && isMask(arg.Type) {
			step = min(step, known)
		}
	}
	return step
}

// pieces yields the first lane and the length of each piece.
func pieces(lanes, step int) iter.Seq2[int, int] {
	return func(yield func(first, n int) bool) {
		for first := 0; first < lanes; first += step {
			step = min(step, floorPowerOfTwo(lanes-first))
			if !yield(first, step) {
				return
			}
		}
	}
}

// split emits v's pieces, or brings its operands up to date and returns nil. The
// operands of a phi wait for [splitter.connect].
func (s *splitter) split(v *ir.Value) []*ir.Value {
	lanes, step := laneCount(v), int(s.steps[v.ID])
	if lanes == step && s.staysWhole(v) {
		if v.Op != ir.OpPhi {
			for i, arg := range v.Args {
				v.Args[i] = s.whole(arg)
			}
		}
		return nil
	}
	var parts []*ir.Value
	for first, n := range pieces(lanes, step) {
		parts = append(parts, s.piece(v, first, n))
	}
	if v.Op == ir.OpAnyLane {
		return []*ir.Value{s.anyOf(parts)}
	}
	return parts
}

func (s *splitter) staysWhole(v *ir.Value) bool {
	inPieces := func(arg *ir.Value) bool { return len(s.partsOf(arg)) > 1 }
	return s.fitsAll(v) && (pairsLanes(v) || !slices.ContainsFunc(v.Args, inPieces))
}

// piece emits n lanes of v, from lane first on.
func (s *splitter) piece(v *ir.Value, first, n int) *ir.Value {
	t := v.Type
	if t.IsVector() {
		t = vectorOf(t.Elem, n)
	}
	operand := func(i int) *ir.Value {
		if !v.Args[i].Type.IsVector() {
			return s.whole(v.Args[i])
		}
		return s.lanes(v.Args[i], first, n)
	}
	address := func(i int, of *ir.Type) *ir.Value { return s.offset(of.Elem, operand(i), first) }
	switch v.Op {
	case ir.OpPhi:
		return s.Phi(t)
	case ir.OpFreeze, ir.OpAnyLane:
		return operand(0)
	case ir.OpSplat:
		return s.splat(operand(0), n)
	case ir.OpFirstLanes:
		return s.firstLanesFrom(operand(0), first, n)
	case ir.OpExtractElement:
		return s.lanes(v.Args[0], int(v.Args[1].Bits), 1)
	case ir.OpInsertElement:
		switch lane := int(v.Args[2].Bits) - first; {
		case lane < 0 || lane >= n:
			return operand(0)
		case n == 1:
			return operand(1)
		default:
			return s.InsertElement(operand(0), operand(1), index(lane))
		}
	case ir.OpShuffle:
		return s.shufflePiece(v, first, n)
	case ir.OpBitcast:
		from, to := width(v.Args[0]), width(v)
		return s.bitcast(s.lanes(v.Args[0], first*to/from, n*to/from), t)
	case ir.OpLoad:
		return s.like(v, t, address(0, v.Type))
	case ir.OpStore:
		return s.like(v, t, operand(0), address(1, v.Args[0].Type))
	case ir.OpMaskedLoad:
		return s.maskedPiece(v, t, address(0, v.Type), operand(1))
	case ir.OpMaskedStore:
		return s.maskedPiece(v, t, operand(0), address(1, v.Args[0].Type), operand(2))
	case ir.OpGather:
		return s.maskedPiece(v, t, operand(0), operand(1), operand(2))
	}
	args := make([]*ir.Value, len(v.Args))
	for i := range args {
		args[i] = operand(i)
	}
	return s.like(v, t, args...)
}

// maskedPiece emits a masked access. That has no scalar form, so a single lane
// becomes two with the second switched off.
func (s *splitter) maskedPiece(v *ir.Value, t *ir.Type, args ...*ir.Value) *ir.Value {
	last := len(args) - 1
	if args[last].Type.IsVector() {
		return s.like(v, t, args...)
	}
	args[last] = s.Emit(ir.OpFirstLanes, ir.Vector(ir.I1, 2), s.resize(ir.OpZExt, args[last], ir.I64))
	for i, arg := range args[:last] {
		if v.Args[i].Type.IsVector() {
			args[i] = s.Splat(arg, 2)
		}
	}
	if t == ir.Void {
		return s.like(v, t, args...)
	}
	return s.lane(s.like(v, ir.Vector(t, 2), args...), 0)
}

func (s *splitter) firstLanesFrom(count *ir.Value, first, n int) *ir.Value {
	if n == 1 {
		return s.ICmp(ir.SGT, count, index(first))
	}
	if first > 0 { // the maximum keeps a very negative count from wrapping round
		count = s.Sub(s.Op(ir.OpSMax, count, index(0)), index(first))
	}
	return s.Emit(ir.OpFirstLanes, ir.Vector(ir.I1, n), count)
}

func (s *splitter) anyOf(masks []*ir.Value) *ir.Value {
	merged := masks[0]
	for masks = masks[1:]; len(masks) > 0 && masks[0].Type == merged.Type; masks = masks[1:] {
		merged = s.Or(merged, masks[0])
	}
	if merged.Type.IsVector() {
		merged = s.Emit(ir.OpAnyLane, ir.I1, merged)
	}
	if len(masks) > 0 {
		merged = s.Or(merged, s.anyOf(masks))
	}
	return merged
}

// connect gives a phi, or its pieces, their operands.
func (s *splitter) connect(phi *ir.Value) {
	for i, from := range phi.Blocks {
		s.SetBlock(from)
		if s.partsOf(phi) == nil {
			phi.Args[i] = s.whole(phi.Args[i])
		}
		first := 0
		for _, part := range s.partsOf(phi) {
			part.AddIncoming(s.lanes(phi.Args[i], first, part.Type.Lanes()), from)
			first += part.Type.Lanes()
		}
	}
}
