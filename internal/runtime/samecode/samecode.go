// Package samecode tells whether two Go functions of the running program were compiled
// from the same text. That is how a twin notices an edit with no source at hand: its
// generated file holds a copy of the function as it was.
//
// The two must have the same instructions, apart from padding. Where they name different
// addresses, those must hold things that the compiler makes for each function, and that
// correspond. Large variables may lie in other slots of the frame. Any other difference
// counts as an edit.
package samecode

import (
	"bytes"
	"runtime"
	"runtime/debug"
	"slices"
	"sort"

	"github.com/quern/quern/internal/runtime/exec"
)

// An instruction is one of a function's, without what depends on where it lies.
type instruction struct {
	pc uintptr
	// before and after are its bytes around any address or offset.
	before, after []byte
	// registers are those of a memory operand on x86, and offset is what it adds to them.
	registers uint32
	offset    int
	// target is the address that it jumps to or works on, or 0.
	target uintptr
	access
	// leaves says that the next instruction does not follow it.
	leaves bool
	// reserves is how many bytes of stack it takes for the frame.
	reserves int
}

// A function is the code from entry up to end.
type function struct {
	entry, end   uintptr
	instructions []instruction
}

// A Comparison remembers which functions it has found alike. Its zero value is ready.
type Comparison struct {
	// Visit, unless nil, sees the addresses of each two instructions that correspond.
	Visit func(original, copied uintptr)
	// Dictionaries allows for those of generic functions that do the same for any types of one shape.
	Dictionaries bool

	assumed map[[2]uintptr]bool
	// sameOffset, unless nil, judges two instructions that differ only in their offsets.
	sameOffset func(original, copied instruction) bool
}

// SameMethod is [Comparison.Same] for a method of a generic type. All its methods share one
// dictionary of type information, in which each has entries of its own. Where two copies
// differ, they read that dictionary; the original must find there what the copy does.
func (c *Comparison) SameMethod(original, copied, again, dictionary uintptr) bool {
	lookUps := map[uintptr]bool{}
	learning := Comparison{sameOffset: func(_, b instruction) bool { lookUps[b.pc] = true; return true }}
	c.sameOffset = func(a, b instruction) bool {
		if !lookUps[b.pc] {
			return false
		}
		x, y := word(dictionary, a.offset/8), word(dictionary, b.offset/8)
		return x == y || x != 0 && y != 0 && sameData(x, y)
	}
	defer func() { c.sameOffset = nil }()
	return learning.Same(again, copied) && c.Same(original, copied)
}

// Same reports whether the functions that start at two addresses do the same.
func (c *Comparison) Same(original, copied uintptr) (same bool) {
	// After an edit, what is taken for a pointer may be none.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { same = recover() == nil && same }()
	return c.sameFunction(original, copied)
}

func (c *Comparison) sameFunction(original, copied uintptr) bool {
	pair := [2]uintptr{original, copied}
	if original == copied || c.assumed[pair] {
		return true
	}
	if !isEntry(original) || !isEntry(copied) {
		return false
	}
	if c.assumed == nil {
		c.assumed = map[[2]uintptr]bool{}
	}
	c.assumed[pair] = true
	f, g := decode(original), decode(copied)
	if len(f.instructions) != len(g.instructions) {
		return false
	}
	slotsDiffer := false
	for i, a := range f.instructions {
		b := g.instructions[i]
		if !bytes.Equal(a.before, b.before) || !bytes.Equal(a.after, b.after) || a.registers != b.registers || !c.sameTarget(f, g, a.target, b.target) {
			return false
		}
		if a.offset != b.offset && b.kind != noAccess && b.base == stackPointer {
			slotsDiffer = true
		} else if a.offset != b.offset && (c.sameOffset == nil || !c.sameOffset(a, b)) {
			return false
		}
		if c.Visit != nil {
			c.Visit(a.pc, b.pc)
		}
	}
	return !slotsDiffer || sameSlots(f, g)
}

func (c *Comparison) sameTarget(f, g *function, a, b uintptr) bool {
	switch {
	case f.holds(a) && g.holds(b):
		return f.index(a) == g.index(b)
	case a == b:
		return true
	case a == 0 || b == 0:
		return false
	case isEntry(b):
		return c.sameFunction(a, b)
	case g.holds(word(b, 0)):
		return sameJumpTable(f, g, a, b)
	case isEntry(word(b, 0)): // a function value
		return c.sameFunction(word(a, 0), word(b, 0))
	}
	return c.Dictionaries && sameDictionary(a, b, map[uintptr]bool{}) || sameData(a, b)
}

// sameJumpTable also compares the function's tables that follow, as no table tells its length.
func sameJumpTable(f, g *function, a, b uintptr) bool {
	i := 0
	for ; g.holds(word(b, i)) && f.holds(word(a, i)); i++ {
		if f.index(word(a, i)) != g.index(word(b, i)) {
			return false
		}
	}
	return i > 0
}

func (f *function) holds(pc uintptr) bool { return f.entry <= pc && pc < f.end }

// index returns the number of the first instruction at or after pc.
func (f *function) index(pc uintptr) int {
	i, _ := slices.BinarySearchFunc(f.instructions, pc, func(in instruction, pc uintptr) int { return int(in.pc - pc) })
	return i
}

func entryOf(pc uintptr) uintptr {
	if f := runtime.FuncForPC(pc); f != nil {
		return f.Entry()
	}
	return 0
}

func isEntry(pc uintptr) bool { return pc != 0 && entryOf(pc) == pc }

func decode(entry uintptr) *function {
	beyond := func(size int) bool { return entryOf(entry+uintptr(size)) != entry }
	size := 64
	for !beyond(size) {
		size *= 2
	}
	size = sort.Search(size, beyond)
	return &function{entry, entry + uintptr(size), decodeAt(entry, memory(entry, size))}
}

func decodeAt(start uintptr, code []byte) []instruction {
	if runtime.GOARCH == "arm64" {
		return decodeARM64(start, code)
	}
	return decodeX86(start, code)
}

func memory(at uintptr, size int) []byte { return exec.Bytes(exec.Address(at), size) }
