package fuzz

// The nests here are those of libraries for sparse matrices, images, signals and models.

// entries returns a loop over the entries of row i of a sparse matrix, for a body
// that gets each one's value. Its column is in the variable col.
func (g *generator) entries(body func(value *node) []*node) *node {
	i, k := variable("i"), variable("k")
	p := &loop{counter: "p", from: i.times(k), to: i.plus(constant(2)).times(k), step: 1}
	need := &access{"starts", []index{i.plus(constant(1))}}
	value := g.element("a", variable("p"))
	column := statement("col := int(%s)\n_ = col", g.element("at", variable("p")))
	switch g.IntN(8) {
	case 0, 1:
		p.from, p.to, p.header = constant(0), k, "for p, entry := range taps[i]"
		need, value = &access{"taps", []index{i, k.minus(constant(1))}}, apply("$T", "$T(entry.Weight)")
		column = statement("col := int(entry.At)\n_ = col")
	case 2:
		p.header = "for p := starts[i]; p < starts[i+1]; p++"
	case 3:
		p.header = "for p, entry := range at[starts[i]:starts[i+1]]"
		value.format = "a[starts[i]:starts[i+1]][p]"
		column = statement("col := int(entry)\n_, _, _ = col, len(%s), len(%s)", g.whole("at", p.to), g.whole("a", p.to))
	case 4:
		p.header = pick(g.Rand, "for p := uint32(starts[i]); p < uint32(starts[i+1]); p++", "for p := int(uint32(starts[i])); p < min(int(uint32(starts[i+1])), len(at)); p++")
	case 5:
		p.header = "for p := starts[i]; p < starts[i+1]; p++"
		column = statement("col := min(int(uint32(%s)), n-1)\n_ = col", column.children...)
	default:
		p.header = "for p, end := int(starts[i]), int(starts[i+1]); p < end; p++"
	}
	// The column is no statement of the block, so that shrinking keeps it.
	column.format, column.children = column.format+"\n%s", append(column.children, block(body(value)...))
	column.kind = "entry"
	return &node{kind: statementKind, loop: p, access: need, children: []*node{column}}
}

// sparse returns a product with a sparse matrix of n columns, or a resize with lists of weights.
func (g *generator) sparse() []*node {
	i, j := g.upTo("i", "m"), pick(g.Rand, g.upTo("j", "ld"), g.upTo("j", "ld"), g.writtenOut("j", pick(g.Rand, 2, 3, 4)))
	g.loops = []*loop{i}
	width := j.extent
	// picked returns an element of the row, of that width, that the column picks.
	picked := func(operand string, width, offset index) *node {
		n := g.element(operand, variable("n").times(width).minus(constant(1)))
		n.format = operand + "[" + variable("col").times(width).plus(offset).in(g.narrow) + "]"
		return n
	}
	input := pick(g.Rand, "b", "b", "b", "x")
	one := g.convert(picked(input, constant(1), nil), "$T")
	many := g.convert(picked(input, width, variable("j")), "$T")
	result, cell := g.element("c", variable("i")), g.element("c", variable("i").times(width).plus(variable("j")))
	fold := "%s += %s"
	if !g.Reassociate && g.chance(25) {
		fold = pick(g.Rand, "%s -= %s", "%[1]s = max(%[1]s, %s)", "%s = %s")
	}
	into := func(place, other *node) *node {
		return g.entries(func(value *node) []*node { return g.spoiled(g.guarded(statement(fold, place, times(value, other)))) })
	}
	across := func(place, other *node) *node {
		return g.entries(func(value *node) []*node { return g.spoiled(inside(j, statement(fold, place, times(value, other)))) })
	}
	summed := func(place, other *node) []*node {
		return []*node{statement("s = %s", pick(g.Rand, number(0), number(0), place)), into(sum(), other), statement("%s = s", place)}
	}
	var body []*node
	switch g.IntN(9) {
	case 0:
		body = summed(result, one)
	case 1:
		body = []*node{into(result, one)}
	case 2: // transposed
		body = []*node{into(picked("c", constant(1), nil), g.element("b", variable("i")))}
	case 3:
		body = []*node{across(picked("c", width, variable("j")), g.element("b", variable("i").times(width).plus(variable("j"))))}
	case 4:
		body = []*node{inside(j, summed(cell, many)...)}
	case 5:
		body = []*node{across(cell, many)}
	case 6:
		body = []*node{inside(j, statement("%s = 0", cell)), across(cell, many), inside(j, statement("%s = %s", cell, g.finished(cell)))}
	case 7: // a triangular solve, which reads what it writes
		if body = summed(result, one); !g.Reassociate {
			body = summed(result, picked("c", constant(1), nil))
		}
	default:
		channel := pick(g.Rand, apply("$T", "few[j&3]"), apply("$T", "tmp[j%%20]"))
		body = []*node{inside(j, statement("%s = 0", channel)), across(channel, many), inside(j, statement("%s = %s", cell, g.finished(channel)))}
	}
	return []*node{inside(i, g.spoiled(body...)...)}
}

