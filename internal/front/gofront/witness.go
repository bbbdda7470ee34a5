package gofront

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/format"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strings"

	"github.com/quern/quern/ir"
	"github.com/quern/quern/twin/v2"
)

// Copies are the functions that one generated file holds as they were, for its twins to
// compare with the machine code of the originals. A copy has the values of its constants.
// Those of the package's own functions use the same types and helpers as the originals.
// Another package's have private names, so all that they use is copied too.
type Copies struct {
	kernel    *Kernel // any of the file's
	tag       string  // keeps the names apart from those of the package's other generated files
	qualifier types.Qualifier
	// standardConstants are the standard library's constants that the copies fix.
	standardConstants []*types.Const

	witnesses map[*ast.FuncDecl]*witness
	declared  map[string]bool
	functions strings.Builder
	others    []string
	// mirrored counts the declarations of other packages.
	mirrored int
}

// A witness is a function's copy, after the function that pairs the two.
type witness struct {
	pair string
	file string
	// lines holds, by line of the source, the copy's line from the call of twin.Pair.
	lines map[int]int
}

// NewCopies starts the copies of a generated file, which has these needs.
func NewCopies(k *Kernel, tag string, qualifier types.Qualifier, needs []*Needs) *Copies {
	c := &Copies{kernel: k, tag: tag, qualifier: qualifier, witnesses: map[*ast.FuncDecl]*witness{}, declared: map[string]bool{}}
	for _, n := range needs {
		c.standardConstants = append(c.standardConstants, n.standardConstants...)
	}
	return c
}

// String returns the declarations.
func (c *Copies) String() string { return c.functions.String() + strings.Join(c.others, "\n\n") + "\n" }

// Name returns a package-level name of these words that is the file's own.
func (c *Copies) Name(words ...string) string {
	return c.kernel.program.global(c.kernel.Func.Pkg(), append([]string{c.tag}, words...)...)
}

// declare adds a declaration, unless the name has one.
func (c *Copies) declare(name string, text func() string) {
	if !c.declared[name] {
		c.declared[name] = true
		declaration := text()
		c.others = append(c.others, declaration)
	}
}

// Pairs returns an expression for each twin.Function that n has, in terms of the kernel's type parameters.
func (c *Copies) Pairs(n *Needs) (pairs []string) {
	for _, f := range n.functions {
		pairs = append(pairs, c.witness(f.function).pair+TypeArgsText(f.typeArgs, c.qualifier)+"()")
	}
	for _, l := range n.literals {
		c.declare(l.name, func() string { return c.literalText(l) })
	}
	return pairs
}

// Site returns the number by which a twin with these needs finds a line, or 0.
func (c *Copies) Site(n *Needs, at ir.Pos) int {
	for i, f := range n.functions {
		if w := c.witness(f.function); w.file == at.File && w.lines[at.Line] > 0 && w.lines[at.Line] < twin.SiteLines {
			return i*twin.SiteLines + w.lines[at.Line]
		}
	}
	return 0
}

