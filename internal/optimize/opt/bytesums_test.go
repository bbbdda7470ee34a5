package opt_test

import (
	"math/rand/v2"
	"testing"

	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

func TestPairByteSums(t *testing.T) {
	random, bytes, sums := rand.New(rand.NewPCG(2, 3)), ir.Vector(ir.I8, 32), ir.Vector(ir.I16, 32)
	for _, use := range []string{"the last sum", "the one before", "each sum"} {
		f := ir.NewModule().NewFunc("f", sums, sums, bytes, bytes)
		entry, body, done := f.NewBlock("entry"), f.NewBlock("body"), f.NewBlock("done")
		b := ir.NewBuilder(entry)
		b.Br(body)
		b.SetBlock(body)
		i, sum, x := b.Phi(ir.I64), b.Phi(sums), b.Phi(bytes)
		nextI, nextX := b.Add(i, ir.ConstInt(ir.I64, 1)), b.Add(x, f.Params[2])
		next := b.Add(b.Convert(ir.OpZExt, nextX, sums), b.Add(sum, b.Convert(ir.OpZExt, x, sums)))
		if use == "each sum" {
			nextX = b.Convert(ir.OpTrunc, next, bytes)
		}
		b.CondBr(b.ICmp(ir.SLT, nextI, ir.ConstInt(ir.I64, 300)), body, done)
		for phi, values := range map[*ir.Value][2]*ir.Value{i: {ir.Zero(ir.I64), nextI}, sum: {f.Params[0], next}, x: {f.Params[1], nextX}} {
			phi.AddIncoming(values[0], entry)
			phi.AddIncoming(values[1], body)
		}
		if b.SetBlock(done); use == "the one before" {
			next = sum
		}
		b.Ret(next)
		g := checkRewrite(t, random, f, 5, func(f *ir.Function) { opt.PairByteSums(f, target.Default(target.AVX2)) })
		if paired := g.Has(func(v *ir.Value) bool { return v.Op == ir.OpBitcast }); paired != (use != "each sum") {
			t.Errorf("with a use of %s, paired is %v", use, paired)
		}
	}
}
