package rewrite

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/ir"
)

// Dots says which of ir.OpDot2, ir.OpDot4, ir.OpDot4S and ir.OpDotPairs are worth using.
type Dots struct{ Words, Bytes, SignedBytes, Pairs bool }

// GroupProducts rewrites 32-bit sums of products of narrow integers to take two or
// four products at a time. Integer sums wrap, so any grouping is exact. A loop with
// one such product in each iteration becomes a loop over groups, and one over what is left.
func (r *Rewriter) GroupProducts(stmts []nest.Stmt, dots Dots) []nest.Stmt {
	return nest.Transform(nil, stmts, func(outer []*nest.Loop, s nest.Stmt) []nest.Stmt {
		switch s := s.(type) {
		case *nest.Assign:
			if sum := r.splitWords(outer, s.Value, dots); sum != nil {
				return []nest.Stmt{&nest.Assign{Var: s.Var, Value: sum}}
			}
			return []nest.Stmt{&nest.Assign{Var: s.Var, Value: r.groupSum(s.Value, dots)}}
		case *nest.Loop:
			return r.groupIterations(s, dots)
		}
		return []nest.Stmt{s}
	})
}

// HasProducts reports whether the statements hold a sum that [Rewriter.GroupProducts] might change.
func (r *Rewriter) HasProducts(stmts []nest.Stmt, dots Dots) (found bool) {
	r.Visit(stmts, func(e *nest.Expr) bool {
		found = found || e.Is(ir.OpAdd) && slices.ContainsFunc(e.Args, func(term *nest.Expr) bool {
			_, ok := r.narrowProduct(term, dots)
			return ok
		})
		return !found
	})
	return found
}

func (r *Rewriter) groupIterations(l *nest.Loop, dots Dots) []nest.Stmt {
	size := 0
	for s := range nest.All[*nest.Assign](l.Body) {
		if products, rest := r.terms(s.Value, dots); len(products) > 0 && slices.Contains(rest, r.Read(s.Var)) {
			size = max(size, products[0].group)
		}
	}
	trips, exact := l.MaxTrips()
	if size == 0 || l.Leftover || !IsSums(l) || len(l.Spans()) > 1 || trips >= 0 && trips < int64(size) || r.Uses(l.Bounds()...).Meets(r.Counters()) && !exact {
		return []nest.Stmt{l}
	}
	group, width := r.NewCounter(l.Counter.Source), poly.Const(int64(size))
	for _, v := range l.Carried() {
		v.Carried = v.Carried.With(group.Place)
	}
	groups := r.Div(r.Max(l.Spans()[0], nil), width)
	main := nest.Range(group, nil, groups, r.GroupProducts(Repeat(r.Nest, l, l.Lo[0].Add(group.Poly().Mul(width)), size), dots)...)
	main.Estimate = l.Estimate / float64(size)
	if !exact && l.Estimate == 0 {
		main.Estimate = nest.UnknownTrips / float64(size)
	}
	if exact && trips%int64(size) == 0 {
		return []nest.Stmt{main}
	}
	rest := nest.Range(l.Counter, l.Lo[0].Add(groups.Mul(width)), l.Hi[0], l.Body...)
	rest.Hi, rest.Leftover, rest.Estimate = append(rest.Hi, rest.Lo[0].Add(width).Plus(-1)), true, 0.5
	return []nest.Stmt{main, rest}
}

// A product is one term of a sum, with the dot instruction that can take it.
type product struct {
	whole, x, y *nest.Expr
	op          ir.Op
	group       int
}

// terms splits a 32-bit sum into its narrow products and the rest.
func (r *Rewriter) terms(e *nest.Expr, dots Dots) (products []product, rest []*nest.Expr) {
	seen := 0
	var split func(*nest.Expr)
	split = func(e *nest.Expr) {
		if seen++; e.Is(ir.OpAdd) && e.Type == ir.I32 && seen < 256 {
			split(e.Args[0])
			split(e.Args[1])
		} else if p, ok := r.narrowProduct(e, dots); ok {
			products = append(products, p)
		} else {
			rest = append(rest, e)
		}
	}
	split(e)
	return products, rest
}