func (c *Copies) witness(fn *function) *witness {
	if w := c.witnesses[fn.decl]; w != nil {
		return w
	}
	p, own := c.kernel.program, c.kernel.Func.Pkg()
	name := strings.TrimPrefix(receiverName(fn.decl)+"."+fn.object.Name(), ".")
	if fn.object.Pkg() != own {
		name = fn.object.Pkg().Name() + "." + name
	}
	w := &witness{pair: c.Name("pair", c.unique(fn.object), name), file: p.fset.Position(fn.decl.Pos()).Filename, lines: map[int]int{}}
	c.witnesses[fn.decl] = w

	var body copied
	var copy string
	original := funcExpression(fn.object, c.inOwnCode)
	if fn.object.Pkg() != own {
		copy = funcExpression(fn.object, c.mirror)
	} else {
		copy, body = c.copyOwn(fn, c.Name("copy", name))
		if fn.object.Signature().RecvTypeParams().Len() > 0 {
			again, second := c.copyOwn(fn, c.Name("copy again", name))
			copy, c.others = copy+", "+again, append(c.others, second.text)
		}
	}
	params, _ := TypeParamsText(declaredTypeParams(fn.object), c.qualifier)
	pair := fmt.Sprintf("%s.Pair(%q, %s, %s)", c.qualifier(twinPackage), name, original, copy)
	if hasOwnDictionaries(fn) {
		pair += ".WithDictionaries()"
	}
	head := fmt.Sprintf("//go:noinline\nfunc %s%s() %s.Function {\nreturn %s\n}\n\n", w.pair, params, c.qualifier(twinPackage), pair)
	text := head + body.text
	if formatted, err := format.Source([]byte(text)); err == nil {
		text = string(formatted)
	}
	lines := identifierLines(text)
	pairedAt := lines[len(identifierLines(head))-1]
	for i, line := range slices.Backward(body.lines) {
		w.lines[line] = lines[len(lines)-len(body.lines)+i] - pairedAt
	}
	c.functions.WriteString(text + "\n\n")
	return w
}

// copyOwn copies a function of the package under a name. It also returns the copy as a value.
func (c *Copies) copyOwn(fn *function, name string) (string, copied) {
	rename := func(object types.Object) string {
		if origin(object) == fn.object {
			return name
		}
		return c.inOwnCode(object)
	}
	return funcExpression(fn.object, rename), copier{c.kernel.program, fn.info, rename, nil}.copyFunc(fn.decl, name)
}

// declaredTypeParams is [typeParams] with the names that a receiver's type gives them.
func declaredTypeParams(fn *types.Func) (params []*types.TypeParam) {
	if fn.Signature().TypeParams().Len() > 0 {
		return typeParams(fn)
	}
	if named := receiverType(fn); named != nil {
		params = slices.Collect(named.Origin().TypeParams().TypeParams())
	}
	return params
}

// receiverType returns the type that fn is a method of, or nil.
func receiverType(fn *types.Func) *types.Named {
	if recv := fn.Signature().Recv(); recv != nil {
		named, _ := types.Unalias(pointee(recv.Type())).(*types.Named)
		return named
	}
	return nil
}

// funcExpression returns a function or method as a value, for its [declaredTypeParams].
func funcExpression(fn *types.Func, rename func(types.Object) string) string {
	name := func(object types.Object, params []*types.TypeParam) string {
		_, passed := TypeParamsText(params, nil)
		if renamed := rename(object); renamed != "" {
			return renamed + passed
		}
		return object.Name() + passed
	}
	params, named := declaredTypeParams(fn), receiverType(fn)
	if named == nil {
		return name(fn, params)
	}
	ofReceiver := named.TypeParams().Len()
	receiver := name(named.Obj(), params[:ofReceiver])
	if hasPointerReceiver(fn) {
		receiver = "(*" + receiver + ")"
	}
	return receiver + "." + name(fn, params[ofReceiver:])
}

// inOwnCode renames objects in the copies of the package's own code.
func (c *Copies) inOwnCode(object types.Object) string {
	if !isPackageLevel(object) {
		return ""
	}
	if k, ok := object.(*types.Const); ok && c.fixes(k) {
		name := c.Name("const", c.unique(k), qualified(namesFrom(c.kernel.Func.Pkg()), k))
		c.declare(name, func() string {
			value, real := c.constantText(k), qualified(c.qualifier, k)
			switch t := k.Type(); {
			case isUntyped(t):
			case c.kernel.unnameable(t) == nil:
				value = fmt.Sprintf("%s(%s)", types.TypeString(t, c.qualifier), value)
			case k.Val().Kind() == constant.Bool || k.Val().Kind() == constant.String:
				// Its type cannot be named, so fail to compile if its value changes.
				return fmt.Sprintf("const %s = %s\n\nvar _ = map[bool]int{0 != 0: 0, %[2]s == %s: 1}", name, real, value)
			default:
				value = real + "*0 + " + value
			}
			return fmt.Sprintf("const %s = %s", name, value)
		})
		return name
	}
	return qualified(c.qualifier, object)
}

