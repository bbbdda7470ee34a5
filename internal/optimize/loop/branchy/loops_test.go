package branchy

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Each kernel tests elements of x against limit. It rounds as Go does, so results are compared exactly.

//quern:kernel Soften nofuse
func soften(y, x []float64, limit float64) float64 {
	for i, v := range x {
		if v > limit {
			v = limit + math.Sqrt(v-limit)/(1+v)/(2+v)
		}
		y[i] = v
	}
	return 0
}

//quern:kernel Nested nofuse
func nested(y, x []float64, limit float64) float64 {
	for i, v := range x {
		if v > limit {
			if r := math.Sqrt(v) / (1 + v); r > 0.49 {
				y[i] = math.Sqrt(r) / y[i]
			} else {
				y[i] -= r
			}
		}
	}
	return 0
}

//quern:kernel Cap nofuse
func capAt(y, x []float64, limit float64) float64 {
	for i := range x {
		if x[i] > limit {
			y[i] = limit
		}
	}
	return 0
}

//quern:kernel Neighbourhood nofuse
func neighbourhood(y, x []float64, limit float64) float64 {
	for i := range len(x) - 20 {
		s := -1.0
		if x[i] > limit {
			for _, v := range x[i : i+20] {
				s += v
			}
		}
		y[i] = s
	}
	return 0
}

//quern:kernel Peak nofuse
func peak(y, x []float64, limit float64) float64 {
	best := int(limit * 3)
	for i := range x {
		if math.Abs(x[i]-limit) > math.Abs(x[best]-limit) {
			best = i
		}
	}
	return float64(best)
}

//quern:kernel RowPeaks nofuse
func rowPeaks(y, x []float64, limit float64) float64 {
	n := 3 + int(40*limit)
	for r := range len(x) / n {
		best := 0
		for j := 1; j < n; j++ {
			if x[r*n+best] <= x[r*n+j] {
				best = j
			}
		}
		y[r] = float64(best)
	}
	return 0
}

//quern:kernel Last nofuse
func last(y, x []float64, limit float64) float64 {
	at, value := -1, -1.0
	for i, v := range x {
		if v > limit {
			at, value = i, y[i]
		}
	}
	return float64(at) + value
}

//quern:kernel Outliers nofuse
func outliers(y, x []float64, limit float64) (sum float64) {
	sum = math.Copysign(0, -1)
	for i, v := range x {
		if v > limit {
			sum += y[i]
		}
	}
	return sum
}

//quern:kernel Best nofuse
func best(y, x []float64, limit float64) float64 {
	top := y[:min(5, len(y))]
	clear(top)
	for _, v := range x {
		if v <= top[0] || v <= limit {
			continue
		}
		i := 0
		for ; i+1 < len(top) && top[i+1] < v; i++ {
			top[i] = top[i+1]
		}
		top[i] = v
	}
	return 0
}

//quern:kernel Records nofuse
func records(y, x []float64, limit float64) float64 {
	at := -1
	for i := 0; i+1 < len(x); i += 2 {
		if x[i] > limit {
			limit, at = x[i], i
		}
		if x[i+1] > limit {
			limit, at = x[i+1], i+1
		}
		y[i] = limit
	}
	return float64(at)
}

//quern:kernel Ring nofuse
func ring(y, x []float64, limit float64) float64 {
	j, k := len(x)-1, len(x)-2
	for i := range x {
		y[i] = x[i] - x[j]*x[k]
		j, k = i, j
	}
	return 0
}

//quern:kernel Either nofuse
func either(y, x []float64, limit float64) float64 {
	j := -1
	for i := range x {
		if x[i] > limit {
			j++
			y[j] = x[i]
		} else {
			j++
			y[j] += limit
		}
	}
	return float64(j)
}

//quern:kernel Ahead nofuse
func ahead(y, x []float64, limit float64) float64 {
	for i := range len(x) - 1 {
		y[i] = x[i] * limit
		x[i] = y[i] + y[i+1]
	}
	return 0
}

//quern:kernel Behind nofuse
func behind(y, x []float64, limit float64) float64 {
	for i := 2; i < len(x)-1; i++ {
		y[i] = x[i-1] - x[i-2]*limit
		x[i] = x[i+1] * limit
	}
	return 0
}

//quern:kernel Stepped nofuse
func stepped(y, x []float64, limit float64) float64 {
	step := max(int(3*limit), 1)
	for i := range len(x) / step {
		y[i*step] += x[i*step] * limit
	}
	return 0
}

