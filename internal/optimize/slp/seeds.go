package slp

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/base/stable"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/ir"
)

// A seed is stores to neighbouring elements, lowest first, or phis of one block.
type seed []*ir.Value

// cut splits a run into seeds that fit a register. Their lengths are powers of
// two, or three, unless masks make up the difference.
func (p *vectorizer) cut(seeds []seed, run []*ir.Value, elem *ir.Type) []seed {
	for len(run) > 1 {
		n := 1 << (bits.Len(uint(len(run))) - 1)
		if len(run) == 3 || run[0].Op == ir.OpStore && p.masksPay(len(run)) {
			n = len(run)
		}
		n = min(n, p.registerLanes(elem))
		seeds, run = append(seeds, run[:n]), run[n:]
	}
	return seeds
}

func isPlain(access *ir.Value, elem *ir.Type) bool {
	return fitsLanes(elem) && !access.Flags.Has(ir.Volatile)
}

func (p *vectorizer) storeSeeds(b *ir.Block) (seeds []seed) {
	type store struct {
		v      *ir.Value
		group  int
		offset int64
	}
	type key struct {
		opt.Origin
		elem *ir.Type
	}
	var stores []store
	for _, v := range b.Values {
		if v.Op == ir.OpStore && isPlain(v, v.Args[0].Type) {
			stores = append(stores, store{v: v})
		}
	}
	if len(stores) < 2 {
		return nil
	}
	groups := map[key]int{}
	for i, s := range stores {
		place := opt.PlaceOf(s.v)
		k := key{place.Origin(), s.v.Args[0].Type}
		if _, known := groups[k]; !known {
			groups[k] = i
		}
		stores[i].group, stores[i].offset = groups[k], place.Offset()
	}
	stable.Sort(stores, func(x, y store) int { return cmp.Or(x.group-y.group, cmp.Compare(x.offset, y.offset)) })
	var run []*ir.Value
	for i, s := range stores {
		run = append(run, s.v)
		elem := s.v.Args[0].Type
		if i+1 == len(stores) || stores[i+1].group != s.group || stores[i+1].offset != s.offset+int64(elem.Size()) {
			seeds, run = p.cut(seeds, run, elem), nil
		}
	}
	return seeds
}

// sumSeeds groups a loop's sums by type. Those that read one record go together, in its order.
func (p *vectorizer) sumSeeds(l *cfg.Loop) (seeds []seed) {
	sums := slices.DeleteFunc(slices.Clone(l.Header.Phis()), func(phi *ir.Value) bool { return !isSum(l, phi) })
	if len(sums) < 2 {
		return nil
	}
	own := ownPlaces(l, sums)
	var others []*ir.Value
	for _, run := range partition(sums, func(x, y *ir.Value) bool { return x.Type == y.Type && own[x].Origin() == own[y].Origin() }) {
		if len(run) == 1 {
			others = append(others, run...)
			continue
		}
		stable.Sort(run, func(x, y *ir.Value) int { return cmp.Compare(own[x].Offset(), own[y].Offset()) })
		seeds = p.cut(seeds, run, run[0].Type)
	}
	for _, run := range partition(others, func(x, y *ir.Value) bool { return x.Type == y.Type }) {
		seeds = p.cut(seeds, run, run[0].Type)
	}
	return seeds
}

// partition splits values, which it uses up, into groups of like ones.
func partition(values []*ir.Value, alike func(x, y *ir.Value) bool) (groups [][]*ir.Value) {
	for len(values) > 0 {
		first := values[0]
		groups = append(groups, slices.DeleteFunc(slices.Clone(values), func(v *ir.Value) bool { return !alike(first, v) }))
		values = slices.DeleteFunc(values, func(v *ir.Value) bool { return alike(first, v) })
	}
	return groups
}

// ownPlaces returns for each sum what it loads that the fewest others load too, and
// among those what is part of the largest record.
func ownPlaces(l *cfg.Loop, sums []*ir.Value) map[*ir.Value]*opt.Place {
	const maxVisits = 32
	loads, readers := make([][]*ir.Value, len(sums)), map[*ir.Value]int{}
	for i, sum := range sums {
		work := []*ir.Value{sum.Incoming(l.Latches[0])}
		for k := 0; k < min(len(work), maxVisits); k++ {
			switch v := work[k]; {
			case !l.Contains(v.Block) || v.Block == l.Header || slices.Index(work, v) < k:
			case v.Op == ir.OpLoad:
				loads[i] = append(loads[i], v)
				readers[v]++
			default:
				work = append(work, v.Args...)
			}
		}
	}
	places, fields := map[*ir.Value]*opt.Place{}, map[opt.Origin]int{}
	for load := range readers {
		places[load] = new(opt.PlaceOf(load))
		fields[places[load].Origin()]++
	}
	own := map[*ir.Value]*opt.Place{}
	for i, sum := range sums {
		if own[sum] = new(opt.Place); loads[i] != nil {
			own[sum] = places[slices.MinFunc(loads[i], func(x, y *ir.Value) int {
				return cmp.Or(readers[x]-readers[y], fields[places[y].Origin()]-fields[places[x].Origin()])
			})]
		}
	}
	return own
}

// isSum reports whether a phi of l's header gathers terms that l computes, as a
// sum or an extreme does, and a counter does not.
func isSum(l *cfg.Loop, phi *ir.Value) bool {
	const longestChain = 8
	var continues func(v *ir.Value, steps int) bool
	continues = func(v *ir.Value, steps int) bool {
		if v == phi || steps == 0 || !l.Contains(v.Block) {
			return v == phi
		}
		onward := func(arg *ir.Value) bool { return continues(arg, steps-1) }
		switch v.Op {
		case ir.OpAdd, ir.OpSub, ir.OpFAdd, ir.OpFSub, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax, ir.OpMinimum, ir.OpMaximum:
			return l.Contains(v.Args[0].Block) && l.Contains(v.Args[1].Block) && slices.ContainsFunc(v.Args, onward)
		case ir.OpFMA:
			return onward(v.Args[2])
		case ir.OpSelect, ir.OpPhi:
			arms := v.Args[max(len(v.Args)-2, 0):]
			return (v.Op == ir.OpSelect || v.Block != l.Header) && slices.ContainsFunc(arms, func(arm *ir.Value) bool { return arm != phi && onward(arm) })
		}
		return false
	}
	return fitsLanes(phi.Type) && len(l.Latches) == 1 && continues(phi.Incoming(l.Latches[0]), longestChain)
}
