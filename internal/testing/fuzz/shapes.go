package fuzz

import (
	"fmt"
	"slices"
)

// The nests here are those that the loop optimizer has a rewrite for. Chance alone would seldom make them.

func (g *generator) shape() []*node {
	defer func() { g.loops, g.written = nil, nil }()
	if g.Reassociate {
		return pick(g.Rand, g.product, g.product, g.sparse, g.unrolledSum, g.quantized, g.smallProducts, g.banded)()
	}
	if g.chance(20) {
		return g.spelling()
	}
	return pick(g.Rand, g.product, g.product, g.product, g.solve, g.filter, g.rowScratch, g.mirrored, g.iteration, g.search, g.records, g.records,
		g.sparse, g.sparse, g.sparse, g.unrolledSum, g.channels, g.channels, g.quantized, g.butterflies, g.loneIdiom, g.loneIdiom, g.loneIdiom, g.smallProducts, g.blocked, g.divided, g.divided, g.banded, g.carrying, g.carrying, g.carrying,
		g.interrupted, g.interrupted, g.interrupted, g.interrupted, g.branching, g.branching, g.branching, g.branching)()
}

func (g *generator) over(counter string, from, to index) *loop {
	l := &loop{counter: counter, from: from, to: to, extent: to, step: 1, style: g.IntN(10), narrow: g.narrow}
	if g.quirk() && g.chance(50) {
		l.step = pick(g.Rand, -1, -1, 2)
	}
	return l
}

func (g *generator) upTo(counter, size string) *loop {
	return g.over(counter, constant(0), variable(size))
}

func inside(l *loop, body ...*node) *node {
	return &node{kind: statementKind, loop: l, children: []*node{block(body...)}}
}

// writtenOut returns a loop that is no loop in the text, but so many copies of its body.
func (g *generator) writtenOut(counter string, copies int) *loop {
	return &loop{counter: counter, from: constant(0), to: constant(copies), extent: constant(copies), step: 1, writtenOut: true}
}

func sum() *node { return &node{format: "s", kind: "$T"} }

func times(x, y *node) *node {
	return &node{format: "(%s * %s)", kind: x.kind, children: []*node{x, y}}
}

// square returns an element of a matrix whose rows are n long, flat or as rows.
func (g *generator) square(operand, row, column string) *node {
	if operand == "rows" || operand == "grid" {
		return g.element(operand, variable(row), variable(column))
	}
	return g.element(operand, variable(row).times(variable("n")).plus(variable(column)))
}

// spoiled returns statements, and sometimes one more among them.
func (g *generator) spoiled(statements ...*node) []*node {
	if g.quirk() {
		return slices.Insert(statements, g.IntN(len(statements)+1), g.simple()...)
	}
	return statements
}

// product returns a nest like a matrix product, as tiles and packing need one that is nearly plain.
func (g *generator) product() []*node {
	i, j, p := g.upTo("i", "m"), g.upTo("j", "n"), g.upTo("p", "k")
	isTriangular := g.quirk()
	if isTriangular {
		triangular := pick(g.Rand, j, p)
		triangular.extent, triangular.to = i.extent, variable("i").plus(constant(g.IntN(2)))
	}
	matrix := func(operand string, rows, columns *loop) *node {
		if g.chance(25) {
			rows, columns = columns, rows
		}
		if operand == "rows" || operand == "grid" {
			return g.element(operand, variable(rows.counter), variable(columns.counter))
		}
		return g.element(operand, g.flatten([]*loop{rows, columns}))
	}
	left, right := matrix(pick(g.Rand, "a", "a", "a", "rows", "x"), i, p), matrix(pick(g.Rand, "b", "b", "b", "rows", "x"), p, j)
	if !g.T.IsFloat() && g.chance(60) { // the operands of dot instructions
		narrow := func(x *node) *node { return g.convert(x, pick(g.Rand, "$U", "$U", "int8", "uint8", "int16")) }
		left, right = narrow(matrix("x", i, p)), narrow(matrix("y", p, j))
	}
	term := times(g.convert(left, "$T"), g.convert(right, "$T"))
	fold := "%s += %s"
	if !g.Reassociate && g.chance(25) {
		term, fold = g.binary(term.children[0], term.children[1]), pick(g.Rand, fold, "%s -= %s", "%[1]s = min(%[1]s, %s)")
	}
	result := matrix(pick(g.Rand, "c", "c", "c", "grid"), i, j)
	g.loops = []*loop{i, j}
	if g.chance(40) {
		order := []*loop{i, j, p}
		free := order
		if isTriangular {
			free = order[1:]
		}
		g.Shuffle(len(free), func(a, b int) { free[a], free[b] = free[b], free[a] })
		return []*node{inside(order[0], inside(order[1], inside(order[2], statement(fold, result, term))))}
	}
	s, start := sum(), pick(g.Rand, number(0), number(0), result, g.value("$T", 0))
	total := s
	if !g.Reassociate && g.chance(50) {
		total = pick(g.Rand, g.unary(s), g.binary(s, result), g.binary(s, g.value("$T", 1)))
	}
	return []*node{inside(i, inside(j, statement("s = %s", start), inside(p, statement(fold, s, term)), statement("%s = %s", result, total)))}
}

