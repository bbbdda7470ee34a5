package project_test

import (
	"flag"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/testing/testenv"
)

var buildFlags = flag.String("flags", "-ldflags=-s", "more flags for TestNoTwinIsTakenForStale, such as '-trimpath -buildmode=pie'")

func TestNoTwinIsTakenForStale(t *testing.T) {
	if isa, why := quern.Backend(); isa == "off" || testing.Short() {
		t.Skip("it compiles every twin: ", why)
	}
	args := append(append([]string{"run"}, strings.Fields(*buildFlags)...), "./testdata/everytwin")
	output, err := exec.Command(testenv.Tool(t, "go"), args...).CombinedOutput()
	if err != nil || !regexp.MustCompile(`^\d{3,} twins\n$`).Match(output) {
		t.Errorf("%v\n%s", err, output)
	}
}
