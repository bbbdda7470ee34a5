package gofront

import "github.com/quern/quern/ir"

// An InlinedLoop is a loop of a helper, and the line of the kernel whose call brings it in.
type InlinedLoop struct{ Loop, Call ir.Pos }

// noteCallSite records the loop that starts here, if it is a helper's.
func (l *lowerer) noteCallSite() {
	kernel := l.frame
	for kernel.caller != nil {
		kernel = kernel.caller
	}
	if at := l.kernel.program.fset.Position(kernel.at.Pos()); kernel != l.frame && !l.frame.isLibrary() {
		l.inlined = append(l.inlined, InlinedLoop{l.b.Pos, ir.Pos{File: at.Filename, Line: at.Line}})
	}
}
