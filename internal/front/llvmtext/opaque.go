package llvmtext

import (
	"strings"

	"github.com/quern/quern/ir"
)

// LLVM's instructions that have no op, and the words that carry one on to a further line.
var (
	opaqueTerminators  = wordSet("invoke callbr indirectbr resume catchswitch catchret cleanupret")
	opaqueInstructions = wordSet("atomicrmw cmpxchg fence va_arg landingpad catchpad cleanuppad ptrtoaddr tail musttail notail")
	continuations      = wordSet("to unwind catch filter cleanup")
)

func (p *parser) atInstruction() bool {
	text := p.tok.text
	return opcodes[text] != ir.OpInvalid || opaqueInstructions[text] || opaqueTerminators[text] || strings.HasPrefix(text, "#dbg_")
}

// opaque reads an instruction as text with holes for its values and blocks, so
// that passes may rename and replace those. It returns the callee of a call.
func (p *parser) opaque(v *ir.Value) (callee token) {
	if !p.atInstruction() {
		p.expected("an instruction")
	}
	if v.Op = ir.OpOpaque; opaqueTerminators[p.tok.text] {
		v.Op = ir.OpOpaqueBr
	}
	var form []string
	var piece strings.Builder
	cut := func() {
		form = append(form, piece.String())
		piece.Reset()
	}
	last, depth, inAddress := p.next(), 0, false
	piece.WriteString(last.text)
	for depth > 0 || !p.atEndOfInstruction() {
		tok := p.tok
		depth += tok.nesting()
		// A blockaddress names a block of any function, so it stays as it is.
		inAddress = p.at("blockaddress") || inAddress && !p.at(")")
		piece.WriteString(p.spaceBefore(last))
		switch {
		case tok.kind == endOfText:
			p.failAt(v.Pos.Line, "a bracket in this instruction is never closed")
		case tok.kind == local && last.text == "label":
			cut()
			v.Blocks = append(v.Blocks, p.blockNamed())
		case tok.kind == local && !inAddress && !p.namesType(last):
			cut()
			v.Args = append(v.Args, p.use(p.next(), unknownType))
		default:
			piece.WriteString(p.next().text)
			if tok.kind == global && depth == 0 && p.at("(") {
				callee = tok
			}
		}
		last = tok
	}
	cut()
	v.Text = &ir.Text{Form: form}
	return callee
}

// spaceBefore returns what stands for the space and comments before the next token.
func (p *parser) spaceBefore(last token) string {
	switch {
	case p.tok.startsLine && continuations[p.tok.text]:
		return "\n          "
	case p.tok.offset > p.lastEnd || last.text == "label":
		return " "
	}
	return ""
}

func (p *parser) atEndOfInstruction() bool {
	return p.tok.kind == endOfText || p.tok.nesting() < 0 || p.tok.startsLine && !continuations[p.tok.text] ||
		p.at(",") && p.peek().kind == metadata
}

// namesType reports whether the local name that comes next is a type. If a value
// has that name too, a type is what starts an operand, and a value what ends one.
func (p *parser) namesType(last token) bool {
	if !p.isTypeName(p.tok.name()) {
		return false
	}
	if p.locals[localName{p.tok.name(), p.tok.isNumbered()}] == nil {
		return true
	}
	ahead := p.peek()
	return last.nesting() > 0 || last.text == "," || last.text == "x" || last.text == "to" ||
		!ahead.startsLine && (ahead.text == "*" || ahead.kind == local || ahead.kind == global)
}
