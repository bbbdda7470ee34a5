package lapack

import (
	"cmp"
	"math"
	"slices"

	"github.com/quern/quern/lapack/internal/kernel"
)

// A merge is the step of divide and conquer that joins two solved halves. In their vectors, the
// whole is diag(d) + z·zᵀ, or for singular values diag(d) with z in place of one row.
type merge struct {
	d, z []float64
	// The halves' vectors are the rows of two blocks that meet at (split, split).
	// left is empty for eigenvalues.
	right, left matrix
	split       int
	// pinned is the row that z replaces, where d is zero, or −1 for eigenvalues.
	pinned int
}

// The halves of the columns in which a row of vectors is not zero. Ordered so, the rows that take
// part in each half's product are neighbours.
const (
	firstHalf = iota
	bothHalves
	secondHalf
)

func (m *merge) isSingular() bool { return m.pinned >= 0 }

// solve sets d and the vectors to those of the whole, in no order. The elements of d and z
// must be near 1 at most.
func (w *workspace) solve(m *merge) {
	defer w.takeBack(w.mark())
	n := len(m.d)
	halves := w.ints(n)
	for i := range halves {
		halves[i] = firstHalf
		if i >= m.split {
			halves[i] = secondHalf
		}
	}
	if m.isSingular() {
		halves[m.pinned] = bothHalves
	}
	kept := m.deflate(w.sortedIndices(m.d), halves)
	k := len(kept)
	if k == 0 {
		return
	}
	vectors := w.matrix(6, k)
	s := kernel.Secular{Squared: m.isSingular(), Poles: vectors.Row(0), Z: vectors.Row(1), Origins: vectors.Row(2), Offsets: vectors.Row(3)}
	for i, row := range kept {
		s.Poles[i], s.Z[i] = m.d[row], m.z[row]
	}
	exact := vectors.Row(4)
	findRoots(s, exact)

	// From here on the poles are grouped by their halves.
	grouped, sorted := w.ints(k)[:0], s.Poles
	s.Poles = vectors.Row(5)
	var ends [3]int
	for half := range ends {
		for i, row := range kept {
			if halves[row] == half {
				s.Poles[len(grouped)], s.Z[len(grouped)] = sorted[i], exact[i]
				grouped = append(grouped, row)
			}
		}
		ends[half] = len(grouped)
	}
	sources, targets := w.makeRoom(n, kept)
	mixing := w.matrix(k, k)
	for side, v := range [...]matrix{m.right, m.left} {
		if v.Rows == 0 {
			continue
		}
		before := w.mark()
		first := w.gather(columns(v, 0, m.split), grouped[:ends[bothHalves]])
		second := w.gather(v.From(0, m.split), grouped[ends[firstHalf]:])
		for i, source := range sources {
			copy(v.Row(targets[i]), v.Row(source))
		}
		findVectors(s, side == 1, mixing)
		multiply(1, plain, columns(mixing, 0, first.Rows), plain, first, 0, v.Block(0, 0, k, m.split))
		multiply(1, plain, mixing.From(0, ends[firstHalf]), plain, second, 0, v.Block(0, m.split, k, second.Cols))
		w.takeBack(before)
	}
	for i, source := range sources {
		m.d[targets[i]] = m.d[source]
	}
	for i, origin := range s.Origins {
		if m.d[i] = origin + s.Offsets[i]; m.isSingular() {
			m.d[i] = origin + s.Offsets[i]/(origin+math.Sqrt(origin*origin+s.Offsets[i]))
		}
	}
}

