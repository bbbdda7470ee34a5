package fuzz

import (
	"fmt"
	"slices"

	"github.com/quern/quern/internal/testing/fuzz/trial"
)

func number(n int) *node { return &node{format: fmt.Sprint(n), kind: constantKind} }

func (g *generator) isFloat(kind string) bool {
	return kind == "$T" && g.T.IsFloat() || kind == "$U" && g.U.IsFloat() || kind == "$F" || trial.Number(kind).IsFloat()
}

func (g *generator) convert(x *node, kind string) *node {
	if x.kind == kind {
		return x
	}
	return &node{format: kind + "(%s)", kind: kind, children: []*node{x}}
}

// value returns an expression with at most that many levels of operators. Where sums
// may be regrouped it stays small and whole, so that they are exact in any order.
func (g *generator) value(kind string, levels int) *node {
	switch {
	case g.Reassociate:
		return g.load(kind)
	case g.isWorldly() && g.chance(50):
		return g.convert(g.decoded(levels), kind)
	case levels == 0 && g.chance(10):
		return g.convert(&node{format: "alpha", kind: "$T"}, kind)
	case levels == 0 && g.quirk():
		return g.convert(pick(g.Rand, &node{format: g.counter(), kind: "int"}, &node{format: "s", kind: "$T"}, &node{format: "t", kind: "$T"}), kind)
	case levels == 0:
		return g.load(kind)
	case g.chance(10):
		return g.convert(g.value(pick(g.Rand, "int", "int32", "$U", "float64"), levels), kind)
	case g.chance(20):
		return g.unary(g.value(kind, levels-1))
	}
	return g.binary(g.value(kind, levels-1), g.value(kind, g.IntN(levels)))
}

func (g *generator) unary(x *node) *node {
	formats := []string{"(-%s)", "(%s * 3)", "(%s + 1)", "(%s / 4)", "(%s / 7)", "max(%s, 0)", "min(%s, 100)"}
	if !g.isFloat(x.kind) {
		formats = append(formats, "(^%s)", "(%s >> 2)", "(%s << 3)", "(%s & 15)", "(%s %% 5)")
	} else if g.chance(50) {
		name := pick(g.Rand, "Abs", "Abs", "Sqrt", "Floor", "Ceil", "Round", "RoundToEven")
		if !g.NoFuse && g.chance(30) { // Go's own are not the same to the last bit
			name = pick(g.Rand, "Exp", "Log", "Tanh", "Sin")
		}
		formats = []string{x.kind + "(math." + name + "(float64(%s)))"}
	}
	return &node{format: pick(g.Rand, formats...), kind: x.kind, children: []*node{x}}
}

func (g *generator) binary(x, y *node) *node {
	format := pick(g.Rand, "(%s + %s)", "(%s + %s)", "(%s - %s)", "(%s * %s)", "(%s * %s)")
	switch {
	case g.chance(80):
	case g.isFloat(x.kind):
		format = pick(g.Rand, "(%s / %s)", "min(%s, %s)", "max(%s, %s)")
	default:
		format = pick(g.Rand, "min(%s, %s)", "max(%s, %s)", "(%s & %s)", "(%s | %s)", "(%s ^ %s)", "(%s &^ %s)",
			"(%s >> (%s & 63))", "(%s << uint8(%s))", "(%s / (%s | 1))", "(%s %% %s)")
	}
	return &node{format: format, kind: x.kind, children: []*node{x, y}}
}

// load reads an input, or sometimes what the nest writes.
func (g *generator) load(kind string) *node {
	switch {
	case g.isWorldly():
		return g.convert(g.decoded(0), kind)
	case g.Reassociate:
	case len(g.written) > 0 && g.chance(15):
		return g.convert(pick(g.Rand, g.written...), kind)
	case g.quirk() || g.chance(4):
		return g.convert(g.elementOf(pick(g.Rand, "c", "c", "c", "d", "grid", "tmp", "few")), kind)
	}
	if kind != "$T" && g.chance(70) || g.chance(8) {
		return g.convert(g.elementOf("x"), kind)
	}
	return g.convert(g.elementOf(pick(g.Rand, "a", "a", "a", "a", "b", "b", "b", "b", "rows")), kind)
}

