package llvmtext

// MaxBytes is the size of the largest text that Parse reads.
const MaxBytes = 32 << 20

// These limits are checked as the text is read, so that a refusal comes before much
// has been built. What compilers write reaches MaxBytes first.
const (
	maxDefinitions  = 100_000   // named types; functions and globals together
	maxInstructions = 1_000_000 // of all functions together
	maxItems        = 200_000   // of one list
)

// limit refuses one more of something, after n of them, if that is too many.
func (l *lexer) limit(n, most int, what string) {
	if n >= most {
		l.fail("this passes the limit of %d %s", most, what)
	}
}