// finished returns a sum, or what a last step makes of it.
func (g *generator) finished(total *node) *node {
	if g.Reassociate || g.chance(40) {
		return total
	}
	return g.unary(total)
}

// unrolledSum returns a sum that was unrolled by hand, into one variable or several.
func (g *generator) unrolledSum() []*node {
	j := g.upTo("j", "n")
	j.step, j.copies = 1, pick(g.Rand, 2, 4, 4, 8)
	if g.chance(40) {
		g.loops = []*loop{g.upTo("i", "m")}
	}
	outer, result := g.loops, g.target()
	g.loops = append(outer, j)
	add := g.guarded(g.update(pick(g.Rand, sum(), apply("$T", "few[lane&3]"), apply("$T", "few[lane&3]"))))
	statements := []*node{
		statement("s, few = 0, [4]$T{}"), inside(j, g.spoiled(add)...),
		statement("%s = "+result.kind+"(s + (few[0] + few[1]) + (few[2] + few[3]))", result),
	}
	if len(outer) > 0 {
		return []*node{inside(outer[0], statements...)}
	}
	return statements
}

// channels returns a loop that does much the same to each of a pixel's colours.
func (g *generator) channels() []*node {
	j, width := g.upTo("j", "n"), pick(g.Rand, 2, 3, 4, 4, 4, 8)
	q := g.writtenOut("q", width-pick(g.Rand, 0, 0, 0, 1))
	g.loops = []*loop{j}
	kind, input, output := "$T", pick(g.Rand, "a", "a", "c"), "c"
	if g.chance(50) {
		kind, input, output = pick(g.Rand, "$T", "float32", "int32"), pick(g.Rand, "x", "raw", "y"), pick(g.Rand, "y", "packed")
	}
	colour := func(operand string, pixel, channel index) *node {
		return g.element(operand, pixel.times(constant(width)).plus(channel))
	}
	own, place := g.convert(colour(input, variable("j"), variable("q")), kind), colour(output, variable("j"), variable("q"))
	other := pick(g.Rand, g.value(kind, 1), g.convert(colour(input, variable("j"), constant(width-1)), kind),
		g.convert(colour(input, variable("j").plus(constant(1)), constant(width-1).minus(variable("q"))), kind),
		g.convert(g.element("b", variable("q")), kind), g.convert(apply("int", "q"), kind))
	value := g.finished(g.binary(own, other))
	store := func(value *node) *node {
		s := statement("%s = %s", place, g.convert(value, place.kind))
		if g.chance(30) {
			s = statement("if %s > 1 {\n%s\n}", colour(pick(g.Rand, "b", "b", "x", "d"), variable("j"), variable("q")), s)
		}
		return inside(q, g.spoiled(g.guarded(s))...)
	}
	channel := apply("$T", "few[q&3]")
	switch g.IntN(4) {
	case 0: // all are read before any is written
		return []*node{inside(j, inside(q, statement("%s = %s", channel, g.convert(value, "$T"))), store(channel))}
	case 1: // a filter
		pixel := g.convert(colour(input, variable("j").plus(variable("p")), variable("q")), "$T")
		add := statement("%s += %s", channel, times(pixel, g.element("b", variable("p"))))
		return []*node{inside(j, statement("few = [4]$T{}"), inside(g.upTo("p", "k"), inside(q, add)), store(g.finished(channel)))}
	}
	return []*node{inside(j, store(value))}
}

