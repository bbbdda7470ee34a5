package plan

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

// A convolution is a box of independent results, each a sum over several loops of the terms
// that pass tests for padding. Its gradients are such nests too.
type convolution struct {
	*planner
	outer         []*nest.Loop
	free          []*nest.Loop // without bodies
	sums          rewrite.Window
	before, after []nest.Stmt
	// resumes says that the sums go on from what is in memory, so that they can be cut into
	// blocks, and that a result which has no term must not be touched.
	resumes bool
}

// leastLayerDepth is how many loops deep a convolution with channels is.
const leastLayerDepth = 5

// depth returns how many loops deep l is.
func depth(l *nest.Loop) (levels int) {
	for ; l != nil; l = deepest(l.Body) {
		levels++
	}
	return levels
}

// offerWindows makes register tiles of a convolution, whatever its layout and its order of
// loops. The operand that all positions share is packed once for each panel of columns.
func (p *planner) offerWindows(b *band) {
	if last := len(b.outer) - 1; p.Compact || p.grouping || last >= 0 && len(rewrite.Band(b.outer[last])) > 1 {
		return
	}
	w, ok := p.WindowOf(b.loops[0])
	if !ok || len(w.Loops) < 2 || len(w.Loops) > maxBand || len(w.Body) == 0 {
		return
	}
	if parts := p.separateUpdates(w); parts != nil {
		b.offer(p.block(b.outer, parts, false).noting(b.loops[0], "split into separate loops"))
		return
	}
	c := &convolution{planner: p, outer: b.outer}
	if !c.sumsInMemory(w) && !c.sumsInVariables(w, b) || len(c.sums.Loops) < 2 || !slices.Equal(c.sums.Body, assignments(c.sums.Body)) {
		return
	}
	for _, vector := range slices.Backward(c.free) {
		for _, rows := range slices.Backward(c.free) {
			// With few iterations, as the phases of a stride have, most rows would be missing.
			if rows != vector && rows.Trips() > 2 {
				b.offer(c.tiled(rows, vector, b.loops[0]))
			}
		}
	}
}

// separateUpdates returns a nest for each of the stores of a deep window with tests,
// as for both gradients of a layer, if none touches what another writes.
func (p *planner) separateUpdates(w rewrite.Window) (parts []nest.Stmt) {
	if len(w.Body) < 2 || len(w.Tests) == 0 || len(w.Loops) < leastLayerDepth-1 {
		return nil
	}
	for i, s := range w.Body {
		others := slices.Concat(w.Body[:i], w.Body[i+1:])
		if _, ok := s.(*nest.Store); !ok || nest.Writes(s).Meets(p.Reads(others...).Union(nest.Writes(others...))) {
			return nil
		}
		parts = append(parts, p.Tree(rewrite.Window{Loops: w.Loops, Tests: w.Tests, Body: w.Body[i : i+1]})...)
	}
	return parts
}

func assignments(stmts []nest.Stmt) (list []nest.Stmt) {
	for s := range nest.All[*nest.Assign](stmts) {
		list = append(list, s)
	}
	return list
}

// sumsInMemory recognizes a window that does nothing but update one element.
func (c *convolution) sumsInMemory(w rewrite.Window) bool {
	store, ok := w.Body[0].(*nest.Store)
	if !ok || len(w.Body) > 1 || !c.IsPlain(store.Access.Offset) || store.Access.Array.Rows || slices.ContainsFunc(c.Sites(nil, store), func(s nest.Site) bool {
		return s.Access != store.Access && store.Access.Array.Peers.Has(s.Access.Array.Place)
	}) {
		return false
	}
	w, elements := c.Gathering(w)
	isFree := func(l *nest.Loop) bool { return store.Access.Uses.Has(l.Counter.Place) }
	store = elements.Body[0].(*nest.Store)
	// Tests of other counters say nothing of which elements there are, and would only blur the dependence test.
	elements.Tests = slices.DeleteFunc(slices.Clone(elements.Tests), func(test poly.Poly) bool { return !c.Uses(test).Within(store.Access.Uses) })
	tree := c.Tree(elements)
	sites := c.Sites(c.outer, tree...)
	if len(tree) == 0 || slices.ContainsFunc(elements.Loops, func(l *nest.Loop) bool { return isFree(l) && !c.Independent(sites, tree[0].(*nest.Loop), l) }) {
		return false
	}
	store = w.Body[0].(*nest.Store)
	c.free, c.sums.Loops = partition(w.Loops, isFree)
	sum, replacer := c.NewVar(store.Access.Type), c.NewReplacer()
	for _, l := range c.sums.Loops {
		sum.Carried = sum.Carried.With(l.Counter.Place)
	}
	replacer.Exprs[c.Load(store.Access)] = c.Read(sum)
	c.sums.Tests, c.sums.Body = w.Tests, []nest.Stmt{&nest.Assign{Var: sum, Value: replacer.Expr(store.Value)}}
	c.before = []nest.Stmt{&nest.Assign{Var: sum, Value: c.Load(store.Access)}}
	c.after, c.resumes = []nest.Stmt{&nest.Store{Access: store.Access, Value: c.Read(sum)}}, true
	return true
}

