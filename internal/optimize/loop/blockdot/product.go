package blockdot

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// A register tile has so many vectors of rows for each of so many tokens. Its eight chains keep
// the multipliers busy, and larger tiles measure no faster.
const (
	TileVectors = 2
	TileTokens  = 4
)

const (
	// chunkTokens is how many tokens' inputs are copied at a time.
	chunkTokens = 256
	// maxScratch bounds the bytes of the copies.
	maxScratch = 64 << 20
	// prefetchingTiles is among how many tiles of tokens the requests for the next panel are spread.
	prefetchingTiles = 4
	// stepsPerField is about what it takes to load, transpose and unpack a word of weights.
	stepsPerField = 6
	lineBytes     = 64
)

// A Product is a nest that has a result for each row of weights and each token, and sums
// over blocks for it.
type Product struct {
	*regrouper
	// Without a loop over tokens in the source, tokenLoop has one iteration.
	rowLoop, tokenLoop *nest.Loop
	levels             []level
	// CutsSums says that the source has no blocks, and suits that its sums are whole ones.
	CutsSums bool
	suits    *nest.Expr
	// inputs and weights hold what each side alone decides of a block.
	inputs, weights record
	// Lanes is how many rows share a vector.
	Lanes int
}

// Recognize returns the product that has that body inside those loops, or nil. Their
// iterations must be independent. The loop over tokens may be nil.
func Recognize(n *nest.Nest, cpu *target.CPU, rows, tokens *nest.Loop, body []nest.Stmt) *Product {
	oneToken := tokens == nil
	if oneToken {
		tokens = nest.Range(n.NewCounter(nil), nil, poly.Const(1))
	}
	p := &Product{rowLoop: rows, tokenLoop: tokens, Lanes: cpu.VectorBytes / wordBytes}
	if !hasDots(cpu) || !p.findLevels(n, cpu, body) || !p.isBox(n, nest.Writes(body...)) {
		return nil
	}
	var updates []*nest.Assign
	if p.regrouper, updates = newRegrouper(n, cpu, p.blockLoop(), body); p.regrouper == nil {
		return nil
	}
	p.rows, p.tokens = p.rows.With(rows.Counter.Place), p.tokens.With(tokens.Counter.Place)
	for _, s := range p.spans {
		if p.sharesWords(s) {
			return nil
		}
		if oneToken && !s.origin.Uses.Meets(p.rows) {
			p.tokens = p.tokens.With(s.origin.Array.Place)
		}
	}
	if p.update(updates); p.products < minProducts {
		return nil
	}
	p.findRecords()
	return p
}

// isBox reports whether the loops' bounds are fixed, and nothing in them changes what the sums load.
func (p *Product) isBox(n *nest.Nest, written nest.Set) bool {
	written = written.With(p.rowLoop.Counter.Place).With(p.tokenLoop.Counter.Place)
	for _, l := range []*nest.Loop{p.rowLoop, p.tokenLoop, p.levels[0].loop, p.blockLoop()} {
		if spans := l.Spans(); len(spans) != 1 || spans[0].IsWild() || l.While != nil || n.Uses(l.Bounds()...).Meets(written) {
			return false
		}
	}
	reads := n.Reads(p.levels[0].loop)
	for s := range nest.All[*nest.Store](p.levels[0].after) {
		if reads.Meets(s.Access.Array.Peers) {
			return false
		}
	}
	rows, _ := p.rowLoop.MaxTrips()
	return rows < 0 || rows >= int64(p.Lanes)
}

// sharesWords reports whether the lanes would load parts of each other's words, as in a
// filter. Vectors of narrow lanes are better at that.
func (p *Product) sharesWords(s *span) bool {
	step, isConst := s.origin.Offset.Coef(p.rowLoop.Counter.Atom).Const()
	return isConst && step != 0 && max(step, -step) < min(s.hi-s.lo, wordBytes)
}

// Sample returns statements that cost about as much as the product, and have the source's counts.
// They leave out the copy of the inputs, which a layer's many rows share.
func (p *Product) Sample() []nest.Stmt {
	c := &chunk{Product: p, first: p.tokenLoop.Lo[0], count: count(p.tokenLoop), copies: p.NewArray(nil)}
	_, copied := c.copyInputs()
	rows := p.rowLoop.WithBody()
	rows.Schedule = nest.Schedule{Lanes: p.Lanes, Estimate: rows.Estimate}
	results := func(replacer *nest.Replacer) *nest.Loop {
		return rows.WithBody(slices.Concat(p.levels[0].before, []nest.Stmt{p.eachBlock(true, replacer.Stmts(p.steps...)...)}, p.levels[0].after)...)
	}
	tokens := p.tokenLoop.WithBody()
	if tokens.Trips() < 2 {
		return []nest.Stmt{results(copied)}
	}
	stores, unpacked := (&panel{chunk: c, width: int64(TileVectors * p.Lanes), first: rows.Lo[0]}).unpack(p.NewArray(nil), copied)
	unpacking := rows.WithBody(p.eachBlock(false, stores...))
	rows.Copies, tokens.Copies = TileVectors, TileTokens
	return []nest.Stmt{unpacking, tokens.WithBody(results(unpacked))}
}

