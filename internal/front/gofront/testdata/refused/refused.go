// Package refused holds kernels that stay in Go. A comment on the line at fault holds a
// pattern for the note, or for the error.
package refused

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/quern/quern/internal/front/gen/testdata/language/other"
)

//quern:kernel Map
func lookUp(m map[int]int, n int) {
	for i := range n {
		m[i]++ // want the loop of lookUp at line 15 stays in Go, as this uses a map$
	}
}

//quern:kernel NoLoop
func noLoop(m map[int]int) {
	delete(m, 1) // want all of noLoop stays in Go, as this calls delete$
}

//quern:kernel RangeMap
func rangeMap(m map[int]int) {
	for range m { // want ranges over a map\[int\]int
	}
}

//quern:kernel Runes
func runes(s string) int {
	for i, r := range s { // want ranges over the runes of a string
		if r == ' ' {
			return i
		}
	}
	return -1
}

//quern:kernel Bytes
func toBytes(s string, out []byte) {
	for i := range out {
		out[i] = []byte(s)[0] // want makes memory or stores a pointer
	}
}

//quern:kernel Print
func show(x []int) {
	for _, v := range x {
		fmt.Println(v) // want calls fmt.Println$
	}
}

//quern:kernel InsideLibrary
func insideLibrary(x []int) {
	slices.Sort(x) // want calls slices.Sort$
}

//quern:kernel PrivateVariable
func privateVariable(x []int) {
	for i := range x {
		x[i] = other.Counted(i) // want calls other.Counted, which uses other.calls$
	}
}

//quern:kernel Tagged
func callsTagged() int {
	return tagged() // want calls tagged, which is in a file with other build constraints
}

//quern:kernel Interface
func throughInterface(m fmt.State) (n int) {
	for range 100 {
		if m.Flag(n) { // want uses a fmt.State that is known only at run time
			n++
		}
	}
	return n
}

//quern:kernel Varying
func varying(x []int) {
	for i := range x {
		f := func(v int) int { return v }
		if i > 5 {
			f = func(v int) int { return -v }
		}
		x[i] = f(x[i]) // want calls a function that varies while the loop runs
	}
}

//quern:kernel TypeSwitch
func typeSwitch(x any) {
	switch x.(type) { // want is a type switch
	}
}

//quern:kernel Receive
func receive(c chan int) {
	<-c // want uses a goroutine or a channel
}

//quern:kernel Defer
func deferred() {
	defer fmt.Println() // want defers a call
}

//quern:kernel Recover
func recovers() {
	recover() // want recover works only in the deferred function itself
}

//quern:kernel Backwards
func backwards(n int) {
again:
	if n--; n > 0 {
		goto again // want jumps backwards with goto
	}
}

//quern:kernel Recursive
func recursive(n int) int { return even(n) }

func even(n int) int {
	return recursive(n - 1) // want is recursive
}

//quern:kernel Unsafe
func reinterpret(x []float32) uint32 {
	return *(*uint32)(unsafe.Pointer(&x[0])) // want uses package unsafe
}

//quern:kernel LoopVariable
func loopVariable() int {
	previous := new(int)
	for i := 0; i < 3; i++ { // want keeps a pointer to or in the loop variable i
		previous = &i
	}
	return *previous
}

//quern:kernel LocalType
func localType() {
	type local struct{ n int }
	panic(local{1}) // want hands local to Go
}

//quern:kernel Any
func anyType[T any](x []T) {} // want has no list of types for T

type many interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32
}

//quern:kernel Many
func tooMany[A, B, C many](A, B, C) {} // want limit of 256 combinations of types

//quern:kernel Huge
func huge(x *int) { d(d(d(d(d(d(d(d(x)))))))) } // want limit of 100000 instructions

func d(x *int) *int { return c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(x)))))))))))))))))))) }

func c(x *int) *int { return b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(x)))))))))))))))))))) }

func b(x *int) *int { return a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(x)))))))))))))))))))) }

func a(x *int) *int {
	*x++
	return x
}
