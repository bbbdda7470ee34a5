package fuzz

import "fmt"

// idiom returns a statement of a kind that subscripts and operators alone do not make.
func (g *generator) idiom() *node {
	i, n, ld := variable(g.counter()), variable("n"), variable("ld")
	row := func(operand string) *node {
		return &node{format: fmt.Sprintf("%%s[%s:][:n]", i.times(n)), kind: "row", children: []*node{g.whole(operand, i.times(n).plus(n))}}
	}
	switch g.IntN(10) {
	case 0:
		return statement("copy(%s, %s)", row("c"), row(pick(g.Rand, "a", "d", "c")))
	case 1:
		return statement("clear(%s)", row(pick(g.Rand, "c", "d")))
	case 2:
		return statement("for r, v := range %s {\n%s[r] += v * %s\n}", row("a"), row("c"), g.value("$T", 0))
	case 3: // a row of a sparse matrix
		bounds := g.whole("at", i.plus(constant(2)).plus(n))
		return statement(fmt.Sprintf("for r := %%s[%s]; r < at[%[1]s+1]; r++ {\n%%s += %%s[r] * %%s[at[r]]\n}", i),
			bounds, pick(g.Rand, &node{format: "s", kind: "$T"}, g.elementOf("c")), g.whole("a", n), g.whole("b", n))
	case 4, 5: // an index that a condition keeps in range
		test := pick(g.Rand, "e >= 0", "e >= 0", "e >= 0 && e < k", "uint(e) < uint(n)", "e != -1", "e > -2")
		id := pick(g.Rand, g.element("at", i), apply("int", fmt.Sprintf("(%s)%%%%max(n, 1)", i.times(constant(3)))))
		use := pick(g.Rand, statement("%s += %s[e]", g.elementOf("c"), g.whole("b", n)), statement("%s[e] += %s", g.whole("d", n), g.value("$T", 0)),
			statement("for r := range ld {\n%s[("+i.String()+")*ld+r] += %s[e*ld+r]\n}", g.whole("c", i.plus(constant(1)).times(ld)), g.whole("b", n.times(ld))))
		return statement("if e = int(%s) - 1; "+test+" {\n%s\n}", id, use)
	case 6, 7: // a window that is cut off at the ends
		window := fmt.Sprintf(pick(g.Rand, "%s*8:min(%[1]s*8+8, len(b))", "max(%s-3, 0):min(%[1]s+4, len(b))", "%s:min(%[1]s+k, len(b))", "max(%s-k, 1):%[1]s+1"), i)
		return statement("for _, v := range %s["+window+"] {\n%s += v\n}", g.whole("b", i.times(constant(8)).plus(constant(3))), pick(g.Rand, sum(), g.elementOf("c")))
	}
	// A position that goes on from one iteration to the next.
	most := constant(2)
	for _, l := range g.loops {
		most = most.times(l.extent)
	}
	if g.chance(50) {
		return statement("%s += %s[pos]\npos += "+pick(g.Rand, "1", "2"), g.elementOf("c"), g.whole("b", most))
	}
	return statement(pick(g.Rand, "if true || %s", "if %s")+" {\n%s[pos] = %s\npos++\n}", g.condition(), g.whole("d", most), g.value("$T", 1))
}

// loneIdiom returns a loop that does nothing else.
func (g *generator) loneIdiom() []*node {
	i := g.upTo("i", "m")
	g.loops = []*loop{i}
	return []*node{inside(i, g.spoiled(g.idiom())...), statement("%s = s", g.element("d", constant(0)))}
}