// sumsInVariables recognizes a window over results around one over their terms.
func (c *convolution) sumsInVariables(w rewrite.Window, b *band) (ok bool) {
	if len(w.Tests) > 0 || len(b.free) < len(w.Loops) || len(b.loops) != len(w.Loops) || len(w.Body) < 2 {
		return false
	}
	hasLoop := func(s nest.Stmt) bool { return nest.Contains[*nest.Loop]([]nest.Stmt{s}) }
	body := c.Promote(nest.Inside(b.outer, w.Loops...), w.Body)
	at := slices.IndexFunc(body, hasLoop)
	if at < 0 || slices.ContainsFunc(body[at+1:], hasLoop) {
		return false
	}
	c.free, c.before, c.after = w.Loops, body[:at], body[at+1:]
	c.sums, ok = c.WindowOf(body[at])
	return ok && !c.Uses(nest.DomainOf(c.sums.Loops)...).Meets(nest.Writes(rewrite.Wrap(w.Loops, c.before...)...))
}

// operands returns the loads of the sums that all rows share and that differ by column,
// or nil unless some other load is the other way round.
func (c *convolution) operands(rows, vector *nest.Loop) (shared []*nest.Expr) {
	written, byRow := nest.Writes(slices.Concat(c.before, c.after, c.sums.Body)...), false
	c.Visit(c.sums.Body, func(e *nest.Expr) bool {
		if e.Kind == nest.KindLoad || e.Kind == nest.KindChoose {
			column, row := e.Uses.Has(vector.Counter.Place), e.Uses.Has(rows.Counter.Place)
			if byRow = byRow || row && !column; e.Kind == nest.KindLoad && column && !row && !e.Uses.Meets(written) && c.IsPlain(e.Access.Offset) && c.IsPlain(e.Access.Row) {
				shared = append(shared, e)
			}
		}
		return e.Kind == nest.KindOp
	})
	if !byRow || len(shared) != 1 {
		return nil
	}
	return shared
}

