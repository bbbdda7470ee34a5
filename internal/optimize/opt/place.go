package opt

import "github.com/quern/quern/ir"

// A Place is the memory that a load or a write touches, for passes in other packages.
type Place struct{ access }

// An Origin is a place without its constant offset. Places with equal origins are
// a known distance apart.
type Origin struct {
	Base  *ir.Value
	terms [4]scaled
}

// PlaceOf describes v. For other than a load or store, it may overlap anything.
func PlaceOf(v *ir.Value) Place { return Place{accessOf(v)} }

// Origin returns what p's offset counts from.
func (p *Place) Origin() Origin { return Origin{p.base, p.terms} }

// Offset returns p's distance from its origin in bytes.
func (p *Place) Offset() int64 { return p.offset }

// MayOverlap reports whether p and q could share a byte.
func (p *Place) MayOverlap(q *Place) bool { return p.mayOverlap(&q.access) }
