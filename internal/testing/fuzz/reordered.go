package fuzz

import (
	"fmt"
	"slices"
	"strings"
)

// The nests here are those whose iterations depend on each other, and which run in another order all the same.

// ReorderedSeeds is the seed from which on all programs are of these kinds.
const ReorderedSeeds = 1 << 40

func (g *generator) reordered() []*node {
	defer func() { g.loops, g.written = nil, nil }()
	if g.Reassociate {
		return g.scan()
	}
	return pick(g.Rand, g.scan, g.sieve, g.sieve, g.lookUp, g.histogram, g.wavefront, g.wavefront, g.wavefront, g.sweeps, g.sweeps, g.smallSort, g.stages, g.stages, g.bitmap, g.bitFields)()
}

// alongRow returns a loop over j, sometimes inside one over rows, with statements before and after it.
func (g *generator) alongRow(first string, body func(at func(operand string, offset int) *node) []*node, last string) []*node {
	j, row := g.over("j", constant(1), variable("n")), index(nil)
	if g.loops = []*loop{j}; g.chance(25) {
		g.loops, row = []*loop{g.upTo("i", "k"), j}, variable("i").times(variable("n"))
	}
	inner := inside(j, g.spoiled(body(func(operand string, offset int) *node {
		return g.element(operand, row.plus(variable("j")).plus(constant(offset)))
	})...)...)
	statements := []*node{statement(first), inner, statement("%s = "+last, g.element("d", row))}
	if len(g.loops) == 2 {
		return []*node{inside(g.loops[0], statements...)}
	}
	return statements
}

// scan returns a loop that uses running values.
func (g *generator) scan() []*node {
	return g.alongRow(pick(g.Rand, "s, t = 0, 0", "s, t = 1, 2"), func(at func(string, int) *node) (body []*node) {
		x := pick(g.Rand, at("a", 0), at("a", 0), at("c", 0), g.convert(at("x", 0), "$T"), times(at("a", 0), at("b", 0)))
		if g.chance(30) {
			return []*node{statement(pick(g.Rand, "%s = %s + %s", "%s = max(%s, %s)", "%s = %s - %s",
				"if v := %[3]s; v > 1 {\n%[1]s = %[2]s + v\n} else {\n%[1]s = %[2]s\n}", "if v := %[3]s; v > 1 {\n%[1]s = %[2]s + v\n} else {\n%[1]s = 0\n}"), at("c", 0), at("c", -1), x)}
		}
		updates := []string{"V += %s", "V += %s", "V -= %s", "V = min(V, %s)", "V = %s", "if v := %s; v > V {\nV = v\n}", "if v := %s; v <= V {\nV = v\n}",
			"if v := %s; v > 1 {\nV = v\n}", "if v := %s; v > 1 {\nV += v\n} else {\nV = 0\n}", "if v := %s; v < 1 {\nV++\n} else if v > 3 {\nV = v\n}"}
		if !g.T.IsFloat() {
			updates = append(updates, "V = V*31 + %s", "V = V<<2 + %s", "V ^= %s", "V *= %s", "V = %s - V", "V = max(V+%s, 0)", "V = min(V-2, %s)",
				"V = (V<<2 | %s&3) & 63", "V = V<<1 ^ %s&1", "V = (V*5 + %s) & 31", "V = (V<<1 | %s&3) & 63")
		}
		update := func(name string, x *node) *node {
			return statement(strings.ReplaceAll(pick(g.Rand, updates...), "V", name), x)
		}
		body = []*node{update("s", x), statement("%s = "+pick(g.Rand, "s", "s", "s - t"), at("c", 0))}
		if g.chance(40) && !g.Reassociate {
			body = append(body, update("t", pick(g.Rand, sum(), g.binary(sum(), x), at("b", 0))))
		}
		g.Shuffle(len(body), func(a, b int) { body[a], body[b] = body[b], body[a] })
		return body
	}, "s + t")
}

