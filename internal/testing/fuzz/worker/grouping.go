package main

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/testing/fuzz/trial"
)

// checkGrouping gives builds for one CPU numbers whose sums are rounded. How a sum is
// regrouped must not depend on threads, on alignment, or on code for the exact sizes.
func checkGrouping(job trial.Job, in trial.Input, builds []*build) error {
	random := rand.New(rand.NewPCG(1, 2))
	for i, buffer := range in.Buffers {
		if t := job.NumberIn(i); t.IsFloat() {
			in.Buffers[i] = nil
			for range slices.Chunk(buffer, t.Size()) {
				end := len(in.Buffers[i]) + t.Size()
				in.Buffers[i] = binary.LittleEndian.AppendUint64(in.Buffers[i], t.Format().Round(random.NormFloat64()))[:end]
			}
		}
	}
	job.Reassociate = false // which tells the zeros apart
	exec.SetMaxThreads(1)
	want := call(&job, &in, builds[0].run)
	exec.SetMaxThreads(manyThreads)
	in.AtEnd = !in.AtEnd
	for _, b := range builds {
		if difference := differ(&job, call(&job, &in, b.run), want); difference != "" {
			return fmt.Errorf("%s groups sums in another way than the general code on one thread: %s", b.name, difference)
		}
	}
	return nil
}
