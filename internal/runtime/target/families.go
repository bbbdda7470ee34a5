package target

import (
	"fmt"
	"slices"
	"strings"
)

// A Tuning is what one family of CPUs is fast and slow at. Costs are in cycles.
// Those of instructions are reciprocal throughputs in a real loop, for one
// scalar or for UnitBytes of a vector.
type Tuning struct {
	Family string
	// UnitBytes is the width of the vector units. A wider register takes several turns.
	UnitBytes int
	// Chains is the number of independent multiply-adds that keep the FMA units
	// busy: their latency times their number.
	Chains int

	Op, Load, Store float64
	// Shuffle is a move of lanes across a register.
	Shuffle float64
	// MaskedStore is a store under a mask, on a CPU without [MaskedMemory].
	MaskedStore float64
	// GatherLane is one lane of a gather, by the faster of the instruction and scalar loads.
	GatherLane float64
	// FloatDivide is a division or square root in float32; float64 takes twice as long.
	FloatDivide float64
	// IntDivide is a scalar division.
	IntDivide float64
	// Mispredict is a branch that goes the other way.
	Mispredict float64

	FloatLatency, LoadLatency float64
	// L2Line and L3Line are the times in which a stream gets a cache line from those caches.
	L2Line, L3Line float64

	// SlowDotSquares says that Arm's smmla does no more in a cycle than sdot.
	SlowDotSquares bool

	// PrefetchLines is how many cache misses ahead a loop asks for memory.
	PrefetchLines int
	// TaskCycles is the least work that is worth handing to another thread.
	TaskCycles float64
}

// A family is one row of the table of CPUs.
type family struct {
	// isa, has and the caches are those of a typical member, which --cpu stands for.
	isa    ISA
	has    Features
	l1, l2 int // in KiB
	l3     int // in MiB
	// slowGathers says that scalar loads beat the gather instruction.
	slowGathers bool
	Tuning
}

const icelakeFeatures = Dot4 | VectorPopCount | BytePermute

// families takes its costs from the vendors' optimization guides and from LLVM's scheduling
// models. Only Zen 5's were fitted to timings. A task is about 10 µs at a family's usual clock.
var families = []family{
	// Masked stores and gathers are microcode.
	{AVX2, 0, 32, 512, 32, true, Tuning{
		Family: "zen3", UnitBytes: 32, Chains: 10, Op: 0.4, Load: 0.5, Store: 1, Shuffle: 0.7, MaskedStore: 12, GatherLane: 1.3,
		FloatDivide: 4, IntDivide: 7, Mispredict: 18, FloatLatency: 3.5, LoadLatency: 5, L2Line: 2, L3Line: 3, PrefetchLines: 8, TaskCycles: 35_000,
	}},
	{AVX512, icelakeFeatures, 32, 1024, 32, false, Tuning{
		Family: "zen4", UnitBytes: 32, Chains: 8, Op: 0.4, Load: 0.5, Store: 1, Shuffle: 0.5, MaskedStore: 12, GatherLane: 1.3,
		FloatDivide: 3, IntDivide: 7, Mispredict: 18, FloatLatency: 3.5, LoadLatency: 5, L2Line: 2, L3Line: 3, PrefetchLines: 8, TaskCycles: 40_000,
	}},
	{AVX512, icelakeFeatures, 48, 1024, 32, false, Tuning{
		Family: "zen5", UnitBytes: 64, Op: 0.4, Load: 0.5, Store: 1, Shuffle: 0.4, MaskedStore: 1, GatherLane: 1.3,
		FloatDivide: 4, IntDivide: 4, Mispredict: 18, FloatLatency: 3.5, LoadLatency: 5, L2Line: 1, L3Line: 2, PrefetchLines: 8, TaskCycles: 40_000,
	}},
	// Haswell to Comet Lake, and their servers. One port shuffles. From Skylake to Rocket
	// Lake, the microcode against Downfall makes gathers several times slower.
	{AVX2, 0, 32, 256, 8, true, Tuning{
		Family: "skylake", UnitBytes: 64, Chains: 10, Op: 0.5, Load: 0.5, Store: 1, Shuffle: 1, MaskedStore: 1, GatherLane: 2,
		FloatDivide: 5, IntDivide: 24, Mispredict: 17, FloatLatency: 4, LoadLatency: 5, L2Line: 2, L3Line: 5, PrefetchLines: 8, TaskCycles: 30_000,
	}},
	{AVX512, icelakeFeatures, 48, 1280, 32, true, Tuning{
		Family: "icelake", UnitBytes: 64, Op: 0.5, Load: 0.5, Store: 1, Shuffle: 1, MaskedStore: 1, GatherLane: 1.6,
		FloatDivide: 8, IntDivide: 8, Mispredict: 17, FloatLatency: 4, LoadLatency: 5, L2Line: 1.5, L3Line: 7, PrefetchLines: 12, TaskCycles: 30_000,
	}},
	// Intel's large cores from Alder Lake on.
	{AVX512, icelakeFeatures, 48, 2048, 32, false, Tuning{
		Family: "sapphirerapids", UnitBytes: 64, Op: 0.5, Load: 0.5, Store: 1, Shuffle: 1, MaskedStore: 1, GatherLane: 0.7,
		FloatDivide: 8, IntDivide: 8, Mispredict: 17, FloatLatency: 3.5, LoadLatency: 5, L2Line: 1.5, L3Line: 7, PrefetchLines: 12, TaskCycles: 30_000,
	}},
	// Intel's small cores. Four of them share a second cache.
	{AVX2, Dot4, 32, 2048, 6, true, Tuning{
		Family: "gracemont", UnitBytes: 16, Chains: 8, Op: 0.4, Load: 0.5, Store: 0.5, Shuffle: 0.5, MaskedStore: 4, GatherLane: 1.5,
		FloatDivide: 5, IntDivide: 6, Mispredict: 15, FloatLatency: 4, LoadLatency: 4, L2Line: 2.5, L3Line: 8, PrefetchLines: 8, TaskCycles: 30_000,
	}},
	{NEON, Dot4S | HalfArithmetic, 64, 1024, 32, false, Tuning{
		Family: "neoverse-n1", UnitBytes: 16, Chains: 8, Op: 0.5, Load: 0.5, Store: 1, Shuffle: 0.5, GatherLane: 1.5,
		FloatDivide: 7, IntDivide: 10, Mispredict: 11, FloatLatency: 3, LoadLatency: 5, L2Line: 3, L3Line: 8, PrefetchLines: 8, TaskCycles: 30_000,
	}},
	// With V1, V3 and the Cortex-X cores, which have four vector units too.
	{NEON, Dot4 | Dot4S | HalfArithmetic, 64, 2048, 32, false, Tuning{
		Family: "neoverse-v2", UnitBytes: 16, Chains: 16, Op: 0.3, Load: 0.35, Store: 0.5, Shuffle: 0.3, GatherLane: 1.2,
		FloatDivide: 5, IntDivide: 10, Mispredict: 11, FloatLatency: 3, LoadLatency: 5, L2Line: 2, L3Line: 6, PrefetchLines: 12, TaskCycles: 30_000,
	}},
	{NEON, Dot4S | HalfArithmetic, 128, 12288, 12, false, Tuning{
		Family: "apple", SlowDotSquares: true, UnitBytes: 16, Chains: 16, Op: 0.3, Load: 0.35, Store: 0.5, Shuffle: 0.3, GatherLane: 1.2,
		FloatDivide: 1, IntDivide: 2, Mispredict: 14, FloatLatency: 3.5, LoadLatency: 4, L2Line: 2.5, L3Line: 3.5, PrefetchLines: 12, TaskCycles: 35_000,
	}},
}

