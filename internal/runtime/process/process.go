// Package process holds what all kernels of a running program share, however they were
// compiled: strict mode, warnings, and the list of twins.
package process

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quern/quern/internal/runtime/exec"
)

// Strict holds whether a fallback to plain Go or the interpreter is an error.
func Strict() *atomic.Bool { return &strict }

var strict atomic.Bool

func init() {
	if text := os.Getenv("QUERN_STRICT"); text != "" {
		on, err := strconv.ParseBool(text)
		if err != nil {
			Warn("ignoring QUERN_STRICT=%q: want 1 or 0", text)
		}
		strict.Store(on)
	}
}

// Warn writes one line on stderr.
func Warn(format string, args ...any) {
	line := fmt.Appendf([]byte("quern: "), format, args...)
	for i, c := range line {
		if c == '\n' {
			line[i] = ' '
		}
	}
	os.Stderr.Write(append(line, '\n'))
}

// An Outcome says what came of compiling one function.
type Outcome struct {
	Name        string
	CompileTime time.Duration
	// Counters is nil if Fallback says why there is no machine code.
	Counters Counters
	Fallback error
}

// Counters tell what a kernel's machine code has done so far.
type Counters interface {
	// CheckedRuns returns how often a guard has chosen the checked path.
	CheckedRuns() uint64
	// Shapes returns how many shapes have code of their own.
	Shapes() int
}

// Linkage is what a twin's code needs from its Go side.
type Linkage struct {
	// Stack, unless nil, lets the pointers in the block of arguments point into the caller's stack.
	Stack *exec.Layout
	// Locate, unless nil, names the source line of a fault's site.
	Locate func(site int) string
	// Door, unless nil, is kept at the shortest way into the code.
	Door *atomic.Pointer[exec.Door]
	// Shortcut, unless nil, gets the one that the code may have.
	Shortcut *atomic.Pointer[exec.Shortcut]
}

// Attach tells new code of its Go side.
func (l Linkage) Attach(code *exec.Code) {
	if code.Locate = l.Locate; l.Stack != nil {
		code.AllowStack(l.Stack)
	}
}

var twins struct {
	sync.Mutex
	called []*Outcome
	files  []TwinFile
}

// A TwinFile is a generated file.
type TwinFile interface {
	// PrepareTwins compiles each twin whose name is wanted.
	PrepareTwins(wanted func(name string) bool)
}

// AddFile records that a generated file is part of the program.
func AddFile(file TwinFile) {
	twins.Lock()
	defer twins.Unlock()
	twins.files = append(twins.files, file)
}

// Files returns the program's generated files.
func Files() []TwinFile {
	twins.Lock()
	defer twins.Unlock()
	return slices.Clone(twins.files)
}

// AddTwin records a twin's first call.
func AddTwin(o *Outcome) {
	twins.Lock()
	defer twins.Unlock()
	// A twin that ran as Go for a tool's sake compiles once strict mode is on.
	twins.called = append(slices.DeleteFunc(twins.called, func(old *Outcome) bool { return old.Name == o.Name && old.Fallback != nil }), o)
}

// Twins returns the twins that have been called, in the order of their first calls.
func Twins() []*Outcome {
	twins.Lock()
	defer twins.Unlock()
	return slices.Clone(twins.called)
}
