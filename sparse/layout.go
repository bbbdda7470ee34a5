package sparse

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/runtime/target"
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
	// threadCols and wakeCols are the fewest columns that make threadWork and wakeWork.
	threadCols, wakeCols int
	stripes              []stripe[T]
}

// A stripe has its terms' columns in the narrower of two types that can hold them.
type stripe[T Element] struct {
	pieceSets[T]
	first  int
	form   setForm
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
	// tileUses is how often a stripe should read each row of a tile, having loaded it.
	tileUses = 16
)

// newLayout numbers the terms' columns by their places in used, unless that is nil.
func newLayout[T Element](m *Matrix[T], used []uint32) layout[T] {
	l := layout[T]{rows: m.rows, cols: m.cols, depth: ceilDiv(m.cols, termSize[T]())}
	b := stripeBuilder[T]{m: m, depth: l.depth}
	if used != nil && len(used) < l.depth {
		l.depth, b.depth, b.used = len(used), len(used), used
	}
	before := make([]int, m.rows+1) // the work of the rows before each one
	for i := range m.rows {
		b.reset()
		b.addRow(i)
		l.terms += len(b.cols)
		before[i+1] = before[i] + len(b.cols) + rowWork[T]()
	}
	work, termBytes := before[m.rows], termSize[T]()*sizeOf[T]()
	b.tile = l.tileWidth()
	l.panel = min(max(firstCacheRows()/b.tile, 1), widePanel) * panelBytes / termBytes
	colsFor := func(total int) int { return (ceilDiv(total, max(work, 1))-1)*lineBytes/termBytes + 1 }
	l.threadCols, l.wakeCols = colsFor(threadWork), colsFor(wakeWork)
	count := l.stripeCount(work, b.tile)
	for first := 0; first < m.rows; count-- {
		share := ceilDiv(work-before[first], max(count, 1))
		end, _ := slices.BinarySearch(before, before[first]+share)
		end = first + min(ceilDiv(min(end-first, 2*longStripe), setLanes)*setLanes, m.rows-first)
		l.stripes = append(l.stripes, b.build(first, end))
		first = end
	}
	return l
}

// stripeCount returns how many stripes suit that much work, in tiles of that width.
func (l *layout[T]) stripeCount(work, tile int) int {
	count := max(ceilDiv(l.rows, longStripe), ceilDiv(work, stripeWork), min(work/threadWork, l.rows/shortStripe, stripesForThreads))
	// One panel can occupy two threads, if halves of the rows still reuse their tiles.
	if work >= threadWork*lineBytes/panelBytes && (tile == l.depth || l.terms/l.depth >= 2*tileUses) {
		count = max(count, 2)
	}
	if count > 1 {
		count += count % 2 // an odd one out would leave a thread idle
	}
	return count
}

// firstCacheRows is how many rows of the narrowest panel stay in the first cache.
func firstCacheRows() int { return target.Host().L1 * 3 / 4 / panelBytes }

// tileWidth returns how many terms of a full row make a tile: those whose dense rows
// fit the first cache, or else the second, unless that leaves the pieces too short or
// those rows are seldom read again.
func (l *layout[T]) tileWidth() int {
	if l.terms == 0 || l.terms/l.depth < tileUses/4 {
		return max(l.depth, 1)
	}
	for _, width := range []int{firstCacheRows(), target.Host().L2 / 4 / panelBytes} {
		if float64(width)*float64(l.terms) >= pieceTerms*float64(l.rows)*float64(l.depth) {
			return ceilDiv(l.depth, max(int(math.Round(float64(l.depth)/float64(width))), 1))
		}
	}
	return l.depth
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
