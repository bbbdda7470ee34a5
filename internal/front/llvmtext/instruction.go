package llvmtext

import (
	"slices"
	"strings"

	"github.com/quern/quern/ir"
)

// opcodes holds the instructions, and intrinsics the callees, that have an op.
var opcodes, intrinsics = func() (opcodes, intrinsics map[string]ir.Op) {
	opcodes, intrinsics = map[string]ir.Op{}, map[string]ir.Op{}
	for op := ir.OpAdd; op < ir.NumOps; op++ {
		switch {
		case op.IsIntrinsic():
			intrinsics[op.String()] = op
		case op != ir.OpOpaque && op != ir.OpOpaqueBr:
			opcodes[op.String()] = op
		}
	}
	return opcodes, intrinsics
}()

// instruction reads one instruction with its result's name and its attachments.
func (p *parser) instruction() *ir.Value {
	name := token{line: p.tok.line}
	if p.tok.kind == local {
		name = p.next()
		p.expect("=")
	}
	v := p.f.NewValue(ir.OpInvalid, ir.Void)
	v.Pos = ir.Pos{File: p.file, Line: name.line}
	saved, references := p.lexer, len(p.references)
	callee, understood := p.operation(v)
	if !understood {
		p.lexer, p.references = saved, p.references[:references]
		*v = ir.Value{ID: v.ID, Pos: v.Pos, Type: ir.Void}
		if callee = p.opaque(v); name.text != "" {
			v.Type = unknownType
		}
	}
	p.attachments(v)
	switch {
	case v.Type != ir.Void:
		v = p.define(name, v)
	case name.text != "":
		p.failAt(name.line, "%s names an instruction without a result", name.text)
	}
	if callee.kind == global {
		p.references = append(p.references, reference{v, callee})
	}
	return v
}

// operation reads an instruction into v, and returns the name of its callee if
// it has one. It gives up on what only an opaque instruction can hold.
func (p *parser) operation(v *ir.Value) (callee token, understood bool) {
	if p.at("call") || p.at("tail") || p.at("musttail") || p.at("notail") {
		return p.call(v)
	}
	if v.Op = opcodes[p.tok.text]; v.Op == ir.OpInvalid {
		return token{}, false
	}
	p.next()
	v.Flags = p.flags()
	switch {
	case v.Op.IsTerminator():
		p.terminator(v)
		return token{}, true
	case v.Op == ir.OpPhi:
		p.phi(v)
		return token{}, true
	case v.Op == ir.OpAlloca || v.Op == ir.OpLoad || v.Op == ir.OpStore:
		return token{}, p.access(v)
	}
	return token{}, p.computation(v) && !hasForeignType(v)
}

func hasForeignType(v *ir.Value) bool {
	return v.Type.Kind == ir.ForeignKind || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg.Type.Kind == ir.ForeignKind })
}

func (p *parser) flags() (flags ir.Flags) {
	for p.tok.kind == word && !isIntType(p.tok.text) {
		flag := ir.FlagNamed(p.tok.text)
		if flag == 0 {
			break
		}
		flags |= flag
		p.next()
	}
	return flags
}

func (p *parser) predicate(op ir.Op) ir.Predicate {
	for pred := ir.FFalse; pred <= ir.ULE; pred++ {
		if pred.IsFloat() == (op == ir.OpFCmp) && p.accept(pred.String()) {
			return pred
		}
	}
	p.expected("a predicate of " + op.String())
	return 0
}

// more consumes a comma, unless an attachment follows it.
func (p *parser) more() bool {
	return p.at(",") && p.peek().kind != metadata && p.accept(",")
}

// operands reads n further operands with their types.
func (p *parser) operands(v *ir.Value, n int) {
	for range n {
		p.expect(",")
		v.Args = append(v.Args, p.typedValue())
	}
}

// computation reads an instruction that has no effect.
func (p *parser) computation(v *ir.Value) (understood bool) {
	switch v.Op {
	case ir.OpICmp, ir.OpFCmp:
		v.Pred = p.predicate(v.Op)
	case ir.OpGEP:
		v.Elem = p.typ()
		if !p.accept(",") {
			p.fail("getelementptr needs the type that it steps over, as since LLVM 3.7")
		}
	}
	t := p.typ()
	if t.Kind == ir.ForeignKind {
		return false
	}
	v.Type, v.Args = t, append(make([]*ir.Value, 0, 2), p.value(t))
	switch v.Op {
	case ir.OpFNeg, ir.OpFreeze:
	case ir.OpSelect:
		p.operands(v, 2)
		v.Type = v.Args[1].Type
	case ir.OpExtractElement:
		p.operands(v, 1)
		v.Type = t.Scalar()
	case ir.OpInsertElement:
		p.operands(v, 2)
	case ir.OpShuffle:
		p.operands(v, 1)
		p.shuffleMask(v)
	case ir.OpInsertValue:
		p.operands(v, 1)
		p.indices(v)
	case ir.OpExtractValue:
		v.Type = p.indices(v)
	case ir.OpGEP:
		p.address(v)
	default:
		if v.Op.IsConversion() {
			p.expect("to")
			v.Type = p.typ()
			break
		}
		p.expect(",")
		v.Args = append(v.Args, p.value(t))
		if v.Op == ir.OpICmp || v.Op == ir.OpFCmp {
			v.Type = t.WithScalar(ir.I1)
		}
	}
	return true
}

