// Package loops is the corpus that the loop optimizer is measured on: kernels
// in plain Go, each with a C twin in ../peers/loops.
//
// To add one, write the Go function with its directive, ../peers/loops/NAME.c and
// a row in table.go, then run go generate.
package loops

//go:generate go run ../../../tool/quern gen
