// Package lib is what the random kernels share.
package lib

import (
	"errors"
	"iter"
	"runtime"
	"slices"
)

// State is what a kernel works on.
type State struct {
	X     []int
	Rows  [4][]int
	Count int
	Seen  map[int]int
	Op    Op
	Func  func(int) int
	// Collections is how many more calls of Poke collect garbage.
	Collections int
}

// Poke drops and changes what a kernel may be holding.
func (s *State) Poke() error {
	s.X, s.Rows[s.Count&3] = slices.Clone(s.X), slices.Clone(s.X)
	if s.Count++; s.Collections > 0 {
		s.Collections--
		runtime.GC()
	}
	if s.Count%50 == 0 {
		return errors.New("poked")
	}
	return nil
}

func (s *State) String() string { s.Count += 3; return "state" }

// An Op is known only at run time.
type Op interface{ Apply(int) int }

// Add, Scale and Flip are operations.
type (
	Add   struct{ By, Twice int }
	Scale struct{ by int }
	Flip  int
)

// NewScale returns a Scale.
func NewScale(by int) *Scale { return &Scale{by} }

func (a Add) Apply(v int) int    { return v + a.By + 2*a.Twice }
func (s *Scale) Apply(v int) int { return v * s.by }
func (f Flip) Apply(v int) int   { return v ^ int(f) }

// Negate is a function to pass.
func Negate(v int) int { return -v }

// Upto counts, and notes that it has ended.
func Upto(n int, ends *int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
		*ends++
	}
}

// Total sums f over x.
func Total(x []int, f func(int) int) (sum int) {
	for _, v := range x {
		sum += f(v)
	}
	return sum
}
