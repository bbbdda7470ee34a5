package blockdot

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/base/stable"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// A record holds what one side has to do of a block, so that it is done once.
type record struct {
	fields []field
	bytes  int64
	// paired is how many of the first fields lie in pairs within each lane.
	paired int
}

type field struct {
	value *nest.Expr
	at    int64
}

// findRecords collects the largest parts of the steps that need one side only.
func (p *Product) findRecords() {
	var parts [both][]*nest.Expr
	p.Visit(p.steps, func(e *nest.Expr) bool {
		if !e.Risky || !e.Uses.Has(p.Blocks().Place) {
			return false
		}
		side := p.side(e)
		if side == both || e.Type.Bits < 8 || !e.Type.IsInt() && !e.Type.IsFloat() {
			return true
		}
		parts[side] = append(parts[side], e)
		return false
	})
	// Words that are copied as they are come first, in the order of their addresses.
	place := func(e *nest.Expr) int64 {
		if e.Kind == nest.KindLoad && e.Type == ir.I32 {
			if s, at := p.spans.find(e.Access); s != nil {
				return int64(slices.Index(p.spans, s))*2*maxSpan + at
			}
		}
		return unbounded
	}
	stable.Sort(parts[inputs], func(x, y *nest.Expr) int { return cmp.Compare(place(x), place(y)) })
	paired := p.putFactorsFirst(parts[weights])
	p.inputs, p.weights = newRecord(parts[inputs]), newRecord(parts[weights])
	p.weights.paired = paired &^ 1
}

// putFactorsFirst moves the factors of dot instructions to the front and counts them, on a CPU
// that multiplies two such words of a row at once.
func (p *Product) putFactorsFirst(parts []*nest.Expr) (count int) {
	if !p.cpu.HasDotSquares() {
		return 0
	}
	for s := range nest.All[*nest.Assign](p.steps) {
		if !s.Value.Is(ir.OpDot4) && !s.Value.Is(ir.OpDot4S) {
			continue
		}
		for _, factor := range s.Value.Args[1:] {
			if at := slices.Index(parts, factor); at >= count {
				parts[count], parts[at] = factor, parts[count]
				count++
			}
		}
	}
	return count
}

func newRecord(values []*nest.Expr) (r record) {
	for _, e := range values {
		r.fields = append(r.fields, field{e, r.bytes})
		r.bytes += int64(max(e.Type.Size(), wordBytes))
	}
	return r
}

// unpack returns the stores that fill an array with the records of the panel's weights, a lane
// for each row. Its replacer reads those, and the inputs that copied does.
func (p *panel) unpack(array *nest.Array, copied *nest.Replacer) (stores []nest.Stmt, unpacked *nest.Replacer) {
	unpacked = p.NewReplacer()
	for _, f := range p.inputs.fields {
		unpacked.Exprs[f.value] = copied.Exprs[f.value]
	}
	_, done := p.blocks()
	for i, f := range p.weights.fields {
		size, within := int64(f.value.Type.Size()), int64(0)
		if i < p.weights.paired {
			size, within = 2*wordBytes, f.at%(2*wordBytes)
		}
		lane := p.rowLoop.Counter.Poly().Sub(p.first).Scale(size).Plus(within)
		at := p.Access(array, nil, done.Scale(p.weights.bytes).Plus(f.at-within).Scale(p.width).Add(lane), f.value.Type)
		stores, unpacked.Exprs[f.value] = append(stores, &nest.Store{Access: at, Value: f.value}), p.Load(at)
	}
	return stores, unpacked
}

