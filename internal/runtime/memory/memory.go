// Package memory refuses sizes that cannot fit, before anything is allocated. It also
// allocates on cache lines, and takes from pools. Go cannot recover from running out of
// memory, so a size that comes from a file or a flag is checked here first.
package memory

import (
	"fmt"
	"math"
	"sync"
)

// assumed stands in for the memory of a system that we cannot ask.
const assumed = 16 << 30

// A sync.OnceValue would link the system's files into programs that never check.
var known struct {
	sync.Once
	limit float64
}

func limit() float64 {
	known.Do(func() { known.limit = min(float64(systemLimit()), math.MaxInt) })
	return known.limit
}

// Check reports an error if the process cannot hold that many bytes. It takes
// a float64 so that callers can multiply declared sizes without overflow.
func Check(bytes float64) error {
	if bytes > limit() {
		return fmt.Errorf("needs %.4g GiB of memory, and the limit here is %.4g GiB", bytes/(1<<30), limit()/(1<<30))
	}
	return nil
}
