package suite

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quern/quern/bench"
)

// A Block is the shape of the blocks in which a sparse matrix is zero or not.
type Block struct{ Rows, Cols int }

func (b Block) String() string { return fmt.Sprintf("%dx%d", b.Rows, b.Cols) }

// UnmarshalText reads a shape such as 1x4.
func (b *Block) UnmarshalText(text []byte) error {
	left, right, _ := strings.Cut(strings.ToLower(string(text)), "x")
	rows, rowsErr := strconv.ParseInt(left, 10, 32)
	cols, colsErr := strconv.ParseInt(right, 10, 32)
	if rowsErr != nil || colsErr != nil || rows < 1 || cols < 1 {
		return fmt.Errorf("%q is not a block's rows and columns, such as 1x4", text)
	}
	*b = Block{int(rows), int(cols)}
	return nil
}

// A sparseProduct is a product whose a has that share of its blocks.
type sparseProduct struct {
	Product
	density float64
	block   Block
	seed    uint64
}

// across and down count the blocks of a.
func (s sparseProduct) across() int { return (s.K-1)/s.block.Cols + 1 }
func (s sparseProduct) down() int   { return (s.M-1)/s.block.Rows + 1 }

// sparseTypes has a row for each element type that sparse products can have.
var sparseTypes = map[string]struct {
	problem func(sparseProduct) (*bench.Problem, error)
	block   Block // unless another is asked for
}{
	"float32": {sparseFloatProblem[float32], Block{1, 1}},
	"float64": {sparseFloatProblem[float64], Block{1, 1}},
	"int8":    {sparseInt8Problem, Block{1, 4}},
}

// sparseCases returns a case for each density of the product.
func sparseCases(group string, o Options, p Product) (cases []bench.Case, _ error) {
	t, ok := sparseTypes[o.Type]
	switch {
	case !ok:
		return nil, fmt.Errorf("sparse products are of float32, float64 or int8, not %s", o.Type)
	case p.A == nil && p.B != nil:
		return nil, errors.New("the sparse operand is a, so give the file to prune as a")
	}
	for _, density := range slices.Compact(slices.Sorted(slices.Values(o.Densities))) {
		if !(density > 0 && density <= 1) {
			return nil, fmt.Errorf("a density of %v is not a share above 0 and up to 1, such as 0.1", density)
		}
		s := sparseProduct{p, density, cmp.Or(o.Block, t.block), o.Seed}
		// A tiny matrix keeps one block, so that there is something to measure.
		s.density = max(density, 1/(float64(s.across())*float64(s.down())))
		cases = append(cases, bench.Case{
			Group: group, Name: fmt.Sprintf("%s-%v-density-%v", p.name(), s.block, density), Type: o.Type, Size: p.String(),
			Prepare: func() (*bench.Problem, error) { return t.problem(s) },
		})
	}
	return cases, nil
}

// sparseOperands returns a and b as dense matrices. From a file, a keeps its largest blocks.
func sparseOperands[T float](s sparseProduct) (a, b []T, err error) {
	random := bench.NewGenerator(s.seed)
	if s.A == nil {
		a, err = bench.BlockSparse[T](random, bench.Blocks{Rows: s.M, Cols: s.K, BlockRows: s.block.Rows, BlockCols: s.block.Cols, Density: s.density}, -1, 1)
	} else if a, err = operand[T](s.A, s.M*s.K, random); err == nil {
		prune(s, a)
	}
	if err != nil {
		return nil, nil, err
	}
	b, err = operand[T](s.B, s.K*s.N, random)
	return a, b, err
}

// prune zeroes all but the blocks of a with the largest sums of magnitudes.
func prune[T float](s sparseProduct, a []T) {
	blockOf := func(i int) int { return i/s.K/s.block.Rows*s.across() + i%s.K/s.block.Cols }
	sums := make([]float64, s.across()*s.down())
	for i, v := range a {
		sums[blockOf(i)] += math.Abs(float64(v))
	}
	var blocks []int
	for block, sum := range sums {
		if sum > 0 {
			blocks = append(blocks, block)
		}
	}
	slices.SortStableFunc(blocks, func(x, y int) int { return cmp.Compare(sums[y], sums[x]) })
	for _, block := range blocks[min(int(math.Round(s.density*float64(len(sums)))), len(blocks)):] {
		sums[block] = 0
	}
	for i := range a {
		if sums[blockOf(i)] == 0 {
			a[i] = 0
		}
	}
}
