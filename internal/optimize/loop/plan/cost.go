package plan

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/optimize/cost"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// This file and traffic.go are the cost model. It estimates the cycles of a scheduled tree by
// counting what the emitter would make, at the prices of package cost.

// Cycles of a loop's counter and branch, and of getting into a loop and out of it.
const passCycles, entryCycles = 0.5, 4.0

// operation describes that many lanes of e.
func operation(e *nest.Expr, lanes int) cost.Op {
	o := cost.Op{Op: e.Op, Elem: e.Type.Scalar(), Lanes: lanes}
	if e.Is(ir.OpFDiv) && e.Args[1].Kind == nest.KindOutside && e.Args[1].Value.IsConst() {
		if fraction, _ := math.Frexp(e.Args[1].Value.Float()); fraction == 0.5 {
			o.Op = ir.OpFMul // by a power of two
		}
	}
	if !cost.IsDivision(e.Op) || e.Args[1].Kind != nest.KindOutside {
		return o
	}
	if o.Divisor = cost.Invariant; e.Args[1].Value.IsConst() {
		o.Divisor = cost.Constant
	}
	return o
}

// size counts the operations of the statements.
func (p *planner) size(stmts []nest.Stmt) int {
	size := len(stmts)
	p.Visit(stmts, func(e *nest.Expr) bool {
		if e.Kind != nest.KindOutside && e.Kind != nest.KindRead {
			size += operation(e, 1).Size()
		}
		return true
	})
	return size
}

type model struct {
	*planner
	// loops lists those around the present statement, and axes those of them that run iterations in step.
	loops []*nest.Loop
	axes  []modelAxis
	// maskedBy holds what the tests of counters around the present loop depend on.
	maskedBy nest.Set
	// blocked says that the loops will be cut into cache blocks. Staged holds the operands
	// that may then be packed, which they are in any case if packed, and else only where that gains.
	blocked, packed bool
	staged          map[*nest.Expr]bool
}

type modelAxis struct {
	loop    *nest.Loop
	varying nest.Set
}

// A tally is the work of a piece of code, by what limits it.
type tally struct {
	arithmetic, memory float64
	traffic            float64 // lines from beyond the first cache
	loops              float64 // whole inner loops, which overlap with nothing
}

func (t *tally) add(times float64, u tally) {
	*t = tally{t.arithmetic + times*u.arithmetic, t.memory + times*u.memory, t.traffic + times*u.traffic, t.loops + times*u.loops}
}

// cycles lets the busier of the core's resources hide most of the other's work, and some traffic.
func (t tally) cycles() float64 {
	core := max(t.arithmetic, t.memory) + min(t.arithmetic, t.memory)/4
	return core + max(t.traffic-core/8, 0) + t.loops
}

// cycles prices statements that lie inside the outer loops.
func (p *planner) cycles(outer []*nest.Loop, stmts []nest.Stmt) float64 {
	return (&model{planner: p, loops: slices.Clip(outer)}).cycles(stmts)
}

func (m *model) cycles(stmts []nest.Stmt) float64 {
	each, _ := m.block(stmts, nil)
	return each.cycles()
}

// instances returns how many times something that depends on those places is
// emitted, and the vector axis if it varies along that.
func (m *model) instances(uses nest.Set) (count float64, vector *modelAxis) {
	count = 1
	for i, a := range m.axes {
		if uses.Meets(a.varying) {
			if count *= float64(max(a.loop.Copies, 1)); a.loop.Lanes > 1 {
				vector = &m.axes[i]
			}
		}
	}
	return count, vector
}

// varies reports whether e differs between iterations that run in step.
func (m *model) varies(e *nest.Expr) bool {
	copies, vector := m.instances(e.Uses)
	return copies > 1 || vector != nil
}

// A chance says how code is reached: in what share of the passes, and whether under a mask.
type chance struct {
	share  float64
	masked bool
	// maskedBy holds what the conditions around it depend on.
	maskedBy nest.Set
}

// reached returns how the body of l, which may be nil, is reached. Where a padded window's
// bounds differ between lanes or rows, it is too short to have a middle that they share.
func (m *model) reached(l *nest.Loop) chance {
	uses := m.maskedBy
	if l != nil && len(l.Lo) > 1 && len(l.Hi) > 1 && len(m.loops) >= leastLayerDepth {
		uses = uses.Union(m.Uses(l.Bounds()...))
	}
	copies, byLane := m.instances(uses)
	return chance{1, copies > 1 || byLane != nil, uses}
}

// A use is a load or a store in a pass.
type use struct {
	*nest.Access
	chance
	isStore bool
}

// A passTally counts the body of a loop l, or of none.
type passTally struct {
	*model
	l             *nest.Loop
	writes        nest.Set
	each, once    tally
	loads, stores []use
	at            chance
	count         func(*nest.Expr)
	branches      bool // some choice is a branch and no mask
}

