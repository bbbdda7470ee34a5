package llvmtext

import (
	"slices"
	"strconv"
	"strings"

	"github.com/quern/quern/ir"
)

// A scope is the state of reading one function.
type scope struct {
	f       *ir.Function
	locals  map[localName]*symbol
	forward []*symbol // those that were used before their definition
	unnamed int       // the number of the next value or block without a name

	hasGoPos bool // positions come from attachments, not from the text's lines
	goPos    ir.Pos
}

type localName struct {
	name     string
	numbered bool
}

// A symbol is a value or a block, which may be known only from its uses so far.
type symbol struct {
	value   *ir.Value
	block   *ir.Block
	defined bool
	used    token
}

// unknownType is the type of an opaque instruction's result until a use states it.
var unknownType = ir.Foreign("unknown")

func (p *parser) function() {
	f := p.module.NewFunc("", nil)
	f.Pos = p.pos()
	p.scope = scope{f: f, locals: map[localName]*symbol{}}
	defined := p.next().text == "define"
	text := &ir.Text{Before: p.attributesBeforeType()}
	f.Result = p.typ()
	f.Name = p.claim()
	p.funcs[f.Name] = f
	p.expect("(")
	p.list(")", func() { p.parameter(text) })
	if hasGroups := p.functionAttributes(text, defined); hasGroups || text.Before != "" || text.After != "" || text.Params != nil {
		f.Text = text
	}
	if defined {
		p.body()
	}
	p.scope = scope{}
}

// attribute consumes one attribute or keyword with its argument.
func (p *parser) attribute() {
	if p.tok.kind == quoted {
		p.stringAttribute()
		return
	}
	tok := p.next()
	switch {
	case tok.kind == metadata:
		p.metadataNode()
	case p.at("("):
		p.skip()
	case tok.text == "align" || tok.text == "cc":
		p.natural()
	}
}

func (p *parser) attributesBeforeType() string {
	start := p.tok.offset
	for p.tok.kind == quoted || p.tok.kind == metadata || p.tok.kind == word && !p.atType() {
		if ahead := p.peek(); ahead.kind == global {
			p.expected("a type")
		}
		p.attribute()
	}
	return p.since(start)
}

// paramAttributes reads the attributes of parameter or argument i, of type t, into
// text. It returns the type that the attribute byval says is copied, or nil.
func (p *parser) paramAttributes(text *ir.Text, i int, t *ir.Type) (copied *ir.Type) {
	start := p.tok.offset
	for !p.atValue() {
		switch {
		case !t.IsPointer() || !p.accept("byval"):
			p.attribute()
		case p.accept("("):
			copied = p.typ()
			p.expect(")")
		default:
			copied = t.Elem
		}
	}
	if attributes := p.since(start); attributes != "" {
		text.Params = append(text.Params, make([]string, i-len(text.Params))...)
		text.Params = append(text.Params, attributes)
	}
	return copied
}

func (p *parser) parameter(text *ir.Text) {
	if p.f.Variadic {
		p.expected(`")" after "..."`)
	}
	if p.f.Variadic = p.accept("..."); p.f.Variadic {
		return
	}
	param := p.f.NewValue(ir.OpParam, p.typ())
	param.Elem = p.paramAttributes(text, len(p.f.Params), param.Type)
	name := token{line: p.tok.line}
	if p.tok.kind == local {
		name = p.next()
	}
	p.f.Params = append(p.f.Params, p.define(name, param))
}

// functionAttributes reads from the parameters to the body, and reports whether
// it met a group. What has a field of its own in ir.Function is left out of text.
func (p *parser) functionAttributes(text *ir.Text, defined bool) (hasGroups bool) {
	var words []string
	for defined && !p.at("{") || !defined && !p.atEndOfLine() {
		start := p.tok.offset
		switch {
		case p.at(`"` + ir.TrustedAttribute + `"`):
			p.f.Trusted = p.accept(p.tok.text)
			continue
		case p.at(`"` + ir.SerialAttribute + `"`):
			p.f.Serial = p.accept(p.tok.text)
			continue
		case p.accept(ir.PosAttachment):
			p.f.Pos = p.goPosition()
			continue
		case p.tok.kind == quoted:
			if text.Attributes == nil {
				text.Attributes = map[string]string{}
			}
			key, value := p.stringAttribute()
			text.Attributes[key] = value
		case p.tok.kind == group:
			p.groupUses, hasGroups = append(p.groupUses, groupUse{p.f, p.next()}), true
		case p.accept("personality") || p.accept("prefix") || p.accept("prologue"):
			p.typedValue()
		case p.accept("section") || p.accept("gc") || p.accept("partition"):
			p.expectKind(quoted, "a string")
		case p.tok.kind == word || p.tok.kind == metadata:
			p.attribute()
		default:
			p.expected(`an attribute or "{"`)
		}
		words = append(words, p.since(start))
	}
	text.After = strings.Join(words, " ")
	return hasGroups
}

