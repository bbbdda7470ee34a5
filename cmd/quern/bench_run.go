package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/quern/quern"
	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/bench/chart"
	"github.com/quern/quern/internal/runtime/target"
)

// measure runs the selected cases. A table's rows appear as they are ready.
func (c *benchCommand) measure() (*bench.Report, error) {
	cases, err := c.cases()
	if err != nil {
		return nil, err
	}
	report := &bench.Report{Machine: bench.ThisMachine(), Cold: c.Cold, Seed: uint64(c.Seed)}
	// A kernel that falls back to plain Go is a failure, not a slow row.
	quern.SetStrict(report.Machine.ISA != target.Off.String())
	meter, table := c.meter(), c.table()
	meter.Machine = &report.Machine
	// Serial contenders run on one thread whatever --threads says.
	for _, threads := range slices.Compact(append([]int{1}, meter.Threads...)) {
		roof, err := bench.MeasureRoof(threads)
		if errors.Is(err, errors.ErrUnsupported) {
			break
		} else if err != nil {
			return nil, err
		}
		report.Machine.Roofs = append(report.Machine.Roofs, roof)
	}
	if err := table.Head(report); err != nil {
		return nil, err
	}

	const steps = 100 // of the bar, per case
	bar := newProgressBar(os.Stderr, steps*len(cases))
	for i, one := range cases {
		// A bar that cannot be drawn is no reason to stop measuring.
		meter.Progress = func(done float64) { _ = bar.Set(steps*i + int(done*(steps-1))) }
		bar.Describe(one.Name + " " + one.Size)
		meter.Progress(0)
		results, err := meter.Measure(one)
		_ = bar.Clear()
		if err != nil {
			return nil, err
		}
		if err := table.Cases(results); err != nil {
			return nil, err
		}
		report.Results = append(report.Results, results...)
	}
	if len(report.Results) == 0 {
		return nil, fmt.Errorf("no contender matches --rows %q", c.Rows)
	}
	return report, nil
}

// reload stands in for measure with a saved report.
func (c *benchCommand) reload() (*bench.Report, error) {
	file, err := os.Open(c.From)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	report, err := bench.ReadJSON(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.From, err)
	}
	table := c.table()
	return report, errors.Join(table.Head(report), table.Cases(report.Results))
}

// finish writes what needs the whole report.
func (c *benchCommand) finish(report *bench.Report) error {
	var err error
	switch c.Format {
	case "json":
		err = report.WriteJSON(os.Stdout)
	case "csv":
		err = report.WriteCSV(os.Stdout)
	case "go":
		err = report.WriteGo(os.Stdout)
	default:
		err = c.table().Foot(report)
	}
	if err != nil || c.Plot == "" {
		return err
	}
	return chart.Save(c.Plot, report)
}

// table writes nowhere unless the format is a table.
func (c *benchCommand) table() bench.Table {
	if c.Format != "table" && c.Format != "brief" {
		return bench.Table{Out: io.Discard}
	}
	return bench.Table{Out: os.Stdout, Brief: c.Format == "brief"}
}

// newProgressBar returns a bar that shows only on a terminal.
func newProgressBar(w io.Writer, steps int) *progressbar.ProgressBar {
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		w = io.Discard
	}
	return progressbar.NewOptions(steps, progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(30), progressbar.OptionSetPredictTime(false))
}
