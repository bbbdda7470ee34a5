package projects

// A transform holds the tables of a radix-2 FFT of one length.
type transform struct {
	order []int32      // the indices with their bits reversed
	roots []complex128 // the first half of the roots of unity
}

//quern:kernel Forward serial
func (t *transform) forward(dst, src []complex128) {
	for i, from := range t.order {
		dst[i] = src[from]
	}
	n := len(t.order)
	for half := 1; half < n; half *= 2 {
		stride := n / (2 * half)
		for start := 0; start < n; start += 2 * half {
			for j := range half {
				even, odd := dst[start+j], dst[start+j+half]*t.roots[j*stride]
				dst[start+j], dst[start+j+half] = even+odd, even-odd
			}
		}
	}
}

// mix multiplies two spectra.
//
//quern:kernel Mix serial
func mix(dst, a, b []complex128) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// A biquad filters both channels of a stereo signal, and keeps its state between calls.
type biquad struct {
	b0, b1, b2, a1, a2 float64
	left, right        [2]float64
}

//quern:kernel Filter serial
func (f *biquad) filter(dst, src [][2]float64) {
	l1, l2, r1, r2 := f.left[0], f.left[1], f.right[0], f.right[1]
	for i, in := range src {
		l, r := f.b0*in[0]+l1, f.b0*in[1]+r1
		l1, r1 = f.b1*in[0]-f.a1*l+l2, f.b1*in[1]-f.a1*r+r2
		l2, r2 = f.b2*in[0]-f.a2*l, f.b2*in[1]-f.a2*r
		dst[i] = [2]float64{l, r}
	}
	f.left, f.right = [2]float64{l1, l2}, [2]float64{r1, r2}
}
