// Package trial is what the fuzzer and its worker processes say to each other.
package trial

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Window is a slice of a buffer, counted in elements.
type Window struct{ Buffer, Offset, Length int }

// An Input is the arguments of one call.
type Input struct {
	Sizes    [4]int
	Alpha    uint64
	Operands [len(Operands)][]Window // one for a slice, and one for each row of a matrix
	Buffers  [len(Operands)][]byte
	// AtEnd says which end of each buffer touches a page that faults.
	AtEnd bool
	// Margin is how many bytes lie between a buffer and such pages.
	Margin int
	// Work estimates the steps that the call takes.
	Work float64
}

// An Outcome is what a call left behind.
type Outcome struct {
	Panic string
	// Results is the text of what a method returned, and of the variables that it keeps outside itself.
	Results string
	Buffers [len(Operands)][]byte
}

// A Job is a kernel, and the calls to try it on.
type Job struct {
	Name string
	IR   string
	// Seed picks among the ways to compile it.
	Seed uint64
	Types
	Reassociate bool
	// Cramped asks for a CPU without options, whose caches are so small that small inputs are cut into blocks.
	Cramped bool
	// Public asks to try the kernel as a module that a user built, too. Optimizer,
	// if any, is a command that rewrites that module's text first.
	Public    bool
	Optimizer []string
	Inputs    []Input
}

// A Report is a worker's answer to a job.
type Report struct {
	// Outcomes has one entry for each input that went well.
	Outcomes []Outcome
	// Problem says what went wrong with the next input, if anything.
	Problem string
	// Vectors and Threads say whether the generated code uses those.
	Vectors, Threads bool
	// Public says that the kernel was tried as a user's module.
	Public bool
	// CompileTime is the longest that one of its builds took, with all its checking.
	CompileTime time.Duration
	// Checked lists the inputs for which a guard chose the checked path.
	Checked []int
}

// Difference describes the first element in which two outcomes of the job differ,
// or returns "". All NaNs are alike, and so are the zeros of regrouped sums.
func (j *Job) Difference(got, want Outcome) string {
	if got.Results != want.Results {
		return fmt.Sprintf("the results are %.300s, want %.300s", got.Results, want.Results)
	}
	for i, operand := range Operands {
		if bytes.Equal(got.Buffers[i], want.Buffers[i]) {
			continue
		}
		t := j.NumberIn(i)
		for at := 0; at < len(want.Buffers[i]); at += t.Size() {
			if bytes.Equal(got.Buffers[i][at:at+t.Size()], want.Buffers[i][at:at+t.Size()]) {
				continue
			}
			x, y := t.format(got.Buffers[i][at:]), t.format(want.Buffers[i][at:])
			if x != y && !(j.Reassociate && strings.TrimPrefix(x, "-") == "0" && strings.TrimPrefix(y, "-") == "0") {
				return fmt.Sprintf("number %d of %s's buffer is %s, want %s", at/t.Size(), operand.Name, x, y)
			}
		}
	}
	return ""
}

func (t Number) format(element []byte) string {
	var word [8]byte
	copy(word[:], element[:t.Size()])
	bits := binary.LittleEndian.Uint64(word[:])
	if t.IsFloat() {
		return strconv.FormatFloat(t.Format().Widen(bits), 'g', -1, 8*max(t.Size(), 4))
	}
	return "0x" + strconv.FormatUint(bits, 16)
}

// Disagreement is [Job.Difference] for two forms of a kernel that may report different
// faults: Go leaves open which of two in a statement comes first.
func (j *Job) Disagreement(got, want Outcome) string {
	const fault = "runtime error: "
	if got.Panic != want.Panic && !(strings.HasPrefix(got.Panic, fault) && strings.HasPrefix(want.Panic, fault)) {
		return fmt.Sprintf("the panic is %q, want %q", got.Panic, want.Panic)
	}
	return j.Difference(got, want)
}
