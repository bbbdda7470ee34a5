package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"

	"github.com/quern/quern/internal/runtime/memory"
)

// Number is an element type that can be generated and measured.
type Number interface {
	~float32 | ~float64 | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32
}

// Aligned returns n zeroed elements that start on a 64-byte boundary.
func Aligned[T any](n int) []T { return memory.Aligned[T](n) }

// A Generator is a seeded stream of test data. One seed gives the same data on
// every machine, and each use continues the stream.
type Generator struct{ random *rand.Rand }

// NewGenerator returns the stream for a seed.
func NewGenerator(seed uint64) *Generator {
	return &Generator{rand.New(rand.NewPCG(seed, 0x9e3779b97f4a7c15))}
}

// Uniform returns n aligned values drawn uniformly from low to high, both
// included. It panics unless those are finite and in order.
func Uniform[T Number](g *Generator, n int, low, high T) []T {
	s := Aligned[T](n)
	Fill(g, s, low, high)
	return s
}

// Fill is [Uniform] into an existing slice.
func Fill[T Number](g *Generator, dst []T, low, high T) {
	if err := checkRange(low, high); err != nil {
		panic(err)
	}
	for i := range dst {
		dst[i] = draw(g, low, high)
	}
}

// SparseVector returns n aligned values of which exactly round(n·density), at
// uniformly drawn places, are non-zero values from low to high.
func SparseVector[T Number](g *Generator, n int, density float64, low, high T) ([]T, error) {
	return BlockSparse(g, Blocks{Rows: 1, Cols: n, BlockRows: 1, BlockCols: 1, Density: density}, low, high)
}

// Blocks describes a block-sparse matrix. Where the block shape does not
// divide the matrix, the blocks on the last rows and columns are cut short.
type Blocks struct {
	Rows, Cols           int
	BlockRows, BlockCols int
	Density              float64 // the share of blocks that are not zero
}

// BlockSparse returns an aligned, row-major matrix in which exactly
// round(blocks·density) blocks are filled with non-zero values from low to high.
func BlockSparse[T Number](g *Generator, b Blocks, low, high T) ([]T, error) {
	switch {
	case b.Rows < 0 || b.Cols < 0 || b.BlockRows < 1 || b.BlockCols < 1:
		return nil, fmt.Errorf("bench: cannot cut a %d×%d matrix into %d×%d blocks", b.Rows, b.Cols, b.BlockRows, b.BlockCols)
	case !(b.Density >= 0 && b.Density <= 1):
		return nil, fmt.Errorf("bench: density %v is not from 0 to 1", b.Density)
	case low == 0 && high == 0:
		return nil, fmt.Errorf("bench: the range [0, 0] holds no non-zero value")
	}
	if err := checkRange(low, high); err != nil {
		return nil, err
	}
	if err := memory.Check(float64(b.Rows) * float64(b.Cols) * float64(reflect.TypeFor[T]().Size())); err != nil {
		return nil, fmt.Errorf("bench: a %d×%d matrix %w", b.Rows, b.Cols, err)
	}
	m := Aligned[T](b.Rows * b.Cols)
	if len(m) == 0 {
		return m, nil
	}
	// Taking each block with probability wanted/left gives the exact count.
	left := ((b.Rows-1)/b.BlockRows + 1) * ((b.Cols-1)/b.BlockCols + 1)
	wanted := int(math.Round(float64(left) * b.Density))
	for row := 0; row < b.Rows; row += b.BlockRows {
		for col := 0; col < b.Cols; col, left = col+b.BlockCols, left-1 {
			if g.random.Uint64N(uint64(left)) >= uint64(wanted) {
				continue
			}
			wanted--
			for i := range min(b.BlockRows, b.Rows-row) {
				for j := range min(b.BlockCols, b.Cols-col) {
					for v := &m[(row+i)*b.Cols+col+j]; *v == 0; {
						*v = draw(g, low, high)
					}
				}
			}
		}
	}
	return m, nil
}

func checkRange[T Number](low, high T) error {
	if !(low <= high) || math.IsInf(float64(low), 0) || math.IsInf(float64(high), 0) {
		return fmt.Errorf("bench: [%v, %v] is not a finite range", low, high)
	}
	return nil
}

func draw[T Number](g *Generator, low, high T) T {
	if isFloat := T(1)/2 != 0; isFloat {
		u := float64(g.random.Uint64()>>11) / (1<<53 - 1)
		// Weighting the ends cannot overflow on a full range, and the
		// conversions stop the products from fusing on some CPUs only.
		v := float64((1-u)*float64(low)) + float64(u*float64(high))
		return min(max(T(v), low), high)
	}
	span := uint64(int64(high) - int64(low))
	if span == math.MaxUint64 {
		return T(int64(g.random.Uint64()))
	}
	return T(int64(low) + int64(g.random.Uint64N(span+1)))
}