//quern:kernel Sorted nofuse
func sorted(y, x []float64, limit float64) float64 {
	for r := range len(x) / 7 {
		for i := 1; i < 7+int(limit)/9; i++ {
			for j := i; j > 0 && x[7*r+j] < x[7*r+j-1]; j-- {
				x[7*r+j], x[7*r+j-1] = x[7*r+j-1], x[7*r+j]
			}
		}
	}
	return 0
}

//quern:kernel Appended nofuse
func appended(y, x []float64, limit float64) float64 {
	list := y[: 0 : len(y)/2] // so that it grows on the way
	for _, v := range x {
		list = append(list, v*limit, v)
	}
	return float64(len(list) + copy(x, list[len(list)/2:]))
}

//quern:kernel Encoded nofuse
func encoded(y, x []float64, limit float64) float64 {
	var text []byte
	for _, v := range x {
		text = binary.BigEndian.AppendUint32(text, uint32(math.Float64bits(v)>>30))
	}
	for i := range min(len(y), len(text)) {
		y[i] = float64(text[i])
	}
	return float64(len(text))
}

//quern:kernel Validated nofuse
func validated(y, x []float64, limit float64) float64 {
	for i := range len(x) - 1 {
		if y[i] += x[i+1]; x[i] > limit {
			return float64(i) + y[i]
		}
	}
	return -1
}

//quern:kernel Until nofuse
func until(y, x []float64, limit float64) float64 {
	total := 0.0
	for i := range len(x) - 1 {
		y[i] += x[i+1]
		if total += x[i]; total > 100*limit {
			return float64(i) + y[i]
		}
	}
	return -1
}

//quern:kernel Wide nofuse
func wide(y, x []float64, limit float64) float64 {
	var hi, lo uint64
	for i, v := range x {
		sum, carry := bits.Add64(lo*0x9e3779b97f4a7c15, math.Float64bits(y[i])<<9, 0)
		_, borrow := bits.Sub64(sum, hi, 0)
		if lo, hi = sum, hi*hi+hi>>7+5+carry; v > limit {
			hi += borrow
		}
	}
	return float64(hi>>12 ^ lo>>12)
}

//quern:kernel Least
func least(_, x []float64, _ float64) float64 {
	low, at := math.NaN(), 0
	for i, v := range x {
		if math.IsNaN(v) {
			continue
		}
		if v < low || math.IsNaN(low) {
			low, at = v, i
		}
	}
	return float64(at)
}

//quern:kernel Deadband
func deadband(y, x []float64, limit float64) (held float64) {
	for i, v := range x {
		if math.Abs(v-held) > limit {
			held = v
		}
		y[i] = held
	}
	return held
}

//quern:kernel Bursts
func bursts(_, x []float64, limit float64) float64 {
	count, inside := 0, false
	for _, v := range x {
		if v < limit {
			inside = false
		} else if !inside {
			inside = true
			count++
		}
	}
	return float64(count)
}

//quern:kernel Shifted
func shifted(y, _ []float64, limit float64) float64 {
	n, k := len(y)/2, int(limit*20)
	for i := range n {
		y[i+4] = y[i+k] + 1
	}
	return 0
}

//quern:kernel Unrolled
func unrolled(y, _ []float64, _ float64) float64 {
	for i := 0; i < len(y)-3; i += 3 {
		y[i] *= y[i+1]
		y[i+1] *= y[i+2]
		y[i+2] *= y[i+3]
	}
	return 0
}

//quern:kernel Digits
func digits(y, x []float64, limit float64) float64 {
	base := int(limit*10) - 1
	for i, v := range x {
		n := int(v*2000) - 1000
		y[i] = float64(n/base*31 + n%base*33 + n/2)
	}
	return 0
}

type delayLine struct {
	ring []float64
	at   int
}

func (d *delayLine) next(x float64) float64 {
	y := d.ring[d.at]
	d.ring[d.at] = x + y/2
	if d.at++; d.at >= len(d.ring) {
		d.at = 0
	}
	return y
}

//quern:kernel Comb nofuse
func (d *delayLine) comb(x []float64) {
	for i, v := range x {
		x[i] = d.next(v)
	}
}

// The other line may be the same one, so neither position can be kept in a register.
//
//quern:kernel Cascade nofuse
func (d *delayLine) cascade(other *delayLine, x []float64) {
	for i, v := range x {
		x[i] = other.next(d.next(v))
	}
}

// withLine makes a kernel of a filter, whose ring is a part of y.
func withLine(filter func(*delayLine, []float64)) kernel {
	return func(y, x []float64, limit float64) float64 {
		d := &delayLine{ring: y[:len(y)/3], at: int(limit * 20)}
		defer func() { copy(y[len(y)/2:], []float64{float64(d.at)}) }()
		filter(d, x)
		return 0
	}
}
