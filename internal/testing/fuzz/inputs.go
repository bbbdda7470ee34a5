package fuzz

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quern/quern/internal/testing/fuzz/trial"
)

// A Recipe says how to make a call's arguments for any program.
type Recipe struct {
	Sizes [4]int // m, n, k and ld
	Seed  uint64 // of the data
	// Overlap puts two operands in one buffer. Short takes the end off one.
	Overlap, Short bool
	// Special mixes in NaN, infinities, extremes, and indices that are out of range.
	Special bool
}

func (r Recipe) String() string {
	return fmt.Sprintf("m, n, k, ld = %v, data %d, overlap %t, short %t, special %t", r.Sizes, r.Seed, r.Overlap, r.Short, r.Special)
}

// A demand is what a program asks of its arguments.
type demand struct {
	extents map[string][2]int // by operand: the length, or the rows and their length
	work    float64           // about how many statements and accesses run
}

func (p *Program) demand(sizes [4]int) demand {
	d := demand{extents: map[string][2]int{}}
	d.visit(p.body, map[string]int{"m": sizes[0], "n": sizes[1], "k": sizes[2], "ld": sizes[3]}, 1)
	return d
}

// visit looks at the first and last iteration of each loop, where subscripts have their extremes.
func (d *demand) visit(n *node, values map[string]int, runs float64) {
	runs *= float64(max(n.trips.value(values), 1))
	d.work += runs
	if a := n.access; a != nil {
		extent := d.extents[a.operand]
		for i, x := range a.subscripts {
			extent[i] = max(extent[i], x.value(values)+1)
		}
		d.extents[a.operand] = extent
	}
	if l := n.loop; l != nil {
		from, to := l.from.value(values), l.to.value(values)
		for _, i := range []int{from, min(from+1, to-1), max(from, to-2), to - 1} {
			values[l.counter] = i
			for _, q := range quotients {
				values[q.of(l.counter)] = q.most(i, max(values["n"], 1))
			}
			if from < to {
				d.visit(n.children[0], values, runs*float64(to-from)/4)
			}
		}
		return
	}
	for _, child := range n.children {
		d.visit(child, values, runs)
	}
}

// maxElements bounds each operand.
const maxElements = 400_000

func (d demand) fits(work float64) bool {
	for _, extent := range d.extents {
		if extent[0]*max(extent[1], 1) > maxElements {
			return false
		}
	}
	return d.work <= work
}

// recipes returns calls of growing size, up to past where tiles and threads begin.
func (p *Program) recipes(seed uint64) []Recipe {
	r := rand.New(rand.NewPCG(seed, 1))
	var recipes []Recipe
	for _, class := range []struct {
		largest int
		work    float64
	}{{5, 1e4}, {20, 5e4}, {40, 1e5}, {80, 2e5}, {300, 2e5}, {700, 3e6}, {100_000, 3e7}} {
		var recipe Recipe
		for range 30 {
			var sizes [4]int
			for i := range 3 {
				sizes[i] = anySize(r, class.largest)
			}
			sizes[3] = max(pick(r, sizes[1], max(sizes[0], sizes[1], sizes[2]), sizes[1]/2)+r.IntN(3), 0)
			if d := p.demand(sizes); d.fits(class.work) {
				if recipe.Sizes = sizes; class.largest < 100 || d.work > class.work/8 {
					break
				}
			}
		}
		recipe.Seed, recipe.Short = r.Uint64N(1000), r.IntN(7) == 0
		if !p.Reassociate {
			recipe.Overlap, recipe.Special = r.IntN(5) == 0, r.IntN(4) == 0
		}
		recipes = append(recipes, recipe)
	}
	return recipes
}

// anySize favours the neighbours of powers of two.
func anySize(r *rand.Rand, largest int) int {
	switch r.IntN(8) {
	case 0:
		return r.IntN(min(largest, 12)) - 1
	case 1, 2:
		return 1<<r.IntN(int(math.Log2(float64(largest)))+1) + r.IntN(3) - 1
	case 3, 4, 5:
		return 1 + r.IntN(min(largest, 300))
	}
	return 1 + r.IntN(largest)
}

