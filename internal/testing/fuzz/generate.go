package fuzz

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/quern/quern/internal/testing/fuzz/trial"
)

// A generator makes nests of the kinds that people write, and then spoils them a little.
type generator struct {
	*rand.Rand
	*Program
	loops []*loop // those around the statement being made
	// quirks is the chance in percent of each departure from a plain nest.
	quirks int
	// worldly is the chance in percent of each use of what [compounds] and [generator.decoded] have.
	worldly int
	// quotients is the chance in percent that a subscript divides a counter.
	quotients int
	// narrow, if set, is the 32-bit type of counters and subscripts.
	narrow string
	// written holds the elements that statements have stored to, for others to read.
	written []*node
	// isBranchy makes conditions and ways out of loops common.
	isBranchy bool
}

const maxDepth = 4

// Generate returns the program for a seed.
func Generate(seed uint64) *Program {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), Program: &Program{Seed: seed}}
	g.T = pick(g.Rand, pick(g.Rand, trial.Numbers...), "float32", "float32", "float64", "int32", pick(g.Rand, trial.Numbers...))
	g.U = pick(g.Rand, trial.Numbers...)
	g.NoFuse = g.chance(60)
	g.Reassociate = g.T.IsFloat() && g.chance(15)
	g.quirks = pick(g.Rand, 0, 4, 10, 10, 25)
	g.Cramped = seed%2 == 1
	g.H, g.F = pick(g.Rand, trial.Float16, trial.BFloat16), pick[trial.Number](g.Rand, "float32", "float64")
	g.worldly = pick(g.Rand, 0, 0, 0, 10, 30, 70)
	g.quotients = pick(g.Rand, 0, 0, 0, 0, 10, 30)
	if g.chance(12) {
		g.narrow = pick(g.Rand, "int32", "int32", "uint32")
	}
	if g.NoFuse && g.chance(50) {
		g.disguise = g.newDisguise()
	}
	if g.Public = !g.Reassociate && g.chance(30); g.Public && g.chance(75) {
		g.Passes = pick(g.Rand, "default<O1>", "default<O1>", "default<O2>", "default<O2>", "default<O3>")
	}
	g.body = block()
	for range pick(g.Rand, 1, 1, 1, 2) {
		if seed >= ReorderedSeeds || seed%7 == 3 {
			g.body.children = append(g.body.children, g.reordered()...)
			continue
		}
		if g.chance(45) {
			g.body.children = append(g.body.children, g.shape()...)
			continue
		}
		g.body.children = append(g.body.children, g.nest(pick(g.Rand, 1, 2, 2, 2, 3, 3, 3, 4))...)
	}
	if g.quirk() {
		g.body.children = append(g.body.children, statement("%s = s", g.element("d", constant(0))))
	}
	return g.Program
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) quirk() bool { return g.chance(g.quirks) }

func (g *generator) isWorldly() bool { return g.chance(g.worldly) }

// nest returns statements that hold that many levels of loops.
func (g *generator) nest(levels int) []*node {
	if levels == 0 {
		statements := g.simple()
		for g.chance(20) {
			statements = append(statements, g.simple()...)
		}
		return statements
	}
	if levels <= 2 && g.chance(35) {
		if g.isWorldly() {
			return g.compoundReduction(levels)
		}
		return g.reduction(levels)
	}
	return []*node{g.inLoop(func() []*node {
		var statements []*node
		if g.chance(15) {
			statements = g.nest(g.IntN(levels))
		}
		if statements = append(statements, g.nest(levels-1)...); g.isBranchy && g.chance(30) {
			statements = []*node{g.guarded(statements...)}
		}
		if g.chance(15) {
			statements = append(statements, g.nest(g.IntN(levels))...)
		}
		return statements
	})}
}

func (g *generator) inLoop(body func() []*node) *node {
	l := g.newLoop()
	outer, written := g.loops, len(g.written)
	g.loops = append(slices.Clip(outer), l)
	n := inside(l, body()...)
	if !n.children[0].hasLoop() && l.step == 1 && g.chance(12) {
		l.copies = pick(g.Rand, 2, 4, 4, 8)
	}
	g.loops, g.written = outer, g.written[:written]
	return n
}

func (g *generator) newLoop() *loop {
	depth := len(g.loops)
	l := &loop{counter: [maxDepth]string{"i", "j", "p", "q"}[depth], from: constant(0), step: 1, style: g.IntN(10), narrow: g.narrow}
	if depth > 0 && g.chance(6) {
		return g.writtenOut(l.counter, pick(g.Rand, 2, 3, 4))
	}
	switch {
	case g.quirk() || depth == 3 && g.chance(60):
		l.extent = constant(pick(g.Rand, 2, 3, 3, 4, 5, 8, 16, 19))
	case g.chance(30):
		l.extent = variable(pick(g.Rand, "m", "n", "k"))
	default:
		l.extent = variable([maxDepth]string{"m", "n", "k", "k"}[depth])
	}
	l.to = l.extent
	if depth > 0 && (g.quirk() || g.chance(8)) {
		outer := pick(g.Rand, g.loops...)
		l.extent, l.to = outer.extent, outer.extent
		if edge := variable(outer.counter).plus(constant(g.IntN(2))); g.chance(50) {
			l.from = edge
		} else {
			l.to = edge
		}
	} else if g.quirk() || g.chance(10) {
		l.from, l.to = constant(1), l.to.minus(constant(g.IntN(2)))
	}
	if g.quirk() {
		l.step = pick(g.Rand, -1, -1, -1, 2, 3, 4, -2)
	} else if g.quirk() && g.chance(40) {
		l.stride = pick(g.Rand, "max(k, 1)", "max(ld/8, 1)", "m&3 + 1")
	}
	return l
}

