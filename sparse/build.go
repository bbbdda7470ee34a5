package sparse

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"

	"github.com/quern/quern/internal/library/mtx"
	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/runtime/memory"
)

// MaxDimension is the most rows or columns that a matrix may have.
const MaxDimension = math.MaxInt32 - 1

// A Triplet is one entry of a matrix. Row and Col count from zero.
type Triplet[T Element] struct {
	Row, Col int
	Value    T
}

// FromDense returns the elements of a row-major matrix that are not zero.
func FromDense[T Element](rows, cols int, data []T) (*Matrix[T], error) {
	if size, ok := operand.Extent(rows, cols, cols); !ok || size != len(data) {
		return nil, fmt.Errorf("sparse: %d elements do not make a %d×%d matrix", len(data), rows, cols)
	}
	m, err := newMatrix[T](rows, cols)
	if err != nil {
		return nil, err
	}
	for i := range rows {
		for j, v := range data[i*cols : (i+1)*cols] {
			if v != 0 {
				m.columns, m.values = append(m.columns, int32(j)), append(m.values, v)
			}
		}
		m.starts[i+1] = len(m.values)
	}
	return m, nil
}

// FromTriplets returns the matrix with those entries, which may come in any order.
// Entries at the same place add up, and a sum that an int8 cannot hold is an error.
func FromTriplets[T Element](rows, cols int, entries []Triplet[T]) (*Matrix[T], error) {
	return fromEntries[T](rows, cols, len(entries), func(visit func(i, j int, v float64)) {
		for _, e := range entries {
			visit(e.Row, e.Col, float64(e.Value))
		}
	})
}

// FromCSR returns the matrix whose row i has the columns and values from starts[i]
// up to starts[i+1]. They are copied, and treated as [FromTriplets] treats its entries.
func FromCSR[T Element, I int | int32 | int64](rows, cols int, starts, columns []I, values []T) (*Matrix[T], error) {
	switch {
	case rows < 0 || len(starts)-1 != rows:
		return nil, fmt.Errorf("sparse: %d row starts do not fit %d rows, which need one more than their number", len(starts), rows)
	case len(columns) != len(values):
		return nil, fmt.Errorf("sparse: there are %d columns for %d values", len(columns), len(values))
	case starts[0] != 0 || int64(starts[rows]) != int64(len(values)):
		return nil, fmt.Errorf("sparse: the row starts go from %d to %d, not from 0 to the number of values, %d", starts[0], starts[rows], len(values))
	}
	for i := range rows {
		if starts[i+1] < starts[i] {
			return nil, fmt.Errorf("sparse: row %d starts at %d but ends at %d", i, starts[i], starts[i+1])
		}
	}
	if at := slices.IndexFunc(columns, func(j I) bool { return j < 0 || int64(j) >= int64(cols) }); at >= 0 {
		return nil, fmt.Errorf("sparse: entry %d is in column %d, outside a %d×%d matrix", at, columns[at], rows, cols)
	}
	return fromEntries[T](rows, cols, len(values), func(visit func(i, j int, v float64)) {
		for i := range rows {
			for p := starts[i]; p < starts[i+1]; p++ {
				visit(i, int(columns[p]), float64(values[p]))
			}
		}
	})
}

// ReadMatrixMarket reads a real, integer or pattern matrix, in coordinate or array
// form, and expands its symmetry. It leaves zeros out. A value that T cannot hold is
// an error. The name is for errors.
func ReadMatrixMarket[T Element](name string, r io.Reader) (*Matrix[T], error) {
	file, err := mtx.Read(name, r)
	if err != nil {
		return nil, err
	}
	m, err := fromEntries[T](file.Rows, file.Cols, len(file.Entries), func(visit func(i, j int, v float64)) {
		for _, e := range file.Entries {
			if e.Value != 0 {
				visit(int(e.Row), int(e.Col), e.Value)
			}
		}
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

// newMatrix returns a matrix of zeros.
func newMatrix[T Element](rows, cols int) (*Matrix[T], error) {
	if rows < 0 || cols < 0 || rows > MaxDimension || cols > MaxDimension {
		return nil, fmt.Errorf("sparse: a %d×%d matrix: each side must be from 0 to %d", rows, cols, MaxDimension)
	}
	// Building and preparing it each take a few words for a row.
	const wordsPerRow = 4
	if err := checkMemory[int](wordsPerRow * float64(rows)); err != nil {
		return nil, fmt.Errorf("sparse: a matrix of %d rows %w", rows, err)
	}
	return &Matrix[T]{rows: rows, cols: cols, blockRows: 1, blockCols: 1, starts: make([]int, rows+1)}, nil
}

func checkMemory[T Element | int](elements float64) error {
	return memory.Check(elements * float64(sizeOf[T]()))
}

// fromEntries builds a matrix from at most count entries, which each visits twice:
// to count those of each row, and to put them there.
func fromEntries[T Element](rows, cols, count int, each func(visit func(i, j int, v float64))) (*Matrix[T], error) {
	m, err := newMatrix[T](rows, cols)
	if err != nil {
		return nil, err
	}
	next, seen := make([]int, rows+1), 0
	each(func(i, j int, _ float64) {
		if i >= 0 && i < rows && j >= 0 && j < cols {
			next[i+1]++
		} else if err == nil {
			err = fmt.Errorf("sparse: entry %d is in row %d and column %d, outside a %d×%d matrix", seen, i, j, rows, cols)
		}
		seen++
	})
	if err != nil {
		return nil, err
	}
	for i := range rows {
		next[i+1] += next[i]
	}
	byRow := make([]entry, count)
	each(func(i, j int, v float64) {
		byRow[next[i]] = entry{int32(j), v}
		next[i]++
	})
	m.columns, m.values = make([]int32, 0, count), make([]T, 0, count)
	first := 0
	for i, end := range next[:rows] {
		if err := m.appendRow(i, byRow[first:end]); err != nil {
			return nil, err
		}
		first = end
	}
	return m, nil
}

type entry struct {
	col   int32
	value float64
}

// appendRow sorts the entries of row i, and adds up those of each column.
func (m *Matrix[T]) appendRow(i int, entries []entry) error {
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.col, b.col) })
	for len(entries) > 0 {
		sum := entries[0]
		for entries = entries[1:]; len(entries) > 0 && entries[0].col == sum.col; entries = entries[1:] {
			sum.value += entries[0].value
		}
		if !holds[T](sum.value) {
			return fmt.Errorf("sparse: %v cannot hold %v, the value in row %d and column %d (from 0)", reflect.TypeFor[T](), sum.value, i, sum.col)
		}
		m.columns, m.values = append(m.columns, sum.col), append(m.values, T(sum.value))
	}
	m.starts[i+1] = len(m.values)
	return nil
}

// holds reports whether T has v, or for a float something near it.
func holds[T Element](v float64) bool {
	if isFloat[T]() {
		return math.IsInf(float64(T(v)), 0) == math.IsInf(v, 0)
	}
	return v == math.Trunc(v) && v >= math.MinInt8 && v <= math.MaxInt8
}

func isFloat[T Element]() bool { return T(1)/2 != 0 }
