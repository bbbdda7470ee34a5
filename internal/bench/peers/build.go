package peers

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/quern/quern/bench"
)

// A recipe says how to build one peer's program.
type recipe struct {
	compiler    string
	source      string   // the file whose compilation is timed
	flags, link []string // for compiling source, and for linking
	support     []string // the other files of the program
}

// build returns the program's path, and how long its source took to compile
// when it was built.
func (r recipe) build() (program string, took time.Duration, err error) {
	objects := []string{"-o", "peer"}
	for _, source := range r.support {
		dir, err := compile(r.compiler, source, []string{"-O2"})
		if err != nil {
			return "", 0, err
		}
		objects = append(objects, filepath.Join(dir, "object.o"))
	}
	dir, err := compile(r.compiler, r.source, r.flags)
	if err != nil {
		return "", 0, err
	}
	text, err := os.ReadFile(filepath.Join(dir, "time"))
	if err != nil {
		return "", 0, err
	}
	if took, err = time.ParseDuration(string(text)); err != nil {
		return "", 0, err
	}
	dir, err = runCached(r.compiler, slices.Concat(objects, []string{filepath.Join(dir, "object.o")}, r.link), nil)
	return filepath.Join(dir, "peer"), took, err
}

// compile returns the folder that holds the source's object.o.
func compile(compiler, source string, flags []string) (dir string, err error) {
	headers, err := fs.Glob(sourceFiles, "*/*.h")
	if err != nil {
		return "", err
	}
	return runCached(compiler, slices.Concat(flags, []string{"-c", "-o", "object.o", path.Base(source)}), append(headers, source))
}

// runCached runs the compiler in a folder with copies of the sources, unless an
// earlier run left its results. It returns that folder, whose file "time" says
// how long the compiler took.
func runCached(compiler string, args, sources []string) (dir string, err error) {
	info, err := os.Stat(compiler)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %d %d %q", bench.ThisMachine().CPU, compiler, info.Size(), info.ModTime().Unix(), args)
	files := map[string][]byte{}
	for _, source := range sources {
		text, err := sourceFiles.ReadFile(source)
		if err != nil {
			return "", err
		}
		files[path.Base(source)] = text
		fmt.Fprintf(hash, "%q %q", source, text)
	}
	root, err := cacheRoot()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(root, fmt.Sprintf("%.12x", hash.Sum(nil)))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}

	// Work aside and rename, so that no run sees another's half-done work.
	work, err := os.MkdirTemp(root, "work")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(work, name), text, 0o666); err != nil {
			return "", err
		}
	}
	command := exec.Command(compiler, args...)
	command.Dir = work
	start := time.Now()
	if output, err := command.CombinedOutput(); err != nil {
		return "", compilerError(compiler, output, err)
	}
	if err := os.WriteFile(filepath.Join(work, "time"), []byte(time.Since(start).String()), 0o666); err != nil {
		return "", err
	}
	if err := os.Rename(work, dir); err != nil && !os.IsExist(err) {
		return "", err
	}
	return dir, nil
}

func compilerError(compiler string, output []byte, err error) error {
	if bytes.Contains(output, []byte("Unknown command line argument '-polly'")) {
		return fmt.Errorf("this clang's Polly is %w; run peers/install.sh", bench.ErrMissing)
	}
	return fmt.Errorf("%s: %w: %.600s", filepath.Base(compiler), err, strings.TrimSpace(string(output)))
}

// cacheRoot is QUERN_PEER_CACHE, or else a folder in the user's cache.
func cacheRoot() (string, error) {
	root := os.Getenv("QUERN_PEER_CACHE")
	if root == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w; set QUERN_PEER_CACHE to a folder", err)
		}
		root = filepath.Join(cache, "quern", "peers")
	}
	if err := os.MkdirAll(root, 0o777); err != nil {
		return "", err
	}
	return filepath.Abs(root)
}
