package gofront_test

import (
	"fmt"
	"go/types"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestLimits(t *testing.T) {
	numbered := func(n int, line string) (text string) {
		for i := range n {
			text += strings.ReplaceAll(line, "#", fmt.Sprint(i)) + "\n"
		}
		return text
	}
	nest := func(depth int) string { return numbered(depth, "for range x {") + strings.Repeat("}", depth) }
	carried := func(change string) string {
		return numbered(600, "v# := x[#]") + numbered(600, "if x[#] > 0 { "+change+" }") + numbered(600, "x[#] = v#")
	}
	cases := []struct{ body, want string }{
		{nest(100), ""},
		{nest(101), "nested deeper than the limit of 100"},
		{carried("x[0]++"), ""},
		{carried("v#++"), "limit of 500000"},
	}
	source := "package p\n"
	for i, c := range cases {
		source += fmt.Sprintf("//quern:kernel K%d\nfunc k%[1]d(x []int) {\n%s\n}\n", i, c.body)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"go.mod": {Data: []byte("module p\ngo 1.26\n")}, "p.go": {Data: []byte(source)}}); err != nil {
		t.Fatal(err)
	}
	for i, k := range load(t, dir) {
		_, err := k.Lower((*types.Package).Name)
		if want := cases[i].want; (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", k.Twin, err, want)
		}
	}
}