func isUntyped(t types.Type) bool {
	basic, ok := t.(*types.Basic)
	return ok && basic.Info()&types.IsUntyped != 0
}

// fixes reports whether the copies hold the value of a constant. The standard library's
// differ only by platform, and those of math are the same on all that have generated code.
func (c *Copies) fixes(k *types.Const) bool {
	if !c.kernel.program.isStandard(k.Pkg()) {
		return true
	}
	return slices.Contains(c.standardConstants, k) && !strings.HasPrefix(k.Pkg().Path(), "math")
}

// unique returns a word that keeps apart the objects of packages with the same name, or "".
func (c *Copies) unique(object types.Object) string {
	for other := range c.kernel.program.packages {
		if pkg := object.Pkg(); pkg != c.kernel.Func.Pkg() && other.Name() == pkg.Name() && other.Path() != pkg.Path() && !c.kernel.program.isStandard(other) {
			return pkg.Path()
		}
	}
	return ""
}

// constantText returns an untyped expression with a constant's value, and its kind if it is untyped.
func (c *Copies) constantText(k *types.Const) string {
	value, basic := k.Val(), k.Type().Underlying().(*types.Basic)
	text := constantText(value)
	switch info := basic.Info(); {
	case info&types.IsBoolean != 0:
		return map[bool]string{true: "0 == 0", false: "0 != 0"}[constant.BoolVal(value)]
	case info&types.IsComplex != 0:
		return fmt.Sprintf("(%s) + (%s)*1i", floatText(constant.Real(value)), floatText(constant.Imag(value)))
	case info&types.IsFloat != 0:
		return floatText(value)
	case basic.Kind() == types.UntypedRune:
		return `'\x00' + ` + text
	case info&types.IsInteger != 0:
		text = constant.ToInt(value).ExactString()
		magnitude, _ := constant.Float64Val(value)
		if kind := basic.Kind(); math.Abs(magnitude) >= 1<<33 && kind != types.Int64 && kind != types.Uint64 {
			// It may come from the size of an int, and the copy has to compile where that is 32 bits.
			text += " >> (32 - ^uint(0)>>63*32)"
		}
	}
	return text
}

// floatText returns an untyped floating-point expression with exactly the value c.
func floatText(c constant.Value) string {
	text := constant.ToFloat(c).ExactString()
	if strings.Contains(text, "p") {
		return text
	}
	return strings.Replace(text, "/", ".0/", 1) + ".0"
}

// whyNoCopy returns why fn's copy would not compile as it does, or "".
func whyNoCopy(fn *function) (at token.Pos, why string) {
	for node := range ast.Preorder(fn.decl) {
		name, _ := node.(*ast.Ident)
		for arg := range fn.info.Instances[name].TypeArgs.Types() {
			isOwn := fn.info.Uses[name] == fn.object && !hasTypeParams(arg)
			if isOwn || hasLocalType(arg) && !ignoresDictionary(fn.info.Uses[name]) {
				return name.Pos(), "instantiates " + name.Name + " in a way that keeps a twin from noticing edits"
			}
		}
	}
	return token.NoPos, ""
}

func hasLocalType(t types.Type) bool {
	return eachPart(t, func(t types.Type) bool { return typeName(t) != nil && isLocal(typeName(t)) })
}

// ignoresDictionary reports whether a generic function does the same for all types that share its machine code.
func ignoresDictionary(generic types.Object) bool {
	_, isFunc := generic.(*types.Func)
	return isFunc && slices.Contains([]string{"cmp", "maps", "slices"}, generic.Pkg().Path())
}

// hasOwnDictionaries reports whether fn gives its own types to generic functions, and its copy others.
func hasOwnDictionaries(fn *function) bool {
	for node := range ast.Preorder(fn.decl) {
		if name, _ := node.(*ast.Ident); slices.ContainsFunc(slices.Collect(fn.info.Instances[name].TypeArgs.Types()), hasLocalType) {
			return true
		}
	}
	return false
}
