package fuzz

import "fmt"

// idiom returns a statement of a kind that subscripts and operators alone do not make.
func (g *generator) idiom() *node {
	i, n, ld := variable(g.counter()), variable("n"), variable("ld")
	row := func(operand string) *node {
		return &node{format: fmt.Sprintf("%%s[%s:][:n]", i.times(n)), kind: "row", children: []*node{g.whole(operand, i.times(n).plus(n))}}
	}
	switch g.IntN(14) {
	case 0:
		return statement("copy(%s, %s)", row("c"), row(pick(g.Rand, "a", "d", "c"))).repeated(n)
	case 1:
		return statement("clear(%s)", row(pick(g.Rand, "c", "d"))).repeated(n)
	case 2:
		return statement("for r, v := range %s {\n%s[r] += v * %s\n}", row("a"), row("c"), g.value("$T", 0)).repeated(n)
	case 3: // a row of a sparse matrix
		bounds := g.whole("at", i.plus(constant(2)).plus(n))
		return statement(fmt.Sprintf("for r := %%s[%s]; r < at[%[1]s+1]; r++ {\n%%s += %%s[r] * %%s[at[r]]\n}", i),
			bounds, pick(g.Rand, &node{format: "s", kind: "$T"}, g.elementOf("c")), g.whole("a", n), g.whole("b", n)).repeated(n)
	case 4, 5: // an index that a condition keeps in range
		test := pick(g.Rand, "e >= 0", "e >= 0", "e >= 0 && e < k", "uint(e) < uint(n)", "e != -1", "e > -2")
		id := pick(g.Rand, g.element("at", i), apply("int", fmt.Sprintf("(%s)%%%%max(n, 1)", i.times(constant(3)))))
		use := pick(g.Rand, statement("%s += %s[e]", g.elementOf("c"), g.whole("b", n)), statement("%s[e] += %s", g.whole("d", n), g.value("$T", 0)),
			statement("for r := range ld {\n%s[("+i.String()+")*ld+r] += %s[e*ld+r]\n}", g.whole("c", i.plus(constant(1)).times(ld)), g.whole("b", n.times(ld))).repeated(ld))
		return statement("if e = int(%s) - 1; "+test+" {\n%s\n}", id, use)
	case 6, 7: // a window that is cut off at the ends
		window := fmt.Sprintf(pick(g.Rand, "%s*8:min(%[1]s*8+8, len(b))", "max(%s-3, 0):min(%[1]s+4, len(b))", "%s:min(%[1]s+k, len(b))", "max(%s-k, 1):%[1]s+1"), i)
		return statement("for _, v := range %s["+window+"] {\n%s += v\n}", g.whole("b", i.times(constant(8)).plus(constant(3))), pick(g.Rand, sum(), g.elementOf("c"))).repeated(variable("k"))
	case 8, 9, 10, 11:
		return g.computedIndex(i)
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

// computedIndex returns a statement whose subscript comes out of branches or of a finished loop.
func (g *generator) computedIndex(i index) *node {
	n := variable("n")
	data := g.element("at", i)
	row := g.whole("at", i.plus(constant(4)))
	find := pick(g.Rand,
		statement("e = "+i.String()+"%%max(n, 1) + "+pick(g.Rand, "-2", "1", "2")+"\nif e < 0 {\ne = -e\n} else if e >= n {\ne = 2*n - 2 - e\n}"),
		statement("e = int(%s) + 3\nif e >= n {\ne -= n\n}", data),
		statement("if %s {\ne = int(%s)\n} else {\ne = n - 1 - int(%[2]s)\n}", g.condition(), data),
		statement("if %s {\ne = int(%s)\n}", g.condition(), data),
		statement("e = 0\nfor r := range 4 {\ne += int(%s["+i.String()+"+r])\n}\ne "+pick(g.Rand, "/= 4", ">>= 2", "= min(e, n-1)"), row),
		statement("e = 0\nfor r := range n {\nif %s[r] > %s {\ne = r\n}\n}", g.whole("a", n), g.value("$T", 0)).repeated(n),
	)
	use := pick(g.Rand, statement("%s += %s[e]", g.elementOf("c"), g.whole("b", n)), statement("%s = %s / $T(e+1)", g.elementOf("c"), g.value("$T", 0)),
		statement("%s[e] += %s", g.whole("d", n), g.value("$T", 0)),
		statement("for r := range e {\n%s += %s[r]\n}", sum(), g.whole("b", n)).repeated(n),
		statement("for r := range k {\n%s[("+i.String()+")*k+r] = %s[e*k+r]\n}", g.whole("c", i.plus(constant(1)).times(variable("k"))), g.whole("b", n.times(variable("k")))).repeated(variable("k")))
	return statement("%s\n%s", find, use)
}

// loneIdiom returns a loop that does nothing else.
func (g *generator) loneIdiom() []*node {
	i := g.upTo("i", "m")
	g.loops = []*loop{i}
	return []*node{inside(i, g.spoiled(g.idiom())...), statement("%s = s", g.element("d", constant(0)))}
}
