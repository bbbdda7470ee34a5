package twin

import (
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/process"
)

// Register lists a generated file's twins for quern.Precompile. The linker drops the
// file's method, and with it the twins that nothing calls, from a program that never precompiles.
func Register(file process.TwinFile) { process.AddFile(file) }

// PrepareIf does what k's first call would before running it, if its name is wanted. A loop
// of a mixed twin has no source. A kernel for [RunSerial] has a nil pointer to its block.
func (k *Kernel) PrepareIf(wanted func(name string) bool, source func() Source, blockType any) {
	if !wanted(k.Name) {
		return
	}
	if source != nil && k.IsNew() {
		k.SetSource(source())
	}
	if !exec.VerifiedRuntime {
		blockType = nil
	}
	k.prepare(blockType)
}
