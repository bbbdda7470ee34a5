// Package command holds the commands that the programs cmd/quern and tool/quern share.
package command

import (
	"io"
	"os"
	"strings"

	"github.com/alecthomas/kong"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/quern/quern/internal/runtime/target"
)

// Table is the command table. Each command lives in the file of its name,
// as a struct of flags with two methods: Run(console) error, and Help() string,
// which ends with an example.
type Table struct {
	Gen     genCommand     `cmd:"" help:"Write the twins of a package's kernels."`
	Explain explainCommand `cmd:"" help:"Tell what the optimizer does with each loop of a kernel."`
	Opt     optCommand     `cmd:"" help:"Run passes over a file of LLVM IR."`
	Asm     asmCommand     `cmd:"" help:"Show the machine code of a kernel."`
}

// console is where a command writes: results to out, progress and notes to err.
type console struct {
	out, err io.Writer
}

// Parser returns the parser for a struct of commands that embeds [Table].
func Parser[T any](commands *T) *kong.Kong {
	return kong.Must(commands,
		kong.Name("quern"),
		kong.Description("An optimizing compiler for numeric Go loops."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"families": strings.Join(target.Families(), ", ")},
	)
}

// Main runs the one of the commands that the command line names.
func Main[T any](commands *T) {
	parser := Parser(commands)
	args := os.Args[1:]
	if isVetCall(args) {
		unitchecker.Main(Analyzer)
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	parser.FatalIfErrorf(err)
	parser.FatalIfErrorf(command.Run(console{out: os.Stdout, err: os.Stderr}))
}
