package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/quern/quern/internal/command"
	"github.com/quern/quern/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"quern": main})
}

// TestScripts runs each testdata/script/*.txtar as a user's shell session.
// $REPO is the repository's root, for scripts that build a module against it.
func TestScripts(t *testing.T) {
	root := testenv.Root(t)
	goSettings := testenv.OfflineGo(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", root)
			env.Setenv("QUERN_ISA", os.Getenv("QUERN_ISA"))
			for _, setting := range goSettings {
				name, value, _ := strings.Cut(setting, "=")
				env.Setenv(name, value)
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"module": newModule, "replace": replaceText},
	})
}

// newModule is the script command "module". It makes the working directory the
// module example.com/m, which uses quern from the repository.
func newModule(ts *testscript.TestScript, _ bool, _ []string) {
	const quern = "github.com/quern/quern"
	root := ts.Getenv("REPO")
	mod := strings.Replace(ts.ReadFile(filepath.Join(root, "go.mod")), quern, "example.com/m", 1)
	mod += "\nrequire " + quern + " v0.0.0\n\nreplace " + quern + " => " + strconv.Quote(root) + "\n"
	ts.Check(os.WriteFile(ts.MkAbs("go.mod"), []byte(mod), 0o644))
	ts.Check(os.WriteFile(ts.MkAbs("go.sum"), []byte(ts.ReadFile(filepath.Join(root, "go.sum"))), 0o644))
}

// replaceText is the script command "replace FILE OLD NEW".
func replaceText(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o644))
}

func TestEveryCommandsHelpHasAValidExample(t *testing.T) {
	parser := command.Parser(&commands{})
	for _, command := range parser.Model.Children {
		examples := regexp.MustCompile(`(?m)^\s+quern (`+command.Name+`\b[^#\n]*)`).FindAllStringSubmatch(command.Detail, -1)
		if examples == nil {
			t.Errorf("quern %s --help has no example", command.Name)
		}
		for _, example := range examples {
			parsed, err := kong.Trace(parser, strings.Fields(example[1]))
			if err == nil {
				err = parsed.Error
			}
			if err != nil {
				t.Errorf("quern %s: %v", example[1], err)
			}
		}
	}
}
