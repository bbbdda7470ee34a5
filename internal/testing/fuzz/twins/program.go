// Package twins tests all that lies around the optimizer, as a user meets it: it writes
// random kernels across two packages, runs "quern gen" and builds them. Each twin must match
// its function over sequences of calls with changing sizes and threads, through hot shapes,
// while Go code changes its operands and collects garbage. After a random edit, it must
// still match, or else fail to build; without one, it must not call itself stale.
//
// The test runs one seeded batch. For a long run:
//
//	go test ./internal/testing/fuzz/twins -for 10m -seed 1000
package twins

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// A Program is one kernel with its declarations. Its texts have choices, written «a¦b».
type Program struct {
	Seed uint64
	// main and library are its parts of the two packages.
	main, library string
	chosen        []int
}

var choice = regexp.MustCompile(`«[^»]*»`)

// Source returns the program's parts of the two packages.
func (p *Program) Source() (main, library string) {
	i := -1
	text := choice.ReplaceAllStringFunc(p.main+"\x00"+p.library, func(options string) string {
		i++
		all := strings.Split(strings.Trim(options, "«»"), "¦")
		return all[p.chosen[i]%len(all)]
	})
	main, library, _ = strings.Cut(strings.ReplaceAll(text, "#", fmt.Sprint("N", p.Seed)), "\x00")
	return main, library
}

// Edited returns the program with one choice made otherwise.
func (p *Program) Edited(random *rand.Rand) *Program {
	edited := *p
	edited.chosen = slices.Clone(p.chosen)
	edited.chosen[random.IntN(len(p.chosen))]++
	return &edited
}

// A term is an integer expression of $v, with the declarations that only it uses.
type term struct{ text, main, library string }

// flatTerms rest on something that an edit can change, far from the kernel's text.
var flatTerms = []term{
	{"($v * scale#)", "const scale# = «3¦5¦1 << 40»", ""},
	{"($v + third#)", "const (\nfirst# = iota\n«¦second#»\nthird#\n)", ""},
	{"int(float64($v&255) * (ratio# / 2))", "const ratio# = «3¦3.0»", ""},
	{"($v ^ lib.Mask#)", "", "«const¦var» Mask# = «6¦9»"},
	{"int(narrow#($v))", "type narrow# = «int8¦uint8¦int16»", ""},
	{"int(lib.Narrow#($v))", "", "type Narrow# «int8¦uint16»"},
	{"helper#($v)", "«¦//go:noinline»\nfunc helper#(v int) int { return v«*7¦>>1¦+len(\"ab\")» }", ""},
	{"($v + pair#.a)", "var pair# = struct{ «a, b¦b, a» int }{1, 2}", ""},
	{"($v + lib.Body#.Pos.X)", "", "type Shape# struct{ Pos struct{ «X, Y¦Y, X» int } }\nvar Body# Shape#\nfunc init() { Body#.Pos.X = 4 }"},
	{"($v * len(bands#))", "var bands# = [...]string{\"a\"«¦, \"b\"»}", ""},
	{"count#($v)", "var steps# = [...]int{1«¦, 2»}\nfunc count#(v int) int {\nfor i := range steps# { v += i + 1 }\nreturn v\n}", ""},
	{"[...]int{1, 2, «3¦4», 5, 6, 7, 8, 9}[$v&7]", "", ""},
	{"int(«\"abcd\"¦\"abce\"»[$v&3])", "", ""},
	{"outer#{}.get($v)", "type inner# struct{}\ntype outer# struct{ inner# }\nfunc (inner#) get(v int) int { return v + 1 }\nfunc (outer#) «other¦get»(v int) int { return -v }", ""},
	{"twice#[«int8¦int32»]($v)", "func twice#[T ~int8 | ~int32](v int) int { return int(T(v) * «2¦3») }", ""},
	{"pick#($v)", "func pick#(v int) int {\nswitch v & 15 {\ncase 0: return 3\ncase 1, «2¦9»: return v * 5\ncase 3: return -v\ncase 4: v++\ncase 5: v <<= 2\ncase 6: v = 0\ncase 7, 8: v ^= 9\n}\nreturn v\n}", ""},
}

