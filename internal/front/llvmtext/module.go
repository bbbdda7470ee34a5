// Package llvmtext reads LLVM's textual IR, as clang, Julia, DXC and package
// ir's printer write it.
//
// What quern has no use for, such as attributes, metadata and instructions that
// it cannot run, is kept as text (see [ir.Text]), so that printing the module
// gives it back. Comments are dropped.
package llvmtext

import (
	"fmt"
	"maps"
	"strings"

	"github.com/quern/quern/ir"
)

type parser struct {
	lexer
	depth        int // of nested types and constants
	instructions int // read so far

	module       *ir.Module
	head, tail   strings.Builder
	types        typeTable
	funcs        map[string]*ir.Function
	globals      map[string]*ir.Global
	references   []reference
	groups       map[string]map[string]string // the string attributes of each group
	groupUses    []groupUse
	intrinsics   map[string]bool // the callees that became ops
	bytes        *[256]*ir.Value // shared by all strings
	elements     map[spelling]*ir.Value
	uniformMasks map[int][]int

	scope
}

// A reference is a value that names a global or function, which may be defined later.
type reference struct {
	value *ir.Value
	name  token
}

type groupUse struct {
	f     *ir.Function
	group token
}

// Parse reads a module. The name, which may be empty, is the file in positions
// and errors. Parse checks syntax and names; [ir.Verify] checks the rest.
func Parse(name, text string) (m *ir.Module, err error) {
	if cause := unreadable(text); cause != "" {
		if name != "" {
			cause = name + ": " + cause
		}
		return nil, fmt.Errorf("%s", cause)
	}
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *syntaxError:
			m, err = nil, failure
		default:
			panic(failure)
		}
	}()
	p := &parser{
		lexer:        lexer{file: name, text: strings.TrimPrefix(text, "\ufeff"), tok: token{line: 1}},
		module:       ir.NewModule(),
		funcs:        map[string]*ir.Function{},
		globals:      map[string]*ir.Global{},
		groups:       map[string]map[string]string{},
		intrinsics:   map[string]bool{},
		elements:     map[spelling]*ir.Value{},
		uniformMasks: map[int][]int{},
	}
	p.next()
	p.types.start = p.lexer
	for p.tok.kind != endOfText {
		p.entity()
	}
	p.finish()
	return p.module, nil
}

// unreadable says why text as a whole is not for Parse, or returns "".
func unreadable(text string) string {
	switch {
	case len(text) > MaxBytes:
		return fmt.Sprintf("the text is longer than the limit of %d MiB", MaxBytes>>20)
	case strings.HasPrefix(text, "BC\xc0\xde") || strings.HasPrefix(text, "\xde\xc0\x17\x0b"):
		return "this is LLVM bitcode, not text: use llvm-dis, or clang -S -emit-llvm"
	case strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff"):
		return "the text is in UTF-16: save it as UTF-8"
	}
	return ""
}

// entity reads one top-level definition.
func (p *parser) entity() {
	start := p.tok.offset
	switch {
	case p.at("define") || p.at("declare"):
		p.function()
	case p.tok.kind == global:
		p.global()
	case p.tok.kind == local:
		p.typeDefinition()
	case p.accept("attributes"):
		p.attributeGroup()
		fmt.Fprintln(&p.tail, p.since(start))
	case p.tok.kind == metadata || strings.HasPrefix(p.tok.text, "^"):
		p.next()
		p.expect("=")
		if p.accept("distinct"); p.tok.kind == label {
			p.next()
			p.skip()
		} else {
			p.metadataNode()
		}
		fmt.Fprintln(&p.tail, p.since(start))
	case p.at("source_filename") || p.at("target") || p.at("module") || p.tok.kind == otherName:
		p.next()
		p.restOfLine()
		fmt.Fprintln(&p.head, p.since(start))
	case p.accept("uselistorder") || p.accept("uselistorder_bb"):
		p.restOfLine()
	default:
		p.expected("a definition or declaration of LLVM IR")
	}
}

// restOfLine consumes what is left of a definition that takes one line.
func (p *parser) restOfLine() string {
	start := p.tok.offset
	for !p.atEndOfLine() {
		p.skip()
	}
	return p.since(start)
}

func (p *parser) atEndOfLine() bool {
	carriesOn := p.at(",") || p.at("=") || p.tok.kind == quoted || p.tok.kind == group
	return p.tok.kind == endOfText || p.tok.startsLine && !carriesOn || p.at("define") || p.at("declare")
}

// metadataNode consumes a node such as !5, !{i32 1} or !DILocation(line: 3).
func (p *parser) metadataNode() {
	switch {
	case p.accept("!"):
		p.skip()
	case p.tok.kind == metadata:
		if p.next(); p.at("(") {
			p.skip()
		}
	case p.tok.kind == word: // the typed values of old metadata, and a summary's flags
		p.restOfLine()
	default:
		p.expected("metadata")
	}
}

