package fuzz

import (
	"go/format"
	"regexp"
	"slices"
	"strings"

	"github.com/quern/quern/internal/testing/fuzz/trial"
)

// imports starts each file of kernels. They also use what testdata/kernels declares.
const imports = `package kernels

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"

	"github.com/quern/quern/half"
)

var _ = []any{binary.BigEndian, fmt.Sprint, math.Abs, bits.Len, half.Float16{}}
`

// A declared variable is a parameter or a local.
type declared struct{ name, typ string }

// locals are the variables that a kernel declares if it uses them.
var locals = []declared{
	{"s", "$T"}, {"t", "$T"}, {"u", "$U"}, {"best", "int"}, {"pos", "int"}, {"few", "[4]$T"},
	{"hs", "$H"}, {"zs", "$C"}, {"vs", "vec[$T]"},
}

// temporaries are locals that a [disguise] leaves alone.
var temporaries = []struct{ name, declaration string }{
	{"r", "var r int"},
	{"e", "var e int"},
	{"lane", "var lane int"},
	{"tmp", "tmp := make([]$T, max(m, n, k, 20)+2)"},
}

func parameters() (list []declared) {
	names, types := trial.Parameters()
	for i, name := range names {
		list = append(list, declared{name, types[i]})
	}
	return list
}

// joined returns the declarations of variables, with a separator between them.
func joined(variables []declared, separator string) string {
	var texts []string
	for _, v := range variables {
		texts = append(texts, v.name+" "+v.typ)
	}
	return strings.Join(texts, separator)
}

var identifier = regexp.MustCompile(`\b[a-z]+\b`)

// statements returns the kernel's body. It declares the locals for which own holds.
func (p *Program) statements(own func(name string) bool) string {
	body := p.body.String()
	used := identifier.FindAllString(body, -1)
	for _, local := range locals {
		if slices.Contains(used, local.name) && own(local.name) {
			body = "var " + local.name + " " + local.typ + "\n_ = " + local.name + "\n" + body
		}
	}
	for _, local := range temporaries {
		if slices.Contains(used, local.name) {
			body = local.declaration + "\n_ = " + local.name + "\n" + body
		}
	}
	return body
}

func (p *Program) directive(twin string) string {
	directive := "//quern:kernel " + twin
	if p.NoFuse {
		directive += " nofuse"
	}
	if p.Reassociate {
		directive += " reassociate"
	}
	return directive
}

// Source returns the kernel as a Go declaration with that name.
func (p *Program) Source(name string) string {
	return p.Replace(p.directive(strings.ToUpper(name)) + "\nfunc " + name + "(" + joined(parameters(), ", ") + ") {\n" +
		p.statements(func(string) bool { return true }) + "}\n")
}

func formatted(source string) string {
	if text, err := format.Source([]byte(source)); err == nil {
		return string(text)
	}
	return source // the type checker will say what is wrong with it
}
