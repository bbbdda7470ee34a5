package language

import (
	"cmp"
	"fmt"
	"slices"
)

//quern:kernel Loops
func loops(x []int32, n, step int) (sum int32) {
	for i := n; i >= 0; i -= 2 {
		sum += x[i]
	}
	for i := 9; i < 4; i++ {
		sum = 0
	}
	for i, j := 0, len(x)-1; i < j; i, j = i+1, j-1 {
		x[i], x[j] = x[j], x[i]
	}
	for i := 1; i <= n && step > 0; i += step {
		x[i]--
	}
	for sum > 3 {
		sum /= 2
	}
	for {
		if n++; n > 10 {
			return sum + int32(n)
		}
	}
}

//quern:kernel Ranges
func ranges(x []int16, a [5]int16, p *[3]int16, n int, small uint8) (sum int16, last int) {
	for range n {
		sum++
	}
	for i := range small {
		sum += int16(i)
		i += 5
	}
	for i, v := range x {
		x[len(x)-1-i] += v
		x = x[:len(x):len(x)]
	}
	for i, v := range a { // over a copy
		a[4-i] += v
		sum += v
	}
	for last = range p { // even if p is nil
	}
	var v int16
	for _, v = range p {
		p[2]++
	}
	for last, x[0] = range a {
	}
	return sum + v + a[0], last
}

//quern:kernel Branches
func branches(x []uint8, n int) int {
	count := 0
rows:
	for i := range n {
		for j, v := range x {
			switch w := v % 8; w {
			case 0, 1:
				continue
			case 2:
				continue rows
			default:
				count += j
				fallthrough
			case 3:
				if count > 300 {
					break rows
				} else if count%2 == 0 {
					break
				}
				count++
			case uint8(i):
				switch {
				case j > 9, v > 100:
					goto done
				case j > 5:
					count--
				}
			}
			x[j]++
		}
	}
	count = -count
done:
	return count
}

//quern:kernel Fibonacci
func fibonacci(out []uint64) {
	var x, y uint64 = 0, 1
	for i := range out {
		out[i] = x
		x, y = y, x+y
	}
}

//quern:kernel WritesBeforePanic
func writesBeforePanic(y, d []int8, i, j int) {
	for k := range i {
		y[k] = 60 / d[k]
	}
	y[i], d[4*j] = 1, 2
}

//quern:kernel AssignmentOrder
func assignmentOrder(x []int, i int) int {
	i, x[i] = 1, 2
	x[0], x[0] = 3, 4
	a, i := i+1, i+2
	_, _ = a, x[5]
	return a + i
}

func bump(p *int) int {
	*p += 10
	return *p
}

//quern:kernel CallOrder
func callOrder(x []int, n int) (int, int, bool) {
	x[0] += bump(&x[0])
	x[n] = bump(&n)
	a := n + bump(&n)*bump(&n)
	return a, n, n > 35 && bump(&n) > 40
}

func divMod(a, b int) (q, r int) {
	if b == 0 {
		return
	}
	q, r = a/b, a%b
	return r, q
}

func total(values ...int) (sum int) {
	for _, v := range values {
		sum += v
	}
	return sum + cap(values[:0:len(values)])
}

//quern:kernel Helpers
func helpers(a, _, b int, rest ...int) int {
	return total(divMod(a, b)) + total() + total(rest...) + total(a, b, 3)
}

func clamp[T ~int | ~float32](v, low, high T) T { return min(max(v, low), high) }

func sumOf[S ~[]E, E ~int | ~float32](s S) E {
	type running struct {
		sum  E
		next *running
	}
	var r running
	for _, v := range s {
		r.sum += clamp(v, 0, 5)
	}
	return r.sum
}

//quern:kernel Generic
func generic[S ~[]E, E ~int | ~float32](s S) E { return sumOf(s) + clamp[E](s[0], 1, 2) }

//quern:kernel CallsTwin
func callsTwin(out []uint64) { Fibonacci(out[1:]) }

//quern:kernel StandardHelpers
func standardHelpers(x []int) (int, bool, int) {
	slices.Reverse(x)
	return slices.Max(x), slices.Contains(x, 3), slices.Index(x, 4)
}

//quern:kernel Ordered
func ordered[T cmp.Ordered](x []T) (low, high T, rises int) {
	low, high = x[0], x[0]
	for i, v := range x[1:] {
		low, high = min(low, v), max(high, v)
		rises += cmp.Compare(v, x[i])
	}
	return low, high, rises
}

const debug = false

//quern:kernel DeadCode
func deadCode(x int) int {
	if debug && x > 0 {
		fmt.Println(x)
	}
	return x
}

// The parameters have the names of things that the twin needs.
//
//quern:kernel Shadows
func shadows(twin, shadows, exit, quernArgs int, celsius celsius) (float32 int) {
	return twin + shadows + exit + quernArgs + int(celsius*0)*0
}
