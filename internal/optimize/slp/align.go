package slp

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/ir"
)

// A shape is one operation that gives all lanes their values.
type shape struct {
	kind     nodeKind
	model    *ir.Value
	operands [][]*ir.Value // by operand, then lane
	replaces []*ir.Value
}

// align finds the commonest operation among the lanes, and writes the others as
// cases of it, as x is 1*x. It returns nil if that cannot be done exactly.
func (g *graph) align(lanes []*ir.Value) *shape {
	model := commonest(lanes)
	if model == nil {
		return nil
	}
	isSum := func(v *ir.Value) bool { return (v.Op == ir.OpFAdd || v.Op == ir.OpFSub) && v.Block == model.Block }
	if all(lanes, isSum) && !all(lanes, func(v *ir.Value) bool { return v.Op == model.Op }) {
		// Adding in some lanes and subtracting in others is adding a product with ±1.
		model = &ir.Value{Op: ir.OpFMA, Type: model.Type, Block: model.Block, Pos: model.Pos, Args: []*ir.Value{model.Args[1], ir.ConstFloat(model.Type, 1), model.Args[0]}}
	}
	s := &shape{kind: operation, model: model, replaces: make([]*ir.Value, len(lanes))}
	for range model.Args {
		s.operands = append(s.operands, make([]*ir.Value, len(lanes)))
	}
	previous := model.Args
	for i, v := range lanes {
		if v == nil {
			continue
		}
		args, own := asCaseOf(model, v)
		if args == nil || v.Block != nil && !g.loops.Graph.Dominates(v.Block, model.Block) {
			return nil
		}
		if own {
			s.replaces[i] = v
		} else if model.Op == ir.OpFNeg {
			s.kind = signFlip
		}
		if (model.Op.IsCommutative() || model.Op == ir.OpFMA) &&
			likeness(previous[0], args[1], 2)+likeness(previous[1], args[0], 2) > likeness(previous[0], args[0], 2)+likeness(previous[1], args[1], 2) {
			args = slices.Clone(args)
			args[0], args[1] = args[1], args[0]
		}
		for k, arg := range args {
			s.operands[k][i] = arg
		}
		if own {
			previous = args
		}
	}
	return s
}

func isAlike(x, y *ir.Value) bool {
	return x.Op == y.Op && x.Block == y.Block && x.Pred == y.Pred && x.Args[0].Type == y.Args[0].Type &&
		(x.Op.IsPure() || ir.Same(x.Args[1], y.Args[1])) // one check has vetted a shared divisor for all lanes
}

// isNarrowDivision reports whether v divides integers that a float holds exactly.
func isNarrowDivision(v *ir.Value) bool { return v.Op.MayTrap() && v.Type.Bits <= 32 }

// commonest returns a lane that at least half of them are like, or nil.
func commonest(lanes []*ir.Value) (model *ir.Value) {
	most, used := 0, 0
	for _, v := range lanes {
		if v == nil {
			continue
		}
		used++
		if !v.Op.IsLanewise() || !v.Op.IsPure() && !isNarrowDivision(v) || !all(v.Args, isScalar) || !isScalar(v) {
			continue
		}
		count := 0
		for _, other := range lanes {
			if other != nil && isAlike(v, other) {
				count++
			}
		}
		if count > most || count == most && (v.Op == ir.OpFMA || v.Op == ir.OpFNeg) {
			model, most = v, count
		}
	}
	if 2*most < used {
		return nil
	}
	return model
}

func isScalar(v *ir.Value) bool { return fitsLanes(v.Type) || v.Type == ir.I1 }

// asCaseOf returns the operands with which model's operation gives v, or nil, and
// whether that does v's own work too.
func asCaseOf(model, v *ir.Value) (args []*ir.Value, own bool) {
	if isAlike(model, v) {
		return v.Args, true
	}
	t, negativeZero := v.Type, math.Copysign(0, -1)
	switch model.Op {
	case ir.OpAdd, ir.OpSub, ir.OpOr, ir.OpXor, ir.OpShl, ir.OpLShr, ir.OpAShr:
		return []*ir.Value{v, ir.Zero(t)}, false
	case ir.OpAnd:
		return []*ir.Value{v, ir.ConstInt(t, -1)}, false
	case ir.OpMul:
		return []*ir.Value{v, ir.ConstInt(t, 1)}, false
	case ir.OpFMul:
		return []*ir.Value{v, ir.ConstFloat(t, 1)}, false
	case ir.OpFAdd:
		return []*ir.Value{v, ir.ConstFloat(t, negativeZero)}, false
	case ir.OpFNeg:
		return []*ir.Value{v}, false
	case ir.OpFMA:
		switch {
		case v.Block != model.Block:
		case v.Op == ir.OpFMul:
			return []*ir.Value{v.Args[0], v.Args[1], ir.ConstFloat(t, negativeZero)}, true
		case v.Op == ir.OpFSub:
			return []*ir.Value{v.Args[1], ir.ConstFloat(t, -1), v.Args[0]}, true
		case v.Op == ir.OpFAdd && likeness(model.Args[2], v.Args[1], 2) > likeness(model.Args[2], v.Args[0], 2):
			return []*ir.Value{v.Args[0], ir.ConstFloat(t, 1), v.Args[1]}, true
		case v.Op == ir.OpFAdd:
			return []*ir.Value{v.Args[1], ir.ConstFloat(t, 1), v.Args[0]}, true
		}
	}
	return nil, false
}

// likeness scores how well x and y would do as lanes of one vector.
func likeness(x, y *ir.Value, depth int) int {
	for x.Op == ir.OpFNeg {
		x = x.Args[0]
	}
	for y.Op == ir.OpFNeg {
		y = y.Args[0]
	}
	switch {
	case x == y:
		return 4
	case x.Op != y.Op || x.Block != y.Block:
		return 0
	case x.Op == ir.OpLoad:
		if p, q := opt.PlaceOf(x), opt.PlaceOf(y); p.Origin() == q.Origin() {
			return 4
		}
		return 1
	case depth == 0 || !x.Op.IsLanewise():
		return 2
	}
	return 1 + likeness(x.Args[0], y.Args[0], depth-1)/2
}