// quantized returns a product with blocks of bytes, each a half and weights of 8 or 4 bits.
func (g *generator) quantized() []*node {
	i, j := g.upTo("i", "m"), g.upTo("j", "n")
	bytes := pick(g.Rand, 4, 16, 16, 32)
	p := g.over("p", constant(0), constant(bytes))
	start := g.flatten([]*loop{i, j}).times(constant(bytes + 2))
	scale := apply("$T", "$T($HFromBits(binary.LittleEndian.Uint16(%s)).Float32())", g.bytesAt("raw", start, 2))
	if g.Reassociate {
		scale = apply("$T", "$T(binary.LittleEndian.Uint16(%s) & 3)", scale.children...)
	}
	weight := g.element("raw", start.plus(constant(2)).plus(variable("p")))
	other := func(half int) *node {
		return g.element("b", variable("j").times(constant(2*bytes)).plus(constant(half*bytes)).plus(variable("p")))
	}
	add := pick(g.Rand, statement("t += $T(int8(%s)) * %s", weight, other(0)),
		statement("t += $T(int(%[1]s&15)-8)*%s + $T(int(%[1]s>>4)-8)*%[3]s", weight, other(0), other(1)))
	return []*node{inside(i, statement("s = 0"),
		inside(j, statement("t = 0"), inside(p, add), statement("s += t * %s", scale)), statement("%s = s", g.element("c", variable("i"))))}
}

// butterflies returns a stage of a Fourier transform.
func (g *generator) butterflies() []*node {
	i, j := g.upTo("i", "m"), g.over("j", constant(0), pick(g.Rand, variable("n"), variable("n"), constant(1), constant(2), constant(4)))
	first := variable("i").times(constant(2)).times(j.extent).plus(variable("j"))
	low, high := g.element("zc", first), g.element("zc", first.plus(j.extent))
	twiddle := g.element("za", variable("j").times(pick(g.Rand, constant(1), variable("k"))))
	g.loops = []*loop{i, j}
	body := g.spoiled(statement("zs = %s * %s", high, twiddle),
		statement(pick(g.Rand, "%[1]s, %[2]s = %[1]s+zs, %[1]s-zs", "%[2]s = %[1]s - zs\n%[1]s += zs"), low, high))
	if g.chance(30) {
		i, j = j, i
	}
	return []*node{inside(i, inside(j, body...))}
}

// smallProducts returns a batch of products of matrices with constant sizes.
func (g *generator) smallProducts() []*node {
	side := func(counter string) *loop {
		size := pick(g.Rand, 1, 2, 3, 3, 3, 4, 4, 4, 5, 8)
		return pick(g.Rand, g.over(counter, constant(0), constant(size)), g.over(counter, constant(0), constant(size)), g.writtenOut(counter, min(size, 4)))
	}
	i, j, p, q := g.upTo("i", "m"), side("j"), side("p"), side("q")
	matrix := func(operand string, axes ...*loop) *node {
		if g.chance(20) {
			axes[1], axes[2] = axes[2], axes[1]
		}
		return g.element(operand, g.flatten(axes[pick(g.Rand, 0, 0, 0, 0, 1):]))
	}
	term, result := times(matrix("a", i, j, q), matrix("b", i, q, p)), g.element("c", g.flatten([]*loop{i, j, p}))
	g.loops = []*loop{i, j, p}
	if g.chance(25) {
		return []*node{inside(i, inside(j, inside(q, inside(p, statement("%s += %s", result, term)))))}
	}
	body := g.spoiled(statement("s = 0"), inside(q, statement("s += %s", term)), statement("%s = %s", result, g.finished(sum())))
	return []*node{inside(i, inside(j, inside(p, body...)))}
}

// blocked returns a nest that was cut into blocks by hand.
func (g *generator) blocked() []*node {
	size := pick(g.Rand, "4", "16", "32", "max(k, 1)", "max(k, 1)")
	blocks := &loop{counter: "i", from: constant(0), to: constant(1), header: "for i := 0; i < n; i += " + size}
	j := g.upTo("j", "n")
	j.narrow, j.header = "", pick(g.Rand, "for j := i; j < min(i+"+size+", n); j++", "for j := i; j < i+"+size+" && j < n; j++")
	rows := g.upTo("p", "m")
	if g.loops = []*loop{j}; g.chance(50) {
		return []*node{inside(blocks, inside(j, g.simple()...))}
	}
	g.loops = []*loop{rows, j}
	return []*node{inside(blocks, inside(rows, inside(j, g.simple()...)))}
}
