package x86

import (
	"encoding/binary"
	"fmt"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/base/stable"
)

// A label names a place in the code or in the constant pool. The zero label is none.
type label int32

func (l label) String() string { return fmt.Sprintf(".L%d", l) }

// A point is a place in code whose gaps have no sizes yet.
type point struct {
	offset int32 // in assembler.code
	gaps   int32 // how many come before it
}

// A gap is a jump or padding, whose size depends on where things end up.
type gap struct {
	offset int32
	size   int32
	before int32 // the total size of earlier gaps
	// target is where a jump goes, or where the loop that padding aligns ends.
	target  label
	when    condition
	padding bool
}

// A reference is a 32-bit distance from the end of an instruction to a label.
type reference struct {
	at     point
	end    int32 // how far the end of the instruction is from at
	target label
}

type poolEntry struct {
	data  string
	label label
}

// An assembler collects instructions, then sizes the jumps between them.
type assembler struct {
	code       []byte
	labels     []point
	gaps       []gap
	references []reference
	pool       []poolEntry
	pooled     map[string]label

	listing bool
	line    mach.Line // describes the instructions being added
	lines   mach.Listing
	linesAt []point
}

func (a *assembler) here() point { return point{int32(len(a.code)), int32(len(a.gaps))} }

func (a *assembler) newLabel() label {
	a.labels = append(a.labels, point{})
	return label(len(a.labels))
}

func (a *assembler) bind(l label) { a.labels[l-1] = a.here() }

func (a *assembler) list(text string) {
	a.line.Text = text
	a.lines, a.linesAt = append(a.lines, a.line), append(a.linesAt, a.here())
}

func (a *assembler) put(in inst) {
	if a.listing {
		a.list(in.String())
	}
	var labelAt int
	if a.code, labelAt = in.encode(a.code); labelAt != 0 {
		at := point{int32(labelAt), int32(len(a.gaps))}
		a.references = append(a.references, reference{at, int32(len(a.code) - labelAt), in.at.label})
	}
}

// jump goes to a label if a condition holds.
func (a *assembler) jump(when condition, to label) {
	switch when {
	case notEqualOrUnordered:
		a.jump(notEqual, to)
		a.jump(parity, to)
	case equalAndOrdered:
		skip := a.newLabel()
		a.jump(parity, skip)
		a.jump(equal, to)
		a.bind(skip)
	default:
		if a.listing {
			a.list(when.jumpName() + " " + to.String())
		}
		a.gaps = append(a.gaps, gap{offset: int32(len(a.code)), size: shortJump, target: to, when: when})
	}
}

// alignLoop pads so that the code from here to end covers few cache lines.
func (a *assembler) alignLoop(end label) {
	a.gaps = append(a.gaps, gap{offset: int32(len(a.code)), target: end, padding: true})
}

// constant returns the address of data in the pool.
func (a *assembler) constant(data string) address {
	l, known := a.pooled[data]
	if !known {
		if a.pooled == nil {
			a.pooled = map[string]label{}
		}
		l = a.newLabel()
		a.pooled[data] = l
		a.pool = append(a.pool, poolEntry{data, l})
	}
	return address{label: l}
}

const (
	shortJump = 2
	cacheLine = 64
	// Longer loops gain nothing from being aligned.
	longestAligned = 6 * cacheLine
)

// resolve returns a point's final offset, given the gaps' present sizes.
func (a *assembler) resolve(p point) int32 {
	if p.gaps == 0 {
		return p.offset
	}
	last := &a.gaps[p.gaps-1]
	return p.offset + last.before + last.size
}

func (a *assembler) distance(g *gap) int32 {
	return a.resolve(a.labels[g.target-1]) - (g.offset + g.before + g.size)
}

// sizeGaps lengthens the jumps that do not reach, until all do.
func (a *assembler) sizeGaps() {
	for grown := true; grown; {
		var total int32
		for i := range a.gaps {
			g := &a.gaps[i]
			if g.padding {
				g.size = a.padding(i, g.offset+total)
			}
			g.before = total
			total += g.size
		}
		grown = false
		for i := range a.gaps {
			if g := &a.gaps[i]; !g.padding && g.size == shortJump && !fitsInt8(int64(a.distance(g))) {
				g.size, grown = 5+int32(bit(g.when != always)), true
			}
		}
	}
}

