package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/eval"
	"github.com/quern/quern/ir"
)

// fold returns a simpler value that equals v, or nil. It may reorder v's operands.
func (s *sweeper) fold(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpPhi:
		return soleIncoming(v)
	case ir.OpFreeze:
		if s.f.Trusted || v.Args[0].IsConst() {
			return v.Args[0]
		}
		return nil
	case ir.OpGEP:
		return s.foldGEP(v)
	case ir.OpExtractValue:
		return s.foldExtractValue(v)
	}
	if !v.Op.IsLanewise() {
		return s.foldVector(v)
	}
	if c := evaluate(v); c != nil {
		return c
	}
	if (v.Op.IsCommutative() || isCompare(v)) && v.Args[0].IsConst() {
		v.Args[0], v.Args[1] = v.Args[1], v.Args[0]
		if isCompare(v) {
			v.Pred = v.Pred.Swapped()
		}
	}
	switch {
	case v.Op == ir.OpSelect:
		return s.foldSelect(v)
	case v.Op == ir.OpICmp:
		return s.foldICmp(v)
	case v.Op == ir.OpFCmp:
		return s.foldFCmp(v)
	case v.Op.IsConversion():
		return s.foldConversion(v)
	case v.Type.Scalar().IsInt():
		return s.foldInteger(v)
	}
	return s.foldFloat(v)
}

// mayInvent reports whether v may give way to operations that f does not have yet.
func (s *sweeper) mayInvent(v *ir.Value) bool { return s.stage < afterLegalize || !v.Type.IsVector() }

// soleIncoming returns the one value besides itself that a phi merges, or nil.
func soleIncoming(phi *ir.Value) *ir.Value {
	var sole *ir.Value
	for _, arg := range phi.Args {
		switch {
		case arg == phi:
		case sole == nil:
			sole = arg
		case !sameOperand(sole, arg):
			return nil
		}
	}
	return sole
}

// evaluate returns the result of a lanewise instruction on constants, or nil.
func evaluate(v *ir.Value) *ir.Value {
	lanes := 1
	for _, arg := range v.Args {
		if !isNumber(arg) {
			return nil
		}
		lanes = max(lanes, len(arg.Args))
	}
	if !isNumeric(v.Type) || v.Op == ir.OpFMulAdd || v.Op == ir.OpBitcast && v.Type.Lanes() != v.Args[0].Type.Lanes() {
		return nil // whether OpFMulAdd rounds once is for Fuse to say
	}
	results := make([]*ir.Value, lanes)
	for lane := range results {
		var bits [3]uint64
		for i, arg := range v.Args {
			bits[i] = constLane(arg, lane).Bits
		}
		if isDivision(v) && bits[1] == 0 {
			return nil
		}
		results[lane] = ir.ConstBits(v.Type.Scalar(), eval.Lane(v, bits[0], bits[1], bits[2]))
	}
	return constVector(v.Type, results)
}

// isNumeric reports whether t's lanes are numbers that a constant's Bits can hold.
func isNumeric(t *ir.Type) bool {
	t = t.Scalar()
	return t.IsFloat() || t.IsInt() && t.Bits <= 64
}

// isNumber reports whether v is a constant number or a vector of them.
func isNumber(v *ir.Value) bool {
	if v.Op == ir.OpAggregate {
		return isNumeric(v.Type) && !slices.ContainsFunc(v.Args, func(lane *ir.Value) bool { return !lane.IsConst() })
	}
	return v.IsConst() && isNumeric(v.Type)
}

// constLane returns a constant that has the Bits of one lane of a number.
func constLane(v *ir.Value, lane int) *ir.Value {
	if v.Op == ir.OpAggregate {
		return v.Args[lane]
	}
	return v
}

// constVector returns the constant with these lanes; a single one fills them all.
func constVector(t *ir.Type, lanes []*ir.Value) *ir.Value {
	if slices.ContainsFunc(lanes, func(lane *ir.Value) bool { return lane.Bits != lanes[0].Bits }) {
		return ir.ConstAggregate(t, lanes...)
	}
	return ir.ConstBits(t, lanes[0].Bits)
}

func (s *sweeper) foldGEP(v *ir.Value) *ir.Value {
	base := v.Args[0]
	if base.Type == v.Type && !slices.ContainsFunc(v.Args[1:], func(index *ir.Value) bool { return !index.IsInt(0) }) {
		return base
	}
	if s.f.Trusted && isConstGEP(v) && isConstGEP(base) {
		offset := gepSteps(v, nil) + gepSteps(base, nil)
		if size := int64(v.Elem.Size()); size > 0 && offset%size == 0 {
			return s.gep(v.Elem, base.Args[0], ir.ConstInt(ir.I64, offset/size))
		}
	}
	return nil
}

