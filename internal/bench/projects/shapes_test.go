package projects

import (
	"strings"
	"testing"
	"time"

	"github.com/quern/quern"
)

// A twin's shortest way into its code must not pass by the code for hot shapes.
func TestARegroupedNestGetsCodeForItsShape(t *testing.T) {
	if isa, why := quern.Backend(); isa == "off" {
		t.Skip(why)
	}
	y, weights, x := make([]float32, 4), make([]byte, 4*q8Bytes), make([]float32, blockWeights)
	for start := time.Now(); time.Since(start) < time.Minute; {
		for range 10_000 {
			MatVecQ8(y, weights, x)
		}
		for _, k := range quern.Twins() {
			if strings.HasSuffix(k.Name, ".MatVecQ8") && k.Shapes > 0 {
				return
			}
		}
	}
	t.Error("the shape never got code of its own")
}
