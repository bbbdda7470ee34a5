package kernel

import "math"

// Givens returns the rotation that turns (f, g) into (r, 0). Its cosine is not negative.
func Givens(f, g float64) (c, s, r float64) {
	squares, unscale := f*f+g*g, 1.0
	if !(squares > 0x1p-800 && squares < 0x1p800) {
		if g == 0 {
			return 1, 0, f
		}
		factor := safeFactor(max(math.Abs(f), math.Abs(g)))
		f, g, unscale = f*factor, g*factor, 1/factor
		squares = f*f + g*g
	}
	r = math.Copysign(math.Sqrt(squares), f)
	return f / r, g / r, r * unscale
}

// rotate sets rows i and j of a to c·(row i) + s·(row j) and c·(row j) − s·(row i).
//
//quern:kernel Rotate serial
func rotate(a Matrix, i, j int, c, s float64) {
	x, y := a.Row(i), a.Row(j)
	for k, v := range x {
		x[k], y[k] = c*v+s*y[k], c*y[k]-s*v
	}
}

// A Path leads along a diagonal, up or down, from index From to index To.
type Path struct{ From, To int }

// Step is 1 for a path that leads down, and otherwise −1.
func (p Path) Step() int { return (p.To-p.From)>>63 | 1 }

// Link returns the index of the off-diagonal element between i and the next index on the path.
func (p Path) Link(i int) int { return i + (p.To-p.From)>>63 }

// A Rotation is the cosine and the sine that [Rotate] takes.
type Rotation struct{ C, S float64 }

// rotateAlong applies the rotations of a sweep to the rows of a, each to a row on the path and the next.
func rotateAlong(a Matrix, path Path, rotations []Rotation) {
	if path.To > path.From {
		rotateInTurn(a, path.From, 1, rotations[:path.To-path.From])
	} else {
		rotateInTurn(a, path.From, -1, rotations[:path.From-path.To])
	}
}

func rotateInTurn(a Matrix, first, step int, rotations []Rotation) {
	for j := range a.Cols {
		x := a.At(first, j)
		for n, r := range rotations {
			y := a.At(first+(n+1)*step, j)
			a.Set(first+n*step, j, r.S*y+r.C*x)
			x = float64(r.C*y) - r.S*x
		}
		a.Set(first+len(rotations)*step, j, x)
	}
}