// block returns the work of one pass of the statements, which are l's unless that
// is nil, and the work that l does only once.
func (m *model) block(stmts []nest.Stmt, l *nest.Loop) (each, once tally) {
	t := &passTally{model: m, l: l}
	if t.count = m.Visitor(t.expr); l != nil {
		t.writes = nest.Writes(l)
	}
	t.stmts(stmts, m.reached(l))
	for _, u := range t.loads {
		t.each.add(u.share, m.access(u, t.loads, l))
	}
	for _, u := range t.stores {
		mayRead := func(load use) bool {
			_, known := load.Distance(u.Access)
			return load.Array == u.Array && !known
		}
		if l != nil && l.Unroll > 1 && (t.branches || slices.ContainsFunc(t.loads, mayRead)) {
			// A store cannot wait for its neighbours across a branch, or a load that may need it.
			t.each.add(u.share, m.access(u, nil, nil))
		} else {
			t.each.add(u.share, m.access(u, t.stores, l))
		}
	}
	if l != nil && (m.staged == nil || !l.IsInnermost()) { // blocks keep their sums in the caches
		t.each.traffic += m.traffic(slices.Concat(t.loads, t.stores), l)
	}
	return t.each, t.once
}

func (t *passTally) stmts(stmts []nest.Stmt, at chance) {
	for _, s := range stmts {
		if inner, ok := s.(*nest.Loop); ok {
			around := t.maskedBy
			if inner.While == nil && at.maskedBy.Within(t.Counters()) {
				t.maskedBy = at.maskedBy
			}
			t.each.add(1, t.loop(inner))
			t.maskedBy = around
			continue
		}
		t.at = at
		t.Exprs(s, t.count)
		switch s := s.(type) {
		case *nest.Store:
			t.stores = append(t.stores, use{s.Access, at, true})
		case *nest.If:
			// Lanes run both arms. A branch runs one, but may be mispredicted.
			arms := chance{at.share, true, at.maskedBy.Union(s.Cond.Uses)}
			_, byLane := t.instances(s.Cond.Uses)
			if byLane == nil {
				arms = chance{at.share / 2, at.masked || t.varies(s.Cond), at.maskedBy}
			}
			byData := s.Cond.Kind != nest.KindRead && !s.Cond.Uses.Within(t.Counters())
			t.each.arithmetic += at.share * cost.Branch(t.CPU, byLane == nil && byData)
			before := t.each.loops
			t.stmts(s.Then, arms)
			then := t.each.loops - before
			if t.stmts(s.Else, arms); byLane == nil {
				t.each.loops -= min(then, t.each.loops-before-then) // of two versions, the slower counts
			}
		}
	}
}

func (t *passTally) expr(e *nest.Expr) bool {
	if e.Kind == nest.KindChoose {
		_, byLane := t.instances(e.Args[0].Uses)
		t.branches = t.branches || byLane == nil
		t.at.masked, t.at.maskedBy = t.at.masked || t.varies(e.Args[0]), t.at.maskedBy.Union(e.Args[0].Uses)
	}
	into := &t.each
	if t.l != nil && !e.Uses.Meets(t.writes) {
		into = &t.once
	}
	copies, vector := t.instances(e.Uses)
	switch {
	case t.staged[e]:
		if into.memory += copies * t.CPU.Load; vector != nil && t.packed {
			into.traffic += copies * float64(e.Type.Size()*vector.loop.Lanes) / lineBytes * t.CPU.L2Line
		}
		return false
	case e.Kind == nest.KindOutside || e.Kind == nest.KindRead:
	case e.Kind == nest.KindLoad && into == &t.each:
		t.loads = append(t.loads, use{e.Access, t.at, false})
	case e.Kind == nest.KindLoad:
		into.add(1, t.access(use{Access: e.Access}, nil, nil))
	case vector != nil:
		into.arithmetic += t.at.share * copies * operation(e, vector.loop.Lanes).Cycles(t.CPU) * t.pieces(e)
	default:
		into.arithmetic += t.at.share * copies * operation(e, 1).Cycles(t.CPU)
	}
	return true
}

// pieces returns how many instructions make a vector of e. Only AVX-512 multiplies whole
// 64-bit lanes; those of extended or small numbers are narrowed later.
func (m *model) pieces(e *nest.Expr) float64 {
	isNarrow := func(x *nest.Expr) bool {
		c, isConst := x.Int()
		return x.Is(ir.OpSExt) || x.Is(ir.OpZExt) || x.Kind == nest.KindIndex || isConst && c == int64(int32(c))
	}
	if e.Is(ir.OpMul) && e.Type == ir.I64 && m.CPU.ISA != target.AVX512 && !slices.ContainsFunc(e.Args, isNarrow) {
		return 7
	}
	return 1
}

