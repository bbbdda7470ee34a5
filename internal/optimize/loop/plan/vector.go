package plan

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

const keepsOrder = "its float sum must keep its order"

// offerVectors vectorizes a band's first loop where it stands, or notes why not.
func (p *planner) offerVectors(b *band) {
	vectors, hindrance := p.inPlace(b)
	if vectors != nil && vectors.cycles >= b.best.cycles {
		hindrance = Note{Text: whyVectorsLose(b)}
	}
	if hindrance.Source, hindrance.Hindrance = b.loops[0].Counter.Source, true; hindrance.Text != "" {
		b.best.Notes = append(b.best.Notes, hindrance)
	}
	b.vectors = vectors
	b.offer(vectors)
}

// inPlace vectorizes a band's first loop where it stands, or says why not.
func (p *planner) inPlace(b *band) (*choice, Note) {
	l, folding := p.Reductions(b.loops[0])
	switch {
	case folding == rewrite.Recurrence:
		return nil, Note{Text: p.recurrenceOf(b.loops[0])}
	case !b.independent && (!l.IsInnermost() || p.Depend.Backward(b.sites, l, 4) && (len(l.Reductions) > 0 || p.Depend.Safe(b.sites, l, 4) == nil)):
		return nil, Note{Text: p.conflictIn(b)}
	case !p.canRunInStep(l):
		return nil, Note{Text: "its iterations differ in how long their inner loops run, pick between slices, or hold vectors already"}
	case folding == rewrite.NeedsLeave:
		return nil, Note{Text: keepsOrder, FloatOrder: true}
	case folding == rewrite.Regrouped && !p.Regroup:
		return nil, Note{}
	}
	l.Body = p.promote(nest.Inside(b.outer, l), l.Body)
	if b.independent && l.IsInnermost() {
		l.Body = p.StoresLast(nest.Inside(b.outer, l), l.Body)
	}
	if !p.vectorize(l) {
		return nil, Note{Text: "it has too few iterations"}
	}
	l.Copies, l.Ordered = p.copies(l), !b.independent
	if l.Ordered && p.Depend.Backward(b.sites, l, 4) {
		return p.ifFarApart(b, l), Note{}
	}
	for l.Ordered && p.Depend.Backward(b.sites, l, l.Width()) {
		if l.Copies > 1 {
			l.Copies /= 2
		} else {
			l.Lanes /= 2
		}
	}
	if slices.Contains(b.free, b.loops[0]) {
		l.Work = p.marked
	}
	p.unrollInner(l, 1)
	p.prefetchScatter(b.outer, l)
	p.stream(l)
	text := "vectorized: " + describe(l)
	if len(l.Reductions) > 0 {
		text += ", with a partial result in each lane"
	}
	return p.priced(b.outer, Outcome{Notes: vectorNotes(l, text), Vectors: true, Tiles: !l.IsInnermost(), Regroups: folding == rewrite.Regrouped}, l), Note{}
}

// ifFarApart runs the vector loop l when its loads and stores turn out to be far
// enough from each other, and otherwise the band's loop as it is.
func (p *planner) ifFarApart(b *band, l *nest.Loop) *choice {
	l.Copies = min(l.Copies, 2)
	safe := p.Depend.Safe(b.sites, l, l.Width())
	if safe == nil {
		return nil
	}
	c := p.priced(b.outer, Outcome{Vectors: true, Notes: vectorNotes(l, "vectorized when its accesses are far enough apart: "+describe(l))}, l)
	c.build = func() []nest.Stmt { return nest.Branch(safe, []nest.Stmt{l}, []nest.Stmt{b.loops[0]}) }
	return c
}

// vectorNotes returns the text for a vector loop, and a note for each loop inside it.
func vectorNotes(l *nest.Loop, text string) []Note {
	notes := []Note{{Source: l.Counter.Source, Text: text, Vector: true}}
	for inner := range nest.All[*nest.Loop](l.Body) {
		notes = append(notes, Note{Source: inner.Counter.Source, Text: "runs in order for all lanes at once", Vector: true})
	}
	return notes
}

