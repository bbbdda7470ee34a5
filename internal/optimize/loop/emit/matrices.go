package emit

import (
	"slices"

	"github.com/quern/quern/ir"
)

// Arm's smmla multiplies two rows of eight bytes by two columns, and takes as long as a dot
// instruction, which does half as much. Two rows of a tile, for two steps of their sums, are
// four dot instructions or two of those. Their sums then lie in 2×2 squares, and stay so for
// as long as only such steps add to them.

// squareLanes is how many sums a register holds.
const squareLanes = 4

// A dotChain is dot instructions that each add to the one before, which nothing else uses. Each
// multiplies a vector of columns by one lane of a row.
type dotChain []*ir.Value

// rowSide returns which operand of v is a lane of a row, or 0 unless v is such a dot instruction.
func rowSide(v *ir.Value) int {
	if v.Op != ir.OpDot4 && v.Op != ir.OpDot4S || v.Type != ir.Vector(ir.I32, squareLanes) {
		return 0
	}
	return 1 + slices.IndexFunc(v.Args[1:], func(x *ir.Value) bool {
		return x.Op == ir.OpSplat && x.Args[0].Op == ir.OpExtractElement && x.Args[0].Args[1].IsConst()
	})
}

func columnsOf(dot *ir.Value) *ir.Value { return dot.Args[3-rowSide(dot)] }

func rowOf(dot *ir.Value) (vector *ir.Value, lane int) {
	word := dot.Args[rowSide(dot)].Args[0]
	return word.Args[0], int(word.Args[1].Int())
}

// A squarer rewrites the one block of a loop.
type squarer struct {
	*ir.Builder
	position map[*ir.Value]int
	// users holds the instructions that use a value, and nil for each phi that does.
	users map[*ir.Value][]*ir.Value
	made  map[shuffleKey]*ir.Value
}

type shuffleKey struct {
	x, y  *ir.Value
	lanes [squareLanes]int
}

// A square is two chains that take the same columns, and their sums so far: those of the first
// two columns, and of the last two.
type square struct {
	upper, lower dotChain
	sums         [2]*ir.Value
	// rowsFirst says that the rows are the first factor, and so are the rows of the squares too.
	rowsFirst bool
}

// multiplySquares rewrites the current block, which is a loop's whole body and passes next to
// its phis. It returns a function that puts the loop's results back into rows, or nil.
func (e *emitter) multiplySquares(before *ir.Block, phis, next []*ir.Value) (restore func(results []*ir.Value)) {
	block := e.b.Block()
	if !slices.ContainsFunc(block.Values, func(v *ir.Value) bool { return rowSide(v) > 0 }) {
		return nil
	}
	s := &squarer{e.b, map[*ir.Value]int{}, map[*ir.Value][]*ir.Value{}, map[shuffleKey]*ir.Value{}}
	for i, v := range block.Values {
		s.position[v] = i
		for _, arg := range v.Args {
			s.users[arg] = append(s.users[arg], v)
		}
	}
	for _, v := range next {
		s.users[v] = append(s.users[v], nil)
	}
	squares, owner := s.findSquares(block), map[*ir.Value]*square{}
	carried := map[*square][2]int{}
	for _, q := range squares {
		for _, v := range slices.Concat(q.upper, q.lower) {
			owner[v] = q
		}
		if i, j := s.phiOf(q.upper, phis, next), s.phiOf(q.lower, phis, next); i >= 0 && j >= 0 {
			entry := &squarer{Builder: ir.NewBuilder(before), made: map[shuffleKey]*ir.Value{}}
			phis[i].Args[0], phis[j].Args[0] = entry.toSquares(q, phis[i].Args[0], phis[j].Args[0])
			q.sums, carried[q] = [2]*ir.Value{phis[i], phis[j]}, [2]int{i, j}
		}
	}
	values := block.Values
	block.Values = nil
	for _, v := range values {
		if q := owner[v]; q == nil {
			block.Values = append(block.Values, v)
		} else if step := slices.Index(q.lower, v); step%2 == 1 {
			s.multiply(q, step-1)
		}
	}
	for q, at := range carried {
		next[at[0]], next[at[1]] = q.sums[0], q.sums[1]
	}
	return func(results []*ir.Value) {
		for _, q := range squares {
			if at, ok := carried[q]; ok {
				x, y := results[at[0]], results[at[1]]
				results[at[0]], results[at[1]] = e.b.Shuffle(x, y, q.rowLanes(0)...), e.b.Shuffle(x, y, q.rowLanes(1)...)
			}
		}
	}
}

// phiOf returns the place of the phi that c alone uses and passes on, or -1.
func (s *squarer) phiOf(c dotChain, phis, next []*ir.Value) int {
	start, end := c[0].Args[0], c[len(c)-1]
	at := slices.Index(phis, start)
	if at < 0 || next[at] != end || len(s.users[start]) > 1 || len(s.users[end]) > 1 {
		return -1
	}
	return at
}