// solve returns a triangular solve or a factorization, where each sum needs earlier ones.
func (g *generator) solve() []*node {
	i, edge := g.upTo("i", "n"), variable("i").plus(constant(pick(g.Rand, 0, 0, 0, 1)))
	j := g.over("j", constant(0), edge)
	if g.chance(35) {
		i.step, j = pick(g.Rand, -1, -1, 1), g.over("j", variable("i").plus(constant(1)), variable("n"))
	}
	j.extent = variable("n")
	matrix := pick(g.Rand, "c", "c", "grid")
	if g.loops = []*loop{i}; g.chance(40) {
		x := func(at string) *node { return g.element("d", variable(at)) }
		factor := pick(g.Rand, g.square("a", "i", "j"), g.square("a", "j", "i"), g.square("rows", "i", "j"))
		if g.chance(30) {
			return []*node{inside(i, g.spoiled(inside(j, statement("%s -= %s", x("i"), times(factor, x("j")))))...)}
		}
		return []*node{inside(i, g.spoiled(statement("s = %s", pick(g.Rand, x("i"), g.value("$T", 0))),
			inside(j, statement("s -= %s", times(factor, x("j")))), statement("%s = %s", x("i"), g.binary(sum(), g.square("a", "i", "i"))))...)}
	}
	p := g.over("p", constant(0), variable(pick(g.Rand, "i", "j")))
	p.extent, g.loops = variable("n"), []*loop{i, j}
	result := g.square(matrix, "i", "j")
	term := times(g.square(pick(g.Rand, matrix, matrix, "a"), "i", "p"), pick(g.Rand, g.square(matrix, "p", "j"), g.square(matrix, "j", "p")))
	body := []*node{inside(p, statement("%s -= %s", result, term))}
	if g.chance(60) {
		total := pick(g.Rand, sum(), g.binary(sum(), g.square(matrix, "j", "j")))
		body = []*node{statement("s = %s", result), inside(p, statement("s -= %s", term)), statement("%s = %s", result, total)}
	}
	return []*node{inside(i, inside(j, g.spoiled(body...)...))}
}

// filter returns a convolution whose window is skipped, or clamped, where it leaves the image.
func (g *generator) filter() []*node {
	i, j := g.upTo("i", "m"), g.upTo("j", "n")
	width := pick(g.Rand, constant(3), constant(3), constant(5), constant(7), variable("k"))
	p, q := g.over("p", constant(0), width), g.over("q", constant(0), width)
	g.loops = []*loop{i, j}
	reach := pick(g.Rand, "1", "1", "2", "k/2")
	operand := pick(g.Rand, "a", "a", "x")
	pixel := g.element(operand, variable("m").times(variable("n")).minus(constant(1)))
	weight := g.element("b", variable("p").times(width).plus(variable("q")))
	add := statement("s += %s", times(g.convert(pixel, "$T"), weight))
	pixel.format = operand + "[r*n+e]"
	row, column := "r = i + p - "+reach+"\n", "e = j + q - "+reach+"\n"
	var window *node
	switch g.IntN(3) {
	case 0:
		pixel.format = operand + "[min(max(r, 0), m-1)*n+max(min(e, n-1), 0)]"
		window = inside(p, inside(q, statement(row+column+"%s", add)))
	case 1:
		window = inside(p, inside(q, statement(row+column+"if r >= 0 && r < m && e >= 0 && e < n {\n%s\n}", add)))
	default:
		window = inside(p, statement(row+"if r < 0 || r >= m {\ncontinue\n}\n%s",
			inside(q, statement(column+"if e < 0 || e >= n {\ncontinue\n}\n%s", add))))
	}
	return []*node{inside(i, inside(j, g.spoiled(statement("s = 0"), window, statement("%s = s", g.square("c", "i", "j")))...))}
}

