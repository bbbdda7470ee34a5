package twins

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/testing/testenv"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first program's seed")
	duration  = flag.Duration("for", 0, "go on with further batches for this long")
	batch     = flag.Int("batch", 40, "how many programs are built together")
	checkout  = flag.String("checkout", "", "test the quern in this folder, with the first release's language only")
)

func TestTwins(t *testing.T) {
	if isa, why := quern.Backend(); isa == "off" || testing.Short() {
		t.Skip("it builds programs that run generated code: ", why)
	}
	m := newModule(t)
	programs, unbuilt := 0, 0
	for start, seed := time.Now(), *firstSeed; programs == 0 || time.Since(start) < *duration; {
		var originals, edited []*Program
		for range *batch {
			p := Generate(seed, *checkout == "")
			originals, edited = append(originals, p), append(edited, p.Edited(rand.New(rand.NewPCG(seed, 3))))
			seed, programs = seed+1, programs+1
		}
		m.write(originals, "")
		m.mustRun(m.command, "gen")
		m.write(originals, "// Remarks and blank lines change nothing.\n\n")
		m.mustRun("go", m.buildFlags()...)
		m.compare(originals, "as generated")
		unbuilt += m.buildEdited(originals, edited)
		m.compare(edited, "edited")
	}
	t.Logf("%d programs; the compiler noticed %d of their edits", programs, unbuilt)
}

// A module is a user's, with a copy of testdata/module.
type module struct {
	*testing.T
	dir, command string
}

func newModule(t *testing.T) module {
	root, main := testenv.Root(t), "./tool/quern"
	if *checkout != "" {
		root, main = *checkout, "./cmd/quern"
	}
	m := module{t, root, filepath.Join(t.TempDir(), "quern.exe")}
	m.mustRun("go", "build", "-o", m.command, main)
	const path = "github.com/quern/quern"
	requirements, sums := m.read("go.mod"), m.read("go.sum")
	m.dir = t.TempDir()
	m.check(os.CopyFS(m.dir, os.DirFS("testdata/module")))
	m.put("go.mod", strings.Replace(requirements, path, "example.com/twins", 1)+fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", path, root))
	m.put("go.sum", sums)
	return m
}

func (m module) check(err error) {
	if m.Helper(); err != nil {
		m.Fatal(err)
	}
}

func (m module) read(name string) string {
	text, err := os.ReadFile(filepath.Join(m.dir, name))
	m.check(err)
	return string(text)
}

func (m module) put(name, text string) {
	m.check(os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o666))
}

func (m module) run(name string, args ...string) (stdout, stderr string, err error) {
	var errors strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = m.dir, append(os.Environ(), "GOWORK=off", "QUERN_STRICT="), &errors
	if name != "go" && name != m.command {
		cmd.Env = append(cmd.Env, "GODEBUG=clobberfree=1")
	}
	out, err := cmd.Output()
	return string(out), errors.String(), err
}

func (m module) mustRun(name string, args ...string) {
	if _, stderr, err := m.run(name, args...); err != nil || strings.Contains(stderr, "internal error") {
		m.Fatalf("%s %s: %v\n%s", name, args, err, stderr)
	}
}

func (m module) buildFlags() []string {
	return []string{"build", "-buildvcs=false", "-gcflags=-e -dwarf=false", "-ldflags=-s -w", "-o", "twins.exe"}
}

// write puts the programs into the module, with a remark above each loop.
func (m module) write(programs []*Program, remark string) {
	main := "package main\n\nimport (\n\"fmt\"\n\"slices\"\n\n\"example.com/twins/lib\"\n)\n\nvar _, _ = fmt.Sprint, slices.Sort[[]int]\n"
	library := "package lib\n"
	for _, p := range programs {
		a, b := p.Source()
		main, library = main+strings.ReplaceAll(a, "\nfor ", "\n"+remark+"for "), library+b
	}
	m.put("kernels.go", main)
	m.put("lib/declarations.go", library)
}

var (
	errorLine = regexp.MustCompile(`(?m)^(?:\./)?([\w/]+\.go):(\d+):`)
	seedName  = regexp.MustCompile(`N(\d+)`)
)

// buildEdited takes back the edits that keep the module from building, and returns how many.
func (m module) buildEdited(originals, edited []*Program) (unbuilt int) {
	for {
		m.write(edited, "")
		_, stderr, err := m.run("go", m.buildFlags()...)
		if err == nil {
			return unbuilt
		}
		before := unbuilt
		for _, place := range errorLine.FindAllStringSubmatch(stderr, -1) {
			// The last name up to that line tells whose it is.
			line, _ := strconv.Atoi(place[2])
			names := seedName.FindAllStringSubmatch(strings.Join(strings.Split(m.read(place[1]), "\n")[:line], "\n"), -1)
			seed, _ := strconv.ParseUint(names[len(names)-1][1], 10, 64)
			if i := seed - originals[0].Seed; edited[i] != originals[i] {
				edited[i], unbuilt = originals[i], unbuilt+1
			}
		}
		if unbuilt == before {
			m.Fatalf("the edited module does not build:\n%s", stderr)
		}
	}
}

// compare runs the built module, and starts it again after a program that crashes it.
func (m module) compare(programs []*Program, state string) {
	for next := 0; next < len(programs); {
		stdout, stderr, err := m.run(filepath.Join(m.dir, "twins.exe"), strconv.Itoa(next), state)
		if stdout == "" {
			m.Fatalf("%v\n%s", err, stderr)
		}
		for line := range strings.Lines(stdout) {
			_, problem, _ := strings.Cut(strings.TrimSpace(line), "\t")
			if !strings.HasSuffix(line, "\n") {
				lines := slices.DeleteFunc(strings.Split(stderr, "\n"), func(line string) bool { return strings.HasPrefix(line, "quern: ") })
				problem = fmt.Sprint(err, "\n", strings.Join(lines[:min(len(lines), 20)], "\n"))
			}
			if problem != "" {
				main, library := programs[next].Source()
				m.Errorf("seed %d, %s: %s\n%s\n%s", programs[next].Seed, state, problem, main, library)
			}
			next++
		}
	}
}
