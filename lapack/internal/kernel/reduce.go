package kernel

// These kernels reduce a small matrix by reflectors from both sides. A reflector is stored
// in the row with its number, in the columns that it acts on. The rows must be followed by zeros to
// the end of a vector.

// smallTridiagonal reduces the symmetric matrix a, of which both triangles are given, to
// the diagonal d and the off-diagonal e. The reflectors stay in a. w is scratch.
//
//quern:kernel SmallTridiagonal reassociate serial
func smallTridiagonal(a Matrix, d, e, tau, w []float64) {
	n := a.Rows
	for k := range n - 1 {
		v := a.Row(k)[k+1:]
		t := makeReflector(v)
		d[k], e[k], tau[k] = a.At(k, k), v[0], t
		if t == 0 {
			continue
		}
		v[0] = 1
		rest := Matrix{a.Data[(k+1)*(a.Stride+1):], len(v), len(v), a.Stride}
		for j := range v {
			var sum float64
			for i := range v {
				sum += v[i] * rest.At(i, j)
			}
			w[j] = t * sum
		}
		along := t / 2 * dot(v, w)
		for j := range v {
			w[j] -= along * v[j]
		}
		for i := range v {
			for j := range v {
				// Rounded products keep the two triangles equal.
				rest.Set(i, j, rest.At(i, j)-(float64(v[i]*w[j])+float64(w[i]*v[j])))
			}
		}
	}
	d[n-1] = a.At(n-1, n-1)
}

// smallBidiagonal reduces a, which is not wide, to the diagonal d and the superdiagonal e.
// The reflectors from the left go to left, and those from the right stay in a.
//
//quern:kernel SmallBidiagonal reassociate serial
func smallBidiagonal(a, left Matrix, d, e, leftTau, rightTau []float64) {
	for k := range a.Cols {
		u := left.Row(k)[k:]
		leftTau[k] = columnReflector(u, a, k, k)
		d[k] = u[0]
		reflectColumnsBy(u, leftTau[k], Matrix{a.Data, a.Rows, roundUp(a.Cols), a.Stride}, k, roundDown(k+1))
		if k+1 < a.Cols {
			v := a.Row(k)[k+1:]
			rightTau[k] = makeReflector(v)
			e[k] = v[0]
			reflectRowsBy(v, rightTau[k], a, k+1, k+1)
		}
	}
}

// smallHessenberg clears the square matrix a below its subdiagonal.
//
//quern:kernel SmallHessenberg reassociate serial
func smallHessenberg(a, reflectors Matrix, tau []float64) {
	for k := range a.Rows - 1 {
		v := reflectors.Row(k)[k+1:]
		tau[k] = columnReflector(v, a, k+1, k)
		reflectRowsBy(v, tau[k], a, 0, k+1)
		reflectColumnsBy(v, tau[k], Matrix{a.Data, a.Rows, roundUp(a.Cols), a.Stride}, k+1, roundDown(k+1))
		a.Set(k+1, k, v[0])
		for i := k + 2; i < a.Rows; i++ {
			a.Set(i, k, 0)
		}
	}
}

// columnReflector is makeReflector on a copy in v of column j, from row top on.
func columnReflector(v []float64, a Matrix, top, j int) (tau float64) {
	for i := range v {
		v[i] = a.At(top+i, j)
	}
	return makeReflector(v)
}
