package blockdot

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// maxCodes is how many entries one shuffle of bytes reaches on every CPU.
const maxCodes = 16

// codebook returns the small table of bytes whose entry a weight is made of, if there is one.
func (r *regrouper) codebook(weight number) (nest.Table, bool) {
	from := weight.lowest().source
	entry := r.sources[from].expr
	if entry == nil || entry.Kind != nest.KindLoad || entry.Type != ir.I8 ||
		slices.ContainsFunc(weight.bits, func(b bit) bool { return b.source != 0 && b.source != from }) {
		return nest.Table{}, false
	}
	table, ok := r.Table(entry.Access, r.Counters())
	return table, ok && table.Entries <= maxCodes
}

// lookUpTogether makes up to four weights from one codebook the bytes of one look-up.
func (r *regrouper) lookUpTogether(pairs []tracedPair) {
	var first nest.Table
	var codes [][]bit
	for i, p := range pairs {
		table, ok := r.codebook(p.weight)
		if i == 0 {
			first = table
		}
		if !ok || table.First != first.First || table.Entries != first.Entries {
			return
		}
		codes = append(codes, r.bitsOf(table.Index)[:min(table.Index.Type.Bits, 8)])
	}
	entries := r.Load(r.Derive(first.First, nil, first.First.Offset, ir.Vector(ir.I8, first.Entries)))
	found := r.run(source{expr: r.Op(ir.OpLookup, ir.I32, entries, r.word(sideBySide(wordBytes, codes...)))}, 0, wordBits)
	for i := range pairs {
		digits := slices.Clone(pairs[i].weight.bits)
		for k, b := range digits {
			if b.source != 0 {
				digits[k].source, digits[k].at = found[0].source, int32(8*i)+b.at
			}
		}
		pairs[i].weight.bits = digits
	}
}
