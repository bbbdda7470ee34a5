package fuzz

import (
	"fmt"
	"strings"
)

// The nests here are grids with borders, and other spellings that the optimizer has to see through.

func (g *generator) spelling() []*node {
	return pick(g.Rand, g.convolution, g.convolution, g.convolution, g.periodic, g.switched, g.pixels, g.remapped, g.treeWalk, g.ownScratch)()
}

// spelled returns a statement in which @a stands for the whole of operand a, of the given length.
func (g *generator) spelled(text string, lengths map[string]index) *node {
	n := statement("")
	for i, part := range strings.Split(strings.ReplaceAll(text, "%", "%%"), "@") {
		if i > 0 {
			name := identifier.FindString(part)
			n.children, part = append(n.children, g.whole(name, lengths[name])), "%s"+part[len(name):]
		}
		n.format += part
	}
	return n
}

func product(factors ...index) index {
	all := constant(1)
	for _, factor := range factors {
		all = all.times(factor)
	}
	return all
}

// convolution returns a padded layer on a line or on three rows, or one of its gradients.
func (g *generator) convolution() []*node {
	m, n, k, height, taps := variable("m"), variable("n"), variable("k"), pick(g.Rand, 1, 1, 3), pick(g.Rand, 1, 2, 3, 3, 5)
	size, stride := pick(g.Rand, fmt.Sprint(taps), fmt.Sprintf("min(ld, %d)", taps)), pick(g.Rand, "1", "1", "1", "2", "3", "(ld&1+1)", "(ld&3)")
	spread, pad := pick(g.Rand, "1", "1", "1", "1", "2", "(k&1+1)"), pick(g.Rand, "0", "1", "1", "2", "(ld&3)")
	in, out := "(iy*m+ix)*k+q", "(row*m+i)*n+j"
	if g.chance(50) {
		in, out = fmt.Sprintf("(q*%d+iy)*m+ix", height), fmt.Sprintf("(j*%d+row)*m+i", height)
	}
	weight := strings.NewReplacer("H", fmt.Sprint(height), "K", size).Replace(pick(g.Rand, "((ky*K+p)*k+q)*n+j", "((j*k+q)*H+ky)*K+p", "((j*H+ky)*K+p)*k+q"))
	test := fmt.Sprintf(pick(g.Rand, "if iy < 0 || iy >= %d || ix < 0 || ix >= m {\ncontinue\n}\nWORK", "if iy >= 0 && iy < %d && ix >= 0 && ix < m {\nWORK\n}"), height)
	window := func(work string) string {
		before, after := "", "\n}"
		if g.chance(50) {
			before = "for q := range k {\n"
		} else {
			work, after = "for q := range k {\n"+work+"\n}", ""
		}
		return fmt.Sprintf("%sfor ky := range %d {\nfor p := range %s {\niy, ix := row+ky-%d, i*%s+p*%s-%s\n%s\n}\n}%s",
			before, height, size, height/2, stride, spread, pad, strings.Replace(test, "WORK", work, 1), after)
	}
	inputs, outputs, weights := product(m, k, constant(height)), product(m, n, constant(height)), product(n, k, constant(height*taps))
	toInputs, toWeights := "@c["+in+"] += @a["+out+"] * @b["+weight+"]", "@d["+weight+"] += @a["+out+"] * $T(@x["+in+"])"
	body, lengths := "s = 0\n"+window("s += @a["+in+"] * @b["+weight+"]")+"\n@c["+out+"] = s", map[string]index{"a": inputs, "b": weights, "c": outputs}
	if g.chance(15) {
		test = "WORK" // zeros stand in for the padding
		term := fmt.Sprintf("t = 0\nif iy >= 0 && iy < %d && ix >= 0 && ix < m {\nt = @a[%s]\n}\ns += t * @b[%s]", height, in, weight)
		body = "s = 0\n" + window(term) + "\n@c[" + out + "] = s"
	} else if g.chance(50) {
		body, lengths = window(pick(g.Rand, toInputs, toInputs, toWeights, toInputs+"\n"+toWeights)), map[string]index{"a": outputs, "b": weights, "c": inputs, "d": weights, "x": inputs}
	}
	i, j, row := g.upTo("i", "m"), g.upTo("j", "n"), g.over("row", constant(0), constant(height))
	work := g.spelled(body, lengths).repeated(product(k, constant(height*taps)))
	if g.chance(50) {
		return []*node{inside(j, inside(row, inside(i, work)))}
	}
	return []*node{inside(row, inside(i, inside(j, work)))}
}

