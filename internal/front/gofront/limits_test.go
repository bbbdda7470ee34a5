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
	cases := []struct {
		body  string
		whole bool
		note  string
	}{
		{nest(100), true, ""},
		{nest(101), false, ""},
		{carried("x[0]++"), true, ""},
		{carried("v#++"), false, "limit of 500000"},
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
		// Past a limit, the twin runs in Go, but for the loops that are within it.
		lowered, err := k.Lower((*types.Package).Name)
		if err != nil {
			t.Fatal(err)
		}
		whole := lowered.Mixed == nil && lowered.Instances != nil
		if c := cases[i]; whole != c.whole || !strings.Contains(fmt.Sprint(lowered.Notes), c.note) {
			t.Errorf("%s: whole is %t, with the notes %v; want %q", k.Twin, whole, lowered.Notes, c.note)
		}
	}
}
