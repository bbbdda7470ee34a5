package gofront

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

// A function literal that comes as an argument is known by its machine code, and its variables
// are read from its closure. This file predicts how Go's compiler lays those out. The twin
// tries that on a copy of the literal, so a wrong prediction only leaves the loop to Go.

// maxCapturedBytes is the size up to which a closure may hold a variable's value.
const maxCapturedBytes = 128

// A literal is a function literal that a kernel inlines if it is given that one.
type literal struct {
	code *ast.FuncLit
	info *types.Info
	// name and cache are those of the function that makes its copy, and of its twin.Literal.
	name, cache string
}

// A capture is a variable that a closure holds, or holds the address of.
type capture struct {
	*types.Var
	byPointer bool
}

// captures returns the variables of a literal's closure, or false if a twin could not name them.
func (k *Kernel) captures(code *ast.FuncLit) (all []capture, ok bool) {
	for _, object := range freeObjects(k.fn.info, code) {
		v, ok := object.(*types.Var)
		if !ok || hasTypeParams(v.Type()) || k.unnameable(v.Type()) != nil || sizes.Sizeof(v.Type()) == 0 {
			return nil, false
		}
		all = append(all, capture{v, sizes.Sizeof(v.Type()) > maxCapturedBytes || k.mayChangeOnceCaptured(v, code)})
	}
	return all, true
}

func (k *Kernel) mayChangeOnceCaptured(v *types.Var, code *ast.FuncLit) bool {
	around, _ := astutil.PathEnclosingInterval(k.program.fileAt(k.Func.Pkg(), code.Pos()), code.Pos(), code.End())
	decl, from := around[len(around)-2], code.Pos()
	for _, node := range around {
		switch node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			if v.Pos() < node.Pos() {
				from = v.Pos()
			}
		}
	}
	if v.Kind() == types.ResultVar || addressedVariables(k.fn.info, decl)[v] {
		return true
	}
	for node := range ast.Preorder(decl) {
		if s, ok := node.(ast.Stmt); ok && s.Pos() >= from && slices.Contains(assignedBy(k.fn.info, s), v) {
			return true
		}
	}
	return false
}

// closureType returns the memory of a closure, which starts with the address of its code.
func closureType(pkg *types.Package, captures []capture) *types.Struct {
	fields := []*types.Var{types.NewField(0, pkg, "_", types.Typ[types.Uintptr], false)}
	for _, c := range captures {
		t := c.Type()
		if c.byPointer {
			t = types.NewPointer(t)
		}
		fields = append(fields, types.NewField(0, pkg, c.Name(), t, false))
	}
	return types.NewStruct(fields, nil)
}

// assumeLiteral returns Go code for the address of the literal's code, if the function in a field
// of the block is that literal, and the means to call it.
func (l *lowerer) assumeLiteral(code *ast.FuncLit, function value, field int) (expected string, call func([]value) []value) {
	k, name := l.kernel, fmt.Sprint("literal", field)
	lit := literal{code, k.fn.info, k.Global(name), k.Global(name + " seen")}
	l.needs.literals = appendNew(l.needs.literals, lit)
	captures, _ := k.captures(code)
	expected = fmt.Sprintf("%s(&%s, %s, %s)", l.twinFunc("CodeIfSame"), lit.cache, l.fieldText(field), lit.name)
	return expected, func(args []value) []value {
		f := l.newFrame(k.fn, nil, k.Options)
		f.code, f.addressed = code, addressedVariables(k.fn.info, code)
		for i, c := range captures {
			p := l.field(l.pointee(value{types.NewPointer(closureType(k.Func.Pkg(), captures)), function.parts}), i+1)
			if c.byPointer {
				p = l.pointee(l.load(p))
			}
			f.variables[c.Var] = l.checked(p)
		}
		return l.inline(f, args)
	}
}

// literalText declares the function that makes a copy of a literal, with the variables of a closure.
func (c *Copies) literalText(l literal) string {
	k := c.kernel
	captures, _ := k.captures(l.code)
	closure := k.Local("quernClosure")
	var names, values []string
	var body string
	for _, v := range captures {
		value := closure + "." + v.Name()
		if v.byPointer {
			body += fmt.Sprintf("%s = &%s\n", value, v.Name())
			value = "*new(" + types.TypeString(v.Type(), c.qualifier) + ")"
		}
		names, values = append(names, v.Name()), append(values, value)
	}
	if captures != nil {
		body = fmt.Sprintf("%s := %s\n%s", strings.Join(names, ", "), strings.Join(values, ", "), body)
	}
	result, twin := types.TypeString(l.info.TypeOf(l.code), c.qualifier), c.qualifier(twinPackage)
	return fmt.Sprintf(literalMaker, l.cache, twin, l.name, closure, types.TypeString(closureType(k.Func.Pkg(), captures), c.qualifier), result,
		body, copier{k.program, l.info, c.inOwnCode, nil}.copy(l.code).text, k.Local("quernInlined"), k.Local("quernMake"))
}

// literalMaker gives either form of a literal: Go compiles it anew, and otherwise, where it inlines the function around it.
const literalMaker = `var %[1]s %[2]s.Literal

func %[3]s(%[4]s *%[5]s, %[9]s bool) %[6]s {
	%[10]s := func() %[6]s {
		%[7]sreturn %[8]s
	}
	if %[9]s {
		return %[10]s()
	}
	return %[2]s.Detach(%[10]s)()
}`