func (p *parser) attributeGroup() {
	name := p.expectKind(group, "an attribute group such as #0")
	p.expect("=")
	p.expect("{")
	attributes := map[string]string{}
	for !p.accept("}") {
		if p.tok.kind == quoted {
			key, value := p.stringAttribute()
			attributes[key] = value
		} else {
			p.skip()
		}
	}
	p.groups[name.text] = attributes
}

func (p *parser) stringAttribute() (key, value string) {
	key = p.next().name()
	if p.accept("=") {
		value = p.expectKind(quoted, "a string").name()
	}
	return key, value
}

// claim takes the name of a new function or global.
func (p *parser) claim() string {
	tok := p.expectKind(global, "a name such as @f")
	p.limit(len(p.funcs)+len(p.globals), maxDefinitions, "functions and globals")
	name := tok.name()
	if p.funcs[name] != nil || p.globals[name] != nil {
		p.failAt(tok.line, "%s is defined twice", tok.text)
	}
	if name == "" {
		p.failAt(tok.line, "a name cannot be empty")
	}
	return name
}

func (p *parser) global() {
	g := &ir.Global{Pos: p.pos(), Text: &ir.Text{}}
	g.Name = p.claim()
	p.globals[g.Name] = g
	p.module.Globals = append(p.module.Globals, g)
	p.expect("=")
	start, external := p.tok.offset, false
	var words []string
	for !p.at("global") && !p.at("constant") {
		switch wordStart := p.tok.offset; {
		case p.at("alias") || p.at("ifunc"):
			p.restOfLine()
			g.Type, g.Text.Form = ir.Foreign("alias"), []string{p.since(start)}
			return
		case p.at("addrspace"):
			g.AddrSpace = p.addrSpace()
		case p.tok.kind != word || p.atType():
			p.expected(`"global" or "constant"`)
		default:
			external = external || p.at("external") || p.at("extern_weak")
			p.attribute()
			words = append(words, p.since(wordStart))
		}
	}
	g.Text.Before = strings.Join(words, " ")
	g.Constant = p.next().text == "constant"
	g.Type = p.typ()
	if !external {
		g.Init = p.value(g.Type)
	}
	g.Text.After = p.restOfLine()
}

// finish ties up what may be used before it is defined.
func (p *parser) finish() {
	p.refuseBuriedTypes()
	for _, ref := range p.references {
		p.resolve(ref)
	}
	for _, use := range p.groupUses {
		// As in LLVM, a group that is not defined is empty.
		attributes := maps.Clone(p.groups[use.group.text])
		if attributes != nil {
			maps.Copy(attributes, use.f.Text.Attributes)
			use.f.Text.Attributes = attributes
		}
	}
	// The printer declares the intrinsics that ops need, so a bare declaration
	// of one says nothing.
	kept := p.module.Funcs[:0]
	for _, f := range p.module.Funcs {
		if _, ok := f.Attribute(ir.TrustedAttribute); ok {
			f.Trusted = true
		}
		if _, ok := f.Attribute(ir.SerialAttribute); ok {
			f.Serial = true
		}
		if !p.intrinsics[f.Name] || f.Text != nil || len(f.Blocks) > 0 {
			kept = append(kept, f)
		}
	}
	p.module.Funcs = kept
	if p.head.Len() > 0 || p.tail.Len() > 0 {
		p.module.Text = &ir.Text{Before: p.head.String(), After: p.tail.String()}
	}
}

func (p *parser) resolve(ref reference) {
	name, v := ref.name.name(), ref.value
	f, g := p.funcs[name], p.globals[name]
	delete(p.intrinsics, name)
	switch {
	case f == nil && g == nil && strings.HasPrefix(name, "llvm."):
		// LLVM's own intrinsics need no declaration.
		switch v.Op {
		case ir.OpOpaque, ir.OpOpaqueBr:
			v.Func = &ir.Function{Name: name, Result: ir.Void}
			return
		case ir.OpCall:
			p.declareFromCall(name, v)
			p.resolve(ref)
			return
		}
		fallthrough
	case f == nil && g == nil:
		p.failAt(ref.name.line, "%s is not defined or declared", ref.name.text)
	case v.Op == ir.OpOpaque || v.Op == ir.OpOpaqueBr:
		v.Func = f
		return
	case v.Op == ir.OpCall:
		v = v.Args[0]
	}
	if v.Global = g; f != nil {
		v.Op, v.Func = ir.OpFunc, f
	}
}

func (p *parser) declareFromCall(name string, call *ir.Value) {
	var params []*ir.Type
	for _, arg := range call.Args[1:] {
		params = append(params, arg.Type)
	}
	p.funcs[name] = p.module.NewFunc(name, call.Type, params...)
}
