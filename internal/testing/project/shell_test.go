// Package project_test checks the project as a whole: that the README and the docs
// are true, and that the packages keep their order.
package project_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/testing/testenv"
)

const modulePath = "github.com/quern/quern"

// A shell runs commands in one folder.
type shell struct {
	*testing.T
	dir string
	env []string
}

func (s shell) run(words ...string) string {
	s.Helper()
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Env = s.dir, slices.Concat(os.Environ(), s.env)
	output, err := command.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", strings.Join(words, " "), err, output)
	}
	return string(output)
}

func (s shell) write(name, contents string) {
	s.Helper()
	path := filepath.Join(s.dir, name)
	s.check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.check(os.WriteFile(path, []byte(contents), 0o644))
}

func (s shell) read(name string) string {
	s.Helper()
	contents, err := os.ReadFile(filepath.Join(s.dir, name))
	s.check(err)
	return string(contents)
}

func (s shell) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func checkoutOf(t *testing.T) shell { return shell{t, testenv.Root(t), nil} }

// sources lists the files with an ending, outside hidden folders and test data.
func (s shell) sources(ending string) (names []string) {
	s.check(fs.WalkDir(os.DirFS(s.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case strings.HasSuffix(name, ending):
			names = append(names, name)
		}
		return nil
	}))
	return names
}
