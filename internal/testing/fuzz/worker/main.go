// Command worker runs the fuzzer's jobs, which it reads from standard input. It is a
// process of its own, so that the fuzzer outlives code that crashes or never ends.
package main

import (
	"encoding/gob"
	"errors"
	"io"
	"log"
	"os"
	"runtime/debug"

	"github.com/quern/quern/internal/testing/fuzz/trial"
)

func main() {
	debug.SetPanicOnFault(true) // for the interpreter's stray accesses
	jobs, reports := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var job trial.Job
		if err := jobs.Decode(&job); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		var report trial.Report
		if err := try(&job, &report); err != nil {
			report.Problem = err.Error()
		}
		if err := reports.Encode(report); err != nil {
			log.Fatal(err)
		}
	}
}
