package blas_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	gonum "gonum.org/v1/gonum/blas"

	"github.com/quern/quern/internal/testing/testenv"
)

// This file is the oracle of the property tests: matrices as their definitions. Their
// elements are small integers, so every result is exact in any order of summation.

type dense struct {
	rows, columns int
	data          []float64
}

func tabulate(rows, columns int, f func(i, j int) float64) dense {
	d := dense{rows, columns, make([]float64, 0, rows*columns)}
	for i := range rows {
		for j := range columns {
			d.data = append(d.data, f(i, j))
		}
	}
	return d
}

func (a dense) at(i, j int) float64 { return a.data[i*a.columns+j] }

func (a dense) transpose() dense {
	return tabulate(a.columns, a.rows, func(i, j int) float64 { return a.at(j, i) })
}

func (a dense) op(t gonum.Transpose) dense {
	if t == gonum.NoTrans {
		return a
	}
	return a.transpose()
}

func (a dense) times(b dense) dense {
	b = b.transpose()
	return tabulate(a.rows, b.rows, func(i, j int) (sum float64) {
		column := b.data[j*a.columns:][:a.columns]
		for p, v := range a.data[i*a.columns:][:a.columns] {
			sum += v * column[p]
		}
		return sum
	})
}

func (a dense) from(side gonum.Side, b dense) dense {
	if side == gonum.Left {
		return a.times(b)
	}
	return b.times(a)
}

func combine(alpha float64, a dense, beta float64, b dense) dense {
	return tabulate(a.rows, a.columns, func(i, j int) float64 { return alpha*a.at(i, j) + beta*b.at(i, j) })
}

// only returns a with NaN wherever a routine has no business to look.
func (a dense) only(used func(i, j int) bool) dense {
	return tabulate(a.rows, a.columns, func(i, j int) float64 {
		if used(i, j) {
			return a.at(i, j)
		}
		return math.NaN()
	})
}

func (a dense) unreadIfZero(factor float64) dense {
	return a.only(func(int, int) bool { return factor != 0 })
}

func (a dense) triangle(ul gonum.Uplo) dense {
	return a.only(func(i, j int) bool { return i == j || (j > i) == (ul == gonum.Upper) })
}

// A trial is one random call of a routine.
type trial struct {
	*testing.T
	*rand.Rand
	prefix  string // of the routine's name: S or D
	largest int
	// margin is how many elements follow each operand. Without any, an unreadable page may.
	margin int
}

func pick[T any](t *trial, from ...T) T { return from[t.IntN(len(from))] }

func (t *trial) transposition() gonum.Transpose {
	return pick(t, gonum.NoTrans, gonum.NoTrans, gonum.Trans, gonum.ConjTrans)
}
func (t *trial) uplo() gonum.Uplo { return pick(t, gonum.Upper, gonum.Lower) }
func (t *trial) side() gonum.Side { return pick(t, gonum.Left, gonum.Right) }
func (t *trial) factor() float64  { return pick(t, 0, 1, 1, -1, 2, -0.5) }

func (t *trial) size() int {
	return 1 + t.IntN(min(pick(t, 2, 17, 70, t.largest, t.largest), t.largest))
}

func (t *trial) random(rows, columns int) dense {
	return tabulate(rows, columns, func(int, int) float64 { return float64(t.IntN(7) - 3) })
}

func (t *trial) symmetric(n int) dense {
	a := t.random(n, n)
	return tabulate(n, n, func(i, j int) float64 { return a.at(min(i, j), max(i, j)) })
}

// triangular returns a matrix that can be inverted exactly, and the part that is stored.
func (t *trial) triangular(n int) (ul gonum.Uplo, d gonum.Diag, a, stored dense) {
	ul, d = t.uplo(), pick(t, gonum.Unit, gonum.NonUnit)
	part := t.random(n, n).triangle(ul)
	a = tabulate(n, n, func(i, j int) float64 {
		switch {
		case i == j && d == gonum.Unit:
			return 1
		case i == j:
			return pick(t, -1.0, 2, 4)
		case math.IsNaN(part.at(i, j)):
			return 0
		}
		return part.at(i, j)
	})
	return ul, d, a, a.triangle(ul).only(func(i, j int) bool { return i != j || d == gonum.NonUnit })
}

// An operand stands for two arguments: a slice, and its leading dimension or increment.
type operand struct {
	before, after dense
	stride        int
}

func (t *trial) matrix(before, after dense) operand {
	return operand{before, after, before.columns + pick(t, 0, 0, 1, 19)}
}

// vector takes columns.
func (t *trial) vector(before, after dense) operand {
	return operand{before, after, pick(t, 1, 1, 1, 3, -1, -2)}
}

func (t *trial) inputMatrix(a dense) operand { return t.matrix(a, a) }
func (t *trial) inputVector(x dense) operand { return t.vector(x, x) }

// memory lays a out, with NaN in the gaps and in a margin after it.
func (o operand) memory(a dense, margin int) []float64 {
	first, step := max(0, (1-a.rows)*o.stride), max(o.stride, -o.stride)
	s := slices.Repeat([]float64{math.NaN()}, (a.rows-1)*step+a.columns+margin)
	for i := range a.rows {
		copy(s[first+i*o.stride:], a.data[i*a.columns:][:a.columns])
	}
	return s
}

func atPageEdge(prefix string, n int) reflect.Value {
	if prefix == "S" {
		return reflect.ValueOf(testenv.AtPageEdge[float32](n))
	}
	return reflect.ValueOf(testenv.AtPageEdge[float64](n))
}

// call runs the routine in the trial's type, checks all that its operands' memory
// holds afterwards, and returns its result if it has one.
func (t *trial) call(name string, args ...any) float64 {
	t.Helper()
	if name == "amax" {
		name = "I" + strings.ToLower(t.prefix) + name
	} else {
		name = t.prefix + name
	}
	method := reflect.ValueOf(impl).MethodByName(name)
	var in []reflect.Value
	var shown []any
	for _, arg := range args {
		param := method.Type().In(len(in))
		o, ok := arg.(operand)
		if !ok {
			in, shown = append(in, reflect.ValueOf(arg).Convert(param)), append(shown, arg)
			continue
		}
		before := o.memory(o.before, t.margin)
		s := reflect.MakeSlice(param, len(before), len(before))
		if t.margin == 0 {
			s = atPageEdge(t.prefix, len(before))
		}
		for i, v := range before {
			s.Index(i).SetFloat(v)
		}
		in, shown = append(in, s.Slice(0, s.Len()-t.margin), reflect.ValueOf(o.stride)), append(shown, "…", o.stride)
		defer func(position int) {
			for i, want := range o.memory(o.after, t.margin) {
				if got := s.Index(i).Float(); got != want && !(math.IsNaN(got) && math.IsNaN(want)) {
					t.Fatalf("%s%v: element %d of argument %d is %v, want %v", name, shown, i, position, got, want)
				}
			}
		}(len(in) - 1)
	}
	if out := method.Call(in); len(out) > 0 {
		return out[0].Convert(reflect.TypeFor[float64]()).Float()
	}
	return 0
}
