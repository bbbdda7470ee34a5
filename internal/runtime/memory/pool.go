package memory

import "sync"

// Take returns a value from a pool of *T, or a new one if the pool is empty.
func Take[T any](pool *sync.Pool) *T {
	if x, ok := pool.Get().(*T); ok {
		return x
	}
	return new(T)
}
