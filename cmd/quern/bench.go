package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/bench/chart"
	"github.com/quern/quern/internal/bench/matfile"
	"github.com/quern/quern/internal/bench/suite"
)

const defaultSize = 2000

type benchCommand struct {
	M      count    `group:"What to run" placeholder:"N" help:"Rows of a and c (default 2000)."`
	N      count    `group:"What to run" placeholder:"N" help:"Columns of b and c (default 2000)."`
	K      count    `group:"What to run" placeholder:"N" help:"Columns of a and rows of b (default 2000)."`
	A      string   `group:"What to run" placeholder:"FILE" help:"Read a from FILE.mtx, FILE.npy or FILE.safetensors:tensor."`
	B      string   `group:"What to run" placeholder:"FILE" help:"Read b likewise."`
	Suite  []string `group:"What to run" placeholder:"NAME" help:"Run named suites instead of one product."`
	Random count    `group:"What to run" placeholder:"N" help:"Run N products of random shapes."`
	Type   string   `group:"What to run" placeholder:"TYPE" help:"The element type (default float32 for products)."`
	Seed   count    `group:"What to run" placeholder:"N" default:"1" help:"Seeds the inputs and the random shapes (default 1)."`

	Density []float64   `group:"What to run" placeholder:"SHARE" help:"Make a sparse, with these shares of its blocks; a file keeps its largest. In a suite, the weights become a."`
	Block   suite.Block `group:"What to run" placeholder:"RxC" help:"The shape of those blocks (default 1x1, and 1x4 for int8)."`

	Filter *regexp.Regexp `group:"What to run" placeholder:"REGEXP" help:"Only cases whose group/name/type/size matches."`
	Rows   *regexp.Regexp `group:"What to run" placeholder:"REGEXP" help:"Only contenders whose name matches."`
	Peers  bool           `group:"What to run" default:"true" negatable:"" help:"Include the C compilers and libraries that are installed."`

	Threads []count       `group:"How to measure" placeholder:"N" help:"Thread counts (default 1, and for one product also all)."`
	Cold    bool          `group:"How to measure" help:"Evict the caches before every call."`
	Quick   bool          `group:"How to measure" help:"Take three short samples: rough figures, soon."`
	Budget  time.Duration `group:"How to measure" placeholder:"TIME" help:"How long to wait for a case's figures to steady (default 8s for one product, else 2s)."`

	Format string `group:"Output" default:"table" enum:"table,brief,json,csv,go" help:"One of table, brief (quern's rows only), json, csv, or go (for benchstat)."`
	Plot   string `group:"Output" placeholder:"FILE" help:"Also draw speed by size and a roofline into FILE.svg or FILE.png."`
	From   string `group:"Output" placeholder:"FILE" help:"Show results saved with --format json instead of measuring."`
}

func (*benchCommand) Help() string {
	return fmt.Sprintf(`With no flags, multiplies two random 2000×2000 float32 matrices. Every result is checked before its speed is shown. peers/install.sh in quern's source installs the rivals.

Suites: %s.

Types: %s.

Examples:

	quern bench --m 64 --n 800 --k 320 --threads 1,2
	quern bench --suite square --type float64 --plot square.svg
	quern bench --suite loops --filter 'jacobi|gemm' --quick
	quern bench --m 1024 --k 1024 --n 64 --density 0.05,0.2 --block 1x4 --type int8
	quern bench --b model.safetensors:fc1.weight --m 16 --cold`,
		strings.Join(suite.Names(), ", "), strings.Join(suite.Types(), ", "))
}

// A count is a whole number from 1 up, in decimal: "010" is ten, not eight.
type count int

func (c *count) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	switch {
	case n < 1:
		return fmt.Errorf("%q is not a whole number from 1 up", text)
	case err != nil:
		return fmt.Errorf("%s is past the limit of %d", text, n)
	}
	*c = count(n)
	return nil
}

func (c *benchCommand) Run() error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	produce := c.measure
	if c.From != "" {
		produce = c.reload
	}
	report, err := produce()
	if err != nil {
		return err
	}
	if err := c.finish(report); err != nil {
		return err
	}
	for _, r := range report.Results {
		if r.Role != bench.Peer && (r.Status == bench.Wrong || r.Status == bench.Failed) {
			return fmt.Errorf("%s on %s: %s: %s", r.Contender, r.CaseID(), r.Status, r.Note)
		}
	}
	return nil
}

func (c *benchCommand) oneProduct() bool { return len(c.Suite) == 0 && c.Random == 0 }