func describe(l *nest.Loop) string {
	if l.Ahead != nil {
		return fmt.Sprintf("%d lanes, and each vector works out the next one's quotients", l.Lanes)
	}
	if l.Copies > 1 {
		return fmt.Sprintf("%d vectors of %d lanes", l.Copies, l.Lanes)
	}
	return fmt.Sprintf("%d lanes", l.Lanes)
}

// canRunInStep reports whether the emitter can run iterations of l together.
func (p *planner) canRunInStep(l *nest.Loop) bool {
	varying, ok := p.Varying(l), true
	for inner := range nest.All[*nest.Loop](l.Body) {
		for _, bound := range inner.Bounds() {
			step, regular := p.Stride(bound, l.Counter, varying)
			ok = ok && regular && step.IsInvariant() && (len(step) == 0 || len(inner.Reductions) == 0 && inner.While == nil)
		}
	}
	p.Visit(l.Body, func(e *nest.Expr) bool {
		ok = ok && !(e.Type.IsPointer() && e.Uses.Meets(varying)) && !e.Type.IsVector()
		return ok
	})
	for _, s := range p.Sites(nil, l) {
		p.Hidden(func(e *nest.Expr) { ok = ok && !e.Uses.Meets(varying) }, s.Access.Row)
	}
	return ok
}

// vectorize picks l's lanes and how its last iterations run. It reports false if
// there are too few iterations.
func (p *planner) vectorize(l *nest.Loop) bool {
	varying := p.Varying(l)
	// Only the innermost loops' types count; the work around them may span registers.
	busy := nest.Writes(l)
	if !l.IsInnermost() {
		busy = nil
		for inner := range nest.All[*nest.Loop](l.Body) {
			if inner.IsInnermost() {
				busy = busy.Union(nest.Writes(inner))
			}
		}
	}
	size, widest := 1, 1
	l.Adjacent = true
	masks := p.CPU.Has(target.MaskedMemory) || p.CPU.Has(target.MaskedWords)
	affordable := p.maskableApart(l)
	note := func(a *nest.Access) {
		s := p.spacing(a, l, varying)
		l.Adjacent = l.Adjacent && s <= adjacent
		if s != fixed && a.Uses.Meets(busy) {
			size = max(size, int(a.Size()))
			if step, _ := a.Offset.Coef(l.Counter.Atom).Const(); s == interleaved && (step == 2 || step == 4) {
				size = max(size, int(step)) // a short record is loaded as one lane
			}
		}
		hasMask := s == fixed || s != interleaved && s != strided && (a.Size() >= 4 || p.CPU.Has(target.MaskedMemory))
		masks = masks && (hasMask || affordable(a))
	}
	var visit func(*nest.Expr)
	visit = p.Visitor(func(e *nest.Expr) bool {
		if e.Kind == nest.KindLoad {
			if t, shuffles := p.table(e.Access, varying); shuffles > 0 {
				size = max(size, e.Type.Size())
				visit(t.Index)
				return false
			}
			note(e.Access)
		}
		if e.Uses.Meets(varying) && e.Uses.Meets(busy) {
			if widest = max(widest, e.Type.Size()); e.Type.IsFloat() && e.Kind == nest.KindOp {
				size = max(size, e.Type.Size(), ir.Float.Size())
			} else if e.Is(ir.OpMul) && slices.ContainsFunc(e.Args, func(x *nest.Expr) bool { return x.Kind == nest.KindLoad || x.Kind == nest.KindRead }) {
				size = max(size, min(e.Type.Size(), 4)) // a product with a whole word will not narrow
			}
		}
		return e.Uses.Meets(varying)
	})
	for s := range nest.Walk(l.Body) {
		p.Exprs(s, visit)
		if store, ok := s.(*nest.Store); ok {
			note(store.Access)
			masks = masks && p.spacing(store.Access, l, varying) != fixed && p.spacing(store.Access, l, varying) != scattered
		} else if inner, ok := s.(*nest.Loop); ok {
			for _, v := range inner.Carried() {
				if !p.sumsBytesInPairs(inner, v) {
					size = max(size, min(v.Type.Size(), 4))
				}
			}
		}
	}
	// Integers that Go computes as int mostly narrow later, so they may span registers.
	l.Lanes, l.MaskTail = p.CPU.VectorBytes/max(size, widest/2), masks
	if count, _ := l.MaxTrips(); count >= 0 && count < int64(l.Lanes) {
		if l.Lanes = 1 << bits.Len64(uint64(max(count, 1)-1)); !masks && int64(l.Lanes) > count {
			l.Lanes /= 2
		}
		if count == 1 && p.grouping && masks && !l.IsInnermost() {
			l.Lanes = 2 // only vectors have dot instructions
		}
	}
	return l.Lanes > 1
}

