package command

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/llvmtext"
	"github.com/quern/quern/internal/front/lower"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

type optCommand struct {
	Passes  []string `placeholder:"PASS" help:"The passes to run, in order. With none, the file is verified and printed."`
	ISA     string   `name:"isa" placeholder:"ISA" help:"avx2, avx512 or neon, for functions without target-features. The default is this machine's."`
	Library bool     `help:"Other code calls these functions: keep signatures, and matrix casts that reach a call."`
	Stats   bool     `help:"Count the changes, on standard error."`
	File    string   `arg:"" help:"A file of LLVM IR as text, or - for standard input."`
}

var optPasses = append([]opt.Pass{lower.MatrixPass}, compile.Passes()...)

func (*optCommand) Help() string {
	var help strings.Builder
	help.WriteString("The result goes to standard output, as IR that LLVM accepts. The passes are:\n\n")
	for _, pass := range optPasses {
		fmt.Fprintf(&help, "    %-13s %s\n", pass.Name, pass.Summary)
	}
	help.WriteString("\nExample:\n\n    quern opt --passes=lower-matrix,demote-f16 --isa=avx2 --stats kernel.ll\n")
	return help.String()
}

func (c *optCommand) Run(con console) error {
	passes, err := c.passes()
	if err != nil {
		return err
	}
	options := opt.Options{CPU: target.Host(), Library: c.Library, Stats: opt.Stats{}}
	if c.ISA != "" {
		isa, err := target.ParseISA(c.ISA)
		if err != nil {
			return err
		}
		options.CPU = target.Default(isa)
	}
	m, err := readModule(c.File)
	if err != nil {
		return err
	}
	for _, pass := range passes {
		if err := pass.Run(m, options); err != nil {
			return err
		}
		if err := ir.Verify(m); err != nil {
			return fmt.Errorf("internal compiler error in %s: %w", pass.Name, err)
		}
	}
	lower.ForLLVM(m)
	if _, err := io.WriteString(con.out, m.String()); err != nil {
		return err
	}
	if c.Stats {
		for _, what := range slices.Sorted(maps.Keys(options.Stats)) {
			fmt.Fprintf(con.err, "%6d %s\n", options.Stats[what], what)
		}
	}
	return nil
}

func (c *optCommand) passes() ([]opt.Pass, error) {
	var known []string
	for _, pass := range optPasses {
		known = append(known, pass.Name)
	}
	var passes []opt.Pass
	for _, name := range c.Passes {
		i := slices.Index(known, strings.ToLower(strings.TrimSpace(name)))
		if i < 0 {
			return nil, fmt.Errorf("unknown pass %q: want one of %s", name, strings.Join(known, ", "))
		}
		passes = append(passes, optPasses[i])
	}
	return passes, nil
}

// readModule returns the verified module in a file, or on standard input for "-".
func readModule(path string) (*ir.Module, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	// One byte past the limit is enough for the reader to refuse the text.
	text, err := io.ReadAll(io.LimitReader(file, llvmtext.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	m, err := llvmtext.Parse(file.Name(), string(text))
	if err != nil {
		return nil, err
	}
	return m, ir.Verify(m)
}
