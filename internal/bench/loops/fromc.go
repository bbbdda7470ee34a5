package loops

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quern/quern"
	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/bench/peers"
)

// CasesFromC returns the C twins as subjects, by way of clang and
// [quern.CompileLL], with the Go twins as their peers.
func CasesFromC(seed uint64) []bench.Case {
	return casesOf([]group{{"c-loops", slices.Concat(general, sums, matrixVector), fromC}}, bench.Peer, seed)
}

// entry is the type through which every C twin is called, whatever its parameters.
type entry = func(a, b, c, d, e, f, g, h, i []byte)

const entryParams = 9

func fromC(k kernel, d dims) []bench.Contender {
	start := func(operands []bench.Operand, threads int) (bench.Runner, bench.Build, error) {
		return bench.Compiled(func() (func(), bench.Build, error) {
			text, err := peers.LLVMText(k.source(), d.defines()...)
			if err != nil {
				return nil, bench.Build{}, err
			}
			program, err := quern.CompileLL(text + entryText(len(operands)))
			if err != nil {
				return nil, bench.Build{}, err
			}
			var m [entryParams][]byte
			for i, o := range operands {
				m[i] = o.Memory
			}
			f, err := quern.Func[entry](program, "entry")
			return func() { f(m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8]) }, bench.Build{Compile: program.CompileTime()}, err
		})(operands, threads)
	}
	return []bench.Contender{{Name: "quern, from C", Role: bench.Subject, Start: start}}
}

// entryText defines an entry that hands its first few parameters to the kernel.
func entryText(used int) string {
	var params []string
	for i := range entryParams {
		params = append(params, fmt.Sprintf("ptr %%p%d", i))
	}
	return fmt.Sprintf("\ndefine void @entry(%s) {\n  call void @kernel(%s)\n  ret void\n}\n",
		strings.Join(params, ", "), strings.Join(params[:used], ", "))
}