func (g *generator) target() *node {
	switch {
	case g.Reassociate:
		return g.elementOf("c")
	case g.isWorldly() && g.chance(30):
		return &node{format: "%s." + pick(g.Rand, "X", "Y", "Z"), kind: "$T", children: []*node{g.elementOf("vc")}}
	case g.quirk():
		return g.elementOf(pick(g.Rand, "y", "grid", "tmp", "few"))
	}
	return g.elementOf(pick(g.Rand, "c", "c", "c", "c", "c", "d", "d", "y", "grid"))
}

func (g *generator) element(operand string, subscripts ...index) *node {
	n := &node{format: operand, access: &access{operand, subscripts}}
	for _, o := range trial.Operands {
		if o.Name == operand {
			n.kind = o.Elem
		}
	}
	for _, x := range subscripts {
		n.format += "[" + x.in(g.narrow) + "]"
	}
	return n
}

// whole returns an operand, which must have that length.
func (g *generator) whole(operand string, length index) *node {
	n := g.element(operand, length.minus(constant(1)))
	n.format, n.kind = operand, "slice"
	return n
}

// axes returns some of the loops, most often in their own order.
func (g *generator) axes() []*loop {
	axes := slices.Clone(g.loops)
	for len(axes) > 0 && (len(axes) > 2 && g.chance(85) || g.chance(10*len(axes))) {
		i := g.IntN(len(axes))
		axes = slices.Delete(axes, i, i+1)
	}
	if g.chance(25) {
		g.Shuffle(len(axes), func(i, j int) { axes[i], axes[j] = axes[j], axes[i] })
	}
	return axes
}

// elementOf subscripts an operand by some of the counters.
func (g *generator) elementOf(operand string) *node {
	axes := g.axes()
	last := max(len(axes)-1, 0)
	switch operand {
	case "few":
		return &node{format: "few[" + pick(g.Rand, "1", g.counter()+"&3") + "]", kind: "$T"}
	case "tmp":
		return &node{format: "tmp[" + g.counter() + "]", kind: "$T"}
	case "rows", "grid":
		return g.element(operand, g.flatten(axes[:min(1, last)]), g.flatten(axes[last:]))
	}
	flat := g.flatten(axes)
	switch {
	case len(axes) > 0 && g.quirk() && g.chance(40):
		row := g.flatten(axes[:last]).times(variable("n"))
		n := g.element(operand, row.plus(variable("n")).minus(constant(1)))
		n.format = fmt.Sprintf("%s[%s+int(%%s)]", operand, row)
		n.children = []*node{{format: "at[" + axes[last].counter + "]", kind: "index", access: &access{"at", []index{variable(axes[last].counter)}}}}
		return n
	case len(flat) > 1 && g.chance(10) && !slices.ContainsFunc(flat, func(t term) bool { return t.coef < 0 }):
		n := g.element(operand, flat)
		n.format = fmt.Sprintf(pick(g.Rand, "%s[%s:][%s]", "%s[%s:][%s]", "%s[%s:%[2]s+%s+1:%[2]s+%s+1][%[3]s]"), operand, flat[:1], flat[1:])
		return n
	}
	return g.element(operand, flat)
}

// flatten returns the row-major subscript of some counters, or something like it.
func (g *generator) flatten(axes []*loop) index {
	if len(axes) == 0 {
		return constant(pick(g.Rand, 0, 0, 1, 5))
	}
	var flat index
	for _, l := range axes {
		along, extent := variable(l.counter), l.extent
		switch {
		case l.from.String() == "1" && g.chance(50):
			along = along.plus(constant(pick(g.Rand, -1, 1)))
		case g.chance(g.quotients):
			along = variable(pick(g.Rand, quotients...).of(l.counter))
		case !g.quirk():
		case g.chance(25):
			along = along.plus(constant(pick(g.Rand, 1, 1, 2, 7, 17)))
		case g.chance(25):
			along = extent.minus(constant(1)).minus(along)
		case g.chance(20):
			diagonal := variable("n").plus(constant(1))
			along, extent = along.plus(constant(g.IntN(2))).times(diagonal), extent.times(diagonal)
		case g.chance(35):
			stride := pick(g.Rand, 2, 2, 3, 4)
			along, extent = along.times(constant(stride)).plus(constant(g.IntN(stride))), extent.times(constant(stride))
		default:
			extent = pick(g.Rand, constant(1), variable("ld"), variable("ld"), variable("n"))
		}
		flat = flat.times(extent).plus(along)
	}
	return flat
}
