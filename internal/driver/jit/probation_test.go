package jit

import (
	"testing"
	"time"
)

func TestProbation(t *testing.T) {
	const µs = time.Microsecond
	for name, c := range map[string]struct {
		own, general []time.Duration
		stays        bool
	}{
		"faster":            {[]time.Duration{5 * µs, 5 * µs, 5 * µs}, []time.Duration{9 * µs, 9 * µs, 9 * µs}, true},
		"slower":            {[]time.Duration{9 * µs, 9 * µs, 9 * µs}, []time.Duration{5 * µs, 70 * µs, 5 * µs}, false},
		"cold at first":     {[]time.Duration{90 * µs, 20 * µs, 5 * µs}, []time.Duration{5 * µs, 5 * µs, 5 * µs}, true},
		"too short to time": {[]time.Duration{9 * µs, 100}, nil, true},
		"far faster":        {[]time.Duration{4 * µs}, nil, true},
	} {
		p := probation{sizes: 1, general: 9 * µs}
		calls := append(c.own, c.general...)
		for i, took := range calls {
			if p.isGeneralsTurn(1) != (i >= len(c.own)) {
				t.Errorf("%s: call %d goes to the wrong code", name, i)
			}
			if over, stays := p.record(1, took); over != (i == len(calls)-1) || over && stays != c.stays {
				t.Errorf("%s: after call %d, over is %v and stays is %v", name, i, over, stays)
			}
		}
	}
}

func TestProbationEndsIfSizesNeverRecur(t *testing.T) {
	p := probation{sizes: 1000, general: time.Microsecond}
	for sizes := range uint64(maxStrays + 1) {
		if over, stays := p.record(sizes, time.Millisecond); over != (sizes == maxStrays) || !stays {
			t.Fatalf("after call %d, over is %v and stays is %v", sizes, over, stays)
		}
	}
}