// sumsBytesInPairs reports whether l only adds bytes to v, in a way that will not widen them.
func (p *planner) sumsBytesInPairs(l *nest.Loop, v *nest.Var) bool {
	var isSum func(*nest.Expr) bool
	isSum = func(e *nest.Expr) bool {
		return e == p.Read(v) || e.Is(ir.OpZExt) && e.Args[0].Type == ir.I8 || e.Is(ir.OpAdd) && isSum(e.Args[0]) && isSum(e.Args[1])
	}
	for s := range nest.All[*nest.Assign](l.Body) {
		if s.Var == v && !isSum(s.Value) {
			return false
		}
	}
	return v.Type == ir.I16 && p.CPU.ISA != target.NEON
}

// maskableApart returns a test of whether an access that has no masked instruction can
// afford a masked last vector of l. With a constant count the idle lanes are simply left out. Any
// other mask works lane by lane, which is still better than running inner loops that way.
func (p *planner) maskableApart(l *nest.Loop) func(*nest.Access) bool {
	_, exact := l.MaxTrips()
	var inner []nest.Site
	for loop := range nest.All[*nest.Loop](l.Body) {
		inner = append(inner, p.Sites(nil, loop)...)
	}
	return func(a *nest.Access) bool {
		return !l.IsInnermost() && (exact || !slices.ContainsFunc(inner, func(s nest.Site) bool { return s.Access == a }))
	}
}

// copies picks how many vectors of l run in step when no other loop is jammed with it.
func (p *planner) copies(l *nest.Loop) int {
	copies := 1
	switch size := p.size(l.Body); {
	case p.Compact && len(l.Reductions) == 0:
	case !l.IsInnermost():
		_, copies = p.shape(nil, l)
	case len(l.Reductions) > 0 && size <= 40:
		copies = max(p.CPU.Chains/2/len(l.Reductions), 2)
		copies = 1 << (bits.Len(uint(copies)) - 1)
	case size <= 8, size <= 30 && p.roundsToHalf(l):
		copies = 4
	case size <= 60, size <= 200 && p.CPU.VectorRegs >= 32 && len(p.awaitedQuotients(l)) > 0:
		copies = 2
	}
	if count, _ := l.MaxTrips(); count >= 0 {
		copies = min(copies, max((int(count)+l.Lanes-1)/l.Lanes, 1))
	}
	return copies
}

// awaitedQuotients returns l's divisions of floats that it has computed. Each is too
// long a wait for the core to see the next iteration past a long body.
func (p *planner) awaitedQuotients(l *nest.Loop) (found []*nest.Expr) {
	p.Visit(l.Body, func(e *nest.Expr) bool {
		if e.Is(ir.OpFDiv) && e.Size > 16 && !e.Costly {
			found = append(found, e)
			return false
		}
		return true
	})
	return found
}

