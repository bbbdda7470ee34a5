package arm64

import "slices"

// access adds a load or store at any offset, and pairs it with a neighbour if it can.
func (a *assembler) access(in inst) {
	if in.mod == atOffset && !isOffset(in.imm, in.size) {
		a.integer(scratch, uint64(in.imm))
		in.mod, in.regs[2], in.imm = atIndex, scratch, 0
	}
	if last := len(a.code) - 1; last >= a.fence {
		if both, ok := pair(a.code[last], in); ok {
			a.code[last] = both
			return
		}
	}
	a.put(in)
}

// pair merges two accesses that follow each other and touch neighbouring memory.
func pair(first, second inst) (both inst, ok bool) {
	both = first
	switch {
	case first.op == ldr && first.size == sizeD && first.regs[0] != first.regs[1]:
		both.op = ldp
	case first.op == str && first.size == sizeD:
		both.op = stp
	case first.op == ldrV && first.size >= sizeS:
		both.op = ldpV
	case first.op == strV && first.size >= sizeS:
		both.op = stpV
	default:
		return both, false
	}
	if second.imm < first.imm {
		first, second = second, first
	}
	both.regs, both.imm = [4]uint8{first.regs[0], second.regs[0], first.regs[1]}, first.imm
	return both, first.op == second.op && first.size == second.size && first.regs[1] == second.regs[1] &&
		first.mod == atOffset && second.mod == atOffset && first.regs[0] != second.regs[0] &&
		second.imm == first.imm+int64(first.size.bytes()) && isPairOffset(first.imm, first.size)
}

// advance folds the increment of a pointer into a vector load or store before it,
// and reports whether it could. Accesses in between get offsets from the new value.
func (a *assembler) advance(add inst) bool {
	pointer, step := add.regs[0], add.imm
	if add.op == subImm {
		step = -step
	}
	if add.regs[1] != pointer || !add.full {
		return false
	}
	const window = 160
	var between []*inst
	for i := len(a.code) - 1; i >= max(a.fence, len(a.code)-window); i-- {
		in := &a.code[i]
		base, fitsStep, fitsRest := 1, isUnscaledOffset(step), isOffset(in.imm-step, in.size)
		switch op := in.op; {
		case op == ldpV || op == stpV:
			base, fitsStep, fitsRest = 2, isPairOffset(step, in.size), isPairOffset(in.imm-step, in.size)
		case op == ldrV || op == strV:
		case op == prfm && !slices.Contains(in.regs[1:], pointer):
			continue
		case op >= faddV && op <= sudotLane, op < cmp && !slices.Contains(in.regs[:], pointer):
			continue // arithmetic that has no use for the pointer
		default:
			return false
		}
		indexed := in.mod == atIndex || in.mod == atScaledIndex
		switch {
		case in.regs[base] != pointer && !(indexed && in.regs[2] == pointer):
		case in.mod == atOffset && in.imm == 0 && fitsStep:
			in.mod, in.imm = thenAdvance, step
			for _, later := range between {
				later.imm -= step
			}
			return true
		case in.mod == atOffset && fitsRest:
			between = append(between, in)
		default:
			return false
		}
	}
	return false
}
