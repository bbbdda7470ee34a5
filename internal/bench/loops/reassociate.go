package loops

import "math"

// Loops whose sums may be regrouped.

// dot returns the inner product of x and y.
//
//quern:kernel Dot reassociate
func dot(x, y []float32) float32 {
	var s float32
	for i, v := range x {
		s += v * y[i]
	}
	return s
}

// squaredDistance returns the square of the Euclidean distance from x to y.
//
//quern:kernel SquaredDistance reassociate
func squaredDistance(x, y []float32) float32 {
	var s float32
	for i, v := range x {
		d := v - y[i]
		s += d * d
	}
	return s
}

// variance returns the sample variance of x, in two passes.
//
//quern:kernel Variance reassociate
func variance(x []float64) float64 {
	var mean, squares float64
	for _, v := range x {
		mean += v
	}
	mean /= float64(len(x))
	for _, v := range x {
		squares += (v - mean) * (v - mean)
	}
	return squares / float64(len(x)-1)
}

// entropy returns the entropy of the probabilities p, in nats.
//
//quern:kernel Entropy reassociate
func entropy(p []float64) float64 {
	var s float64
	for _, v := range p {
		s -= v * math.Log(v)
	}
	return s
}

// regroupedMatVec is matVec with its sums free to be regrouped.
//
//quern:kernel RegroupedMatVec reassociate
func regroupedMatVec(m, n int, a, x, y []float32) { matVec(m, n, a, x, y) }

// regroupedLayerNorm is layerNorm with its sums free to be regrouped.
//
//quern:kernel RegroupedLayerNorm reassociate
func regroupedLayerNorm(m, n int, x, gain, bias, y []float32) { layerNorm(m, n, x, gain, bias, y) }

// regroupedSoftmax is softmax with its sums free to be regrouped.
//
//quern:kernel RegroupedSoftmax reassociate
func regroupedSoftmax(m, n int, x, y []float32) { softmax(m, n, x, y) }

// regroupedDistances is distances with its sums free to be regrouped.
//
//quern:kernel RegroupedDistances reassociate
func regroupedDistances(m, n, k int, x, y, out []float32) { distances(m, n, k, x, y, out) }
