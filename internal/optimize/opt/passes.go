// Package opt holds the passes that work on instructions and single loops, and
// the table that names them.
package opt

import (
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// Options are what a pass may know beyond the module.
type Options struct {
	CPU *target.CPU
	// Library says that code outside the module may call its functions.
	Library bool
	// Stats, unless nil, collects the counts of passes that keep any.
	Stats Stats
}

// Stats counts what passes changed, by description.
type Stats map[string]int

// Add counts n more of a thing. It does nothing on nil Stats.
func (s Stats) Add(what string, n int) {
	if s != nil {
		s[what] += n
	}
}

// A Pass is a rewrite of a module that can be asked for by name.
type Pass struct {
	Name    string
	Summary string
	Run     func(m *ir.Module, o Options) error
}

// Passes lists this package's passes, in the order in which the compiler runs them.
var Passes = []Pass{
	{"inline", "replace calls to the module's functions by their bodies", inlineModule},
	{"promote", "keep local variables, arrays and structs in registers", eachFunc(Promote)},
	{"simplify", "fold, share and hoist values, and put loops in canonical form", eachFunc(Simplify)},
	{"narrow-math", "compute math functions in float where their result is rounded to it", eachFunc(NarrowMath)},
	{"fuse", "join multiplies and adds that are flagged contract", eachFunc(Fuse)},
	{"shorten-chains", "take selects off the chains that loops wait for", eachFunc(ShortenChains)},
	{"skip-unwanted", "branch around costly values that a select may not take", eachFuncFor(SkipUnwanted)},
	{"expand-math", "replace exp, log, sin and their kind by ordinary operations", eachFunc(ExpandMath)},
	{"demote-f16", "compute half and bfloat in float, rounding after every operation", demoteModule},
	{"cheapen", "narrow integer vectors, and turn divisions by constants into multiplications", eachFuncFor(Cheapen)},
	{"finish", "make addresses and loops cheap to run", eachFuncFor(Finish)},
}

// Lookup returns the pass of that name.
func Lookup(name string) (Pass, bool) {
	for _, p := range Passes {
		if p.Name == name {
			return p, true
		}
	}
	return Pass{}, false
}

// eachFunc makes a pass of a rewrite of one function.
func eachFunc(rewrite func(*ir.Function)) func(*ir.Module, Options) error {
	return eachFuncFor(func(f *ir.Function, _ *target.CPU) { rewrite(f) })
}

// eachFuncFor makes a pass of a rewrite of one function that depends on the CPU.
func eachFuncFor(rewrite func(*ir.Function, *target.CPU)) func(*ir.Module, Options) error {
	return func(m *ir.Module, o Options) error {
		for _, f := range m.Funcs {
			if len(f.Blocks) > 0 {
				rewrite(f, o.CPU)
			}
		}
		return nil
	}
}
