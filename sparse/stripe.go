package sparse

import (
	"cmp"
	"math"
	"slices"

	"github.com/quern/quern/internal/library/quant"
)

// A stripeBuilder lays out one stripe after another, in the same memory.
type stripeBuilder[T Element] struct {
	m           *Matrix[T]
	depth, tile int
	// used, unless nil, has the matrix's column for each of the layout's.
	used []uint32
	// The stripe's row i has the terms from starts[i] up to starts[i+1].
	starts []int
	cols   []uint32
	values []T

	draft stripe[T]
}

// A piece is some terms of a row of the stripe, or of the rows from there on that share them.
type piece struct{ row, first, length int }

func isEmpty(p piece) bool { return p.length == 0 }

func (b *stripeBuilder[T]) reset() {
	b.starts, b.cols, b.values = append(b.starts[:0], 0), b.cols[:0], b.values[:0]
}

// addRow appends the terms of the matrix's row i.
func (b *stripeBuilder[T]) addRow(i int) {
	var zeros [quant.Group]T
	size, last := termSize[T](), -1
	b.m.eachInRow(i, func(j int, v T) {
		if j/size != last {
			last = j / size
			b.cols, b.values = append(b.cols, uint32(last)), append(b.values, zeros[:size]...)
		}
		b.values[len(b.values)-size+j%size] = v
	})
	b.starts = append(b.starts, len(b.cols))
}

// build lays out the matrix's rows from first up to end.
func (b *stripeBuilder[T]) build(first, end int) stripe[T] {
	b.reset()
	for i := first; i < end; i++ {
		b.addRow(i)
	}
	for i := 0; b.used != nil && i < len(b.cols); i++ {
		place, _ := slices.BinarySearch(b.used, b.cols[i])
		b.cols[i] = uint32(place)
	}
	if b.m.blockRows%setLanes == 0 {
		b.arrange(shared())
	} else {
		b.arrange(apart())
	}
	if b.wastesLanes() {
		b.arrange(single())
	}
	s := b.draft
	s.first, s.Height, s.Depth = first, end-first, b.depth
	s.Rows, s.Starts, s.Values = slices.Clone(s.Rows), slices.Clone(s.Starts), slices.Clone(s.Values)
	if len(s.wide) > 0 && slices.Max(s.wide) > math.MaxUint16 {
		s.wide = slices.Clone(s.wide)
		return s
	}
	s.narrow, s.wide = make([]uint16, len(s.wide)), nil
	for i, col := range b.draft.wide {
		s.narrow[i] = uint16(col)
	}
	return s
}

// wastesLanes reports whether the draft repeats or pads so much that its rows are
// faster one by one. Short rows overlap in the CPU as it is, so for them a little is enough.
func (b *stripeBuilder[T]) wastesLanes() bool {
	const termsPerWrite, shortRow = 2, 16
	rows, terms := len(b.starts)-1, len(b.cols)
	affordable := 1.5
	if terms > shortRow*rows {
		affordable = 1.9
	}
	return terms <= stripeWork && setLanes*float64(b.draft.Steps+termsPerWrite*b.draft.Sets) > affordable*float64(terms+termsPerWrite*rows)
}

// arrange makes a draft of that form, tile by tile.
func (b *stripeBuilder[T]) arrange(f setForm) {
	d := &b.draft
	*d = stripe[T]{form: f, wide: d.wide[:0], pieceSets: pieceSets[T]{Rows: d.Rows[:0], Starts: append(d.Starts[:0], 0), Values: d.Values[:0]}}
	var left []piece // what each row has in the tiles to come
	for row := 0; row < len(b.starts)-1; row += f.Rows / f.Cols {
		left = append(left, piece{row, b.starts[row], b.starts[row+1] - b.starts[row]})
	}
	d.Fresh = ceilDiv(len(left), f.Cols)
	var pieces []piece
	for limit := b.tile; len(left) > 0; limit += b.tile {
		pieces = pieces[:0]
		for i, p := range left {
			length, _ := slices.BinarySearch(b.cols[p.first:][:p.length], uint32(limit))
			if length > 0 || d.Sets == 0 {
				pieces = append(pieces, piece{p.row, p.first, length})
			}
			left[i] = piece{p.row, p.first + length, p.length - length}
		}
		for ; len(pieces) > 0; pieces = slices.DeleteFunc(pieces, isEmpty) {
			for near := range slices.Chunk(pieces, sortWindow[T]()) {
				slices.SortStableFunc(near, func(p, q piece) int { return cmp.Compare(q.length, p.length) })
			}
			for members := range slices.Chunk(pieces, f.Cols) {
				b.addSet(members)
			}
		}
		left = slices.DeleteFunc(left, isEmpty)
	}
}

// sortWindow returns how many neighbouring pieces are sorted together. Rows that stay near
// their places come from memory sooner, but each set of unequal floats costs another pass.
func sortWindow[T Element]() int {
	if isFloat[T]() {
		return math.MaxInt
	}
	return 64
}

// addSet makes a set of pieces, the longest first, and leaves in them what is over.
// Integers are padded to the longest. Floats are cut to the shortest, since a padding
// of zeros would make NaNs of infinities.
func (b *stripeBuilder[T]) addSet(members []piece) {
	var zeros [quant.Group]T
	d, size := &b.draft, termSize[T]()
	band := d.form.Rows / d.form.Cols
	// Lanes that have no row of their own repeat the last one.
	lanes := make([]piece, 0, setLanes)
	for lane := range d.form.Rows {
		p := members[min(lane, len(members)-1)]
		row := min(p.row+lane%band, len(b.starts)-2)
		lanes = append(lanes, piece{row, b.starts[row] + p.first - b.starts[p.row], p.length})
		d.Rows = append(d.Rows, uint16(row))
	}
	steps := members[0].length
	if isFloat[T]() {
		steps = members[len(members)-1].length
	}
	for step := range steps {
		for lane, p := range lanes {
			col, values := uint32(0), zeros[:size]
			if step < p.length {
				col, values = b.cols[p.first+step], b.values[(p.first+step)*size:][:size]
			}
			if lane%band == 0 {
				d.wide = append(d.wide, col)
			}
			d.Values = append(d.Values, values...)
		}
	}
	d.Sets, d.Steps = d.Sets+1, d.Steps+steps
	d.Starts = append(d.Starts, uint32(d.Steps))
	for i, p := range members {
		members[i] = piece{p.row, p.first + steps, max(p.length-steps, 0)}
	}
}