// revisit returns the least that a run of l takes if the next run loads what this one stores,
// as each then waits for the one before.
func (m *model) revisit(l *nest.Loop) float64 {
	if len(m.loops) < 2 || !l.IsInnermost() {
		return 0
	}
	moving := nest.Set{}.With(m.loops[len(m.loops)-2].Counter.Place)
	for s := range nest.All[*nest.Store](l.Body) {
		if s.Value.Uses.Has(s.Access.Array.Place) && !s.Access.Uses.Meets(moving) && !m.Uses(l.Bounds()...).Meets(moving) {
			return 2*m.CPU.LoadLatency + m.CPU.FloatLatency
		}
	}
	return 0
}

func (m *model) loop(l *nest.Loop) tally {
	passes, extra := l.Trips(), 0.0
	m.loops = append(m.loops, l)
	defer func(axes int) { m.loops, m.axes = m.loops[:len(m.loops)-1], m.axes[:axes] }(len(m.axes))
	if l.Width() > 1 {
		lanes := float64(max(l.Lanes, 1))
		vectors := math.Ceil(passes / lanes)
		if !l.MaskTail && l.Lanes > 1 {
			// What is left over runs as scalars, each a good part of a pass.
			vectors = math.Floor(passes/lanes) + math.Mod(passes, min(lanes, 4))/2 + math.Floor(math.Mod(passes, lanes)/4)/2
		}
		if l.Counter.Ragged && l.Lanes > 1 {
			vectors += 0.5 // such counts are seldom whole vectors
		}
		if passes = vectors / float64(max(l.Copies, 1)); !l.IsInnermost() {
			passes = max(passes, 1) // inner loops wait as long for part of a tile as for all
		}
		for _, red := range l.Reductions {
			copies, _ := m.instances(nest.Set{}.With(red.Var.Place))
			join := math.Log2(lanes)*(m.CPU.Shuffle+m.CPU.Op) + float64(l.Copies)*m.CPU.Op
			extra += 8 + copies*float64(1+3*len(red.Followers))*join
		}
		m.axes = append(m.axes, modelAxis{l, m.Varying(l)})
	}
	if _, vector := m.instances(nest.Writes(l)); l.While != nil && vector != nil {
		passes *= 1 + math.Log2(float64(vector.loop.Lanes))/4 // all lanes wait for the last to stop
	}
	each, once := m.block(l.Body, l)
	each.arithmetic += m.scanCycles(l)
	pass := each.cycles() + passCycles
	if l.IsInnermost() {
		pass = max(pass, m.latency(l))
		if lanes := m.sharedLanes(l.Body); lanes > 1 && len(m.axes) == 0 {
			pass *= 1/float64(lanes) + shuffleShare
		}
	}
	extra += m.fringes(l)
	if passes > 1 {
		extra += entryCycles
	}
	once.loops += max(passes*pass+extra, m.revisit(l))
	return once
}

// shuffleShare is what such statements spend on moving lanes, as a share of their scalar cost.
const shuffleShare = 0.06

// latency returns how long one pass of an innermost loop must wait for the last. What
// only uses a recurrence's values adds nothing to that.
func (m *model) latency(l *nest.Loop) (longest float64) {
	if l.Ordered && l.Lanes <= 1 {
		return m.chain(l, nest.Writes(l.Body...), nil)
	}
	for _, v := range l.Carried() {
		longest = max(longest, m.chain(l, nest.Set{}.With(v.Place), v))
	}
	return longest
}

// chain returns the longest way in l's body from the carried places to an assignment
// of the variable, or to anything if that is nil.
func (m *model) chain(l *nest.Loop, carried nest.Set, to *nest.Var) float64 {
	ready := map[*nest.Expr]float64{}
	var depth func(*nest.Expr) float64
	depth = func(e *nest.Expr) float64 {
		d, ok := ready[e]
		if !ok && e.Uses.Meets(carried) && e.Kind != nest.KindRead {
			for _, arg := range e.Args {
				d = max(d, depth(arg))
			}
			if e.Kind == nest.KindLoad {
				d += m.CPU.LoadLatency
			} else {
				d += operation(e, 1).Latency(m.CPU)
			}
			ready[e] = d
		}
		return d
	}
	longest := 0.0
	for s := range nest.Walk(l.Body) {
		if assign, ok := s.(*nest.Assign); to == nil || ok && assign.Var == to {
			m.Exprs(s, func(e *nest.Expr) { longest = max(longest, depth(e)) })
		}
		// A variable that a strip keeps in memory goes on being part of the chain.
		if store, ok := s.(*nest.Store); ok && store.Access.Array.Base == nil && store.Value.Kind == nest.KindRead && store.Value.Uses.Meets(carried) {
			carried, ready[m.Load(store.Access)] = carried.With(store.Access.Array.Place), 0
		}
	}
	return longest
}

// tilePass prices one pass of a micro-kernel, for the search among its shapes. It counts in
// turns of a unit, of which a core has about two a cycle for arithmetic and two for loads.
func (p *planner) tilePass(operations, loads float64) float64 {
	return max(operations, loads, float64(p.CPU.Chains)) + 1
}
