package blockdot

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// minProducts is how many narrow products make a block.
const minProducts = 16

// A sum whose length is known only at run time is cut into blocks of so many products. Those
// within a group are shorter, as groups are.
const (
	longBlock  = 64
	groupBlock = 32
)

// MayHold is a quick test of whether the statements multiply enough narrow integers to make a block.
func MayHold(n *nest.Nest, stmts []nest.Stmt) bool { return countProducts(n, stmts) >= minProducts }

func countProducts(n *nest.Nest, stmts []nest.Stmt) (products int64) {
	// A factor may be taken from a variable that is shifted along.
	mayBeNarrow := func(x *nest.Expr) bool {
		return x.Risky && x.Kind != nest.KindLoad || x.Kind == nest.KindOp && x.Uses.Meets(n.Vars()) && hasField(x)
	}
	visitor := n.Visitor(func(e *nest.Expr) bool {
		if e.Is(ir.OpMul) && e.Risky && mayBeNarrow(e.Args[0]) && mayBeNarrow(e.Args[1]) || e.Is(ir.OpSelect) && e.Risky && addsByField(e.Args[0], e.Args[1]) {
			products++
		}
		return e.Risky
	})
	for _, s := range stmts {
		if l, ok := s.(*nest.Loop); ok {
			products += min(int64(l.Trips()), maxSteps) * min(countProducts(n, l.Body), maxSteps)
		} else if branch, ok := s.(*nest.If); ok {
			products += countProducts(n, branch.Then)
			if len(branch.Then) == 1 {
				if update, ok := branch.Then[0].(*nest.Assign); ok && addsByField(branch.Cond, update.Value) {
					products++
				}
			}
		} else {
			n.Exprs(s, visitor)
		}
	}
	return products
}

// hasField reports whether e takes some bits or a digit out of an integer, a few operations down.
func hasField(e *nest.Expr) bool {
	for range 4 {
		if e.Kind != nest.KindOp {
			break
		}
		if e.Is(ir.OpAnd) || e.Is(ir.OpURem) {
			return true
		}
		e = e.Args[0]
	}
	return false
}

// addsByField reports whether a bit field decides on adding to an integer, as weights of ±1 do.
func addsByField(cond, sum *nest.Expr) bool {
	return cond.Is(ir.OpICmp) && hasField(cond) && (sum.Is(ir.OpAdd) || sum.Is(ir.OpSub)) && sum.Type.Bits >= wordBits
}

// A level is a loop of a sum, and what is done before and after it.
type level struct {
	loop          *nest.Loop
	before, after []nest.Stmt
}

// splitLevel reports false unless the statements have one loop, with no other beside it.
func splitLevel(stmts []nest.Stmt) (level, bool) {
	at := slices.IndexFunc(stmts, func(s nest.Stmt) bool { _, ok := s.(*nest.Loop); return ok })
	if at < 0 {
		return level{}, false
	}
	l := level{stmts[at].(*nest.Loop), stmts[:at], stmts[at+1:]}
	return l, !nest.Contains[*nest.Loop](slices.Concat(l.before, l.after)) && len(l.loop.Spans()) == 1 && l.loop.While == nil
}

func count(l *nest.Loop) poly.Poly { return l.Spans()[0] }

// findLevels takes a result's statements apart. They sum over blocks, or over elements, or over
// groups of elements. Elements are cut into blocks here, which suits only some counts of them.
func (p *Product) findLevels(n *nest.Nest, cpu *target.CPU, body []nest.Stmt) bool {
	outer, ok := splitLevel(body)
	if !ok || nest.Contains[*nest.Store](outer.before) || nest.Contains[*nest.Store](outer.loop.Body) {
		return false
	}
	p.levels, p.suits = []level{outer}, n.Bool(true)
	size := int64(longBlock)
	if inner, ok := splitLevel(outer.loop.Body); ok && inner.loop.IsInnermost() {
		if _, exact := inner.loop.MaxTrips(); !exact {
			p.levels, size = append(p.levels, inner), groupBlock
		}
	}
	last := &p.levels[len(p.levels)-1]
	each := countProducts(n, last.loop.Body)
	if !last.loop.IsInnermost() || each >= minProducts {
		return true
	}
	elements := last.loop
	if each == 0 || size%each != 0 || len(p.levels) == 1 && isPlainProduct(n, cpu, elements.Body) || slices.ContainsFunc(n.Sites(nil, elements), func(s nest.Site) bool {
		step, isConst := s.Access.Offset.Coef(elements.Counter.Atom).Const()
		return !isConst || step < 0 || step > minProducts
	}) {
		return false
	}
	trips := poly.Const(size / each)
	last.loop = nest.Range(elements.Counter, nil, n.Div(count(elements), trips))
	last.loop.Estimate = elements.Trips() / float64(size/each)
	for i := range size / each {
		element := elements.Lo[0].Add(elements.Counter.Poly().Mul(trips)).Plus(i)
		last.loop.Body = append(last.loop.Body, n.At(elements.Counter, element).Stmts(elements.Body...)...)
	}
	p.suits, p.CutsSums = n.AtMost(count(elements), count(last.loop).Mul(trips)), true
	return p.suits != n.Bool(false)
}

// isPlainProduct reports whether the statements multiply whole bytes or halves that need no
// change for the CPU's dot instructions. The tiles of any matrix product serve those as well.
func isPlainProduct(n *nest.Nest, cpu *target.CPU, stmts []nest.Stmt) bool {
	plain := true
	n.Visit(stmts, func(e *nest.Expr) bool {
		if !e.Is(ir.OpMul) {
			plain = plain && !(e.Is(ir.OpICmp) && hasField(e))
			return plain
		}
		signed := 0
		for _, factor := range e.Args {
			if !factor.Op.IsConversion() || factor.Args[0].Kind != nest.KindLoad {
				plain = false
			} else if factor.Args[0].Type != ir.I8 {
				return false
			} else if factor.Is(ir.OpSExt) {
				signed++
			}
		}
		if signed == 2 {
			plain = plain && cpu.Has(target.Dot4S)
		} else if signed == 1 {
			plain = plain && (cpu.Has(target.Dot4) || !cpu.Has(target.Dot4S))
		}
		return false
	})
	return plain
}

func (p *Product) blockLoop() *nest.Loop { return p.levels[len(p.levels)-1].loop }

// blocks returns how many blocks a row has, and how many of them came before this one.
func (p *Product) blocks() (all, done poly.Poly) {
	all = poly.Const(1)
	for _, l := range p.levels {
		all, done = all.Mul(count(l.loop)), done.Mul(count(l.loop)).Add(l.loop.Counter.Poly().Sub(l.loop.Lo[0]))
	}
	return all, done
}

// eachBlock returns the loops over a row's blocks around a body. If summing, they
// have what the source does between them.
func (p *Product) eachBlock(summing bool, body ...nest.Stmt) nest.Stmt {
	for i, l := range slices.Backward(p.levels) {
		loop := nest.Range(l.loop.Counter, l.loop.Lo[0], l.loop.Hi[0], body...)
		loop.Estimate, loop.Short = l.loop.Estimate, true // as scratch memory bounds it
		if body = []nest.Stmt{loop}; summing && i > 0 {
			body = slices.Concat(l.before, body, l.after)
		}
	}
	return body[0]
}
