package testenv

import (
	"math/bits"
	"sync/atomic"

	"github.com/quern/quern/internal/runtime/exec"
)

var placed atomic.Uint32

// AtPageEdge returns n zeros, which must hold no pointers, that start or end at an
// unreadable page. The two edges take turns, in an order that has no period. The
// memory is never freed. Where pages cannot be protected, it is ordinary memory.
func AtPageEdge[T any](n int) []T {
	s, _, err := exec.Guarded[T](n, bits.OnesCount32(placed.Add(1))%2 == 1)
	if err != nil {
		return make([]T, n)
	}
	return s
}
