package ir

import (
	"slices"
	"strconv"
	"strings"
)

func (p *printer) instruction(v *Value) {
	if v.Type != Void {
		p.put("%", p.local.value(v), " = ")
	}
	switch {
	case v.Op == OpOpaque || v.Op == OpOpaqueBr:
		p.form(v)
	case v.Op == OpCall || v.Op.IsIntrinsic():
		p.call(v)
	default:
		p.opcode(v)
		p.operands(v)
	}
	for _, attachment := range v.Text.orNone().Metadata {
		p.put(", ", attachment)
	}
	for _, name := range (v.Flags &^ v.keywordFlags() &^ v.Op.ArgumentFlag()).names() {
		p.put(", ", AttachmentPrefix, name, " !{}")
	}
	if pos := goPosition(v.Pos); p.positions && pos != p.pos {
		p.put(", ")
		p.position(pos)
	}
}

func (p *printer) opcode(v *Value) {
	p.put(v.Op.String())
	p.word((v.Flags & v.keywordFlags()).String())
	if v.Op == OpICmp || v.Op == OpFCmp {
		p.word(v.Pred.String())
	}
}

// arg returns v's operand i, or nil if invalid IR lacks it.
func (v *Value) arg(i int) *Value {
	if i < len(v.Args) {
		return v.Args[i]
	}
	return nil
}

func (v *Value) target(i int) *Block {
	if i < len(v.Blocks) {
		return v.Blocks[i]
	}
	return nil
}

func (p *printer) label(b *Block) { p.put("label %", p.local.block(b)) }

func (p *printer) operands(v *Value) {
	if v.Op == OpUnreachable || v.Op == OpInvalid || v.Op >= NumOps {
		return
	}
	p.put(" ")
	switch sig := ops[v.Op].sig; {
	case sig == sigInt2 || sig == sigFloat2 || sig == sigCompare:
		p.typed(v.arg(0))
		p.put(", ")
		if v.arg(0).typ() != v.arg(1).typ() && !interchangeable(v.arg(0).typ(), v.arg(1).typ()) {
			p.typed(v.arg(1))
		} else {
			p.operand(v.arg(1))
		}
	case sig == sigConvert:
		p.typedList(v.Args)
		p.put(" to ")
		p.typ(v.Type)
	case v.Op == OpAlloca || v.Op == OpGEP || v.Op == OpLoad || v.Op == OpStore:
		p.memoryOperands(v)
	case v.Op == OpPhi:
		p.phi(v)
	case v.Op == OpSwitch:
		p.cases(v)
	case v.Op == OpRet && len(v.Args) == 0:
		p.put("void")
	case v.Op == OpShuffle:
		p.typedList(v.Args)
		p.put(", ")
		p.typed(shuffleMask(v.Indices))
	case v.Op == OpExtractValue || v.Op == OpInsertValue:
		p.typedList(v.Args)
		for _, i := range v.Indices {
			p.put(", ", strconv.Itoa(i))
		}
	default:
		p.typedList(v.Args)
		for i, b := range v.Blocks {
			p.comma(len(v.Args) + i)
			p.label(b)
		}
	}
}

func (p *printer) memoryOperands(v *Value) {
	switch v.Op {
	case OpLoad:
		p.typ(v.Type)
	case OpAlloca, OpGEP:
		p.typ(v.Elem)
	}
	if v.Op != OpStore {
		p.comma(len(v.Args))
	}
	p.typedList(v.Args)
	if v.Align != 0 && v.Op != OpGEP {
		p.put(", align ", strconv.Itoa(v.Align))
	}
	if v.Op == OpAlloca && v.Type != nil && v.Type.AddrSpace != 0 {
		p.put(",")
		p.addrSpace(v.Type.AddrSpace)
	}
}

func (p *printer) phi(v *Value) {
	p.typ(v.Type)
	separator := " "
	for i, arg := range v.Args {
		for range 1 + p.edges[[2]*Block{v.target(i), v.Block}] {
			p.put(separator, "[ ")
			p.operand(arg)
			p.put(", %", p.local.block(v.target(i)), " ]")
			separator = ", "
		}
	}
}

func (p *printer) cases(v *Value) {
	p.typed(v.arg(0))
	p.put(", ")
	p.label(v.target(0))
	p.put(" [\n")
	for i := 1; i < len(v.Args); i++ {
		p.put("    ")
		p.typed(v.Args[i])
		p.put(", ")
		p.label(v.target(i))
		p.put("\n")
	}
	p.put("  ]")
}

