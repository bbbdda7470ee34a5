package samecode

import "testing"

type grid struct {
	data               []float64
	rows, cols, stride int
}

func (g grid) at(i, j int) float64 { return g.data[i*g.stride+j] }

// The compiler gives out slots by the variables' names, so these two differ in their slots alone.
func slotsInOrder(x, y []float64, n int) (sum float64) {
	a, b := grid{x, n, n, n}, grid{y, n, n, n + 1}
	for i := range n {
		sum += a.at(i, 0) - b.at(0, i)
	}
	return sum
}

func slotsReversed(x, y []float64, n int) (sum float64) {
	z, b := grid{x, n, n, n}, grid{y, n, n, n + 1}
	for i := range n {
		sum += z.at(i, 0) - b.at(0, i)
	}
	return sum
}

func readsTheOther(x, y []float64, n int) (sum float64) {
	z, b := grid{x, n, n, n}, grid{y, n, n, n + 1}
	for i := range n {
		sum += b.at(i, 0) - z.at(0, i)
	}
	return sum
}

func differsInSlotsAlone(original, copied any) bool {
	f, g := decode(codeOf(original)), decode(codeOf(copied))
	differs := false
	for i, in := range f.instructions {
		if len(g.instructions) != len(f.instructions) || string(in.before) != string(g.instructions[i].before) {
			return false
		}
		differs = differs || in.offset != g.instructions[i].offset
	}
	return differs
}

func TestSlotsMakeNoDifference(t *testing.T) {
	needsDecoder(t)
	if !differsInSlotsAlone(slotsInOrder, slotsReversed) {
		t.Fatal("the functions no longer show the case")
	}
	if !new(Comparison).Same(codeOf(slotsInOrder), codeOf(slotsReversed)) {
		t.Error("they are said to differ")
	}
}

type pair struct{ first, second grid }

//go:noinline
func byValue(p pair) int { return p.first.rows }

//go:noinline
func byPointer(p *pair) int { return p.first.rows }

func TestEditsThatOnlyMoveOffsetsAreNoticed(t *testing.T) {
	needsDecoder(t)
	for name, edit := range map[string][2]any{
		"another variable":           {slotsReversed, readsTheOther},
		"another variable, and slot": {slotsInOrder, readsTheOther},
		"another argument":           {func(a, b grid) float64 { return a.at(b.rows, 1) }, func(a, b grid) float64 { return b.at(a.rows, 1) }},
		"a field of a callee's argument": {
			func(g *grid) int { var p pair; p.first = *g; return byValue(p) },
			func(g *grid) int { var p pair; p.second = *g; return byValue(p) },
		},
		"a field behind a pointer": {
			func(g *grid) int { var p pair; p.first = *g; return byPointer(&p) },
			func(g *grid) int { var p pair; p.second = *g; return byPointer(&p) },
		},
		"a field of the result": {
			func(g *grid) (p pair) { p.first = *g; p.first.rows++; return },
			func(g *grid) (p pair) { p.second = *g; p.second.rows++; return },
		},
		"an element": {
			func(i, x int) int { var t [8]int; t[1] = x; return t[i&7] },
			func(i, x int) int { var t [8]int; t[2] = x; return t[i&7] },
		},
	} {
		if new(Comparison).Same(codeOf(edit[0]), codeOf(edit[1])) {
			t.Errorf("%s: they are said to be the same", name)
		}
	}
}
