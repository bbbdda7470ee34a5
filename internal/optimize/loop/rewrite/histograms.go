package rewrite

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// maxBins bounds the bins of all histograms of a band, whose copies must fit the first cache.
const maxBins = 1024

// Histograms is a band that adds integers to the bins of small tables, and does not
// otherwise touch those. It may keep partial counts anywhere, and add them at the end.
type Histograms struct {
	r    *Rewriter
	Band []*nest.Loop
	// Bins counts those of all tables.
	Bins   int64
	tables map[*nest.Store]*histogram
	list   []*histogram
}

// A histogram is a statement that adds to the element at first + index*stride.
type histogram struct {
	first        *nest.Access
	index, term  *nest.Expr
	stride, bins int64
}

// Histograms returns those of the band that starts with l, or nil.
func (r *Rewriter) Histograms(l *nest.Loop) *Histograms {
	h := &Histograms{r: r, Band: Band(l), tables: map[*nest.Store]*histogram{}}
	moving := nest.Writes(l)
	if !h.Band[len(h.Band)-1].IsInnermost() || slices.ContainsFunc(h.Band, func(l *nest.Loop) bool {
		return l.While != nil || len(l.Lo) > 1 || r.Uses(l.Bounds()...).Meets(moving)
	}) {
		return nil
	}
	var arrays nest.Set
	for s := range nest.All[*nest.Store](l.Body) {
		if t := r.histogram(s, moving); t != nil {
			h.tables[s], h.list, h.Bins, arrays = t, append(h.list, t), h.Bins+t.bins, arrays.Union(s.Access.Array.Peers)
		}
	}
	if h.list == nil || h.Bins > maxBins {
		return nil
	}
	others := h.each(l.Body, func(t *histogram) []nest.Stmt {
		return []nest.Stmt{&nest.If{Cond: t.index}, &nest.If{Cond: t.term}}
	})
	for _, t := range h.list {
		if slices.ContainsFunc(h.list, func(u *histogram) bool {
			return t.first.Array.Peers.Has(u.first.Array.Place) && t.first.Type != u.first.Type
		}) {
			return nil
		}
	}
	if r.Reads(others...).Union(nest.Writes(others...)).Meets(arrays) {
		return nil
	}
	return h
}

func (r *Rewriter) histogram(s *nest.Store, moving nest.Set) *histogram {
	a := s.Access
	old := slices.Index(s.Value.Args, r.Load(a))
	at := slices.IndexFunc(a.Offset, func(t poly.Term) bool { return r.Uses(poly.Poly{t}).Meets(moving) })
	if !s.Value.Is(ir.OpAdd) || old < 0 || at < 0 || a.Array.Rows || a.Type.IsVector() || a.Offset.Content()%a.Size() != 0 {
		return nil
	}
	step, rest := a.Offset[at], a.Offset.Sub(a.Offset[at:at+1])
	index := r.Unknown(step.Mono[0]).Expr
	if index == nil || index.Type != ir.I64 || step.Mono[1] != 0 || r.Uses(rest).Meets(moving) {
		return nil
	}
	most := mostOf(index)
	if most >= maxBins {
		return nil
	}
	return &histogram{r.Derive(a, nil, rest, a.Type), index, s.Value.Args[1-old], step.Coef, int64(most) + 1}
}

// mostOf bounds an integer, taken as unsigned.
func mostOf(e *nest.Expr) uint64 {
	switch c, isConst := e.Int(); {
	case isConst && c >= 0:
		return uint64(c)
	case e.Size > maxScanSize:
	case e.Is(ir.OpZExt):
		return mostOf(e.Args[0])
	case e.Is(ir.OpAnd), e.Is(ir.OpUMin):
		return min(mostOf(e.Args[0]), mostOf(e.Args[1]))
	case e.Is(ir.OpSelect):
		return max(mostOf(e.Args[1]), mostOf(e.Args[2]))
	case e.Is(ir.OpUDiv) && e.Args[1].Value != nil && e.Args[1].Value.IsConst():
		return mostOf(e.Args[0]) / max(e.Args[1].Value.Bits, 1)
	}
	if most, ok := nest.AllOnes(e, func(*nest.Expr) bool { return true }); ok {
		return most
	}
	return ^uint64(0) >> (64 - e.Type.Bits)
}

// each returns the statements with others in place of those that add to bins.
func (h *Histograms) each(stmts []nest.Stmt, change func(*histogram) []nest.Stmt) []nest.Stmt {
	return nest.Transform(nil, stmts, func(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
		if store, ok := s.(*nest.Store); ok && h.tables[store] != nil {
			return change(h.tables[store])
		}
		return []nest.Stmt{s}
	})
}

// addTo adds a partial count to a bin. One that the source never touches need not exist.
func (h *Histograms) addTo(t *histogram, bin poly.Poly, count *nest.Expr) nest.Stmt {
	r := h.r
	a := r.Derive(t.first, nil, t.first.Offset.Add(bin.Scale(t.stride)), t.first.Type)
	add := &nest.Store{Access: a, Value: r.Op(ir.OpAdd, a.Type, r.Load(a), count)}
	return &nest.If{Cond: r.Compare(ir.NE, count, r.Const(a.Type, 0)), Then: []nest.Stmt{add}}
}

