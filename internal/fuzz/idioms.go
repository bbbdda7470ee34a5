package fuzz

import "fmt"

// idiom returns a statement of a kind that subscripts and operators alone do not make.
func (g *generator) idiom() *node {
	i, n := variable(g.counter()), variable("n")
	row := func(operand string) *node {
		return &node{format: fmt.Sprintf("%%s[%s:][:n]", i.times(n)), kind: "row", children: []*node{g.whole(operand, i.times(n).plus(n))}}
	}
	switch g.IntN(6) {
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