// Fits returns whether there is a whole vector of rows, and whole blocks that scratch memory can hold.
func (p *Product) Fits() *nest.Expr {
	fits := p.And(p.suits, p.AtMost(poly.Const(int64(p.Lanes)), count(p.rowLoop)), p.Runs(p.tokenLoop))
	bytes := p.Min(count(p.tokenLoop), poly.Const(chunkTokens)).Scale(p.inputs.bytes).Plus(int64(TileVectors*p.Lanes) * p.weights.bytes)
	for _, l := range p.levels {
		fits, bytes = p.And(fits, p.Runs(l.loop)), p.Min(bytes, poly.Const(maxScratch+1)).Mul(p.Min(count(l.loop), poly.Const(maxScratch+1)))
	}
	return p.And(fits, p.AtMost(bytes, poly.Const(maxScratch)))
}

// Blocks returns the counter of the loop over blocks.
func (p *Product) Blocks() *nest.Counter { return p.blockLoop().Counter }

// Build returns the statements for sizes that fit:
//
//	for each chunk of tokens
//	  copy its inputs, with their sums
//	  for each panel of rows                      shared among threads
//	    one token:  unpack the weights in registers as they stream by
//	    several:    unpack the panel into scratch memory, then run register tiles on that
func (p *Product) Build(threads bool) []nest.Stmt {
	c := chunk{Product: p, threads: threads, first: p.tokenLoop.Lo[0], count: count(p.tokenLoop), copies: p.NewArray(nil)}
	most := p.Min(c.count, poly.Const(chunkTokens))
	blocks, _ := p.blocks()
	reserve := p.reserve(c.copies, most.Mul(blocks).Scale(p.inputs.bytes))
	if tokens, _ := p.tokenLoop.MaxTrips(); tokens >= 0 && tokens <= chunkTokens {
		return append([]nest.Stmt{reserve}, c.build()...)
	}
	chunks := nest.Range(p.NewCounter(nil), nil, p.CeilDiv(c.count, poly.Const(chunkTokens)))
	done := chunks.Counter.Poly().Scale(chunkTokens)
	c.first, c.count = c.first.Add(done), p.Min(c.count.Sub(done), poly.Const(chunkTokens))
	chunks.Body, chunks.Estimate = c.build(), 1
	return []nest.Stmt{reserve, chunks}
}

func (p *Product) reserve(array *nest.Array, bytes poly.Poly) *nest.Reserve {
	return &nest.Reserve{Array: array, Bytes: bytes, Needed: p.Bool(true), Instead: p.Outside(ir.Zero(ir.Ptr))}
}

// A chunk is the tokens whose inputs are copied together.
type chunk struct {
	*Product
	threads      bool
	first, count poly.Poly
	copies       *nest.Array
}

func (c *chunk) build() []nest.Stmt {
	stores, copied := c.copyInputs()
	copying := c.shared(c.eachToken(nil, c.count, c.eachBlock(false, stores...)), float64(len(stores)), c.count)
	many := c.And(c.AtMost(poly.Const(2), c.count), c.AtMost(poly.Const(int64(TileVectors*c.Lanes)), count(c.rowLoop)))
	return append([]nest.Stmt{copying}, nest.Branch(many, c.tiled(copied), c.streamed(copied))...)
}

// eachToken returns a loop over the chunk's tokens from one up to another.
func (c *chunk) eachToken(from, to poly.Poly, body ...nest.Stmt) *nest.Loop {
	return nest.Range(c.tokenLoop.Counter, c.first.Add(from), c.first.Add(to), body...)
}

// shared lets threads share l, which takes so many cycles for each block times the sizes.
func (c *chunk) shared(l *nest.Loop, cycles float64, sizes ...poly.Poly) *nest.Loop {
	if c.threads {
		l.Work = c.Outside(ir.ConstFloat(ir.Double, cycles))
		blocks, _ := c.blocks()
		for _, size := range append(sizes, blocks) {
			l.Work = c.Op(ir.OpFMul, ir.Double, l.Work, c.Op(ir.OpSIToFP, ir.Double, c.Index(size)))
		}
	}
	return l
}

// A panel is the rows that are summed together. The last one is moved back to be whole,
// and stores only the rows that the one before has not.
type panel struct {
	*chunk
	loop         *nest.Loop
	width        int64
	first, start poly.Poly // of the rows that it sums, and of those that it stores
}

