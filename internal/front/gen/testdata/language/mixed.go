package language

import (
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/quern/quern/internal/front/gen/testdata/language/other"
)

//quern:kernel AroundLoops // mixed
func aroundLoops(x []int, n int) (sum int, text string) {
	seen := map[int]int{}
	var lock sync.Mutex
	lock.Lock()
	defer lock.Unlock()
	sorted := slices.Clone(x)
	sort.Ints(sorted)
	scale := func(v int) int { sum++; return v * n }
	for round := range 3 {
		seen[round] = other.Counted(sum)
		for i, v := range sorted {
			x[i] += scale(v) + round
			sum += x[i+n-3]
		}
	}
	return sum + slices.Max(x), fmt.Sprint(seen)
}

//quern:kernel Exits // mixed
func exits(x []int, n int) (int, error) {
	log := map[int]bool{}
	i := 0
rounds:
	for round := range 4 {
		log[round] = true
	scan:
		for i = range x {
			v := x[i] + round
			for j := range n {
				if x[j] == v+1 {
					continue scan
				}
			}
			if v == 7 {
				log[v] = true
				v := len(log)
				return v + i, fmt.Errorf("%v at %d", log, i)
			} else if v == 8 {
				continue rounds
			} else if v == 9 {
				goto done
			}
			switch v {
			case 10:
				break rounds
			case 256:
				panic(log)
			}
			x[i]--
		}
		n--
	}
	i = -i
done:
	for {
		if i++; i >= len(x) || i < 0 || x[i] > 5 {
			return i + len(log), nil
		}
	}
}

// What a panic has left in a variable shows if a deferred call recovers.
//
//quern:kernel Recovers // mixed
func recovers(x []int, n int) (sum, count int) {
	last := 0
	defer func() {
		if recover() != nil {
			count = last
		}
	}()
	for i := range 20 * n {
		last = i
		sum += x[i]
	}
	return sum, -1
}

//quern:kernel SharedVariables // mixed
func sharedVariables(x []int, n int) int {
	var table [4]int
	total := 0
	views := map[bool]*int{true: &total, false: &table[1]}
	p := views[n%2 == 0]
	for i, v := range x {
		*p += v
		table[i&3] += total
		total ^= table[1]
	}
	return total + table[n]
}

//quern:kernel Goroutines // mixed
func goroutines(x []int32, by int32) {
	var group sync.WaitGroup
	for part := range slices.Chunk(x, 40) {
		group.Go(func() {
			for i := range part {
				part[i] *= by
			}
		})
	}
	group.Wait()
}

func logged(x []int, log map[int]int) (sum int) {
	log[len(x)]++
	for _, v := range x {
		sum += v
	}
	return sum
}

//quern:kernel MixedHelper // mixed
func mixedHelper(x []int) int {
	if len(x) < 30 {
		log := map[int]int{}
		return logged(x, log) + len(log)
	}
	return mixedHelper(x[:len(x)/2]) - mixedHelper(x[len(x)/2:])
}

type measure struct {
	by shape
	f  func(int) int
}

func double(v int) int { return 2 * v }

//quern:kernel Candidates // mixed
func candidates(x []int, n int, p *int) (sum int) {
	shapes := map[int]shape{0: square{n}, 1: &strip{x}, 2: dot0{}, 3: boxed{p}, 4: struct{ square }{square{2}}}
	funcs := map[int]func(int) int{0: double, 1: func(v int) int { return v ^ 5 }, 2: func(v int) int { return v + n }, 3: negate[int]}
	s, f := shapes[n], funcs[n]
	for _, v := range x {
		sum += s.area(v)
	}
	for i, v := range x {
		if f != nil {
			x[i] = f(v)
		}
	}
	m := &measure{shapes[n%3], funcs[n%2]}
	for _, v := range x {
		sum += m.f(m.by.area(v))
	}
	return sum
}

//quern:kernel MixedGeneric // mixed
func (p *pool[T]) mixedGeneric(x []T) (int, T) {
	seen := map[T]bool{}
	var sum T
	for _, v := range x {
		sum += v
		p.last = v
	}
	seen[sum] = true
	return len(seen), sum
}

type pool[T ~int16 | ~uint32] struct{ last T }

type counter struct{ n int }

func (c *counter) String() string { c.n++; return "c" }

// A call into Go may change any memory.
//
//quern:kernel CallsChangeMemory // mixed
func callsChangeMemory(c *counter, x []int) (v [2]int, err error) {
	for range 3 {
		for i := range x {
			x[i] += c.n
		}
		v[0] += len(fmt.Sprint(c)) * c.n
	}
	return v, json.Unmarshal([]byte("[1,2]"), &v)
}

//quern:kernel ResultAfterCall // in Go
func resultAfterCall(c *counter) (int, error) { return c.n, fmt.Errorf("%v", c) }

//quern:kernel HugeLength
func hugeLength(x []int64, n uint8) {
	z := make([]struct{}, (1<<63-1-int(n))*int(n&1))
	for i := range z {
		x[i+len(z)-3] = 1
	}
}

// The generated code has to find other names for itself.
var quernArgs, quern_OddNames, twin = 2, 3, 4

//quern:kernel OddNames
func oddNames(x []int, quernInstance int) {
	for i := range x {
		x[i] += quernArgs + quern_OddNames*quernInstance + twin
	}
}

//quern:kernel Tabulate // mixed
func tabulate(x []int, f func(int) int) {
	for i := range x {
		x[i] = f(i + x[i])
	}
}

//quern:kernel Captures // in Go
func captures(x, y []int, n int, small uint8) int {
	calls := map[int]int{}
	total := 0
	Tabulate(x, func(v int) int { return int(small) + v*n + y[v&3] })
	Tabulate(x, func(v int) int { total += v; return total })
	return total + len(calls)
}

//quern:kernel OwnTypes // mixed
func ownTypes(x []int, n int) int {
	type hit struct{ index, score int }
	hits := make([]hit, n)
	for i := range hits {
		sum := 0
		for _, v := range x {
			sum += v ^ i
		}
		hits[i] = hit{i, sum}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return a.score&7 - b.score&7 })
	return slices.MaxFunc(slices.Clone(hits), func(a, b hit) int { return a.score&3 - b.score&3 }).index + slices.Index(hits, hit{1, 2})
}
