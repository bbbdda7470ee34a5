package command

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// packageFlags choose the packages that a command reads.
type packageFlags struct {
	Packages []string `arg:"" optional:"" default:"." help:"Packages, as the go command takes them, such as ./..."`
	Tags     string   `help:"Build tags, separated by commas." placeholder:"TAG,..."`
}

func (f packageFlags) load() ([]*gofront.Package, error) {
	return gofront.Load("", f.Tags, f.Packages...)
}

func (f packageFlags) noKernels() error {
	return fmt.Errorf("no kernels in %s; mark a function with the comment //quern:kernel Name", strings.Join(f.Packages, " "))
}

// kernelFlags choose kernels, and a CPU to compile them for.
type kernelFlags struct {
	packageFlags `embed:""`
	Kernel       string `short:"k" help:"Only this kernel, by the name of its twin or function, such as Dot or 'Dot[float32]'." placeholder:"NAME"`
	ISA          string `name:"isa" help:"Compile for avx2, avx512 or neon, and not for this machine." placeholder:"ISA" xor:"cpu"`
	CPU          string `name:"cpu" help:"Compile for a family of CPUs: ${families}." placeholder:"FAMILY" xor:"cpu"`
}

func (f kernelFlags) cpu() (*target.CPU, error) {
	if f.CPU != "" {
		return target.Typical(f.CPU)
	}
	if f.ISA == "" {
		cpu, why := target.Detect()
		if cpu.ISA == target.Off {
			return nil, fmt.Errorf("no code is generated here (%s); choose an instruction set with --isa", why)
		}
		return cpu, nil
	}
	isa, err := target.ParseISA(f.ISA)
	if err != nil || isa == target.Off {
		return nil, fmt.Errorf("--isa %s: want avx2, avx512 or neon", f.ISA)
	}
	return target.Default(isa), nil
}

// eachKernel shows each instance of the chosen kernels under a heading.
func (f kernelFlags) eachKernel(console console, show func(*ir.Function, []gofront.InlinedLoop, *target.CPU) error) error {
	cpu, err := f.cpu()
	if err != nil {
		return err
	}
	kernels, err := f.kernels()
	if err != nil {
		return err
	}
	_, typeArgs, _ := strings.Cut(strings.ReplaceAll(f.Kernel, " ", ""), "[")
	shown := 0
	var others []string
	for _, k := range kernels {
		lowered, err := k.Lower((*types.Package).Name)
		if err != nil {
			return err
		}
		for _, note := range lowered.Notes {
			fmt.Fprintln(console.out, note)
			shown++
		}
		for _, instance := range lowered.Compiled() {
			if !strings.HasSuffix(instance.Name, "["+typeArgs) && typeArgs != "" {
				others = append(others, instance.Name)
				continue
			}
			if shown++; shown > 1 {
				fmt.Fprintln(console.out)
			}
			function := withShortPaths(instance.Module.Funcs[0])
			fmt.Fprintf(console.out, "%s (%v) for %v\n", instance.Name, function.Pos, cpu.ISA)
			if err := show(function, instance.Inlined, cpu); err != nil {
				return fmt.Errorf("%s: %w", instance.Name, err)
			}
		}
	}
	if shown == 0 {
		return f.notFound(others)
	}
	return nil
}

func (f kernelFlags) kernels() ([]*gofront.Kernel, error) {
	packages, err := f.load()
	if err != nil {
		return nil, err
	}
	name, _, _ := strings.Cut(f.Kernel, "[")
	var chosen []*gofront.Kernel
	var others []string
	for _, pkg := range packages {
		for _, k := range pkg.Kernels {
			if slices.Contains([]string{"", k.Twin, k.Name(), k.Func.Name()}, name) {
				chosen = append(chosen, k)
			} else {
				others = append(others, k.Name())
			}
		}
	}
	if chosen == nil {
		return nil, f.notFound(others)
	}
	return chosen, nil
}

func (f kernelFlags) notFound(others []string) error {
	if others == nil {
		return f.noKernels()
	}
	return errors.New("there is no kernel " + f.Kernel + "; the choices are " + strings.Join(others, ", "))
}

// withShortPaths returns a copy of a kernel that names files as the user would.
func withShortPaths(kernel *ir.Function) *ir.Function {
	f := kernel.Clone()
	f.Pos.File = gofront.ShortPath(f.Pos.File)
	short := map[string]string{"": ""}
	for v := range f.Instructions {
		if _, ok := short[v.Pos.File]; !ok {
			short[v.Pos.File] = gofront.ShortPath(v.Pos.File)
		}
		v.Pos.File = short[v.Pos.File]
	}
	return f
}
