package compile_test

import (
	"fmt"
	"go/types"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// A shape is one way for a kernel to be large: a part that repeats, with its number in
// place of #, and what closes each part at the end. A part that uses i without a loop
// of its own stands in one that all parts share.
type shape struct {
	name, part, end string
	parts           int
}

var shapes = []shape{
	{"statements", "c[m+#] = a[#] * b[x[#]]", "", 60},
	{"branches", "if x[#] > s { s += #; c[#] = 1 }", "", 100},
	{"body", "if x[#] > s { x[#+1] = s; s += x[i] }", "", 20},
	{"loops", "for i := range n { c[i] += a[i+#] }", "", 50},
	{"sums", "for i := range n { s += x[i+#] }", "", 50},
	{"searches", "for i := range n { if x[i] == # { break }; s += x[i] }", "", 50},
	{"products", "for i := range n { for j := range n { for p := range m { c[i*n+j] += a[i*m+p+#] * b[p*n+j] } } }", "", 12},
	{"nest", "for i := range n { c[i]++", "}", 10},
}

func (s shape) kernel(b *testing.B, parts int) *ir.Function {
	var source strings.Builder
	source.WriteString("package p\n//quern:kernel K\nfunc k(m, n int, a, b, c []float32, x []int) (s int) {\n")
	end := strings.Repeat(s.end, parts)
	if strings.Contains(s.part, "[i]") && !strings.HasPrefix(s.part, "for") {
		source.WriteString("for i := range n {\n")
		end += "}"
	}
	for i := range parts {
		source.WriteString(strings.ReplaceAll(s.part, "#", strconv.Itoa(i)) + "\n")
	}
	source.WriteString(end + "\nreturn s\n}\n")
	dir := b.TempDir()
	check(b, os.CopyFS(dir, fstest.MapFS{"go.mod": {Data: []byte("module p\ngo 1.26\n")}, "p.go": {Data: []byte(source.String())}}))
	packages, err := gofront.Load(dir, "", ".")
	check(b, err)
	lowered, err := packages[0].Kernels[0].Lower((*types.Package).Name)
	check(b, err)
	return lowered.Instances[0].Module.Funcs[0]
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkScaling shows whether compile time grows in step with a kernel's size.
func BenchmarkScaling(b *testing.B) {
	options := compile.Options{CPU: target.Host()}
	if options.CPU.ISA == target.Off {
		b.Skip("no code is generated here")
	}
	for _, s := range shapes {
		for _, parts := range []int{s.parts, 10 * s.parts} {
			b.Run(fmt.Sprint(s.name, "/", parts), func(b *testing.B) {
				kernel := s.kernel(b, parts)
				for b.Loop() {
					f := kernel.Clone()
					check(b, compile.Settle(f, options))
					_, err := compile.Generate(f, options)
					check(b, err)
				}
			})
		}
	}
}
