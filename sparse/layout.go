package sparse

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/layer"
	"github.com/quern/quern/internal/target"
)

// A layout is a matrix in the order in which the kernels read it. Its rows are cut
// into stripes, which threads share. A stripe's columns are cut into tiles, whose rows
// of the dense operand stay in a cache. Within a tile, the pieces of rows are sorted by
// length and put into sets, so that loops end where the CPU expects.
//
// A term is one float, or one group of int8 values. Each row keeps the order of its terms.
type layout[T Element] struct {
	rows, cols int
	// depth is how many terms a full row would have, and terms how many all rows have.
	depth, terms int
	// panel is how many columns of the dense operand fit the cache that a tile is for.
	panel int
	// threadCols is the fewest columns of the dense operand that are worth threads.
	threadCols int
	stripes    []stripe[T]
}

// A stripe has its terms' columns in the narrower of two types that can hold them.
type stripe[T Element] struct {
	layer.Pieces[T]
	first  int
	form   layer.Form
	narrow []uint16
	wide   []uint32
}

const (
	// A panel has from one to widePanel times panelBytes of each row of the dense operand.
	panelBytes, widePanel = 256, 16
	// Long stripes reuse a tile of the dense operand more, but threads need several.
	longStripe, shortStripe, stripesForThreads = 1024, 256, 32
	// stripeWork keeps a stripe's steps within 32 bits.
	stripeWork = 1 << 28
	// pieceTerms is the least mean length of pieces that repays loading and storing their sums.
	pieceTerms = 10
)

// newLayout numbers the terms' columns by their places in used, unless that is nil.
func newLayout[T Element](m *Matrix[T], used []uint32) layout[T] {
	l := layout[T]{rows: m.rows, cols: m.cols, depth: ceilDiv(m.cols, layer.TermSize[T]())}
	b := stripeBuilder[T]{m: m, depth: l.depth}
	if used != nil && len(used) < l.depth {
		l.depth, b.depth, b.used = len(used), len(used), used
	}
	// before has the work of the rows before each one: a unit for a row and for a term.
	before := make([]int, m.rows+1)
	for i := range m.rows {
		b.reset()
		b.addRow(i)
		l.terms += len(b.cols)
		before[i+1] = l.terms + i + 1
	}
	count := max(ceilDiv(m.rows, longStripe), ceilDiv(l.terms, stripeWork), min(2*l.terms/threadWork, m.rows/shortStripe, stripesForThreads))
	if count > 1 {
		count += count % 2 // an odd one out would leave a thread idle
	}
	b.tile = l.tileWidth()
	termBytes := layer.TermSize[T]() * sizeOf[T]()
	l.panel = min(max(firstCacheRows()/b.tile, 1), widePanel) * panelBytes / termBytes
	l.threadCols = (ceilDiv(threadWork, max(before[m.rows], 1))-1)*lineBytes/termBytes + 1
	for first := 0; first < m.rows; count-- {
		share := ceilDiv(before[m.rows]-before[first], max(count, 1))
		end, _ := slices.BinarySearch(before, before[first]+share)
		end = first + min(ceilDiv(min(end-first, 2*longStripe), layer.Lanes)*layer.Lanes, m.rows-first)
		l.stripes = append(l.stripes, b.build(first, end))
		first = end
	}
	return l
}

// firstCacheRows is how many rows of the narrowest panel stay in the first cache.
func firstCacheRows() int { return target.Host().L1 * 2 / 3 / panelBytes }

// tileWidth returns how many terms of a full row make a tile: those whose dense rows
// fit the first cache, or else the second, unless that leaves the pieces too short.
func (l *layout[T]) tileWidth() int {
	for _, width := range []int{firstCacheRows(), target.Host().L2 / 4 / panelBytes} {
		if l.terms > 0 && float64(width)*float64(l.terms) >= pieceTerms*float64(l.rows)*float64(l.depth) {
			return ceilDiv(l.depth, max(int(math.Round(float64(l.depth)/float64(width))), 1))
		}
	}
	return max(l.depth, 1)
}

// bytes returns the memory that the layout holds.
func (l *layout[T]) bytes() int {
	total := capBytes(l.stripes)
	for _, s := range l.stripes {
		total += capBytes(s.Rows) + capBytes(s.Starts) + capBytes(s.narrow) + capBytes(s.wide) + capBytes(s.Values)
	}
	return total
}

func capBytes[T any](s []T) int { return cap(s) * sizeOf[T]() }
