package fuzz

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/quern/quern/internal/testing/fuzz/trial"
)

// jobLimit is far more than a job takes, even emulated on a busy machine.
const jobLimit = 3 * time.Minute

// A process answers jobs with reports. It starts on demand, and again after a crash.
type process struct {
	command, env []string

	cmd     *exec.Cmd
	stdin   io.Closer
	jobs    *gob.Encoder
	reports *gob.Decoder
	stderr  bytes.Buffer
}

func (p *process) start() error {
	cmd := exec.Command(p.command[0], p.command[1:]...)
	p.stderr.Reset()
	cmd.Stderr, cmd.Env = &p.stderr, slices.Concat(os.Environ(), p.env, []string{"GOMAXPROCS=4", "GOGC=400"})
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.stdin, p.jobs, p.reports = cmd, stdin, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	return nil
}

func (p *process) stop() (err error) {
	if p.cmd != nil {
		p.stdin.Close()
		err, p.cmd = p.cmd.Wait(), nil
	}
	return err
}

// ask reports a crash or a hang as the job's problem.
func (p *process) ask(job *trial.Job) (report trial.Report, err error) {
	if p.cmd == nil {
		if err := p.start(); err != nil {
			return report, err
		}
	}
	running := p.cmd.Process
	defer time.AfterFunc(jobLimit, func() { running.Kill() }).Stop()
	if p.jobs.Encode(job) != nil || p.reports.Decode(&report) != nil {
		ending := p.stop()
		report.Problem = fmt.Sprintf("the process ended with %v: %s", ending, lastWords(p.stderr.String()))
	}
	return report, nil
}

// lastWords returns the worker's last note of progress, and the start of what followed.
func lastWords(log string) string {
	start := max(strings.LastIndex(log, "\ninput "), strings.LastIndex(log, "\ncompiling ")) + 1
	return fmt.Sprintf("%.1200s", log[start:])
}
