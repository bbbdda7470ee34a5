package search

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// Most iterations of some loops change nothing, as when keeping the ten best of a million.
// Such a loop takes turns with a search for the next iteration that does something. Its turns
// grow while the searches skip little, so dense data cost next to nothing extra.
const (
	firstTurn, shortestTurn, longestTurn = 32, 2, 1024
	// worthwhileSkip is how many iterations it takes to repay starting a search.
	worthwhileSkip = 48
	// maxIdlePaths bounds the ways through a loop that are tried.
	maxIdlePaths = 16
)

// An idler is a counted loop, and a way through it that has no effect.
type idler struct {
	loop           *cfg.Loop
	counter, bound *ir.Value
	path           []*ir.Block
}

// SkipIdle has l skip the iterations that change nothing, if a search can find
// the others. It returns the lanes, or 0.
func SkipIdle(forest *cfg.Forest, l *cfg.Loop, cpu *target.CPU) (lanes int) {
	test := l.Header.Terminator()
	if len(l.Latches) != 1 || l.Preheader() == nil || test.Op != ir.OpCondBr || l.Contains(test.Blocks[1]) || test.Args[0].Pred != ir.SLT || test.Args[0].Op != ir.OpICmp {
		return 0
	}
	d := &idler{loop: l, counter: test.Args[0].Args[0], bound: test.Args[0].Args[1]}
	if d.counter.Op != ir.OpPhi || d.counter.Block != l.Header || d.counter.Type != ir.I64 || l.Contains(d.bound.Block) {
		return 0
	}
	if next := d.counter.Incoming(l.Latches[0]); next.Op != ir.OpAdd || next.Args[0] != d.counter || !next.Args[1].IsInt(1) || !d.findPath(forest) {
		return 0
	}
	return d.install(cpu)
}

// findPath looks for the shortest idle way through the loop.
func (d *idler) findPath(forest *cfg.Forest) bool {
	paths := [][]*ir.Block{{d.loop.Header}}
	for i := 0; i < min(len(paths), maxIdlePaths); i++ {
		last := paths[i][len(paths[i])-1]
		if forest.Of(last) != d.loop || slices.ContainsFunc(last.Values[len(last.Phis()):len(last.Values)-1], func(v *ir.Value) bool {
			return !v.Op.IsPure() && (i == 0 || v.Op != ir.OpCheck && v.Op != ir.OpLoad && !v.Op.IsLanewise())
		}) {
			continue
		}
		if last == d.loop.Latches[0] {
			d.path = paths[i]
			if !slices.ContainsFunc(d.loop.Header.Phis(), func(phi *ir.Value) bool {
				return phi != d.counter && !d.keeps(phi, phi.Incoming(last), maxAddressDepth)
			}) {
				return true
			}
			continue
		}
		for _, succ := range last.Succs() {
			paths = append(paths, append(slices.Clip(paths[i]), succ))
		}
	}
	return false
}

// onPath looks through the phis of the path's later blocks.
func (d *idler) onPath(v *ir.Value) *ir.Value {
	for v.Op == ir.OpPhi && slices.Index(d.path, v.Block) > 0 {
		v = v.Incoming(d.path[slices.Index(d.path, v.Block)-1])
	}
	return v
}

// keeps reports whether next can be phi itself.
func (d *idler) keeps(phi, next *ir.Value, depth int) bool {
	if next = d.onPath(next); next == phi || depth == 0 || next.Op != ir.OpSelect || next.Args[0].Type != ir.I1 {
		return next == phi
	}
	return d.keeps(phi, next.Args[1], depth-1) || d.keeps(phi, next.Args[2], depth-1)
}

// whenKept returns the condition under which next, which can be phi, is phi.
func (d *idler) whenKept(b *ir.Builder, phi, next *ir.Value, depth int, copyOf func(*ir.Value) *ir.Value) (kept *ir.Value) {
	if next = d.onPath(next); next == phi {
		return ir.ConstBool(true)
	}
	for i, arm := range next.Args[1:] {
		if !d.keeps(phi, arm, depth-1) {
			continue
		}
		taken := copyOf(next.Args[0])
		if i == 1 {
			taken = b.Not(taken)
		}
		if rest := d.whenKept(b, phi, arm, depth-1, copyOf); !rest.IsConst() {
			taken = b.And(taken, rest)
		}
		if kept != nil {
			taken = b.Or(kept, taken)
		}
		kept = taken
	}
	return kept
}

