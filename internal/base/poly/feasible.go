package poly

import "slices"

// Limits past which Feasible gives up and answers true.
const (
	maxRows     = 200
	maxRowEntry = 1 << 30
)

// A row is a linear constraint: its constant, then a coefficient per unknown.
type row []int64

// Feasible reports whether there may be integers that make all of zero equal to
// zero and lie in the domain. Each distinct monomial counts as an unknown of its
// own. False is certain; true is not.
func Feasible(zero []Poly, domain Domain) bool {
	unknowns := make([]Monomial, 1, 32)
	for _, polys := range [][]Poly{zero, domain} {
		for _, p := range polys {
			if p.IsWild() {
				return true
			}
			for _, t := range p {
				if !slices.Contains(unknowns, t.Mono) {
					unknowns = append(unknowns, t.Mono)
				}
			}
		}
	}
	width := len(unknowns)
	cells := make([]int64, width*(len(zero)+len(domain)))
	dense := func(polys []Poly) []row {
		rows := make([]row, len(polys))
		for i, p := range polys {
			rows[i], cells = cells[:width:width], cells[width:]
			for _, t := range p {
				rows[i][slices.Index(unknowns, t.Mono)] = t.Coef
			}
		}
		return rows
	}
	rows, ok := solveEqualities(dense(zero), dense(domain))
	return ok && satisfiable(rows)
}

// solveEqualities removes an unknown for each equality that has a unit
// coefficient, and turns the others into pairs of inequalities.
func solveEqualities(zero, rows []row) ([]row, bool) {
	for i, eq := range zero {
		g := eq.content()
		if g == 0 && eq[0] != 0 || g != 0 && eq[0]%g != 0 {
			return nil, false
		}
		if g == 0 {
			continue
		}
		for k := range eq {
			eq[k] /= g
		}
		if eq.tooLarge() || slices.ContainsFunc(rows, row.tooLarge) || slices.ContainsFunc(zero[i+1:], row.tooLarge) {
			return nil, true
		}
		pivot := 1 + slices.IndexFunc(eq[1:], func(c int64) bool { return c == 1 || c == -1 })
		if pivot == 0 {
			rows = append(rows, eq, combine(eq, -1, eq, 0))
			continue
		}
		for _, others := range [][]row{zero[i+1:], rows} {
			for _, r := range others {
				if times := r[pivot] * eq[pivot]; times != 0 {
					for k := range r {
						r[k] -= times * eq[k]
					}
				}
			}
		}
	}
	return rows, true
}

// satisfiable is Fourier-Motzkin elimination, with each row rounded to the integers.
func satisfiable(rows []row) bool {
	var spare []row
	for {
		var ok bool
		if rows, ok = tighten(rows); !ok {
			return false
		}
		if len(rows) == 0 || len(rows) > maxRows || slices.ContainsFunc(rows, row.tooLarge) {
			return true
		}
		x := cheapestUnknown(rows)
		next := spare[:0]
		for _, lo := range rows {
			if lo[x] == 0 {
				next = append(next, lo)
			}
			for _, hi := range rows {
				if lo[x] > 0 && hi[x] < 0 {
					next = append(next, combine(lo, -hi[x], hi, lo[x]))
				}
			}
		}
		rows, spare = next, rows
	}
}

// tighten rounds each row, drops those that say nothing new, and reports false
// if one cannot hold.
func tighten(rows []row) ([]row, bool) {
	kept := rows[:0]
	for _, r := range rows {
		g := r.content()
		if g == 0 {
			if r[0] < 0 {
				return nil, false
			}
			continue
		}
		if g > 1 {
			r[0] -= (r[0]%g + g) % g
			for k := range r {
				r[k] /= g
			}
		}
		if twin := slices.IndexFunc(kept, func(k row) bool { return slices.Equal(k[1:], r[1:]) }); twin >= 0 {
			kept[twin][0] = min(kept[twin][0], r[0])
		} else {
			kept = append(kept, r)
		}
	}
	return kept, true
}

// cheapestUnknown picks the unknown whose elimination makes the fewest rows. It
// prefers small coefficients, as eliminating large ones first loses the rounding.
func cheapestUnknown(rows []row) int {
	best, bestCost := 0, 0
	for x := 1; x < len(rows[0]); x++ {
		lower, upper, inexact := 0, 0, 0
		for _, r := range rows {
			if r[x] > 0 {
				lower++
			} else if r[x] < 0 {
				upper++
			}
			if r[x] > 1 || r[x] < -1 {
				inexact = maxRows
			}
		}
		if cost := lower * upper * (1 + inexact); lower+upper > 0 && (best == 0 || cost < bestCost) {
			best, bestCost = x, cost
		}
	}
	return best
}

func combine(a row, aTimes int64, b row, bTimes int64) row {
	sum := make(row, len(a))
	for k := range sum {
		sum[k] = a[k]*aTimes + b[k]*bTimes
	}
	return sum
}

func (r row) content() int64 {
	var g int64
	for _, c := range r[1:] {
		if c != 0 && g != 1 {
			g = GCD(g, c)
		}
	}
	return g
}

func (r row) tooLarge() bool {
	return slices.ContainsFunc(r, func(c int64) bool { return c > maxRowEntry || c < -maxRowEntry })
}
