package opt_test

import (
	"testing"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

// tile builds the register tile of a product whose operands are not packed: for each
// j, c[r*n+j] and c[r*n+j+4] are the sums over p of a[r*k+p] times the same of b's row p.
func tile(rows int) *ir.Module {
	m := ir.NewModule()
	f := m.NewFunc("tile", ir.Void, ir.Ptr, ir.Ptr, ir.Ptr, ir.I64, ir.I64)
	b := ir.NewBuilder(f.NewBlock("entry"))
	left, right, out, n, k := f.Params[0], f.Params[1], f.Params[2], f.Params[3], f.Params[4]
	number := func(n int) *ir.Value { return ir.ConstInt(ir.I64, int64(n)) }
	at := func(base, row, stride, column *ir.Value, offset int) *ir.Value {
		return b.GEP(ir.Float, base, b.Add(b.Mul(row, stride), b.Add(column, number(offset))))
	}
	vector := ir.Vector(ir.Float, 4)
	b.For(number(0), n, func(j *ir.Value) {
		zeros := make([]*ir.Value, 2*rows)
		for i := range zeros {
			zeros[i] = ir.Zero(vector)
		}
		sums := b.Loop(number(0), k, number(1), zeros, func(p *ir.Value, sums []*ir.Value) []*ir.Value {
			columns := []*ir.Value{b.Load(vector, at(right, p, n, j, 0)), b.Load(vector, at(right, p, n, j, 4))}
			for r := range rows {
				x := b.Splat(b.Load(ir.Float, at(left, number(r), k, p, 0)), 4)
				for v, column := range columns {
					sums[2*r+v] = b.FMA(x, column, sums[2*r+v])
				}
			}
			return sums
		})
		for i, sum := range sums {
			b.Store(sum, at(out, number(i/2), n, j, i%2*4))
		}
	})
	b.Ret()
	return m
}

func TestTilesKeepTheirAddressesInRegisters(t *testing.T) {
	for _, c := range []struct {
		isa                    target.ISA
		rows, registers, steps int
	}{
		{target.AVX512, 6, 10, 2},
		{target.AVX512, 14, 9, 5},
		{target.NEON, 8, 12, 2},
	} {
		m := tile(c.rows)
		f := m.Funcs[0]
		opt.Finish(f, target.Default(c.isa))
		irtest.Verify(t, m)
		sameResults(t, tile(c.rows), m)
		inner := cfg.New(f).Loops().All[1]
		registers, steps := map[*ir.Value]bool{}, 0
		for _, v := range inner.Header.Values {
			if v.Op == ir.OpPhi && !v.Type.IsVector() {
				registers[v] = true
				steps++
			}
			for _, arg := range v.Args {
				if v.Op != ir.OpPhi && arg.ID != 0 && !inner.Contains(arg.Block) {
					registers[arg] = true
				}
			}
			if v.Op == ir.OpMul || v.Op == ir.OpShl {
				t.Errorf("%v, %d rows: the loop still multiplies", c.isa, c.rows)
			}
		}
		if len(inner.Blocks) != 1 || len(registers) > c.registers || steps > c.steps {
			t.Errorf("%v, %d rows: got %d blocks, %d registers and %d steps, want 1, %d and %d:\n%v",
				c.isa, c.rows, len(inner.Blocks), len(registers), steps, c.registers, c.steps, f)
		}
	}
}

// A mask that turns out to be full makes a plain load, which must not leave a loop that stores there.
func TestUnmaskedLoadStaysInItsLoop(t *testing.T) {
	least := func() *ir.Module {
		m := ir.NewModule()
		f := m.NewFunc("least", ir.Void, ir.Ptr, ir.Ptr)
		b := ir.NewBuilder(f.NewBlock("entry"))
		vector, one := ir.Vector(ir.Float, 4), ir.ConstInt(ir.I64, 1)
		entry, loop, done := b.Block(), b.NewBlock("loop"), b.NewBlock("done")
		b.Br(loop)
		b.SetBlock(loop)
		i, all := b.Phi(ir.I64), ir.ConstInt(vector.WithScalar(ir.I1), 1)
		old, x := b.Emit(ir.OpMaskedLoad, vector, f.Params[0], all), b.Emit(ir.OpMaskedLoad, vector, b.GEP(vector, f.Params[1], i), all)
		b.Emit(ir.OpMaskedStore, ir.Void, x, f.Params[0], b.FCmp(ir.FOLT, x, old))
		next := b.Add(i, one)
		i.AddIncoming(one, entry)
		i.AddIncoming(next, loop)
		b.CondBr(b.ICmp(ir.SLT, next, ir.ConstInt(ir.I64, 9)), loop, done)
		b.SetBlock(done)
		b.Ret()
		return m
	}
	m := least()
	opt.Finish(m.Funcs[0], target.Default(target.AVX512))
	sameResults(t, least(), m)
}