// install puts the search between the loop's turns, or leaves all as it was.
func (d *idler) install(cpu *target.CPU) (lanes int) {
	header, pre := d.loop.Header, d.loop.Preheader()
	f, test := header.Func, header.Terminator()
	blocks, exit := len(f.Blocks), test.Blocks[1]
	b := ir.NewBuilder(f.NewBlock("turn.done"))
	b.Pos, test.Blocks[1] = test.Pos, b.Block()
	ahead, found := b.NewBlock("idle"), b.NewBlock("busy")
	b.CondBr(b.ICmp(ir.SLT, d.counter, d.bound), ahead, exit)
	b.SetBlock(ahead)
	at := d.copyPath(b, found)
	b.SetBlock(found)
	b.Unreachable()
	graph := cfg.New(f)
	if lanes = Skip(graph, graph.Loops().Of(at.Block), cpu); lanes == 0 {
		f.Blocks, test.Blocks[1] = f.Blocks[:blocks], exit
		return 0
	}
	exit.ReplacePred(header, test.Blocks[1])

	turn := b.NewBlock("turn")
	pre.ReplaceSucc(header, turn)
	b.SetBlock(turn)
	var start *ir.Value
	for _, phi := range header.Phis() {
		outer, edge := b.Phi(phi.Type), slices.Index(phi.Blocks, pre)
		outer.AddIncoming(phi.Args[edge], pre)
		if outer.AddIncoming(phi, found); phi == d.counter {
			outer.Args[1], start = at, outer
		}
		phi.Args[edge], phi.Blocks[edge] = outer, turn
	}
	length := b.Phi(ir.I64)
	end := b.Op(ir.OpSMin, d.bound, b.Add(start, b.Op(ir.OpUMin, b.Sub(d.bound, start), length)))
	b.Br(header)
	b.SetBlock(header)
	if test.Args[0] = b.ICmp(ir.SLT, d.counter, end); len(d.loop.Children) == 0 {
		test.With(ir.Bounded)
	}

	found.Values = nil
	b.SetBlock(found)
	longer := b.Op(ir.OpSMin, b.Add(b.Mul(length, word(4)), word(firstTurn)), word(longestTurn))
	length.AddIncoming(word(firstTurn), pre)
	length.AddIncoming(b.Select(b.ICmp(ir.SGE, b.Sub(at, d.counter), word(worthwhileSkip)), word(shortestTurn), longer), found)
	b.Br(turn)
	return lanes
}

// copyPath builds a loop that follows the idle path for as long as the data do. It returns its counter.
func (d *idler) copyPath(b *ir.Builder, found *ir.Block) (at *ir.Value) {
	before := b.Block()
	b.SetBlock(b.NewBlock("idle"))
	ir.NewBuilder(before).Br(b.Block()).Pos = b.Pos
	at = b.Phi(ir.I64)
	at.AddIncoming(d.counter, before)
	copies := map[*ir.Value]*ir.Value{d.counter: at}
	// Nothing on the path writes, so a value can wait until a check or a branch needs it.
	var copyOf func(v *ir.Value) *ir.Value
	copyOf = func(v *ir.Value) *ir.Value {
		if v = d.onPath(v); copies[v] == nil && (!d.loop.Contains(v.Block) || v.Op == ir.OpPhi) {
			return v
		} else if copies[v] == nil {
			copies[v] = v.Block.Func.CopyValue(v)
			for i, arg := range v.Args {
				copies[v].Args[i] = copyOf(arg)
			}
			b.Insert(copies[v])
		}
		return copies[v]
	}
	require := func(cond *ir.Value, holds bool) {
		next := b.NewBlock("idle")
		if branch := b.CondBr(cond, next, found); !holds {
			slices.Reverse(branch.Blocks)
		}
		b.SetBlock(next)
	}
	for i, block := range d.path {
		for _, v := range block.Values {
			if v.Op == ir.OpCheck {
				copyOf(v)
			} else if v.Op == ir.OpCondBr {
				require(copyOf(v.Args[0]), v.Blocks[0] == d.path[(i+1)%len(d.path)])
			}
		}
	}
	for _, phi := range d.loop.Header.Phis() {
		if next := phi.Incoming(d.loop.Latches[0]); phi != d.counter && d.onPath(next) != phi {
			require(d.whenKept(b, phi, next, maxAddressDepth, copyOf), true)
		}
	}
	at.AddIncoming(b.Add(at, word(1)), b.Block())
	b.Br(at.Block)
	return at
}
