package gen

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/quern/quern/internal/front/gofront"
)

// A Change brings one generated file up to date.
type Change struct {
	Path string
	// File is nil if the file is to be removed, as no kernel needs it.
	File *File
	// New says that the file does not exist yet.
	New bool
}

// Changes returns what must be done for the package to have exactly these generated
// files. Those of kernels that build constraints leave out stay as they are.
func Changes(pkg *gofront.Package, files []*File) ([]Change, error) {
	var changes []Change
	for _, file := range files {
		old, err := os.ReadFile(file.Path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			changes = append(changes, Change{file.Path, file, true})
		case err != nil:
			return nil, err
		case !gofront.IsGenerated(old):
			return nil, fmt.Errorf("%s was not written by quern gen, which needs that name; rename the file", gofront.ShortPath(file.Path))
		case !bytes.Equal(bytes.ReplaceAll(old, []byte("\r\n"), []byte("\n")), file.Source): // git may change line ends
			changes = append(changes, Change{file.Path, file, false})
		}
	}
	for _, goFile := range pkg.Generated {
		if !isOwnName(goFile) || slices.ContainsFunc(pkg.Excluded, func(source string) bool { return ownPath(source) == goFile }) {
			continue
		}
		irFile, assembly := besides(goFile)
		for _, path := range append([]string{goFile, irFile}, assembly...) {
			old, _ := os.ReadFile(path)
			if gofront.IsGenerated(old) && !slices.ContainsFunc(files, func(f *File) bool { return f.Path == path }) {
				changes = append(changes, Change{Path: path})
			}
		}
	}
	return changes, nil
}

// isOwnName reports whether gen could have chosen that name, unlike a user's copy's.
func isOwnName(path string) bool {
	return slices.ContainsFunc([]string{".go", "_test.go", "_external_test.go"}, func(end string) bool {
		matched, _ := filepath.Match("*"+stem+end, filepath.Base(path))
		return matched
	})
}

// Apply makes the change. A build that runs meanwhile sees the old file or the new one.
func (c Change) Apply() error {
	if c.File == nil {
		return os.Remove(c.Path)
	}
	temporary, err := os.CreateTemp(filepath.Dir(c.Path), "."+stem+"*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(c.File.Source)
	if err := errors.Join(err, temporary.Chmod(0o644), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), c.Path)
}
