package loop

import (
	"slices"

	"github.com/quern/quern/internal/base/stable"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/emit"
	"github.com/quern/quern/internal/optimize/loop/lift"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// maxStages bounds the nests of a pipeline.
const maxStages = 8

// A pipeline is nests in a row that pass their results on. Its version stands for all of
// them, and for making the slices that serve only for that.
type pipeline struct {
	loops []*cfg.Loop
	// before leads to the first loop, and after follows the last.
	before, after *ir.Block
	// made holds the instructions that make and clear the slices.
	made []*ir.Value
	// pure holds the other instructions between the loops, but for their checks.
	pure, checks []*ir.Value
	*version
}

// A madeSlice is zeroed scratch memory that only the outermost loops from first to last use.
type madeSlice struct {
	memory, clear *ir.Value
	first, last   int
}

// pipelines plans those of the function. They must be installed after the versions of their loops.
func (o *optimizer) pipelines() (list []*pipeline) {
	made, roots := o.madeSlices(), o.forest.Roots
	for first := 0; first < len(roots); {
		last, count := first, 0
		for ; count < len(made) && made[count].first <= last; count++ {
			last = max(last, made[count].last)
		}
		for count == 0 && last+1 < len(roots) && (len(made) == 0 || last+1 < made[0].first) && feeds(roots[first:last+1], roots[last+1]) {
			last++
		}
		if p := o.pipeline(roots[first:last+1], made[:count]); p != nil {
			list = append(list, p)
		}
		first, made = last+1, made[count:]
	}
	return list
}

// feeds reports whether a nest loads from a slice that earlier ones store to, and all are sweeps of the same depth.
func feeds(earlier []*cfg.Loop, next *cfg.Loop) bool {
	bases := func(loops []*cfg.Loop, op ir.Op) (list []*ir.Value) {
		for _, l := range loops {
			for _, b := range l.Blocks {
				for _, v := range b.Values {
					if v.Op == op {
						list = append(list, baseOf(v.Args[len(v.Args)-1]))
					}
				}
			}
		}
		return list
	}
	if !isSweep(earlier[0]) || !isSweep(next) || depth(earlier[0]) != depth(next) {
		return false
	}
	stored := bases(earlier, ir.OpStore)
	return slices.ContainsFunc(bases([]*cfg.Loop{next}, ir.OpLoad), func(base *ir.Value) bool { return slices.Contains(stored, base) })
}

// isSweep reports whether no loop of a nest carries more than its counter.
func isSweep(l *cfg.Loop) bool {
	return len(l.Header.Phis()) == 1 && len(l.Children) <= 1 && (len(l.Children) == 0 || isSweep(l.Children[0]))
}

func baseOf(p *ir.Value) *ir.Value {
	for p.Op == ir.OpGEP {
		p = p.Args[0]
	}
	return p
}

// madeSlices lists those that several loops use, by the first of them.
func (o *optimizer) madeSlices() (list []*madeSlice) {
	byMemory := map[*ir.Value]*madeSlice{}
	for v := range o.f.Instructions {
		if v.Op == ir.OpMemSet && v.Args[0].Op == ir.OpScratch && v.Args[1].IsInt(0) && ir.Same(v.Args[2], v.Args[0].Args[0]) &&
			v.Block == v.Args[0].Block && o.forest.Of(v.Block) == nil {
			s := &madeSlice{memory: v.Args[0], clear: v, first: len(o.forest.Roots)}
			list, byMemory[s.memory] = append(list, s), s
		}
	}
	if len(o.forest.Roots) < 2 || list == nil {
		return nil
	}
	for v := range o.f.Instructions {
		for i, arg := range v.Args {
			s := byMemory[baseOf(arg)]
			if s == nil || v == s.clear {
				continue
			}
			at := slices.IndexFunc(o.forest.Roots, func(l *cfg.Loop) bool { return l.Contains(v.Block) })
			if at < 0 || v.Op != ir.OpGEP && v.Op != ir.OpLoad && (v.Op != ir.OpStore || i != 1) {
				delete(byMemory, s.memory)
			}
			s.first, s.last = min(s.first, at), max(s.last, at)
		}
	}
	list = slices.DeleteFunc(list, func(s *madeSlice) bool { return byMemory[s.memory] == nil || s.first >= s.last })
	stable.Sort(list, func(s, t *madeSlice) int { return s.first - t.first })
	return list
}

func (o *optimizer) pipeline(loops []*cfg.Loop, made []*madeSlice) *pipeline {
	p, c := &pipeline{loops: loops, before: loops[0].Preheader()}, &lift.Case{Then: loops[1:]}
	for _, s := range made {
		p.made, c.Intermediates = append(p.made, s.memory, s.clear), append(c.Intermediates, s.memory)
	}
	if len(loops) < 2 || len(loops) > maxStages || p.before == nil || !o.findPath(p) {
		return nil
	}
	options := o.options
	options.Ahead = true
	if p.version, _ = o.prepare(loops[0], options, c); p.version == nil || !p.skews() {
		return nil
	}
	for _, a := range p.tree.Nest.Arrays {
		if a.Intermediate && usesUnreserved(p.tree.Nest, a, slices.Concat(p.guard.Stmts, p.body.Stmts)) {
			return nil
		}
	}
	return p
}

// usesUnreserved reports whether the statements touch an array before they give it memory.
func usesUnreserved(n *nest.Nest, a *nest.Array, stmts []nest.Stmt) bool {
	for _, s := range stmts {
		uses := false
		switch s := s.(type) {
		case *nest.Reserve:
			if s.Array == a {
				return false
			}
		case *nest.Loop:
			uses = n.Reads(s.WithBody()).Has(a.Place) || usesUnreserved(n, a, s.Body)
		case *nest.If:
			uses = s.Cond.Uses.Has(a.Place) || usesUnreserved(n, a, s.Then) || usesUnreserved(n, a, s.Else)
		default:
			uses = n.Reads(s).Union(nest.Writes(s)).Has(a.Place)
		}
		if uses {
			return true
		}
	}
	return false
}

// findPath reports whether each loop leads straight to the next, and leaves no values behind.
func (o *optimizer) findPath(p *pipeline) bool {
	for i, l := range p.loops {
		if o.closed[l] || i > 0 && l.Preheader() != p.after || slices.ContainsFunc(l.Header.Values, func(v *ir.Value) bool { return o.users[v] != nil }) {
			return false
		}
		if p.after = l.Exits()[0].To; len(o.forest.Graph.Preds(p.after)) > 1 || len(p.after.Phis()) > 0 {
			return false
		}
		for _, v := range p.after.Values[:len(p.after.Values)-1] {
			switch {
			case i == len(p.loops)-1 || slices.Contains(p.made, v):
			case v.Op == ir.OpCheck:
				p.checks = append(p.checks, v)
			case v.Op.IsPure():
				p.pure = append(p.pure, v)
			default:
				return false
			}
		}
	}
	return true
}

// installPipeline puts a pipeline's version before its loops. Only they make the slices.
func (o *optimizer) installPipeline(p *pipeline) {
	o.reportSkews(p.loops[0], p.version)
	take := func(b *ir.Builder, values ...*ir.Value) {
		for _, v := range values {
			v.Block.Values = slices.DeleteFunc(v.Block.Values, func(w *ir.Value) bool { return w == v })
			v.Block, b.Block().Values = b.Block(), append(b.Block().Values, v)
		}
	}
	b, end := ir.NewBuilder(o.f.NewBlock("source")), p.before.Terminator()
	source := b.Block()
	take(b, slices.DeleteFunc(slices.Clone(p.made), func(v *ir.Value) bool {
		return !o.forest.Graph.Dominates(v.Block, p.before) || !slices.Contains(v.Block.Values, v) // a needless clear is gone
	})...)
	take(b, end)
	end.Blocks[0].ReplacePred(p.before, source)

	b.SetBlock(p.before)
	take(b, p.pure...)
	b.Pos = end.Pos
	n, stmts := p.tree.Nest, slices.Concat(p.guard.Stmts, p.body.Stmts)
	for _, check := range p.checks {
		stmts = slices.Insert(stmts, 0, nest.Stmt(&nest.Bail{OK: n.Outside(check.Args[0])}))
	}
	blocks := len(o.f.Blocks)
	start := b.NewBlock("guard")
	b.Br(start)
	b.SetBlock(start)
	emit.Tree(b, n, o.options.CPU, emit.Exits{Counted: source, Quiet: source}, stmts, nil)
	b.Br(p.after)
	// The guard may compare their addresses with others. As they are not made, any will do.
	for _, block := range o.f.Blocks[blocks:] {
		for _, v := range block.Values {
			for i, arg := range v.Args {
				if slices.Contains(p.made, arg) {
					v.Args[i] = ir.Zero(ir.Ptr)
				}
			}
		}
	}
}
