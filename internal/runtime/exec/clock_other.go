//go:build !windows

package exec

import "time"

var started = time.Now()

// Clock returns the time since some fixed moment, finely enough to time a microsecond.
func Clock() time.Duration { return time.Since(started) }