// tiled returns the choice of one tile, or nil:
//
//	for the other loops that the packed operand depends on
//	  for each panel of columns
//	    for each block of the sums
//	      pack the operand
//	      for the remaining loops, for each tile of rows: the register tile
func (c *convolution) tiled(rows, vector, source *nest.Loop) *choice {
	operands := c.operands(rows, vector)
	if operands == nil || c.Uses(c.sums.Tests...).Has(vector.Counter.Place) {
		return nil
	}
	operand := operands[0]
	isUsed := func(l *nest.Loop) bool { return operand.Uses.Has(l.Counter.Place) }
	around, reusing := partition(slices.DeleteFunc(slices.Clone(c.free), func(l *nest.Loop) bool { return l == rows || l == vector }), isUsed)
	_, unused := partition(c.sums.Loops, isUsed)
	touched, provided, ok := rewrite.Project(c.sums.Tests, c.sums.Loops)
	needed, alsoProvided, alsoOK := rewrite.Project(c.sums.Tests, slices.Concat(reusing, []*nest.Loop{rows}, unused))
	if !ok || !alsoOK {
		return nil
	}
	results, anyResult := slices.Concat(around, reusing, []*nest.Loop{rows}), poly.Domain(nil)
	if c.resumes {
		results, anyResult = c.Bound(results, touched)
	}
	t := &tile{outer: c.outer, rows: results[len(results)-1].WithBody(), interchanged: source}
	scratch := c.NewArray(nil)
	reading := func(sums []*nest.Loop, element *nest.Access) []nest.Stmt {
		replacer := c.NewReplacer()
		replacer.Exprs[operand] = c.Load(element)
		return slices.Concat(c.before, c.summing(sums, rows, replacer.Stmts(c.sums.Body...)), c.after)
	}
	size := operand.Access.Size()
	anyStep := c.sums.Loops[len(c.sums.Loops)-1].Counter.Poly()
	t.vector = vector.WithBody(reading(c.sums.Loops, c.Access(scratch, nil, vector.Counter.Poly().Add(anyStep).Scale(size), operand.Type))...)
	if t.rows.Body = []nest.Stmt{t.vector}; !c.canRunInStep(t.rows) || !c.canRunInStep(t.vector) || !c.vectorize(t.vector) {
		return nil
	}
	if t.rows.Copies, t.vector.Copies = c.shape(t.rows, t.vector); t.rows.Copies < 2 {
		return nil
	}
	width := int64(t.vector.Width())
	panels, columns := c.pieces(t.vector, poly.Const(width))
	blocks, sums, lengths := c.blocks(c.Max(c.cache(2, 2*int(width*size)), constant(1)))
	var step, steps poly.Poly = nil, constant(1)
	for i, l := range sums {
		if isUsed(l) {
			step, steps = step.Mul(lengths[i]).Add(l.Counter.Poly().Sub(l.Lo[0])), steps.Mul(c.Max(lengths[i], nil))
		}
	}
	element := c.Access(scratch, nil, step.Scale(width).Add(vector.Counter.Poly().Sub(columns.Lo[0])).Scale(size), operand.Type)
	if element.Offset.IsWild() || !element.Offset.IsAffine() {
		return nil
	}
	used, _ := partition(sums, isUsed)
	packing := c.copying(&nest.Store{Access: element, Value: operand}, operand.Access, columns, used, needed)
	// Without any term, the sizes need not be small enough to multiply.
	hasTerms := c.AllHold(slices.DeleteFunc(slices.Clone(needed), func(p poly.Poly) bool { return !p.IsInvariant() }))
	for _, l := range used {
		hasTerms = c.And(hasTerms, c.Runs(c.sums.Loops[slices.IndexFunc(sums, func(m *nest.Loop) bool { return m == l })]))
	}
	reserve := &nest.Reserve{Array: scratch, Bytes: steps.Scale(width * size), Needed: hasTerms, Instead: c.Outside(ir.Zero(ir.Ptr))}
	columns.Body = reading(sums, element)
	c.unrollInner(columns, t.rows.Copies)

	outside := slices.Concat(results[:len(around)], []*nest.Loop{panels})
	inside, innermost := slices.Concat(results[len(around):len(results)-1], []*nest.Loop{t.rows}), []nest.Stmt{columns}
	if !c.Uses(t.rows.Bounds()...).Meets(nest.Writes(rewrite.Wrap(reusing)...)) {
		// Loops that come back to the same cache lines of the results go inside the rows.
		far, near := partition(inside[:len(inside)-1], func(l *nest.Loop) bool { return !c.isCloserThan(l, rows) || len(c.Uses(l.Bounds()...)) > 0 })
		if inside, innermost = append(far, t.rows), rewrite.Wrap(near, columns); near != nil {
			inside[len(far)], innermost = c.throughScratch(t.rows, near, columns)
		}
	}
	for _, loops := range [][]*nest.Loop{outside, inside} {
		for i, l := range loops {
			few := l != inside[len(inside)-1]
			loops[i] = l.WithBody()
			loops[i].Work, loops[i].Few = c.marked, few
		}
	}
	work := rewrite.Wrap(slices.Concat(outside, blocks), slices.Concat([]nest.Stmt{reserve}, packing, rewrite.Wrap(inside, innermost...))...)
	o := t.outcome()
	// With padding, and with columns that fill their vectors, all other plans are far slower.
	o.conclusive = len(c.sums.Tests) > 0 && vector.Trips() >= float64(c.CPU.VectorBytes)/float64(2*size)
	o.Notes = append(o.Notes, Note{Source: vector.Counter.Source, Text: "what all positions share is packed once"})
	work = nest.Branch(c.AllHold(anyResult), work, nil)
	m := &model{planner: c.planner, loops: slices.Clip(c.outer), blocked: true, packed: true, staged: map[*nest.Expr]bool{c.Load(element): true}}
	// Only a stride that exceeds the whole input leaves this to the source's order.
	build := func() []nest.Stmt {
		return nest.Branch(c.AllHold(provided.With(alsoProvided...)), work, []nest.Stmt{source})
	}
	return &choice{m.cycles(work), build, o}
}