// deflate returns those of the rows, given by rising d, that the merge must still change. The others'
// elements of z are negligible, or become zero by a rotation with a row of nearly the same d.
func (m *merge) deflate(order, halves []int) (kept []int) {
	weight := math.Sqrt(dot(m.z, m.z))
	size, reach := weight*weight, weight
	if m.isSingular() {
		size, reach = weight, 1
	}
	tolerance := 2 * eps * max(math.Abs(m.d[order[0]]), math.Abs(m.d[order[len(order)-1]]), size)
	if tolerance == 0 {
		return nil
	}
	kept = order[:0]
	if m.isSingular() {
		at := slices.Index(order, m.pinned)
		order[0], order[at] = order[at], order[0] // all before it are zero too
		m.z[m.pinned] = math.Copysign(max(math.Abs(m.z[m.pinned]), tolerance), m.z[m.pinned])
		kept, order = order[:1], order[1:]
	}
	for _, row := range order {
		if math.Abs(m.z[row])*reach <= tolerance {
			continue
		}
		if m.isSingular() {
			m.d[row] = max(m.d[row], tolerance/2)
		}
		if len(kept) == 0 || kept[len(kept)-1] == m.pinned {
			kept = append(kept, row)
			continue
		}
		last := kept[len(kept)-1]
		z, lastZ, gap := m.z[row], m.z[last], m.d[row]-m.d[last]
		if math.Abs(gap*z*lastZ) > tolerance*(z*z+lastZ*lastZ) {
			kept = append(kept, row)
			continue
		}
		c, s, r := kernel.Givens(z, lastZ)
		kernel.Rotate(m.right, row, last, c, s)
		kernel.Rotate(m.left, row, last, c, s)
		m.z[row], m.d[row], m.d[last] = r, max(m.d[row]-gap*s*s, m.d[last]), m.d[last]+gap*s*s
		if halves[row] != halves[last] {
			halves[row] = bothHalves
		}
		kept[len(kept)-1] = row
	}
	return kept
}

// makeRoom returns the moves that clear the first len(kept) of n rows of those that are not kept.
func (w *workspace) makeRoom(n int, kept []int) (sources, targets []int) {
	isKept := w.ints(n)
	clear(isKept)
	targets = w.ints(len(kept))[:0]
	for _, row := range kept {
		if isKept[row] = 1; row >= len(kept) {
			targets = append(targets, row)
		}
	}
	sources = w.ints(len(kept))[:0]
	for row := range kept {
		if isKept[row] == 0 {
			sources = append(sources, row)
		}
	}
	return sources, targets
}

// sharedRoots is the fewest roots that pay for threads.
const sharedRoots = 96

// findRoots also sets exact to the weights for which they are exact.
func findRoots(s kernel.Secular, exact []float64) {
	if k := len(exact); k < sharedRoots {
		kernel.SecularRoots(s, 0, k)
		kernel.ExactWeights(s, 0, k, exact)
		return
	}
	shared := s
	inRanges(len(exact), func(from, to int) { kernel.SecularRoots(shared, from, to) })
	inRanges(len(exact), func(from, to int) { kernel.ExactWeights(shared, from, to, exact) })
}

func findVectors(s kernel.Secular, left bool, v matrix) {
	if v.Rows < sharedRoots {
		kernel.SecularVectors(s, 0, v.Rows, left, v)
		return
	}
	shared := s
	inRanges(v.Rows, func(from, to int) { kernel.SecularVectors(shared, from, to, left, v) })
}

// gather returns a copy of some rows.
func (w *workspace) gather(a matrix, chosen []int) matrix {
	b := w.matrix(len(chosen), a.Cols)
	for i, row := range chosen {
		copy(b.Row(i), a.Row(row))
	}
	return b
}

// gatherColumns sets the columns of b to some rows of a.
func (w *workspace) gatherColumns(b, a matrix, chosen []int) {
	const strip = 32
	for from := 0; from < len(chosen); from += strip {
		before, to := w.mark(), min(from+strip, len(chosen))
		kernel.Transpose(columns(b, from, to), w.gather(a, chosen[from:to]))
		w.takeBack(before)
	}
}

// sortedIndices returns the indices of x by rising value.
func (w *workspace) sortedIndices(x []float64) []int {
	order := w.ints(len(x))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(x[i], x[j]) })
	return order
}
