package fuzz

// carrying returns a loop that carries an index, or in which most iterations change nothing.
func (g *generator) carrying() []*node {
	i := g.upTo("i", "n")
	g.loops = []*loop{i}
	at := func(operand string, offset int) *node {
		return g.element(operand, variable("i").plus(constant(offset)))
	}
	whole := func(operand string) *node { return g.whole(operand, variable("n")) }
	test := pick(g.Rand, "<", "<=", ">", ">=")
	var start string
	var body []*node
	switch g.IntN(9) {
	case 0:
		start = pick(g.Rand, "best = 0", "best = n/2", "best = k")
		body = []*node{statement("if %s "+test+" %s[best] {\nbest = i\n}", at("a", 0), whole("a"))}
	case 1:
		start = pick(g.Rand, "best, pos = n-1, max(n-2, 0)", "best, pos = 0, 0")
		body = []*node{statement("%s += %s[best] - %s[pos]\nbest, pos = i, best", g.elementOf(pick(g.Rand, "c", "d")), whole(pick(g.Rand, "a", "c")), whole("b"))}
	case 2:
		body = []*node{statement("if %s {\n"+pick(g.Rand, "best, s = i, %s", "s += %s", "s -= %s", "best, s = best+1, s*%s")+"\n}", g.condition(), g.value("$T", 1))}
	case 3:
		body = []*node{statement("if v := %s; v "+test+" %[2]s {\n%[2]s, %[3]s = v, %[2]s\n}", at("a", 0), g.element("c", constant(0)), g.element("c", constant(1)))}
	case 4:
		cell := g.element(pick(g.Rand, "c", "d"), constant(g.IntN(2)))
		body = []*node{pick(g.Rand, statement("if v := %s; v "+test+" %[2]s {\n%[2]s = v\n}", at("a", 0), cell), statement("if %s {\n%s "+pick(g.Rand, "+=", "=")+" %s\n}", g.condition(), cell, g.value("$T", 1)))}
	case 5:
		start = pick(g.Rand, "best, pos = 2*n, 1", "best, pos = 0, 0")
		body = []*node{statement("%s += %s[best] - %[2]s[pos]\nbest, pos = "+pick(g.Rand, "2*i, best", "i+1, 2*i+1", "int(int32(i)), best"), g.elementOf("c"), g.whole("a", variable("n").times(constant(2)).plus(constant(2))))}
	case 6:
		use := pick(g.Rand, "picked[i] += %[5]s", "s += picked[i] * %[5]s", "picked[i] = %[5]s\nbest += len(picked)")
		body = []*node{statement("picked := %s\nif %s {\npicked = %s\n}"+pick(g.Rand, "", " else if i%%3 == 0 {\npicked = %[4]s\n}")+"\n_ = %[4]s\n"+use,
			whole("c"), g.condition(), whole("d"), whole("d"), g.value("$T", 1))}
	default:
		for range 2 + g.IntN(2) {
			body = append(body, statement("%s = %s", at(pick(g.Rand, "c", "d"), g.IntN(3)), g.binary(at(pick(g.Rand, "c", "d"), g.IntN(3)), at(pick(g.Rand, "a", "c", "d"), g.IntN(3)))))
		}
	}
	return []*node{statement(start), inside(i, g.spoiled(body...)...), statement("%s = s + $T(best)", g.element("d", constant(0)))}
}