// throughScratch has a tile whose columns lie far apart in the results keep those in scratch memory
// while the near loops run, and moves them all at once. It returns the loop over the rows, and its body.
func (c *convolution) throughScratch(rows *nest.Loop, near []*nest.Loop, columns *nest.Loop) (*nest.Loop, []nest.Stmt) {
	work := rewrite.Wrap(near, columns)
	stores := slices.Collect(nest.All[*nest.Store](c.after))
	result := stores[0].Access
	if len(stores) > 1 || len(c.after) > 1 || len(rows.Spans()) > 1 || c.spacing(result, columns, nil) != strided ||
		!c.IsPlain(result.Offset) || slices.ContainsFunc(c.Sites(nil, columns), func(s nest.Site) bool {
		return s.Access != result && result.Array.Peers.Has(s.Access.Array.Place)
	}) {
		return rows, work
	}
	tiles, tile := c.pieces(rows, constant(rows.Copies))
	index, count := rows.Counter.Poly().Sub(tile.Lo[0]), constant(rows.Copies)
	for _, l := range near {
		length := c.Max(l.Spans()[0], nil)
		index, count = index.Mul(length).Add(l.Counter.Poly().Sub(l.Lo[0])), count.Mul(length)
	}
	scratch, width := c.NewArray(nil), int64(columns.Width())
	kept := c.Access(scratch, nil, index.Scale(width).Add(columns.Counter.Poly().Sub(columns.Lo[0])).Scale(result.Size()), result.Type)
	replacer := c.NewReplacer()
	replacer.Accesses = map[*nest.Access]*nest.Access{result: kept}
	each := tile.WithBody()
	each.Schedule = nest.Schedule{Estimate: tile.Estimate}
	move := func(to, from *nest.Access) []nest.Stmt {
		return c.copying(&nest.Store{Access: to, Value: c.Load(from)}, result, columns, append([]*nest.Loop{each}, near...), nil)
	}
	body := []nest.Stmt{&nest.Reserve{Array: scratch, Bytes: count.Scale(width * result.Size()), Needed: c.Bool(true)}}
	if c.Reads(columns).Has(result.Array.Place) {
		body = append(body, move(kept, result)...)
	}
	return tiles, slices.Concat(body, []nest.Stmt{tile.WithBody(replacer.Stmts(work...)...)}, move(result, kept))
}

// isCloserThan reports whether an iteration of l moves the result less far than one of other does.
func (c *convolution) isCloserThan(l, other *nest.Loop) bool {
	for store := range nest.All[*nest.Store](c.after) {
		step, otherStep := store.Access.Offset.Coef(l.Counter.Atom), store.Access.Offset.Coef(other.Counter.Atom)
		if len(step) == 1 && len(otherStep) == 1 {
			times, rest := otherStep.Divide(step[0].Mono)
			return len(rest) == 0 && times[0].Coef >= step[0].Coef
		}
	}
	return false
}

func partition(loops []*nest.Loop, is func(*nest.Loop) bool) (yes, no []*nest.Loop) {
	for _, l := range loops {
		if is(l) {
			yes = append(yes, l)
		} else {
			no = append(no, l)
		}
	}
	return yes, no
}

// pieces returns a loop over the pieces of a positive size that l is cut into, and l for one piece.
func (p *planner) pieces(l *nest.Loop, size poly.Poly) (all, one *nest.Loop) {
	all, one = nest.Range(p.NewCounter(l.Counter.Source), nil, p.CeilDiv(p.Max(l.Spans()[0], nil), size)), l.WithBody(l.Body...)
	one.Estimate, one.Work = l.Trips(), nil
	if most, isConst := size.Const(); isConst {
		one.Estimate = min(l.Trips(), float64(most))
	}
	all.Estimate = max(l.Trips()/max(one.Estimate, 1), 1)
	if !isOne(all.Hi[0]) {
		one.Lo = []poly.Poly{l.Lo[0].Add(all.Counter.Poly().Mul(size))}
		one.Hi = []poly.Poly{l.Hi[0], one.Lo[0].Add(size)}
	}
	return all, one
}

