package machtest

import (
	"math/rand/v2"
	"slices"

	"github.com/quern/quern/ir"
)

// programs yields random programs that keep more values alive than there are
// registers, through branches, loops, cycles with several entries, and yields.
func (g *generator) programs() {
	for seed := range 48 {
		g.add(func(k *kit) *ir.Value {
			p := &program{kit: k, Rand: rand.New(rand.NewPCG(uint64(seed), 2))}
			p.declare(g.cpu.VectorBytes / 4)
			p.statements(3)
			p.storeAll()
			return nil
		}, "random program", seed)
	}
}

// A program is being built as if it assigned to variables.
type program struct {
	*kit
	*rand.Rand
	vars []*ir.Value // the present value of each
}

func (p *program) declare(lanes int) {
	words := ir.Vector(ir.I32, lanes)
	x, v := p.load(ir.Vector(ir.I64, 2)), p.load(words)
	seed := p.ExtractElement(x, index(0))
	for _, t := range []*ir.Type{ir.I64, ir.I32, ir.I8, ir.I1, ir.Double, words, ir.Vector(ir.Float, lanes), ir.Vector(ir.I1, lanes)} {
		for range 1 + p.IntN([]int{3, 8, 24}[p.IntN(3)]) {
			seed = p.Add(p.Mul(seed, index(0x5851f42d4c957f2d)), p.LShr(seed, index(29)))
			source := seed
			if t.IsVector() {
				source = p.Xor(v, p.Splat(p.convert(ir.OpTrunc, seed, ir.I32), lanes))
			}
			p.vars = append(p.vars, p.from(source, t))
		}
	}
}

// from converts integers to type t.
func (p *program) from(x *ir.Value, t *ir.Type) *ir.Value {
	if t.Scalar().IsFloat() {
		return p.convert(ir.OpSIToFP, p.convert(ir.OpTrunc, x, ir.I8), t.Scalar())
	}
	return p.convert(ir.OpTrunc, x, t.Scalar())
}

// integers converts x to i64, or to a vector of i32.
func (p *program) integers(x *ir.Value) *ir.Value {
	elem := ir.I64
	if x.Type.IsVector() {
		elem = ir.I32
	}
	switch {
	case x.Type.Scalar().IsFloat():
		return p.convert(ir.OpBitcast, x, elem)
	case p.IntN(2) == 0:
		return p.convert(ir.OpSExt, x, elem)
	}
	return p.convert(ir.OpZExt, x, elem)
}

func (p *program) anyVar() *ir.Value { return p.vars[p.IntN(len(p.vars))] }

// operand returns a variable of type t, or now and then a constant.
func (p *program) operand(t *ir.Type) *ir.Value {
	switch {
	case p.IntN(8) > 0:
	case t.Scalar().IsFloat():
		return ir.ConstFloat(t, float64(p.IntN(9)-4))
	default:
		return ir.ConstBits(t, p.Uint64()>>p.IntN(64))
	}
	for {
		if v := p.anyVar(); v.Type == t {
			return v
		}
	}
}

func (p *program) condition(t *ir.Type) *ir.Value {
	x := p.anyVar()
	switch {
	case x.Type.IsVector() != t.IsVector() || x.Type.Scalar() == ir.I1:
		return p.operand(t.WithScalar(ir.I1))
	case x.Type.Scalar().IsFloat():
		return p.FCmp(ir.FOEQ+ir.Predicate(p.IntN(14)), x, p.operand(x.Type))
	}
	return p.ICmp(ir.EQ+ir.Predicate(p.IntN(10)), x, p.operand(x.Type))
}

// cell returns the address of one of the words in the spare slot.
func (p *program) cell() *ir.Value {
	i := p.Add(p.And(p.operand(ir.I64), index(31)), index(p.IntN(8)))
	return p.GEP(ir.I64, p.at(spareOffset), i)
}

func (p *program) expression(t *ir.Type) *ir.Value {
	x, y := p.operand(t), p.operand(t)
	pick := func(ops ...ir.Op) *ir.Value { return p.Op(ops[p.IntN(len(ops))], x, y) }
	switch elem, kind := t.Scalar(), p.IntN(10); {
	case kind == 0:
		return x
	case kind == 1:
		return p.Select(p.condition(t), x, y)
	case kind == 2:
		if other := p.anyVar(); other.Type.IsVector() == t.IsVector() {
			return p.from(p.integers(other), t)
		}
		return y
	case elem == ir.I1:
		return p.Xor(pick(ir.OpAnd, ir.OpOr), p.condition(t))
	case elem.IsFloat(): // kept finite, as the bits of a NaN are open
		sum := p.FMA(x, y, p.operand(t))
		return p.Op(ir.OpMaximum, p.Op(ir.OpMinimum, sum, ir.ConstFloat(t, 99)), ir.ConstFloat(t, -99))
	case kind == 3 && !t.IsVector():
		y = p.Or(y, ir.ConstInt(t, 1))
		return pick(ir.OpSDiv, ir.OpURem, ir.OpSMulHigh)
	case kind == 4:
		y = p.Load(t, p.cell())
	case kind == 5:
		y = p.Shl(y, ir.ConstInt(t, int64(p.IntN(4))))
	}
	return p.Add(pick(ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpXor, ir.OpAnd, ir.OpUMax, ir.OpSMin, ir.OpLShr), p.operand(t))
}

