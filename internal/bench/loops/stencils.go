package loops

import "math"

// The stencils and the recursive filter of PolyBench.

// deriche smooths an m×n image with Deriche's recursive filter: forwards and
// backwards along the rows, and then along the columns.
//
//quern:kernel Deriche
func deriche(m, n int, alpha float64, in, forward, backward, out []float32) {
	e := float32(math.Exp(-alpha))
	s := float32(alpha)
	k := (1 - e) * (1 - e) / (1 + 2*s*e - e*e)
	a1, a2, a3, a4, b1, b2 := k, k*e*(s-1), k*e*(s+1), -k*e*e, 2*e, -e*e
	for i := range m {
		var x1, y1, y2 float32
		for j := range n {
			forward[i*n+j] = a1*in[i*n+j] + a2*x1 + b1*y1 + b2*y2
			x1, y1, y2 = in[i*n+j], forward[i*n+j], y1
		}
	}
	for i := range m {
		var x1, x2, y1, y2 float32
		for j := n - 1; j >= 0; j-- {
			backward[i*n+j] = a3*x1 + a4*x2 + b1*y1 + b2*y2
			x1, x2, y1, y2 = in[i*n+j], x1, backward[i*n+j], y1
		}
	}
	for i := range m {
		for j := range n {
			out[i*n+j] = forward[i*n+j] + backward[i*n+j]
		}
	}
	for j := range n {
		var x1, y1, y2 float32
		for i := range m {
			forward[i*n+j] = a1*out[i*n+j] + a2*x1 + b1*y1 + b2*y2
			x1, y1, y2 = out[i*n+j], forward[i*n+j], y1
		}
	}
	for j := range n {
		var x1, x2, y1, y2 float32
		for i := m - 1; i >= 0; i-- {
			backward[i*n+j] = a3*x1 + a4*x2 + b1*y1 + b2*y2
			x1, x2, y1, y2 = out[i*n+j], x1, backward[i*n+j], y1
		}
	}
	for i := range m {
		for j := range n {
			out[i*n+j] = forward[i*n+j] + backward[i*n+j]
		}
	}
}

// adi diffuses heat in u by the alternating direction implicit method. Each
// step solves a tridiagonal system per column into v, then one per row into u.
//
//quern:kernel ADI
func adi(steps, n int, rx, ry float64, u, v, p, q []float64) {
	a, b, d, e := -rx/2, 1+rx, -ry/2, 1+ry
	for range steps {
		for i := 1; i < n-1; i++ {
			v[i], p[i*n], q[i*n] = 1, 0, 1
			for j := 1; j < n-1; j++ {
				pivot := a*p[i*n+j-1] + b
				p[i*n+j] = -a / pivot
				q[i*n+j] = (-d*u[j*n+i-1] + (1+2*d)*u[j*n+i] - d*u[j*n+i+1] - a*q[i*n+j-1]) / pivot
			}
			v[(n-1)*n+i] = 1
			for j := n - 2; j >= 1; j-- {
				v[j*n+i] = p[i*n+j]*v[(j+1)*n+i] + q[i*n+j]
			}
		}
		for i := 1; i < n-1; i++ {
			u[i*n], p[i*n], q[i*n] = 1, 0, 1
			for j := 1; j < n-1; j++ {
				pivot := d*p[i*n+j-1] + e
				p[i*n+j] = -d / pivot
				q[i*n+j] = (-a*v[(i-1)*n+j] + (1+2*a)*v[i*n+j] - a*v[(i+1)*n+j] - d*q[i*n+j-1]) / pivot
			}
			u[i*n+n-1] = 1
			for j := n - 2; j >= 1; j-- {
				u[i*n+j] = p[i*n+j]*u[i*n+j+1] + q[i*n+j]
			}
		}
	}
}

// fdtd advances the electric field (ex, ey) and the magnetic field hz on an m×n
// grid, one step for each value of the source.
//
//quern:kernel FDTD
func fdtd(m, n int, source, ex, ey, hz []float64) {
	for _, s := range source {
		for j := range n {
			ey[j] = s
		}
		for i := 1; i < m; i++ {
			for j := range n {
				ey[i*n+j] -= 0.5 * (hz[i*n+j] - hz[(i-1)*n+j])
			}
		}
		for i := range m {
			for j := 1; j < n; j++ {
				ex[i*n+j] -= 0.5 * (hz[i*n+j] - hz[i*n+j-1])
			}
		}
		for i := range m - 1 {
			for j := range n - 1 {
				hz[i*n+j] -= 0.7 * (ex[i*n+j+1] - ex[i*n+j] + ey[(i+1)*n+j] - ey[i*n+j])
			}
		}
	}
}

// heat3D diffuses heat in an n×n×n grid, from a to b and back in each step.
//
//quern:kernel Heat3D
func heat3D(steps, n int, a, b []float64) {
	for range steps {
		diffuse(n, a, b)
		diffuse(n, b, a)
	}
}

func diffuse(n int, from, to []float64) {
	for i := 1; i < n-1; i++ {
		for j := 1; j < n-1; j++ {
			for k := 1; k < n-1; k++ {
				at := (i*n+j)*n + k
				to[at] = 0.125*(from[at+n*n]-2*from[at]+from[at-n*n]) +
					0.125*(from[at+n]-2*from[at]+from[at-n]) +
					0.125*(from[at+1]-2*from[at]+from[at-1]) + from[at]
			}
		}
	}
}

// jacobi1D averages each point with its neighbours, from a to b and back in each step.
//
//quern:kernel Jacobi1D
func jacobi1D(steps, n int, a, b []float64) {
	for range steps {
		for i := 1; i < n-1; i++ {
			b[i] = 0.33333 * (a[i-1] + a[i] + a[i+1])
		}
		for i := 1; i < n-1; i++ {
			a[i] = 0.33333 * (b[i-1] + b[i] + b[i+1])
		}
	}
}

// jacobi2D is jacobi1D on an n×n grid, with four neighbours.
//
//quern:kernel Jacobi2D
func jacobi2D(steps, n int, a, b []float64) {
	for range steps {
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				b[i*n+j] = 0.2 * (a[i*n+j] + a[i*n+j-1] + a[i*n+j+1] + a[(i+1)*n+j] + a[(i-1)*n+j])
			}
		}
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				a[i*n+j] = 0.2 * (b[i*n+j] + b[i*n+j-1] + b[i*n+j+1] + b[(i+1)*n+j] + b[(i-1)*n+j])
			}
		}
	}
}

// seidel2D averages each point with its eight neighbours, in place.
//
//quern:kernel Seidel2D
func seidel2D(steps, n int, a []float64) {
	for range steps {
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				a[i*n+j] = (a[(i-1)*n+j-1] + a[(i-1)*n+j] + a[(i-1)*n+j+1] +
					a[i*n+j-1] + a[i*n+j] + a[i*n+j+1] +
					a[(i+1)*n+j-1] + a[(i+1)*n+j] + a[(i+1)*n+j+1]) / 9
			}
		}
	}
}
