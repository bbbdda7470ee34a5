package nesttest

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/emit"
	"github.com/quern/quern/internal/optimize/loop/guard"
	"github.com/quern/quern/internal/optimize/loop/lift"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// A Lifted is a program as the loop optimizer sees it.
type Lifted struct {
	*Program
	Tree *lift.Tree
	// Guarded is nil if the program was refused a guard.
	Guarded *guard.Guarded
	Random  *rand.Rand
	f       *ir.Function
}

// Each calls test with that many random programs, and stops at the first that fails it.
func Each(t *testing.T, count int, test func(*Lifted)) {
	if reflect.TypeFor[int]().Size() != 8 {
		t.Skip("kernels take their arguments in the layout of a 64-bit machine")
	}
	for seed := range uint64(count) {
		r := rand.New(rand.NewPCG(seed, 0))
		l := &Lifted{Program: Random(r), Random: r}
		l.f = l.function()
		loops := cfg.New(l.f).Loops()
		var obstacle *nest.Obstacle
		if l.Tree, obstacle = lift.Loop(loops, loops.Roots[0], &lift.Case{}, nil); l.Tree == nil {
			t.Fatalf("program %d is not lifted, as %s:\n%v", seed, obstacle.What, l.Program)
		}
		l.Guarded, _ = guard.Build(l.Tree.Nest, l.Tree.Body, false)
		if test(l); t.Failed() {
			t.Fatalf("that was program %d:\n%v", seed, l.Program)
		}
	}
}

// function returns the program in trusted form, with an [Input] as its arguments.
func (p *Program) function() *ir.Function {
	f := ir.NewModule().NewFunc("nest", ir.Void)
	f.Trusted = true
	b := ir.NewBuilder(f.NewBlock("entry"))
	word := func(c int64) *ir.Value { return ir.ConstInt(ir.I64, c) }
	args := b.Emit(ir.OpArgs, ir.Ptr)
	arg := func(t *ir.Type, i int64) *ir.Value { return b.Load(t, b.GEP(ir.I64, args, word(i))) }
	values := [unknowns]*ir.Value{sizeN: arg(ir.I64, 0), sizeM: arg(ir.I64, 1)}
	stride, offset := arg(ir.I64, 2), arg(ir.I64, 3)
	data := []*ir.Value{arg(ir.Ptr, 4), arg(ir.Ptr, 7)}
	lengths := []*ir.Value{arg(ir.I64, 5).With(ir.NonNeg), arg(ir.I64, 8).With(ir.NonNeg)}
	total := func(s sum) *ir.Value {
		v := word(s[one])
		for i, coef := range s[:one] {
			if coef != 0 {
				v = b.Add(b.Mul(values[i], word(coef)), v)
			}
		}
		return v
	}
	address := func(e element) *ir.Value {
		index := b.Add(b.Add(b.Mul(total(e.row), stride), total(e.column)), offset)
		b.Check(b.ICmp(ir.ULT, index, lengths[e.operand]), ir.FaultIndex, index, lengths[e.operand])
		return b.GEP(ir.I32, data[e.operand], index)
	}
	var build func(n node, depth int)
	build = func(n node, depth int) {
		assign := func() {
			x := b.Mul(b.Load(ir.I32, address(n.from[0])), ir.ConstInt(ir.I32, 3))
			x = b.Add(x, b.Load(ir.I32, address(n.from[1])))
			b.Store(b.Add(x, ir.ConstInt(ir.I32, 1)), address(n.to))
		}
		switch {
		case n.body != nil:
			b.For(total(n.lo), total(n.hi), func(i *ir.Value) {
				values[depth] = i
				for _, inner := range n.body {
					build(inner, depth+1)
				}
			})
		case n.test != nil:
			b.When(b.ICmp(ir.SGE, total(*n.test), word(0)), assign)
		default:
			assign()
		}
	}
	build(p.root, 0)
	b.Ret()
	return f
}

// Load returns a function that interprets the guard and then the statements, one
// iteration at a time. That reports whether the guard passed.
func (l *Lifted) Load(stmts []nest.Stmt) func(*Input) bool {
	entry, source := l.f.Entry(), slices.Clone(l.f.Blocks)
	before := slices.Clone(entry.Values)
	defer func() { l.f.Blocks, entry.Values = source, before }()
	l.f.Blocks, entry.Values = []*ir.Block{entry}, entry.Values[:len(before)-1]
	b := ir.NewBuilder(l.f.NewBlock("failed"))
	failed := b.Block()
	b.Emit(ir.OpCountChecked, ir.Void)
	b.Ret()
	b.SetBlock(entry)
	emit.Tree(b, l.Tree.Nest, target.Baseline(target.AVX2), emit.Exits{Counted: failed, Quiet: failed}, slices.Concat(l.Guarded.Guard, stmts), nil)
	b.Ret()
	f := l.f.Clone()
	program := interp.Load(f)
	return func(in *Input) bool {
		host := &interp.Host{Args: exec.PointerAddress(in)}
		program.Run(f, host)
		return host.Checked == 0
	}
}

// Compare runs the statements on some inputs, and fails the test if the guard passes
// and they leave other memory than plain Go does.
func (l *Lifted) Compare(t *testing.T, what string, stmts []nest.Stmt) {
	t.Helper()
	run := l.Load(stmts)
	for _, in := range []*Input{l.Valid(l.Random), l.Valid(l.Random), l.Awkward(l.Random), l.Awkward(l.Random)} {
		if want := in.Clone(); l.Run(want) && run(in) && !slices.Equal(in.Memory, want.Memory) {
			t.Errorf("%s gives other results for %v:\n%s", what, in, l.Tree.Nest.Format(stmts))
			return
		}
	}
}

// Meetings yields each pair of events, the earlier first, that touch one element with a store.
func (p *Program) Meetings(in *Input) func(yield func(first, second Event) bool) {
	return func(yield func(first, second Event) bool) {
		earlier := map[int64][]Event{}
		for _, second := range p.Trace(in) {
			place := in.Starts[second.Operand] + second.Index
			for _, first := range earlier[place] {
				if (first.Writes || second.Writes) && !yield(first, second) {
					return
				}
			}
			earlier[place] = append(earlier[place], second)
		}
	}
}
