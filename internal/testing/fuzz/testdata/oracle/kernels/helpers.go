// Package kernels holds what the fuzzer's kernels use. The fuzzer adds them, their twins, and the tables below.
package kernels

import (
	"errors"
	"fmt"
)

// Functions and Methods hold each kernel, and the caller of each method, by name.
var Functions, Methods = map[string]any{}, map[string]any{}

var errStop = errors.New("stop")

type number interface {
	float32 | float64 | int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64
}

type tap struct {
	At     int32
	Weight float32
}

type vec[T number] struct{ X, Y, Z T }

func splat[T number](x T) vec[T] { return vec[T]{x, x, x} }

func (v vec[T]) plus(w vec[T]) vec[T] { return vec[T]{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

func (v vec[T]) scaled(by T) vec[T] { return vec[T]{v.X * by, v.Y * by, v.Z * by} }

func (v vec[T]) rotated() vec[T] { return vec[T]{X: v.Y, Y: v.Z, Z: v.X} }

func (v vec[T]) dot(w vec[T]) T { return v.X*w.X + v.Y*w.Y + v.Z*w.Z }

func (v vec[T]) cross(w vec[T]) vec[T] {
	return vec[T]{v.Y*w.Z - v.Z*w.Y, v.Z*w.X - v.X*w.Z, v.X*w.Y - v.Y*w.X}
}

func (v *vec[T]) add(w vec[T]) {
	v.X += w.X
	v.Y += w.Y
	v.Z += w.Z
}

func lesser[H interface{ Less(H) bool }](x, y H) H {
	if y.Less(x) {
		return y
	}
	return x
}

// locals are the variables that a method may keep outside itself.
type locals[T, U number, H interface{ Float32() float32 }, C any] struct {
	s, t      T
	u         U
	best, pos int
	few       [4]T
	hs        H
	zs        C
	vs        vec[T]
}

func (l *locals[T, U, H, C]) text() string {
	return fmt.Sprintln(l.s, l.t, l.u, l.best, l.pos, l.few, l.hs.Float32(), l.zs, l.vs)
}

// Mod spares the fuzzer's formats a percent sign.
func Mod[I int | int32 | uint32](x, y I) I { return x % y }

func unequal[T comparable](x, y T) int8 {
	if x == y {
		return 0
	}
	return 1
}
