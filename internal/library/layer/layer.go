// Package layer holds the loops behind packages gemm and sparse. They are together
// because a kernel can call helpers of its own package only. They check no arguments.
package layer

//go:generate go run ../../../tool/quern gen

// Float lists the types in which float products are summed.
type Float interface{ float32 | float64 }

// Byte lists the types of quantized values.
type Byte interface{ uint8 | int8 }

// Rows is a row-major matrix whose sizes are known from elsewhere.
type Rows[T any] struct {
	Data   []T
	Stride int
}

// From returns the columns from the first one on.
func (r Rows[T]) From(first int) Rows[T] { return Rows[T]{r.Data[first:], r.Stride} }

// Panels is weights in Count panels of a constant width. A panel is a row-major matrix
// of Depth rows without gaps, so a tile of results reads it in the order of its addresses.
type Panels[W any] struct {
	Count, Depth int
	Data         []W
}

// An Edge is one narrower panel, for the columns that are left.
type Edge[W any] struct {
	Width, Depth int
	Data         []W
}

// The widths of full panels: four vectors of sums at the widest.
const (
	PanelWidth        = 64
	Float64PanelWidth = 32
)
