package chart

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// logTicks labels the powers of ten, or every tick of an axis that spans less than one.
func logTicks(low, high float64) []plot.Tick {
	ticks := plot.LogTicks{}.Ticks(low, high)
	for i, t := range ticks {
		if t.Label != "" || high < 10*low {
			ticks[i].Label = shortNumber(t.Value)
		}
	}
	return ticks
}

// linearTicks labels four to ten round numbers from zero up.
func linearTicks(_, high float64) (ticks []plot.Tick) {
	step := math.Pow(10, math.Floor(math.Log10(high)))
	if high < 2*step {
		step /= 5
	} else if high < 4*step {
		step /= 2
	}
	for i := 0.0; i*step <= high; i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: shortNumber(i * step)})
	}
	return ticks
}

// shortNumber writes 20000 as 20k.
func shortNumber(x float64) string {
	prefixes := []string{"", "k", "M", "G", "T"}
	for ; x >= 999.5 && len(prefixes) > 1; x /= 1000 {
		prefixes = prefixes[1:]
	}
	return strconv.FormatFloat(x, 'g', 3, 64) + prefixes[0]
}