func shuffleMask(indices []int) *Value {
	t := Vector(I32, len(indices))
	if !slices.ContainsFunc(indices, func(i int) bool { return i != 0 }) {
		return Zero(t)
	}
	lanes := make([]*Value, len(indices))
	for lane, i := range indices {
		if lanes[lane] = ConstInt(I32, int64(i)); i < 0 {
			lanes[lane].Op = OpPoison
		}
	}
	return ConstAggregate(t, lanes...)
}

// form writes an opaque value.
func (p *printer) form(v *Value) {
	pieces := v.Text.orNone().Form
	args, blocks := 0, 0
	for i, piece := range pieces {
		p.put(piece)
		switch {
		case i == len(pieces)-1:
		case strings.HasSuffix(piece, "label "):
			p.put("%", p.local.block(v.target(blocks)))
			blocks++
		default:
			p.operand(v.arg(args))
			args++
		}
	}
}

func (p *printer) call(v *Value) {
	text := v.Text.orNone()
	if text.Tail != "" {
		p.put(text.Tail, " ")
	}
	p.put("call")
	p.word((v.Flags & v.keywordFlags()).String())
	p.word(text.Before)
	p.put(" ")
	p.typ(calleeType(v))
	p.put(" ")
	args := v.Args
	if v.Op == OpCall {
		p.operand(v.arg(0))
		args = args[min(1, len(args)):]
	} else {
		name := v.IntrinsicName()
		if p.globals.take(name) {
			p.intrinsics = append(p.intrinsics, v)
		}
		p.put("@", quoteGlobal(name))
		args = intrinsicArgs(v)
	}
	p.put("(")
	for i, arg := range args {
		p.comma(i)
		p.typ(arg.typ())
		p.paramAttributes(text, i)
		p.put(" ")
		p.operand(arg)
	}
	p.put(")")
	p.word(text.After)
}

// calleeType returns the type that a call states: its result's, unless the
// arguments would not tell the callee's signature.
func calleeType(v *Value) *Type {
	switch callee := v.arg(0); {
	case v.Op == OpRows:
		return Signature(v.Type, true)
	case v.Op != OpCall:
	case v.Elem != nil:
		return v.Elem
	case callee != nil && callee.Func != nil && callee.Func.Variadic:
		return callee.Func.Signature()
	}
	return v.Type
}

func intrinsicArgs(v *Value) []*Value {
	if flag := v.Op.ArgumentFlag(); flag != 0 {
		return append(slices.Clip(v.Args), ConstBool(v.Flags.Has(flag)))
	}
	return v.Args
}

// IntrinsicName returns the function that LLVM's text calls for an instruction
// whose op [Op.IsIntrinsic], such as llvm.fma.v4f32.
func (v *Value) IntrinsicName() string {
	var overloaded []*Type
	switch v.Op {
	case OpAnyLane, OpMaskedStore, OpTranspose:
		overloaded = []*Type{v.arg(0).typ()}
	case OpMatrixMul:
		overloaded = []*Type{v.arg(0).typ(), v.arg(1).typ()}
	case OpLookup, OpCompress:
		overloaded = []*Type{v.Type, v.arg(0).typ()}
	case OpGather:
		overloaded = []*Type{v.Type, v.arg(1).typ()}
	case OpMemSet:
		overloaded = []*Type{v.arg(0).typ(), v.arg(2).typ()}
	case OpMemMove:
		overloaded = []*Type{v.arg(0).typ(), v.arg(1).typ(), v.arg(2).typ()}
	default:
		if v.Type != Void && !v.Op.is(trustedOnly) {
			overloaded = []*Type{v.Type}
		}
	}
	name := v.Op.String()
	for _, t := range overloaded {
		name += "." + mangle(t)
	}
	return name
}

func (p *printer) declareIntrinsic(v *Value) {
	p.put("declare ")
	p.typ(v.Type)
	p.put(" @", quoteGlobal(v.IntrinsicName()), "(")
	if v.Op == OpRows {
		p.put("...")
	} else {
		for i, arg := range intrinsicArgs(v) {
			p.comma(i)
			p.typ(arg.typ())
		}
	}
	p.put(")\n")
}