func (p *program) statements(depth int) {
	for range 1 + p.IntN(12) {
		switch i, kind := p.IntN(len(p.vars)), p.IntN(24); {
		case kind == 0:
			p.Emit(ir.OpCountChecked, ir.Void)
		case kind == 1:
			at := p.cell()
			p.Store(p.Add(p.Load(ir.I64, at), p.operand(ir.I64)), at)
		case kind == 2:
			x := p.operand(ir.I64)
			p.Check(p.ICmp(ir.ULE, p.LShr(x, index(1)), x), ir.FaultIndex, x, p.operand(ir.I64))
		case kind == 3:
			p.rotate(p.vars[i].Type)
		case kind <= 5 && depth > 0:
			p.branch(depth - 1)
		case kind <= 8 && depth > 0:
			p.cycle(depth-1, []int{1, 1, 1, 3}[p.IntN(4)])
		default:
			p.vars[i] = p.expression(p.vars[i].Type)
		}
	}
}

// rotate passes each variable of type t on to the next, which makes cycles of moves.
func (p *program) rotate(t *ir.Type) {
	first := slices.IndexFunc(p.vars, func(v *ir.Value) bool { return v.Type == t })
	for i := first + 1; i < len(p.vars) && p.vars[i].Type == t; i++ {
		p.vars[first], p.vars[i] = p.vars[i], p.vars[first]
	}
}

func (p *program) branch(depth int) {
	before, from := p.vars, p.Block()
	arm := func() []*ir.Value {
		p.vars = slices.Clone(before)
		p.statements(depth)
		return p.vars
	}
	p.vars = p.If(p.condition(ir.I1), arm, arm)
	if p.IntN(4) == 0 {
		from.Terminator().With(ir.Unlikely)
	}
}

// cycle builds pieces of code that jump to each other a few times, carrying some
// of the variables. One piece makes a loop; more make a cycle with several entries.
func (p *program) cycle(depth, pieces int) {
	var carried []int
	for i, share := 0, p.IntN(4); i < len(p.vars); i++ {
		if p.IntN(3) < share {
			carried = append(carried, i)
		}
	}
	outside, exit := p.vars, p.NewBlock("exit")
	starts := []*ir.Block{exit}
	for range pieces {
		starts = append(starts, p.NewBlock("piece"))
	}
	for _, start := range starts {
		phis := ir.NewBuilder(start)
		for _, i := range carried {
			phis.Phi(outside[i].Type)
		}
		phis.Phi(ir.I64)
	}
	jump := func(cond, fuel *ir.Value, then, otherwise *ir.Block) {
		p.CondBr(cond, then, otherwise)
		for _, to := range slices.Compact([]*ir.Block{then, otherwise}) {
			for k, i := range carried {
				to.Values[k].AddIncoming(p.vars[i], p.Block())
			}
			to.Values[len(carried)].AddIncoming(fuel, p.Block())
		}
	}
	enter := func(b *ir.Block) (fuel *ir.Value) {
		p.SetBlock(b)
		p.vars = slices.Clone(outside)
		for k, i := range carried {
			p.vars[i] = b.Values[k]
		}
		return b.Values[len(carried)]
	}

	jump(p.condition(ir.I1), index(3), starts[1], starts[pieces])
	for k, start := range starts[1:] {
		fuel := p.Sub(enter(start), index(1))
		p.statements(depth)
		jump(p.ICmp(ir.SGT, fuel, index(0)), fuel, starts[1+(k+1)%pieces], exit)
	}
	enter(exit)
}

// storeAll stores a hash of the scalars and one of the vectors.
func (p *program) storeAll() {
	sums := map[*ir.Type]*ir.Value{}
	for _, v := range p.vars {
		x := p.integers(v)
		if sum := sums[x.Type]; sum != nil {
			x = p.Add(x, p.Mul(sum, ir.ConstInt(x.Type, 31)))
		}
		sums[x.Type] = x
	}
	p.Store(sums[ir.I64], p.at(resultOffset))
	p.Store(sums[p.inputs[1]], p.at(resultOffset+8))
}