// periodic returns a grid whose neighbours wrap around, some of them by offsets from a table.
func (g *generator) periodic() []*node {
	wrap := func(counter, size string) string {
		offset := pick(g.Rand, "1", "-1", "2", "k", "int(@at[p])-1", "p-1")
		return fmt.Sprintf(pick(g.Rand, "(%s+%s+%s)%%%[3]s", "(%s+%s+%s)%%%[3]s", "((%s+%s)%%%s+%[3]s)%%%[3]s", "(%s+%s)%%%s", "((%s+%s)&(%s-1))", "%[1]s"), counter, offset, size)
	}
	cell := func() string { return "(" + wrap("i", "m") + ")*n+" + wrap("j", "n") }
	grid := product(variable("m"), variable("n"))
	body := pick(g.Rand, "@c[p*m*n+"+cell()+"] = @a[i*n+j] + $T(p)", "@c[i*n+j] += @a["+cell()+"]", "@c["+cell()+"] += @a[i*n+j]", "@c[i*n+j] += @c["+cell()+"]")
	switch g.IntN(6) {
	case 0:
		body = "if iy, ix := i+int(@at[p])-1, j+int(@at[4-p])-2; iy >= 0 && iy < m && ix >= 0 && ix < n {\n@c[i*n+j] += @a[iy*n+ix]\n}"
	case 1:
		body = "@c[i*n+j] += rows[" + pick(g.Rand, wrap("i", "m"), "min(max(i+p-1, 0), m-1)") + "][" + wrap("j", "n") + "]"
	}
	count := pick(g.Rand, "1", "3", "5", "min(ld, 5)", "min(ld, 5)")
	work := g.spelled("for p := range "+count+" {\n_ = p\n"+body+"\n}", map[string]index{"a": grid, "c": grid.times(constant(5)), "at": constant(5)})
	if strings.Contains(body, "rows") {
		work = statement("%s\n_ = %s", work, g.element("rows", variable("i"), variable("j")))
	}
	return []*node{inside(g.upTo("i", "m"), inside(g.upTo("j", "n"), work.repeated(constant(5))))}
}

// switched returns a loop whose subscript is picked by a size, and may start below zero.
func (g *generator) switched() []*node {
	j := g.over("j", constant(pick(g.Rand, 0, 0, 1, -3)), variable("n"))
	j.narrow = ""
	row := variable("n").plus(constant(4))
	text := "switch k & 3 {\ncase 0:\ne = j\ncase 1:\ne = j / 2\ncase 2:\ne = " + pick(g.Rand, "j / 4", "j >> 1", "(j + 1) / 2") + "\n}\n" +
		pick(g.Rand, "", "if j >= ld-n {\n@d[j+3] = @b[e+3]\n}\n") + "@c[i*(n+4)+j+3] = @a[i/2*(n+4)+e+3]"
	grid := row.times(variable("m"))
	return []*node{inside(g.upTo("i", "m"), inside(j, g.spelled("e = 0\n"+text, map[string]index{"a": grid, "b": row, "c": grid, "d": row})))}
}

