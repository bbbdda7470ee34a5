package layer

import "github.com/quern/quern/half"

// These kernels set m rows of c to f(a·w + bias).

//quern:kernel Float32s
func float32s(m int, a Rows[float32], w Panels[float32], bias []float32, f Activation, c Rows[float32]) {
	for panel := range w.Count {
		floatPanel(m, a, w.Data, w.Depth, panel*PanelWidth, PanelWidth, bias, f, c)
	}
}

//quern:kernel Float64s
func float64s(m int, a Rows[float64], w Panels[float64], bias []float64, f Activation, c Rows[float64]) {
	for panel := range w.Count {
		floatPanel(m, a, w.Data, w.Depth, panel*Float64PanelWidth, Float64PanelWidth, bias, f, c)
	}
}

//quern:kernel FloatsEdge
func floatsEdge[T Float](m int, a Rows[T], w Edge[T], bias []T, f Activation, c Rows[T]) {
	floatPanel(m, a, w.Data, w.Depth, 0, w.Width, bias, f, c)
}

func floatPanel[T Float](m int, a Rows[T], w []T, depth, first, width int, bias []T, f Activation, c Rows[T]) {
	for i := range m {
		for j := range width {
			sum := bias[first+j]
			for p := range depth {
				sum += a.Data[i*a.Stride+p] * w[first*depth+p*width+j]
			}
			c.Data[i*c.Stride+first+j] = atLeast(sum, T(f.Floor()))
		}
	}
	bend[T](f, m, first, width, c)
}

// Half lists the types of two-byte weights.
type Half interface {
	half.Float16 | half.BFloat16
	Float32() float32
}

//quern:kernel Halves
func halves[W Half](m int, a Rows[float32], w Panels[W], bias []float32, f Activation, c Rows[float32]) {
	for panel := range w.Count {
		halfPanel(m, a, w.Data, w.Depth, panel*PanelWidth, PanelWidth, bias, f, c)
	}
}

//quern:kernel HalvesEdge
func halvesEdge[W Half](m int, a Rows[float32], w Edge[W], bias []float32, f Activation, c Rows[float32]) {
	halfPanel(m, a, w.Data, w.Depth, 0, w.Width, bias, f, c)
}

func halfPanel[W Half](m int, a Rows[float32], w []W, depth, first, width int, bias []float32, f Activation, c Rows[float32]) {
	for i := range m {
		for j := range width {
			sum := bias[first+j]
			for p := range depth {
				sum += a.Data[i*a.Stride+p] * w[first*depth+p*width+j].Float32()
			}
			c.Data[i*c.Stride+first+j] = atLeast(sum, f.Floor())
		}
	}
	bend[float32](f, m, first, width, c)
}
