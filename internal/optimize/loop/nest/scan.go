package nest

import "github.com/quern/quern/ir"

// A Scan is a variable whose running value a loop uses, as in a prefix sum. The loop's
// body assigns Term and Keep, then Before = Var, and then Var:
//
//	Var = Factor*Before Op Term   if Keep, and otherwise Term
//
// or, with a Gain, Var = Op(Before+Gain, Term) for an integer minimum or maximum.
// Such steps compose into one of the same form, so lanes need not wait for each other.
type Scan struct {
	Var, Before, Term *Var
	// Keep is nil if it always holds, and Gain if it is zero.
	Keep, Gain *Var
	// Op is OpSelect when Term wins by Pred, and OpInvalid when Before stays as it is.
	Op   ir.Op
	Pred ir.Predicate
	// Factor is 1 unless Op adds integers. If it is 0, Var is just Term.
	Factor int64
	// Mask, if not zero, holds the low bits that Var keeps of a sum.
	Mask uint64
	// Identity is the Term that changes nothing.
	Identity *ir.Value
}
