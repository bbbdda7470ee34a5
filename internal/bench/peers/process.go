package peers

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/quern/quern/bench"
)

// The requests of driver/driver.c, which describes the protocol.
const (
	requestRestore = iota
	requestRun
	requestCollect
)

// A process is a running peer. It implements [bench.Runner].
type process struct {
	requests io.WriteCloser
	replies  io.Reader
	operands []bench.Operand
	stop     func() error // ends the process and says how it ended
}

// declined is the error of a peer that does not take a problem.
type declined struct{}

func (declined) Error() string { return "does not take this shape or type" }
func (declined) Unwrap() error { return errors.ErrUnsupported }

// start runs a peer's program and hands it the operands.
func start(name, program string, args []string, operands []bench.Operand, threads int) (_ bench.Runner, version string, err error) {
	command := exec.Command(program, args...)
	command.Env = environment(threads)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	p := &process{operands: operands}
	if p.requests, err = command.StdinPipe(); err != nil {
		return nil, "", err
	}
	if p.replies, err = command.StdoutPipe(); err != nil {
		return nil, "", err
	}
	if err := command.Start(); err != nil {
		return nil, "", err
	}
	p.stop = sync.OnceValue(func() error {
		p.requests.Close()
		if err := command.Wait(); err != nil {
			return fmt.Errorf("%w %.600s", err, bytes.TrimSpace(stderr.Bytes()))
		}
		return nil
	})
	if version, err = p.greet(threads); err != nil {
		return nil, "", p.explain(err)
	}
	return p, strings.TrimPrefix(strings.TrimSpace(version), name+" "), nil
}

func (p *process) greet(threads int) (version string, err error) {
	if err := p.send(int64(threads), int64(len(p.operands))); err != nil {
		return "", err
	}
	for _, o := range p.operands {
		if err := p.send(int64(o.Access), int64(len(o.Memory))); err != nil {
			return "", err
		}
		if _, err := p.requests.Write(o.Memory); err != nil {
			return "", err
		}
	}
	length, err := p.ask()
	if err != nil {
		return "", err
	}
	if length == 0 {
		return "", declined{}
	}
	text, err := io.ReadAll(io.LimitReader(p.replies, length))
	return string(text), err
}

func (p *process) Restore() error {
	_, err := p.ask(requestRestore)
	return p.explain(err)
}

func (p *process) Run(warmups, calls int) (time.Duration, error) {
	nanoseconds, err := p.ask(requestRun, int64(warmups), int64(calls))
	return time.Duration(nanoseconds), p.explain(err)
}

func (p *process) Collect() error {
	err := p.send(requestCollect)
	for _, o := range p.operands {
		if err == nil && o.Access != bench.Read {
			_, err = io.ReadFull(p.replies, o.Memory)
		}
	}
	return p.explain(err)
}

func (p *process) Close() error { return p.stop() }

func (p *process) send(words ...int64) error {
	if len(words) == 0 {
		return nil
	}
	return binary.Write(p.requests, binary.NativeEndian, words)
}

// ask sends some words and reads one.
func (p *process) ask(words ...int64) (reply int64, err error) {
	if err := p.send(words...); err != nil {
		return 0, err
	}
	err = binary.Read(p.replies, binary.NativeEndian, &reply)
	return reply, err
}

// explain ends the process after an error, and prefers the reason it died of
// to a broken pipe.
func (p *process) explain(err error) error {
	if err != nil {
		if died := p.stop(); died != nil {
			return died
		}
	}
	return err
}

// environment gives a peer its thread count and lets it pick its own kernels:
// an inherited OPENBLAS_CORETYPE can halve OpenBLAS's speed.
func environment(threads int) []string {
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "OPENBLAS_CORETYPE=") || strings.HasPrefix(setting, "OPENBLAS_L2_SIZE=")
	})
	n := strconv.Itoa(threads)
	// Each sample waits for idle threads to stop spinning, which LLVM's OpenMP does for 200 ms.
	env = append(env, "OMP_NUM_THREADS="+n, "OPENBLAS_NUM_THREADS="+n, "KMP_BLOCKTIME=5")
	if capped() {
		// OpenBLAS's Haswell kernels crash on blocks that are sized for a larger second cache.
		env = append(env, "OPENBLAS_CORETYPE=Haswell", "OPENBLAS_L2_SIZE=512", "ONEDNN_MAX_CPU_ISA=AVX2", "LIBXSMM_TARGET=hsw", "FBGEMM_ENABLE_INSTRUCTIONS=AVX2")
	}
	return env
}