// sieve returns a loop that fills lists with what passes a test, or counts into bins.
func (g *generator) sieve() []*node {
	n := variable("n")
	return g.alongRow("pos, best = 0, 0", func(at func(string, int) *node) []*node {
		input := pick(g.Rand, "a", "a", "c")
		x := at(input, 0)
		test := pick(g.Rand, g.condition(), apply("bool", "%s > 1", x), apply("bool", "%s != %s", x, at(input, -1)),
			apply("bool", "j == 1 || %s > %s && %s < 3", x, at("b", 0), at("x", 0)), apply("bool", "%s[uint8(%s)&15] > 1", g.whole("b", constant(16)), at("x", 0)),
			apply("bool", "%s[j>>3]>>(j&7)&1 != 0", g.whole("raw", n)))
		value := pick(g.Rand, x, x, apply("$T", "$T(j)"), g.value("$T", 1))
		list := func(operand, cursor string) *node {
			return statement("%s["+cursor+"] = %s\n"+cursor+"++", g.whole(operand, n), value)
		}
		bin := pick(g.Rand, apply("int", "int(float64(%s)*0.7+2) & 7", x), apply("int", "min(int(math.Abs(float64(%s))/0.3)&1023, n-1)", x), g.element("at", variable("j")))
		switch g.IntN(7) {
		case 0:
			return []*node{statement("if %s {\n%s\n} else {\n%s\n}", test, list("c", "pos"), list("d", "best"))}
		case 1:
			return []*node{statement("if %s {\n%s\n}\nif %s {\n%s\n}", test, list("c", "pos"), g.condition(), list(pick(g.Rand, "c", "d"), "best"))}
		case 2:
			return []*node{statement("if %s {\n%s[pos], %s[pos] = %s, %s\npos++\n}", test, g.whole("c", n), g.whole("y", n), value, at("x", 0))}
		case 3:
			return []*node{g.guarded(statement("%s[%s] += %s", g.whole("c", n.plus(constant(8))), bin, pick(g.Rand, number(1), value)))}
		case 4:
			return []*node{statement("if %s {\n%s[%s]++\ns += %s\n}", test, g.whole("c", n.plus(constant(8))), bin, value)}
		}
		return []*node{statement("if %s {\n%s\n}", test, list("c", "pos"))}
	}, "s + $T(pos) - $T(best)")
}

// lookUp returns a loop that indexes a table with a few bits of its data.
func (g *generator) lookUp() []*node {
	return g.alongRow("", func(at func(string, int) *node) []*node {
		bits := pick(g.Rand, 1, 2, 3, 4, 4, 5, 6, 8)
		index := apply("int", fmt.Sprintf(pick(g.Rand, "uint8(%%s)&(1<<%d-1)", "uint8(%%s)>>(8-%d)", "uint16(%%s)>>3&(1<<%d-1)"), bits), at("x", 0))
		length := constant(1<<bits - pick(g.Rand, 0, 0, 0, 1))
		entry := apply("$T", "%s[%s]", g.whole(pick(g.Rand, "b", "b", "b", "c"), length), index)
		return []*node{g.guarded(statement(pick(g.Rand, "%s = %s", "%s += %s"), pick(g.Rand, at("c", 0), at("c", 0), sum()), entry))}
	}, "s")
}

// histogram returns a nest that counts into the bins of one or two small tables.
func (g *generator) histogram() []*node {
	i, j := g.upTo("i", pick(g.Rand, "m", "k")), pick(g.Rand, g.upTo("j", "n"), g.over("j", constant(1), variable("n").times(constant(9))))
	g.loops = []*loop{i, j}
	var body []*node
	for range pick(g.Rand, 1, 1, 2) {
		bits := pick(g.Rand, 1, 2, 2, 3, 4, 5, 8)
		key := g.element(pick(g.Rand, "raw", "raw", "x"), pick(g.Rand, variable("j"), variable("i").plus(variable("j"))))
		bin := apply("int", fmt.Sprintf(pick(g.Rand, "uint8(%%s)&(1<<%d-1)", "uint8(%%s)>>(8-%d)", "min(uint8(%%s), 1<<%d-1)", "2*int(uint8(%%s)>>(8-%d))+1"), bits), key)
		table := pick(g.Rand, "c", "d", "y", "at")
		update := statement("%s[%s]++", g.whole(table, constant(2<<bits-pick(g.Rand, 0, 0, 0, 1<<bits+1))), bin)
		if table == "c" && g.chance(60) {
			update = statement("%s[%s] += %s", g.whole(table, constant(2<<bits)), bin, g.element(pick(g.Rand, "a", "a", "c"), variable("j")))
		}
		body = append(body, g.guarded(update))
	}
	return []*node{inside(i, inside(j, g.spoiled(body...)...))}
}

