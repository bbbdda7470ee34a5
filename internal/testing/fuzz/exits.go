package fuzz

// interrupted returns a loop that may leave before its count is up, or whose steady run ends
// when a position wraps around.
func (g *generator) interrupted() []*node {
	i := g.upTo("i", "n")
	g.loops = []*loop{i}
	var rows *loop
	if g.chance(30) {
		rows = g.upTo("j", "m")
		g.loops = []*loop{rows, i}
	}
	work := func() *node {
		return pick(g.Rand, statement("%s = %s", g.elementOf(pick(g.Rand, "c", "d")), g.value("$T", 1)), statement("%s += %s", g.element("c", variable("i")), g.value("$T", 1)),
			statement("best += int(%s)", g.element("raw", variable("i"))))
	}
	start, end := statement("best, pos = 0, 0"), statement("%s += $T(best+pos)", g.element("d", constant(0)))
	var body []*node
	switch g.IntN(5) {
	case 0:
		body = []*node{statement("if " + pick(g.Rand, "i >= k", "i == k", "i+1 > ld", "2*i >= ld+k", "uint(i) > uint(k)", "n-i < k") + " {\n" + pick(g.Rand, "break", "break", "best = i\nbreak", "return") + "\n}"), work()}
	case 1, 2:
		tested := g.element(pick(g.Rand, "a", "c", "raw"), variable("i").times(constant(pick(g.Rand, 1, 1, 2, 3, 4))).plus(constant(g.IntN(2))))
		test := pick(g.Rand, statement("if %s "+pick(g.Rand, "== 7", "> 100", "> 6", "!= %[1]s")+" {\n"+pick(g.Rand, "pos = i\nbreak", "return")+"\n}", tested), statement("if %s {\nbreak\n}", g.condition()),
			statement("if %s {\n%s\n} else if %s > 6 {\nbreak\n}", g.condition(), work(), tested))
		body = []*node{test, work()}
		g.Shuffle(2, func(x, y int) { body[x], body[y] = body[y], body[x] })
	case 3:
		size := pick(g.Rand, "(k+31)", "(ld+1)", "32", "64")
		start = statement("best, pos = 0, " + pick(g.Rand, "0", "k%%"+size, "k"))
		step := pick(g.Rand, "if pos++; pos == "+size+" {\npos = 0\n}", "if pos++; pos >= "+size+" {\npos -= "+size+"\n}", "pos = (pos+1) %% "+size,
			"pos = (pos+1) & ("+size+"-1)", "if pos--; pos < 0 {\npos = "+size+"-1\n}")
		ring := g.whole(pick(g.Rand, "d", "d", "c"), variable("k").plus(variable("ld")).plus(constant(64)))
		body = []*node{statement("%s += %s[pos]", g.element("c", variable("i")), ring), statement("%s[pos] = %s\n"+step, ring, g.value("$T", 1))}
	default:
		field := func(k int) *node {
			return g.element(pick(g.Rand, "a", "b"), variable("i").times(constant(3)).plus(constant(k)))
		}
		body = []*node{statement("if %s > 2 {\n%s = %s\n}", g.element("raw", variable("i")), g.elementOf("c"), g.binary(field(0), field(2)))}
	}
	nest := inside(i, g.spoiled(body...)...)
	if rows != nil {
		nest = inside(rows, nest)
	}
	return []*node{statement("{\n%s\n%s\n%s\n}", start, nest, end)}
}

// branching returns any nest, with many conditions and ways out.
func (g *generator) branching() []*node {
	g.isBranchy = true
	defer func() { g.isBranchy = false }()
	return g.nest(pick(g.Rand, 1, 2, 2, 2, 3))
}