// reduction folds a nest into a variable, and then stores that.
func (g *generator) reduction(levels int) []*node {
	name, kind := "s", "$T"
	if len(g.loops) > 1 && g.chance(30) {
		name = "t"
	} else if !g.Reassociate && g.quirk() {
		name, kind = "u", "$U"
	}
	sum, target := &node{format: name, kind: kind}, g.target()
	start := pick(g.Rand, number(0), number(0), number(1), g.convert(target, kind), g.value(kind, 0))
	if g.Reassociate {
		start = number(0)
	}
	result := g.convert(sum, target.kind)
	var fold func(levels int) []*node
	fold = func(levels int) []*node {
		if levels > 0 {
			return []*node{g.inLoop(func() []*node { return fold(levels - 1) })}
		}
		if !g.Reassociate && g.chance(12) {
			result = &node{format: target.kind + "(best)", kind: target.kind}
			test := pick(g.Rand, "<", "<", "<=", ">", ">=")
			return []*node{statement(fmt.Sprintf("if v := %%s; v %s %s {\n%[2]s, best = v, %s\n}", test, name, g.counter()), g.value(kind, 1))}
		}
		statements := []*node{g.guarded(g.update(sum))}
		if g.quirk() {
			statements = append(statements, g.simple()...)
		}
		return statements
	}
	statements := append([]*node{statement(name+" = %s", start)}, fold(levels)...)
	if g.quirk() && !g.Reassociate {
		statements = statements[1:] // the sum goes on from one outer iteration to the next
	}
	if g.chance(30) && !g.Reassociate {
		result = g.binary(result, g.value(target.kind, 1))
	}
	return append(statements, statement(pick(g.Rand, "%s = %s", "%s = %s", "%s += %s"), target, result))
}

// update returns a statement that folds a value into a variable or element.
func (g *generator) update(place *node) *node {
	value := g.value(place.kind, pick(g.Rand, 0, 1, 1, 2))
	if g.chance(50) {
		value = times(g.load(place.kind), g.load(place.kind))
	}
	switch {
	case g.Reassociate || g.chance(70):
		return statement(pick(g.Rand, "%s += %s", "%s += %s", "%s += %s", "%s -= %s"), place, value)
	case g.chance(60):
		return statement(pick(g.Rand, "%[1]s = min(%[1]s, %s)", "%[1]s = max(%[1]s, %s)", "if v := %[2]s; v < %[1]s {\n%[1]s = v\n}"), place, value)
	}
	return statement("%s = %s", place, g.binary(place, value))
}

// simple returns statements without loops.
func (g *generator) simple() []*node {
	target := g.target()
	var statements []*node
	switch {
	case g.Reassociate:
		statements = []*node{g.update(target)}
	case g.chance(10):
		return []*node{g.idiom()}
	case g.isWorldly():
		return []*node{g.guarded(g.compoundStatement())}
	case g.disguise != nil && g.chance(10):
		return []*node{g.handOff()}
	case g.quirk() && g.chance(50):
		statements = []*node{statement(pick(g.Rand, "s = %s", "t = %s", "s, t = t, %s", "s += %s"), g.value("$T", 1))}
		statements = append(statements, statement("%s = %s", target, g.convert(&node{format: pick(g.Rand, "s", "t"), kind: "$T"}, target.kind)))
		g.Shuffle(2, func(i, j int) { statements[i], statements[j] = statements[j], statements[i] })
	case (g.quirk() || g.isBranchy) && g.chance(30) && len(g.loops) > 0:
		return []*node{statement("if %s {\n"+pick(g.Rand, "continue", "continue", "break", "return")+"\n}", g.condition())}
	case g.quirk() && g.chance(20):
		other := g.elementOf(pick(g.Rand, "c", "d"))
		return []*node{statement("%[1]s, %[2]s = %[2]s, %[1]s", other, g.elementOf("c"))}
	case g.chance(50):
		statements = []*node{g.update(target)}
	default:
		statements = []*node{statement("%s = %s", target, g.value(target.kind, g.IntN(4)))}
	}
	g.written = append(g.written, target)
	return []*node{g.guarded(statements...)}
}

// guarded may put statements under a condition.
func (g *generator) guarded(statements ...*node) *node {
	switch {
	case !g.quirk() && !g.chance(5) && !(g.isBranchy && g.chance(60)):
		return statement("{\n%s}", block(statements...))
	case g.chance(70) && !(g.isBranchy && g.chance(60)):
		return statement("if %s {\n%s}", g.condition(), block(statements...))
	}
	return statement("if %s {\n%s} else {\n%s}", g.condition(), block(statements...), block(g.simple()...))
}

func (g *generator) counter() string {
	if len(g.loops) == 0 {
		return "n"
	}
	return pick(g.Rand, g.loops...).counter
}

func (g *generator) condition() *node {
	test := pick(g.Rand, "<", "<=", ">", ">=", "==", "!=")
	switch g.IntN(8) {
	case 0:
		return &node{format: "(%s " + pick(g.Rand, "&&", "||") + " %s)", kind: "bool", children: []*node{g.condition(), g.condition()}}
	case 1, 2:
		return &node{format: fmt.Sprint(g.counter(), test, pick(g.Rand, g.counter(), g.counter()+"+2", "1", "k", "n-2")), kind: "bool"}
	case 3:
		return &node{format: g.counter() + pick(g.Rand, "&1 == 0", "%%3 != 1"), kind: "bool"}
	}
	kind := pick(g.Rand, "$T", "$T", "$U")
	return &node{format: "%s " + test + " %s", kind: "bool", children: []*node{g.load(kind), pick(g.Rand, number(g.IntN(3)), g.value(kind, 0))}}
}
