package mach

import (
	"fmt"
	"strings"

	"github.com/quern/quern/ir"
)

// A Listing is generated code as assembly text.
type Listing []Line

// A Line is one machine instruction.
type Line struct {
	Offset int    // in the code's text
	Label  string // the name by which branches refer to it, if any do
	Text   string // the mnemonic, and after a space the operands
	Pos    ir.Pos
	Depth  int // the number of loops around it; 0 on out-of-line paths
	// Inner numbers the innermost loop that holds it, from 1. It is 0 elsewhere.
	Inner int
}

// Mnemonic returns the first word of the instruction.
func (l Line) Mnemonic() string {
	mnemonic, _, _ := strings.Cut(l.Text, " ")
	return mnemonic
}

// Count returns the number of instructions whose text contains part.
func (l Listing) Count(part string) int {
	n := 0
	for _, line := range l {
		if strings.Contains(line.Text, part) {
			n++
		}
	}
	return n
}

// InnerLoops returns the instructions of each loop that holds no other.
func (l Listing) InnerLoops() []Listing {
	var loops []Listing
	for _, line := range l {
		for len(loops) < line.Inner {
			loops = append(loops, nil)
		}
		if line.Inner > 0 {
			loops[line.Inner-1] = append(loops[line.Inner-1], line)
		}
	}
	return loops
}

// String gives one instruction a line, with its place in the source where that changes.
func (l Listing) String() string {
	var text strings.Builder
	var last ir.Pos
	for _, line := range l {
		if line.Label != "" {
			fmt.Fprintf(&text, "%s:\n", line.Label)
		}
		if line.Pos == last || line.Pos == (ir.Pos{}) {
			fmt.Fprintf(&text, "%6x  %s\n", line.Offset, line.Text)
			continue
		}
		last = line.Pos
		fmt.Fprintf(&text, "%6x  %-56s ; %v\n", line.Offset, line.Text, line.Pos)
	}
	return text.String()
}
