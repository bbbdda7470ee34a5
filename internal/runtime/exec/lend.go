package exec

import (
	"sync"
	"unsafe"

	"github.com/quern/quern/internal/runtime/memory"
)

// This file lends the libraries memory and threads, without allocating.

// A Scratch is borrowed memory. The zero Scratch holds none.
type Scratch[T any] struct {
	// Data starts on a cache line, and holds what other calls left there.
	Data  []T
	block *[]byte
}

var scratchBlocks sync.Pool

// Borrow returns n elements of a type without pointers.
func Borrow[T any](n int) Scratch[T] {
	block, bytes := memory.Take[[]byte](&scratchBlocks), n*int(unsafe.Sizeof(*new(T)))
	if len(*block) <= bytes {
		*block = memory.Aligned[byte](bytes + bytes/4 + 1)
	}
	return Scratch[T]{unsafe.Slice((*T)(unsafe.Pointer(&(*block)[0])), n), block}
}

// Release gives the memory back.
func (s Scratch[T]) Release() {
	if s.block != nil {
		scratchBlocks.Put(s.block)
	}
}

// A Range is work whose parts are independent.
type Range interface{ Do(from, to int) }

// Split does work from 0 up to n on the threads that kernels use, in at most that many
// even parts. Each starts at a multiple of unit, and is at least that long if n is.
func Split[R Range](work R, n, unit, parts int) {
	if parts = min(parts, n/unit); parts <= 1 {
		work.Do(0, n)
		return
	}
	pool, known := splitPools.Load((*R)(nil))
	if !known {
		pool, _ = splitPools.LoadOrStore((*R)(nil), new(sync.Pool))
	}
	s := memory.Take[split[R]](pool.(*sync.Pool))
	*s = split[R]{work, n, unit, parts}
	Share(s, parts)
	*s = split[R]{}
	pool.(*sync.Pool).Put(s)
}

// splitPools holds a pool of splits for each type of work, by a nil pointer to that type.
var splitPools sync.Map

// A split is a call of [Split] where other threads can see it.
type split[R Range] struct {
	work           R
	n, unit, parts int
}

func (s *split[R]) Run(part int) { s.work.Do(s.edge(part), s.edge(part+1)) }

func (s *split[R]) edge(part int) int {
	if part == s.parts {
		return s.n
	}
	return int(int64(s.n/s.unit)*int64(part)/int64(s.parts)) * s.unit
}
