package main

import (
	"fmt"
	"hash/crc64"
	"math"
	"math/rand/v2"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/optimize/loop/plan"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/fuzz/trial"
	"github.com/quern/quern/ir"
)

var hashTable = crc64.MakeTable(crc64.ISO)

// strangers returns builds whose plans this machine would not choose, though another may: machine
// code for cpu under random prices, and the loops of some family of CPUs, which are interpreted.
func strangers(job *trial.Job, settled *ir.Function, cpu *target.CPU) ([]*build, error) {
	seed := 2 * job.Seed
	native, err := generate(cpu.ISA.String()+" at random prices", settled, compile.Options{CPU: cpu, Probe: randomPrices(seed)})
	if err != nil {
		return nil, err
	}
	families := target.Families()
	other, err := target.Typical(families[rand.New(rand.NewPCG(seed, 0)).IntN(len(families))])
	if err != nil {
		return nil, err
	}
	foreign := &build{name: "the loops for " + other.Name}
	o := compile.Options{CPU: other, Probe: randomPrices(seed + 1), Verify: true, After: func(_ string, f *ir.Function) { foreign.looped = f }}
	if _, err := compile.Remarks(settled.Clone(), o); err != nil {
		return nil, fmt.Errorf("%s: %w", foreign.name, withStack(err))
	}
	return []*build{native, foreign}, nil
}

// randomPrices favours any strategy over the source's order. A candidate keeps its price, so that a build can be repeated.
func randomPrices(seed uint64) *plan.Probe {
	return &plan.Probe{Price: func(c plan.Candidate) float64 {
		if c.Strategy == plan.SourceOrder {
			return c.Cycles
		}
		random := rand.New(rand.NewPCG(seed, crc64.Update(uint64(c.Number), hashTable, []byte(c.Strategy))))
		return c.Cycles * math.Exp(1.5*random.NormFloat64()-1.5)
	}}
}
