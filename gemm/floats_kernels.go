package gemm

import (
	"github.com/quern/quern/internal/library/activation"
	"github.com/quern/quern/internal/library/operand"
)

// These kernels set m rows of c to f(a·w + bias).

//quern:kernel float32s
func float32sGo(m int, a operand.Rows[float32], w panels[float32], bias []float32, f activation.Func, c operand.Rows[float32]) {
	for panel := range w.Count {
		floatPanel(m, a, w.Data, w.Depth, panel*panelWidth, panelWidth, bias, f, c)
	}
}

//quern:kernel float64s
func float64sGo(m int, a operand.Rows[float64], w panels[float64], bias []float64, f activation.Func, c operand.Rows[float64]) {
	for panel := range w.Count {
		floatPanel(m, a, w.Data, w.Depth, panel*float64PanelWidth, float64PanelWidth, bias, f, c)
	}
}

//quern:kernel floatsEdge
func floatsEdgeGo[T Float](m int, a operand.Rows[T], w edge[T], bias []T, f activation.Func, c operand.Rows[T]) {
	floatPanel(m, a, w.Data, w.Depth, 0, w.Width, bias, f, c)
}

func floatPanel[T Float](m int, a operand.Rows[T], w []T, depth, first, width int, bias []T, f activation.Func, c operand.Rows[T]) {
	for i := range m {
		for j := range width {
			sum := bias[first+j]
			for p := range depth {
				sum += a.Data[i*a.Stride+p] * w[first*depth+p*width+j]
			}
			c.Data[i*c.Stride+first+j] = activation.AtLeast(sum, T(f.Floor()))
		}
	}
	activation.Bend[T](f, m, first, width, c)
}

//quern:kernel halves
func halvesGo[W Half](m int, a operand.Rows[float32], w panels[W], bias []float32, f activation.Func, c operand.Rows[float32]) {
	for panel := range w.Count {
		halfPanel(m, a, w.Data, w.Depth, panel*panelWidth, panelWidth, bias, f, c)
	}
}

//quern:kernel halvesEdge
func halvesEdgeGo[W Half](m int, a operand.Rows[float32], w edge[W], bias []float32, f activation.Func, c operand.Rows[float32]) {
	halfPanel(m, a, w.Data, w.Depth, 0, w.Width, bias, f, c)
}

func halfPanel[W Half](m int, a operand.Rows[float32], w []W, depth, first, width int, bias []float32, f activation.Func, c operand.Rows[float32]) {
	for i := range m {
		for j := range width {
			sum := bias[first+j]
			for p := range depth {
				sum += a.Data[i*a.Stride+p] * w[first*depth+p*width+j].Float32()
			}
			c.Data[i*c.Stride+first+j] = activation.AtLeast(sum, f.Floor())
		}
	}
	activation.Bend[float32](f, m, first, width, c)
}
