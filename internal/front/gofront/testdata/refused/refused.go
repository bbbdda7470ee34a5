// Package refused holds kernels that cannot be compiled. A comment on the line at
// fault holds a pattern for the error.
package refused

import (
	"fmt"
	"image"
	"slices"
	"sort"
	"unsafe"

	"gonum.org/v1/gonum/floats/scalar"
)

//quern:kernel Map
func lookUp(m map[int]int) int {
	return m[1] // want cannot use a map; keep the values in a slice
}

//quern:kernel RangeMap
func rangeMap(m map[int]int) {
	for range m { // want cannot range over a map\[int\]int; range over a slice
	}
}

//quern:kernel MakeMap
func makeMap() int {
	return len(make(map[int]int)) // want cannot use a map
}

//quern:kernel CommaOK
func commaOK(m map[int]int) bool {
	_, ok := m[1] // want cannot use a map
	return ok
}

//quern:kernel Delete
func remove(m map[int]int) {
	delete(m, 1) // want cannot use delete like this; do that outside
}

//quern:kernel Runes
func runes(s string) {
	for range s { // want runes of a string; range over its length
	}
}

//quern:kernel Bytes
func toBytes(s string, out []byte) {
	for i := range out {
		out[i] = []byte(s)[0] // want cannot convert string to \[\]byte in a loop; convert it before
	}
}

//quern:kernel CompareInLoop
func compareInLoop(items []any) (n int) {
	for _, item := range items {
		if item == items[0] { // want cannot compare values of type any in a loop
			n++
		}
	}
	return n
}

//quern:kernel Iterator
func iterator(x []int) {
	for range slices.Values(x) { // want cannot call slices.Values
	}
}

//quern:kernel Print
func show(x []int) {
	for _, v := range x {
		fmt.Println(v) // want cannot call fmt.Println; do that outside the kernel
	}
}

//quern:kernel Sort
func sorted(x []int) {
	sort.Ints(x) // want cannot call sort.Ints
}

//quern:kernel InsideLibrary
func insideLibrary(x []int) {
	slices.Sort(x) // want cannot call slices.Sort; write what it does as a helper
}

//quern:kernel Outside
func outside(x float64) float64 {
	return scalar.Round(x, 2) // want cannot call scalar.Round, as its twin could not tell .*; copy the function
}

//quern:kernel Tagged
func callsTagged() int {
	return tagged() // want tagged is in a file with build constraints.*; move it
}

//quern:kernel Interface
func throughInterface(m image.Image) int {
	return m.Bounds().Dx() // want cannot call Bounds through an interface; take the concrete type
}

//quern:kernel Assertion
func assertion(x any) int {
	return x.(int) // want type assertion; assert the type in the caller
}

//quern:kernel TypeSwitch
func typeSwitch(x any) {
	switch x.(type) { // want type switch; switch in the caller
	}
}

//quern:kernel Goroutine
func goroutine() {
	go goroutine() // want goroutines or channels; quern spreads
}

//quern:kernel Receive
func receive(c chan int) {
	<-c // want goroutines or channels
}

//quern:kernel Defer
func deferred() {
	defer fmt.Println() // want cannot defer a call; defer it in a function that calls the twin
}

//quern:kernel Recover
func recovers() {
	recover() // want cannot use recover
}

//quern:kernel Backwards
func backwards(n int) {
again:
	if n--; n > 0 {
		goto again // want backwards with goto; write the loop with for
	}
}

//quern:kernel Recursive
func recursive(n int) int { return even(n) }

func even(n int) int {
	return recursive(n - 1) // want recursion, and recursive calls itself;.*\(in even, which the kernel recursive uses\)
}

//quern:kernel FuncParameter
func funcParameter(x []float64, f func(float64) float64) {
	x[0] = f(x[0]) // want function as a value; call a declared function by its name
}

//quern:kernel Unsafe
func reinterpret(x []float32) uint32 {
	return *(*uint32)(unsafe.Pointer(&x[0])) // want package unsafe; make the slice or pointer in the caller
}

//quern:kernel Closure
func closure(x []float32, by float32) (count int) {
	scale := func(i int) float32 { // want closure; extract this function and call it instead:\n\n\tfunc scale\(count \*int, x \[\]float32, by float32, i int\) float32 \{.*\n\t\t\*count\+\+\n\t\treturn x\[i\] \* by\n\t\}
		count++
		return x[i] * by
	}
	x[0] = scale(1)
	return count
}

//quern:kernel LoopVariable
func loopVariable() int {
	previous := new(int)
	for i := 0; i < 3; i++ { // want pointer to the loop variable i outlives its iteration; copy it
		previous = &i
	}
	return *previous
}

//quern:kernel LocalType
func localType() {
	type local struct{ n int }
	panic(local{1}) // want type local to Go, and cannot name that type; declare it at the top level
}

//quern:kernel Any
func anyType[T any](x []T) {} // want constraint of T lists no types.*; write one such as

type many interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32
}

//quern:kernel Many
func tooMany[A, B, C many](A, B, C) {} // want limit of 256 combinations of types; list fewer

//quern:kernel Huge
func huge(x *int) { e(x) } // want limit of 100000 instructions; split it

func e(x *int) { d(d(d(d(d(d(d(d(x)))))))) }

func d(x *int) *int { return c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(x)))))))))))))))))))) }

func c(x *int) *int { return b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(x)))))))))))))))))))) }

func b(x *int) *int { return a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(x)))))))))))))))))))) }

func a(x *int) *int {
	*x++
	return x
}
