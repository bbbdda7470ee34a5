package bench

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/quern/quern/internal/runtime/target"
)

// A Machine is where results were taken.
type Machine struct {
	CPU   string `json:"cpu"`
	CPUs  int    `json:"cpus"`
	ISA   string `json:"isa"` // what quern generates code for, after QUERN_ISA
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	Go    string `json:"go"`
	Quern string `json:"quern"`
	Roofs []Roof `json:"roofs,omitempty"`
}

// A Roof is the most that some number of threads can do together.
type Roof struct {
	Threads int `json:"threads"`
	// Peak is the rate of multiply-adds, counted as two operations, by type.
	Peak map[string]float64 `json:"peak"`
	// Levels are the caches from the nearest outwards, and then memory.
	Levels []Level `json:"levels"`
}

// A Level is a cache, or main memory.
type Level struct {
	Name      string  `json:"name"`
	Bytes     int     `json:"bytes,omitempty"` // what the threads have together; zero for memory
	Bandwidth float64 `json:"bandwidth"`       // bytes read per second
}

// ThisMachine describes the machine. It measures nothing: see [MeasureRoof].
func ThisMachine() Machine {
	name := cmp.Or(cpuid.CPU.BrandName, "unknown CPU")
	if runtime.GOARCH == "amd64" {
		name += fmt.Sprintf(" (family %d, model %d)", cpuid.CPU.Family, cpuid.CPU.Model)
	}
	return Machine{
		CPU: name, CPUs: runtime.NumCPU(), ISA: target.Host().ISA.String(),
		OS: runtime.GOOS, Arch: runtime.GOARCH, Go: runtime.Version(),
		Quern: ModuleVersion("github.com/quern/quern"),
	}
}

// ModuleVersion returns the version of a module that is linked into the program.
func ModuleVersion(path string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == path && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

func (m Machine) String() string {
	return fmt.Sprintf("%s, %d CPUs, %s; %s %s/%s; quern %s", m.CPU, m.CPUs, m.ISA, m.Go, m.OS, m.Arch, m.Quern)
}

func (r Roof) String() string {
	var peaks, levels []string
	for _, name := range slices.Sorted(maps.Keys(r.Peak)) {
		peaks = append(peaks, name+" "+threeDigits(r.Peak[name]/1e9))
	}
	for _, level := range r.Levels {
		levels = append(levels, level.Name+" "+threeDigits(level.Bandwidth/1e9))
	}
	return fmt.Sprintf("%d-thread peak: %s GFLOP/s; reading %s GB/s", r.Threads, strings.Join(peaks, ", "), strings.Join(levels, ", "))
}

func (m *Machine) limit(r Result, arithmetic string, cold bool) Limit {
	for _, roof := range m.Roofs {
		for _, level := range roof.Levels {
			holds := level.Bytes == 0 || !cold && r.Bytes <= float64(level.Bytes)
			if roof.Threads == r.Threads && holds {
				return Limit{Peak: roof.Peak[arithmetic], Bandwidth: level.Bandwidth, Level: level.Name}
			}
		}
	}
	return Limit{}
}

// caches lists the caches that so many threads have together.
func caches(threads int) []Level {
	cpu := target.Host()
	levels := []Level{{Name: "L1", Bytes: threads * cpu.L1}, {Name: "L2", Bytes: threads * cpu.L2}}
	if cpu.L3 > levels[1].Bytes {
		levels = append(levels, Level{Name: "L3", Bytes: cpu.L3})
	}
	return levels
}

// beyondCaches is a number of bytes that the caches cannot keep a useful part of.
func beyondCaches(threads int) int {
	levels := caches(threads)
	return max(4*levels[len(levels)-1].Bytes, 64<<20)
}
