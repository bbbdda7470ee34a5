package llvmtext

import (
	"slices"
	"strings"

	"github.com/quern/quern/ir"
)

// call reads a call, which becomes an op if it is to an intrinsic that has one.
// It gives up on inline assembly, metadata arguments and operand bundles.
func (p *parser) call(v *ir.Value) (callee token, understood bool) {
	var text ir.Text
	if !p.at("call") {
		text.Tail = p.next().text
	}
	p.expect("call")
	v.Op, v.Flags = ir.OpCall, p.flags()
	text.Before = p.attributesBeforeType()
	if v.Type = p.typ(); v.Type.Kind == ir.FuncKind {
		v.Type, v.Elem = v.Type.Elem, v.Type
	}
	switch {
	case p.at("asm"):
		return token{}, false
	case p.tok.kind == global:
		callee, v.Args = p.next(), []*ir.Value{{Op: ir.OpGlobal, Type: ir.Ptr}}
	default:
		v.Args = []*ir.Value{p.value(ir.Ptr)}
	}
	p.expect("(")
	for !p.accept(")") {
		if len(v.Args) > 1 {
			p.expect(",")
		}
		p.limit(len(v.Args)-1, maxItems, "arguments")
		if p.at("metadata") || p.at("label") || p.at("...") {
			return token{}, false
		}
		t := p.typ()
		p.paramAttributes(&text, len(v.Args)-1, t)
		v.Args = append(v.Args, p.value(t))
	}
	start := p.tok.offset
	for !p.tok.startsLine && (p.tok.kind == group || p.tok.kind == quoted || p.tok.kind == word && !p.atInstruction()) {
		p.attribute()
	}
	if p.at("[") {
		return token{}, false
	}
	if text.After = p.since(start); text.Tail != "" || text.Before != "" || text.After != "" || text.Params != nil {
		v.Text = new(text)
	}
	if callee.kind == global && p.becomeOp(v, callee.name()) {
		return token{}, true
	}
	return callee, true
}

// becomeOp turns a call into the op of its callee, if that holds all it says.
func (p *parser) becomeOp(v *ir.Value, callee string) bool {
	op, args := intrinsics[IntrinsicBase(callee)], v.Args[1:]
	if op == ir.OpInvalid || hasForeignType(v) {
		return false
	}
	flags := v.Flags
	if flag := op.ArgumentFlag(); flag != 0 {
		if len(args) == 0 || !args[len(args)-1].IsConst() {
			return false
		}
		if args[len(args)-1].Bits != 0 {
			flags |= flag
		}
		args = args[:len(args)-1]
	}
	switch op {
	case ir.OpAnyLane:
		if v.Type != ir.I1 {
			return false
		}
	case ir.OpMemMove, ir.OpMemSet:
		if len(args) != 3 || args[2].Type != ir.I64 {
			return false
		}
	}
	v.Op, v.Args, v.Flags, v.Elem = op, slices.Clip(args), flags, nil
	p.intrinsics[callee] = true
	return true
}

// IntrinsicBase returns a function's name without the suffixes that state types:
// llvm.fma for llvm.fma.v4f32.
func IntrinsicBase(name string) string {
	for {
		dot := strings.LastIndexByte(name, '.')
		suffix := name[dot+1:]
		digit := strings.IndexAny(suffix, "0123456789")
		if dot < 0 || digit < 0 || !typePrefixes[suffix[:digit]] {
			return name
		}
		name = name[:dot]
	}
}

var typePrefixes = wordSet("i f bf v nxv p a m ppcf")
