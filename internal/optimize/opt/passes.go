// Package opt holds the passes that work on instructions and single loops.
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

// The passes that work on whole modules. The table of all is in package compile.
var (
	InlinePass = Pass{"inline", "replace calls to the module's functions by their bodies", inlineModule}
	DemotePass = Pass{"demote-f16", "compute half and bfloat in float, rounding after every operation", demoteModule}
)
