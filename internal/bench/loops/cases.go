package loops

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/bench/peers"
)

// A kernel is a row of the corpus. Its C twin is ../peers/loops/NAME.c.
type kernel struct {
	name, element string
	small, large  dims // the operands fit the L2 cache, and mostly do not
	setup         setup
}

// dims are a kernel's sizes: M, N and K to its C twin. Unused ones are zero.
type dims [3]int

// A setup makes a kernel's operands, and returns the arithmetic operations of
// one call and the call itself.
type setup func(w *workload, m, n, k int) (ops int, c call)

// A call runs one version of a kernel on its operands.
type call func(version)

// A version is a kernel's Go function or its twin, unless there is a substitute for the function.
type version struct {
	twin       bool
	substitute func(plain reflect.Value) reflect.Value
}

var plainGo, compiled = version{}, version{twin: true}

func pick[F any](v version, plain, twin F) F {
	switch {
	case v.twin:
		return twin
	case v.substitute != nil:
		return v.substitute(reflect.ValueOf(plain)).Interface().(F)
	}
	return plain
}

// A group is a table of kernels, and who runs each beside its two Go versions.
type group struct {
	name    string
	kernels []kernel
	others  func(k kernel, d dims) []bench.Contender
}

var groups = []group{
	{"general", general, compiledBy(peers.GCC, peers.Clang, peers.Polly)},
	{"sums", sums, compiledBy(peers.GCC, peers.Clang, peers.Polly)},
	{"fields", fields, compiledBy(peers.GCC, peers.Clang, peers.Polly)},
	{"unseen", unseen, compiledBy(peers.GCC, peers.Clang, peers.Polly)},
	{"reordered", reordered, compiledBy(peers.GCC, peers.Clang, peers.Polly)},
	{"sgemv", matrixVector, func(_ kernel, d dims) []bench.Contender {
		return []bench.Contender{peers.OpenBLAS.Driver("product/openblas_gemv.c", d[:2])}
	}},
	{"reassociate", regrouped, compiledBy(peers.ClangFastMath)},
}

func compiledBy(compilers ...peers.Compiler) func(kernel, dims) []bench.Contender {
	return func(k kernel, d dims) (rivals []bench.Contender) {
		for _, c := range compilers {
			rivals = append(rivals, c.Loop(k.source(), d.defines()...))
		}
		return rivals
	}
}

// Cases returns every kernel at its two sizes.
func Cases(seed uint64) []bench.Case { return casesOf(groups, bench.Subject, seed) }

func casesOf(groups []group, twinRole bench.Role, seed uint64) []bench.Case {
	var cases []bench.Case
	for _, g := range groups {
		for _, k := range g.kernels {
			compileTime := sync.OnceValue(func() time.Duration {
				_, _, run := k.prepare(k.small, seed)
				return bench.FirstCall(func() { run(compiled) })
			})
			for i, d := range []dims{k.small, k.large} {
				cases = append(cases, bench.Case{
					Group: g.name, Name: k.name, Type: k.element, Size: []string{"small:", "large:"}[i] + d.String(),
					Prepare: func() (*bench.Problem, error) {
						p := k.problem(d, seed, twinRole, compileTime)
						p.Contenders = append(p.Contenders, g.others(k, d)...)
						return p, nil
					},
				})
			}
		}
	}
	return cases
}

func (k kernel) prepare(d dims, seed uint64) (w *workload, ops int, run call) {
	w = &workload{random: bench.NewGenerator(seed)}
	ops, run = k.setup(w, d[0], d[1], d[2])
	return w, ops, run
}

// problem takes the plain Go function's results as the right ones.
func (k kernel) problem(d dims, seed uint64, twinRole bench.Role, compileTime func() time.Duration) *bench.Problem {
	w, ops, run := k.prepare(d, seed)
	run(plainGo)
	var checks []func() error
	for _, expect := range w.expect {
		checks = append(checks, expect())
	}
	return &bench.Problem{
		Operands: w.operands,
		Ops:      float64(ops),
		Check: func() error {
			for _, check := range checks {
				if err := check(); err != nil {
					return err
				}
			}
			return nil
		},
		Contenders: []bench.Contender{
			{Name: "plain Go", Role: bench.Baseline, Serial: true, Start: bench.Func(func() { run(plainGo) })},
			{Name: "quern", Role: twinRole, Start: bench.Compiled(func() (func(), bench.Build, error) {
				return func() { run(compiled) }, bench.Build{Compile: compileTime()}, nil
			})},
		},
	}
}

func (k kernel) source() string { return "loops/" + k.name + ".c" }

func (d dims) defines() []string {
	return []string{fmt.Sprint("M=", d[0]), fmt.Sprint("N=", d[1]), fmt.Sprint("K=", d[2])}
}

func (d dims) String() string {
	var sizes []string
	for _, n := range d {
		if n != 0 {
			sizes = append(sizes, strconv.Itoa(n))
		}
	}
	return strings.Join(sizes, "x")
}
