package nest

import (
	"cmp"

	"github.com/quern/quern/ir"
)

// Name returns what the source calls the array, or words that stand for it.
func (a *Array) Name() string {
	var name string
	for e := a.Base; e != nil && name == ""; {
		if e.Var != nil {
			name = e.Var.Name
		}
		for v := e.Value; v != nil && name == ""; v = v.Args[0] {
			if name = v.Name; v.Op != ir.OpGEP {
				break
			}
		}
		if !e.Is(ir.OpGEP) {
			break
		}
		e = e.Args[0]
	}
	if a.Rows && name != "" {
		return "the rows of " + name
	}
	return cmp.Or(name, "a slice")
}
