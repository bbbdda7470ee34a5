package llvmtext

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/quern/quern/ir"
)

// A typeTable resolves named types. One that is used ahead of its definition is
// read from there at once, so that every type is complete when an instruction
// looks into it.
type typeTable struct {
	start  lexer            // the text's first token
	bodies map[string]lexer // where each definition goes on after "type"
	named  map[string]*ir.Type
	ends   map[string]lexer // where each definition that was read ends
	unmet  map[string]int   // the line of each definition that the top level has not come to
	queue  []string         // structs that are known by name, with their bodies still to read
	typed  bool             // the text has typed pointers
	last   *ir.Type         // the last vector type, which saves looking it up
}

const maxAliasBytes = 256

var scalarTypes = map[string]*ir.Type{
	"void": ir.Void, "half": ir.Half, "bfloat": ir.BFloat, "float": ir.Float, "double": ir.Double, "ptr": ir.Ptr,
	"i1": ir.I1, "i8": ir.I8, "i16": ir.I16, "i32": ir.I32, "i64": ir.I64,
}

var foreignTypes = wordSet("x86_fp80 fp128 ppc_fp128 x86_mmx x86_amx token metadata label target")

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		set[w] = true
	}
	return set
}

func isIntType(text string) bool { return len(text) > 1 && text[0] == 'i' && isDigit(text[1]) }

func (p *parser) atType() bool {
	if p.tok.kind == word {
		return isIntType(p.tok.text) || scalarTypes[p.tok.text] != nil || foreignTypes[p.tok.text]
	}
	return p.tok.kind == local || p.at("<") || p.at("[") || p.at("{")
}

// enter counts a level of nesting.
func (p *parser) enter() {
	if p.depth++; p.depth > ir.MaxNesting {
		p.fail("types and constants nest more than %d deep", ir.MaxNesting)
	}
}

func (p *parser) typ() *ir.Type {
	outer := p.depth
	p.enter()
	t := p.baseType()
	for p.tok.kind == punctuation || p.at("addrspace") {
		switch {
		case p.at("("):
			t = p.signature(t)
		case p.at("*") || p.at("addrspace"):
			space := p.addrSpace()
			if t == ir.Void || t.IsPointer() && t.Elem == nil {
				p.fail("%v* is not a type: use ptr", t)
			}
			p.expect("*")
			t, p.types.typed = ir.PointerTo(t, space), true
		default:
			p.depth = outer
			return t
		}
		p.enter()
	}
	p.depth = outer
	return t
}

// addrSpace reads an optional addrspace(n).
func (p *parser) addrSpace() int {
	if !p.accept("addrspace") {
		return 0
	}
	p.expect("(")
	space := p.natural()
	p.expect(")")
	return space
}

func (p *parser) baseType() *ir.Type {
	start := p.tok.offset
	if t := scalarTypes[p.tok.text]; t != nil {
		if p.next(); t == ir.Ptr && p.at("addrspace") {
			return ir.PointerTo(nil, p.addrSpace())
		}
		return t
	}
	switch {
	case p.tok.kind == local:
		return p.namedType(p.next())
	case p.at("{") || p.at("<") && p.peek().text == "{":
		packed, fields := p.structBody()
		return ir.Struct(packed, fields...)
	case p.accept("<"):
		return p.vectorType(start)
	case p.accept("["):
		n := p.natural()
		p.expect("x")
		elem := p.typ()
		p.expect("]")
		return ir.Array(elem, n)
	case p.tok.kind == word && isIntType(p.tok.text):
		bits, err := strconv.Atoi(p.tok.text[1:])
		if err != nil || bits < 1 || bits > ir.MaxIntBits {
			p.expected("an integer type of 1 to 2^23 bits")
		}
		p.next()
		return ir.Int(bits)
	case !foreignTypes[p.tok.text]:
		p.expected("a type")
	}
	if p.next().text == "target" {
		p.skip()
	}
	return ir.Foreign(p.since(start))
}

func (p *parser) vectorType(start int) *ir.Type {
	scalable := p.accept("vscale")
	if scalable {
		p.expect("x")
	}
	lanes := p.natural()
	if lanes < 1 || lanes > ir.MaxLanes {
		p.fail("a vector has 1 to %d lanes, not %d", ir.MaxLanes, lanes)
	}
	p.expect("x")
	elem := p.typ()
	if elem.Bits == 0 && elem.Kind != ir.ForeignKind {
		p.fail("a vector holds integers, floats or pointers, not %v", elem)
	}
	p.expect(">")
	if scalable || elem.Kind == ir.ForeignKind {
		return ir.Foreign(p.since(start))
	}
	if last := p.types.last; last == nil || last.Elem != elem || last.Len != lanes {
		p.types.last = ir.Vector(elem, lanes)
	}
	return p.types.last
}

// list reads items with commas between them, and the bracket that closes them.
func (p *parser) list(closing string, item func()) {
	if p.accept(closing) {
		return
	}
	item()
	for n := 1; p.accept(","); n++ {
		if closing != "]" { // an array's type bounds its elements
			p.limit(n, maxItems, "fields or parameters")
		}
		item()
	}
	p.expect(closing)
}