// rowScratch returns a nest that fills one temporary row for each row of its result.
func (g *generator) rowScratch() []*node {
	i, j, p := g.upTo("i", "m"), g.upTo("j", "n"), g.upTo("p", pick(g.Rand, "k", "n"))
	cell := pick(g.Rand, &node{format: "tmp[j]", kind: "$T"}, g.element("d", variable("j")))
	g.loops = []*loop{i, j, p}
	term := times(g.square(pick(g.Rand, "a", "c"), "i", "p"), g.square("b", "p", "j"))
	add := g.spoiled(statement("%s += %s", cell, term))
	g.loops, g.written = g.loops[:2], nil
	fill := []*node{inside(j, g.guarded(statement("%s = %s", cell, pick(g.Rand, number(0), g.value("$T", 1)))), inside(p, add...))}
	if g.chance(40) {
		fill = []*node{inside(j, statement("%s = 0", cell)), inside(p, inside(j, add...))}
	}
	use := inside(g.upTo("j", "n"), g.spoiled(statement("%s = %s", g.square("c", "i", "j"), pick(g.Rand, cell, g.binary(cell, g.value("$T", 1)))))...)
	return []*node{inside(i, append(fill, use)...)}
}

// mirrored returns a product with a symmetric matrix of which one triangle is stored.
func (g *generator) mirrored() []*node {
	i, j, p := g.upTo("i", "n"), g.upTo("j", "m"), g.upTo("p", "n")
	other := g.element("b", g.flatten([]*loop{p, j}))
	entry := g.element("a", variable("n").times(variable("n")).minus(constant(1)))
	entry.format = "a[max(i, p)*n+min(i, p)]"
	add := statement("s += %s", times(entry, other))
	if g.chance(60) {
		add = statement("if p "+pick(g.Rand, "<", "<=", ">")+" i {\ns += %s\n} else {\ns += %s\n}",
			times(g.square("a", "i", "p"), other), times(g.square("a", "p", "i"), other))
	}
	g.loops = []*loop{i, j}
	store := statement("%s = s", g.element("c", g.flatten([]*loop{i, j})))
	return []*node{inside(i, inside(j, g.spoiled(statement("s = 0"), inside(p, add), store)...))}
}

// iteration returns a nest whose inner loop stops when its data say so.
func (g *generator) iteration() []*node {
	i, j, p := g.upTo("i", "m"), g.upTo("j", "n"), g.upTo("p", "k")
	g.loops = []*loop{i, j}[g.IntN(2):]
	outer := g.loops
	start, result := statement("s, best = %s, 0", g.value("$T", 1)), g.target()
	total := pick(g.Rand, g.convert(sum(), result.kind), &node{format: result.kind + "(best)", kind: result.kind})
	g.loops = append(outer[:len(outer):len(outer)], p)
	limit := pick(g.Rand, number(2), number(40), g.value("$T", 0))
	test := fmt.Sprintf("s %s %%s", pick(g.Rand, "<", ">", "<=", "==", "!="))
	step := g.guarded(g.update(sum()))
	stop := statement("if "+test+" {\n"+pick(g.Rand, "break", "break", "best = -p\nbreak", "return")+"\n}", limit)
	body := []*node{step, stop, statement("best++")}
	g.Shuffle(len(body), func(a, b int) { body[a], body[b] = body[b], body[a] })
	inner := inside(p, g.spoiled(body...)...)
	if g.chance(35) {
		g.loops, g.written = outer, nil
		inner = statement("for best < min(k, 50) && "+test+" {\nbest++\n%s\n}", pick(g.Rand, number(3), g.value("$T", 0)), g.update(sum()))
	}
	nest := inside(j, start, inner, statement("%s = %s", result, total))
	if len(outer) == 2 {
		nest = inside(i, nest)
	}
	return []*node{nest}
}

