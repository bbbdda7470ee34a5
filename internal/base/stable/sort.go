// Package stable sorts for the code that every program with a twin links.
// The sorts of package slices add 20 to 30 kB to it for each type of element.
package stable

// Sort sorts s as slices.SortStableFunc does.
func Sort[E any](s []E, compare func(a, b E) int) { SortWith(s, new([]E), compare) }

// SortWith is like [Sort], and keeps in spare the memory that it needs, for the next call.
func SortWith[E any](s []E, spare *[]E, compare func(a, b E) int) {
	const few = 12 // these are sorted in place, by insertion
	if len(s) <= few {
		for end := range s {
			for i := end; i > 0 && compare(s[i-1], s[i]) > 0; i-- {
				s[i-1], s[i] = s[i], s[i-1]
			}
		}
		return
	}
	half := len(s) / 2
	SortWith(s[:half], spare, compare)
	SortWith(s[half:], spare, compare)
	if compare(s[half-1], s[half]) <= 0 {
		return
	}
	*spare = append((*spare)[:0], s[:half]...)
	left, right := *spare, s[half:]
	for i := 0; len(left) > 0; i++ {
		if len(right) > 0 && compare(left[0], right[0]) > 0 {
			s[i], right = right[0], right[1:]
		} else {
			s[i], left = left[0], left[1:]
		}
	}
}
