package opt

import "github.com/quern/quern/ir"

// foldCarry makes a comparison of the top bit of v, if that is the carry out of x+y or the
// borrow of x-y, worked out from bits as package math/bits does. Otherwise it returns nil.
func (s *sweeper) foldCarry(v *ir.Value) *ir.Value {
	if v.Op != ir.OpOr || v.Args[1].Op != ir.OpAnd {
		return nil
	}
	for _, result := range v.Args[1].Args {
		result, _ = negated(result)
		if result.Op != ir.OpAdd && result.Op != ir.OpSub {
			continue
		}
		// The top bit follows from those of x, y and the result, so eight cases tell all.
		const x, y, r = 0xF0, 0xCC, 0xAA
		table, ok := truthTable(v, map[*ir.Value]uint8{result.Args[0]: x, result.Args[1]: y, result: r}, maxBoundsDepth)
		cases := uint8(0xFF)
		if c := result.Args[1]; c.IsConst() {
			if cases = y; c.Int() >= 0 {
				cases = ^cases
			}
		}
		switch {
		case ok && result.Op == ir.OpAdd && (table^(x&y|(x|y)&^r))&cases == 0:
			return s.emit(ir.OpZExt, v.Type, s.compare(ir.ULT, result, result.Args[0]))
		case ok && result.Op == ir.OpSub && (table^(y&^x|r&^(x^y)))&cases == 0:
			return s.emit(ir.OpZExt, v.Type, s.compare(ir.ULT, result.Args[0], result.Args[1]))
		}
	}
	return nil
}

// truthTable returns the top bit of v, which is bitwise logic on the leaves, for each of eight cases.
func truthTable(v *ir.Value, leaves map[*ir.Value]uint8, depth int) (table uint8, ok bool) {
	if v.IsConst() {
		return uint8(v.Int() >> 63), true
	}
	if table, ok = leaves[v]; ok || depth == 0 || v.Op < ir.OpAnd || v.Op > ir.OpXor {
		return table, ok
	}
	x, xOK := truthTable(v.Args[0], leaves, depth-1)
	y, yOK := truthTable(v.Args[1], leaves, depth-1)
	return [...]uint8{x & y, x | y, x ^ y}[v.Op-ir.OpAnd], xOK && yOK
}
