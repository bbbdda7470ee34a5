package plan

import "github.com/quern/quern/ir"

// A Probe lets tests and benchmarks watch and steer the planner. Either function may be nil.
type Probe struct {
	// Price returns the cycles that a candidate competes with. At +Inf it is left out.
	Price func(Candidate) float64
	// Planned gets each plan that becomes code.
	Planned func(Plan)
}

// A Candidate is one offer of a strategy.
type Candidate struct {
	Strategy string
	// Loop is the header of the source's loop that it is for, if any.
	Loop *ir.Block
	// Number counts the strategy's earlier offers for that loop.
	Number int
	Cycles float64
}
