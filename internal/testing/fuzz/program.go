// Package fuzz tests the compiler on random loop nests. It writes each as Go source,
// and compares generated code with the interpreter and with the Go compiler on
// results, memory and panics. Some also run as the twin of a method, and some as a
// module in LLVM's text. A failing case is shrunk before it is reported.
//
// The tests run a few seeded batches. For a long run:
//
//	go test ./internal/testing/fuzz -run Nests -for 5m -seed 1000
//
// The flag -alone repeats the program of one seed.
package fuzz

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quern/quern/internal/testing/fuzz/trial"
)

// A Program is one kernel. All have the parameters of [trial.Parameters].
type Program struct {
	trial.Types
	Seed        uint64
	NoFuse      bool
	Reassociate bool
	Cramped     bool // see [trial.Job]
	// Public says that it is also tried as a user's module, after those passes of LLVM's, if any.
	Public bool
	Passes string
	// disguise, unless nil, makes a method of it, whose twin is tried too.
	disguise *disguise
	body     *node
}

// A node is a statement or an expression: a format with a %s for each child.
type node struct {
	format   string
	children []*node
	// kind is an expression's type, or one of the kinds below. A node can stand
	// in for any other of its kind.
	kind   string
	loop   *loop
	access *access
	// trips, unless nil, is about how often a loop in the format runs.
	trips index
}

const (
	statementKind = "statement"
	blockKind     = "block"
	constantKind  = "constant"
)

func statement(format string, children ...*node) *node {
	return &node{format: format, children: children, kind: statementKind}
}

func (n *node) repeated(trips index) *node {
	n.trips = trips
	return n
}

func block(statements ...*node) *node { return &node{children: statements, kind: blockKind} }

func (n *node) String() string {
	texts := make([]any, len(n.children))
	for i, child := range n.children {
		texts[i] = child.String()
	}
	switch {
	case n.kind == blockKind:
		return fmt.Sprintf(strings.Repeat("%s\n", len(texts)), texts...)
	case n.loop != nil:
		return n.loop.around(texts[0].(string))
	}
	return fmt.Sprintf(n.format, texts...)
}

func (n *node) hasLoop() bool {
	return n.loop != nil || slices.ContainsFunc(n.children, (*node).hasLoop)
}

// An index is a polynomial in sizes and counters.
type index []term

type term struct {
	coef    int
	factors []string
}

func constant(n int) index { return index{{coef: n}} }

func variable(name string) index { return index{{1, []string{name}}} }

func (x index) plus(y index) index { return slices.Concat(x, y) }

func (x index) times(y index) (product index) {
	for _, a := range x {
		for _, b := range y {
			product = append(product, term{a.coef * b.coef, slices.Concat(a.factors, b.factors)})
		}
	}
	return product
}

func (x index) minus(y index) index { return x.plus(y.times(constant(-1))) }

func (x index) String() string {
	var terms []string
	for _, t := range x {
		factors := t.factors
		if t.coef != 1 || len(factors) == 0 {
			factors = slices.Concat([]string{fmt.Sprint(t.coef)}, factors)
		}
		if t.coef != 0 {
			terms = append(terms, strings.Join(factors, "*"))
		}
	}
	if terms == nil {
		return "0"
	}
	return strings.NewReplacer("+-1*", "-", "+-", "-").Replace(strings.Join(terms, "+"))
}

// in returns x computed in a narrower type, or as it is for "".
func (x index) in(narrow string) string {
	if narrow == "" || slices.ContainsFunc(x, func(t term) bool { return t.coef < 0 }) {
		return x.String()
	}
	return identifier.ReplaceAllString(x.String(), narrow+"($0)")
}

func (x index) value(of map[string]int) (sum int) {
	for _, t := range x {
		product := t.coef
		for _, name := range t.factors {
			product *= of[name]
		}
		sum += product
	}
	return sum
}

// An access is an element of an operand. The subscripts of a gather count as the
// largest that it can have.
type access struct {
	operand    string
	subscripts []index
}
