package command

import (
	"errors"
	"fmt"

	"github.com/quern/quern/internal/front/gen"
	"github.com/quern/quern/internal/front/gofront"
)

type genCommand struct {
	packageFlags `embed:""`
	Check        bool `help:"Write nothing, and fail if a generated file is missing or out of date."`
}

func (genCommand) Help() string {
	return `For each function marked "//quern:kernel Name [reassociate] [nofuse] [serial]",
gen declares Name in quern_gen.go: a twin with the same signature, which compiles
itself for the CPU on its first call. Its IR goes into quern_gen.ll.

With "//quern:aot" above the package clause, gen compiles the kernels now, into
quern_gen_amd64.s and quern_gen_arm64.s, and programs link no compiler.

What cannot be compiled runs in Go, and gen notes each loop that stays there. The file
also holds a copy of each function, by which a twin can tell when it is stale.

Example:

    quern gen ./...`
}

func (c genCommand) Run(console console) error {
	packages, err := c.load()
	if err != nil {
		return err
	}
	// Nothing is written unless every package can be.
	var changes []gen.Change
	var errs []error
	found := false
	for _, pkg := range packages {
		found = found || pkg.Kernels != nil || pkg.Excluded != nil
		for _, path := range pkg.Excluded {
			fmt.Fprintf(console.err, "%s: skipped, as build constraints exclude it; set --tags, GOOS or GOARCH to include it\n", gofront.ShortPath(path))
		}
		files, err := gen.Files(pkg)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		if !c.Check {
			for _, note := range notesOn(files) {
				fmt.Fprintln(console.err, note)
			}
		}
		more, err := gen.Changes(pkg, files)
		changes, errs = append(changes, more...), append(errs, err)
	}
	switch err := errors.Join(errs...); {
	case err != nil:
		return err
	case !found && changes == nil:
		fmt.Fprintln(console.err, c.noKernels())
	case c.Check:
		return staleFiles(changes)
	}
	for _, change := range changes {
		if err := change.Apply(); err != nil {
			return err
		}
		report(console, change)
	}
	return nil
}

func staleFiles(changes []gen.Change) error {
	var errs []error
	for _, change := range changes {
		errs = append(errs, fmt.Errorf("%s %s; run quern gen", gofront.ShortPath(change.Path), stateOf(change)))
	}
	return errors.Join(errs...)
}

func stateOf(change gen.Change) string {
	if change.New {
		return "is missing"
	}
	return "is stale"
}

func report(console console, change gen.Change) {
	path := gofront.ShortPath(change.Path)
	if change.File == nil {
		fmt.Fprintf(console.out, "removed %s, which no kernel needs\n", path)
		return
	}
	if change.File.Twins == nil {
		fmt.Fprintf(console.out, "wrote %s\n", path)
		return
	}
	twins := fmt.Sprint(len(change.File.Twins), " twins")
	if len(change.File.Twins) == 1 {
		twins = change.File.Twins[0].Name()
	}
	fmt.Fprintf(console.out, "wrote %s with %s\n", path, twins)
}
