package gofront

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// A register is a scalar variable. Reading it in a block that has not set it makes
// a phi; once the function is whole, the phis get their operands and the needless
// ones go (Braun and others, "Simple and Efficient Construction of SSA Form").
type register struct {
	name   string
	typ    *ir.Type
	latest map[*ir.Block]*ir.Value
	setIn  []*ir.Block
	last   *ir.Value // in the order of lowering
}

func newRegister(name string, t *ir.Type) *register {
	return &register{name: name, typ: t, latest: map[*ir.Block]*ir.Value{}}
}

// maxOpenPhis limits the variables times the blocks that each is carried through.
const maxOpenPhis = 500_000

// An openPhi stands for a register's value at the start of a block.
type openPhi struct {
	phi *ir.Value
	of  *register
}

func (l *lowerer) set(r *register, v *ir.Value) {
	r.latest[l.b.Block()], r.last, r.setIn = v, v, append(r.setIn, l.b.Block())
}

func (l *lowerer) get(r *register) *ir.Value { return l.getIn(l.b.Block(), r) }

func (l *lowerer) getIn(block *ir.Block, r *register) *ir.Value {
	if r.latest[block] == nil {
		r.latest[block] = ir.NewBuilder(block).Phi(r.typ).Named(r.name)
		l.openPhis, l.lastSet[r.latest[block]] = append(l.openPhis, openPhi{r.latest[block], r}), r.last
	}
	return r.latest[block]
}

// finishSSA drops unreachable blocks, completes the phis and returns the loops.
func (l *lowerer) finishSSA() *cfg.Forest {
	graph := cfg.New(l.f)
	l.f.Blocks = slices.Clone(graph.Order)
	replaced := map[*ir.Value]*ir.Value{}
	for i := 0; i < len(l.openPhis); i++ {
		if i > maxOpenPhis {
			panic(l.kernel.refuse("carries its variables across branches more than the limit of %d times", maxOpenPhis))
		}
		phi, r := l.openPhis[i].phi, l.openPhis[i].of
		// Most variables are set once, and need no search however far away that is.
		if len(r.setIn) == 1 && r.setIn[0] != phi.Block && graph.Reachable(phi.Block) && graph.Reachable(r.setIn[0]) && graph.Dominates(r.setIn[0], phi.Block) {
			replaced[phi] = r.latest[r.setIn[0]]
			continue
		}
		for _, pred := range graph.Preds(phi.Block) {
			phi.AddIncoming(l.getIn(pred, r), pred)
		}
	}
	for known := -1; known < len(replaced); {
		known = len(replaced)
		for _, block := range l.f.Blocks {
			for _, phi := range block.Phis() {
				if replaced[phi] == nil {
					if only := onlyOperand(phi, replaced); only != nil {
						replaced[phi] = only
					}
				}
			}
		}
	}
	l.checkGuesses(replaced, graph.Reachable)
	l.f.ReplaceUses(replaced)
	removeUnused(l.f)
	return graph.Loops()
}

// onlyOperand returns the one value other than itself that a phi takes, or nil.
func onlyOperand(phi *ir.Value, replaced map[*ir.Value]*ir.Value) *ir.Value {
	var only *ir.Value
	for i, arg := range phi.Args {
		for replaced[arg] != nil {
			arg = replaced[arg]
		}
		phi.Args[i] = arg
		switch {
		case arg == phi:
		case only == nil:
			only = arg
		case !ir.Same(only, arg):
			return nil
		}
	}
	if only == nil {
		return ir.Zero(phi.Type)
	}
	return only
}

// removeUnused drops the instructions that nothing with an effect depends on.
func removeUnused(f *ir.Function) {
	used := make([]bool, f.NumValues())
	var work []*ir.Value
	for v := range f.Instructions {
		if v.Op.HasEffect() {
			work = append(work, v)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if v.ID != 0 && !used[v.ID] {
			used[v.ID] = true
			work = append(work, v.Args...)
		}
	}
	for _, block := range f.Blocks {
		block.Values = slices.DeleteFunc(block.Values, func(v *ir.Value) bool { return !used[v.ID] })
	}
}

// joinBlocks appends each block that has one way in to the block that jumps to it.
func joinBlocks(f *ir.Function) {
	graph := cfg.New(f)
	joined := make([]bool, f.NumBlocks())
	f.Blocks = nil
	for _, block := range graph.Order {
		if joined[block.ID] {
			continue
		}
		f.Blocks = append(f.Blocks, block)
		for block.Terminator().Op == ir.OpBr && len(graph.Preds(block.Succs()[0])) == 1 {
			next := block.Succs()[0]
			joined[next.ID] = true
			for _, v := range next.Values {
				v.Block = block
			}
			block.Values = append(block.Values[:len(block.Values)-1], next.Values...)
			for _, succ := range next.Succs() {
				succ.ReplacePred(next, block)
			}
		}
	}
}
