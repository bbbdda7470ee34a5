package opt_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/front/bind"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

var programs = flag.Int("programs", 500, "how many random functions each test tries")

// A writer builds random control flow over variables in allocas. Each iteration of a
// loop appends to a trace, whose end makes the loops that would not end panic.
type writer struct {
	*rand.Rand
	*ir.Builder
	trace, position *ir.Value
	variables       []*ir.Value
	known           []*ir.Value // integers that dominate the builder's place
}

const traceLength = 120

func newWriter(seed uint64) (*writer, *ir.Function) {
	w := &writer{Rand: rand.New(rand.NewPCG(seed, 3))}
	f := ir.NewModule().NewFunc("random", ir.Void, ir.I64, ir.I64, ir.Ptr)
	w.Builder = ir.NewBuilder(f.NewBlock("entry"))
	w.trace, w.position = f.Params[2], w.Alloca(ir.I64)
	w.variables = []*ir.Value{w.Alloca(ir.I64), w.Alloca(ir.I64)}
	t := w.anyType()
	w.known = []*ir.Value{w.resize(f.Params[0], t), w.resize(f.Params[1], t)}
	return w, f
}

func (w *writer) anyType() *ir.Type { return []*ir.Type{ir.I8, ir.I32, ir.I64, ir.I64}[w.IntN(4)] }

func (w *writer) resize(v *ir.Value, t *ir.Type) *ir.Value {
	switch {
	case v.Type == t:
		return v
	case v.Type.Bits > t.Bits:
		return w.Convert(ir.OpTrunc, v, t)
	}
	return w.Convert(ir.OpZExt+ir.Op(w.IntN(2)), v, t)
}

func (w *writer) small(t *ir.Type) *ir.Value { return ir.ConstInt(t, w.Int64N(9)-2) }

func (w *writer) value(t *ir.Type) *ir.Value {
	v := w.known[w.IntN(len(w.known))]
	switch w.IntN(10) {
	case 0, 1, 2:
		return w.small(t)
	case 3:
		v = w.Add(v, w.small(v.Type))
	case 4:
		v = w.Op([]ir.Op{ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpAnd, ir.OpSub, ir.OpShl}[w.IntN(6)], v, w.value(v.Type))
	}
	return w.resize(v, t)
}

func (w *writer) predicate() ir.Predicate { return ir.EQ + ir.Predicate(w.IntN(10)) }

func (w *writer) condition() *ir.Value {
	t := w.anyType()
	return w.ICmp(w.predicate(), w.value(t), w.value(t))
}

func (w *writer) record(v *ir.Value) {
	at := w.Load(ir.I64, w.position)
	w.Store(w.resize(v, ir.I64), w.GEP(ir.I64, w.trace, at))
	w.Store(w.Add(at, ir.ConstInt(ir.I64, 1)), w.position)
}

// branch goes to then if cond holds, spelled either way round.
func (w *writer) branch(p ir.Predicate, x, y *ir.Value, then, otherwise *ir.Block) {
	if w.IntN(3) == 0 {
		p, x, y = p.Swapped(), y, x
	}
	if w.IntN(3) == 0 {
		p, then, otherwise = p.Not(), otherwise, then
	}
	w.CondBr(w.ICmp(p, x, y), then, otherwise)
}

func (w *writer) statement(depth int) {
	variable := w.variables[w.IntN(len(w.variables))]
	switch choice := w.IntN(8); {
	case choice < 4 && depth > 0:
		w.loop(depth - 1)
	case choice == 4 && depth > 0:
		w.When(w.condition(), func() { w.statement(depth - 1) })
	case choice == 5:
		cell := w.GEP(ir.I64, w.trace, w.small(ir.I64))
		w.Store(w.Add(w.Load(ir.I64, cell), w.value(ir.I64)), cell)
	case choice == 6:
		w.Store(w.value(ir.I64), variable)
	default:
		w.Store(w.Add(w.Load(ir.I64, variable), w.value(ir.I64)), variable)
	}
}