// structuredTerms use other packages' helpers and functions as values.
var structuredTerms = []term{
	{"lib.Step#($v)", "", "const gap# = «2¦4»\n«¦//go:noinline»\nfunc inner#(v int) int { return v «+¦^» gap# }\nfunc Step#(v int) int { return inner#(v) * 3 }"},
	{"lib.Cell#.At($v)", "", "type Grid# struct{ «w, h¦h, w» int }\nvar Cell# = &Grid#{w: 3, h: 5}\nfunc (g *Grid#) At(v int) int { return v*g.«w¦h» + 1 }"},
	{"lib.Apply#($v, func(v int) int { sum++; return v «-¦+» n })", "", "func Apply#[T any](v T, f func(T) T) T { return «f(v)¦f(f(v))» }"},
	{"ring#[unit#]{}.get($v)", "type unit# struct{}\nfunc (unit#) a() int { return 1 }\nfunc (unit#) b() int { return 2 }\ntype ring#[T interface{ a() int; b() int }] struct{ t T }\nfunc (r ring#[T]) get(v int) int { return v + r.t.«a¦b»() }", ""},
	{"sized#(meter#($v)).size()", "type sized# interface{ size() int }\ntype meter# int\nfunc (m meter#) size() int { return int(m) «*¦/» 3 }", ""},
	{"s.Op.Apply($v)", "var _ = []lib.Op{lib.Add{}, &lib.Scale{}}", ""},
	{"lib.Total(p[:min(len(p), 2)], adder#($v))", "func adder#(by int) func(int) int { return func(v int) int { return v «+¦-» by } }", ""},
	{"best#($v)", "func best#(v int) int {\ntype pair struct{ «a, b¦b, a» int }\nreturn slices.«Max¦Min»Func([]pair{{v, 1}, {2, v}}, func(x, y pair) int { return x.a - y.a }).b\n}", ""},
	{"named#($v)", "var name# = \"relu\"\nfunc named#(v int) int {\nif name# == «\"relu\"¦\"tanh\"» { v = max(v, 0) }\nreturn v\n}", ""},
	{"s.Func($v)", "var _ = lib.Negate", ""},
}

type generator struct {
	*rand.Rand
	// plain keeps to loops that ask nothing of Go, whose code for a hot shape is called directly.
	plain           bool
	structured      bool
	terms, declared []term
	main, library   []string
	counters        []string
	labels          []string
	names           int
}

// Generate returns the program for a seed. Unless it is structured, it keeps to what the
// first release compiled.
func Generate(seed uint64, structured bool) *Program {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 14)), structured: structured}
	g.plain = g.IntN(3) == 0
	all := flatTerms
	if structured {
		all = slices.Concat(flatTerms, structuredTerms)
	}
	for _, i := range g.Perm(len(all))[:3] {
		g.terms = append(g.terms, all[i])
	}
	body := g.statements(0, 2+g.IntN(4)) + g.loop(0)
	if structured && g.IntN(6) == 0 {
		body = g.pick("defer func() { s.Count += sum }()\n", "defer func() { if recover() != nil { s.Count-- } }()\n") + body
	}
	p := &Program{Seed: seed, library: strings.Join(g.library, "\n") + "\n"}
	p.main = fmt.Sprintf(`%s

//quern:kernel Kernel#%s
func kernel#(s *lib.State, x []int, m, n int) (sum int, err error) {
p, q := x, s.X
%ssum += len(p) «+¦-» len(q)
return
}

func init() { add("#", kernel#, Kernel#) }
`, strings.Join(g.main, "\n"), g.pick("", "", " serial"), body)
	p.chosen = make([]int, strings.Count(p.main+p.library, "«"))
	return p
}

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// value returns an integer expression of another that cannot panic.
func (g *generator) value(of string) string {
	switch g.IntN(5) {
	case 0, 1:
		t := g.terms[g.IntN(len(g.terms))]
		if !slices.Contains(g.declared, t) {
			g.declared, g.main, g.library = append(g.declared, t), append(g.main, t.main), append(g.library, t.library)
		}
		return "(" + strings.ReplaceAll(t.text, "$v", of) + ")"
	case 2:
		return fmt.Sprintf("(%s %s %s)", of, g.pick("+", "^", "*"), g.scalar())
	}
	return of
}

func (g *generator) scalar() string {
	return g.pick(append([]string{"m", "n", "s.Count", "sum", "len(p)"}, g.counters...)...)
}

func (g *generator) condition() string {
	return fmt.Sprintf("%s&%s == %d", g.value(g.scalar()), g.pick("3", "7", "31"), g.IntN(4))
}

func (g *generator) statements(depth, n int) (text string) {
	for range n {
		text += g.statement(depth)
	}
	return text
}

