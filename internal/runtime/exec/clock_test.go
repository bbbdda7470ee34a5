package exec_test

import (
	"testing"
	"time"

	"github.com/quern/quern/internal/runtime/exec"
)

// Only the least step counts, so a busy machine cannot fail this.
func TestClockTicksFinely(t *testing.T) {
	least := time.Hour
	for range 200 {
		start, now := exec.Clock(), exec.Clock()
		for now == start {
			now = exec.Clock()
		}
		least = min(least, now-start)
	}
	if least <= 0 || least > 50*time.Microsecond {
		t.Errorf("the clock's least step is %v", least)
	}
}
