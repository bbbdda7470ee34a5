package machtest

import (
	"math/rand/v2"

	"github.com/quern/quern/ir"
)

func (g *generator) masks() {
	for _, t := range g.shapes(append([]*ir.Type{ir.I1}, laneTypes...)...) {
		for _, compared := range intTypes {
			g.add(func(k *kit) *ir.Value {
				return k.Select(k.mask(t.WithScalar(compared)), k.input(t), k.input(t))
			}, "select", t, "on", compared)
		}
		g.add(func(k *kit) *ir.Value {
			x, y := k.input(t), k.input(t)
			chosen := k.Select(k.input(t.WithScalar(ir.I1)), x, y)
			k.storeAt(x, spareOffset)
			k.storeAt(y, spareOffset+slotBytes)
			return chosen
		}, "select", t, "of values that are still needed")
		g.add(func(k *kit) *ir.Value { return k.Select(k.input(ir.I1), k.input(t), ir.Zero(t)) }, "select", t, "on i1")
		g.add(func(k *kit) *ir.Value {
			return k.Select(ramp(t.WithScalar(ir.I1), 3), k.input(t), k.input(t))
		}, "select", t, "on a constant")
	}
	for _, t := range g.vectors(ir.I1) {
		firstLanes := func(k *kit) *ir.Value { return k.Emit(ir.OpFirstLanes, t, k.input(ir.I64)) }
		g.add(firstLanes, "firstlanes", t)
		g.add(func(k *kit) *ir.Value {
			return k.Xor(k.And(k.input(t), firstLanes(k)), k.Or(k.Not(k.input(t)), k.And(ramp(t, 5), k.input(t))))
		}, "logic", t)
		g.add(func(k *kit) *ir.Value { return k.Emit(ir.OpAnyLane, ir.I1, firstLanes(k)) }, "any of firstlanes", t)
		for _, compared := range intTypes {
			g.add(func(k *kit) *ir.Value {
				x := k.input(t.WithScalar(compared))
				lane := k.Splat(k.convert(ir.OpTrunc, k.below(2*t.Len), compared), t.Len)
				return k.Emit(ir.OpAnyLane, ir.I1, k.And(k.ICmp(ir.NE, x, lane), k.ICmp(ir.EQ, ramp(x.Type, 2), lane)))
			}, "anylane", t, "of", compared)
			if t.Len == 8 || t.Len == 16 { // searches and filters count lanes
				g.add(func(k *kit) *ir.Value {
					x := k.input(t.WithScalar(compared))
					return k.Convert(ir.OpBitcast, k.ICmp(ir.SLT, x, k.input(x.Type)), ir.Int(t.Len))
				}, "bits of", t, "of", compared)
			}
		}
	}
}

// shuffles gives, by name, the length of the result and each lane's source, for operands of n lanes.
var shuffles = []struct {
	name   string
	length func(n int) int
	source func(n, i int) int
}{
	{"low half", halved, func(n, i int) int { return i }},
	{"high half", halved, func(n, i int) int { return n/2 + i }},
	{"odd lanes of one", halved, func(n, i int) int { return 2*i + 1 }},
	{"concatenate", doubled, func(n, i int) int { return i }},
	{"interleave", doubled, func(n, i int) int { return i/2 + i%2*n }},
	{"reverse", same, func(n, i int) int { return n - 1 - i }},
	{"swap neighbours", same, func(n, i int) int { return i ^ 1 }},
	{"swap halves", same, func(n, i int) int { return (i + n/2) % n }},
	{"broadcast", same, func(n, i int) int { return 2*n - 1 }},
	{"slide", same, func(n, i int) int { return i + 1 }},
	{"blend", same, func(n, i int) int { return i + i%3%2*n }},
	{"replace a lane", same, func(n, i int) int { return i + i/(n-1) }},
	{"zip low", same, func(n, i int) int { return i/2 + i%2*n }},
	{"zip high, exchanged", same, func(n, i int) int { return n/2 + i/2 + (1-i%2)*n }},
	{"zip pairs", same, func(n, i int) int { return i/4*2 + i%2 + i/2%2*n }},
	{"transpose even", same, func(n, i int) int { return i&^1 + i%2*n }},
	{"transpose odd", same, func(n, i int) int { return (i | 1 + i%2*n) % (2 * n) }},
	{"even lanes", same, func(n, i int) int { return 2 * i }},
	{"odd lanes", same, func(n, i int) int { return 2*i + 1 }},
	{"every third", same, func(n, i int) int { return 3 * i % (2 * n) }},
	{"high halves", same, func(n, i int) int { return n/2 + i + i/(n/2)*(n/2) - n%2 }},
}

func same(n int) int    { return n }
func halved(n int) int  { return n / 2 }
func doubled(n int) int { return min(2*n, 64) }

func (g *generator) lanes() {
	random := rand.New(rand.NewPCG(1, 2))
	for _, t := range g.vectors(append([]*ir.Type{ir.I1}, laneTypes...)...) {
		shuffle := func(name string, length int, source func(n, i int) int) {
			indices := make([]int, length)
			for i := range indices {
				indices[i] = source(t.Len, i) % (2 * t.Len)
			}
			g.add(func(k *kit) *ir.Value { return k.Shuffle(k.input(t), k.input(t), indices...) }, "shuffle", t, name)
			if random.IntN(4) == 0 {
				g.add(func(k *kit) *ir.Value { return k.Shuffle(k.input(t), ramp(t, 3), indices...) }, "shuffle with a constant", t, name)
			}
		}
		for _, s := range shuffles {
			shuffle(s.name, s.length(t.Len), s.source)
		}
		for _, length := range []int{2, 3, t.Len, doubled(t.Len)} {
			shuffle("at random", length, func(n, _ int) int { return random.IntN(2 * n) })
			shuffle("one at random", length, func(n, _ int) int { return random.IntN(n) })
		}
		g.add(func(k *kit) *ir.Value { return k.Splat(k.input(t.Elem), t.Len) }, "splat", t)
		for _, lane := range []int{0, 1, t.Len / 2, t.Len - 1, t.Len} {
			g.add(func(k *kit) *ir.Value { return k.ExtractElement(k.input(t), index(lane)) }, "extract", t, lane)
			g.add(func(k *kit) *ir.Value { return k.InsertElement(k.input(t), k.input(t.Elem), index(lane)) }, "insert", t, lane)
			g.add(func(k *kit) *ir.Value {
				return k.InsertElement(ir.Zero(t), k.Load(t.Elem, k.at(spareOffset)), index(lane))
			}, "insert a load", t, lane)
		}
		g.add(func(k *kit) *ir.Value { return k.ExtractElement(k.input(t), k.input(ir.I64)) }, "extract any lane", t)
		g.add(func(k *kit) *ir.Value { return k.InsertElement(k.input(t), k.input(t.Elem), k.input(ir.I32)) }, "insert any lane", t)
	}
}