// padding returns the size of the i'th gap, if it comes to lie at start.
func (a *assembler) padding(i int, start int32) int32 {
	end := a.labels[a.gaps[i].target-1]
	length := end.offset - a.gaps[i].offset
	for _, jump := range a.gaps[i+1 : end.gaps] {
		length += jump.size
	}
	lines := func(start int32) int32 { return (start%cacheLine + length + cacheLine - 1) / cacheLine }
	if length <= longestAligned && lines(start) > lines(0) {
		return -start & (cacheLine - 1)
	}
	return 0
}

// nops holds the recommended no-ops of 0 to 9 bytes.
var nops = [...]string{
	"", "\x90", "\x66\x90", "\x0F\x1F\x00", "\x0F\x1F\x40\x00", "\x0F\x1F\x44\x00\x00", "\x66\x0F\x1F\x44\x00\x00",
	"\x0F\x1F\x80\x00\x00\x00\x00", "\x0F\x1F\x84\x00\x00\x00\x00\x00", "\x66\x0F\x1F\x84\x00\x00\x00\x00\x00",
}

func (a *assembler) fill(text []byte, g *gap) []byte {
	switch distance := a.distance(g); {
	case g.padding:
		for left := int(g.size); left > 0; left -= len(nops) - 1 {
			text = append(text, nops[min(left, len(nops)-1)]...)
		}
		return text
	case g.size == shortJump && g.when == always:
		return append(text, 0xEB, byte(distance))
	case g.size == shortJump:
		return append(text, 0x70+byte(g.when), byte(distance))
	case g.when == always:
		return binary.LittleEndian.AppendUint32(append(text, 0xE9), uint32(distance))
	default:
		return binary.LittleEndian.AppendUint32(append(text, 0x0F, 0x80+byte(g.when)), uint32(distance))
	}
}

// finish returns the code with the pool after it.
func (a *assembler) finish() *mach.Code {
	a.sizeGaps()
	text := make([]byte, 0, int(a.resolve(a.here()))+(len(a.pool)+1)*cacheLine)
	var copied int32
	for i := range a.gaps {
		g := &a.gaps[i]
		text = a.fill(append(text, a.code[copied:g.offset]...), g)
		copied = g.offset
	}
	text = append(text, a.code[copied:]...)

	code := &mach.Code{DataOffset: len(text)}
	stable.Sort(a.pool, func(x, y poolEntry) int { return len(y.data) - len(x.data) })
	for _, entry := range a.pool {
		for align := min(len(entry.data)&-len(entry.data), cacheLine); len(text)%align != 0; {
			text = append(text, 0xCC)
		}
		a.labels[entry.label-1] = point{offset: int32(len(text))}
		text = append(text, entry.data...)
	}
	for _, r := range a.references {
		at := a.resolve(r.at)
		binary.LittleEndian.PutUint32(text[at:], uint32(a.resolve(a.labels[r.target-1])-at-r.end))
	}

	code.Text = text
	if a.listing {
		code.Listing = a.finishListing()
	}
	return code
}

// finishListing gives lines their offsets, and each place that is referred to one name.
func (a *assembler) finishListing() mach.Listing {
	lineAt := map[int32]*mach.Line{}
	for i, p := range a.linesAt {
		a.lines[i].Offset = int(a.resolve(p))
		lineAt[a.resolve(p)] = &a.lines[i]
	}
	name := func(from int32, target label) {
		to := lineAt[a.resolve(a.labels[target-1])]
		switch line := lineAt[from]; {
		case to == nil:
		case to.Label == "":
			to.Label = target.String()
		case line != nil:
			line.Text = line.Mnemonic() + " " + to.Label
		}
	}
	for _, r := range a.references {
		name(-1, r.target)
	}
	for _, g := range a.gaps {
		if !g.padding {
			name(g.offset+g.before, g.target)
		}
	}
	return a.lines
}