func (p *parser) structBody() (packed bool, fields []*ir.Type) {
	packed = p.accept("<")
	p.expect("{")
	p.list("}", func() { fields = append(fields, p.typ()) })
	if packed {
		p.expect(">")
	}
	return packed, fields
}

func (p *parser) signature(result *ir.Type) *ir.Type {
	var params []*ir.Type
	variadic := false
	p.expect("(")
	p.list(")", func() {
		if variadic = p.accept("..."); !variadic {
			params = append(params, p.typ())
		}
	})
	return ir.Signature(result, variadic, params...)
}

// isTypeName reports whether the text defines a type of that name. The first
// call finds all definitions, so that a text without named types is read once.
func (p *parser) isTypeName(name string) bool {
	table := &p.types
	if table.bodies == nil {
		table.bodies, table.named, table.ends = map[string]lexer{}, map[string]*ir.Type{}, map[string]lexer{}
		table.unmet = map[string]int{}
		for l := table.start; l.tok.kind != endOfText; {
			if tok := l.next(); tok.kind == local && l.accept("=") && l.accept("type") {
				l.limit(len(table.bodies), maxDefinitions, "named types")
				if _, twice := table.bodies[tok.name()]; twice {
					l.failAt(tok.line, "type %s is defined twice", tok.text)
				}
				table.bodies[tok.name()], table.unmet[tok.name()] = l, tok.line
			}
		}
	}
	_, defined := table.bodies[name]
	return defined
}

func (p *parser) typeDefinition() {
	tok := p.next()
	p.expect("=")
	p.expect("type")
	if t := p.namedType(tok); t.Name == tok.name() && t.IsAggregate() {
		p.module.Types = append(p.module.Types, t)
	}
	p.lexer = p.types.ends[tok.name()]
	delete(p.types.unmet, tok.name())
}

// refuseBuriedTypes fails if a definition lies in text that was kept unread, as it would be printed twice.
func (p *parser) refuseBuriedTypes() {
	if lines := slices.Collect(maps.Values(p.types.unmet)); len(lines) > 0 {
		p.failAt(slices.Min(lines), "this type is defined inside another definition; give it a line of its own")
	}
}

// namedType reads the bodies of structs from a queue, as a chain of structs that
// point to each other may be far longer than the limit on nesting.
func (p *parser) namedType(tok token) *ir.Type {
	table, name := &p.types, tok.name()
	if !p.isTypeName(name) || name == "" {
		p.failAt(tok.line, "type %s is not defined", tok.text)
	}
	if t, known := table.named[name]; known {
		if t == nil {
			p.failAt(tok.line, "type %s is defined by itself", tok.text)
		}
		return t
	}
	resume := p.lexer
	defer func() { p.lexer = resume }()
	p.lexer = table.bodies[name]
	isStruct := p.at("opaque") || p.at("{") || p.at("<") && p.peek().text == "{"
	if _, _, isMatrix := matrixShape(name); isMatrix && !p.at("opaque") || !isStruct {
		table.named[name] = nil
		table.named[name] = p.asMatrix(name, p.typ())
		table.ends[name] = p.lexer
		// Such a name is printed as what it stands for, which could double at each step.
		if !isStruct && len(table.named[name].String()) > maxAliasBytes {
			p.failAt(tok.line, "type %s is not a struct, so it may stand for at most %d bytes of text", tok.text, maxAliasBytes)
		}
		return table.named[name]
	}
	table.named[name] = ir.NamedStruct(name)
	if table.queue = append(table.queue, name); len(table.queue) == 1 {
		for i := 0; i < len(table.queue); i++ {
			p.readStruct(table.queue[i])
		}
		table.queue = nil
	}
	return table.named[name]
}

func (p *parser) readStruct(name string) {
	t := p.types.named[name]
	p.lexer = p.types.bodies[name]
	if t.Opaque = p.accept("opaque"); !t.Opaque {
		t.Packed, t.Fields = p.structBody()
	}
	p.types.ends[name] = p.lexer
}

// matrixShape reads a name such as class.matrix.float.4.3, which LLVM may have
// given a further suffix to make it unique.
func matrixShape(name string) (rows, cols int, ok bool) {
	rest, ok := strings.CutPrefix(name, ir.MatrixPrefix)
	parts := strings.SplitN(rest, ".", 4)
	if !ok || len(parts) < 3 {
		return 0, 0, false
	}
	rows, rowsErr := strconv.Atoi(parts[1])
	cols, colsErr := strconv.Atoi(parts[2])
	return rows, cols, rowsErr == nil && colsErr == nil
}

// asMatrix returns the matrix that a type's name and body describe, or the body
// itself if the name is not that of a matrix.
func (p *parser) asMatrix(name string, body *ir.Type) *ir.Type {
	rows, cols, ok := matrixShape(name)
	if !ok {
		return body
	}
	if row := body.Part(0).Part(0); row.IsVector() && body == ir.Struct(false, ir.Array(ir.Vector(row.Elem, cols), rows)) {
		return ir.NamedMatrix(name, row.Elem, rows, cols)
	}
	p.failAt(p.types.bodies[name].tok.line, "matrix %%%s needs the body { [%d x <%d x element>] }, not %v", name, rows, cols, body)
	return nil
}
