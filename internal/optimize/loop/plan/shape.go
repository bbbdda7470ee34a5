package plan

import (
	"math"

	"github.com/quern/quern/internal/optimize/loop/nest"
)

// A demand is what the innermost loops under a tile need for each row, each
// vector, and each pair of those.
type demand struct {
	sums, ops               int // per pair: registers that stay, and operations
	rowLoads, columnLoads   int
	pairLoads, rowsInMemory int
}

func (p *planner) demand(rows, vector *nest.Loop) (d demand) {
	columnVaries, rowVaries := p.Varying(vector), nest.Set(nil)
	if rows != nil {
		rowVaries = p.Varying(rows.WithBody(vector))
	}
	for l := range nest.All[*nest.Loop](vector.Body) {
		if !l.IsInnermost() || l.Leftover {
			continue
		}
		var own demand
		splits := false
		for _, v := range l.Carried() {
			own.sums += p.registers(v.Type, vector.Lanes)
		}
		writes := nest.Writes(l)
		p.Visit(l.Body, func(e *nest.Expr) bool {
			column, row := e.Uses.Meets(columnVaries), e.Uses.Meets(rowVaries) || rows == nil
			switch {
			case e.Kind == nest.KindRead || !e.Uses.Meets(writes):
				return false
			case column && row && e.Kind == nest.KindLoad:
				own.pairLoads++
			case column && row:
				own.ops++
				splits = splits || p.splitsBytes(e)
				return true
			case column:
				own.columnLoads += p.registers(e.Type, vector.Lanes)
			case row:
				own.rowLoads++
			}
			return false
		})
		if splits {
			own.ops, own.rowLoads, own.columnLoads = 3*own.ops, 2*own.rowLoads, 2*own.columnLoads
		}
		if own.sums+own.ops > d.sums+d.ops {
			d = own
		}
		for _, site := range p.Sites(nil, l) {
			if p.spacing(site.Access, vector, columnVaries) >= strided {
				d.rowsInMemory++
			}
		}
	}
	return d
}

// shape returns the rows and vectors of the register tile that needs the fewest
// cycles, of those that fit the registers.
func (p *planner) shape(rows, vector *nest.Loop) (int, int) {
	return p.shapeFor(p.demand(rows, vector), rows, vector)
}

const (
	maxTileRows    = 12
	maxTileVectors = 8
	// divisible stands for an unknown count, as no tile leaves much of it over.
	divisible = 5040
)

func (p *planner) shapeFor(d demand, rows, vector *nest.Loop) (int, int) {
	height, mostRows := 1.0, 1
	if rows != nil {
		height, mostRows = divisible, maxTileRows
		if count, _ := rows.MaxTrips(); count >= 0 {
			height, mostRows = float64(count), min(mostRows, int(count))
		}
	}
	width, exactWidth := 840.0, false
	if count, exact := vector.MaxTrips(); count >= 0 {
		width, exactWidth = math.Ceil(float64(count)/float64(vector.Lanes)), exact
	}
	mostVectors := min(maxTileVectors, int(width))
	if vector.EveryWidth {
		// The wider a low tile is, the longer are the runs in which it reads memory.
		mostVectors = min(2*maxTileVectors, int(width))
	}
	for l := range nest.All[*nest.Loop](vector.Body) {
		if l.While != nil {
			// All lanes wait for the last to stop.
			mostRows, mostVectors = 1, min(mostVectors, 2)
		} else if p.Uses(l.Bounds()...).Has(vector.Counter.Place) {
			// A masked fringe is as long as the tile is wide.
			mostVectors = min(mostVectors, 2)
			if rows == nil {
				mostVectors = min(int(width), 4)
			}
		}
	}
	if d.rowsInMemory > 0 {
		// Transposing takes the registers, and each lane is a stream for the prefetcher.
		mostVectors = min(mostVectors, max(2/max(d.sums, d.rowsInMemory, 1), 1))
		mostRows = min(mostRows, p.CPU.VectorRegs/4)
		if rows != nil && height < divisible && p.Uses(vector.Bounds()...).Has(rows.Counter.Place) {
			// A small triangle is mostly fringes, each with a copy of the transposes.
			mostRows, mostVectors = min(mostRows, 3), 1
		}
	}
	pass := func(r, c float64) float64 {
		loads := r*float64(d.rowLoads) + c*float64(d.columnLoads) + r*c*float64(d.pairLoads)
		cycles := p.tilePass(r*c*float64(d.ops), loads) + loads/8
		if height < divisible && !exactWidth {
			// So few rows read the columns where they are, in a far cache. Many rows lack registers for their addresses.
			cycles += c*float64(d.columnLoads)/2 + max(r-8, 0)
		}
		return cycles
	}
	return cheapestTile(height, width, mostRows, mostVectors, pass, func(r, c int) bool {
		// Several operands can take turns in the registers of one.
		live := r*c*max(d.sums, 1) + c*min(d.columnLoads, 2) + min(d.rowLoads, 2) + min(max(d.ops-1, d.pairLoads), 3)
		return live <= p.CPU.VectorRegs && (exactWidth || c&(c-1) == 0) && r*c*d.ops <= 400
	})
}

// cheapestTile returns the allowed tile that covers an area in the fewest cycles, given those of one pass.
func cheapestTile(height, width float64, mostRows, mostColumns int, pass func(r, c float64) float64, allowed func(r, c int) bool) (rows, columns int) {
	rows, columns = 1, 1
	least := math.Inf(1)
	for r := 1; r <= mostRows; r++ {
		for c := 1; c <= mostColumns; c++ {
			if !allowed(r, c) {
				continue
			}
			cycles := 0.0
			for _, down := range parts(height, float64(r)) {
				for _, across := range parts(width, float64(c)) {
					if down.size > 0 && across.size > 0 {
						cycles += down.count * across.count * pass(down.size, across.size)
					}
				}
			}
			if cycles < least*0.99 {
				least, rows, columns = cycles, r, c
			}
		}
	}
	return rows, columns
}

type part struct{ count, size float64 }

// parts cuts total into pieces of a size, and one for the rest.
func parts(total, size float64) [2]part {
	return [2]part{{math.Floor(total / size), size}, {1, math.Mod(total, size)}}
}