// narrowProduct takes a widened byte by itself as its product with one.
func (r *Rewriter) narrowProduct(e *nest.Expr, dots Dots) (product, bool) {
	if e.Type != ir.I32 || !e.Is(ir.OpMul) && (!e.Is(ir.OpZExt) && !e.Is(ir.OpSExt) || e.Args[0].Type != ir.I8 || !dots.Bytes) {
		return product{}, false
	}
	x, y := e, r.Const(ir.I32, 1)
	if e.Is(ir.OpMul) {
		x, y = e.Args[0], e.Args[1]
	}
	if within(y, 0, math.MaxUint8) && !within(x, 0, math.MaxUint8) {
		x, y = y, x
	}
	switch signed := within(y, math.MinInt8, math.MaxInt8); {
	case dots.Bytes && signed && within(x, 0, math.MaxUint8):
		return product{e, x, y, ir.OpDot4, 4}, true
	case dots.SignedBytes && signed && within(x, math.MinInt8, math.MaxInt8):
		return product{e, x, y, ir.OpDot4S, 4}, true
	case dots.Pairs && (signed && within(x, 0, math.MaxInt8) || within(x, 0, math.MaxUint8) && within(y, -64, 64)):
		return product{e, x, y, ir.OpDotPairs, 4}, true // two of these cannot clamp
	}
	return product{e, x, y, ir.OpDot2, 2}, dots.Words && within(x, math.MinInt16, math.MaxInt16) && within(y, math.MinInt16, math.MaxInt16)
}

func within(e *nest.Expr, lo, hi int64) bool {
	least, most := valueRange(e, 4)
	return lo <= least && most <= hi
}

// valueRange bounds the signed value of an integer, looking that deep.
func valueRange(e *nest.Expr, depth int) (lo, hi int64) {
	if c, ok := e.Int(); ok {
		return c, c
	}
	args := e.Args
	if depth == 0 || slices.ContainsFunc(args, func(x *nest.Expr) bool { return !x.Type.IsInt() }) {
		args = nil
	}
	return opt.Range(e.Op, e.Type, len(args), func(i int) (*ir.Type, int64, int64) {
		lo, hi := valueRange(args[i], depth-1)
		return args[i].Type, lo, hi
	})
}

// groupSum returns e with its narrow products in dot instructions, as far as they fill those.
func (r *Rewriter) groupSum(e *nest.Expr, dots Dots) *nest.Expr {
	products, rest := r.terms(e, dots)
	if len(products) < 2 || len(products) < products[0].group || slices.ContainsFunc(products, func(p product) bool { return p.op != products[0].op }) {
		if dots.Pairs && slices.ContainsFunc(products, func(p product) bool { return p.op == ir.OpDotPairs }) {
			return r.groupSum(e, Dots{Words: true})
		}
		return e
	}
	size := products[0].group
	whole := len(products) / size * size
	for _, p := range products[whole:] {
		rest = append(rest, p.whole)
	}
	sum := r.Const(ir.I32, 0)
	for i, term := range rest {
		if i > 0 {
			term = r.Op(ir.OpAdd, ir.I32, sum, term)
		}
		sum = term
	}
	for group := range slices.Chunk(products[:whole], size) {
		xs, ys := factors(group)
		op, x, y := group[0].op, r.toWord(xs), r.toWord(ys)
		if op == ir.OpDotPairs {
			op, x, y = ir.OpDot2, r.Op(op, ir.I32, r.Const(ir.I32, 0), x, y), r.Const(ir.I32, 0x00010001)
		}
		sum = r.Op(op, ir.I32, sum, x, y)
	}
	return sum
}

func factors(products []product) (xs, ys []*nest.Expr) {
	for _, p := range products {
		xs, ys = append(xs, p.x), append(ys, p.y)
	}
	return xs, ys
}

// fewUses is how often a word may be used for splitting it at each use to beat a split copy.
const fewUses = 2

// splitWords rewrites a sum of the products of two words' bytes for a CPU that multiplies
// only halves of words: it takes the even bytes, then the odd. It returns nil for other sums.
func (r *Rewriter) splitWords(outer []*nest.Loop, e *nest.Expr, dots Dots) *nest.Expr {
	products, rest := r.terms(e, Dots{Bytes: true, SignedBytes: true})
	if len(products) != 4 || len(rest) != 1 || !dots.Words || dots.Bytes {
		return nil
	}
	xs, ys := factors(products)
	var words, even, odd []*nest.Expr
	uses := math.Inf(1)
	for _, bytes := range [][]*nest.Expr{xs, ys} {
		first, ok := neighbours(bytes)
		if !ok || first.Type != ir.I8 {
			return nil
		}
		word, reuse := r.toWord(bytes), 1.0
		for _, l := range outer {
			if !first.Uses.Has(l.Counter.Place) {
				reuse *= l.Trips()
			}
		}
		words, uses = append(words, word), min(uses, reuse)
		even = append(even, r.evenBytes(word, bytes[0].Op))
		odd = append(odd, r.evenBytes(r.Op(ir.OpLShr, ir.I32, word, r.Const(ir.I32, 8)), bytes[0].Op))
	}
	if uses <= fewUses {
		return r.Op(products[0].op, ir.I32, rest[0], words[0], words[1]) // which the back end splits
	}
	return r.Op(ir.OpDot2, ir.I32, r.Op(ir.OpDot2, ir.I32, rest[0], even[0], even[1]), odd[0], odd[1])
}