// cautious is for an unknown CPU. It takes masked stores to be slow, as they are on some.
var cautious = Tuning{
	Family: "generic", UnitBytes: 64, Op: 0.4, Load: 0.5, Store: 1, Shuffle: 0.4, MaskedStore: 12, GatherLane: 1.3,
	FloatDivide: 4, IntDivide: 7, Mispredict: 18, FloatLatency: 3.5, LoadLatency: 5, L2Line: 1, L3Line: 2, PrefetchLines: 8, TaskCycles: 40_000,
}

// Families returns the names that [Typical] takes.
func Families() []string {
	names := make([]string, len(families))
	for i, f := range families {
		names[i] = f.Family
	}
	return names
}

func familyNamed(name string) *family {
	if i := slices.Index(Families(), name); i >= 0 {
		return &families[i]
	}
	return nil
}

// Typical returns the record of a typical member of a family, which is the same on every host.
func Typical(name string) (*CPU, error) {
	f := familyNamed(strings.ToLower(strings.TrimSpace(name)))
	if f == nil {
		return nil, fmt.Errorf("unknown CPU family %q: want one of %s", name, strings.Join(Families(), ", "))
	}
	c := Baseline(f.isa)
	c.Name, c.Features, c.L1, c.L2, c.L3 = f.Family, c.Features|f.has, f.l1<<10, f.l2<<10, f.l3<<20
	c.join(f)
	return c, nil
}

// join gives c a family's tuning. A row without Chains leaves those of the instruction set.
func (c *CPU) join(f *family) {
	chains := c.Chains
	if c.Tuning = f.Tuning; c.Chains == 0 {
		c.Chains = chains
	}
	if f.slowGathers {
		c.Features &^= Gather
	}
}

// WithCommonCosts returns c with the costs that all families of its instruction set share.
func (c *CPU) WithCommonCosts() *CPU {
	common := *c
	common.Tuning = records[c.ISA].Tuning
	common.PrefetchLines = c.PrefetchLines
	return &common
}

// Turns returns how many turns of a vector unit an operation on that many bytes takes.
func (c *CPU) Turns(bytes int) float64 {
	return float64(max(bytes/min(c.UnitBytes, c.VectorBytes), 1))
}

// SlowMaskedStores reports whether a masked store costs as much as storing its lanes one by one.
func (c *CPU) SlowMaskedStores() bool {
	return !c.Has(MaskedMemory) && (!c.Has(MaskedWords) || c.MaskedStore > 4*c.Store)
}

// SlidesPay reports whether shuffles make a vector that overlaps two others faster than a load
// does. AVX2 takes up to two for that, which is too many for a core with one shuffle port.
func (c *CPU) SlidesPay() bool {
	return c.Has(Slide) || c.ISA == AVX2 && c.Shuffle < 1 && c.UnitBytes >= c.VectorBytes
}

// BriefCycles is the least work for which threads are asked for at all. Below two
// tasks' worth, the host grants them only when that costs next to nothing.
func (t *Tuning) BriefCycles() float64 { return t.TaskCycles / 2 }
