package arm64

import (
	"testing"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/backend/machtest"
	"github.com/quern/quern/internal/runtime/target"
)

func TestEveryOperationMatchesInterpreter(t *testing.T) {
	cpu := target.Host()
	if cpu.ISA != target.NEON {
		t.Skip("needs an arm64 CPU; .ci/run emulates three")
	}
	t.Run("near", func(t *testing.T) { machtest.Native(t, cpu, New(cpu)) })
	t.Run("far", func(t *testing.T) { machtest.Native(t, cpu, &spy{backend: backend{cpu}, far: true}) })
}

// A spy is a back end that notes which forms it used, and can be made to write
// code as for a function of over a megabyte.
type spy struct {
	backend
	far  bool
	seen [numOps]bool
}

func (s *spy) Encode(f *mach.Func, listing bool) *mach.Code {
	e := s.encode(f, listing, s.far)
	for _, in := range e.code {
		s.seen[in.op] = true
	}
	return e.finish()
}
