package kernel

// These kernels reduce a small matrix by reflectors from both sides. A reflector is stored
// in the row with its number, in the columns that it acts on. The rows must be followed by zeros to
// the end of a vector.

// smallTridiagonal reduces the symmetric matrix a, of which both triangles are given, to
// the diagonal d and the off-diagonal e. The reflectors stay in a. w is a row of scratch.
// The order is at least 2.
//
//quern:kernel SmallTridiagonal reassociate serial
func smallTridiagonal(a Matrix, d, e, tau, w []float64) {
	n, width := a.Rows, roundUp(a.Cols)
	for left := 0; left < n-2; left += lanes {
		for k := left; k < min(left+lanes, n-2); k++ {
			v := a.Data[k*a.Stride:][:width]
			d[k] = v[k]
			t, image := wholeReflector(v[left:], k+1-left)
			tau[k], e[k] = t, image
			for j := left; j < width; j++ {
				var sum float64
				for i := k + 1; i < n; i++ {
					sum += v[i] * a.At(i, j)
				}
				w[j] = t * sum
			}
			along := t / 2 * dot(v[left:], w[left:])
			for j := left; j < width; j++ {
				w[j] -= along * v[j]
			}
			for i := k + 1; i < n; i++ {
				vi, wi := v[i], w[i]
				for j := left; j < width; j++ {
					// Rounded products keep the two triangles equal.
					a.Set(i, j, a.At(i, j)-(float64(vi*w[j])+float64(wi*v[j])))
				}
			}
		}
	}
	d[n-2], e[n-2], tau[n-2], d[n-1] = a.At(n-2, n-2), a.At(n-2, n-1), 0, a.At(n-1, n-1)
}

// smallBidiagonal reduces a, which is not wide, to the diagonal d and the superdiagonal e.
// The vectors from the left go to reflectors, and those from the right stay in a.
//
//quern:kernel SmallBidiagonal reassociate serial
func smallBidiagonal(a, reflectors Matrix, d, e, leftTau, rightTau []float64) {
	n := a.Cols
	for left := 0; left < n; left += lanes {
		for k := left; k < min(left+lanes, n); k++ {
			u := reflectors.Row(k)[k:]
			r := clearColumn(a, k, left, k, u)
			leftTau[k], d[k] = r.tau, r.image
			scale(r.scale, u[1:])
			if k+2 < n {
				v := a.Data[k*a.Stride:][left:roundUp(n)]
				tau, image := wholeReflector(v, k+1-left)
				rightTau[k], e[k] = tau, image
				reflectWholeRows(v, tau, a, k+1, left)
			}
		}
	}
	if n > 1 {
		rightTau[n-2], e[n-2] = 0, a.At(n-2, n-1)
	}
}

// smallHessenberg clears the square matrix a below its subdiagonal. The rows of reflectors have
// room to the end of a vector.
//
//quern:kernel SmallHessenberg reassociate serial
func smallHessenberg(a, reflectors Matrix, tau []float64) {
	n := a.Rows
	for left := 0; left < n-2; left += lanes {
		for k := left; k < min(left+lanes, n-2); k++ {
			row := reflectors.Data[k*reflectors.Stride:]
			r, v := clearColumn(a, k+1, left, k, row[k+1:n]), row[left:roundUp(n)]
			r.spellOut(v, k+1-left, n-left)
			reflectWholeRows(v, r.tau, a, 0, left)
			tau[k], row[k] = r.tau, r.image
		}
	}
	// The zeros come last, as vectors would wait for their stores.
	for k := range n - 2 {
		a.Set(k+1, k, reflectors.At(k, k))
		for i := k + 2; i < n; i++ {
			a.Set(i, k, 0)
		}
	}
	if n > 1 {
		tau[n-2] = 0
		reflectors.Set(n-2, n-1, 1)
	}
}
