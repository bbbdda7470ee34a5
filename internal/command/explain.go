package command

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

type explainCommand struct {
	kernelFlags `embed:""`
	Plan        bool   `help:"Also print each nest's guard and loops as the optimizer arranged them."`
	All         bool   `help:"List the unmarked functions that would gain from a directive, in place of the kernels."`
	Profile     string `help:"With --all, rank them by their time in this CPU profile." placeholder:"FILE" type:"existingfile"`
}

func (explainCommand) Help() string {
	return `For each loop of a package's kernels, by line: its tiles, vectors, threads and
guards, or what prevented them. Loops of helpers appear with the line that calls them.

Examples:

    quern explain --kernel MatMul --isa avx2
    quern explain --all ./...`
}

func (c explainCommand) Run(console console) error {
	if c.All || c.Profile != "" {
		return c.findKernels(console)
	}
	return c.eachKernel(console, func(f *ir.Function, inlined []gofront.InlinedLoop, cpu *target.CPU) error {
		loops := sourceLoops(f, inlined)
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

// remarksOn runs a kernel, which it uses up, through the loop optimizer. It advises
// reassociate only for the loops that a trial with it vectorizes.
func remarksOn(f *ir.Function, options compile.Options) ([]loop.Remark, error) {
	trial := f.Clone()
	remarks, err := settledRemarks(f, options)
	if err != nil || !slices.ContainsFunc(remarks, func(r loop.Remark) bool { return r.NeedsReassociate }) {
		return remarks, err
	}
	isCompensated := trial.Has(recoversRounding)
	for v := range trial.Instructions {
		if v.Op == ir.OpFAdd || v.Op == ir.OpFSub || v.Op == ir.OpFMul {
			v.With(ir.Reassoc)
		}
	}
	regrouped, err := settledRemarks(trial, compile.Options{CPU: options.CPU})
	for i, r := range remarks {
		helps := r.NeedsReassociate && !isCompensated && slices.ContainsFunc(regrouped, func(other loop.Remark) bool { return other.Pos == r.Pos && other.Vectorized })
		if remarks[i].NeedsReassociate = helps; helps {
			remarks[i].Text = strings.Replace(r.Text, r.Hindrance, r.Hindrance+", unless the option reassociate lets it be regrouped", 1)
		}
	}
	return remarks, err
}

// recoversRounding reports whether v takes one term from a sum again, as Kahan's summation does.
// Regrouping would defeat that.
func recoversRounding(v *ir.Value) bool {
	isTermOf := func(term, sum *ir.Value) bool { return sum.Op == ir.OpFAdd && slices.Contains(sum.Args, term) }
	return v.Op == ir.OpFSub && (isTermOf(v.Args[0], v.Args[1]) || isTermOf(v.Args[1], v.Args[0]))
}

func settledRemarks(f *ir.Function, options compile.Options) ([]loop.Remark, error) {
	if err := compile.Settle(f, options); err != nil {
		return nil, err
	}
	return compile.Remarks(f, options)
}

// sourceLoops returns the loops of a kernel as it is written, each before those inside it.
// The text of a helper's loop names its call.
func sourceLoops(f *ir.Function, inlined []gofront.InlinedLoop) (loops []loop.Remark) {
	callOf := func(at ir.Pos) string {
		i := slices.IndexFunc(inlined, func(l gofront.InlinedLoop) bool {
			return l.Loop.Line == at.Line && gofront.ShortPath(l.Loop.File) == at.File
		})
		if i < 0 {
			return ""
		}
		call := inlined[i].Call
		inlined = slices.Concat(inlined[:i], inlined[i+1:])
		return fmt.Sprintf("(called at %s:%d) ", gofront.ShortPath(call.File), call.Line)
	}
	var add func([]*cfg.Loop)
	add = func(siblings []*cfg.Loop) {
		for _, l := range siblings {
			at := l.Header.Terminator().Pos
			loops = append(loops, loop.Remark{Pos: at, Depth: l.Depth, Text: callOf(at)})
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
		start, call := len(all), source.Text
		for at := slices.IndexFunc(remarks, here); at >= 0 && (isLast || len(all) == start); at = slices.IndexFunc(remarks, here) {
			if source.Text = call + remarks[at].Text; !slices.Contains(all[start:], source) {
				all = append(all, source)
			}
			remarks = slices.Delete(remarks, at, at+1)
		}
		if len(all) == start {
			source.Text = call + "unrolled completely, or not needed"
			all = append(all, source)
		}
	}
	return all
}