// checkFlags refuses any flag that would otherwise be ignored.
func (c *benchCommand) checkFlags() error {
	shaped := c.M != 0 || c.N != 0 || c.K != 0 || c.A != "" || c.B != ""
	measuring := shaped || !c.oneProduct() || c.Type != "" || c.Seed != 1 || c.Filter != nil || c.Rows != nil || !c.Peers ||
		c.Density != nil || c.Threads != nil || c.Cold || c.Quick || c.Budget != 0
	switch {
	case shaped && !c.oneProduct():
		return errors.New("--m, --n, --k, --a and --b describe one product, and do not go with --suite or --random")
	case c.From != "" && measuring:
		return errors.New("--from measures nothing, and goes with --format and --plot only")
	case c.Block != suite.Block{} && len(c.Density) == 0:
		return errors.New("--block needs --density, which is 1 to keep all of a file")
	case c.Budget < 0, c.Budget > 0 && c.Quick:
		return errors.New("--budget must be positive, and does not go with --quick")
	case len(c.Threads) > 0 && int(slices.Max(c.Threads)) > runtime.NumCPU():
		return fmt.Errorf("--threads %d is past this machine's %d CPUs", slices.Max(c.Threads), runtime.NumCPU())
	case c.Plot != "":
		return chart.CheckPath(c.Plot)
	}
	return nil
}

// cases returns the cases that the flags select.
func (c *benchCommand) cases() ([]bench.Case, error) {
	options := suite.Options{Type: c.Type, Seed: uint64(c.Seed), Densities: c.Density, Block: c.Block}
	var cases []bench.Case
	var failed error
	add := func(more []bench.Case, err error) { cases, failed = append(cases, more...), cmp.Or(failed, err) }
	if c.oneProduct() {
		add(c.product(options))
	}
	for i, name := range c.Suite {
		if !slices.Contains(c.Suite[:i], name) {
			add(suite.Named(name, options))
		}
	}
	if c.Random > 0 {
		random, err := suite.Random(int(c.Random), options)
		if err != nil {
			return nil, fmt.Errorf("--random: %w", err)
		}
		cases = append(cases, random...)
	}
	if failed != nil {
		return nil, failed
	}
	cases = slices.DeleteFunc(cases, func(one bench.Case) bool { return c.Filter != nil && !c.Filter.MatchString(one.ID()) })
	if len(cases) == 0 {
		return nil, errors.New("no case matches --filter and --type; a case is named like general/gemm/float64/small:60x70x80")
	}
	for i := range cases {
		cases[i] = cases[i].Only(func(row bench.Contender) bool {
			return (c.Peers || row.Role != bench.Peer) && (c.Rows == nil || c.Rows.MatchString(row.Name))
		})
	}
	return cases, nil
}

// product takes each dimension from its flag, else from a file, else the default.
func (c *benchCommand) product(options suite.Options) (_ []bench.Case, err error) {
	p := suite.Product{Shape: suite.Shape{M: int(c.M), N: int(c.N), K: int(c.K)}, EveryWay: true}
	if c.A != "" {
		if p.A, err = matfile.Load(c.A); err != nil {
			return nil, err
		}
		p.M, p.K = cmp.Or(p.M, p.A.Rows), cmp.Or(p.K, p.A.Cols)
	}
	if c.B != "" {
		if p.B, err = matfile.Load(c.B); err != nil {
			return nil, err
		}
		p.K, p.N = cmp.Or(p.K, p.B.Rows), cmp.Or(p.N, p.B.Cols)
	}
	p.M, p.N, p.K = cmp.Or(p.M, defaultSize), cmp.Or(p.N, defaultSize), cmp.Or(p.K, defaultSize)
	return suite.Products("product", options, p)
}

func (c *benchCommand) meter() *bench.Meter {
	meter := &bench.Meter{Threads: []int{1}, Cold: c.Cold, Budget: c.Budget}
	if c.oneProduct() {
		meter.Threads = []int{1, min(runtime.GOMAXPROCS(0), runtime.NumCPU())}
		meter.Budget = cmp.Or(c.Budget, 8*time.Second)
	}
	if len(c.Threads) > 0 {
		meter.Threads = nil
		for _, n := range c.Threads {
			meter.Threads = append(meter.Threads, int(n))
		}
	}
	slices.Sort(meter.Threads)
	meter.Threads = slices.Compact(meter.Threads)
	if c.Quick {
		meter.Sample, meter.Budget = time.Millisecond, time.Nanosecond
	}
	return meter
}
