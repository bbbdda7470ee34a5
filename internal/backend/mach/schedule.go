package mach

import "github.com/quern/quern/ir"

// A scheduler orders the instructions of one block at a time. Mostly they stay as
// they are, but a counter steps as late as it can, so that its old and new values
// can share a register. If the block needs more vector registers than there are,
// loads and splats wait too, and an instruction that frees a register goes early.
type scheduler struct {
	*Selection
	block   *ir.Block
	crowded bool
	order   []*ir.Value
	waiting []*ir.Value
	users   map[*ir.Value][]*ir.Value // within a crowded block
}

// A stage says how far the scheduler has got with an instruction.
type stage uint8

const (
	unseen stage = iota
	delayed
	placed
)

// schedule returns b's instructions between its phis and its terminator.
func (s *scheduler) schedule(b *ir.Block) []*ir.Value {
	s.block, s.order = b, s.order[:0]
	registers := len(s.backend.Registers(Vector))
	if s.crowded = len(b.Values) > registers && s.vectorPressure() > registers; s.crowded {
		s.findUsers()
	}
	for _, phi := range b.Phis() {
		s.values[phi.ID].stage = placed
	}
	for _, v := range b.Values[len(b.Phis()) : len(b.Values)-1] {
		switch info := &s.values[v.ID]; {
		case info.stage == placed:
		case s.isStep(v), s.crowded && (v.Op == ir.OpLoad || v.Op == ir.OpSplat) && s.inVector(v):
			info.stage = delayed
			s.waiting = append(s.waiting, v)
		default:
			if s.crowded && endsEpoch(v.Op) {
				s.placeLoads()
			}
			s.place(v)
		}
	}
	for _, v := range s.waiting {
		s.place(v)
	}
	s.waiting = s.waiting[:0]
	return s.order
}

func (s *scheduler) isStep(v *ir.Value) bool {
	return (v.Op == ir.OpAdd || v.Op == ir.OpGEP) && v.Args[0].Op == ir.OpPhi && s.FeedsPhi(v) && !v.Type.IsVector() &&
		v.Args[1].Block != s.block
}

// isLane reports whether v is one lane of a vector, which its users can often read in place.
func isLane(v *ir.Value) bool {
	return v.Op == ir.OpExtractElement || v.Op == ir.OpSplat && v.Args[0].Op == ir.OpExtractElement
}

func (s *scheduler) inVector(v *ir.Value) bool {
	if v.Type == ir.Void || isLane(v) {
		return false
	}
	class, _ := s.backend.Place(v.Type)
	return class == Vector
}

func (s *scheduler) placeLoads() {
	rest := s.waiting[:0]
	for _, v := range s.waiting {
		if v.Op == ir.OpLoad {
			s.place(v)
		} else if s.values[v.ID].stage != placed {
			rest = append(rest, v)
		}
	}
	s.waiting = rest
}

// place makes v the next instruction, after any operands that were delayed.
func (s *scheduler) place(v *ir.Value) {
	info := &s.values[v.ID]
	if info.stage == placed {
		return
	}
	info.stage = placed
	for _, arg := range v.Args {
		if arg.Block == s.block {
			s.place(arg)
		}
	}
	s.order = append(s.order, v)
	if !s.crowded {
		return
	}
	info.ready = true
	for _, arg := range v.Args {
		if arg.Block != s.block {
			continue
		}
		if s.values[arg.ID].usesLeft--; s.values[arg.ID].usesLeft == 1 {
			s.hasten(s.users[arg])
		}
	}
	s.hasten(s.users[v])
}

// hasten places those of the instructions that can run and need no further register.
func (s *scheduler) hasten(candidates []*ir.Value) {
	for _, v := range candidates {
		if s.values[v.ID].stage != unseen || !v.Op.IsPure() || !s.inVector(v) {
			continue
		}
		ready, frees := true, false
		for _, arg := range v.Args {
			if info := &s.values[arg.ID]; arg.Block == s.block {
				ready = ready && (info.ready || arg.Op == ir.OpPhi)
				frees = frees || info.usesLeft == 1 && s.inVector(arg)
			}
		}
		if ready && frees {
			s.place(v)
		}
	}
}

func (s *scheduler) findUsers() {
	s.users = make(map[*ir.Value][]*ir.Value, len(s.block.Values))
	for _, v := range s.block.Values {
		s.values[v.ID].usesLeft = s.values[v.ID].uses
		for _, arg := range v.Args {
			if arg.Block == s.block && v.Op != ir.OpPhi {
				s.users[arg] = append(s.users[arg], v)
			}
		}
	}
}

// vectorPressure estimates the most vector values of the block that are live at once.
func (s *scheduler) vectorPressure() int {
	live, most := 0, 0
	for _, v := range s.block.Values {
		s.values[v.ID].usesLeft = s.values[v.ID].uses
		for _, arg := range v.Args {
			if info := &s.values[arg.ID]; arg.Block == s.block && v.Op != ir.OpPhi {
				if info.usesLeft--; info.usesLeft == 0 && s.inVector(arg) {
					live--
				}
			}
		}
		if s.inVector(v) {
			live++
		}
		most = max(most, live)
	}
	return most
}
