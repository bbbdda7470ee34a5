package wavefront

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

const (
	// chunkSteps is how many steps are done between transposing their operands in and their results out.
	chunkSteps = 16
	// vectorsPerStep is how many vectors it takes to hide the wait for the step before.
	vectorsPerStep = 4
	maxBandRows    = 32
	lineBytes      = 64
)

// Bands is the loop over the bands of a wavefront.
type Bands struct {
	Stmts []nest.Stmt
	// Rest is the loop over the rows that they leave, which are all if the rows are too short.
	Rest *nest.Loop
	// Rows is the loops over columns that run in step, and Lanes how many of them share a vector.
	Rows, Lanes int
	// Middle is a band's vector loop, which is taken to have Steps of them, and Height its rows.
	// Columns is the source's loop along a row.
	Middle, Columns *nest.Loop
	Steps           float64
	Height          int64
	// Narrow says that 64-bit integers are computed in 32 bits while they are small enough.
	Narrow bool
}

// A builder makes the bands. A lane has copies rows in a row, so a vector gets the row
// above from the vector before it, and only the first needs a shuffle.
type builder struct {
	*Wavefront
	lanes  int
	copies int64
	narrow bool
	moving nest.Set

	band, lane, copy, chunk, within *nest.Counter
	// step counts the steps of a band, and start is its first row's column at the first of them.
	step, start poly.Poly
	// steps is how many a band has.
	steps poly.Poly

	lines  []*line
	lineOf map[lineKey]*line
	values []*rowValue
	stages []*stage
	// invariants lists the values that all rows and steps share.
	invariants []*nest.Expr
	scratch    *nest.Array
	bytes      int64
}

// A rowValue is a value of each row that the left parts leave in scratch memory.
type rowValue struct {
	sweep *sweep
	expr  *nest.Expr
	// vectors holds it for each copy, if the steps use it. Those of a variable that changes go back to memory.
	vectors map[int64]*nest.Var
	changes bool
	offset  int64
}

// A stage holds a load or a store for all rows and a chunk of steps, a vector for each.
type stage struct {
	sweep   *sweep
	access  *nest.Access
	isStore bool
	offset  int64
}

// Build returns the bands for a CPU, or nil if the sweeps do something that vectors cannot.
func (w *Wavefront) Build(cpu *target.CPU) *Bands {
	b := &builder{Wavefront: w, lineOf: map[lineKey]*line{}, scratch: w.NewArray(nil), moving: nest.Writes(w.rows).Union(w.written())}
	var limit growth
	limit, b.narrow = w.growth()
	size := ir.I32.Size()
	for _, o := range w.outputs {
		size = max(size, b.laneType(o.Type).Size())
	}
	b.lanes = cpu.VectorBytes / size
	b.copies = int64(max(min(vectorsPerStep, maxBandRows/b.lanes)/len(w.sweeps), 1))
	for _, c := range []**nest.Counter{&b.band, &b.lane, &b.copy, &b.chunk, &b.within} {
		*c = w.NewCounter(nil)
	}
	b.step = b.chunk.Poly().Scale(chunkSteps).Add(b.within.Poly())
	var obstacle *nest.Obstacle
	defer nest.Catch(&obstacle)
	return b.build(limit)
}

// mostDelay bounds the delay of a line. The left parts are that much longer, so memory can fill the lines.
func (b *builder) mostDelay() (delay int64) {
	for _, s := range b.sweeps {
		delay = max(delay, 2*b.copies*b.skew+s.lag)
		for _, from := range s.sources {
			delay = max(delay, from.columns+from.rows*b.skew+s.lag-from.sweep.lag)
		}
	}
	return max(delay, margin)
}

// column returns where a sweep is at a step, in one of a lane's rows.
func (b *builder) column(s *sweep, lane, row, step poly.Poly) poly.Poly {
	return b.start.Add(step).Sub(lane.Scale(b.copies).Add(row).Scale(b.skew)).Plus(-s.lag)
}

func (b *builder) rowOf(lane, row poly.Poly) poly.Poly {
	return b.rows.Lo[0].Add(b.band.Poly().Scale(int64(b.lanes)).Add(lane).Scale(b.copies)).Add(row)
}

// A placer puts what a sweep does at one row and column.
type placer struct{ row, column *nest.Replacer }

func (b *builder) place(s *sweep, lane, row, step poly.Poly) placer {
	return placer{b.At(b.rows.Counter, b.rowOf(lane, row)), b.At(s.Counter, b.column(s, lane, row, step))}
}

