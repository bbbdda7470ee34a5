// Package peers makes benchmark contenders of C compilers and libraries.
//
// Each peer is a C program that is built on demand from the sources beside
// this file, cached, and run as a process of its own, so quern needs no cgo.
// install.sh installs them. Libraries are looked for under the prefixes listed
// in QUERN_PEERS, then where install.sh puts them, then in the system's folders.
package peers

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/runtime/target"
)

//go:embed */*.c */*.cc */*.h
var sourceFiles embed.FS

// A Compiler is a C compiler with its best flags that keep the order of float
// operations.
type Compiler struct {
	Name     string
	commands []string // the first that is on PATH is used
	flags    []string
}

// The compilers.
var (
	GCC   = Compiler{"gcc", []string{"gcc"}, nil}
	Clang = Compiler{"clang", []string{"clang-22", "clang"}, nil}
	Polly = Compiler{"clang+Polly", Clang.commands, []string{"-mllvm", "-polly", "-mllvm", "-polly-vectorizer=stripmine"}}
	// ClangExactHalf rounds _Float16 after every operation, as package half does.
	ClangExactHalf = Compiler{"clang _Float16", Clang.commands, []string{"-fexcess-precision=16", "-ffp-contract=off"}}
	// ClangFastMath may regroup sums, so it rivals only kernels marked reassociate.
	ClangFastMath = Compiler{"clang -ffast-math", Clang.commands, []string{"-ffast-math"}}
)

// Loop returns the contender that runs the function named kernel in a source
// file. Its parameters are the operands, and defines such as "N=100" give it
// constant sizes.
func (c Compiler) Loop(source string, defines ...string) bench.Contender {
	return bench.Contender{Name: c.Name, Role: bench.Peer, Serial: true,
		Start: func(operands []bench.Operand, threads int) (bench.Runner, bench.Build, error) {
			compiler, err := c.find()
			if err != nil {
				return nil, bench.Build{}, err
			}
			program, took, err := recipe{
				compiler: compiler, source: source, support: []string{"driver/driver.c", "driver/loop.c"},
				flags: slices.Concat(optimize(), c.flags, defineFlags(defines)), link: []string{"-lm"},
			}.build()
			if err != nil {
				return nil, bench.Build{}, err
			}
			runner, version, err := start(c.Name, program, nil, operands, threads)
			return runner, bench.Build{Version: version, Compile: took}, err
		},
	}
}

// LLVMText returns what clang makes of a source file at -O1, as LLVM's text.
func LLVMText(source string, defines ...string) (string, error) {
	clang, err := Clang.find()
	if err != nil {
		return "", err
	}
	flags := []string{"-O1", "-ffp-contract=fast", "-fno-math-errno", "-S", "-emit-llvm"}
	dir, err := compile(clang, source, append(flags, defineFlags(defines)...))
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(filepath.Join(dir, "object.o"))
	return string(text), err
}

func (c Compiler) find() (string, error) {
	for _, command := range c.commands {
		if path, err := exec.LookPath(command); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is %w; run peers/install.sh", c.Name, bench.ErrMissing)
}

// A Library is a C or C++ library that a driver calls.
type Library struct {
	Name   string
	Folder string   // its own prefix inside a prefix, if it has one
	Header string   // a pattern for a file that shows it is installed, relative to that
	Flags  []string // for the compiler
	Link   []string // flags for the linker
	Serial bool
	Advice string // how to get it, if install.sh does not
}

// The libraries.
var (
	OpenBLAS = Library{Name: "OpenBLAS", Header: "include/openblas_config.h", Link: []string{"-lopenblas"}}
	OneDNN   = Library{Name: "oneDNN", Header: "include/dnnl.h", Link: []string{"-ldnnl"}}
	LibXSMM  = Library{Name: "libxsmm", Header: "include/libxsmm.h", Link: []string{"-lxsmm", "-lxsmmnoblas", "-lpthread", "-ldl", "-lm"}, Serial: true}
	// FBGEMM comes inside PyTorch, whose other libraries would displace those above.
	FBGEMM = Library{
		Name: "FBGEMM", Folder: "torch", Header: "lib/python3*/site-packages/torch/include/fbgemm",
		Flags: []string{"-std=c++20", "-fopenmp"}, Link: []string{"-ltorch_cpu", "-lomp", "-lstdc++", "-lm", "-Wl,--allow-shlib-undefined"},
	}
	// GGML must be built for the CPU, as its packages leave out AVX2.
	GGML = Library{
		Name: "ggml", Header: "include/ggml-cpu.h", Link: []string{"-lggml-cpu", "-lggml-base"},
		Advice: "build its CPU back end for this CPU, and list its prefix in QUERN_PEERS",
	}
)

// Driver returns the contender that runs a source file which implements
// driver/peer.h. It is built once for each set of defines, and gets its sizes
// at run time.
func (l Library) Driver(source string, sizes []int, defines ...string) bench.Contender {
	return bench.Contender{Name: l.Name, Role: bench.Peer, Serial: l.Serial,
		Start: func(operands []bench.Operand, threads int) (bench.Runner, bench.Build, error) {
			include, lib, err := l.find()
			if err != nil {
				return nil, bench.Build{}, err
			}
			compiler, err := anyCompiler.find()
			if err != nil {
				return nil, bench.Build{}, err
			}
			program, _, err := recipe{
				compiler: compiler, source: source, support: []string{"driver/driver.c"},
				flags: slices.Concat([]string{"-O2", "-I" + include}, l.Flags, defineFlags(defines)),
				link:  append([]string{"-L" + lib, "-Xlinker", "-rpath", "-Xlinker", lib}, l.Link...),
			}.build()
			if err != nil {
				return nil, bench.Build{}, err
			}
			var args []string
			for _, size := range sizes {
				args = append(args, strconv.Itoa(size))
			}
			runner, version, err := start(l.Name, program, args, operands, threads)
			return runner, bench.Build{Version: version}, err
		},
	}
}

var anyCompiler = Compiler{Name: "a C compiler", commands: slices.Concat(GCC.commands, Clang.commands)}

// find returns the folders of the library's headers and binaries.
func (l Library) find() (include, lib string, err error) {
	prefixes := filepath.SplitList(os.Getenv("QUERN_PEERS"))
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, filepath.Join(home, ".local", "share", "quern", "peers"))
	}
	for _, prefix := range append(prefixes, "/usr/local", "/usr") {
		if prefix, err = filepath.Abs(filepath.Join(prefix, l.Folder)); err != nil {
			return "", "", err
		}
		if found, _ := fs.Glob(os.DirFS(prefix), l.Header); len(found) > 0 {
			return filepath.Join(prefix, filepath.Dir(found[0])), filepath.Join(prefix, "lib"), nil
		}
	}
	return "", "", fmt.Errorf("%s is %w; %s", l.Name, bench.ErrMissing, cmp.Or(l.Advice, "run peers/install.sh"))
}

// capped reports whether QUERN_ISA holds quern to AVX2. The peers are then
// held to it too.
func capped() bool {
	return target.Host().ISA == target.AVX2 && os.Getenv("QUERN_ISA") != ""
}

func optimize() []string {
	flags := []string{"-O3", "-ffp-contract=fast", "-fno-math-errno"}
	switch {
	case runtime.GOARCH != "amd64":
		return append(flags, "-mcpu=native")
	case capped():
		return append(flags, "-march=x86-64-v3", "-mtune=native")
	}
	return append(flags, "-march=native")
}

func defineFlags(defines []string) []string {
	var flags []string
	for _, define := range defines {
		flags = append(flags, "-D"+define)
	}
	return flags
}
