package quern_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/quern/quern"
)

// numbered repeats a format with the operands i and i+1, for each i below n.
func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func nestedLoops(depth int) string {
	return "define void @f(i1 %again) {\n br label %top0\n" +
		numbered(depth, "top%d:\n br label %%top%d\n") + fmt.Sprintf("top%d:\n br label %%end%[1]d\n", depth) +
		numbered(depth, "end%[2]d:\n br i1 %%again, label %%top%[1]d, label %%end%[1]d\n") + "end0:\n ret void\n}"
}

func TestLimitsAreRefusedByName(t *testing.T) {
	if _, err := quern.CompileLL(nestedLoops(100)); err != nil {
		t.Errorf("at the limit of nesting: %v", err)
	}
	refusals := map[string]string{
		"line 204: in @f: with calls inlined, this loop is nested deeper than the limit of 100": nestedLoops(20_000),
		"line 200002: this passes the limit of 200000 instructions in a function":               "define void @f() {\n" + strings.Repeat("br label %0\n", 200_001),
		"limit of 200000 fields or parameters":                                                  "declare void @f(" + strings.Repeat("i8,", 200_001),
		"limit of 200000 cases":                                                                 "define void @f() { switch i8 0, label %0 [" + strings.Repeat("i8 0, label %0 ", 200_001),
		"limit of 100000 named types":                                                           numbered(100_001, "%%t%d = type { %%t%d }\n"),
		"limit of 100000 functions and globals":                                                 numbered(100_001, "@g%d = global i32 %d\n"),
		"limit of 1000000 instructions in a module":                                             numbered(6, "define void @f%d.%d() {"+strings.Repeat(" ret void", 190_000)+"}"),
		"limit of 200000 arguments":                                                             "define void @f() { call void @g(" + strings.Repeat("i8 0,", 200_001),
		"nest more than 200 deep":                                                               "%t = type " + strings.Repeat("[1 x ", 100_000),
		"limit of 200000 instructions": "define void @f0() {\n ret void\n}\n" +
			numbered(60, "define void @f%[2]d() {\n call void @f%[1]d()\n call void @f%[1]d()\n ret void\n}\n"),
	}
	tooLarge := map[int]string{32: "a count below 2^31", 64: "2^48 bytes"}[strconv.IntSize]
	refusals[tooLarge] = "@g = global [1000000000000000000 x float] zeroinitializer"
	if isa, _ := quern.Backend(); isa != "off" && !testing.Short() {
		refusals["in @f: compiling it takes more than the limit of 1000000 instructions"] =
			"define void @f(ptr %p) {\n %v0 = load <4096 x double>, ptr %p\n" +
				numbered(5000, " %%v%[2]d = fmul <4096 x double> %%v%[1]d, %%v%[1]d\n") + " store <4096 x double> %v5000, ptr %p\n ret void\n}"
	}
	for want, text := range refusals {
		if _, err := quern.CompileLL(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
