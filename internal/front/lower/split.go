package lower

import (
	"fmt"
	"slices"

	"github.com/quern/quern/ir"
)

// A splitter replaces every value of some types by a list of simpler values, its
// parts. It handles phi, select and freeze itself.
type splitter struct {
	splits    func(*ir.Type) bool
	partTypes func(*ir.Type) []*ir.Type
	// constant returns the parts of a constant that is not zero.
	constant func(s *splitter, c *ir.Value) ([]*ir.Value, bool)
	// rewrite returns the parts of an instruction's result, or that result alone
	// if its type stays. It reports false for an instruction that it cannot do.
	rewrite func(s *splitter, v *ir.Value) ([]*ir.Value, bool)

	*ir.Builder             // inserts before the current instruction
	entry       *ir.Builder // inserts where all later code can see it
	current     *ir.Value
	parts       map[*ir.Value][]*ir.Value
	pending     []func() // run when all values have parts
	err         error
}

// run needs f's blocks sorted, and leaves them so.
func (s *splitter) run(f *ir.Function) error {
	if !holds(f, s.splits) {
		return nil
	}
	s.entry, s.parts = ir.NewBuilder(f.Entry()), map[*ir.Value][]*ir.Value{}
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		s.Builder, s.current = b, v
		s.instruction(v)
		return nil
	})
	for _, complete := range s.pending {
		complete()
	}
	if s.err == nil {
		f.SortBlocks()
	}
	return s.err
}

// of returns the parts of an operand, or the operand alone if its type stays.
func (s *splitter) of(v *ir.Value) []*ir.Value {
	if parts, ok := s.parts[v]; ok {
		return parts
	}
	if !s.splits(v.Type) {
		return []*ir.Value{v}
	}
	if isZero := v.Op == ir.OpUndef || v.Op == ir.OpPoison || v.IsConst() && v.Bits == 0; !isZero {
		if parts, ok := s.constant(s, v); ok {
			return parts
		}
		s.fail()
	}
	return s.zeros(v.Type)
}

func (s *splitter) zeros(t *ir.Type) []*ir.Value {
	if !s.splits(t) {
		return []*ir.Value{ir.Zero(t)}
	}
	var parts []*ir.Value
	for _, partType := range s.partTypes(t) {
		parts = append(parts, ir.Zero(partType))
	}
	return parts
}

// fail blames the current instruction.
func (s *splitter) fail() {
	if s.err != nil {
		return
	}
	v := s.current
	for _, x := range append([]*ir.Value{v}, v.Args...) {
		if s.splits(x.Type) {
			// The instruction's text is not quoted, as it may be of an earlier stage's making.
			s.err = &ir.Error{Func: s.Block().Func, Pos: v.Pos, Cause: fmt.Sprintf("quern cannot run %v on %v", v.Op, x.Type)}
		}
	}
}

// update makes v use what now stands for its operands whose types stay.
func (s *splitter) update(v *ir.Value) {
	for i, arg := range v.Args {
		if parts := s.parts[arg]; parts != nil && !s.splits(arg.Type) {
			v.Args[i] = parts[0]
		}
	}
}

func (s *splitter) instruction(v *ir.Value) {
	if v.Op == ir.OpPhi {
		s.pending = append(s.pending, func() { s.current = v; s.update(v) })
	} else {
		s.update(v)
	}
	if !touches(v, s.splits) {
		s.Insert(v)
		return
	}
	parts, ok := s.rewrite(s, v)
	switch {
	case ok:
	case v.Op == ir.OpPhi:
		parts = s.phi(v)
	case v.Op == ir.OpFreeze:
		parts = s.of(v.Args[0])
	case v.Op == ir.OpSelect && !v.Args[0].Type.IsVector():
		otherwise := s.of(v.Args[2])
		for i, then := range s.of(v.Args[1]) {
			parts = append(parts, s.Select(v.Args[0], then, otherwise[i]))
		}
	default:
		s.fail()
		parts = s.zeros(v.Type)
	}
	s.parts[v] = parts
}

func (s *splitter) phi(v *ir.Value) []*ir.Value {
	var phis []*ir.Value
	for _, t := range s.partTypes(v.Type) {
		phi := s.Phi(t)
		phi.Blocks = slices.Clone(v.Blocks) // now, so that they follow when a block is cut
		phis = append(phis, phi)
	}
	s.pending = append(s.pending, func() {
		for _, arg := range v.Args {
			for i, part := range s.of(arg) {
				phis[i].Args = append(phis[i].Args, part)
			}
		}
	})
	return phis
}

func one(v *ir.Value) ([]*ir.Value, bool) { return []*ir.Value{v}, true }
