package fuzz

import "fmt"

// A quotient is a counter divided by something, or what that leaves. Subscripts take it as one more variable.
type quotient struct {
	format string
	// most returns its greatest value while the counter goes up to i.
	most func(i, n int) int
}

func (q quotient) of(counter string) string { return fmt.Sprintf(q.format, counter) }

var quotients = []quotient{
	{"(%s/n)", func(i, n int) int { return i / n }},
	{"Mod(%s, n)", func(i, n int) int { return min(i, n-1) }},
	{"(%s/2)", func(i, _ int) int { return i / 2 }},
	{"(%s/3)", func(i, _ int) int { return i / 3 }},
	{"(%s/32)", func(i, _ int) int { return i / 32 }},
	{"((%s+1)/2)", func(i, _ int) int { return (i + 1) / 2 }},
	{"(%s>>2)", func(i, _ int) int { return i >> 2 }},
	{"Mod(%s, 3)", func(i, _ int) int { return min(i, 2) }},
	{"Mod(%s, 32)", func(i, _ int) int { return min(i, 31) }},
	{"(%s&3)", func(i, _ int) int { return min(i, 3) }},
}

// divided returns a loop whose subscripts divide its counter: one over a whole matrix, or over packed values.
func (g *generator) divided() []*node {
	n := variable("n")
	j := g.over("j", constant(pick(g.Rand, 0, 0, 0, 1, 5)), pick(g.Rand, n, n, variable("m").times(n)))
	j.step = pick(g.Rand, j.step, j.step, 2)
	row := index(nil)
	if g.loops = []*loop{j}; g.chance(40) {
		g.loops, row = []*loop{g.upTo("i", "k"), j}, variable("i").times(j.extent)
	}
	whole, part := variable(quotients[0].of("j")), variable(quotients[1].of("j"))
	at := func(operand string) *node {
		other := variable(pick(g.Rand, quotients...).of("j"))
		element := g.element(operand, pick(g.Rand, other, other, row.plus(other), row.plus(variable("j")), whole, part, part.times(variable("m")).plus(whole)))
		if g.chance(15) {
			element = g.element(operand, row.plus(variable("j")))
			element.format = fmt.Sprintf("%s[(%s)/%d]", operand, row.plus(variable("j")), pick(g.Rand, 2, 2, 4, 32))
		}
		return element
	}
	value := g.binary(at("a"), g.convert(at(pick(g.Rand, "b", "x", "c")), "$T"))
	place := pick(g.Rand, g.element("c", row.plus(variable("j"))), g.element("c", row.plus(variable("j"))), at("c"), sum())
	statements := []*node{inside(j, g.spoiled(statement(pick(g.Rand, "%s = %s", "%s += %s"), place, value))...)}
	if len(g.loops) == 2 {
		return []*node{inside(g.loops[0], append(statements, statement("%s = s", g.element("d", variable("i"))))...)}
	}
	return append(statements, statement("%s = s", g.element("d", constant(0))))
}