func (p placer) Access(a *nest.Access) *nest.Access { return p.row.Access(p.column.Access(a)) }

func (b *builder) build(limit growth) *Bands {
	height := int64(b.lanes) * b.copies
	var ends []poly.Poly
	b.start = b.sweeps[0].Lo[0]
	for _, s := range b.sweeps {
		ahead, known := poly.Distance(s.Lo[0].Plus(s.lag), b.start)
		if !known {
			refuse()
		}
		b.start, ends = b.start.Plus(max(ahead, 0)), append(ends, b.Min(s.Hi...).Plus(s.lag))
	}
	delay := b.mostDelay()
	b.start = b.start.Plus((height-1)*b.skew + delay)
	room := b.Min(ends...).Sub(b.start).Plus(-margin)
	chunks := b.Div(b.Max(room, nil), poly.Const(chunkSteps))
	count := b.Pick(b.Holds(room.Plus(-max(chunkSteps, delay))), b.Div(b.Max(b.Min(b.rows.Spans()...), nil), poly.Const(height)), nil)
	b.steps = chunks.Scale(chunkSteps)

	var cells []nest.Stmt
	for row := range b.copies {
		for _, s := range b.sweeps {
			cells = append(cells, b.cell(s, row)...)
		}
	}
	steps := nest.Range(b.within, nil, poly.Const(chunkSteps), slices.Concat(b.feed(), cells, b.finish())...)
	steps.Unroll = int(min(2*b.copies*b.skew, 4))
	middle := nest.Range(b.chunk, nil, chunks, slices.Concat(b.transposes(false), []nest.Stmt{steps}, b.transposes(true))...)
	middle.Estimate = max(b.sweeps[0].Trips()-float64(height*b.skew), chunkSteps) / chunkSteps

	// Rows that are too large for narrow lanes take no steps, which leaves them to the right parts.
	taken := b.NewVar(ir.I64)
	right, sizes := b.rightParts(b.Opaque(b.Read(taken))), b.newSizes(limit)
	fill, load := b.fillLines(sizes)
	vectors := slices.Concat(load, b.moveValues(false), []nest.Stmt{middle}, b.moveValues(true), b.drainLines(), []nest.Stmt{&nest.Assign{Var: taken, Value: b.Index(b.steps)}})
	body := slices.Concat(sizes.start(), b.leftParts(sizes), fill, sizes.measureAbove(),
		[]nest.Stmt{&nest.Assign{Var: taken, Value: b.Const(ir.I64, 0)}}, nest.Branch(sizes.fit(), vectors, nil), right)
	bands := nest.Range(b.band, nil, count, body...)
	bands.Estimate = b.rows.Trips() / float64(height)
	bands.Locals = []nest.Local{{Array: b.scratch, Bytes: poly.Const(b.bytes)}}
	b.keepCarried(bands)

	rest := b.rows.WithBody(b.rows.Body...)
	rest.Lo, rest.Estimate = []poly.Poly{rest.Lo[0].Add(count.Scale(height))}, 1
	return &Bands{
		Stmts: append(slices.Clip(b.seeds), bands), Rest: rest, Rows: int(height) * len(b.sweeps), Lanes: b.lanes, Narrow: b.narrow,
		Middle: middle, Columns: b.sweeps[0].Loop, Steps: middle.Estimate * chunkSteps, Height: height,
	}
}

// keepCarried tells the new loops of the variables that pass through them.
func (b *builder) keepCarried(bands *nest.Loop) {
	for s := range nest.All[*nest.Assign](bands.Body) {
		if s.Var.Carried.Has(b.rows.Counter.Place) {
			s.Var.Carried = s.Var.Carried.With(b.band.Place).With(b.lane.Place).With(b.copy.Place)
		}
	}
}

// reserve returns the offset of some scratch memory with that many vectors of t.
func (b *builder) reserve(t *ir.Type, vectors int64) (offset int64) {
	if t.Bits < 8 || t.IsPointer() || t.IsVector() {
		refuse()
	}
	offset, b.bytes = b.bytes, b.bytes+(vectors*int64(b.lanes*t.Size())+lineBytes-1)&-lineBytes
	return offset
}

