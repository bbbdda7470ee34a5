package mach

import (
	"fmt"
	"slices"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// selectInstructions translates f into machine instructions on virtual registers.
func selectInstructions(f *ir.Function, backend Backend, shortcut bool) (*Func, error) {
	count := 0
	for _, b := range f.Blocks {
		count += len(b.Values)
	}
	s := &Selection{
		Func: &Func{
			Name:      f.Name,
			virtuals:  make([]virtual, firstVirtual, int(firstVirtual)+2*count),
			sources:   make([]*ir.Value, f.NumValues()),
			frameSize: leastFrame,
			Shortcut:  shortcut,
		},
		backend: backend,
		values:  make([]valueInfo, f.NumValues()),
		aliases: make([][2]Reg, 0, count),
		consts:  map[constKey]Reg{},
	}
	s.selector = backend.Selector(s)
	order := s.makeBlocks(f)
	for _, b := range order {
		if err := s.survey(b); err != nil {
			return nil, err
		}
		s.makePhis(b)
	}
	scheduler := scheduler{Selection: s}
	for _, b := range slices.Backward(order) {
		s.selectBlock(b, scheduler.schedule(b))
	}
	s.receive(f.Params)
	s.resolveAliases()
	return s.Func, nil
}

const (
	wordBytes  = 8
	leastFrame = exec.FrameOperands + 3*wordBytes // with the operands of a failed check
)

// requests holds what each op that yields to Go asks of it.
var requests = [ir.NumOps]exec.Request{
	ir.OpAlloc: exec.RequestAlloc, ir.OpScratch: exec.RequestScratch, ir.OpThreads: exec.RequestThreads,
	ir.OpFork: exec.RequestFork, ir.OpJoin: exec.RequestJoin, ir.OpStorePointer: exec.RequestStorePointer,
	ir.OpCallback: exec.RequestCallback, ir.OpCountChecked: exec.RequestCountChecked, ir.OpRows: exec.RequestRows,
}

// IsHostOp reports whether op yields to Go.
func IsHostOp(op ir.Op) bool { return requests[op] != exec.Done }

// endsEpoch reports whether no load may be moved past op.
func endsEpoch(op ir.Op) bool { return op.WritesMemory() || IsHostOp(op) }

// IsShared reports whether op needs no help from [Machine.Selects].
func IsShared(op ir.Op) bool {
	switch op {
	case ir.OpPhi, ir.OpFreeze, ir.OpArgs, ir.OpCaches, ir.OpCheck, ir.OpBr, ir.OpCondBr, ir.OpRet, ir.OpUnreachable:
		return true
	}
	return IsHostOp(op)
}

// survey gathers what selectors ask about b's values.
func (s *Selection) survey(b *ir.Block) error {
	var epoch int32
	for _, v := range b.Values {
		if !IsShared(v.Op) && !s.backend.Selects(v) {
			return fmt.Errorf("%v: no instruction for %s", v.Pos, describe(v))
		}
		s.Func.sources[v.ID] = v
		s.values[v.ID].epoch = epoch
		if endsEpoch(v.Op) {
			epoch++
		}
		for _, arg := range v.Args {
			info := &s.values[arg.ID]
			info.uses++
			info.feedsPhi = info.feedsPhi || v.Op == ir.OpPhi
		}
		if v.Type.IsVector() && v.Type.Elem == ir.I1 {
			s.inferMaskBytes(v)
		}
	}
	return nil
}

func (s *Selection) makePhis(b *ir.Block) {
	block, phis := s.blocks[b.ID], b.Phis()
	n := len(block.preds)
	block.phis = make([]phi, len(phis))
	args, values := make([]Reg, len(phis)*n), make([]*ir.Value, len(phis)*n)
	for k, v := range phis {
		block.phis[k] = phi{s.Reg(v), args[k*n:][:n], values[k*n:][:n]}
		for i, from := range v.Blocks {
			if pred := s.blocks[from.ID]; pred != nil {
				block.phis[k].values[pred.edgeTo(block)] = v.Args[i]
			}
		}
	}
}

func describe(v *ir.Value) string {
	text := fmt.Sprintf("%v %v", v.Op, v.Type)
	for _, arg := range v.Args {
		text += fmt.Sprintf(", %v", arg.Type)
	}
	return text
}

// selectBlock goes through b backwards, so that it knows which values are wanted.
func (s *Selection) selectBlock(b *ir.Block, body []*ir.Value) {
	block := s.blocks[b.ID]
	s.pending, s.starts = s.pending[:0], s.starts[:0]

	end := b.Terminator()
	s.begin(end)
	switch len(block.Succs) {
	case 0:
		s.selectExit(end)
	case 2:
		s.selector.Select(end)
	}
	s.begin(end)
	s.selectPhiOperands(block)

	for _, v := range slices.Backward(body) {
		if s.values[v.ID].reg == 0 && !v.Op.HasEffect() {
			continue
		}
		s.begin(v)
		result := s.selectValue(v)
		if own := s.values[v.ID].reg; own != 0 && own != result {
			s.aliases = append(s.aliases, [2]Reg{own, result})
		}
	}
	if needsPoll(block, b) && !s.Func.Shortcut {
		s.begin(end)
		s.Emit(Instr{Op: OpPoll})
	}

	block.Instrs = make([]Instr, 0, len(s.pending)+len(s.pending)/4) // with room for spills
	for _, start := range slices.Backward(s.starts) {
		block.Instrs = append(block.Instrs, s.pending[start:]...)
		s.pending = s.pending[:start]
	}
}

func (s *Selection) begin(v *ir.Value) {
	s.current = v
	s.starts = append(s.starts, len(s.pending))
}

func (s *Selection) selectPhiOperands(block *Block) {
	for _, succ := range block.Succs {
		edge := block.edgeTo(succ)
		for _, p := range succ.phis {
			p.args[edge] = s.selector.Operand(p.values[edge])
		}
	}
}

func (s *Selection) selectExit(v *ir.Value) {
	if s.Func.Shortcut {
		s.leaveShortcut(v)
		return
	}
	request := exec.Done
	if v.Op == ir.OpUnreachable {
		s.storeOperand(0, s.IntConst(int64(ir.FaultUnreachable)))
		request = exec.Failed
	}
	s.Emit(Instr{Op: OpReturn, Imm: int64(request)})
}

func (s *Selection) selectValue(v *ir.Value) Reg {
	switch {
	case v.Op == ir.OpFreeze:
		return s.selector.Operand(v.Args[0])
	case v.Op == ir.OpArgs:
		return s.loadWord(exec.FrameArgs)
	case v.Op == ir.OpCaches:
		return s.loadWord(exec.FrameCaches)
	case !IsHostOp(v.Op):
		return s.selector.Select(v)
	}
	for i, arg := range v.Args {
		s.storeOperand(i, s.selector.Operand(arg))
	}
	s.Emit(Instr{Op: OpYield, Imm: int64(requests[v.Op].With(len(v.Args)))})
	if s.values[v.ID].reg == 0 {
		return 0
	}
	return s.loadWord(exec.FrameResult)
}

func (s *Selection) storeOperand(i int, r Reg) {
	offset := exec.FrameOperands + i*wordBytes
	s.Func.frameSize = max(s.Func.frameSize, offset+wordBytes)
	s.Emit(Instr{Op: OpStoreFrame, Size: wordBytes, Args: [MaxArgs]Reg{r}, Disp: int32(offset)})
}

func (s *Selection) loadWord(offset int32) Reg {
	return s.Emit(Instr{Op: OpLoadFrame, Size: wordBytes, Dst: s.Func.NewReg(Int, wordBytes), Disp: offset})
}

// resolveAliases replaces the register that was promised to a value's users by
// the one that the value was computed in.
func (s *Selection) resolveAliases() {
	f := s.Func
	actual := make([]Reg, len(f.virtuals))
	for r := range actual {
		actual[r] = Reg(r)
	}
	for _, alias := range slices.Backward(s.aliases) { // operands first
		actual[alias[0]] = actual[alias[1]]
	}
	for _, b := range f.Blocks {
		for _, p := range b.phis {
			for i, r := range p.args {
				p.args[i] = actual[r]
			}
		}
		for i := range b.Instrs {
			args := &b.Instrs[i].Args
			for k, r := range args {
				args[k] = actual[r]
			}
		}
	}
}
