package fuzz

import "fmt"

// A compound is a type that Go's operators alone do not serve: a half, a complex number or a struct.
type compound struct {
	kind                 string
	input, output, local string // the variables of that type
	unary, binary        []string
	// fold takes a place, then two values.
	fold []string
	// from makes one of a number of the kind part. Parts are the ways back to that kind.
	from, part string
	parts      []string
}

var compounds = []compound{
	{
		kind: "$H", input: "ha", output: "hc", local: "hs",
		unary:  []string{"%s.Neg()", "%s.Abs()", "%s.Sqrt()", "$HFrom(%s.Float64() * 1.7)", "$HFromInt(int64(%s.Float32() * 1500))"},
		binary: []string{"%s.Add(%s)", "%s.Add(%s)", "%s.Sub(%s)", "%s.Mul(%s)", "%s.Mul(%s)", "%s.Div(%s)", "%s.Rem(%s)", "%s.Min(%s)", "%s.Max(%s)", "lesser(%s, %s)"},
		fold:   []string{"%s = %[1]s.Add(%s.Mul(%s))", "%s = %s.FMA(%s, %[1]s)", "%s = %[1]s.Max(%s.Sub(%s))"},
		from:   "$HFrom(%s)", part: "float32", parts: []string{"%s.Float32()"},
	},
	{
		kind: "$C", input: "za", output: "zc", local: "zs",
		unary:  []string{"(-%s)", "(%s * 1i)", "(%s * 0.5)", "complex(real(%[1]s), -imag(%[1]s))", "$C(complex64(%s))"},
		binary: []string{"(%s + %s)", "(%s + %s)", "(%s - %s)", "(%s * %s)", "(%s * %s)", "(%s * %s)", "(%s / %s)"},
		fold:   []string{"%s += %s * %s", "%s -= %s * %s", "%s += %s - %s"},
		from:   "complex(%s, 1)", part: "$F", parts: []string{"real(%s)", "imag(%s)"},
	},
	{
		kind: "vec[$T]", input: "va", output: "vc", local: "vs",
		unary:  []string{"%s.scaled(alpha)", "%s.rotated()"},
		binary: []string{"%s.plus(%s)", "%s.plus(%s)", "%s.cross(%s)", "%s.scaled(%s.Y)"},
		fold:   []string{"%s.add(%s.scaled(%s.X))", "%s = %[1]s.plus(%s.plus(%s))", "%s.Z += %s.dot(%s)"},
		from:   "splat(%s)", part: "$T", parts: []string{"%s.X", "%s.Y", "%s.Z", "%[1]s.dot(%[1]s)"},
	},
}

func apply(kind, format string, operands ...*node) *node {
	return &node{format: format, kind: kind, children: operands}
}

func (g *generator) compoundValue(c compound, levels int) *node {
	switch {
	case g.Reassociate:
		return g.elementOf(c.input)
	case g.chance(8):
		return apply(c.kind, c.from, g.value(c.part, levels))
	case levels == 0:
		return g.elementOf(pick(g.Rand, c.input, c.input, c.input, c.input, c.input, c.output))
	case g.chance(25):
		return apply(c.kind, pick(g.Rand, c.unary...), g.compoundValue(c, levels-1))
	}
	return apply(c.kind, pick(g.Rand, c.binary...), g.compoundValue(c, levels-1), g.compoundValue(c, g.IntN(levels)))
}

func (g *generator) fold(c compound, place *node) *node {
	return statement(pick(g.Rand, c.fold...), place, g.compoundValue(c, 0), g.compoundValue(c, g.IntN(2)))
}

// compoundStatement stores a compound, or an integer's bytes.
func (g *generator) compoundStatement() *node {
	if g.chance(15) {
		bits := pick(g.Rand, 16, 32, 64)
		return statement(fmt.Sprintf("%s.PutUint%d(%%s, %%s)", g.byteOrder(), bits), g.bytes("packed", bits/8), g.convert(g.value("int32", 1), fmt.Sprint("uint", bits)))
	}
	c := pick(g.Rand, compounds...)
	if g.chance(35) {
		return g.fold(c, g.elementOf(c.output))
	}
	return statement("%s = %s", g.elementOf(c.output), g.compoundValue(c, g.IntN(3)))
}

// compoundReduction folds a nest into a compound variable, and then stores that.
func (g *generator) compoundReduction(levels int) []*node {
	if g.Reassociate {
		return g.reduction(levels)
	}
	c := pick(g.Rand, compounds...)
	total, target := apply(c.kind, c.local), g.elementOf(c.output)
	var nest func(levels int) *node
	nest = func(levels int) *node {
		if levels == 0 {
			return g.guarded(g.fold(c, total))
		}
		return g.inLoop(func() []*node { return []*node{nest(levels - 1)} })
	}
	start := pick(g.Rand, apply(c.kind, "*new("+c.kind+")"), target)
	return []*node{statement("%s = %s", total, start), nest(levels), statement("%s = %s", target, total)}
}

// decoded returns a number that is taken out of a compound, of bytes or of a table.
func (g *generator) decoded(levels int) *node {
	choice := g.IntN(10)
	if choice < 5 || g.Reassociate {
		c := pick(g.Rand, compounds...)
		return apply(c.part, pick(g.Rand, c.parts...), g.compoundValue(c, levels))
	}
	switch choice {
	case 5, 6:
		bits := pick(g.Rand, 16, 16, 32, 64)
		word := apply(fmt.Sprint("uint", bits), fmt.Sprintf("%s.Uint%d(%%s)", g.byteOrder(), bits), g.bytes(pick(g.Rand, "raw", "raw", "raw", "packed"), bits/8))
		if g.chance(50) {
			return word
		}
		return map[int]*node{
			16: apply("float32", "$HFromBits(%s).Float32()", word),
			32: apply("float32", "math.Float32frombits(%s)", word),
			64: apply("float64", "math.Float64frombits(%s)", word),
		}[bits]
	case 7:
		bits := pick(g.Rand, "8", "16", "32", "64")
		count := pick(g.Rand, "OnesCount", "OnesCount", "LeadingZeros", "TrailingZeros", "Len")
		return apply("int", "bits."+count+bits+"(uint"+bits+"(%s))", g.value("$U", 0))
	}
	position := pick(g.Rand, g.elementOf("raw"), g.convert(g.elementOf("x"), "byte"), apply("byte", "byte("+g.counter()+")"))
	return apply("$T", pick(g.Rand, "%s[%s]", "%s[%s]", "%s[%s&15]", "%s[%s>>4]"), g.whole("lut", constant(1)), position)
}

func (g *generator) byteOrder() string {
	return pick(g.Rand, "binary.LittleEndian", "binary.LittleEndian", "binary.BigEndian")
}

// bytes returns a slice that starts with a record's field of that size.
func (g *generator) bytes(operand string, size int) *node {
	return g.bytesAt(operand, g.flatten(g.axes()).times(constant(size+pick(g.Rand, 0, 0, 0, 1, size))), size)
}

func (g *generator) bytesAt(operand string, start index, size int) *node {
	n := g.whole(operand, start.plus(constant(size)))
	n.format = fmt.Sprintf(pick(g.Rand, "%s[%s:]", "%s[%s:]", "%s[%s:%[2]s+"+fmt.Sprint(size)+"]"), operand, start)
	return n
}