func isConstGEP(v *ir.Value) bool {
	return v.Op == ir.OpGEP && !slices.ContainsFunc(v.Args[1:], func(index *ir.Value) bool { return !index.IsConst() })
}

func (s *sweeper) gep(elem *ir.Type, base, index *ir.Value) *ir.Value {
	v := s.newValue(ir.OpGEP, base.Type, base, index)
	v.Elem = elem
	return s.place(v)
}

// foldExtractValue looks for the part in the constant or the insertions that made the whole.
func (s *sweeper) foldExtractValue(v *ir.Value) *ir.Value {
	whole, path := v.Args[0], v.Indices
	for len(path) > 0 {
		shared := min(len(path), len(whole.Indices))
		switch {
		case whole.IsConst() || whole.Op == ir.OpUndef || whole.Op == ir.OpPoison:
			return ir.Zero(v.Type)
		case whole.Op == ir.OpAggregate:
			whole, path = whole.Args[path[0]], path[1:]
		case whole.Op != ir.OpInsertValue:
			return nil
		case !slices.Equal(path[:shared], whole.Indices[:shared]):
			whole = whole.Args[0]
		case len(path) < len(whole.Indices):
			return nil
		default:
			whole, path = whole.Args[1], path[shared:]
		}
	}
	return whole
}

// negated splits the complement of a condition.
func negated(cond *ir.Value) (*ir.Value, bool) {
	if x, c, ok := constOperand(cond, ir.OpXor); ok && c == -1 {
		return x, true
	}
	return cond, false
}

func (s *sweeper) foldBranch(v *ir.Value) {
	if cond, ok := negated(v.Args[0]); ok && !v.Flags.Has(ir.Unlikely) {
		v.Args[0] = cond
		slices.Reverse(v.Blocks)
	}
	v.Args[0] = s.decided(v.Args[0])
}

func (s *sweeper) foldSelect(v *ir.Value) *ir.Value {
	cond, x, y := s.decided(v.Args[0]), v.Args[1], v.Args[2]
	switch {
	case sameOperand(x, y) || cond.IsInt(-1):
		return x
	case cond.IsInt(0):
		return y
	case x.Op == ir.OpSelect && x.Args[0] == cond:
		return s.emit(ir.OpSelect, v.Type, cond, x.Args[1], y)
	case y.Op == ir.OpSelect && y.Args[0] == cond:
		return s.emit(ir.OpSelect, v.Type, cond, x, y.Args[2])
	}
	if opposite, ok := negated(cond); ok {
		return s.emit(ir.OpSelect, v.Type, opposite, y, x)
	}
	if !s.mayInvent(v) || !v.Type.Scalar().IsInt() || cond.Type.Lanes() != v.Type.Lanes() {
		return nil
	}
	if cond.Op == ir.OpICmp {
		if extreme := s.foldExtreme(cond, x, y); extreme != nil {
			return extreme
		}
	}
	// LLVM lets a select, but not an and or an or, hide a poisoned operand.
	if v.Type != cond.Type || !s.f.Trusted {
		return nil
	}
	switch {
	case y.IsInt(0):
		return s.op(ir.OpAnd, cond, x)
	case x.IsInt(-1):
		return s.op(ir.OpOr, cond, y)
	case x.IsInt(0):
		return s.op(ir.OpAnd, s.opConst(ir.OpXor, cond, -1), y)
	case y.IsInt(-1):
		return s.op(ir.OpOr, s.opConst(ir.OpXor, cond, -1), x)
	}
	return nil
}

// foldExtreme recognizes cond ? x : y as a minimum, maximum or absolute value.
func (s *sweeper) foldExtreme(cond, x, y *ir.Value) *ir.Value {
	p, left, right := cond.Pred, cond.Args[0], cond.Args[1]
	if ir.Same(left, y) {
		p, x, y = p.Not(), y, x
	}
	if !ir.Same(left, x) {
		return nil
	}
	if right.IsInt(0) && (p == ir.SGE || p == ir.SGT) && y.Op == ir.OpSub && y.Args[0].IsInt(0) && y.Args[1] == x {
		return s.op(ir.OpAbs, x)
	}
	if !ir.Same(right, y) {
		return nil
	}
	switch p {
	case ir.SLT, ir.SLE:
		return s.op(ir.OpSMin, x, y)
	case ir.SGT, ir.SGE:
		return s.op(ir.OpSMax, x, y)
	case ir.ULT, ir.ULE:
		return s.op(ir.OpUMin, x, y)
	case ir.UGT, ir.UGE:
		return s.op(ir.OpUMax, x, y)
	}
	return nil
}
