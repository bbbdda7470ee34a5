package fuzz

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A disguise makes a kernel look like a hot loop of a real project: a method that
// keeps its variables in structs and in the package, and returns errors.
type disguise struct {
	serial bool
	// homes has what is put in front of each variable that is not the method's own.
	homes map[string]string
}

func (g *generator) newDisguise() *disguise {
	d := &disguise{serial: g.chance(30), homes: map[string]string{}}
	homes := []string{"o.", "o.inner.", "o.self().", "shared$N."}
	usual, moved := pick(g.Rand, homes...), pick(g.Rand, 30, 70, 100)
	for _, v := range parameters() {
		if g.chance(moved) {
			d.homes[v.name] = pick(g.Rand, usual, usual, pick(g.Rand, homes...))
		}
	}
	for _, v := range locals {
		if g.chance(moved/4) && !g.Reassociate { // a regrouped sum's zero may have either sign
			d.homes[v.name] = pick(g.Rand, homes...)
		}
	}
	if g.chance(70) {
		d.homes["lut"] = "table$N_"
	}
	return d
}

// handOff returns a statement that the twin has Go carry out. It is in a comment, which only the method drops.
func (g *generator) handOff() *node {
	value, i := pick(g.Rand, sum(), g.load("$T")), g.counter()
	return statement("if %s {\n"+pick(g.Rand,
		"//: return kept, fmt.Errorf(\"%%X: %%G\", "+i+", %s)\nreturn",
		"//: panic(fmt.Sprint("+i+", %s))\nreturn",
		"//: return append(kept, %s), errStop\nreturn",
		"//: kept = append(kept, %s)",
		"//: if err == nil { err = fmt.Errorf(\"%%G\", %s) }",
	)+"\n}", g.condition(), value)
}

// methodTemplate declares the method, and a function that calls it or its twin.
const methodTemplate = `
type fields$N struct {
	$FIELDS
	locals[$T, $U, $H, $C]
}

type object$N struct {
	label string
	fields$N
	seen  map[string]bool
	inner *fields$N
}

var (
	shared$N    fields$N
	table$N_lut [256]$T
)

func (o *object$N) self() *object$N { return o }

$DIRECTIVE
func (o *object$N) method($PARAMETERS) (kept []$T, err error) {
$BODY
return
}

func callMethod$N(twin bool, results *string, $PARAMETERS) {
	shared$N, table$N_lut = fields$N{$ARGUMENTS, locals[$T, $U, $H, $C]{}}, *lut
	o := &object$N{fields$N: shared$N, inner: new(shared$N)}
	defer func() { *results += fmt.Sprint(o.locals.text(), o.inner.locals.text(), shared$N.locals.text()) }()
	method := o.method
	if twin {
		method = o.Method
	}
	*results = fmt.Sprint(method($ARGUMENTS))
}
`

var handedOff = regexp.MustCompile(`//: (.*\n)(return\n)?`)

// methodSource returns the declarations of the disguised kernel, whose names end in the suffix.
func (p *Program) methodSource(suffix string) string {
	d, directive := p.disguise, p.directive("Method")
	if d.serial {
		directive += " serial"
	}
	body := handedOff.ReplaceAllString(p.statements(func(name string) bool { return d.homes[name] == "" }), "$1")
	body = identifier.ReplaceAllStringFunc(body, func(name string) string { return d.homes[name] + name })
	var arguments []string
	for _, v := range parameters() {
		arguments = append(arguments, v.name)
	}
	text := strings.NewReplacer("$FIELDS", joined(parameters(), "\n"), "$PARAMETERS", joined(parameters(), ", "),
		"$ARGUMENTS", strings.Join(arguments, ", "), "$DIRECTIVE", directive, "$BODY", body).Replace(methodTemplate)
	return p.Replace(strings.ReplaceAll(text, "$N", suffix))
}

// smaller returns no disguise at all, and then d with some of its variables back in the method.
func (d *disguise) smaller() (variants []*disguise) {
	if d == nil {
		return nil
	}
	variants = append(variants, nil)
	names := slices.Sorted(maps.Keys(d.homes))
	for some := range slices.Chunk(names, max(len(names)/4, 1)) {
		homes := maps.Clone(d.homes)
		maps.DeleteFunc(homes, func(name, _ string) bool { return slices.Contains(some, name) })
		variants = append(variants, &disguise{d.serial, homes})
	}
	return variants
}