// pipeline has each pass of a long, straight body work out the next one's quotients, if most of it waits for those.
func (p *planner) pipeline(l *nest.Loop) {
	const leastWaiting, mostCarried = 60, 4
	if !l.Repeatable || p.size(l.Body) < leastWaiting {
		return
	}
	flat := l.WithBody()
	for _, store := range p.OnlyStores(l) {
		if flat.Body = append(flat.Body, store); store.Value.Choices > 0 {
			return
		}
	}
	var ahead []*nest.Expr
	var early []nest.Stmt
	for _, quotient := range p.awaitedQuotients(flat) {
		for _, e := range []*nest.Expr{quotient, quotient.Args[1]} {
			if e.Kind == nest.KindOp && e.Uses.Has(l.Counter.Place) && !slices.Contains(ahead, e) {
				ahead, early = append(ahead, e), append(early, &nest.If{Cond: e})
			}
		}
	}
	if ahead != nil && len(ahead) <= mostCarried && p.size(flat.Body)-p.size(early) >= leastWaiting {
		l.Body, l.Ahead, l.Copies = flat.Body, ahead, 1
	}
}

// roundsToHalf reports whether l computes in half, where every operation may wait
// for two conversions.
func (p *planner) roundsToHalf(l *nest.Loop) (found bool) {
	p.Visit(l.Body, func(e *nest.Expr) bool {
		found = found || e.Kind == nest.KindOp && e.Type == ir.Half
		return !found
	})
	return found
}

// stream tunes an innermost vector loop for how its vectors meet cache lines.
func (p *planner) stream(l *nest.Loop) {
	if !l.IsInnermost() || l.Ordered || p.Compact {
		return
	}
	sites := p.Sites(nil, l)
	l.Repeatable = len(l.Carried()) == 0 && !slices.ContainsFunc(sites, func(load nest.Site) bool {
		return !load.Writes && slices.ContainsFunc(sites, func(s nest.Site) bool { return s.Writes && s.Access.Array.Peers.Has(load.Access.Array.Place) })
	})
	l.Slide = p.CPU.SlidesPay() && !slices.ContainsFunc(sites, func(s nest.Site) bool { return s.Access.Size() < 4 })
	if l.Slide && l.Copies == 2 && p.size(l.Body) <= 30 && slices.ContainsFunc(sites, func(s nest.Site) bool { return hasNeighbour(s.Access, sites) }) {
		l.Copies = 4
	}
	for _, s := range sites {
		// Where a sum starts must not depend on addresses.
		if step, _ := s.Access.Offset.Coef(l.Counter.Atom).Const(); s.Writes && len(s.Conds) == 0 && step == s.Access.Size() && p.IsPlain(s.Access.Offset) &&
			int(step)*l.Lanes == lineBytes && l.MaskTail && len(l.Reductions) == 0 && p.size(l.Body) <= 30 {
			l.Align = s.Access
		}
	}
	if a := p.loneStream(l, sites); a != nil {
		l.Align = a
	}
	p.pipeline(l)
}

// loneStream returns the one load of a long loop that only folds it, exactly, into
// variables. Such a loop waits for nothing else, so straddling cache lines halves its speed.
func (p *planner) loneStream(l *nest.Loop, sites []nest.Site) *nest.Access {
	rounds := func(r *nest.Reduction) bool { return r.Op == ir.OpFAdd || r.Op == ir.OpFMul }
	if trips, _ := l.MaxTrips(); trips >= 0 && trips < 1024 || len(sites) == 0 || len(l.Reductions) == 0 || len(l.Scans) > 0 ||
		!l.MaskTail || slices.ContainsFunc(l.Reductions, rounds) || p.size(l.Body) > 8 {
		return nil
	}
	a := sites[0].Access
	step, _ := a.Offset.Coef(l.Counter.Atom).Const()
	if step != a.Size() || int(step)*l.Lanes != p.CPU.VectorBytes || !p.IsPlain(a.Offset) ||
		slices.ContainsFunc(sites, func(s nest.Site) bool { return s.Writes || s.Access != a || len(s.Conds) > 0 }) {
		return nil
	}
	return a
}

func hasNeighbour(a *nest.Access, sites []nest.Site) bool {
	return slices.ContainsFunc(sites, func(other nest.Site) bool {
		d, ok := other.Access.Distance(a)
		return ok && d == a.Size()
	})
}