// goPosition reads the node of a position attachment.
func (p *parser) goPosition() ir.Pos {
	if p.tok.kind == metadata { // LLVM has numbered the node, and moved what it applied to
		p.next()
		return p.pos()
	}
	p.hasGoPos = true
	p.expect("!")
	p.expect("{")
	if p.accept("}") {
		p.goPos = ir.Pos{}
		return p.goPos
	}
	if p.accept("!") {
		p.goPos.File = p.expectKind(quoted, "a file name").name()
		p.expect(",")
	}
	p.expect("i32")
	p.goPos.Line = p.natural()
	p.expect("}")
	return p.goPos
}

func (p *parser) body() {
	p.expect("{")
	var order []*ir.Block
	first := p.instructions
	for len(order) == 0 || !p.accept("}") {
		if p.accept("uselistorder") {
			p.restOfLine()
			continue
		}
		name := token{line: p.tok.line}
		if p.tok.kind == label {
			name = p.next()
		}
		b := p.defineBlock(name)
		order = append(order, b)
		for b.Terminator() == nil {
			if p.at("}") || p.tok.kind == label {
				p.fail("the block before this does not end in a branch or a return")
			}
			p.limit(p.instructions-first, ir.MaxInstructions, "instructions in a function")
			p.limit(p.instructions, maxInstructions, "instructions in a module")
			p.instructions++
			v := p.instruction()
			v.Block = b
			b.Values = append(b.Values, v)
		}
	}
	for _, s := range p.forward {
		if !s.defined {
			p.failAt(s.used.line, "%s is not defined", s.used.text)
		}
	}
	p.f.Blocks = slices.Clip(order)
}

// lookup returns the symbol that a use names.
func (p *parser) lookup(tok token) *symbol {
	key := localName{tok.name(), tok.isNumbered()}
	s := p.locals[key]
	if s == nil {
		s = &symbol{used: tok}
		p.locals[key], p.forward = s, append(p.forward, s)
	}
	return s
}

// introduce returns the symbol for a definition, and the name that it keeps. A
// token without text takes the next number.
func (p *parser) introduce(tok token) (*symbol, string) {
	var key localName
	if tok.text == "" {
		key = localName{strconv.Itoa(p.unnamed), true}
	} else {
		key = localName{tok.name(), tok.isNumbered()}
	}
	s := p.locals[key]
	if s == nil {
		s = &symbol{}
		p.locals[key] = s
	}
	if s.defined {
		p.failAt(tok.line, "%%%s is defined twice", key.name)
	}
	s.defined = true
	if !key.numbered {
		return s, key.name
	}
	if n, err := strconv.Atoi(key.name); err == nil {
		p.unnamed = n + 1
	}
	return s, ""
}

// use returns the value that tok names, which the text says is of type t.
func (p *parser) use(tok token, t *ir.Type) *ir.Value {
	s := p.lookup(tok)
	switch {
	case s.block != nil:
		p.failAt(tok.line, "%s is a block, not a value", tok.text)
	case s.value == nil:
		s.value = &ir.Value{Type: t}
	default:
		p.agree(s.value, t, tok)
	}
	return s.value
}

// agree checks the type that a use gives v.
func (p *parser) agree(v *ir.Value, t *ir.Type, use token) {
	switch {
	case v.Type == t || t == unknownType:
	case v.Type == unknownType:
		v.Type = t
	case !t.Accepts(v.Type):
		p.failAt(use.line, "%s has the type %v, but is used as %v", use.text, v.Type, t)
	case v.Op == ir.OpAlloca:
		// Only its uses tell whether an alloca's pointer is typed.
		v.Type = t
	}
}

// define names v. If earlier uses hold a stand-in, that becomes v and is returned.
func (p *parser) define(tok token, v *ir.Value) *ir.Value {
	s, name := p.introduce(tok)
	v.Name = name
	switch {
	case s.block != nil:
		p.failAt(s.used.line, "%s is a value, not a block", s.used.text)
	case s.value == nil:
		s.value = v
	default:
		p.agree(v, s.value.Type, s.used)
		*s.value = *v
	}
	return s.value
}

// blockNamed reads the name of a block.
func (p *parser) blockNamed() *ir.Block {
	tok := p.expectKind(local, "a block such as %entry")
	s := p.lookup(tok)
	if s.value != nil {
		p.failAt(tok.line, "%s is a value, not a block", tok.text)
	}
	if s.block == nil {
		s.block = p.f.NewBlock("")
	}
	return s.block
}

func (p *parser) label() *ir.Block {
	p.expect("label")
	return p.blockNamed()
}

func (p *parser) defineBlock(tok token) *ir.Block {
	s, name := p.introduce(tok)
	if s.value != nil {
		p.failAt(s.used.line, "%s is a block, not a value", s.used.text)
	}
	if s.block == nil {
		s.block = p.f.NewBlock("")
	}
	s.block.Name = name
	return s.block
}
