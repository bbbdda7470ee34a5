package emit

// A scoped is a map whose changes can be undone back to a mark. Values made in a
// branch or loop body are undone at its end, as they do not dominate what follows.
type scoped[K comparable, V any] struct {
	entries map[K]V
	log     []undo[K, V]
}

type undo[K comparable, V any] struct {
	key     K
	old     V
	existed bool
}

func (s *scoped[K, V]) get(key K) (V, bool) {
	v, ok := s.entries[key]
	return v, ok
}

//go:noinline
func (s *scoped[K, V]) set(key K, value V) {
	if s.entries == nil {
		s.entries = map[K]V{}
	}
	old, existed := s.entries[key]
	s.log = append(s.log, undo[K, V]{key, old, existed})
	s.entries[key] = value
}

// empty forgets all entries, and keeps their memory.
func (s *scoped[K, V]) empty() {
	clear(s.entries)
	clear(s.log[:cap(s.log)])
	s.log = s.log[:0]
}

func (s *scoped[K, V]) mark() int { return len(s.log) }

//go:noinline
func (s *scoped[K, V]) restore(mark int) {
	for len(s.log) > mark {
		u := s.log[len(s.log)-1]
		if s.log = s.log[:len(s.log)-1]; u.existed {
			s.entries[u.key] = u.old
		} else {
			delete(s.entries, u.key)
		}
	}
}