// pixels returns a filter on interleaved channels that sums in a small array.
func (g *generator) pixels() []*node {
	channels := pick(g.Rand, 2, 3, 4, 4, 5)
	at := pick(g.Rand, "min(max(j+p-1, 0), n-1)", "j", "max(j-p, 0)")
	text := strings.ReplaceAll("var acc [C]$T\n"+pick(g.Rand, "", "copy(acc[:], @b[j:])\n", "acc = [C]$T(@b[j*C:])\n")+"for p := range min(k, 4) {\n_ = p\nfor q := range C {\n"+
		"acc[q] += @b[p] * $T(@x[(i*n+"+at+")*C+q])\n}\n}\n"+
		pick(g.Rand, "copy(@c[(i*n+j)*C:], acc[:])", "for q, v := range acc {\n@c[(i*n+j)*C+q] = v\n}", "@c[i*n+j] = acc[k&1] + acc[j&1]"), "C", fmt.Sprint(channels))
	grid := product(variable("m"), variable("n"), constant(channels))
	lengths := map[string]index{"b": variable("n").plus(constant(2)).times(constant(channels)), "x": grid, "c": grid}
	return []*node{inside(g.upTo("i", "m"), inside(g.upTo("j", "n"), g.spelled(text, lengths).repeated(constant(16))))}
}

// remapped returns a loop that fetches neighbouring elements from where data says, if that is inside.
func (g *generator) remapped() []*node {
	test := pick(g.Rand, "e >= 0 && e < n-1", "e > 0 && e <= n-2", "uint(e) < uint(n-1)", "e >= 0 && e+1 < n", "e >= 0 && e < k")
	text := fmt.Sprintf("if e = int(@at[i]) - 2; %s {\nfor q := range %d {\n@y[i*4+q] = @x[e*4+q] + @x[e*4+4+q]\n}\n}", test, pick(g.Rand, 2, 3, 4, 4))
	m, four := variable("m"), constant(4)
	return []*node{inside(g.upTo("i", "m"), g.spelled(text, map[string]index{"at": m, "y": m.times(four), "x": variable("n").plus(constant(1)).times(four)}))}
}

// treeWalk returns walks down complete trees of four levels.
func (g *generator) treeWalk() []*node {
	step := pick(g.Rand, "if TEST {\ne = 2*e + 1\n} else {\ne = 2 * e\n}", "r = 0\nif TEST {\nr = 1\n}\ne = 2*e + r")
	test := "@a[i*n+int(@at[j*16+e])] >= @b[j*16+e]"
	nodes := variable("k").times(constant(16))
	walk := g.spelled("e = 1\nfor range 3 {\n"+strings.Replace(step, "TEST", test, 1)+"\n}\ns += @b[j*16+e]", map[string]index{"a": product(variable("m"), variable("n")), "at": nodes, "b": nodes})
	return []*node{inside(g.upTo("i", "m"), statement("s = 0"), inside(g.upTo("j", "k"), walk), statement("%s = s", g.element("c", variable("i"))))}
}

// ownScratch returns rows that each work in scratch memory, which is made, cleared or only partly filled.
func (g *generator) ownScratch() []*node {
	length := pick(g.Rand, "n", "n", "min(n, i+1)", "max(n-i, 0)")
	space := pick(g.Rand, "own := make([]$T, max("+length+", 0)+1)", "own := tmp\nclear(own)", "own := tmp", "own := @d", "var own [32]$T")
	if strings.HasPrefix(space, "var") {
		length = "min(n, 31)"
	}
	fill := pick(g.Rand, "own[j] = ", "own[j] = ", "own[j] += ", "own[j/2] = ")
	text := fmt.Sprintf("%s\nfor j := range %s {\n%s@a[i*n+j]\n}\ns = 0\nfor j := range %[2]s {\ns = s*2 + own[j%[4]s]\n}\n@c[i] = s", space, length, fill, pick(g.Rand, "", "", "", "+1"))
	m, n := variable("m"), variable("n")
	return []*node{inside(g.upTo("i", "m"), g.spelled(text, map[string]index{"a": m.times(n), "c": m, "d": n.plus(constant(1))}).repeated(n))}
}