// InVariables returns the band with a sum for each bin, and what comes before and after it.
func (h *Histograms) InVariables() (before []nest.Stmt, _ *nest.Loop, after []nest.Stmt) {
	r := h.r
	stmts := h.each([]nest.Stmt{h.Band[0]}, func(t *histogram) (updates []nest.Stmt) {
		index := t.index
		for index.Is(ir.OpZExt) {
			index = index.Args[0]
		}
		for bin := range t.bins {
			sum := r.NewVar(t.first.Type)
			for _, l := range h.Band {
				sum.Carried = sum.Carried.With(l.Counter.Place)
			}
			old := r.Read(sum)
			next := r.Op(ir.OpSelect, sum.Type, r.Compare(ir.EQ, index, r.Const(index.Type, bin)), r.Op(ir.OpAdd, sum.Type, old, t.term), old)
			before, after = append(before, &nest.Assign{Var: sum, Value: r.Const(sum.Type, 0)}), append(after, h.addTo(t, poly.Const(bin), old))
			updates = append(updates, &nest.Assign{Var: sum, Value: next})
		}
		return updates
	})
	return before, stmts[0].(*nest.Loop), after
}

// Counts returns how often the band's loops from that one on run their body, with no loop counted beyond 2¹⁶.
func (h *Histograms) Counts(from int) poly.Poly {
	counts := poly.Const(1)
	for _, l := range h.Band[from:] {
		counts = counts.Mul(h.r.Max(h.r.Min(h.r.Min(l.Spans()...), poly.Const(1<<16)), nil))
	}
	return counts
}

// Split returns the band with several copies of each table, into which iterations count by turns.
// An iteration then does not wait for the one before when both have the same bin. Counts of
// one by one take 16 bits, a strip at a time, as stores are quicker the fewer lines they go to.
func (h *Histograms) Split(copies int64, vectorBytes int) (stmts []nest.Stmt, valid *nest.Expr) {
	s := &splitter{Histograms: h, scratch: h.r.NewArray(nil), copies: copies, starts: map[*histogram][]int64{}}
	for _, t := range h.list {
		for range copies {
			// A spare line keeps the copies of a bin out of each other's cache sets.
			s.starts[t] = append(s.starts[t], s.bytes)
			s.bytes += (t.bins*int64(t.partType().Size()) + 2*lineBytes - 1) &^ (lineBytes - 1)
		}
	}
	r, each := h.r, h.Counts(1)
	strips, strip := r.inStrips(h.Band[0], r.Max(r.Div(poly.Const(math.MaxUint16), r.Max(each, poly.Const(1))), poly.Const(1)))
	band := append([]*nest.Loop{strip}, h.Band[1:]...)
	var clears, merges []nest.Stmt
	for _, t := range h.list {
		clear, merge := s.clearAndMerge(t, vectorBytes)
		clears, merges = append(clears, clear), append(merges, merge)
	}
	strips.Body = slices.Concat(clears, Wrap(band[:len(band)-1], s.byTurns(band[len(band)-1])...), merges)
	strips.Locals = []nest.Local{{Array: s.scratch, Bytes: poly.Const(s.bytes)}}
	return []nest.Stmt{strips}, r.AtMost(each, poly.Const(math.MaxUint16))
}

const lineBytes = 64

type splitter struct {
	*Histograms
	scratch       *nest.Array
	copies, bytes int64
	starts        map[*histogram][]int64
}

// partType returns the type of a table's copies.
func (t *histogram) partType() *ir.Type {
	if one, _ := t.term.Int(); one == 1 && t.term.Type.Size() > ir.I16.Size() {
		return ir.I16
	}
	return t.term.Type
}

func (s *splitter) part(t *histogram, copy int64, bin poly.Poly) *nest.Access {
	return s.r.Access(s.scratch, nil, bin.Scale(int64(t.partType().Size())).Plus(s.starts[t][copy]), t.partType())
}

func (s *splitter) byTurns(l *nest.Loop) []nest.Stmt {
	r := s.r
	turn := func(copy int64) []nest.Stmt {
		return s.each(l.Body, func(t *histogram) []nest.Stmt {
			a, term := s.part(t, copy, r.Opaque(t.index)), t.term
			if term.Type != a.Type {
				term = r.Const(a.Type, 1)
			}
			return []nest.Stmt{&nest.Store{Access: a, Value: r.Op(ir.OpAdd, a.Type, r.Load(a), term)}}
		})
	}
	rounds := nest.Range(l.Counter, nil, r.Div(r.Max(r.Min(l.Spans()...), nil), poly.Const(s.copies)))
	for copy := range s.copies {
		rounds.Body = append(rounds.Body, r.At(l.Counter, l.Lo[0].Add(l.Counter.Poly().Scale(s.copies)).Plus(copy)).Stmts(turn(copy)...)...)
	}
	rest := l.WithBody(turn(0)...)
	rest.Lo, rest.Short = []poly.Poly{l.Lo[0].Add(rounds.Hi[0].Scale(s.copies))}, true
	rounds.Ordered, rest.Ordered, rounds.Estimate, rest.Estimate = true, true, l.Trips()/float64(s.copies), 1
	return []nest.Stmt{rounds, rest}
}

func (s *splitter) clearAndMerge(t *histogram, vectorBytes int) (clear, merge *nest.Loop) {
	r, bin, small := s.r, s.r.NewCounter(nil), t.partType()
	clear = nest.Range(bin, nil, poly.Const(t.bins))
	sum := r.Const(small, 0)
	for copy := range s.copies {
		a := s.part(t, copy, bin.Poly())
		clear.Body, sum = append(clear.Body, &nest.Store{Access: a, Value: r.Const(small, 0)}), r.Op(ir.OpAdd, small, sum, r.Load(a))
	}
	if small != t.first.Type {
		sum = r.Op(ir.OpZExt, t.first.Type, sum)
	}
	total := r.NewVar(sum.Type)
	clear.Short = true
	merge = clear.WithBody(&nest.Assign{Var: total, Value: sum}, s.addTo(t, bin.Poly(), r.Read(total)))
	if clear.Lanes = vectorBytes / small.Size(); t.stride == t.first.Size() && t.stride >= 4 {
		merge.Lanes = vectorBytes / int(t.stride)
	}
	return clear, merge
}
