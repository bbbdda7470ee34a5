// This program compares twins with their functions, from the one that its first argument
// numbers. It prints each one's name before it starts, and any problem after a tab.
package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"example.com/twins/lib"
	"github.com/quern/quern"
)

type kernel func(s *lib.State, x []int, m, n int) (int, error)

type pair struct {
	name        string
	plain, twin kernel
}

var pairs []pair

func add(name string, plain, twin kernel) { pairs = append(pairs, pair{name, plain, twin}) }

func main() {
	first, _ := strconv.Atoi(os.Args[1])
	edited := os.Args[2] == "edited"
	for _, p := range pairs[first:] {
		fmt.Print(p.name)
		if problem := p.compare(!edited); problem != "" {
			fmt.Print("\t", problem)
		} else if why := p.fallback(); why != nil && !edited {
			fmt.Print("\t", why)
		}
		fmt.Println()
	}
}

func (p pair) parts() (parts []quern.Kernel) {
	for _, k := range quern.Twins() {
		if strings.Contains(k.Name+"/", "Kernel"+p.name+"/") {
			parts = append(parts, k)
		}
	}
	return parts
}

func (p pair) fallback() error {
	for _, k := range p.parts() {
		if k.Fallback != nil {
			return k.Fallback
		}
	}
	return nil
}

// A call is the recipe for a kernel's arguments.
type call struct {
	seed uint64
	m, n int
}

type outcome struct {
	state       *lib.State
	x           []int
	sum         int
	err, failed string
}

func (c call) arguments() (*lib.State, []int) {
	random := rand.New(rand.NewPCG(c.seed, 1))
	fill := func() []int {
		x := make([]int, c.n+random.IntN(40))
		for i := range x {
			x[i] = random.IntN(1000)
		}
		return x
	}
	s := &lib.State{X: fill(), Rows: [4][]int{fill(), fill(), nil, fill()}, Count: random.IntN(40), Seen: map[int]int{}}
	s.Op = []lib.Op{lib.Add{By: 2, Twice: 1}, lib.NewScale(3), lib.Flip(5)}[random.IntN(3)]
	s.Func = []func(int) int{lib.Negate, func(v int) int { return v + c.m }}[random.IntN(2)]
	return s, fill()
}

func (c call) on(k kernel, s *lib.State, x []int) (o outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			o.failed = fmt.Sprint(cause)
		}
		o.state, o.x = s, x
	}()
	sum, err := k(s, x, c.m, c.n)
	if err != nil {
		o.err = err.Error()
	}
	o.sum = sum
	return o
}

func (c call) run(k kernel) outcome {
	s, x := c.arguments()
	s.Collections = 2
	o := c.on(k, s, x)
	s.Func = nil
	return o
}

// heat repeats a call until its shape has code of its own, and that is expected.
func (p pair) heat(c call) {
	s, x := c.arguments()
	start := *s
	for range 6 {
		for began, calls := time.Now(), 0; calls < 5000 && time.Since(began) < 5*time.Millisecond; calls++ {
			*s = start
			c.on(p.twin, s, x)
		}
		p.parts() // waits for a compile
	}
}

func (p pair) compare(heats bool) (problem string) {
	seed, _ := strconv.ParseUint(p.name[1:], 10, 64)
	random := rand.New(rand.NewPCG(seed, 2))
	for step := range 24 {
		c := call{random.Uint64(), random.IntN(7), random.IntN([]int{12, 70, 3000}[random.IntN(3)])}
		if step == 8 && heats {
			c.m, c.n = 1+random.IntN(3), 1+random.IntN(9)
			p.heat(c)
		}
		quern.SetMaxThreads(1 + random.IntN(2))
		want := c.run(p.plain)
		// Freed memory is overwritten, so a collection in the wrong place shows.
		percent := debug.SetGCPercent([]int{0, 100}[min(step%4, 1)])
		got := c.run(p.twin)
		debug.SetGCPercent(percent)
		if !reflect.DeepEqual(got, want) {
			return fmt.Sprintf("call %d, %+v: got %d, %q, panic %q, count %d; want %d, %q, panic %q, count %d; or memory differs",
				step, c, got.sum, got.err, got.failed, got.state.Count, want.sum, want.err, want.failed, want.state.Count)
		}
	}
	runtime.GC()
	return ""
}