// swap exchanges two buffers of that length.
func (g *generator) swap(length index) *node {
	return statement("%[1]s, %[2]s = %[2]s, %[1]s", g.whole("c", length), g.whole("d", length))
}

// combined joins terms as stencils and dynamic programs do.
func (g *generator) combined(terms ...*node) *node {
	g.Shuffle(len(terms), func(a, b int) { terms[a], terms[b] = terms[b], terms[a] })
	result := terms[0]
	format := pick(g.Rand, "min(%s, %s)", "max(%s, %s)", "(%s + %s)", "((%s + %s) / 2)")
	for _, term := range terms[1:] {
		if g.chance(40) {
			term = apply("$T", pick(g.Rand, "(%s + 1)", "(%s - 2)"), term)
		}
		if result = apply("$T", format, result, term); g.quirk() {
			result = g.unary(result)
		}
	}
	return result
}

// wavefront returns a recurrence in two dimensions that keeps a table, two rows or one.
func (g *generator) wavefront() []*node {
	i, j, n := g.over("i", constant(1), variable("m")), g.over("j", constant(1), variable("n")), variable("n")
	g.loops = []*loop{i, j}
	column := func(offset int) index { return variable("j").plus(constant(offset)) }
	table := pick(g.Rand, "c", "c", "grid")
	cell := func(row, offset int) *node {
		if table == "grid" {
			return g.element(table, variable("i").plus(constant(row)), column(offset))
		}
		return g.element(table, variable("i").plus(constant(row)).times(n.plus(constant(1))).plus(column(offset)))
	}
	a, b := g.element("a", variable("i")), g.element("b", variable("j"))
	cost := pick(g.Rand, apply("$T", "max(%s-%s, 0)", a, b), apply("$T", "$T(unequal(%s, %s))", g.element("x", variable("i")), g.element("x", column(-1))),
		apply("$T", "$T(unequal(%s, %s))", a, b), g.square("a", "i", "j"), g.value("$T", 1))
	var before, body, after []*node
	plus := func(x *node) *node { return apply("$T", "(%s + %s)", x, cost) }
	switch g.IntN(3) {
	case 0:
		terms := []*node{cell(0, -1), cell(-1, 0)}
		for g.chance(65) {
			terms = append(terms, pick(g.Rand, plus(cell(-1, -1)), plus(cell(-1, -1)), cell(g.IntN(3)-1, g.IntN(3)-1)))
		}
		body = []*node{statement("t = %s\n%s = t", g.combined(terms...), cell(0, 0))}
		if g.chance(45) {
			i.from, j.from = constant(0), constant(0)
			starts := pick(g.Rand, "if i == 0 || j == 0 {\n%[1]s = $T(i + j)\n} else {\n%[4]s}", "if i > 0 && j > 0 {\n%[4]s}",
				"if i == 0 && j == 0 {\n%[1]s = 1\n} else if i == 0 {\n%[1]s = %[2]s + 1\n} else if j < 1 {\n%[1]s = %[3]s - 1\n} else {\n%[4]s}")
			body = []*node{statement(starts, cell(0, 0), cell(0, -1), cell(-1, 0), block(body...))}
		}
	case 1:
		at := func(offset int) *node { return g.element("c", column(offset)) }
		before = []*node{statement("s, %[1]s = %[1]s, $T(i)", g.element("c", constant(0)))}
		body = []*node{statement("t = %s\ns, %[2]s = %[2]s, t", g.combined(at(0), at(-1), plus(sum())), at(0))}
	default:
		body = []*node{statement("t = %s\n%s = t", g.combined(g.element("c", column(0)), g.element("d", column(-1)), plus(g.element("c", column(-1)))), g.element("d", column(0)))}
		before = []*node{statement("%s = $T(i)", g.element("d", constant(0)))}
		after = []*node{pick(g.Rand, g.swap(n), g.swap(n), statement("copy(%s[:max(n, 0)], d)", g.whole("c", n)).repeated(n))}
	}
	if g.chance(50) {
		body = append(body, statement(pick(g.Rand, "u = max(u, $U(t))", "u += $U(t)", "if $U(t) > u {\nu, best, pos = $U(t), i, j\n}", "if $U(t) <= u {\nu, best = $U(t), i+j\n}")))
		if g.chance(30) {
			before, after = append(before, statement("u = 0")), append(after, statement("%s = u", g.element("y", variable("i"))))
		}
	}
	rows := inside(i, slices.Concat(before, []*node{inside(j, g.spoiled(body...)...)}, after)...)
	return []*node{rows, statement("%s = u + $U(best-pos)", g.element("y", constant(0)))}
}

