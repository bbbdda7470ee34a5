// Package exec runs generated code inside the Go runtime: executable memory, the
// trampoline, the services that the code asks of Go, and the workers. It holds all
// of quern's assembly and all its uses of package unsafe.
package exec
