// Package other is a library that kernels use.
package other

import (
	"errors"
	"fmt"
	"iter"
	"math"
)

const (
	border = 1
	huge   = math.MaxInt
	third  = 1.0 / 3
)

type size struct{ rows, columns int }

func (s size) check(i, j int) {
	if uint(i) >= uint(s.rows) {
		panic(ErrRow)
	}
	if j < 0 || j >= s.columns {
		panic(fmt.Sprintf("column %d of %d", j, s.columns))
	}
}

// ErrRow is the panic for a row out of range.
var ErrRow = errors.New("no such row")

// Gain scales what Blend returns.
var Gain = 2.0

var calls int

// A Grid has only private fields.
type Grid struct {
	size
	cells []float64
}

// NewGrid returns a grid on cells.
func NewGrid(rows, columns int, cells []float64) *Grid { return &Grid{size{rows, columns}, cells} }

// Inner returns the size without the border.
func (g *Grid) Inner() (rows, columns int) { return g.rows - 2*border, min(g.columns-2*border, huge) }

// At returns a cell.
func (g *Grid) At(i, j int) float64 {
	g.check(i, j)
	return g.cells[i*g.columns+j]
}

// Set sets a cell.
func (g *Grid) Set(i, j int, v float64) {
	g.check(i, j)
	g.cells[i*g.columns+j] = v
}

// Rows yields each row.
func (g Grid) Rows() iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		for i := range g.rows {
			if !yield(i, g.cells[i*g.columns:][:g.columns]) {
				return
			}
		}
	}
}

// Blend uses a public variable.
func Blend(x, y float64) float64 { return (x + y*third) * Gain }

// Counted uses a private one.
func Counted(x int) int { calls++; return x + 1 }

// Apply replaces each element.
func Apply[T any](x []T, f func(T) T) {
	for i, v := range x {
		x[i] = f(v)
	}
}

// Total sums what a method gives.
func Total[T interface{ Weight() int }](x []T) (sum int) {
	for _, v := range x {
		sum += v.Weight()
	}
	return sum
}

// A Ring is generic.
type Ring[T any] struct {
	items []T
	next  int
}

// NewRing returns a ring on items.
func NewRing[T any](items []T) *Ring[T] { return &Ring[T]{items: items} }

// Clone needs its type at run time.
func (r *Ring[T]) Clone() []T { return append([]T(nil), r.items...) }

//go:noinline
func (r *Ring[T]) step() int { r.next++; return r.next % len(r.items) }

// Put overwrites the oldest item.
func (r *Ring[T]) Put(v T) { r.items[r.step()] = v }