// loop writes a counted loop that is tested at the top or the bottom, and may have a guard.
func (w *writer) loop(depth int) {
	t := w.anyType()
	tested := t
	if w.IntN(6) == 0 {
		tested = w.anyType()
	}
	step := []int64{1, 1, 1, 1, -1, -1, 2, 4, 3, -2}[w.IntN(10)]
	start, bound, p := w.value(t), w.value(tested), w.predicate()
	if w.IntN(3) > 0 {
		if p = []ir.Predicate{ir.SLT, ir.SLE, ir.ULT, ir.ULE, ir.NE, ir.NE}[w.IntN(6)]; step < 0 {
			p = p.Swapped()
		}
	}
	before, header, body, after := w.NewBlock("before"), w.NewBlock("header"), w.NewBlock("body"), w.NewBlock("after")
	switch guard := []ir.Predicate{p, ir.SLT, ir.SGT, w.predicate()}[w.IntN(4)]; w.IntN(4) {
	case 0:
		w.Br(before)
	case 1:
		if isExtension := bound.Op == ir.OpZExt || bound.Op == ir.OpSExt; isExtension {
			w.branch(guard, w.resize(start, bound.Args[0].Type), bound.Args[0], before, after)
			break
		}
		fallthrough
	default:
		w.branch(guard, w.resize(start, tested), bound, before, after)
	}
	w.SetBlock(before)
	w.Br(header)
	w.SetBlock(header)
	i := w.Phi(t)
	i.AddIncoming(start, before)
	test := func(usual int64, stay *ir.Block) {
		offset := []int64{usual, usual, usual, 0, step, 1}[w.IntN(6)]
		w.branch(p, w.resize(w.Add(i, ir.ConstInt(t, offset)), tested), bound, stay, after)
	}
	atTop := w.IntN(3) == 0
	if atTop {
		test(0, body)
	} else {
		w.Br(body)
	}
	w.SetBlock(body)
	outer := len(w.known)
	w.known = append(w.known, i, i)
	w.record(i)
	for range w.IntN(3) {
		w.statement(depth)
	}
	if w.IntN(12) == 0 {
		rest := w.NewBlock("rest")
		w.CondBr(w.condition(), after, rest)
		w.SetBlock(rest)
	}
	w.known = w.known[:outer]
	i.AddIncoming(w.Add(i, ir.ConstInt(t, step)), w.Block())
	if atTop {
		w.Br(header)
	} else {
		test(step, header)
	}
	w.SetBlock(after)
}

// tangle writes blocks that branch to each other at random, so that cycles have several entries.
func (w *writer) tangle() {
	blocks := make([]*ir.Block, 3+w.IntN(8))
	for i := range blocks {
		blocks[i] = w.NewBlock("")
	}
	w.Br(blocks[0])
	for i, block := range blocks[:len(blocks)-1] {
		w.SetBlock(block)
		for range w.IntN(3) {
			w.statement(0)
		}
		targets := make([]*ir.Block, 1+w.IntN(3))
		for j := range targets {
			to := i + 1 + w.IntN(len(blocks)-i-1)
			if w.IntN(4) == 0 {
				to = w.IntN(i + 1)
				w.record(w.small(ir.I64))
			}
			targets[j] = blocks[to]
		}
		switch x := w.Load(ir.I64, w.variables[w.IntN(2)]); len(targets) {
		case 1:
			w.Br(targets[0])
		case 2:
			w.branch(w.predicate(), x, w.value(ir.I64), targets[0], targets[1])
		default:
			w.Emit(ir.OpSwitch, ir.Void, x, ir.ConstInt(ir.I64, 0), ir.ConstInt(ir.I64, 1)).Blocks = targets
		}
	}
	w.SetBlock(blocks[len(blocks)-1])
}

func TestRandomLoops(t *testing.T) {
	checkRandom(t, func(w *writer) { w.loop(2) })
}

func TestRandomBranches(t *testing.T) { checkRandom(t, (*writer).tangle) }

// checkRandom compares functions in trusted form with what the whole scalar pipeline makes of them.
func checkRandom(t *testing.T, write func(*writer)) {
	count, ended := scaled(*programs), 0
	for seed := range uint64(count) {
		w, source := newWriter(seed)
		write(w)
		for _, variable := range w.variables {
			w.record(w.Load(ir.I64, variable))
		}
		w.Ret()
		f := source.Clone()
		if _, err := bind.Run(f, bind.NewGlobals(ir.NewModule())); err != nil {
			t.Fatal(err)
		}
		simplified := f.Clone()
		opt.Simplify(simplified)
		irtest.Verify(t, irtest.Module(simplified))
		finished := simplified.Clone()
		opt.Finish(finished, target.Default(target.AVX2+target.ISA(seed%3)))
		opt.RestoreBranches(finished)
		opt.Sink(finished)
		irtest.Verify(t, irtest.Module(finished))
		p := interp.Load(f, simplified, finished)
		for range 20 {
			sizes := [2]uint64{anySize(w.Rand), anySize(w.Rand)}
			want := trace(p, f, sizes)
			if want.fault == "<nil>" && want.trace[3] != 0 {
				ended++
			}
			for _, g := range []*ir.Function{simplified, finished} {
				if got := trace(p, g, sizes); got != want {
					t.Fatalf("seed %d, sizes %d: got\n%v, want\n%v\n%v\n%v", seed, sizes, got, want, source, g)
				}
			}
		}
	}
	if ended < count/2 {
		t.Errorf("only %d runs went round a loop and then returned", ended)
	}
}

func anySize(random *rand.Rand) uint64 {
	near := []uint64{0, 0, 0, 0, 4, 8, 1 << 7, 1 << 31, 1 << 63}[random.IntN(9)]
	return near + uint64(random.IntN(9)-4)
}

type traced struct {
	trace [traceLength]int64
	fault string
}

func trace(p *interp.Program, f *ir.Function, sizes [2]uint64) traced {
	result := new(traced)
	func() {
		defer func() { result.fault = fmt.Sprint(recover()) }()
		block := []uint64{bind.FirstParamWord: sizes[0], sizes[1], exec.PointerAddress(&result.trace), 8 * traceLength}
		p.Run(f, &interp.Host{Args: exec.AddressOf(block)})
	}()
	return *result
}
