package lapack

import (
	"math"

	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/lapack/internal/kernel"
)

// This file is the QR algorithm for large matrices, after Braman, Byers and Mathias. It takes turns
// at finding the eigenvalues that have converged in a window at the bottom, and at sweeps with
// that window's other eigenvalues as shifts.

const (
	// multishiftOrder is the least at which this is faster.
	multishiftOrder = 120
	// A chain has so many bulges at most, and moves so many rows at a time.
	chainBulges, chainStride = 10, 32
	// maxFailures ends the search for eigenvalues that have converged.
	maxFailures = 4
)

// converge is [workspace.iterate] for any order.
func (w *workspace) converge(s *schur, low, high int) int {
	if high-low < multishiftOrder {
		return w.iterate(s, low, high)
	}
	usual := int(2 * math.Sqrt(float64(high-low)))
	shifts := make([]kernel.Shifts, 0, usual)
	for idle := 0; high >= low && idle <= 2*kernel.SweepsPerValue; {
		start := kernel.BlockStart(s.h, low, high)
		if high-start < multishiftOrder/2 {
			if end := w.iterate(s, start, high); end > start {
				return end
			}
			high, idle = start-1, 0
			continue
		}
		size := min(usual<<min(idle/5, 2), high-start)
		var found int
		found, shifts = w.deflateEarly(s, start, high, size, shifts[:0])
		high, idle = high-found, idle+1
		if found > 0 {
			idle = 0
		}
		if 4*found > size || high-start < 2 { // the next window is likely to gain without a sweep
			continue
		}
		if idle%6 == 5 || len(shifts) == 0 {
			shifts = shifts[:0]
			for k := high; k >= max(start+2, high-usual/2); k -= 2 {
				shifts = append(shifts, kernel.ExceptionalShifts(s.h, k, k-1))
			}
		}
		shifts = shifts[:min(len(shifts), usual/2)]
		chains := (len(shifts) + chainBulges - 1) / chainBulges
		for chain := range chains {
			w.sweep(s, start, high, shifts[len(shifts)*chain/chains:len(shifts)*(chain+1)/chains])
		}
	}
	return high + 1
}

// A chainMove is the steps that each bulge of a chain took in one window, for the rest of the matrix.
type chainMove struct {
	steps  [chainBulges][]kernel.Step
	firsts [chainBulges]int // counted from the top of the window
}

// sweep chases a chain of bulges through a block. They move a stretch at a time, changing only a window
// on the diagonal. Then their steps are replayed on strips of all else, which stay in the first cache.
func (w *workspace) sweep(s *schur, low, high int, shifts []kernel.Shifts) {
	const spacing = 3
	defer w.takeBack(w.mark())
	steps, reach, lag := w.stepStack.take(len(shifts)*chainStride), kernel.Reach(s.h, s.z, low, high), spacing*(len(shifts)-1)
	strip := w.matrix(lag+chainStride+2, stripColumns)
	var move chainMove
	var top, right int
	replayOnH := func(*workspace) {
		move.replay(s.h.Block(top, right, right-top, max(reach.Right-right, 0)))
		for i := reach.Top; i < top; i += stripColumns {
			above := s.h.Block(i, top, min(stripColumns, top-i), right-top)
			t := strip.Block(0, 0, above.Cols, above.Rows)
			kernel.Transpose(t, above)
			move.replay(t)
			kernel.Transpose(above, t)
		}
	}
	replayOnZ := func(*workspace) { move.replay(rows(s.z, top, right)) }
	for lead := low; lead-lag < high; lead += chainStride {
		top, right = max(low, lead-lag), min(high, lead+chainStride)+2
		for b, pair := range shifts {
			from, to := max(low, lead-spacing*b), min(high, lead-spacing*b+chainStride)
			move.firsts[b], move.steps[b] = from-top, steps[b*chainStride:][:max(to-from, 0)]
			kernel.Chase(s.h, kernel.Window{Low: low, High: high, Top: top, Right: right}, from, pair, move.steps[b])
		}
		if isEmpty(s.z) {
			replayOnH(w)
		} else {
			w.both(replayOnH, replayOnZ)
		}
	}
}

const stripColumns = 64

func (m *chainMove) replay(a matrix) {
	for j := 0; j < a.Cols; j += stripColumns {
		strip := columns(a, j, min(j+stripColumns, a.Cols))
		for b, steps := range &m.steps {
			if len(steps) > 0 {
				kernel.Replay(steps, strip.From(m.firsts[b], 0))
			}
		}
	}
}