func (c *chunk) panels(vectors int) *panel {
	p, rows := &panel{chunk: c, width: int64(vectors * c.Lanes)}, count(c.rowLoop)
	p.loop = nest.Range(c.NewCounter(c.rowLoop.Counter.Source), nil, c.CeilDiv(rows, poly.Const(p.width)))
	p.start = c.rowLoop.Lo[0].Add(p.loop.Counter.Poly().Scale(p.width))
	if p.first = p.start; !isMultiple(rows, p.width) {
		p.first = c.Min(p.start, c.rowLoop.Hi[0].Plus(-p.width))
	}
	unpacking := stepsPerField * len(c.weights.fields) / len(c.steps) // as a number of tokens
	c.shared(p.loop, c.cpu.Op*float64(len(c.steps))/float64(c.Lanes), rows, c.count.Plus(int64(unpacking)))
	return p
}

func isMultiple(p poly.Poly, of int64) bool {
	_, ok := p.DivExact(of)
	return ok
}

func (p *panel) eachRow(copies int, body ...nest.Stmt) *nest.Loop {
	l := nest.Range(p.rowLoop.Counter, p.first, p.first.Plus(p.width), body...)
	l.Lanes, l.Copies = p.Lanes, copies
	return l
}

// results returns the loop over the panel's rows for a token, with those steps for each block.
func (p *panel) results(steps ...nest.Stmt) *nest.Loop {
	isNew := p.AtMost(p.start, p.rowLoop.Counter.Poly())
	result := p.levels[0]
	after := nest.Branch(p.AtMost(p.start, p.first), result.after, nest.Branch(isNew, result.after, nil))
	return p.eachRow(int(p.width)/p.Lanes, slices.Concat(result.before, []nest.Stmt{p.eachBlock(true, steps...)}, after)...)
}

func (c *chunk) streamed(copied *nest.Replacer) []nest.Stmt {
	p := c.panels(1)
	steps := spread(p.prefetch(nil, 1), copied.Stmts(c.steps...))
	return []nest.Stmt{p.loop.WithBody(c.eachToken(nil, c.count, p.results(steps...)))}
}

func (c *chunk) tiled(copied *nest.Replacer) []nest.Stmt {
	if most, _ := c.tokenLoop.MaxTrips(); most == 1 {
		return nil
	}
	p, unpacked := c.panels(TileVectors), c.NewArray(nil)
	stores, replacer := p.unpack(unpacked, copied)
	blocks, _ := c.blocks()
	steps, height := replacer.Stmts(c.steps...), int64(TileTokens)
	tiles := nest.Range(c.NewCounter(nil), nil, c.Div(c.count, poly.Const(height)))
	share := c.Min(tiles.Counter.Poly(), poly.Const(prefetchingTiles-1))
	first := tiles.Counter.Poly().Scale(height)
	tile := c.eachToken(first, first.Plus(height), p.results(spread(p.prefetch(share, prefetchingTiles), steps)...))
	tile.Copies = TileTokens
	return []nest.Stmt{p.loop.WithBody(
		c.reserve(unpacked, blocks.Scale(c.weights.bytes*p.width)),
		p.eachRow(1, c.eachBlock(false, stores...)),
		tiles.WithBody(tile),
		c.eachToken(tiles.Hi[0].Scale(height), c.count, p.results(steps...)),
	)}
}

// prefetch returns, for each block, requests for one of so many shares of the next panel. It
// asks in the order of addresses, which memory serves far better than a stream for each lane.
func (p *panel) prefetch(share poly.Poly, shares int64) (requests []nest.Stmt) {
	for _, s := range p.spans {
		a := s.origin
		step, isConst := a.Offset.Coef(p.Blocks().Atom).Const()
		if p.side(p.Load(a)) != weights || a.Array.Rows || !p.IsPlain(a.Offset) || !isConst || step <= 0 || step > 2*(s.hi-s.lo) {
			continue
		}
		bytes := (step*p.width + shares - 1) / shares
		next := a.Offset.Substitute(p.rowLoop.Counter.Atom, p.first.Plus(p.width))
		for _, l := range p.levels {
			next = next.Substitute(l.loop.Counter.Atom, l.loop.Lo[0])
		}
		blocks, done := p.blocks()
		next = next.Add(share.Mul(blocks).Add(done).Scale(bytes)).Plus(s.lo)
		for line := int64(0); line < bytes; line += lineBytes {
			requests = append(requests, &nest.Prefetch{Access: p.Access(a.Array, nil, next.Plus(line), ir.I8), Level: 1, First: true})
		}
	}
	return requests
}

// spread puts the requests evenly between the steps, as a burst would fill the queue of misses.
func spread(requests, steps []nest.Stmt) (stmts []nest.Stmt) {
	for i, step := range steps {
		stmts = append(append(stmts, requests[i*len(requests)/len(steps):(i+1)*len(requests)/len(steps)]...), step)
	}
	return stmts
}
