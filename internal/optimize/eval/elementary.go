package eval

import (
	"sync"

	"github.com/quern/quern/internal/base/round"
	"github.com/quern/quern/internal/optimize/elementary"
	"github.com/quern/quern/ir"
)

var floatTypes = [...]*ir.Type{round.Half: ir.Half, round.BFloat: ir.BFloat, round.Single: ir.Float, round.Double: ir.Double}

// expansions holds, once needed, the scalar function that stands for each op and format.
var expansions [ir.NumOps][len(floatTypes)]struct {
	once sync.Once
	f    *ir.Function
}

// approximate runs the very instructions that generated code has for op.
func approximate(op ir.Op, format round.Format, x, y uint64) uint64 {
	e := &expansions[op][format]
	e.once.Do(func() {
		t := floatTypes[format]
		e.f = ir.NewModule().NewFunc(op.String(), t, t, t)
		b := ir.NewBuilder(e.f.NewBlock(""))
		b.Ret(elementary.Build(b, op, e.f.Params...))
	})
	values := make([]uint64, e.f.NumValues())
	values[e.f.Params[0].ID], values[e.f.Params[1].ID] = x, y
	bits := func(v *ir.Value) uint64 { return values[v.ID] | v.Bits }
	for from, block := e.f.Entry(), e.f.Entry(); ; {
		for _, v := range block.Values {
			switch n := len(v.Args); v.Op {
			case ir.OpRet:
				return bits(v.Args[0])
			case ir.OpBr:
				from, block = block, v.Blocks[0]
			case ir.OpCondBr:
				from, block = block, v.Blocks[1-bits(v.Args[0])]
			case ir.OpPhi:
				values[v.ID] = bits(v.Incoming(from))
			default:
				values[v.ID] = Lane(v, bits(v.Args[0]), bits(v.Args[n/2]), bits(v.Args[n-1]))
			}
		}
	}
}
