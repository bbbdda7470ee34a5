package language

import (
	"context"
	"errors"
	"fmt"
	"image"
	"strconv"
)

//quern:kernel Scratch
func scratch(x []int32, n, m int) (sum int32) {
	for i := range 3 {
		row, fixed := make([]int32, n, m+4), make([]int32, 4)
		var local [70]int32
		for j := range row {
			row[j] += x[j]
			fixed[j%4] += row[j]
			local[j+i] += x[j]
		}
		sum += row[:cap(row)][i] + fixed[i] + local[2]
	}
	return sum
}

//quern:kernel MakeTooLarge
func makeTooLarge(n int64) int {
	if n > 1000 && n < 1<<50 {
		n = 1
	}
	return len(make([]int32, n))
}

//quern:kernel Generations
func generations(x []uint32, steps int) uint32 {
	older, old := x, x
	for range steps {
		next := make([]uint32, len(x))
		for i := range next {
			next[i] += old[len(x)-1-i] + 3*older[i]
		}
		older, old = old, next
	}
	return old[0] + older[1]
}

//quern:kernel LinkedLocals // in Go
func linkedLocals(n int) (sum int) {
	var previous *vector
	for i := range n {
		current := vector{x: float64(i)}
		if previous != nil {
			sum += int(previous.x)
		}
		previous = &current
	}
	return sum
}

//quern:kernel NewSlices
func newSlices(x []float32, n int) ([]float32, [][]float32, []int) {
	out, rows := make([]float32, len(x)), make([][]float32, n)
	for i := range rows {
		temporary := make([]float32, i)
		for j := range temporary {
			temporary[j] = x[j]
		}
		rows[i] = make([]float32, i+1)
		copy(rows[i][1:], temporary)
	}
	copy(out, x)
	return out, rows, []int{2: n, 1}
}

type workspace struct{ buffers [2][]int }

func (w *workspace) step() { w.buffers[0], w.buffers[1] = w.buffers[1], w.buffers[0] }

//quern:kernel LocalHolders
func localHolders(x []int, n int) (sum int) {
	outer := workspace{[2][]int{x, x}}
	for i := range n {
		w := workspace{[2][]int{make([]int, n), x}}
		for j := range i + 1 {
			w.buffers[0][j] += j
		}
		w.step()
		outer.buffers[i%2] = make([]int, 2)
		outer.buffers[i%2][0] = i
		sum += w.buffers[1][i] + outer.buffers[1-i%2][0]
	}
	return sum
}

//quern:kernel Append
func appending(x, into []int16, b []byte) (kept []int16, all []int16, text []byte) {
	for _, v := range x {
		if v > 3 {
			kept = append(kept, v, -v)
		}
	}
	return kept, append(append(into, 1), x[:len(x)/8]...), append(b[:1], "abc"...)
}

//quern:kernel NewStruct
func newStruct(x []float32, n int) (*layer, []*vector) {
	return &layer{size: n, weights: x[n:], next: new(layer)}, []*vector{{x: 1}, nil}
}

//quern:kernel NewImage
func newImage(w, h int) image.Image {
	img := image.NewGray(image.Rectangle{Max: image.Pt(w, h)})
	for i := range img.Pix {
		img.Pix[i] = uint8(i)
	}
	return img
}

var errEmpty = errors.New("empty")

type sizeError struct {
	op        string
	got, want int
}

func (e *sizeError) Error() string { return fmt.Sprint(e.op, e.got, e.want) }

type code int

func (c code) Error() string { return "code " + strconv.Itoa(int(c)) }

func checkSizes(op string, got, want int) error {
	switch {
	case got == 0:
		return errEmpty
	case got < want:
		return &sizeError{op, got, want}
	case got == want:
		return code(got)
	case want == 13:
		return fmt.Errorf("%s: unlucky", op)
	}
	return nil
}

//quern:kernel Errors serial // mixed
func returnsErrors(x []int32, n int, name string) (int32, error) {
	if err := checkSizes("sum", len(x), 2*n-1); err != nil {
		if err == errEmpty || errors.Unwrap(err) != nil {
			return -1, err
		}
		return 0, fmt.Errorf("%s (%q) of %v: %w", name+"!", "100%", x[:1], err)
	}
	var sum int32
	for i, v := range x[:max(n, 0)] {
		if v == 9 {
			return sum, errors.New("nine at " + strconv.Itoa(i))
		}
		sum += v
	}
	return sum, nil
}

//quern:kernel Dot serial nofuse
func dot(x, y []float32) (sum float32, err error) {
	if len(x) == 0 {
		return 0, errEmpty
	}
	if len(x) != len(y) {
		return 0, fmt.Errorf("lengths %d and %d", len(x), len(y))
	}
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum, nil
}

//quern:kernel FirstError // in Go
func firstError(x []int, given error) (first, last error) {
	for _, v := range x {
		if err := checkSizes("each", v, 3); err != nil {
			if last = err; first == nil {
				first = err
			}
		}
	}
	if given != nil {
		return given, last
	}
	return
}

//quern:kernel Cancellable // in Go
func cancellable(ctx context.Context, x []int) error {
	for i := range x {
		if ctx != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		x[i]++
	}
	return nil
}

// churn makes memory in each way that a loop can, and drops all but the last.
//
//quern:kernel Churn
func churn(holder *[]int, steps, size int) int {
	carried, first := []int{0}, (*holder)[1:]
	for step := range steps {
		scratch, next := make([]int, size+1), make([]int, size+1)
		var grown []int
		grown = append(grown, next...)
		scratch[size], grown[0] = carried[0], step
		*holder = make([]int, size+1)
		rows := [2][]int{make([]int, size+1), next}
		for i := range size {
			rows[0][i] = first[i] + grown[i]
			(*holder)[i] = -1
		}
		next[0] = (scratch[size]+carried[0])/2 + rows[0][size/2] + rows[1][size]
		carried = rows[1]
	}
	return carried[0]
}

func (v vector) String() string { return fmt.Sprint(v.x > 0) }

//quern:kernel Panics
func panics[T float](x []T, v vector, n int) {
	for i := range x {
		x[i] = 1
		switch {
		case n == 1:
			panic("one")
		case n == 2 && i == 3:
			panic(fmt.Sprintf("%T %v at %d of %s, %v", x[i+1], x[i+1], i, v.String(), 1.5))
		case n == 3:
			panic(errEmpty)
		case n == 7:
			panic(&sizeError{got: i})
		case n == 8:
			panic(code(4))
		case n == 9:
			panic(v)
		}
	}
}
