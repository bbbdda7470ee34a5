package interp

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// maxDepth turns endless recursion into a panic that can be recovered from.
const maxDepth = 10000

// A frame is the state of one call.
type frame struct {
	words   []Word
	trusted bool
	depth   int
	hostState
}

func (fr *frame) at(p place) []Word { return fr.words[p.start:p.end] }

func (fr *frame) operand(in *instruction, i int) []Word { return fr.at(in.operands[i]) }

func (fn *function) call(args []Word, host *Host, depth int) []Word {
	switch {
	case len(fn.code) == 0:
		panic(fmt.Errorf("call to @%s, which has no body", fn.source.Name))
	case depth > maxDepth:
		panic(fmt.Errorf("calls to @%s nest more than %d deep", fn.source.Name, maxDepth))
	}
	fr := &frame{words: slices.Clone(fn.initial), trusted: fn.source.Trusted, depth: depth}
	fr.host = host
	copy(fr.words[:fn.params], args)
	defer runtime.KeepAlive(fr)
	return fr.run(fn.code)
}

func (fr *frame) run(code []instruction) []Word {
	w := fr.words
	for pc := 0; ; {
		in := &code[pc]
		pc++
		switch in.op {
		case scalarOp:
			w[in.result.start].Bits = in.lane.Apply(w[in.x].Bits, w[in.y].Bits, w[in.z].Bits)
		case ir.OpCheck:
			if w[in.x].Bits == 0 {
				exec.Raise(ir.Fault(w[in.y].Bits), int64(w[in.z].Bits), int64(fr.operand(in, 3)[0].Bits))
			}
		case ir.OpBr:
			pc = fr.follow(&in.edges[0])
		case ir.OpCondBr:
			pc = fr.follow(&in.edges[1-w[in.x].Bits])
		case ir.OpSwitch:
			match := slices.IndexFunc(in.operands[1:], func(c place) bool { return w[c.start].Bits == w[in.x].Bits })
			pc = fr.follow(&in.edges[match+1])
		case ir.OpFork:
			fr.fork(in, pc)
		case ir.OpJoin:
			pc = fr.join(pc)
		case ir.OpRet:
			if len(in.operands) == 0 {
				return nil
			}
			return fr.operand(in, 0)
		case ir.OpUnreachable:
			exec.Raise(ir.FaultUnreachable, 0, 0)
		default:
			fr.compute(in)
		}
	}
}

func (fr *frame) follow(e *edge) int {
	for _, m := range e.moves {
		copy(fr.at(m.to), fr.at(m.from))
	}
	return e.pc
}

func (fr *frame) call(in *instruction) []Word {
	callee := fr.words[in.x]
	if callee.region == nil || callee.region.function == nil || callee.Bits != callee.region.start {
		exec.Raise(ir.FaultNil, 0, 0)
	}
	var args []Word
	for _, arg := range in.operands[1:] {
		args = append(args, fr.at(arg)...)
	}
	return callee.region.function.call(args, fr.host, fr.depth+1)
}
