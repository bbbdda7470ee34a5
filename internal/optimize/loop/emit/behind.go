package emit

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// maxBehind is how many elements a load may trail a store by and still be made of its value.
const maxBehind = 2

// wholeStore names the vector that an instance of a was last given in all its lanes.
func wholeStore(a *nest.Access, at instance) cacheKey {
	return cacheKey{access: a, at: at, poly: "stored"}
}

// behindStore returns x[i-1] from the vector that was just stored to x[i], or nil if a is no such load.
// A load that straddles two recent stores would wait until both have reached the cache.
func (e *emitter) behindStore(a *nest.Access, axis *axis, at instance) *ir.Value {
	if !axis.loop.Ordered || len(e.axes) > 1 {
		return nil
	}
	for _, s := range slices.Backward(e.stores) {
		if !e.disturbs(s, a, at) {
			continue
		} else if s.access == nil {
			return nil
		}
		bytes, known := s.access.Distance(a)
		behind := int(bytes / a.Size())
		stored, whole := e.cache.get(wholeStore(s.access, at))
		if !known || !whole || s.access.Type != a.Type || bytes%a.Size() != 0 || behind < 1 || behind > min(maxBehind, axis.lanes-1) ||
			!e.unchangedSince(stored.time, a.Uses) || !e.isOnlyStoreSince(s.access, stored.time) {
			return nil
		}
		first := e.b.Splat(e.b.Load(a.Type, e.lane(a, axis, at, behind-1)), axis.lanes)
		if behind > 1 {
			first = e.b.InsertElement(first, e.b.Load(a.Type, e.address(a, at)), word(int64(axis.lanes-2)))
		}
		return e.shuffle(first, stored.value, axis.lanes, func(lane int) int { return axis.lanes - behind + lane })
	}
	return nil
}

// isOnlyStoreSince reports whether one statement's stores to a are all that has changed its array from that time on.
func (e *emitter) isOnlyStoreSince(a *nest.Access, time int) bool {
	var seen []instance
	for _, s := range slices.Backward(e.stores) {
		switch {
		case s.time < time:
			return true
		case s.access == a && !slices.Contains(seen, s.at):
			seen = append(seen, s.at)
		case e.disturbs(s, a, 0):
			return false
		}
	}
	return true
}
