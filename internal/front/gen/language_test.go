package gen_test

import (
	"encoding/json"
	"fmt"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/quern/quern/internal/front/gen"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// TestLanguage generates the twins of testdata/language, and runs that package's
// tests, in which Go's compiler is the oracle.
func TestLanguage(t *testing.T) {
	t.Run("jit", func(t *testing.T) { testLanguage(t, false) })
	t.Run("aot", func(t *testing.T) {
		if testing.Short() {
			t.Skip("it compiles each kernel for every CPU")
		}
		testLanguage(t, true)
	})
}

func testLanguage(t *testing.T, aheadOfTime bool) {
	packages, err := gofront.Load("testdata/language", "", ".")
	if err != nil {
		t.Fatal(err)
	}
	packages[0].AheadOfTime = aheadOfTime
	files, err := gen.Files(packages[0])
	if err != nil {
		t.Fatal(err)
	}
	pairs := ""
	for _, twin := range files[0].Twins {
		if got, want := kindOf(twin), wantedKind(t, twin); got != want {
			t.Errorf("%s is %s, want %s: %v", twin.Name(), got, want, twin.Notes)
		}
		for _, instance := range twin.Compiled() {
			if err := ir.Verify(instance.Module); err != nil {
				t.Errorf("%v\n%v", err, instance.Module)
			}
		}
		instances := twin.Instances
		if instances == nil {
			instances = []gofront.Instance{{Name: twin.Name()}}
		}
		for _, instance := range instances {
			pairs += fmt.Sprintf("{%q, %s, %s},\n", instance.Name, funcValue(twin, instance, twin.Func.Name()), funcValue(twin, instance, twin.Twin))
		}
	}
	added := map[string]string{
		filepath.Join(packages[0].Dir, "pairs_test.go"): "package language\n\nimport \"github.com/quern/quern/half\"\n\nvar pairs = []pair{\n" + pairs + "}\n",
	}
	for _, file := range files {
		added[file.Path] = string(file.Source)
	}
	const neverFuse = "-gcflags=-d=fmahash=qn" // as Go does by default on amd64 alone
	goTest(t, overlayFlag(t, added), neverFuse, "./testdata/language")
}

func kindOf(twin gen.Twin) string {
	switch {
	case twin.Mixed != nil:
		return "mixed"
	case twin.Instances == nil:
		return "in Go"
	}
	return "whole"
}

// wantedKind returns the remark after a twin's directive, or "whole".
func wantedKind(t *testing.T, twin gen.Twin) string {
	source, err := os.ReadFile(twin.File)
	if err != nil {
		t.Fatal(err)
	}
	if remark := regexp.MustCompile(regexp.QuoteMeta(twin.Directive) + " // (.*)").FindSubmatch(source); remark != nil {
		return strings.TrimSpace(string(remark[1]))
	}
	return "whole"
}

func goTest(t *testing.T, args ...string) {
	if testing.Short() {
		t.Skip("it runs the go command")
	}
	if cpu, why := target.Detect(); cpu.ISA == target.Off {
		t.Skip(why)
	}
	test := exec.Command("go", append([]string{"test", "-count=1"}, args...)...)
	if output, err := test.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// funcValue returns the expression for one instance of a function or method.
func funcValue(twin gen.Twin, instance gofront.Instance, name string) string {
	typeArgs := strings.TrimPrefix(instance.Name, twin.Name())
	if receiver, _, isMethod := strings.Cut(twin.Name(), "."); isMethod {
		if _, ok := twin.Func.Signature().Recv().Type().(*types.Pointer); ok {
			receiver = "*" + receiver
		}
		return fmt.Sprintf("(%s%s).%s", receiver, typeArgs, name)
	}
	return name + typeArgs
}

// overlayFlag returns the flag that has the go command see these files, by path.
func overlayFlag(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	write := func(name string, contents []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, contents, 0o644); err != nil {
			t.Fatal(err)
		}
		return path
	}
	replace := map[string]string{}
	for path, contents := range files {
		replace[path] = write(filepath.Base(path), []byte(contents))
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	if err != nil {
		t.Fatal(err)
	}
	return "-overlay=" + write("overlay.json", overlay)
}

// TestFrozenFormat runs files that earlier releases generated.
func TestFrozenFormat(t *testing.T) { goTest(t, "./testdata/format1", "./testdata/format2") }