// deflateEarly brings the last rows of a block, but not all, to Schur form. That turns the element
// left of them into a spike, and eigenvalues whose part of it is negligible have converged. It
// returns how many those are, and adds the others to shifts.
func (w *workspace) deflateEarly(s *schur, low, high, size int, shifts []kernel.Shifts) (found int, _ []kernel.Shifts) {
	defer w.takeBack(w.mark())
	top := high + 1 - size
	link, window := s.h.At(top, top-1), square(s.h, top, high+1)
	t := &schur{w.padded(size, size), w.padded(size, size), w.floats(size), w.floats(size)}
	copyMatrix(t.h, window)
	kernel.SetDiagonal(t.z, 1)
	if w.converge(t, 0, size-1) > 0 {
		return 0, shifts
	}
	open := w.sortOut(t, link)
	shifts = t.appendShifts(shifts, open)
	if open == size {
		return 0, shifts
	}
	kernel.FinishBlocks(t.h, t.z, open, size, t.re, t.im)
	copy(s.re[top+open:], t.re[open:])
	copy(s.im[top+open:], t.im[open:])
	if open == 0 {
		link = 0
	} else {
		link = w.restoreHessenberg(t, open, link)
	}
	s.h.Set(top, top-1, link)
	copyMatrix(window, t.h)

	reach := kernel.Reach(s.h, s.z, low, high)
	above := s.h.Block(reach.Top, top, top-reach.Top, size)
	multiply(1, plain, w.copyOf(above), transposed, t.z, 0, above)
	if !isEmpty(s.z) {
		for _, a := range [...]matrix{rows(s.h, top, high+1).From(0, high+1), rows(s.z, top, high+1)} {
			multiply(1, plain, t.z, plain, w.copyOf(a), 0, a)
		}
	}
	return size - open, shifts
}

// sizeBefore returns the order of the block that ends before k.
func (s *schur) sizeBefore(k int) int {
	if k >= 2 {
		return s.blockSize(k - 2)
	}
	return 1
}

// sortOut moves the blocks that have converged to the bottom, and returns how many rows are above
// them. Only the last block can be judged, so each is moved there in turn. The higher one starts
// the less likely it has converged, so a few failures in a row end the search.
func (w *workspace) sortOut(t *schur, link float64) (open int) {
	open = t.h.Rows
	scratch := w.floats(16 + 16 + 4)
	for next, failures := open, 0; next > 0 && failures < maxFailures; {
		size := t.sizeBefore(next)
		next -= size
		for k := next; k+size < open; {
			other := t.blockSize(k + size)
			if !t.exchange(k, size, other, scratch) {
				return open
			}
			k += other
		}
		k := open - size
		value, spike := math.Abs(t.h.At(k, k)), math.Abs(t.z.At(k, 0))
		if size == 2 {
			value += math.Sqrt(math.Abs(t.h.At(k, k+1))) * math.Sqrt(math.Abs(t.h.At(k+1, k)))
			spike = max(spike, math.Abs(t.z.At(k+1, 0)))
		}
		if value == 0 {
			value = math.Abs(link)
		}
		if failures++; math.Abs(link)*spike <= max(eps*value, kernel.Tiny/eps) {
			open, failures = k, 0
		}
	}
	return open
}

// exchange swaps the neighbouring blocks of those orders at k. It fails if their eigenvalues are too near.
func (s *schur) exchange(k, first, second int, scratch []float64) (ok bool) {
	size := first + second
	block, q := view(scratch[:16], size, size, 4), (*[16]float64)(scratch[16:])
	*q = [16]float64{0: 1, 5: 1, 10: 1, 15: 1}
	for i := range size {
		copy(block.Row(i), s.h.Row(k + i)[k:])
	}
	if !(stock{}).Dlaexc(true, size, block.Data, 4, q[:], 4, 0, first, second, scratch[32:]) {
		return false
	}
	for i := range size {
		copy(s.h.Row(k + i)[k:], block.Row(i))
	}
	kernel.TurnAround(q, k, size, s.h, s.z)
	return true
}

// appendShifts pairs the eigenvalues of the first rows of a Schur form, from the last one up.
func (s *schur) appendShifts(shifts []kernel.Shifts, end int) []kernel.Shifts {
	waiting := -1 // the row of a real one that has no partner yet
	for end > 0 {
		size := s.sizeBefore(end)
		end -= size
		switch {
		case size == 2:
			shifts = append(shifts, kernel.TrailingShifts(s.h, end+1))
		case waiting < 0:
			waiting = end
		default:
			shifts = append(shifts, kernel.Shifts{First: s.h.At(waiting, waiting), Second: s.h.At(end, end)})
			waiting = -1
		}
	}
	return shifts
}

// restoreHessenberg reduces the open rows of a window, together with their spike, and returns
// the one element that is left of that.
func (w *workspace) restoreHessenberg(t *schur, open int, link float64) float64 {
	bordered := w.padded(open+1, open+1)
	clear(bordered.Row(0))
	for i := range open {
		bordered.Set(i+1, 0, link*t.z.At(i, 0))
	}
	copyMatrix(bordered.From(1, 1), square(t.h, 0, open))
	q := w.hessenberg(bordered)
	copyMatrix(square(t.h, 0, open), bordered.From(1, 1))
	w.reflect(q, blas.Left, transposed, rows(t.h, 0, open).From(0, open))
	w.reflect(q, blas.Left, transposed, rows(t.z, 0, open))
	return bordered.At(1, 0)
}