// search returns a loop that only reads until a condition holds, which most data seldom meet.
func (g *generator) search() []*node {
	if g.chance(30) {
		g.loops = []*loop{g.upTo("i", "m")}
	}
	j := g.over("j", constant(g.IntN(2)), variable("n"))
	if g.chance(25) {
		j.step = -1
	}
	outer := g.loops
	g.loops = append(outer, j)
	rare := func() *node {
		kind := pick(g.Rand, "$T", "$T", "$U")
		x := g.value(kind, g.IntN(2))
		test := &node{format: "%s == %s", kind: "bool", children: []*node{x, g.value(kind, 0)}}
		if g.chance(70) {
			test.format = pick(g.Rand, "float64(%s) == 1.5", "%[1]s != %[1]s", "%s == 0", "float64(%s) > 1.99 && float64(%[1]s) < 2", "int32(%s)&63 == 37")
			test.children = test.children[:1]
		}
		if g.chance(30) {
			test = &node{format: "(%s) && (%s)", kind: "bool", children: []*node{test, g.condition()}}
		}
		return statement("if %s {\nbest = j\n"+pick(g.Rand, "break", "break", "break", "return")+"\n}", test)
	}
	body := []*node{rare()}
	for g.chance(25) {
		body = append(body, pick(g.Rand, rare(), statement("if j "+pick(g.Rand, ">", "==", "<")+" k {\nbreak\n}")))
	}
	g.loops = outer
	result := g.target()
	statements := []*node{statement("best = -1"), inside(j, body...), statement("%s = "+result.kind+"(best)", result)}
	if len(outer) > 0 {
		return []*node{inside(outer[0], statements...)}
	}
	return statements
}

// records returns a loop over a few interleaved fields, such as a pixel's colours.
func (g *generator) records() []*node {
	j, row := g.upTo("j", "n"), index(nil)
	if g.loops = []*loop{j}; g.chance(35) {
		g.loops, row = []*loop{g.upTo("i", "m"), j}, variable("i").times(variable("n"))
	}
	widths := map[string]int{}
	field := func(operand string) *node {
		if widths[operand] == 0 {
			widths[operand] = pick(g.Rand, 1, 2, 2, 3, 3, 4, 4, 5, 8)
		}
		return g.element(operand, row.plus(variable("j")).times(constant(widths[operand])).plus(constant(g.IntN(widths[operand]))))
	}
	kind, inputs, output, total := "$T", []string{"a", "a", "a", "b", "c"}, "c", sum()
	if g.chance(60) {
		kind, inputs, output = pick(g.Rand, "$U", "$U", "int", "int32", "$T"), []string{"x", "x", "x", "x", "y"}, "y"
		total = pick(g.Rand, total, &node{format: "u", kind: "$U"})
	}
	var body []*node
	for range 1 + g.IntN(4) {
		value := g.convert(field(pick(g.Rand, inputs...)), kind)
		for g.chance(45) {
			value = pick(g.Rand, g.unary(value), g.binary(value, g.convert(field(pick(g.Rand, inputs...)), kind)))
		}
		place := pick(g.Rand, total, field(output), field(output))
		body = append(body, g.guarded(statement(pick(g.Rand, "%s += %s", "%[1]s = max(%[1]s, %s)", "%s = %s"), place, g.convert(value, place.kind))))
	}
	statements := []*node{inside(j, body...), statement("%s = %s", g.element("d", row), g.convert(total, "$T"))}
	if len(g.loops) == 2 {
		return []*node{inside(g.loops[0], statements...)}
	}
	return statements
}

// banded returns a product of which only a triangle or a band is wanted.
func (g *generator) banded() []*node {
	i, j, p := g.upTo("i", "n"), g.upTo("j", "n"), g.upTo("p", "k")
	reach := pick(g.Rand, "0", "1", "5", "m")
	from := pick(g.Rand, "0", "i", "i+1", "max(i-"+reach+", 0)", "n-1-i")
	to := pick(g.Rand, "n", "i+1", "min(i+"+reach+"+1, n)", "n-i")
	j.header, j.narrow = "for j := "+from+"; j < "+to+"; j++", ""
	left, right := g.element("a", g.flatten([]*loop{i, p})), g.element(pick(g.Rand, "a", "b"), g.flatten(pick(g.Rand, []*loop{j, p}, []*loop{p, j})))
	result := g.square("c", "i", "j")
	g.loops = []*loop{i, j}
	body := g.spoiled(statement("s = 0"), inside(p, statement("s += %s", times(left, right))), statement(pick(g.Rand, "%s = %s", "%s += %s"), result, g.finished(sum())))
	return []*node{inside(i, inside(j, body...))}
}
