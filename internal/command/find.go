package command

import (
	"bytes"
	"cmp"
	"fmt"
	"go/types"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/runtime/target"
)

// A prospect is an unmarked function that would gain from a twin.
type prospect struct {
	*gofront.Kernel
	gains string
	// time is what a profile has for it and the helpers that its twin would inline.
	time time.Duration
}

// findKernels is "explain --all".
func (c explainCommand) findKernels(console console) error {
	cpu, err := c.cpu()
	if err != nil {
		return err
	}
	var times map[string]profileRow
	if c.Profile != "" {
		if times, err = readProfile(c.Profile); err != nil {
			return err
		}
	}
	kernels, err := gofront.LoadUnmarked("", c.Tags, c.Packages...)
	if err != nil {
		return err
	}
	var found []prospect
	for _, k := range kernels {
		row := times[gofront.Symbol(k.Func)]
		if times != nil && row.cumulative == 0 {
			continue
		}
		lowered, err := k.Lower((*types.Package).Name)
		if err != nil {
			continue
		}
		p := prospect{Kernel: k, gains: gainsOf(lowered, cpu)}
		for _, fn := range lowered.Functions() {
			p.time = min(p.time+times[gofront.Symbol(fn)].own, row.cumulative)
		}
		if p.gains != "" {
			found = append(found, p)
		}
	}
	slices.SortStableFunc(found, func(a, b prospect) int { return cmp.Compare(b.time, a.time) })
	table := tabwriter.NewWriter(console.out, 0, 0, 2, ' ', 0)
	for _, p := range found {
		if times != nil {
			fmt.Fprintf(table, "%v\t", p.time)
		}
		fmt.Fprintf(table, "%s:%d:\t%s\t%s\n", gofront.ShortPath(p.Pos().Filename), p.Pos().Line, p.Name(), p.gains)
	}
	fmt.Fprintf(table, "%d of %d unmarked functions with loops would gain\n", len(found), len(kernels))
	return table.Flush()
}

// gainsOf names what a kernel's loops would get, or returns "".
func gainsOf(lowered *gofront.Lowered, cpu *target.CPU) string {
	var vectors, threads, ifRegrouped bool
	seen := map[string]bool{}
	for _, instance := range lowered.Compiled() {
		// One instance of generic code stands for all.
		if name, _, _ := strings.Cut(instance.Name, "["); !seen[name] {
			seen[name] = true
			remarks, _ := remarksOn(instance.Module.Funcs[0].Clone(), compile.Options{CPU: cpu})
			for _, r := range remarks {
				vectors, threads, ifRegrouped = vectors || r.Vectorized, threads || r.Threads, ifRegrouped || r.NeedsReassociate
			}
		}
	}
	var gains []string
	for _, gain := range []struct {
		holds bool
		text  string
	}{{vectors, "vectors"}, {threads, "threads"}, {ifRegrouped && vectors, "more with reassociate"}, {ifRegrouped && !vectors, "vectors with reassociate"}} {
		if gain.holds {
			gains = append(gains, gain.text)
		}
	}
	return strings.Join(gains, ", ")
}

// A profileRow is the time in a function itself, and with all that it calls.
type profileRow struct{ own, cumulative time.Duration }

// readProfile returns the rows of a CPU profile, by [gofront.Symbol]. The path is absolute,
// so pprof takes it for neither a flag nor a server.
func readProfile(path string) (map[string]profileRow, error) {
	var stderr bytes.Buffer
	pprof := exec.Command("go", "tool", "pprof", "-top", "-symbolize=none", "-nodefraction=0", "-nodecount=0", "-sample_index=cpu", "-unit=ns", path)
	pprof.Stderr = &stderr
	top, err := pprof.Output()
	if err != nil {
		return nil, fmt.Errorf("--profile %s: want a CPU profile, as runtime/pprof writes it: %s", path, cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	rows := map[string]profileRow{}
	for line := range strings.Lines(string(top)) {
		// flat flat% sum% cum cum% name
		if fields := strings.Fields(line); len(fields) >= 6 {
			own, ownErr := time.ParseDuration(fields[0])
			cumulative, cumulativeErr := time.ParseDuration(fields[3])
			if name := declaredSymbol(strings.Join(fields[5:], " ")); ownErr == nil && cumulativeErr == nil {
				rows[name] = profileRow{rows[name].own + own, rows[name].cumulative + cumulative}
			}
		}
	}
	return rows, nil
}

// declaredSymbol drops type arguments and the suffixes of closures from a profile's name for a function.
func declaredSymbol(name string) string {
	name = strings.TrimSuffix(name, " (inline)")
	name = strings.TrimSuffix(name, " (partial-inline)")
	if start, end := strings.Index(name, "["), strings.LastIndex(name, "]"); start >= 0 && end > start {
		name = name[:start] + name[end+1:]
	}
	return closureSuffix.ReplaceAllString(name, "")
}

var closureSuffix = regexp.MustCompile(`(\.func\d+|-range\d+)[.\w-]*$`)
