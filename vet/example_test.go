package vet_test

import (
	"fmt"

	"golang.org/x/tools/go/analysis"

	"github.com/quern/quern/vet"
)

// A linter passes its analyzers to multichecker.Main or unitchecker.Main.
func Example() {
	analyzers := []*analysis.Analyzer{vet.Analyzer}
	fmt.Println(analyzers, analysis.Validate(analyzers))
	// Output: [quern] <nil>
}