// A mesh is the loops of a stencil in up to three dimensions.
type mesh struct {
	*generator
	sizes []string
}

// sweep returns a nest that sets the interior of one field from the neighbours in others.
func (m mesh) sweep(to string, from ...string) *node {
	counters := []string{"i", "j", "q"}[:len(m.sizes)]
	element := func(operand string, moved, by int) *node {
		var at index
		for d, size := range m.sizes {
			if at = at.times(variable(size)).plus(variable(counters[d])); d == moved {
				at = at.plus(constant(by))
			}
		}
		n := m.element(operand, at)
		n.kind = "$T"
		return n
	}
	terms, margin := []*node{element(pick(m.Rand, from...), 0, 0)}, pick(m.Rand, 1, 1, 1, 2)
	for range 1 + m.IntN(4) {
		terms = append(terms, element(pick(m.Rand, from...), m.IntN(len(m.sizes)), m.IntN(2*margin+1)-margin))
	}
	if m.chance(20) {
		terms = append(terms, element(pick(m.Rand, to, "a"), 0, 0))
	}
	nest := statement("%s = %s", element(to, 0, 0), m.combined(terms...))
	edge := -1
	if m.chance(12) {
		edge = m.IntN(len(m.sizes))
	}
	for d, size := range slices.Backward(m.sizes) {
		l := m.over(counters[d], constant(margin), variable(size).minus(constant(margin)))
		if d == edge {
			l = m.writtenOut(counters[d], 1)
			nest = statement("%s = %s", element(to, 0, 0), pick(m.Rand, element(from[0], d, 1), apply("$T", "alpha")))
			for inner := len(m.sizes) - 1; inner > d; inner-- {
				nest = inside(m.upTo(counters[inner], m.sizes[inner]), nest)
			}
		}
		nest = inside(l, nest)
	}
	return nest
}

func (g *generator) newMesh() mesh {
	return mesh{g, pick(g.Rand, []string{"n"}, []string{"m", "n"}, []string{"m", "n"}, []string{"m", "n", "n"})}
}

// sweeps returns the time steps of a stencil.
func (g *generator) sweeps() []*node {
	m := g.newMesh()
	steps := pick(g.Rand, g.upTo("p", "k"), g.over("p", constant(0), constant(pick(g.Rand, 3, 7, 20))))
	g.loops = []*loop{steps}
	size := constant(1)
	for _, each := range m.sizes {
		size = size.times(variable(each))
	}
	body := []*node{m.sweep("c", "d"), pick(g.Rand, m.sweep("d", "c"), m.sweep("d", "c", "d"), g.swap(size), g.swap(size))}
	if g.chance(30) {
		body = slices.Insert(body, g.IntN(2), m.sweep(pick(g.Rand, "c", "d"), "c", "d"))
	}
	return []*node{inside(steps, g.spoiled(body...)...)}
}

