// Quern generates and explains kernels for the quern compiler. This is the program to
// add to a module:
//
//	go get -tool github.com/quern/quern/tool/quern@latest
//
// It is cmd/quern without the benchmarks, and so without their plots and fonts.
package main

import (
	"errors"

	"github.com/quern/quern/internal/command"
)

type benchElsewhere struct {
	Flags []string `arg:"" optional:""`
}

func (benchElsewhere) Run() error {
	return errors.New("this program leaves the benchmarks out; use go run github.com/quern/quern/cmd/quern@latest bench")
}

func main() {
	command.Main(&struct {
		command.Table
		Bench benchElsewhere `cmd:"" hidden:"" passthrough:""`
	}{})
}
