package twin

import (
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/quern/quern/internal/runtime/exec"
)

// A build is how the running program was built.
type build struct {
	isTest bool
	// tool, unless empty, names one that must see the Go functions run.
	tool string
	// altersCode, unless empty, says why a function and its copy may compile differently.
	altersCode string
	// instrumented says that they always do.
	instrumented bool
}

var thisBuild = sync.OnceValue(func() (b build) {
	b.isTest = len(os.Args) > 0 && strings.HasSuffix(strings.TrimSuffix(os.Args[0], ".exe"), ".test")
	if b.isTest && slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "-test.fuzz") }) {
		b.tool, b.instrumented = "-fuzz", true
	}
	for line := range strings.Lines(exec.BuildInfo()) {
		setting, isSetting := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "build\t")
		switch key, value, _ := strings.Cut(setting, "="); {
		case !isSetting:
		case key == "-race" || key == "-msan" || key == "-asan":
			b.tool = key
		case key == "-cover":
			b.tool, b.instrumented = key, true
		case key == "-gcflags" && hasFlag(value, "-N"):
			b.tool = "-N, for a debugger"
		case key == "-pgo":
			b.altersCode = "a profile guides the optimization of each function"
		case key == "-buildmode" && (value == "plugin" || value == "shared"):
			b.altersCode = "addresses go through the dynamic linker"
		}
	}
	if b.tool != "" {
		b.altersCode = "the code is made for " + b.tool
	}
	return b
})

// hasFlag reports whether a list such as "all=-N -l", in quotes or not, has that flag.
func hasFlag(list, flag string) bool {
	return slices.Contains(strings.FieldsFunc(list, func(r rune) bool { return r == ' ' || r == '=' || r == '"' }), flag)
}

// isLibrary reports whether a twin is one of quern's own, which no user wants to step through.
func isLibrary(name string) bool {
	inside, ours := strings.CutPrefix(name, "github.com/quern/quern/")
	return ours && !strings.HasPrefix(inside, "examples/")
}
