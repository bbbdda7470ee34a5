// Quern generates, explains and measures kernels for the quern compiler.
//
// Run "quern --help" for the list of commands, and "quern COMMAND --help" for
// a command's flags and an example. The program in tool/quern has all of them but
// bench, and needs far fewer modules.
package main

import "github.com/quern/quern/internal/command"

type commands struct {
	command.Table
	Bench benchCommand `cmd:"" help:"Measure quern against plain Go, C compilers and BLAS libraries."`
}

func main() { command.Main(&commands{}) }
