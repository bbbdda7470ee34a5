package x86

import (
	"slices"

	"github.com/quern/quern/internal/backend/mach"
)

// These follow Go's internal ABI.
var (
	argumentRegisters = [mach.NumClasses][]mach.Reg{mach.Int: registers(mach.Int, 0, 3, 1, 7, 6, 8, 9, 10, 11), mach.Vector: vectorRegisters[:15]}
	zeroRegister      = vectorRegisters[15]
)

// ArgumentRegisters implements [mach.GoBackend].
func (b *Backend) ArgumentRegisters(class mach.Class) []mach.Reg { return argumentRegisters[class] }

// placeResults moves a shortcut's results to where Go expects them, after the first.
func (e *emitter) placeResults(results []mach.Reg) {
	var floats []mach.Reg
	ints := argumentRegisters[mach.Int][1:]
	for _, r := range results {
		switch {
		case r == 0:
		case r.Class() == mach.Int:
			e.move(ints[0], r, 8)
			ints = ints[1:]
		default:
			floats = append(floats, r)
		}
	}
	for i, r := range floats {
		if to := vectorRegisters[i]; slices.Contains(floats[i+1:], to) {
			spare := vectorRegisters[i+1+slices.IndexFunc(vectorRegisters[i+1:], func(r mach.Reg) bool { return !slices.Contains(floats, r) })]
			e.move(spare, to, 16)
			for k := range floats {
				if floats[k] == to {
					floats[k] = spare
				}
			}
		}
		e.move(vectorRegisters[i], r, 16)
	}
}
