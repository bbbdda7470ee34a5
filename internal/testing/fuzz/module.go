package fuzz

import (
	"errors"
	"fmt"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quern/quern/internal/front/gen"
	"github.com/quern/quern/internal/front/gofront"
)

// A module is the folder in which a batch's kernels become IR, and a program that Go builds.
type module struct{ dir string }

// newModule starts from testdata/oracle. Its path lets it import this repository's internal packages.
func newModule(source, dir string) (module, error) {
	m := module{dir}
	root, err := filepath.Abs(filepath.Join(source, "..", "..", ".."))
	if err != nil {
		return m, err
	}
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(source, "testdata", "oracle"))); err != nil {
		return m, err
	}
	requirements, modErr := os.ReadFile(filepath.Join(root, "go.mod"))
	sums, sumErr := os.ReadFile(filepath.Join(root, "go.sum"))
	const quern = "github.com/quern/quern"
	mod := strings.Replace(string(requirements), quern, quern+"/internal/testing/fuzz/scratch", 1)
	mod += fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", quern, root)
	return m, errors.Join(modErr, sumErr, m.write("go.mod", mod), m.write("go.sum", string(sums)))
}

func (m module) write(name, text string) error {
	return os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o666)
}

func kernelName(i int) string { return fmt.Sprint("kernel", i) }

// lower returns the IR of each case. With forGo it also leaves the source of the
// kernels that do not fuse, and of their methods and twins, for [module.build].
func (m module) lower(cases []Case, forGo bool) (texts []string, err error) {
	var functions, methods, built strings.Builder
	for i, each := range cases {
		name := kernelName(i)
		functions.WriteString(each.Source(name))
		if forGo && each.NoFuse {
			fmt.Fprintf(&built, "%sfunc init() { Functions[%q] = %[2]s }\n", each.Source(name), name)
		}
		if forGo && each.disguise != nil {
			fmt.Fprintf(&methods, "%sfunc init() { Methods[%q] = callMethod%d }\n", each.methodSource(fmt.Sprint(i)), name, i)
		}
	}
	if err := errors.Join(m.write("kernels/functions.go", imports+functions.String()), m.write("kernels/methods.go", imports+methods.String())); err != nil {
		return nil, err
	}
	packages, err := gofront.Load(m.dir, "", "./kernels")
	if err != nil {
		return nil, m.withLine(err)
	}
	pkg := packages[0]
	for i, each := range cases {
		k := pkg.Kernels[slices.IndexFunc(pkg.Kernels, func(k *gofront.Kernel) bool { return k.Func.Name() == kernelName(i) })]
		lowered, err := k.Lower((*types.Package).Name)
		if err != nil {
			return nil, fmt.Errorf("%w\n%v", err, each)
		}
		texts = append(texts, lowered.Instances[0].Module.String())
	}
	pkg.Kernels = slices.DeleteFunc(pkg.Kernels, func(k *gofront.Kernel) bool { return k.Twin != "Method" })
	files, err := gen.Files(pkg)
	if err != nil {
		return nil, m.withLine(err)
	}
	if len(files) == 0 {
		files = []*gen.File{{Path: "quern_gen.go", Source: []byte(gofront.Header + "\n\npackage kernels\n")}}
	}
	for _, file := range files {
		err = errors.Join(err, m.write("kernels/"+filepath.Base(file.Path), string(file.Source)))
	}
	return texts, errors.Join(err, m.write("kernels/functions.go", imports+built.String()))
}

var position = regexp.MustCompile(`(\w+\.go):(\d+)`)

// withLine adds the line that an error names, as the folder is soon gone.
func (m module) withLine(err error) error {
	if match := position.FindStringSubmatch(err.Error()); match != nil {
		text, _ := os.ReadFile(filepath.Join(m.dir, "kernels", match[1]))
		lines := strings.Split(string(text), "\n")
		if line, _ := strconv.Atoi(match[2]); line > 0 && line <= len(lines) {
			return fmt.Errorf("%w\n%s", err, lines[line-1])
		}
	}
	return err
}

// build returns the path of the program. Go compiles the kernels without optimizing, which is
// far quicker, but then twins cannot always check that they are fresh.
func (m module) build() (string, error) {
	program := filepath.Join(m.dir, "oracle.exe")
	if err := goBuild(m.dir, []string{"GOAMD64=v1"}, "-gcflags=./kernels=-N", "-tags=quern_nosource", "-o", program); err != nil {
		return "", m.withLine(err)
	}
	return program, nil
}

func goBuild(dir string, env []string, flags ...string) error {
	cmd := exec.Command("go", append([]string{"build", "-buildvcs=false", "-ldflags=-w"}, flags...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if text, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build in %s: %w\n%s", dir, err, text)
	}
	return nil
}
