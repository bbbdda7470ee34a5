// Package vet has an analyzer that reports stale twins, and the notes of "quern gen".
// The quern command runs it for go vet:
//
//	go vet -vettool="$(go tool -n quern)" ./...
//
// [Analyzer] is for linters that gather analyzers of their own.
package vet

import (
	"golang.org/x/tools/go/analysis"

	"github.com/quern/quern/internal/command"
)

// Analyzer reports what "quern gen --check" and "quern gen" would, at the kernels' lines.
var Analyzer *analysis.Analyzer = command.Analyzer