// input makes operands that are just long enough, unless the recipe says otherwise.
func (p *Program) input(recipe Recipe) trial.Input {
	r, d := rand.New(rand.NewPCG(recipe.Seed, 2)), p.demand(recipe.Sizes)
	in := trial.Input{Sizes: recipe.Sizes, Work: d.work, AtEnd: r.IntN(4) > 0, Alpha: p.anyNumber(r, p.T, false)}
	var used []int
	for i, operand := range trial.Operands {
		if in.Operands[i] = layOut(r, i, d.extents[operand.Name]); d.extents[operand.Name][0] > 0 {
			used = append(used, i)
		}
	}
	if len(used) > 0 && recipe.Overlap {
		p.overlap(r, &in, used)
	}
	if len(used) > 0 && recipe.Short {
		i := pick(r, used...)
		if w := &in.Operands[i][r.IntN(len(in.Operands[i]))]; w.Length > 0 && trial.Operands[i].Form != trial.Table {
			w.Length = pick(r, w.Length-1, w.Length-1, r.IntN(w.Length))
		}
	}
	for _, windows := range in.Operands {
		for _, w := range windows {
			in.Buffers[w.Buffer] = p.fill(r, recipe, in.Buffers[w.Buffer], w)
		}
	}
	return in
}

// layOut places an operand in the buffer with its number.
func layOut(r *rand.Rand, i int, extent [2]int) []trial.Window {
	switch trial.Operands[i].Form {
	case trial.Slice:
		return []trial.Window{{Buffer: i, Length: extent[0]}}
	case trial.Table:
		return []trial.Window{{Buffer: i, Length: trial.TableLength}}
	}
	windows := make([]trial.Window, extent[0])
	stride := extent[1] + pick(r, 0, 0, 3)
	for row := range windows {
		windows[row] = trial.Window{Buffer: i, Offset: row * stride, Length: extent[1]}
		if trial.Operands[i].Name == "taps" {
			windows[row].Length = r.IntN(extent[1] + 1)
		}
	}
	if r.IntN(2) == 0 {
		slices.Reverse(windows)
	}
	return windows
}

// overlap moves one operand, or one row, onto another of its type. Indices stay
// apart, as a loop that overwrites its bounds may take any time.
func (p *Program) overlap(r *rand.Rand, in *trial.Input, used []int) {
	for range 10 {
		from, to := pick(r, used...), pick(r, used...)
		a, b := trial.Operands[from], trial.Operands[to]
		if p.Replace(a.Elem) != p.Replace(b.Elem) || a.Elem == "int32" || b.Elem == "int32" || from == to && a.Form != trial.Matrix {
			continue
		}
		moved, onto := &in.Operands[from][r.IntN(len(in.Operands[from]))], pick(r, in.Operands[to]...)
		length := max(onto.Length, 1)
		moved.Buffer, moved.Offset = onto.Buffer, onto.Offset+pick(r, 0, 0, 1, r.IntN(20), r.IntN(length), length-1, length)
		return
	}
}

// fill extends a buffer with random elements until it holds a window.
func (p *Program) fill(r *rand.Rand, recipe Recipe, buffer []byte, w trial.Window) []byte {
	n, k := max(recipe.Sizes[1], 1), max(recipe.Sizes[2], 0)
	for i := len(buffer) / p.ElemSize(w.Buffer); i < w.Offset+w.Length; i++ {
		for _, field := range trial.Operands[w.Buffer].Fields {
			t, special := p.Of(field), recipe.Special && r.IntN(w.Length/4+10) == 0
			var bits uint64
			switch {
			case field == trial.Index && special && r.IntN(8) == 0:
				bits = pick[uint64](r, math.MaxUint32, math.MaxInt32, uint64(n))
			case field == trial.Index:
				bits = uint64(r.IntN(n))
			case field == trial.Start && special && r.IntN(4) == 0:
				bits = uint64(pick(r, -1, 0, w.Length*k+1))
			case field == trial.Start:
				bits = uint64(i*k + pick(r, 0, k, r.IntN(k+1), r.IntN(k+1)))
			default:
				bits = p.anyNumber(r, t, special)
			}
			buffer = binary.LittleEndian.AppendUint64(buffer, bits)[:len(buffer)+t.Size()]
		}
	}
	return buffer
}

func (p *Program) anyNumber(r *rand.Rand, t trial.Number, special bool) uint64 {
	if !t.IsFloat() {
		top := uint64(1) << (8*t.Size() - 1)
		switch {
		case p.Reassociate:
			return r.Uint64N(2)
		case special:
			return pick(r, 0, top, top-1, math.MaxUint64)
		case r.IntN(2) == 0:
			return r.Uint64() | 1
		}
		return 1 + r.Uint64N(6)
	}
	x := 4*r.Float64() - 2
	switch {
	case p.Reassociate:
		x = math.Trunc(x)
	case special:
		x = pick(r, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 1e-40, 3e38, 5e-324, -3e9, 1e19, 1e-6, 65504)
	case r.IntN(4) == 0:
		x = math.Round(2*x) / 2 // makes ties
	}
	return t.Format().Round(x)
}
