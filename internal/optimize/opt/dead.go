package opt

import (
	"slices"

	"github.com/quern/quern/ir"
)

// removeDead drops the instructions that no effect of f depends on.
func removeDead(f *ir.Function) {
	live := make([]bool, f.NumValues())
	var work []*ir.Value
	for root := range f.Instructions {
		if live[root.ID] || !mustRun(f, root) {
			continue
		}
		live[root.ID] = true
		for work = append(work, root); len(work) > 0; {
			v := work[len(work)-1]
			work = work[:len(work)-1]
			for _, arg := range v.Args {
				if arg.Block != nil && !live[arg.ID] {
					live[arg.ID] = true
					work = append(work, arg)
				}
			}
		}
	}
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return !live[v.ID] })
	}
}