// slot returns a vector of t in scratch memory, or one of its lanes.
func (b *builder) slot(offset int64, t *ir.Type, vector, lane poly.Poly, whole bool) *nest.Access {
	at := vector.Scale(int64(b.lanes)).Add(lane).Scale(int64(t.Size())).Plus(offset)
	if whole {
		t = ir.Vector(t, b.lanes)
	}
	return b.Access(b.scratch, nil, at, t)
}

func (b *builder) valueOf(s *sweep, e *nest.Expr) *rowValue {
	at := slices.IndexFunc(b.values, func(v *rowValue) bool { return v.sweep == s && v.expr == e })
	if at < 0 {
		at, b.values = len(b.values), append(b.values, &rowValue{sweep: s, expr: e, vectors: map[int64]*nest.Var{}, offset: b.reserve(e.Type, b.copies)})
	}
	return b.values[at]
}

// perRow returns the variable that holds e for one of each lane's rows.
func (b *builder) perRow(s *sweep, e *nest.Expr, row int64, changes bool) *nest.Var {
	v := b.valueOf(s, e)
	if v.vectors[row] == nil {
		v.vectors[row], v.changes = b.NewVar(b.vectorOf(e.Type)), changes
	}
	return v.vectors[row]
}

// moveValues loads the rows' values, or stores those that have changed.
func (b *builder) moveValues(back bool) (stmts []nest.Stmt) {
	for _, v := range b.values {
		for row := range int64(len(v.vectors)) {
			slot := b.slot(v.offset, v.expr.Type, poly.Const(row), nil, true)
			if !back {
				stmts = append(stmts, &nest.Assign{Var: v.vectors[row], Value: b.toLane(b.Load(slot))})
			} else if v.changes {
				stmts = append(stmts, &nest.Store{Access: slot, Value: b.fromLane(b.Read(v.vectors[row]), slot.Type)})
			}
		}
	}
	return stmts
}

// short returns a loop of a few iterations.
func short(c *nest.Counter, count int64, body ...nest.Stmt) *nest.Loop {
	l := nest.Range(c, nil, poly.Const(count), body...)
	l.Short = true
	return l
}

// eachRow returns the statements for all rows of a band, in order.
func (b *builder) eachRow(stmts []nest.Stmt) []nest.Stmt {
	stmts = b.At(b.rows.Counter, b.rowOf(b.lane.Poly(), b.copy.Poly())).Stmts(stmts...)
	return []nest.Stmt{short(b.lane, int64(b.lanes), short(b.copy, b.copies, stmts...))}
}

// part returns a sweep's loop for the left or the right part of a row.
func (b *builder) part(s *sweep, lo, hi []poly.Poly) *nest.Loop {
	l := s.WithBody(s.Body...)
	l.Lo, l.Hi, l.Ordered, l.Estimate = lo, hi, true, float64(int64(b.lanes)*b.copies*b.skew)/2
	return l
}

func (b *builder) leftParts(sizes *sizes) []nest.Stmt {
	var stmts []nest.Stmt
	for _, s := range b.sweeps {
		left := b.part(s, s.Lo, []poly.Poly{b.column(s, b.lane.Poly(), b.copy.Poly(), nil)})
		left.Short = true
		stmts = append(append(stmts, s.early...), left)
		for _, v := range b.values {
			if v.sweep == s {
				stmts = append(stmts, &nest.Store{Access: b.slot(v.offset, v.expr.Type, b.copy.Poly(), b.lane.Poly(), false), Value: v.expr})
				if len(v.vectors) > 0 {
					stmts = append(stmts, sizes.measure(v.expr, v.changes || v.expr.Kind == nest.KindIndex)...)
				}
			}
		}
	}
	return b.eachRow(append(stmts, b.last...))
}

// rightParts takes up each row after that many steps, with the variables that it had.
func (b *builder) rightParts(steps poly.Poly) []nest.Stmt {
	var early, stmts []nest.Stmt
	for _, s := range b.sweeps {
		early = append(early, s.early...)
	}
	early = append(early, b.last...)
	for _, s := range b.sweeps {
		rest := append([]nest.Stmt{b.part(s, []poly.Poly{b.column(s, b.lane.Poly(), b.copy.Poly(), steps)}, s.Hi)}, s.late...)
		reads, own := b.Reads(rest...), b.NewReplacer()
		for assign := range nest.All[*nest.Assign](early) {
			if v := assign.Var; own.Vars[v] == nil && (reads.Has(v.Place) || nest.Writes(s.Loop).Has(v.Place)) {
				own.Rename(v)
				own.Vars[v].Carried = own.Vars[v].Carried.With(s.Counter.Place)
				saved := b.slot(b.valueOf(s, b.Read(v)).offset, v.Type, b.copy.Poly(), b.lane.Poly(), false)
				stmts = append(stmts, &nest.Assign{Var: own.Vars[v], Value: b.Load(saved)})
			}
		}
		stmts = append(stmts, own.Stmts(rest...)...)
	}
	rows := b.eachRow(stmts)
	rows[0].(*nest.Loop).Short = false
	return rows
}