// evenBytes widens the first and third bytes of a word to its two halves.
func (r *Rewriter) evenBytes(word *nest.Expr, extension ir.Op) *nest.Expr {
	if extension == ir.OpZExt {
		return r.Op(ir.OpAnd, ir.I32, word, r.Const(ir.I32, 0x00ff00ff))
	}
	return r.Op(ir.OpEvenBytes, ir.I32, word)
}

// toWord returns the low bits of the parts side by side in 32 bits. Parts that are
// neighbours in memory take one load.
func (r *Rewriter) toWord(parts []*nest.Expr) *nest.Expr {
	bits := 32 / len(parts)
	word := func(c int64) *nest.Expr { return r.Const(ir.I32, c) }
	if whole := halvesOf(parts); whole != nil {
		return whole
	}
	if op := bitwise(parts, bits); op != ir.OpInvalid {
		var sides [2][]*nest.Expr
		for _, part := range parts {
			for side, arg := range part.Args[0].Args {
				sides[side] = append(sides[side], r.Op(ir.OpZExt, ir.I32, arg))
			}
		}
		return r.Op(op, ir.I32, r.toWord(sides[0]), r.toWord(sides[1]))
	}
	if first, ok := neighbours(parts); ok && first.Type.Bits == bits {
		return r.Load(r.Derive(first, first.Row, first.Offset, ir.I32))
	} else if ok && first.Type == ir.I8 {
		pair := r.Op(ir.OpZExt, ir.I32, r.Load(r.Derive(first, first.Row, first.Offset, ir.I16)))
		return r.evenBytes(r.Op(ir.OpOr, ir.I32, pair, r.Op(ir.OpShl, ir.I32, pair, word(8))), parts[0].Op)
	}
	var joined *nest.Expr
	for i, part := range parts {
		if part.Is(ir.OpSExt) && part.Args[0].Type.Bits == bits {
			part = r.Op(ir.OpZExt, ir.I32, part.Args[0])
		} else if i < len(parts)-1 && !within(part, 0, 1<<bits-1) {
			part = r.Op(ir.OpAnd, ir.I32, part, word(1<<bits-1))
		}
		if i > 0 {
			part = r.Op(ir.OpOr, ir.I32, joined, r.Op(ir.OpShl, ir.I32, part, word(int64(i*bits))))
		}
		joined = part
	}
	return joined
}

// halvesOf returns the word whose low and high half the parts widen, or nil.
func halvesOf(parts []*nest.Expr) *nest.Expr {
	if len(parts) != 2 {
		return nil
	}
	var words [2]*nest.Expr
	for i, part := range parts {
		if part.Is(ir.OpSExt) && part.Args[0].Is(ir.OpTrunc) && part.Args[0].Type == ir.I16 {
			part = part.Args[0].Args[0]
		} else if i == 0 {
			return nil
		}
		words[i] = part
	}
	if high := words[1]; (high.Is(ir.OpLShr) || high.Is(ir.OpAShr)) && high.Type == ir.I32 && high.Args[0] == words[0] {
		if by, _ := high.Args[1].Int(); by == 16 {
			return words[0]
		}
	}
	return nil
}

// bitwise returns the operation on single bits that all the parts widen from that many, if there is one.
func bitwise(parts []*nest.Expr, bits int) (op ir.Op) {
	for _, part := range parts {
		if !part.Is(ir.OpZExt) && !part.Is(ir.OpSExt) || part.Args[0].Type.Bits != bits || op != ir.OpInvalid && !part.Args[0].Is(op) {
			return ir.OpInvalid
		}
		if op = part.Args[0].Op; op != ir.OpAnd && op != ir.OpOr && op != ir.OpXor {
			return ir.OpInvalid
		}
	}
	return op
}

// neighbours returns the first access, if the parts all widen loads of elements in a row.
func neighbours(parts []*nest.Expr) (first *nest.Access, ok bool) {
	for i, part := range parts {
		if !part.Is(ir.OpSExt) && !part.Is(ir.OpZExt) || part.Op != parts[0].Op || part.Args[0].Kind != nest.KindLoad {
			return nil, false
		}
		a := part.Args[0].Access
		if i == 0 {
			first = a
		}
		if d, known := a.Distance(first); !known || a.Type != first.Type || d != int64(i)*a.Size() {
			return nil, false
		}
	}
	return first, true
}
