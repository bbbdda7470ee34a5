package trial

import (
	"log"

	"github.com/quern/quern/internal/runtime/exec"
)

// Guarded returns a copy of s with one end flush against a page that faults, or nil if s is empty.
func Guarded[T any](s []T, atEnd bool) (copied []T, free func()) {
	if len(s) == 0 {
		return nil, func() {}
	}
	copied, free, err := exec.Guarded[T](len(s), exec.Edge(atEnd))
	if err != nil {
		log.Fatal(err)
	}
	copy(copied, s)
	return copied, free
}