// stages returns nests of which each reads what the one before wrote.
func (g *generator) stages() []*node {
	m := g.newMesh()
	size, demand := constant(1), constant(1)
	for _, each := range m.sizes {
		size, demand = size.times(variable("max("+each+", 0)")), demand.times(variable(each))
	}
	between := pick(g.Rand, "d", "stage")
	nests := []*node{m.sweep(between, "a"), m.sweep("c", between, "a")}
	for g.chance(30) {
		nests = append(nests, m.sweep(pick(g.Rand, "c", between), "c", between))
	}
	// Naming an operand as large keeps the sizes within memory, even where no loop runs.
	return []*node{statement("{\nstage := make([]$T, "+size.String()+")\n_, _ = stage, %s\n%s}", g.whole("b", demand), block(nests...))}
}

// smallSort returns a loop that sorts a few neighbours of each element.
func (g *generator) smallSort() []*node {
	return g.alongRow("", func(at func(string, int) *node) []*node {
		count := pick(g.Rand, 3, 4, 5, 7, 9)
		sort := pick(g.Rand,
			"for p := 1; p < N; p++ {\nfor q := p; q > 0 && w[q] < w[q-1]; q-- {\nw[q], w[q-1] = w[q-1], w[q]\n}\n}",
			"for p := range N {\nfor q := range N-1-p {\nif w[q] > w[q+1] {\nw[q], w[q+1] = w[q+1], w[q]\n}\n}\n}",
			"for p := 1; p < N; p++ {\nv, q := w[p], p\nfor ; q > 0 && w[q-1] > v; q-- {\nw[q] = w[q-1]\n}\nw[q] = v\n}",
			"for p := range N {\nleast := p\nfor q := p+1; q < N; q++ {\nif w[q] < w[least] {\nleast = q\n}\n}\nw[p], w[least] = w[least], w[p]\n}")
		fill := statement("var w [N]$T\nfor p := range w {\nw[p] = %s[j+p]\n}\n", g.whole("a", variable("n").plus(constant(count))))
		fill.format = strings.ReplaceAll(fill.format+sort, "N", fmt.Sprint(count))
		return []*node{statement("{\n%s\n%s = w["+fmt.Sprint(g.IntN(count))+"]\n}", fill.repeated(constant(count*count)), at("c", 0))}
	}, "s")
}

// bitmap returns a loop that packs the outcomes of a test into words.
func (g *generator) bitmap() []*node {
	width := pick(g.Rand, 8, 16, 32, 64)
	i, j := g.upTo("i", "m"), g.over("j", constant(0), constant(width))
	g.loops = []*loop{i, j}
	test := pick(g.Rand, apply("bool", "%s > 1", g.element("a", variable("i").times(constant(width)).plus(variable("j")))), g.condition())
	set := statement("if %s {\nw |= 1 << "+pick(g.Rand, "j", "j", fmt.Sprintf("(%d - j)", width-1))+"\n}", test)
	return []*node{inside(i, statement(fmt.Sprintf("{\nvar w uint%d\n%%s\n%%s = $U(w) + $U(w>>%d)\n}", width, width-7), inside(j, set), g.element("y", variable("i"))))}
}

// bitFields returns a loop that unpacks fields of a few bits, or packs them.
func (g *generator) bitFields() []*node {
	width, start := pick(g.Rand, 2, 3, 4, 5, 6, 10, 12), pick(g.Rand, 0, 0, 0, 3, 16)
	bit := fmt.Sprintf("(j*%d+%d)", width, start)
	at, shift := bit+pick(g.Rand, "/8", ">>3"), bit+pick(g.Rand, "%%8", "&7")
	j := g.upTo("j", "n")
	g.loops = []*loop{j}
	raw := g.whole("raw", variable("n").times(constant(pick(g.Rand, 2, 2, 2, 1))).plus(constant(4)))
	body := statement(fmt.Sprintf("%%[1]s = $U((uint16(%%[2]s[%s]) | uint16(%%[2]s[%[1]s+1])<<8) >> (%s) & (1<<%d-1))", at, shift, width), g.element("y", variable("j")), raw)
	if g.chance(25) {
		body = statement("%[2]s["+at+"] |= uint8(%[1]s) << ("+shift+")", g.element("x", variable("j")), raw)
	}
	return []*node{inside(j, g.spoiled(body)...)}
}