// copyInputs returns the stores that fill the record of a token's block, and a replacer that reads it.
func (c *chunk) copyInputs() (stores []nest.Stmt, copied *nest.Replacer) {
	blocks, done := c.blocks()
	array, offset := c.copies, c.tokenLoop.Counter.Poly().Sub(c.first).Mul(blocks).Add(done).Scale(c.inputs.bytes)
	copied = c.NewReplacer()
	for _, f := range c.inputs.fields {
		copied.Exprs[f.value] = c.Load(c.Access(array, nil, offset.Plus(f.at), f.value.Type))
	}
	for four := range slices.Chunk(c.inputs.fields, leastLanes) {
		// Where a factor can be any lane of a register, four of them take one load.
		if len(four) == leastLanes && c.cpu.Has(target.LaneOperand) && !slices.ContainsFunc(four, func(f field) bool { return f.value.Type != ir.I32 }) {
			words := c.Load(c.Access(array, nil, offset.Plus(four[0].at), ir.Vector(ir.I32, leastLanes)))
			for lane, f := range four {
				copied.Exprs[f.value] = c.lanesOf(words, lane, 1)
			}
		}
	}
	for fields := c.inputs.fields; len(fields) > 0; {
		var values []*nest.Expr
		for _, f := range fields[:min(len(fields), c.Lanes)] {
			values = append(values, f.value)
		}
		value, count := values[0], 1
		if run := neighbours(values); run >= wordBytes && value.Type == ir.I32 {
			count = 1 << (bits.Len(uint(run)) - 1)
			value = c.loadWords(value.Access, count)
		} else {
			value = c.withVectorSums(value)
		}
		stores = append(stores, &nest.Store{Access: c.Access(array, nil, offset.Plus(fields[0].at), value.Type), Value: value})
		fields = fields[count:]
	}
	return stores, copied
}

// neighbours returns how many of the first values load elements in a row.
func neighbours(values []*nest.Expr) int {
	for i, e := range values {
		if e.Kind != nest.KindLoad || e.Type != values[0].Type {
			return i
		}
		if d, ok := e.Access.Distance(values[0].Access); !ok || d != int64(i)*e.Access.Size() {
			return i
		}
	}
	return len(values)
}

func (r *regrouper) loadWords(first *nest.Access, count int) *nest.Expr {
	return r.Load(r.Derive(first, first.Row, first.Offset, ir.Vector(ir.I32, count)))
}

// sumBytes is how many bytes the least vector adds up.
const sumBytes = 16

// withVectorSums returns e with dot instructions for its sums of neighbouring signed bytes.
func (p *Product) withVectorSums(e *nest.Expr) *nest.Expr {
	replacer := p.NewReplacer()
	p.Visitor(func(e *nest.Expr) bool {
		if !e.Is(ir.OpAdd) || e.Type != ir.I32 || e.Size > 2*maxSteps {
			return true
		}
		var loads, rest []*nest.Expr
		for todo := []*nest.Expr{e}; len(todo) > 0; todo = todo[1:] {
			switch term := todo[0]; {
			case term.Is(ir.OpAdd):
				todo = append(todo, term.Args...)
			case term.Is(ir.OpSExt) && term.Args[0].Kind == nest.KindLoad && term.Args[0].Type == ir.I8:
				loads = append(loads, term.Args[0])
			default:
				rest = append(rest, term)
			}
		}
		if len(loads) >= sumBytes {
			replacer.Exprs[e] = p.total(append(rest, p.sumLoads(loads)...))
		}
		return len(loads) < sumBytes
	})(e)
	return replacer.Expr(e)
}

// sumLoads returns values whose total is that of the loaded bytes.
func (p *Product) sumLoads(loads []*nest.Expr) (values []*nest.Expr) {
	origin := loads[0].Access
	stable.Sort(loads, func(x, y *nest.Expr) int {
		a, _ := x.Access.Distance(origin)
		b, _ := y.Access.Distance(origin)
		return cmp.Compare(a, b)
	})
	t, op := ir.Vector(ir.I32, sumBytes/wordBytes), ir.OpDot4
	if p.cpu.Has(target.Dot4S) {
		op = ir.OpDot4S
	}
	none := p.Outside(ir.Zero(t))
	sums := none
	for len(loads) > 0 {
		if neighbours(loads) < sumBytes {
			values, loads = append(values, loads[0]), loads[1:]
			continue
		}
		sums = p.Op(op, t, sums, p.Outside(ir.ConstInt(t, 0x01010101)), p.loadWords(loads[0].Access, t.Len))
		loads = loads[sumBytes:]
	}
	for lane := 0; lane < t.Len && sums != none; lane++ {
		values = append(values, p.Op(ir.OpExtractElement, ir.I32, sums, p.constant(int64(lane))))
	}
	return values
}