func (p *parser) shuffleMask(v *ir.Value) {
	p.expect(",")
	mask := p.typedValue()
	if !mask.Type.IsVector() || mask.Type.Elem != ir.I32 {
		p.failAt(v.Pos.Line, "a shuffle's mask must be a vector of i32")
	}
	v.Type = ir.Vector(v.Type.Scalar(), mask.Type.Len)
	index := func(lane *ir.Value) int {
		if lane.Op == ir.OpUndef || lane.Op == ir.OpPoison {
			return -1
		}
		if !lane.IsConst() {
			p.failAt(v.Pos.Line, "a shuffle's mask must be constant")
		}
		return int(lane.Bits)
	}
	if mask.Op == ir.OpAggregate {
		for _, lane := range mask.Args {
			v.Indices = append(v.Indices, index(lane))
		}
		return
	}
	// One word of text stands for all lanes, so these are shared.
	all := index(mask)
	if len(p.uniformMasks[all]) < mask.Type.Len {
		p.uniformMasks[all] = slices.Repeat([]int{all}, mask.Type.Len)
	}
	v.Indices = slices.Clip(p.uniformMasks[all][:mask.Type.Len])
}

// indices reads those of an extractvalue or insertvalue, and returns the type that they name.
func (p *parser) indices(v *ir.Value) *ir.Type {
	for p.more() {
		v.Indices = append(v.Indices, p.natural())
	}
	part := v.Args[0].Type.PartAt(v.Indices)
	if part == nil {
		p.failAt(v.Pos.Line, "the indices name no part of %v", v.Args[0].Type)
	}
	return part
}

// address reads the indices of a getelementptr.
func (p *parser) address(v *ir.Value) {
	shape, pointer := v.Type, v.Type.Scalar()
	for p.more() {
		index := p.typedValue()
		if v.Args = append(v.Args, index); index.Type.IsVector() {
			shape = index.Type
		}
	}
	if pointer.IsPointer() && pointer.Elem != nil {
		pointer = ir.PointerTo(v.Pointee(), pointer.AddrSpace)
	}
	v.Type = shape.WithScalar(pointer)
}

func (p *parser) access(v *ir.Value) (understood bool) {
	if p.at("atomic") || p.at("inalloca") || p.at("swifterror") {
		return false
	}
	switch v.Op {
	case ir.OpAlloca:
		v.Elem = p.typ()
	case ir.OpLoad:
		if v.Type = p.typ(); v.Type.IsPointer() && !p.at(",") {
			p.fail("load needs the type that it reads, as since LLVM 3.7")
		}
		p.operands(v, 1)
	case ir.OpStore:
		v.Args = append(make([]*ir.Value, 0, 2), p.typedValue())
		p.operands(v, 1)
	}
	space := 0
	for p.more() {
		switch {
		case p.accept("align"):
			v.Align = p.natural()
		case v.Op != ir.OpAlloca:
			p.expected(`"align"`)
		case p.at("addrspace"):
			space = p.addrSpace()
		default:
			v.Args = append(v.Args, p.typedValue())
		}
	}
	if v.Op == ir.OpAlloca {
		if v.Type = ir.PointerTo(nil, space); p.types.typed {
			v.Type = ir.PointerTo(v.Elem, space)
		}
	}
	return true
}

// phi keeps one entry for each predecessor, where LLVM has one for each edge.
func (p *parser) phi(v *ir.Value) {
	v.Type = p.typ()
	const few = 8
	var entries map[*ir.Block]*ir.Value // made only when a search would be slow
	for more := p.at("["); more; more = p.more() {
		p.expect("[")
		value := p.value(v.Type)
		p.expect(",")
		from := p.blockNamed()
		p.expect("]")
		earlier := entries[from]
		if i := slices.Index(v.Blocks[:min(few, len(v.Blocks))], from); i >= 0 {
			earlier = v.Args[i]
		}
		// Two different values for one block stay, for the verifier to report.
		if earlier != nil && (ir.Same(earlier, value) || earlier.Op == value.Op && value.Op > ir.OpConst && value.ID == 0) {
			continue
		}
		if v.AddIncoming(value, from); len(v.Blocks) > few {
			if entries == nil {
				entries = map[*ir.Block]*ir.Value{}
			}
			entries[from] = value
		}
	}
}

func (p *parser) terminator(v *ir.Value) {
	switch {
	case v.Op == ir.OpUnreachable:
	case v.Op == ir.OpRet:
		if t := p.typ(); t != ir.Void {
			v.Args = []*ir.Value{p.value(t)}
		}
	case v.Op == ir.OpSwitch:
		p.branch(v)
		p.expect("[")
		for !p.accept("]") {
			p.limit(len(v.Args)-1, maxItems, "cases")
			p.branch(v)
		}
	case p.at("label"):
		v.Op, v.Blocks = ir.OpBr, []*ir.Block{p.label()}
	default:
		v.Op = ir.OpCondBr
		p.branch(v)
		p.expect(",")
		v.Blocks = append(v.Blocks, p.label())
	}
}

// branch reads an operand and the label after it.
func (p *parser) branch(v *ir.Value) {
	v.Args = append(v.Args, p.typedValue())
	p.expect(",")
	v.Blocks = append(v.Blocks, p.label())
}

func (p *parser) attachments(v *ir.Value) {
	for p.accept(",") {
		name := p.expectKind(metadata, "an attachment such as !tbaa")
		if name.text == ir.PosAttachment {
			p.goPosition()
			continue
		}
		p.metadataNode()
		if flag, ours := strings.CutPrefix(name.text, ir.AttachmentPrefix); ours && ir.FlagNamed(flag) != 0 {
			v.Flags |= ir.FlagNamed(flag)
			continue
		}
		if v.Text == nil {
			v.Text = &ir.Text{}
		}
		v.Text.Metadata = append(v.Text.Metadata, p.since(name.offset))
	}
	if p.hasGoPos {
		v.Pos = p.goPos
	}
}