// fillLines returns the statements that gather what the lines hold before the first step, and those that load it.
func (b *builder) fillLines(sizes *sizes) (gather, load []nest.Stmt) {
	for _, l := range b.lines {
		for delay := l.least + 1; delay <= l.longest(); delay++ {
			offset, value := b.reserve(l.t, 1), b.Load(l.element(b.lane.Poly(), poly.Const(-delay)))
			gather = append(append(gather, sizes.measure(value, true)...), &nest.Store{Access: b.slot(offset, l.t, nil, b.lane.Poly(), false), Value: value})
			load = append(load, &nest.Assign{Var: b.at(l, delay), Value: b.toLane(b.Load(b.slot(offset, l.t, nil, nil, true)))})
		}
	}
	return []nest.Stmt{short(b.lane, int64(b.lanes), gather...)}, load
}

// drainLines stores what each row has put in a reused buffer and the next row has not yet overwritten.
func (b *builder) drainLines() (stmts []nest.Stmt) {
	var scatter []nest.Stmt
	for _, o := range b.outputs {
		for row := int64(0); o.reused && row < b.copies; row++ {
			l := b.outputLine(o, row)
			for delay := int64(1); delay <= b.skew; delay++ {
				offset := b.reserve(l.t, 1)
				whole := b.slot(offset, l.t, nil, nil, true)
				stmts = append(stmts, &nest.Store{Access: whole, Value: b.fromLane(b.Read(b.at(l, delay)), whole.Type)})
				scatter = append(scatter, &nest.Store{Access: l.element(b.lane.Poly(), b.within.Poly().Plus(-delay)), Value: b.Load(b.slot(offset, l.t, nil, b.lane.Poly(), false))})
			}
		}
	}
	if scatter == nil {
		return nil
	}
	// A loop of one iteration keeps the count of steps out of the subscripts, whose groups go by their symbols.
	return append(stmts, nest.Range(b.within, b.steps, b.steps.Plus(1), short(b.lane, int64(b.lanes), scatter...)))
}

func (b *builder) staged(s *sweep, a *nest.Access, isStore bool) *stage {
	at := slices.IndexFunc(b.stages, func(st *stage) bool { return st.sweep == s && st.access == a && st.isStore == isStore })
	if at < 0 {
		at, b.stages = len(b.stages), append(b.stages, &stage{s, a, isStore, b.reserve(b.laneType(a.Type), b.copies*chunkSteps)})
	}
	return b.stages[at]
}

func (st *stage) slot(b *builder, row, step poly.Poly) *nest.Access {
	return b.slot(st.offset, b.laneType(st.access.Type), row.Scale(chunkSteps).Add(step), nil, true)
}

// transposes returns the loops that fill a chunk's stages, or that empty them.
func (b *builder) transposes(stores bool) (stmts []nest.Stmt) {
	for _, st := range b.stages {
		if st.isStore != stores {
			continue
		}
		t := st.access.Type
		element := b.place(st.sweep, b.lane.Poly(), b.copy.Poly(), b.step).Access(st.access)
		slot := b.slot(st.offset, b.laneType(t), b.copy.Poly().Scale(chunkSteps).Add(b.within.Poly()), b.lane.Poly(), false)
		move := &nest.Store{Access: slot, Value: b.Load(element)}
		if stores {
			move = &nest.Store{Access: element, Value: b.fromLane(b.Load(slot), t)}
		}
		steps := short(b.within, chunkSteps, move)
		if b.IsPlain(element.Offset) {
			steps.Unroll = min(b.lanes*b.laneType(t).Size()/t.Size(), chunkSteps)
		}
		lanes := short(b.lane, int64(b.lanes), steps)
		lanes.Lanes = b.lanes * b.laneType(t).Size() / t.Size()
		stmts = append(stmts, short(b.copy, b.copies, lanes))
	}
	return stmts
}
