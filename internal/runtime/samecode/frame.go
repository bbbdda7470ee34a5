package samecode

import (
	"runtime"
	"slices"
	"strings"
)

// Go's compiler lets large variables share a slot of the frame, and shares the slots out in
// an order that depends on where the function stands in its package. So a copy may keep a
// variable elsewhere. It does the same if each read finds what the same instruction stored.

// sharedBytes is the least size of a variable that shares its slot.
const sharedBytes = 25

// stackPointer stands for that register, on any CPU.
const stackPointer = 32

// An access is what an instruction does with the memory at a register plus an offset.
type access struct {
	kind accessKind
	base int
	// bytes is how many it moves, or 1 where that is not known.
	bytes int
	// into is the register that an addressOf sets.
	into int
}

type accessKind uint8

const (
	noAccess accessKind = iota
	// A blockLoad fills registers that hold no address of the frame.
	blockLoad
	store
	addressOf
	// otherAccess counts as a read.
	otherAccess
)

// A slotUse is an access to the frame: at an offset in the copy, and shift bytes further in the original.
type slotUse struct {
	at, shift, bytes int
	stores           bool
}

// covers reports whether u includes a byte of the copy's frame, and one of the original's.
func (u slotUse) covers(copied, original int) (bool, bool) {
	within := func(at, start int) bool { return start <= at && at < start+u.bytes }
	return within(copied, u.at), within(original, u.at+u.shift)
}

// slotUses returns what each instruction does with the frame. It follows an address through
// the moves that come straight after it. Any other use counts as a read of its first byte.
func slotUses(f, g *function) []slotUse {
	uses := make([]slotUse, len(g.instructions))
	taken := map[int]int{} // by register, the instruction that set it
	for i, in := range g.instructions {
		u := slotUse{in.offset, f.instructions[i].offset - in.offset, in.bytes, in.kind == store}
		if by, ok := taken[in.base]; ok && (in.kind == store || in.kind == blockLoad) {
			u.at, u.shift = u.at+uses[by].at, uses[by].shift
			uses[i], uses[by].bytes = u, 0
		} else if in.kind != noAccess && in.base == stackPointer {
			uses[i] = u
		}
		if in.kind == addressOf && in.base == stackPointer {
			taken[in.into] = i
		} else if in.kind == addressOf {
			delete(taken, in.into)
		} else if in.kind != store && in.kind != blockLoad {
			clear(taken)
		}
	}
	return uses
}

// sameSlots judges two functions that differ only in offsets from the stack pointer.
func sameSlots(f, g *function) bool {
	uses, before, frame := slotUses(f, g), predecessors(f, g), frameBytes(g)
	stored, read := map[[2]int]bool{}, map[int]bool{}
	for i, u := range uses {
		if u.shift != 0 && (min(u.at, u.at+u.shift) < 0 || max(u.at, u.at+u.shift)+u.bytes > frame) {
			return false // arguments and results never move
		}
		for at := u.at; at < u.at+u.bytes; at++ {
			if u.stores {
				stored[[2]int{u.shift, at}] = true
			} else if read[u.shift] = true; !findsSameStore(uses, before, i, at, at+u.shift) {
				return false
			}
		}
	}
	// What is small or never read here is no variable, but a part of one or a callee's argument.
	return !slices.ContainsFunc(uses, func(u slotUse) bool {
		if !u.stores || u.shift == 0 {
			return false
		}
		from, to := u.at, u.at
		for stored[[2]int{u.shift, from - 1}] {
			from--
		}
		for stored[[2]int{u.shift, to}] {
			to++
		}
		return to-from < sharedBytes || !read[u.shift]
	})
}

// findsSameStore reports whether, on each way to an instruction, one store wrote both bytes last.
func findsSameStore(uses []slotUse, before [][]int, reader, copied, original int) bool {
	if copied == original && !slices.ContainsFunc(uses, func(u slotUse) bool {
		a, b := u.covers(copied, original)
		return u.stores && a != b
	}) {
		return true
	}
	seen := make([]bool, len(uses))
	for open := slices.Clone(before[reader]); len(open) > 0; {
		i := open[len(open)-1]
		if open = open[:len(open)-1]; seen[i] {
			continue
		}
		seen[i] = true
		switch a, b := uses[i].covers(copied, original); {
		case uses[i].stores && (a || b):
			if uses[i].shift != original-copied {
				return false
			}
		case i > 0:
			open = append(open, before[i]...)
		case copied != original:
			return false
		}
	}
	return true
}

// predecessors lists the instructions that can run just before each one.
func predecessors(f, g *function) [][]int {
	before := make([][]int, len(g.instructions)+1)
	for i, in := range g.instructions {
		if !in.leaves && !panics(in.target) {
			before[i+1] = append(before[i+1], i)
		}
		targets := []uintptr{in.target}
		if in.target != f.instructions[i].target && !g.holds(in.target) && !isEntry(in.target) {
			for entry := 0; g.holds(word(in.target, entry)); entry++ { // a jump table
				targets = append(targets, word(in.target, entry))
			}
		}
		for _, to := range targets {
			if g.holds(to) {
				before[g.index(to)] = append(before[g.index(to)], i)
			}
		}
	}
	return before
}

func panics(callee uintptr) bool {
	name := runtime.FuncForPC(callee).Name()
	return isEntry(callee) && (name == "runtime.gopanic" || strings.HasPrefix(name, "runtime.panic"))
}

func frameBytes(g *function) int {
	for _, in := range g.instructions {
		if in.reserves > 0 {
			return in.reserves
		}
	}
	return 0
}
