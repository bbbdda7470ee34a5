package nest

import "math/bits"

// A Place numbers something that an expression can depend on: a loop's counter,
// a variable or an array.
type Place int

// A Set is a set of places. It is never changed once made.
type Set []uint64

// singletons holds the word of each set of one of the first places.
var singletons = func() (words [64]uint64) {
	for p := range words {
		words[p] = 1 << p
	}
	return words
}()

// Has reports whether p is in s.
//
//go:noinline
func (s Set) Has(p Place) bool { return int(p/64) < len(s) && s[p/64]>>(p%64)&1 != 0 }

// With returns s and p.
//
//go:noinline
func (s Set) With(p Place) Set {
	if s.Has(p) {
		return s
	} else if len(s) == 0 && p < 64 {
		return singletons[p : p+1 : p+1]
	}
	bigger := make(Set, max(len(s), int(p/64)+1))
	copy(bigger, s)
	bigger[p/64] |= 1 << (p % 64)
	return bigger
}

// Union returns the places in either set.
func (s Set) Union(t Set) Set {
	switch {
	case t.Within(s):
		return s
	case s.Within(t):
		return t
	}
	both := make(Set, max(len(s), len(t)))
	copy(both, s)
	for i, word := range t {
		both[i] |= word
	}
	return both
}

// Within reports whether every place of s is in t.
func (s Set) Within(t Set) bool {
	for i, word := range s {
		if i < len(t) {
			word &^= t[i]
		}
		if word != 0 {
			return false
		}
	}
	return true
}

// Meets reports whether the sets share a place.
//
//go:noinline
func (s Set) Meets(t Set) bool {
	for i := range min(len(s), len(t)) {
		if s[i]&t[i] != 0 {
			return true
		}
	}
	return false
}

// All yields the places in order.
func (s Set) All(yield func(Place) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(Place(i*64 + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}
