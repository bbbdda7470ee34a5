// Package compile runs the compiler's passes on a trusted function, in two stages:
//
//	[Settle]    it is simplified, and its rounding is fixed for every CPU
//	[Generate]  it is optimized for one CPU and becomes machine code
package compile

import (
	"io"
	"slices"

	"github.com/quern/quern/internal/backend/legalize"
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/optimize/loop"
	"github.com/quern/quern/internal/optimize/loop/plan"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/optimize/slp"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// Options steer the passes. Only [Generate] needs a CPU.
type Options struct {
	CPU *target.CPU
	// Backend is needed for a CPU of another architecture. A program links only its own.
	Backend mach.Backend
	// NoLoops leaves the loop optimizer out.
	NoLoops bool
	// KeepSelects suits data whose branches the CPU cannot predict.
	KeepSelects bool
	// NoThreads keeps the function on its caller's goroutine.
	NoThreads bool
	// AnyCaches makes code that reads the sizes of the caches when it runs.
	AnyCaches bool
	// Shortcut, unless empty, asks for one. It lists the types of the parameters, an arrow and
	// those of the results, which the block of arguments starts with: "ptr i64 i64 -> float".
	Shortcut string
	// Listing asks for the text of the machine code.
	Listing bool
	// Plans, unless nil, gets the text of the loop optimizer's plans.
	Plans io.Writer
	// Probe, unless nil, watches and steers the planner.
	Probe *plan.Probe
	// Prologue, unless nil, puts instructions at the start of the function once no pass
	// will put others ahead of them.
	Prologue func(*ir.Function)
	// Verify checks the function after each pass.
	Verify bool
	// After, unless nil, sees the function after each pass.
	After func(pass string, f *ir.Function)

	// late holds the constants that [Specialize] leaves for after the loops are planned.
	late map[*ir.Value]*ir.Value
}

// A unit is a function on its way through the passes.
type unit struct {
	Options
	f      *ir.Function
	result Result
	// explain asks for remarks with all their reasons.
	explain bool
}

type pass struct {
	name string
	run  func(*unit) error
	// summary is empty for a pass that cannot run by itself.
	summary string
}

var settling = []pass{
	{name: "lift-sites", run: portable(liftSites)},
	{"simplify", portable(opt.Simplify), "fold, share and hoist values, and put loops in canonical form"},
	{"narrow-math", portable(opt.NarrowMath), "compute math functions in float where their result is rounded to it"},
	// Before anything knows the CPU, so that all give the same bits.
	{"fuse", portable(opt.Fuse), "join multiplies and adds that are flagged contract"},
}

var vectorizing = []pass{
	{name: "loops", run: optimizeLoops},
	{name: "gather-checks", run: portable(opt.GatherChecks)}, // those that no guard has replaced, as they keep stores apart
	{name: "slp", run: vectorizeStatements},                  // what the loop optimizer left scalar
}

var generating = []pass{
	// After vectorizing, which wants selects.
	{"shorten-chains", portable(opt.ShortenChains), "take selects off the chains that loops wait for"},
	// While a math function is one op.
	{"skip-unwanted", forCPU(opt.SkipUnwanted), "branch around costly values that a select may not take"},
	// After vectorizing, so that one op becomes one sequence.
	{"expand-math", portable(opt.ExpandMath), "replace exp, log, sin and their kind by ordinary operations"},
	{name: "demote-f16", run: demoteHalves},                    // after all that makes arithmetic on half
	{name: "allocate-cleared", run: portable(allocateCleared)}, // after all that could drop the clearing
	{name: "place-locals", run: portable(placeLocals)},         // late, as an alloca is known to overlap nothing
	// While vectors may have any size.
	{"cheapen", forCPU(opt.Cheapen), "narrow integer vectors, and turn divisions by constants into multiplications"},
	{name: "pair-byte-sums", run: forCPU(opt.PairByteSums)},
	{name: "fit-records", run: forCPU(opt.FitRecords)}, // before those of odd sizes are cut up
	{name: "expand-exits", run: portable(expandExits)}, // after all that gains from their being checks
}

// A shortcut branches off before these.
var finishing = []pass{
	{name: "legalize", run: makeLegal},
	// Cleans up after all expansions.
	{"finish", forCPU(opt.Finish), "make addresses and loops cheap to run"},
	{"restore-branches", restoreBranches, "branch where Go would, in loops that have stayed scalar"},
	{"sink", portable(opt.Sink), "compute scalars only on the paths that need them"},
	{name: "prologue", run: addPrologue},              // after all that adds requests to the entry
	{name: "stamp-sites", run: portable(stampSites)},  // late, so that checks on different lines can merge
	{name: "relegalize", run: makeLegal},              // folding may bring in ops that the back end lacks
	{name: "interleave", run: forCPU(opt.Interleave)}, // last, as other passes care nothing for order
}

// Passes returns those that can run by themselves on a module, in the compiler's order.
func Passes() []opt.Pass {
	passes := []opt.Pass{opt.InlinePass}
	promote := pass{"promote", portable(opt.Promote), "keep local variables, arrays and structs in registers"}
	for _, p := range slices.Concat([]pass{promote}, settling, vectorizing, generating, finishing) {
		if p.name == opt.DemotePass.Name {
			passes = append(passes, opt.DemotePass)
		} else if p.summary != "" {
			passes = append(passes, opt.Pass{Name: p.name, Summary: p.summary, Run: p.runOnModule})
		}
	}
	return passes
}

func (p pass) runOnModule(m *ir.Module, o opt.Options) error {
	for _, f := range m.Funcs {
		if len(f.Blocks) == 0 {
			continue
		}
		if err := p.run(&unit{Options: Options{CPU: o.CPU}, f: f}); err != nil {
			return err
		}
	}
	return nil
}

func portable(rewrite func(*ir.Function)) func(*unit) error {
	return func(u *unit) error { rewrite(u.f); return nil }
}

func forCPU(rewrite func(*ir.Function, *target.CPU)) func(*unit) error {
	return func(u *unit) error { rewrite(u.f, u.CPU); return nil }
}

func optimizeLoops(u *unit) error {
	if !u.NoLoops {
		u.result.Remarks = loop.Optimize(u.f, u.CPU, loop.Options{Threads: !u.NoThreads, Explain: u.explain, Trace: u.Plans, Known: u.late, Probe: u.Probe, Caches: u.cacheSizes()})
	}
	if u.late != nil {
		u.f.ReplaceUses(u.late)
	}
	return nil
}

func vectorizeStatements(u *unit) error {
	if u.NoLoops {
		return nil
	}
	selects := func(*ir.Value) bool { return true } // good enough for remarks on another architecture
	if u.Backend != nil {
		selects = u.Backend.Selects
	}
	summing := slp.Vectorize(u.f, u.CPU, selects)
	for i, remark := range u.result.Remarks {
		if slices.Contains(summing, remark.Pos) {
			u.result.Remarks[i] = remark.WithSharedSums()
		}
	}
	return nil
}

func restoreBranches(u *unit) error {
	if !u.KeepSelects {
		opt.RestoreBranches(u.f)
	}
	return nil
}

func addPrologue(u *unit) error {
	if u.Prologue != nil {
		u.Prologue(u.f)
	}
	return nil
}

func demoteHalves(u *unit) error { opt.DemoteF16(u.f, u.Backend.Selects); return nil }

func makeLegal(u *unit) error { return legalize.Run(u.f, u.Backend) }

func emit(u *unit) (err error) {
	u.result.Code, err = mach.Compile(u.f, u.Backend, u.Listing)
	return err
}

func (u *unit) run(passes ...pass) error {
	for _, p := range passes {
		if err := u.Step(p.name, u.f, func() error { return p.run(u) }); err != nil {
			return err
		}
	}
	return nil
}

// Settle simplifies a trusted function and decides what fuses. From here on its
// results are fixed: the interpreter gives the same bits as any machine code.
func Settle(f *ir.Function, o Options) error {
	return (&unit{Options: o, f: f}).run(settling...)
}

// Specialize replaces instructions of a settled function by constants, and
// simplifies it again without changing its results. Other sizes would give sums that may
// be regrouped another grouping, so there it leaves the constants in o, for [Generate]
// to put into the plan that the function gets without them.
func Specialize(f *ir.Function, constants map[*ir.Value]*ir.Value, o *Options) error {
	if MayRegroup(f) {
		o.late = constants
		return nil
	}
	f.ReplaceUses(constants)
	return (&unit{Options: *o, f: f}).run(pass{name: "resimplify", run: portable(opt.Resimplify)})
}

// MayRegroup reports whether f has a float sum that may be regrouped.
func MayRegroup(f *ir.Function) bool {
	return f.Has(func(v *ir.Value) bool { return v.Flags.Has(ir.Reassoc) })
}

// Result is what [Generate] makes.
type Result struct {
	*mach.Code
	// Shortcut is nil unless one was asked for, and the function can have one.
	Shortcut *mach.Code
	// Remarks says what became of each loop of the source.
	Remarks []loop.Remark
}

// Generate compiles a settled function for o.CPU. It uses f up.
func Generate(f *ir.Function, o Options) (*Result, error) {
	u := &unit{Options: o, f: f}
	if u.Backend == nil {
		u.Backend = ownBackend(o.CPU)
	}
	if err := u.run(slices.Concat(vectorizing, generating, []pass{{name: "shortcut", run: makeShortcut}}, finishing, []pass{{name: "codegen", run: emit}})...); err != nil {
		return nil, err
	}
	return &u.result, nil
}

// Remarks returns what the loop optimizer says of a settled function, without
// generating code. It uses f up.
func Remarks(f *ir.Function, o Options) ([]loop.Remark, error) {
	u := &unit{Options: o, f: f, explain: true}
	err := u.run(vectorizing...)
	return u.result.Remarks, err
}
