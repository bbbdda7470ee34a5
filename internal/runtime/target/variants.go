package target

import (
	"strings"
)

// Needs are what code that was made ahead of time asks of a CPU. Users keep assembly that
// holds these bits, so they never change.
type Needs uint32

const (
	needsAVX2 Needs = 1 << iota
	needsAVX512
	needsNEON
	needsDot4
	needsDot4S
	needsHalves
	needsByteOps
	needsFastGathers
	needsFastMaskedStores
)

var isaNeeds = [...]Needs{AVX2: needsAVX2, AVX512: needsAVX512, NEON: needsNEON}

// An option is something that only some CPUs of an instruction set have.
type option struct {
	need     Needs
	name     string
	features Features // none for fast masked stores, which are a cost
}

var options = [...][]option{
	AVX2:   {{needsDot4, "vnni", Dot4}, {needsFastGathers, "gather", Gather}, {needsFastMaskedStores, "maskstore", 0}},
	AVX512: {{needsDot4, "vnni", Dot4}, {needsFastGathers, "gather", Gather}, {needsByteOps, "vbmi", VectorPopCount | BytePermute}},
	NEON:   {{needsDot4S, "sdot", Dot4S}, {needsDot4, "i8mm", Dot4}, {needsHalves, "fp16", HalfArithmetic}},
}

// Offers returns the needs that c meets.
func (c *CPU) Offers() Needs {
	offers := isaNeeds[c.ISA]
	for _, o := range options[c.ISA] {
		if c.Has(o.features) && (o.features != 0 || !c.SlowMaskedStores()) {
			offers |= o.need
		}
	}
	return offers
}

// Variants returns a CPU for each combination of an instruction set's options, which is
// the same on every host. None comes before one whose options are among its own, and its
// name lists them, as in "avx512_vnni".
func Variants(isa ISA) []*CPU {
	var all []*CPU
	for chosen := range 1 << len(options[isa]) {
		c, name := Baseline(isa), []string{isa.String()}
		for i, o := range options[isa] {
			if c.Features &^= o.features; chosen>>i&1 == 0 {
				continue
			}
			if c.Features, name = c.Features|o.features, append(name, o.name); o.features == 0 {
				c.MaskedStore = c.Store
			}
		}
		c.Name = strings.Join(name, "_")
		all = append(all, c)
	}
	return all
}
