package plan

import (
	"math"
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/emit"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// Rough costs in cycles, for a current out-of-order core.
const (
	cheapOp     = 0.4
	loadCycles  = 0.5
	storeCycles = 1.0
	// farCycles is added for an access that meets a new cache line in every iteration.
	farCycles   = 2.0
	passCycles  = 0.5
	entryCycles = 4.0
	lineBytes   = 64
)

// weight is how long an operation occupies the core.
func weight(e *nest.Expr) float64 {
	switch e.Op {
	case ir.OpFDiv, ir.OpSqrt:
		return float64(e.Type.Size())
	case ir.OpExp, ir.OpExp2, ir.OpLog, ir.OpLog2, ir.OpSin, ir.OpCos, ir.OpTanh, ir.OpErf, ir.OpPow, ir.OpFRem:
		return 12
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		return 4
	case ir.OpBitcast:
		return 0
	}
	return cheapOp
}

// dividesByLane reports whether a vector of e is taken to cost a scalar division for each lane.
func dividesByLane(e *nest.Expr) bool {
	if !e.Op.MayTrap() {
		return false
	}
	_, isConst := e.Args[1].Int()
	return e.Args[1].Kind != nest.KindOutside || !isConst && e.Type == ir.I64
}

// delay is how long an operation takes to give its result.
func delay(e *nest.Expr) float64 {
	switch {
	case e.Kind == nest.KindLoad:
		return 5
	case weight(e) > 1:
		return 3 * weight(e)
	case e.Type.IsFloat():
		return 3.5
	}
	return 1
}

// A model estimates the cycles of a scheduled tree by counting what the emitter would make.
type model struct {
	*planner
	axes []modelAxis
	// staged holds the operands that will be loaded from a copy in the best layout.
	staged map[*nest.Expr]bool
}

type modelAxis struct {
	loop    *nest.Loop
	varying nest.Set
}

// A tally is the work of a piece of code, by what limits it.
type tally struct {
	arithmetic, memory float64
	loops              float64 // whole inner loops, which overlap with nothing
}

func (t *tally) add(u tally) {
	t.arithmetic, t.memory, t.loops = t.arithmetic+u.arithmetic, t.memory+u.memory, t.loops+u.loops
}

func (t tally) cycles() float64 {
	return max(t.arithmetic, t.memory) + min(t.arithmetic, t.memory)/4 + t.loops
}

func (p *planner) cycles(stmts []nest.Stmt, staged map[*nest.Expr]bool) float64 {
	m := model{planner: p, staged: staged}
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

// block returns the work of one pass of the statements, which are l's unless that
// is nil, and the work that l does only once.
func (m *model) block(stmts []nest.Stmt, l *nest.Loop) (each, once tally) {
	var writes nest.Set
	if l != nil {
		writes = nest.Writes(l)
	}
	var accesses []*nest.Access
	var straight []nest.Stmt
	var gather func([]nest.Stmt)
	gather = func(stmts []nest.Stmt) {
		for _, s := range stmts {
			if inner, ok := s.(*nest.Loop); ok {
				each.add(m.loop(inner))
				continue
			}
			straight = append(straight, s)
			if branch, ok := s.(*nest.If); ok {
				each.arithmetic += 1
				gather(branch.Then)
				gather(branch.Else)
			}
		}
	}
	gather(stmts)
	branches := false
	count := m.Visitor(func(e *nest.Expr) bool {
		if e.Kind == nest.KindChoose {
			_, byLane := m.instances(e.Args[0].Uses)
			branches = branches || byLane == nil
		}
		t := &each
		if l != nil && !e.Uses.Meets(writes) {
			t = &once
		}
		copies, vector := m.instances(e.Uses)
		switch {
		case m.staged[e]:
			t.memory += copies * loadCycles
			return false
		case e.Kind == nest.KindOutside || e.Kind == nest.KindRead:
		case e.Kind == nest.KindLoad && t == &each:
			accesses = append(accesses, e.Access)
		case e.Kind == nest.KindLoad:
			t.add(m.access(e.Access, nil, nil, false))
		case vector != nil && dividesByLane(e):
			t.arithmetic += copies * float64(vector.loop.Lanes) * (weight(e) + 1)
		case vector != nil:
			t.arithmetic += copies * weight(e) * float64(m.registers(e.Type, vector.loop.Lanes))
		default:
			t.arithmetic += copies * weight(e)
		}
		return true
	})
	var stores []*nest.Access
	for _, s := range straight {
		m.Exprs(s, count)
		if store, ok := s.(*nest.Store); ok {
			stores = append(stores, store.Access)
		}
	}
	for _, a := range accesses {
		each.add(m.access(a, accesses, l, false))
	}
	for _, a := range stores {
		mayRead := func(load *nest.Access) bool {
			_, known := load.Distance(a)
			return load.Array == a.Array && !known
		}
		if l != nil && l.Unroll > 1 && (branches || slices.ContainsFunc(accesses, mayRead)) {
			// A store cannot wait for its neighbours across a branch, or a load that may need it.
			each.add(m.access(a, nil, nil, true))
		} else {
			each.add(m.access(a, stores, l, true))
		}
	}
	return each, once
}

// registers returns how many registers that many lanes of t fill.
func (p *planner) registers(t *ir.Type, lanes int) int {
	return max(t.Size()*lanes/p.CPU.VectorBytes, 1)
}

// A spacing is how an access moves from lane to lane.
type spacing uint8

const (
	fixed spacing = iota
	adjacent
	interleaved // by a few elements
	strided
	scattered
)

// spacing classifies a along l, with whose iterations the varying places change.
func (p *planner) spacing(a *nest.Access, l *nest.Loop, varying nest.Set) spacing {
	step, regular := p.Stride(a.Offset, l.Counter, varying)
	bytes, isConst := step.Const()
	switch {
	case !regular:
		return scattered
	case a.Row.Has(l.Counter.Atom) || !isConst:
		return strided
	case bytes == 0:
		return fixed
	case bytes == a.Size() || bytes == -a.Size():
		return adjacent
	case bytes > 0 && bytes%a.Size() == 0 && bytes <= emit.MaxInterleave*a.Size():
		return interleaved
	}
	return strided
}

// access returns the work of all instances of a, which stands among the others in
// the body of l.
func (m *model) access(a *nest.Access, others []*nest.Access, l *nest.Loop, isStore bool) (t tally) {
	copies, vector := m.instances(a.Uses)
	one := loadCycles
	if isStore {
		one = storeCycles
	}
	if l != nil && m.isFar(a, l) {
		t.memory += copies * farCycles
	}
	if vector == nil {
		t.memory += copies * one
		return t
	}
	lanes := float64(vector.loop.Lanes)
	together := 0.0
	for _, other := range others {
		if d, ok := other.Distance(a); ok && max(d, -d) < int64(len(others))*a.Size() {
			together++
		}
	}
	if l != nil && l.Unroll > 1 && m.spacing(a, l, nil) <= interleaved {
		together *= float64(l.Unroll)
	}
	together = min(max(together, 1), lanes)
	switch m.spacing(a, vector.loop, vector.varying) {
	case adjacent:
		t.memory += copies * one * 1.2 * float64(m.registers(a.Type, vector.loop.Lanes))
	case interleaved:
		step, _ := a.Offset.Coef(vector.loop.Counter.Atom).Const()
		period := float64(step / a.Size())
		if isStore && together < period && !m.CPU.Has(target.MaskedMemory) {
			t.memory += copies * lanes * (one + cheapOp)
			break
		}
		t.memory += copies * one * period / min(together, period)
		t.arithmetic += copies * cheapOp * (period - 1)
	case strided:
		if isStore {
			one *= 3 // each lane's line must be fetched, and is filled in parts
		}
		t.memory += copies * (one + 0.2) * lanes / together
		t.arithmetic += copies * cheapOp * (lanes/together - 1 + math.Log2(together))
	default:
		if m.isPermuted(a, vector.loop) {
			t.memory, t.arithmetic = t.memory+copies*one, copies*cheapOp
		} else if a.Size() < 4 { // no instruction gathers these, so each index leaves its vector
			t.memory += copies * lanes * (one + 4*cheapOp)
		} else {
			t.memory += copies * lanes * (one + 2*cheapOp)
		}
	}
	return t
}

// isFar reports whether each iteration of l takes a to another cache line.
func (p *planner) isFar(a *nest.Access, l *nest.Loop) bool {
	step, regular := p.Stride(a.Offset, l.Counter, nil)
	bytes, isConst := step.Const()
	// What a short loop touches stays in the cache for its next run.
	return regular && l.Lanes <= 1 && l.Trips() > 16 && (a.Row.Has(l.Counter.Atom) || !isConst || max(bytes, -bytes) > 4*lineBytes)
}

func (m *model) loop(l *nest.Loop) tally {
	passes, extra := l.Trips(), 0.0
	if l.Width() > 1 {
		lanes := float64(max(l.Lanes, 1))
		vectors := math.Ceil(passes / lanes)
		if !l.MaskTail && l.Lanes > 1 {
			// What is left over runs as scalars, each a good part of a pass.
			vectors = math.Floor(passes/lanes) + math.Mod(passes, min(lanes, 4))/2 + math.Floor(math.Mod(passes, lanes)/4)/2
		}
		if passes = vectors / float64(max(l.Copies, 1)); !l.IsInnermost() {
			passes = max(passes, 1) // inner loops wait as long for part of a tile as for all
		}
		for _, red := range l.Reductions {
			copies, _ := m.instances(nest.Set{}.With(red.Var.Place))
			extra += 8 + copies*float64((1+3*len(red.Followers))*(bits.Len(uint(l.Lanes))+l.Copies))
		}
		m.axes = append(m.axes, modelAxis{l, m.Varying(l)})
		defer func() { m.axes = m.axes[:len(m.axes)-1] }()
	}
	each, once := m.block(l.Body, l)
	pass := each.cycles() + passCycles
	if l.IsInnermost() {
		pass = max(pass, m.latency(l))
	}
	if passes > 1 {
		extra += entryCycles
	}
	once.loops += passes*pass + extra
	return once
}

// latency returns how long one pass of an innermost loop must wait for the last.
func (m *model) latency(l *nest.Loop) float64 {
	var carried nest.Set
	for _, v := range l.Carried() {
		carried = carried.With(v.Place)
	}
	if l.Ordered && l.Lanes <= 1 {
		carried = nest.Writes(l.Body...)
	}
	ready := map[*nest.Expr]float64{}
	var depth func(*nest.Expr) float64
	depth = func(e *nest.Expr) float64 {
		d, ok := ready[e]
		if !ok && e.Uses.Meets(carried) && e.Kind != nest.KindRead {
			for _, arg := range e.Args {
				d = max(d, depth(arg))
			}
			d += delay(e)
			ready[e] = d
		}
		return d
	}
	longest := 0.0
	for s := range nest.Walk(l.Body) {
		m.Exprs(s, func(e *nest.Expr) { longest = max(longest, depth(e)) })
	}
	return longest
}

// constant returns n as a polynomial.
func constant(n int) poly.Poly { return poly.Const(int64(n)) }
