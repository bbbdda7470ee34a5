package convolutions

import (
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/bench"
)

func TestTwinsAgreeWithGoAndPassTheirGuards(t *testing.T) {
	// They leave part of a tile and of a panel, and the last has a stride wider than its filter.
	small := []layer{{2, 9, 5, 70, 3, 1, 1}, {1, 11, 67, 9, 5, 2, 2}, {3, 2, 3, 17, 3, 1, 1}, {1, 10, 18, 20, 2, 3, 1}}
	for _, p := range passes {
		for _, l := range small {
			data := l.tensors(bench.NewGenerator(1))
			problem := p.problem(&l, data)
			problem.Operands[p.result].Restore()
			p.twin(&l, data[input], data[weights], data[output])
			if err := problem.Check(); err != nil {
				t.Errorf("%s of %+v: %v", p.name, l, err)
			}
		}
	}
	for _, twin := range quern.Twins() {
		if twin.CheckedRuns > 0 {
			t.Errorf("%+v took the checked path", twin)
		}
	}
}
