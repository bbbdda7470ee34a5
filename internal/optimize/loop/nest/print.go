package nest

import (
	"fmt"
	"strings"

	"github.com/quern/quern/internal/base/poly"
)

// Format returns the statements as text, for tests and debugging.
func (n *Nest) Format(stmts []Stmt) string {
	var text strings.Builder
	printer{n, map[*Expr]int{}}.format(&text, stmts, "")
	return text.String()
}

// A printer writes a large expression once in a statement, as t1:op(…), and then only its name.
// The text would otherwise double with each level of sharing.
type printer struct {
	*Nest
	names map[*Expr]int
}

const largestUnnamed = 24

func (n printer) format(text *strings.Builder, stmts []Stmt, indent string) {
	for _, s := range stmts {
		text.WriteString(indent)
		clear(n.names)
		switch s := s.(type) {
		case *Assign:
			fmt.Fprintf(text, "v%d = %s\n", s.Var.Place, n.exprText(s.Value))
		case *Store:
			fmt.Fprintf(text, "%s = %s\n", n.accessText(s.Access), n.exprText(s.Value))
		case *If:
			fmt.Fprintf(text, "if %s\n", n.exprText(s.Cond))
			n.format(text, s.Then, indent+"  ")
			if s.Else != nil {
				text.WriteString(indent + "else\n")
				n.format(text, s.Else, indent+"  ")
			}
		case *Loop:
			fmt.Fprintf(text, "for i%d from %s to %s: %d lanes, %d copies, unroll %d, threads %t\n", s.Counter.Place,
				n.polyText(s.Lo...), n.polyText(s.Hi...), s.Lanes, s.Copies, s.Unroll, s.Work != nil)
			n.format(text, s.Body, indent+"  ")
		case *Check:
			fmt.Fprintf(text, "check %s\n", n.exprText(s.OK))
		case *Assume:
			fmt.Fprintf(text, "assume %s, any sign %t\n", n.polyText(s.Poly), s.AnySign)
		case *Bail:
			fmt.Fprintf(text, "bail unless %s\n", n.exprText(s.OK))
		case *Reserve:
			fmt.Fprintf(text, "reserve a%d: %s\n", s.Array.Place, n.polyText(s.Bytes))
		case *Prefetch:
			fmt.Fprintf(text, "prefetch %s\n", n.accessText(s.Access))
		}
	}
}

func (n printer) exprText(e *Expr) string {
	switch e.Kind {
	case KindOutside:
		if c, ok := e.Int(); ok {
			return fmt.Sprint(c)
		}
		return fmt.Sprintf("%%%d", e.Value.ID)
	case KindIndex:
		return n.polyText(e.Poly)
	case KindHolds:
		return n.polyText(e.Poly) + " >= 0"
	case KindRead:
		return fmt.Sprintf("v%d", e.Var.Place)
	case KindLoad:
		return n.accessText(e.Access)
	}
	if number, seen := n.names[e]; seen {
		return fmt.Sprintf("t%d", number)
	}
	name := ""
	if e.Size > largestUnnamed {
		n.names[e] = len(n.names) + 1
		name = fmt.Sprintf("t%d:", n.names[e])
	}
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		args[i] = n.exprText(arg)
	}
	return fmt.Sprintf("%s%s(%s)", name, strings.TrimPrefix(e.Op.String(), "llvm."), strings.Join(args, ", "))
}

func (n printer) accessText(a *Access) string {
	if a.Array.Rows {
		return fmt.Sprintf("a%d[%s][%s]", a.Array.Place, n.polyText(a.Row), n.polyText(a.Offset))
	}
	return fmt.Sprintf("a%d[%s]", a.Array.Place, n.polyText(a.Offset))
}

func (n printer) polyText(polys ...poly.Poly) string {
	texts := make([]string, len(polys))
	for i, p := range polys {
		var terms []string
		for _, t := range p {
			var factors []string
			if t.Coef != 1 || t.Mono[0] == 0 {
				factors = append(factors, fmt.Sprint(t.Coef))
			}
			for _, a := range t.Mono.Atoms() {
				if u := n.Unknown(a); u.Counter != nil {
					factors = append(factors, fmt.Sprintf("i%d", u.Counter.Place))
				} else {
					factors = append(factors, n.exprText(u.Expr))
				}
			}
			terms = append(terms, strings.Join(factors, "*"))
		}
		if texts[i] = strings.Join(terms, "+"); texts[i] == "" {
			texts[i] = "0"
		}
	}
	return strings.Join(texts, " | ")
}