// blocks cuts the first two loops of the sums, if those can pause, so that a block has about that many
// steps. It returns the loops over blocks, those within one, and the most iterations of each of these.
func (c *convolution) blocks(steps poly.Poly) (blocks, sums []*nest.Loop, lengths []poly.Poly) {
	sums = slices.Clone(c.sums.Loops)
	for _, l := range sums {
		lengths = append(lengths, l.Spans()[0])
	}
	one, inner := constant(1), constant(1)
	for i := len(sums) - 1; i >= 0 && c.resumes; i-- {
		// Capping the lengths keeps their product from overflowing.
		length := c.Max(c.Min(lengths[i], steps.Plus(1)), one)
		// The first loop's blocks are single iterations whenever the second is cut, which keeps the order.
		if size := c.Min(c.Max(c.Div(steps, inner), one), length); i < 2 && !slices.Equal(size, lengths[i]) {
			all, within := c.pieces(sums[i], size)
			blocks, sums[i], lengths[i] = slices.Insert(blocks, 0, all), within, size
		}
		inner = c.Min(inner.Mul(length), steps.Plus(1))
	}
	return blocks, sums, lengths
}

// summing returns the loops of the sums around their update. Tests that differ
// between rows stand as far out as they can, and the others become bounds.
func (c *convolution) summing(sums []*nest.Loop, rows *nest.Loop, body []nest.Stmt) []nest.Stmt {
	byRow := func(test poly.Poly) bool { return test.Has(rows.Counter.Atom) }
	// Where sums resume, the other tests are bounds of the results.
	tests := slices.DeleteFunc(slices.Clone(c.sums.Tests), func(test poly.Poly) bool { return c.resumes && !c.Uses(test).Meets(nest.Writes(rewrite.Wrap(sums)...)) })
	sums, rest := c.Bound(sums, slices.DeleteFunc(slices.Clone(tests), byRow))
	tests = slices.DeleteFunc(tests, func(test poly.Poly) bool { return !byRow(test) })
	for _, l := range slices.Backward(sums) {
		own := slices.DeleteFunc(slices.Clone(tests), func(test poly.Poly) bool { return !test.Has(l.Counter.Atom) })
		tests = slices.DeleteFunc(tests, func(test poly.Poly) bool { return test.Has(l.Counter.Atom) })
		body = []nest.Stmt{l.WithBody(nest.Branch(c.AllHold(own), body, nil)...)}
	}
	return nest.Branch(c.AllHold(append(rest, tests...)), body, nil)
}

// maxUnrolledTaps is how many elements of each column are copied by straight code, to be transposed together.
const maxUnrolledTaps = 16

// copying returns loops that move one panel of columns between the source's
// layout and the tile's, for the iterations that pass the tests.
func (c *convolution) copying(store *nest.Store, source *nest.Access, columns *nest.Loop, sums []*nest.Loop, tests poly.Domain) []nest.Stmt {
	along, across := partition(sums, func(l *nest.Loop) bool { return c.spacing(source, l, nil) == adjacent })
	sums, rest := c.Bound(append(across, along...), tests)
	body := []nest.Stmt{store}
	if c.spacing(source, columns, nil) == adjacent {
		return nest.Branch(c.AllHold(rest), rewrite.Wrap(sums, c.vectorized(columns, body...)), nil)
	}
	for _, l := range slices.Backward(sums) {
		l = l.WithBody(body...)
		if trips, exact := l.MaxTrips(); exact && l.IsInnermost() && int(trips)*len(body) <= maxUnrolledTaps {
			body = rewrite.Repeat(c.Nest, l, c.Max(l.Lo...), int(trips))
		} else {
			body = []nest.Stmt{l}
		}
	}
	return nest.Branch(c.AllHold(rest), []nest.Stmt{c.vectorized(columns, body...)}, nil)
}
