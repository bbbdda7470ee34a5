package opt_test

import (
	"fmt"
	"testing"

	"github.com/quern/quern/internal/front/bind"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// shapes are the ways in which a function can be large. Each adds n parts.
var shapes = []struct {
	name  string
	write func(w *writer, n int)
}{
	{"statements", func(w *writer, n int) {
		for range n {
			w.statement(0)
			w.record(w.value(ir.I64))
		}
	}},
	{"diamonds", func(w *writer, n int) {
		for i := range n {
			x := w.Load(ir.I64, w.variables[0])
			w.When(w.ICmp(ir.ULT, x, w.value(ir.I64)), func() { w.Store(w.Mul(x, ir.ConstInt(ir.I64, int64(i))), w.variables[0]) })
		}
	}},
	{"loops", func(w *writer, n int) {
		for range n / 4 {
			w.For(ir.Zero(ir.I64), w.Load(ir.I64, w.position), w.record)
		}
	}},
	{"nest", func(w *writer, n int) {
		var nest func(depth int)
		nest = func(depth int) {
			w.For(ir.Zero(ir.I64), w.Load(ir.I64, w.position), func(i *ir.Value) {
				if w.record(i); depth > 0 {
					nest(depth - 1)
				}
			})
		}
		nest(n / 8)
	}},
	{"cases", func(w *writer, n int) {
		after := w.NewBlock("after")
		choice := w.Emit(ir.OpSwitch, ir.Void, w.Load(ir.I64, w.trace))
		choice.Blocks = []*ir.Block{after}
		for i := range n {
			w.SetBlock(w.NewBlock("case"))
			choice.Args, choice.Blocks = append(choice.Args, ir.ConstInt(ir.I64, int64(i))), append(choice.Blocks, w.Block())
			w.record(choice.Args[i+1])
			w.Br(after)
		}
		w.SetBlock(after)
	}},
	{"pointers", func(w *writer, n int) {
		at := w.trace
		for range n {
			at = w.GEP(ir.I64, at, w.Load(ir.I64, at))
			w.Store(w.value(ir.I64), at)
		}
	}},
	{"variables", func(w *writer, n int) {
		for range n {
			w.variables = append(w.variables, w.Alloca(ir.I64))
		}
		for range n {
			w.When(w.condition(), func() { w.statement(0) })
		}
	}},
}

// BenchmarkScaling shows whether time grows in step with a function's size.
func BenchmarkScaling(b *testing.B) {
	for _, shape := range shapes {
		for _, n := range []int{1000, 8000} {
			b.Run(fmt.Sprint(shape.name, "/", n), func(b *testing.B) {
				w, source := newWriter(1)
				shape.write(w, n)
				w.record(w.Load(ir.I64, w.variables[0]))
				w.Ret()
				for b.Loop() {
					f := source.Clone()
					opt.Promote(f)
					if _, err := bind.Run(f, bind.NewGlobals(ir.NewModule())); err != nil {
						b.Fatal(err)
					}
					opt.Simplify(f)
					opt.Fuse(f)
					opt.Finish(f, target.Default(target.AVX2))
				}
			})
		}
	}
}
