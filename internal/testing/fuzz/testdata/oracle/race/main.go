// This program times the kernels of races.gob on one thread, and prints a line for each spelling.
package main

import (
	"bufio"
	"encoding/gob"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/driver/jit"
	"github.com/quern/quern/internal/front/llvmtext"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/process"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/fuzz/scratch/kernels"
	"github.com/quern/quern/internal/testing/fuzz/trial"
)

const (
	// glance is how long a kernel is timed at first.
	glance = time.Millisecond
	// warmUp is how long one that seems slow may run until the run time has found its best code.
	warmUp = 150 * time.Millisecond
)

var (
	only      = flag.String("only", "", "time only the kernel/spelling names that match")
	listing   = flag.Bool("list", false, "print plans and machine code in place of timings")
	unplanned = flag.Bool("plain", false, "leave the loop optimizer out")
)

func main() {
	flag.Parse()
	quern.SetMaxThreads(1)
	file, err := os.Open("races.gob")
	if err != nil {
		log.Fatal(err)
	}
	wanted := regexp.MustCompile(*only)
	for races := gob.NewDecoder(bufio.NewReader(file)); ; {
		var race trial.Race
		if err := races.Decode(&race); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		var spellings []trial.Spelling
		for _, s := range race.Spellings {
			if wanted.MatchString(race.Name + "/" + s.Name) {
				spellings = append(spellings, s)
			}
		}
		if spellings != nil {
			run(&race.Job, spellings)
		}
	}
}

func run(job *trial.Job, spellings []trial.Spelling) {
	in := &job.Inputs[0]
	// Masked lanes on a page that faults are slow, and Go's heap has no such neighbours.
	in.AtEnd, in.Margin = false, 256
	args, free := job.Arguments(in)
	defer free()
	// The shortest call could be one of a few in code that the run time only tries.
	median := func(call func(), d time.Duration) time.Duration {
		var times []time.Duration
		for start := time.Now(); len(times) < 5 || time.Since(start) < d; {
			for i, contents := range in.Buffers {
				copy(args.Buffers[i], contents)
			}
			before := time.Now()
			call()
			times = append(times, time.Since(before))
		}
		slices.Sort(times)
		return times[len(times)/2]
	}

	function := reflect.ValueOf(kernels.Functions[job.Name])
	parameters := []reflect.Value{reflect.NewAt(function.Type().In(0).Elem(), reflect.ValueOf(&args.Words).UnsafePointer())}
	plain := func() { function.Call(parameters) }
	if panics(plain) {
		return
	}
	idle := reflect.ValueOf(func(*int) {})
	nothing := []reflect.Value{reflect.ValueOf(new(int))}
	overhead := max(median(func() { idle.Call(nothing) }, 0)-median(func() {}, 0), 0)
	goTime := median(plain, glance) - overhead
	if goTime < time.Microsecond {
		return
	}
	for _, s := range spellings {
		k, block := compiled(job.Name, s), exec.BlockOf(&args.Words)
		if s.Name == trial.AsFields {
			block = exec.BlockOf(&[8]uint64{exec.PointerAddress(&args.Words)})
		}
		twin := func() { k.Call(block, nil) }
		took := median(twin, glance)
		for start := time.Now(); took > goTime && time.Since(start) < warmUp; {
			took, goTime = median(twin, 8*glance), min(goTime, median(plain, glance)-overhead)
		}
		fmt.Println(job.Name, s.Name, took.Nanoseconds())
	}
	fmt.Println(job.Name, trial.AsGo, goTime.Nanoseconds())
}

func panics(call func()) (did bool) {
	defer func() { did = recover() != nil }()
	call()
	return false
}

func compiled(name string, s trial.Spelling) *jit.Kernel {
	m, err := llvmtext.Parse(name, s.IR)
	if err != nil {
		log.Fatal(err)
	}
	options := compile.Options{CPU: target.Host(), NoLoops: *unplanned}
	if err := compile.Settle(m.Funcs[0], options); err != nil {
		log.Fatal(err)
	}
	if *listing {
		code, err := compile.Generate(m.Funcs[0].Clone(), compile.Options{CPU: options.CPU, NoLoops: *unplanned, Listing: true, Plans: os.Stdout})
		if err != nil {
			log.Fatal(err)
		}
		for _, r := range code.Remarks {
			fmt.Printf("%v: %s; expected gain %.1f\n", r.Pos, r.Text, r.Gain)
		}
		fmt.Print(code.Listing)
		os.Exit(0)
	}
	k, err := jit.New(name, m.Funcs[0], options, process.Linkage{})
	if err != nil {
		log.Fatal(err)
	}
	return k
}
