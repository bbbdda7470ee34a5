package guard

import (
	"cmp"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

const (
	sliceHeaderBytes = 24
	pastAnyTable     = 1 << 48
)

// separateRows has the run time compare the rows of tables, and the other regions.
func (g *guard) separateRows(regions []*region) {
	n := g.n
	var operands []*nest.Expr
	for _, r := range regions {
		if r.array.Constant {
			continue
		}
		bytes := g.extent(r.sites, wholeOffset)
		first, rows, length := bytes.lo, poly.Const(-1), bytes.hi.Sub(bytes.lo)
		if r.array.Rows {
			headers := g.headers(r.sites)
			first, length = headers.lo, bytes.hi
			rows = n.Max(n.Div(headers.hi.Sub(first), poly.Const(sliceHeaderBytes)).Plus(1), nil)
		}
		operands = append(operands, n.Op(ir.OpGEP, ir.Ptr, r.array.Base, n.Index(first)), n.Index(rows), n.Index(n.Max(length, nil)), n.Const(ir.I64, b2i(r.written)))
	}
	if slices.ContainsFunc(regions, func(r *region) bool { return r.written }) {
		g.Scans = true
		g.conds = append(g.conds, n.Op(ir.OpRows, ir.I1, operands...))
	}
}

// headers returns the offsets of the first and the last row that the sites use. The run
// time reads all between, so both must lie in the table, whatever its checks were spared.
func (g *guard) headers(sites []site) interval {
	var los, his []poly.Poly
	for _, s := range sites {
		row := s.access.Row
		// The bounds of a row under some other condition need not be in the table.
		var widest *scope
		for _, other := range sites {
			if slices.Equal(other.access.Row, row) && other.scope.isExact() && cmp.Or(widest, s.scope).isWithin(other.scope) {
				widest = other.scope
			}
		}
		if widest == nil {
			g.refuse("which rows it uses depends on a condition")
		}
		if row.Sub(sites[0].access.Row).Content()%sliceHeaderBytes != 0 || varyingContent(row)%sliceHeaderBytes != 0 {
			g.refuse("its rows are not those of one table of slices")
		}
		idle := g.excuseFor(row, widest)
		for in := widest; in != nil; in = in.parent {
			for _, room := range in.proved {
				if moveTogether(room, row) && g.mayBeLoose(room, in) {
					g.needUnless(g.lower(room, in), idle)
				}
			}
		}
		unlessIdle := func(end poly.Poly, instead int64) poly.Poly {
			if _, never := idle.Int(); never {
				return end
			}
			return g.n.Symbol(g.n.Choose(idle, g.n.Const(ir.I64, instead), g.n.Index(end)))
		}
		los, his = append(los, unlessIdle(g.lower(row, widest), pastAnyTable)), append(his, unlessIdle(g.upper(row, widest), -pastAnyTable))
	}
	return interval{g.n.Min(los...), g.n.Max(his...)}
}

// moveTogether reports whether the varying terms of one polynomial are a multiple of the other's.
func moveTogether(p, q poly.Poly) bool {
	p, _ = p.SplitInvariant()
	q, _ = q.SplitInvariant()
	return len(p) > 0 && len(q) > 0 && slices.Equal(p.Scale(q[0].Coef), q.Scale(p[0].Coef))
}

func varyingContent(p poly.Poly) int64 {
	varying, _ := p.SplitInvariant()
	return varying.Content()
}

func b2i(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
