package command

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

type explainCommand struct {
	kernelFlags `embed:""`
	Plan        bool `help:"Also print each nest's guard and loops as the optimizer arranged them."`
}

func (explainCommand) Help() string {
	return `For each loop of a package's kernels, by line: its tiles, vectors, threads and
guards, or what prevented them. Loops of helpers appear where they are called.

Example:

    quern explain --kernel MatMul --isa avx2`
}

func (c explainCommand) Run(console console) error {
	return c.eachKernel(console, func(f *ir.Function, cpu *target.CPU) error {
		loops := sourceLoops(f)
		options := compile.Options{CPU: cpu}
		if c.Plan {
			options.Plans = console.out
		}
		remarks, err := remarksOn(f, options)
		if err != nil {
			return err
		}
		if loops == nil {
			fmt.Fprintln(console.out, "  no loops")
		}
		table := tabwriter.NewWriter(console.out, 0, 0, 2, ' ', 0)
		for _, remark := range annotate(loops, remarks) {
			fmt.Fprintf(table, "  %v:\t%s%s\n", remark.Pos, strings.Repeat("  ", remark.Depth-1), remark.Text)
		}
		return table.Flush()
	})
}

// remarksOn runs a kernel, which it uses up, through the loop optimizer.
func remarksOn(f *ir.Function, options compile.Options) ([]loop.Remark, error) {
	if err := compile.Settle(f, options); err != nil {
		return nil, err
	}
	return compile.Remarks(f, options)
}

// sourceLoops returns the loops of a kernel as it is written, each before those inside it.
func sourceLoops(f *ir.Function) (loops []loop.Remark) {
	var add func([]*cfg.Loop)
	add = func(siblings []*cfg.Loop) {
		for _, l := range siblings {
			loops = append(loops, loop.Remark{Pos: l.Header.Terminator().Pos, Depth: l.Depth})
			add(l.Children)
		}
	}
	add(cfg.New(f).Loops().Roots)
	return loops
}

// annotate gives each source loop the optimizer's remark. Earlier passes remove
// some loops, and copy those inside a loop that they unroll.
func annotate(loops, remarks []loop.Remark) []loop.Remark {
	var all []loop.Remark
	for i, source := range loops {
		here := func(r loop.Remark) bool { return r.Pos == source.Pos }
		isLast := !slices.ContainsFunc(loops[i+1:], here)
		start := len(all)
		for at := slices.IndexFunc(remarks, here); at >= 0 && (isLast || len(all) == start); at = slices.IndexFunc(remarks, here) {
			if source.Text = remarks[at].Text; !slices.Contains(all[start:], source) {
				all = append(all, source)
			}
			remarks = slices.Delete(remarks, at, at+1)
		}
		if len(all) == start {
			source.Text = "unrolled completely, or not needed"
			all = append(all, source)
		}
	}
	return all
}
