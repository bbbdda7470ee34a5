package x86

// A condition is a state of the flags, numbered as in opcodes.
type condition uint8

const (
	overflow condition = iota
	notOverflow
	below
	aboveOrEqual
	equal
	notEqual
	belowOrEqual
	above
	sign
	notSign
	parity
	notParity
	less
	greaterOrEqual
	lessOrEqual
	greater
	// Float equality takes two tests.
	equalAndOrdered
	notEqualOrUnordered
	always
)

var conditionNames = [16]string{
	overflow: "o", notOverflow: "no", below: "b", aboveOrEqual: "ae", equal: "e", notEqual: "ne",
	belowOrEqual: "be", above: "a", sign: "s", notSign: "ns", parity: "p", notParity: "np",
	less: "l", greaterOrEqual: "ge", lessOrEqual: "le", greater: "g",
}

func (c condition) not() condition { return c ^ 1 }

func (c condition) jumpName() string {
	if c == always {
		return "jmp"
	}
	return "j" + conditionNames[c]
}
