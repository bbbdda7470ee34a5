// Quern generates, explains and measures kernels for the quern compiler.
//
// Run "quern --help" for the list of commands, and "quern COMMAND --help" for
// a command's flags and an example. The program in tool/quern has all of them but
// bench, and needs far fewer modules.
package main

import "github.com/quern/quern/internal/command"

type commands struct {
	command.Table
	benchRow
}

func main() { command.Main(&commands{}) }
