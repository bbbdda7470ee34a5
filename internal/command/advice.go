package command

import (
	"fmt"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/gen"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// slowPaths are what gen points out unasked. Each finder may use its kernel up.
var slowPaths = []struct {
	find   func(*ir.Function) (at ir.Pos, found bool)
	advice string // takes the twin's name
}{
	{goInInnerLoop, "%s goes back to Go here in every iteration, which is slower than plain Go; move that out of the loop"},
	{orderedMainLoop, "the order of a float sum keeps this loop of %s scalar; add reassociate to the directive if the sum may be regrouped"},
}

// advise notes each kind of slow path once for each twin that has it.
func advise(console console, files []*gen.File) {
	for _, file := range files {
		for _, twin := range file.Twins {
			for _, slow := range slowPaths {
				for _, instance := range twin.Instances {
					if at, found := slow.find(withShortPaths(instance.Module.Funcs[0])); found {
						fmt.Fprintf(console.err, "%v: note: %s\n", at, fmt.Sprintf(slow.advice, twin.Name()))
						break
					}
				}
			}
		}
	}
}

// goInInnerLoop finds Go code that every iteration of an innermost loop runs.
func goInInnerLoop(f *ir.Function) (at ir.Pos, found bool) {
	loops := cfg.New(f).Loops()
	for v := range f.Instructions {
		if l := loops.Of(v.Block); v.Op == ir.OpCallback && l != nil && l.Children == nil && loops.Graph.Dominates(v.Block, l.Latches[0]) {
			return v.Pos, true
		}
	}
	return at, false
}

// orderedMainLoop finds a deepest loop that only the order of a float sum keeps scalar.
func orderedMainLoop(f *ir.Function) (at ir.Pos, found bool) {
	// The advice is the same on every machine; the twin itself reports an internal error.
	remarks, _ := remarksOn(f, compile.Options{CPU: target.Default(target.AVX2)})
	deepest := 0
	for _, remark := range remarks {
		deepest = max(deepest, remark.Depth)
	}
	for _, remark := range remarks {
		if remark.Depth == deepest && remark.NeedsReassociate {
			return remark.Pos, true
		}
	}
	return at, false
}
