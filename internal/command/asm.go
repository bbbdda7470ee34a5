package command

import (
	"fmt"

	"github.com/quern/quern/internal/driver/aot"
	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

type asmCommand struct {
	kernelFlags `embed:""`
}

func (asmCommand) Help() string {
	return `Compiles the kernels of a package from their Go source, as their twins would on
the first call, and lists the machine code with the source lines it comes from.

Example:

    quern asm --kernel MatMul --isa neon`
}

func (c asmCommand) Run(console console) error {
	return c.eachKernel(console, func(f *ir.Function, _ []gofront.InlinedLoop, cpu *target.CPU) error {
		options := compile.Options{CPU: cpu, Backend: aot.Backend(cpu), Listing: true}
		if err := compile.Settle(f, options); err != nil {
			return err
		}
		code, err := compile.Generate(f, options)
		if err != nil {
			return err
		}
		_, err = fmt.Fprint(console.out, code.Listing)
		return err
	})
}
