package activation

import "math"

// gelu returns x·Φ(x) as max(x, 0) − |x|·Φ(−|x|). Written with 1 + erf, it would lose
// all its digits below −5.
func gelu[T Float](x T) T {
	a := -AtLeast(-T(math.Abs(float64(x))), -40) // where the tail has long been zero; Inf would give NaN
	r := 1 / (a + 4)
	return AtLeast(x, 0) - a*r*scaledTail((a-4)*r)*T(math.Exp(float64(a*a*-0.5)))
}

// scaledTail returns (a + 4)·Φ(−a)·exp(a²/2), for u = (a − 4)/(a + 4). Its polynomials
// interpolate that at Chebyshev points, from a = 0 to where Φ(−a) underflows.
func scaledTail[T Float](u T) T {
	if isFloat32 := T(1+0x1p-30) == 1; isFloat32 {
		high := -0.00752540242 + u*(-0.00352097282+u*(0.00156688169+u*(0.000188996519+u*-0.000125558386)))
		return 0.755285139 + u*(-0.607896594+u*(0.387136683+u*(-0.186523307+u*(0.0604061855+u*high))))
	}
	p := -1.4971689387342324e-07 + u*(-6.1631677644672394e-08+u*(1.3322113810338024e-08+u*7.7540561016910376e-09))
	p = -5.9139888154383339e-06 + u*(-6.1098276302453431e-07+u*(1.0133616922931425e-06+u*(2.4503764230043242e-07+u*p)))
	p = -0.00023109422773409552 + u*(-1.905787306824859e-06+u*(3.5141983575370132e-05+u*(7.082189953987049e-07+u*p)))
	p = -0.0075401889578512555 + u*(-0.0034796923175219297+u*(0.0016308183494814514+u*(0.0001333438561459581+u*p)))
	p = -0.60789664197188864 + u*(0.38713740074227876+u*(-0.18652185795998427+u*(0.060396574888095363+u*p)))
	return 0.75528513041575129 + u*p
}
