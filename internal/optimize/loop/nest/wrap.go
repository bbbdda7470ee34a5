package nest

import (
	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/ir"
)

// A Wrapping says that an atom is Of modulo Size.
type Wrapping struct{ Of, Size poly.Poly }

// Wrap returns p modulo size. The guard must show that p is at least -size and below 2*size.
func (n *Nest) Wrap(p, size poly.Poly) poly.Poly {
	below := n.Op(ir.OpSelect, ir.I64, n.AtMost(p.Plus(1), size), n.Index(p), n.Index(p.Sub(size)))
	wrapped := n.Opaque(n.Op(ir.OpSelect, ir.I64, n.Holds(p), below, n.Index(p.Add(size))))
	n.Unknown(wrapped.Top()).Wraps = &Wrapping{p, size}
	return wrapped
}
