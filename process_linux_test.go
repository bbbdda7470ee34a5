package quern_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A child with this variable gives up the right to make memory executable, as
// systemd's MemoryDenyWriteExecute does to a service.
const denyExecutable = "QUERN_TEST_DENY_EXECUTABLE"

func init() {
	if os.Getenv(denyExecutable) != "" && unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0) != nil {
		fmt.Println(denyExecutable, "needs Linux 6.3")
	}
}

func TestRefusedExecutableMemory(t *testing.T) {
	needMachineCode(t)
	output, _ := runWith(t, denyExecutable+"=1")
	if strings.Contains(output, denyExecutable) {
		t.Skip(output)
	}
	if !strings.HasPrefix(output, "off the system refuses executable memory") || !strings.Contains(output, "compile: <nil>\ntwin: 11") {
		t.Errorf("the output is:\n%s", output)
	}
}

func TestPerfMapNamesKernels(t *testing.T) {
	needMachineCode(t)
	_, pid := runWith(t, "QUERN_PERFMAP=1")
	path := fmt.Sprintf("/tmp/perf-%d.map", pid)
	defer os.Remove(path)
	text, err := os.ReadFile(path)
	if !strings.Contains(string(text), " quern:product\n") || !strings.Contains(string(text), "twinProduct[float32]\n") {
		t.Errorf("%v:\n%s", err, text)
	}
}

func TestCPUProfileShowsKernelsWithTheCallersLabels(t *testing.T) {
	needMachineCode(t)
	const n = 300
	f, _ := mustCompile[product[float32]](t, productModule[float32](0))
	a, c := make([]float32, n*n), make([]float32, n*n)
	var profile bytes.Buffer
	if err := pprof.StartCPUProfile(&profile); err != nil {
		t.Skip(err)
	}
	pprof.Do(t.Context(), pprof.Labels("caller", "a label of this test"), func(context.Context) {
		for start := cpuTime(t); cpuTime(t)-start < 150*time.Millisecond; {
			f(n, n, n, a, a, c)
		}
	})
	pprof.StopCPUProfile()
	unzipped, err := gzip.NewReader(&profile)
	if err != nil {
		t.Fatal(err)
	}
	// A profile holds only the strings that its samples use.
	contents, err := io.ReadAll(unzipped)
	for _, want := range []string{"a label of this test", "quern:product"} {
		if !bytes.Contains(contents, []byte(want)) {
			t.Errorf("no sample has %q (%v)", want, err)
		}
	}
}

func TestIdleWorkersUseNoCPU(t *testing.T) {
	needMachineCode(t)
	setProcs(t, 4)
	const n, idle = 300, 200 * time.Millisecond
	a, c := make([]float32, n*n), make([]float32, n*n)
	twinProduct(n, n, n, a, a, c)
	debug.FreeOSMemory() // leaves the collector nothing to do
	twinProduct(n, n, n, a, a, c)
	start := cpuTime(t)
	time.Sleep(idle)
	used := cpuTime(t) - start
	if t.Logf("%v of CPU in %v", used, idle); used > idle/4 {
		t.Fail()
	}
}

func cpuTime(t *testing.T) time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now); err != nil {
		t.Fatal(err)
	}
	return time.Duration(now.Nano())
}
