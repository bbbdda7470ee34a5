package quern

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/quern/quern/internal/driver/jit"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/process"
)

// SetMaxThreads caps the threads that one call of any kernel may use, the caller's
// included, and returns the cap before. Zero or less means no cap, which is how a
// program starts. A call never uses more than GOMAXPROCS.
func SetMaxThreads(n int) (previous int) { return exec.SetMaxThreads(n) }

// SetStrict makes any fallback an error, which suits tests, and returns the setting
// before. A twin that would run its Go function then panics with the reason, and
// [Compile] fails where it would use the interpreter without being asked to.
func SetStrict(on bool) (previous bool) { return process.Strict().Swap(on) }

// Backend returns the instruction set that this process generates code for, and
// the reason for it. It is "avx2", "avx512" or "neon", or "off" if twins run as
// plain Go.
func Backend() (isa, why string) {
	cpu, why := jit.Host()
	return cpu.ISA.String(), why
}

// Precompile compiles twins now, so that no later call waits for that. Given prefixes,
// such as "example.com/model" or "github.com/quern/quern/blas", it takes the twins
// whose [Kernel.Name] starts with one; otherwise every twin of every package in the
// program, for each of its types. It compiles on all threads, and may run beside calls.
func Precompile(prefixes ...string) {
	// Each thread goes through all twins, and compiles those that it is first to reach.
	var taken sync.Map
	wanted := func(name string) bool {
		if prefixes != nil && !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return false
		}
		_, was := taken.LoadOrStore(name, true)
		return !was
	}
	exec.Share(precompiler(wanted), exec.Threads())
}

type precompiler func(name string) bool

func (wanted precompiler) Run(int) {
	for _, file := range process.Files() {
		file.PrepareTwins(wanted)
	}
}

// A Kernel describes a twin, or a function of a [Program], at one moment.
type Kernel struct {
	// Name is a function's name, or a twin's import path and name.
	Name string
	// Fallback is nil if the kernel runs as machine code, and otherwise says why not.
	Fallback error
	// CompileTime is how long the kernel took to get ready.
	CompileTime time.Duration
	// CheckedRuns counts the times that a guard, on finding a short slice or
	// overlapping operands, ran a loop nest in source order with every check.
	CheckedRuns uint64
	// Shapes is the number of small or thin shapes that have code of their own. It
	// is 512 at most.
	Shapes int
}

// Twins describes the twins that have been called, in the order of their first calls.
func Twins() []Kernel {
	var kernels []Kernel
	for _, twin := range process.Twins() {
		kernels = append(kernels, describe(twin))
	}
	return kernels
}

func describe(o *process.Outcome) Kernel {
	k := Kernel{Name: o.Name, Fallback: o.Fallback, CompileTime: o.CompileTime}
	if o.Counters != nil {
		k.CheckedRuns, k.Shapes = o.Counters.CheckedRuns(), o.Counters.Shapes()
	}
	return k
}
