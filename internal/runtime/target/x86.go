package target

import (
	"encoding/binary"

	"github.com/quern/quern/internal/runtime/exec"
)

// This file asks an x86 CPU for what x/sys/cpu leaves out. A library for that would make
// up a third of all that a program with twins compiled ahead of time links.

// The leaves of the instruction cpuid, as in Intel's and AMD's manuals.
const (
	leafVendor, leafFeatures, leafIntelCaches = 0, 1, 4
	leafExtended, leafMoreFeatures            = 0x80000000, 0x80000001
	leafAMDCaches                             = 0x8000001d
)

// thisX86 is asked at start-up, as each question takes microseconds under a hypervisor.
var thisX86 = func() (c struct {
	maker         vendor
	family, model int
	// hasSmallExtensions is for F16C and LZCNT.
	hasSmallExtensions bool
	caches             [3]int
}) {
	c.maker, c.family, c.model = x86Identity()
	c.hasSmallExtensions, c.caches = x86HasSmallExtensions(), x86CacheSizes(c.maker)
	return c
}()

// x86Identity returns what [identify] takes.
func x86Identity() (maker vendor, family, model int) {
	_, b, c, d := exec.CPUID(leafVendor, 0)
	var name []byte
	for _, part := range []uint32{b, d, c} {
		name = binary.LittleEndian.AppendUint32(name, part)
	}
	signature, _, _, _ := exec.CPUID(leafFeatures, 0)
	family, model = int(signature>>8&15), int(signature>>4&15|signature>>12&0xf0)
	if family == 15 {
		family += int(signature >> 20 & 0xff)
	}
	return vendor(name), family, model
}

// x86HasSmallExtensions reports whether the CPU has F16C and LZCNT. A build that cannot
// ask runs no machine code either.
func x86HasSmallExtensions() bool {
	_, _, features, _ := exec.CPUID(leafFeatures, 0)
	_, _, more, _ := exec.CPUID(leafMoreFeatures, 0)
	return !exec.HasTrampoline || features>>29&1 != 0 && more>>5&1 != 0
}

func x86CacheSizes(maker vendor) (sizes [3]int) {
	leaf, first := uint32(leafIntelCaches), uint32(leafVendor)
	if maker == amd {
		leaf, first = leafAMDCaches, leafExtended
	}
	if last, _, _, _ := exec.CPUID(first, 0); last < leaf {
		return sizes
	}
	const none, instructions, mostCaches = 0, 2, 8
	for i := range uint32(mostCaches) {
		a, b, sets, _ := exec.CPUID(leaf, i)
		kind, level := a&31, int(a>>5&7)
		if kind == none {
			break
		}
		if kind != instructions && level >= 1 && level <= len(sizes) {
			ways, partitions, line := b>>22+1, b>>12&0x3ff+1, b&0xfff+1
			sizes[level-1] = int(ways * partitions * line * (sets + 1))
		}
	}
	return sizes
}