func (g *generator) statement(depth int) string {
	switch kind := g.IntN(12); {
	case kind < 3 && depth < 2:
		return g.loop(depth)
	case kind < 5, g.plain && kind < 10:
		return g.innerLoop()
	case kind < 8:
		return g.movePointers()
	case kind == 8:
		return "if err = s.Poke(); err != nil {\nreturn\n}\nsum += s.Count\n"
	case kind == 9 && g.structured:
		return g.pick("s.Seen[sum&7] += m\n", "sum += len(fmt.Sprint(s))\n", "slices.Sort(p)\n", "sum += slices.Index(q, n)\n",
			"func() { sum ^= s.Count; p, q = q, p }()\n", "sum += lib.Total(p, s.Func)\n")
	}
	return fmt.Sprintf("if %s {\n%s\n}\n", g.condition(), g.jump())
}

func (g *generator) jump() string {
	jumps := []string{"sum++", "s.Count += sum & 15", "sum += p[n]", "return sum + 1, nil", "panic(\"stop\")",
		"panic(fmt.Sprint(" + g.scalar() + ", m))", "return -1, fmt.Errorf(\"at %d\", " + g.scalar() + ")"}
	for _, label := range g.labels {
		jumps = append(jumps, "continue "+label, "continue "+label, "break "+label)
	}
	return g.pick(jumps...)
}

// loop returns an outer loop.
func (g *generator) loop(depth int) string {
	i, label := g.name("i"), g.name("loop")
	head := g.pick("for $i := range m", "for $i := m; $i > 0; $i -= 2", "for $i := range 3")
	if g.structured && g.IntN(3) == 0 {
		head = g.pick("for $i := range lib.Upto(m, &s.Count)", "for $i := range slices.Backward(x[:min(m, len(x))])")
	}
	g.counters, g.labels = append(g.counters, i), append(g.labels, label)
	body := g.statements(depth+1, g.IntN(3)) + g.innerLoop() + g.statements(depth+1, g.IntN(2))
	g.counters, g.labels = g.counters[:len(g.counters)-1], g.labels[:len(g.labels)-1]
	head = strings.ReplaceAll(head, "$i", i) + " {\nsum += " + i + "\n"
	if strings.Contains(body, label+"\n") {
		head = label + ":\n" + head
	}
	return head + body + "}\n"
}

func (g *generator) innerLoop() string {
	over := "for j := range min(n, len(p), len(q)) {\n"
	switch kind := g.IntN(8); {
	case kind == 0:
		return fmt.Sprintf("{\nvar count [16]int\n%scount[p[j]&15] += %s\nsum += count[q[j]&15]\n}\n}\n", over, g.value("j"))
	case kind == 1:
		return fmt.Sprintf("%ssum += %s\n}\n", over, g.value("q[j]"))
	case kind == 2 && !g.plain:
		return fmt.Sprintf("{\nvar out []int\n%sif p[j]&1 == 0 {\nout = append(out, %s)\n}\n}\nq = out\n}\n", over, g.value("q[j]"))
	case kind == 4 && !g.plain:
		add := g.pick("out = append(out, p[j]+j)", "out = append(out, q[j], j)", "out = append(out, p[j])\nout = append(out, q[j]*3)")
		return fmt.Sprintf("{\nout := %s\n%s%s\n}\nq = out\n}\n", g.pick("[]int(nil)", "make([]int, 1, n+1)", "p[:0:len(p)]", "q[:len(q)/2:len(q)]"), over, add)
	case kind == 3:
		return fmt.Sprintf("%sp[j]++\nif q[j]&63 == 5 {\n%s\n}\n}\n", over, g.jump())
	}
	return fmt.Sprintf("%sp[j] += %s\n}\n", over, g.value("q[j]"))
}

// movePointers returns a statement after which other memory is live.
func (g *generator) movePointers() string {
	slice := func() string { return g.pick("p", "q") }
	fresh := func() string {
		return g.pick("x", "s.X", "s.Rows[sum&3]", "make([]int, n)", "make([]int, n+2000)", "p[min(1, len(p)):]", "q[len(q)/2:]",
			"append(p[:len(p):len(p)], sum)", "[2][]int{make([]int, n+1), q}[sum&1]")
	}
	return g.pick(slice()+" = "+fresh(), slice()+" = "+fresh(), "p, q = q, p", "s.X = "+fresh(), "s.Rows[m&3] = "+fresh(), "q, s.X = s.X, make([]int, n+2000)") + "\n"
}
