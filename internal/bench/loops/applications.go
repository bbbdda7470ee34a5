package loops

import "math"

// Loops from neural networks, physics and imaging.

// softmax turns each of the m rows of x into probabilities in y.
//
//quern:kernel Softmax
func softmax(m, n int, x, y []float32) {
	for i := range m {
		softmaxRow(x[i*n:(i+1)*n], y[i*n:(i+1)*n])
	}
}

func softmaxRow(x, y []float32) {
	top := x[0]
	for _, v := range x {
		top = max(top, v)
	}
	var sum float32
	for j, v := range x {
		y[j] = float32(math.Exp(float64(v - top)))
		sum += y[j]
	}
	for j := range y {
		y[j] /= sum
	}
}

// layerNorm standardizes each of the m rows of x, then scales and shifts it.
//
//quern:kernel LayerNorm
func layerNorm(m, n int, x, gain, bias, y []float32) {
	for i := range m {
		row := x[i*n : (i+1)*n]
		var mean, variance float32
		for _, v := range row {
			mean += v
		}
		mean /= float32(n)
		for _, v := range row {
			variance += (v - mean) * (v - mean)
		}
		scale := 1 / sqrt(variance/float32(n)+1e-5)
		for j, v := range row {
			y[i*n+j] = (v-mean)*scale*gain[j] + bias[j]
		}
	}
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// attention computes out = softmax(q·kᵀ/√d)·v for m queries and n keys of d
// elements. It leaves the m×n weights in w.
//
//quern:kernel Attention
func attention(m, n, d int, q, k, v, w, out []float32) {
	scale := 1 / sqrt(float32(d))
	for i := range m {
		for j := range n {
			var s float32
			for p := range d {
				s += q[i*d+p] * k[j*d+p]
			}
			w[i*n+j] = s * scale
		}
		row := w[i*n : (i+1)*n]
		softmaxRow(row, row)
		for p := range d {
			var s float32
			for j := range n {
				s += w[i*n+j] * v[j*d+p]
			}
			out[i*d+p] = s
		}
	}
}

// convLayer convolves planes of side n+k-1 with k×k filters into planes of side
// n, adds a bias and applies ReLU.
//
//quern:kernel ConvLayer
func convLayer(inputs, outputs, n, k int, in, filters, bias, out []float32) {
	side := n + k - 1
	for o := range outputs {
		for y := range n {
			for x := range n {
				s := bias[o]
				for c := range inputs {
					for dy := range k {
						for dx := range k {
							s += in[(c*side+y+dy)*side+x+dx] * filters[((o*inputs+c)*k+dy)*k+dx]
						}
					}
				}
				out[(o*n+y)*n+x] = max(s, 0)
			}
		}
	}
}

// nbody advances bodies under softened gravity by one step of dt.
//
//quern:kernel NBody
func nbody(dt float32, mass, x, y, z, vx, vy, vz []float32) {
	for i := range mass {
		var ax, ay, az float32
		for j, m := range mass {
			dx, dy, dz := x[j]-x[i], y[j]-y[i], z[j]-z[i]
			r2 := dx*dx + dy*dy + dz*dz + 0.01
			pull := m / (r2 * sqrt(r2))
			ax += dx * pull
			ay += dy * pull
			az += dz * pull
		}
		vx[i] += dt * ax
		vy[i] += dt * ay
		vz[i] += dt * az
	}
	for i := range mass {
		x[i] += dt * vx[i]
		y[i] += dt * vy[i]
		z[i] += dt * vz[i]
	}
}

// imageFilter applies k×k weights, in 256ths, to an 8-bit image with a margin,
// giving h×w pixels.
//
//quern:kernel ImageFilter
func imageFilter(h, w, k int, src []uint8, weights []int32, dst []uint8) {
	stride := w + k - 1
	for y := range h {
		for x := range w {
			var s int32
			for dy := range k {
				for dx := range k {
					s += int32(src[(y+dy)*stride+x+dx]) * weights[dy*k+dx]
				}
			}
			dst[y*w+x] = uint8(min(max((s+128)>>8, 0), 255))
		}
	}
}

// matVec computes y = a·x.
//
//quern:kernel MatVec
func matVec(m, n int, a, x, y []float32) {
	for i := range m {
		var s float32
		for j := range n {
			s += a[i*n+j] * x[j]
		}
		y[i] = s
	}
}