func (s *squarer) findSquares(block *ir.Block) (squares []*square) {
	var lone []dotChain
	taken := map[*ir.Value]bool{}
	for _, v := range block.Values {
		if taken[v] || rowSide(v) == 0 {
			continue
		}
		c := dotChain{v}
		for users := s.users[v]; len(users) == 1; users = s.users[users[0]] {
			u := users[0]
			if u == nil || u.Op != v.Op || rowSide(u) != rowSide(v) || u.Args[0] != c[len(c)-1] {
				break
			}
			c, taken[u] = append(c, u), true
		}
		if c = c[:len(c)&^1]; len(c) == 0 {
			continue
		}
		if at := slices.IndexFunc(lone, func(upper dotChain) bool { return s.fit(upper, c) }); at >= 0 {
			squares, lone = append(squares, &square{upper: lone[at], lower: c, rowsFirst: rowSide(v) == 1}), slices.Delete(lone, at, at+1)
		} else {
			lone = append(lone, c)
		}
	}
	return squares
}

// fit reports whether two chains run in step over the same columns, with rows that one shuffle joins.
func (s *squarer) fit(upper, lower dotChain) bool {
	if len(upper) != len(lower) || upper[0].Op != lower[0].Op || rowSide(upper[0]) != rowSide(lower[0]) {
		return false
	}
	for i, v := range upper {
		x, lane := rowOf(v)
		y, other := rowOf(lower[i])
		firstX, first := rowOf(upper[i&^1])
		firstY, _ := rowOf(lower[i&^1])
		if columnsOf(v) != columnsOf(lower[i]) || s.position[v] > s.position[lower[i]] ||
			x.Type != y.Type || x != firstX || y != firstY || lane != other || lane != first&^1+i%2 {
			return false
		}
	}
	last := len(upper) - 1
	return !slices.ContainsFunc(s.users[upper[last]], func(u *ir.Value) bool { return u != nil && s.position[u] <= s.position[lower[last]] })
}

// multiply takes two steps from that one on. After the last, the chains' ends become shuffles of the sums.
func (s *squarer) multiply(q *square, step int) {
	first, op := q.upper[step], ir.OpDotSquare
	if first.Op == ir.OpDot4S {
		op = ir.OpDotSquareS
	}
	if q.sums[0] == nil {
		q.sums[0], q.sums[1] = s.toSquares(q, first.Args[0], q.lower[0].Args[0])
	}
	x, lane := rowOf(first)
	y, _ := rowOf(q.lower[step])
	rows := s.shuffle(x, y, lane, lane+1, x.Type.Len+lane, x.Type.Len+lane+1)
	for half, sum := range q.sums {
		args := []*ir.Value{sum, rows, rows}
		args[3-rowSide(first)] = s.shuffle(columnsOf(first), columnsOf(q.upper[step+1]), zipped(half)...)
		q.sums[half] = s.Emit(op, sum.Type, args...)
	}
	if step+2 == len(q.upper) {
		for row, c := range []dotChain{q.upper, q.lower} {
			end := c[step+1]
			end.Op, end.Args, end.Indices = ir.OpShuffle, []*ir.Value{q.sums[0], q.sums[1]}, q.rowLanes(row)
			s.Insert(end)
		}
	}
}

// zipped returns the lanes that take turns between two vectors, for one half of each.
func zipped(half int) []int { return []int{2 * half, 4 + 2*half, 2*half + 1, 5 + 2*half} }

// rowLanes returns where a row's sums are in the two squares.
func (q *square) rowLanes(row int) []int {
	if q.rowsFirst {
		return []int{2 * row, 2*row + 1, 4 + 2*row, 5 + 2*row}
	}
	return []int{row, 2 + row, 4 + row, 6 + row}
}

func (s *squarer) toSquares(q *square, upper, lower *ir.Value) (left, right *ir.Value) {
	lanes := zipped
	if q.rowsFirst {
		lanes = q.rowLanes // this shuffle is its own inverse
	}
	if left = s.shuffle(upper, lower, lanes(0)...); upper.Op == ir.OpSplat && lower.Op == ir.OpSplat {
		return left, left
	}
	return left, s.shuffle(upper, lower, lanes(1)...)
}

// shuffle looks through two shuffles of the same vectors, as those of columns that lie in pairs are.
func (s *squarer) shuffle(x, y *ir.Value, lanes ...int) *ir.Value {
	if x.IsConst() && ir.Same(x, y) && x.Type.Len == len(lanes) {
		return x
	}
	if x.Op == ir.OpShuffle && y.Op == ir.OpShuffle && slices.Equal(x.Args, y.Args) {
		both := slices.Concat(x.Indices, y.Indices)
		for i, lane := range lanes {
			lanes[i] = both[lane]
		}
		x, y = x.Args[0], x.Args[1]
	}
	key := shuffleKey{x, y, [squareLanes]int(lanes)}
	if s.made[key] == nil {
		s.made[key] = s.Shuffle(x, y, lanes...)
	}
	return s.made[key]
}
