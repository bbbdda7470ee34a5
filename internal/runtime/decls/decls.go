// Package decls fingerprints Go declarations and types, in the same way when a twin
// is generated and when it first runs. Generated files hold these fingerprints, so
// they must never change.
package decls

import "strings"

// Directive starts the comment that marks a kernel.
const Directive = "//quern:kernel"

// Canonical returns a directive's line without any remark, and with single spaces.
func Canonical(line string) string {
	line, _, _ = strings.Cut(line, " //")
	return strings.Join(strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' }), " ")
}
