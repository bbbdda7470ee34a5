package exec

import (
	"cmp"
	"sort"
	"unsafe"

	"github.com/quern/quern/internal/base/stable"
)

// A span is a range of memory that a loop nest reads or writes.
type span struct{ start, end Address }

// Spans answers ir.OpRows. It keeps its buffers from one question to the next.
type Spans struct{ read, written, spare []span }

// Disjoint reports whether, of the spans that the operands of an ir.OpRows
// describe, none that is written overlaps another. The operands may lie in a frame
// on the stack, so nothing here may make them escape.
func (s *Spans) Disjoint(operands []uint64) bool {
	s.read, s.written = s.read[:0], s.written[:0]
	for x := operands; len(x) > 0; x = x[RowSpan:] {
		list := &s.read
		if x[3] != 0 {
			list = &s.written
		}
		*list = appendSpans(*list, x[0], int64(x[1]), x[2])
	}
	stable.SortWith(s.written, &s.spare, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(s.written); i++ {
		if s.written[i].start < s.written[i-1].end {
			return false
		}
	}
	for _, read := range s.read {
		// Only the first written span that ends after it starts can overlap it.
		i := sort.Search(len(s.written), func(i int) bool { return s.written[i].end > read.start })
		if i < len(s.written) && s.written[i].start < read.end {
			return false
		}
	}
	return true
}

func appendSpans(list []span, start Address, rows int64, bytes uint64) []span {
	switch {
	case int64(bytes) <= 0 || rows == 0:
	case rows < 0:
		list = append(list, span{start, start + bytes})
	default:
		for _, row := range unsafe.Slice((*[]byte)(pointer(start)), rows) {
			list = append(list, span{AddressOf(row), AddressOf(row) + bytes})
		}
	}
	return list
}
