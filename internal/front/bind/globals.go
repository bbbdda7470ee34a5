package bind

import (
	"fmt"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// maxGlobalBytes is the size of all the globals that one module may use.
const maxGlobalBytes = 1 << 30

// Globals is the memory of a module's globals, which its functions share. Each is
// made when the first function that uses it is bound.
type Globals struct {
	addresses []exec.Address // the table that the code reads; it never moves
	memory    [][]byte
	index     map[*ir.Global]int
	bytes     int
}

// NewGlobals makes room for m's globals.
func NewGlobals(m *ir.Module) *Globals {
	return &Globals{addresses: make([]exec.Address, len(m.Globals)), index: map[*ir.Global]int{}}
}

// Address returns what goes into [GlobalsWord]. It is valid while g is reachable.
func (g *Globals) Address() exec.Address { return exec.AddressOf(g.addresses) }

// place returns a global's index in the table.
func (g *Globals) place(global *ir.Global) (int, error) {
	if index, known := g.index[global]; known {
		return index, nil
	}
	index, size := len(g.memory), global.Type.Size()
	switch {
	case global.Init == nil || index == len(g.addresses):
		return 0, fmt.Errorf("global @%s is not defined in the module", global.Name)
	case size < 0 || size > maxGlobalBytes-g.bytes:
		return 0, fmt.Errorf("global @%s takes the module past the limit of %d bytes", global.Name, maxGlobalBytes)
	}
	memory := exec.Aligned(size)
	if !global.Init.PutBytes(memory) {
		return 0, fmt.Errorf("global @%s holds something other than numbers of 1 to 8 whole bytes", global.Name)
	}
	g.memory, g.bytes = append(g.memory, memory), g.bytes+size
	g.addresses[index], g.index[global] = exec.AddressOf(memory), index
	return index, nil
}
