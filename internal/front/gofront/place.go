package gofront

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/quern/quern/ir"
)

// A place is where a Go value is kept: in registers, or at an address.
type place struct {
	typ       types.Type
	registers []*register
	address   *ir.Value
	route     route
	global    bool // it lies inside a package-level variable
	isSize    bool // it is a fixed element of a field that is an array of int
	// pending holds the checks to make before the place is used. They wait because
	// "a[i], b[j] = x, y" writes a[i] even when j is out of range.
	pending []*ir.Value
}

// place returns where the value of e is. One that has no place yet is given one.
func (l *lowerer) place(e ast.Expr) place {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := l.frame.fn.info.ObjectOf(e).(*types.Var); ok {
			return l.variable(v)
		}
	case *ast.StarExpr:
		return l.pointee(l.expr(e.X))
	case *ast.IndexExpr:
		if namedFunc(l.frame.fn.info, e) == nil {
			return l.indexed(e)
		}
	case *ast.SelectorExpr:
		selection := l.frame.fn.info.Selections[e]
		if selection == nil {
			return l.place(e.Sel)
		}
		if selection.Kind() == types.FieldVal {
			return l.follow(l.place(e.X), selection.Index())
		}
	}
	return l.hold(l.expr(e))
}

func (l *lowerer) variable(v *types.Var) place {
	if v.Kind() != types.PackageVar {
		for f := l.frame; f != nil; f = f.around {
			if p, ok := f.variables[v]; ok {
				return p
			}
		}
		return l.hold(l.closure(l.kernel.region.closures[v], l.root))
	}
	if l.kernel.isPrivate(v) {
		return l.libraryTable(v)
	}
	l.needs.addRoot(root{v.Type(), v})
	address := l.constantInput(types.NewPointer(v.Type()), "&"+qualified(l.qualifier, v), v.Name())
	return place{typ: v.Type(), address: address.scalar(), route: byVariable + route(v.Name()), global: true}
}

// libraryTable returns a copy of a standard package's private table, which never changes.
func (l *lowerer) libraryTable(v *types.Var) place {
	for _, init := range l.frame.fn.info.InitOrder {
		literal, ok := init.Rhs.(*ast.CompositeLit)
		if _, known := l.tables[v]; ok && !known && init.Lhs[0] == v && l.frame.standard && !l.hasPointers(v.Type()) {
			b, loops := l.b, l.loops
			l.b, l.loops = l.entry, 0
			table := l.expr(literal)
			if l.isLarge(v.Type()) {
				l.tables[v] = place{typ: v.Type(), address: table.scalar()}
			} else {
				l.tables[v] = place{typ: v.Type(), address: l.allocate(v.Type(), nil, v.Name())}
				l.store(l.tables[v], table)
			}
			l.b, l.loops = b, loops
		}
	}
	table, ok := l.tables[v]
	if !ok {
		panic(l.refuse("uses the private variable %s", v.Name()))
	}
	return table
}

// newPlace returns room for a t, with any contents.
func (l *lowerer) newPlace(t types.Type, name string, inMemory bool) place {
	if inMemory || l.hasArray(t) || l.isLarge(t) {
		return place{typ: t, address: l.allocate(t, nil, name), route: byVariable}
	}
	p := place{typ: t}
	for _, part := range l.partsOf(t) {
		p.registers = append(p.registers, newRegister(name, part.typ))
	}
	return p
}

// hold returns a place that holds v.
func (l *lowerer) hold(v value) place {
	p := l.newPlace(v.typ, "", false)
	l.store(p, v)
	return p
}

// pointee returns the place that a pointer points to.
func (l *lowerer) pointee(p value) place {
	check := l.pendingCheck(l.b.ICmp(ir.NE, p.scalar(), ir.Zero(ir.Ptr)), ir.FaultNil, i64(0), i64(0))
	l.nilChecks[check] = l.conditions == 0
	return place{typ: l.elemOf(p.typ), address: p.scalar(), pending: []*ir.Value{check}}
}

func (l *lowerer) pendingCheck(ok *ir.Value, fault ir.Fault, x, y *ir.Value) *ir.Value {
	check := l.f.NewValue(ir.OpCheck, ir.Void, ok, i64(int64(fault)), x, y)
	check.Pos = l.b.Pos
	return check
}

// checked makes the checks that p waits for.
func (l *lowerer) checked(p place) place {
	for _, check := range p.pending {
		l.b.Insert(check)
	}
	p.pending = nil
	return p
}

// through returns what p points to if it holds a pointer, and otherwise p.
func (l *lowerer) through(p place) place {
	if _, ok := l.under(p.typ).(*types.Pointer); ok {
		return l.pointee(l.load(p))
	}
	return p
}

// follow selects a field by its path through embedded structs and pointers.
func (l *lowerer) follow(p place, path []int) place {
	for _, index := range path {
		p = l.field(l.through(p), index)
	}
	return p
}

func (l *lowerer) field(p place, index int) place {
	s := l.under(p.typ).(*types.Struct)
	p.typ = s.Field(index).Type()
	if p.address != nil {
		p.address = offsetBy(l.b, p.address, l.fieldOffsets(s)[index])
		if halfType(s) == nil {
			p.route = route(s.Field(index).Name())
		}
		return p
	}
	for i := range index {
		p.registers = p.registers[l.countParts(s.Field(i).Type()):]
	}
	p.registers = p.registers[:l.countParts(p.typ)]
	return p
}

// offsetBy returns the address of a part of the object at address. Only such
// steps, which cannot leave the object, are flagged InBounds.
func offsetBy(b *ir.Builder, address *ir.Value, bytes int64) *ir.Value {
	if bytes == 0 {
		return address
	}
	return b.GEP(ir.I8, address, i64(bytes)).With(ir.InBounds)
}

// addressOf returns a pointer to p.
func (l *lowerer) addressOf(p place) value {
	return value{types.NewPointer(p.typ), []*ir.Value{l.checked(p).address}}
}

// addressedVariables returns the variables that code takes the address of, with &
// or by calling a method.
func addressedVariables(info *types.Info, code ast.Node) map[*types.Var]bool {
	addressed := map[*types.Var]bool{}
	for node := range ast.Preorder(code) {
		switch e := node.(type) {
		case *ast.UnaryExpr:
			if e.Op == token.AND {
				addressed[rootVariable(info, e.X)] = true
			}
		case *ast.SelectorExpr:
			if method, ok := info.Uses[e.Sel].(*types.Func); ok && hasPointerReceiver(method) && !isPointer(info.TypeOf(e.X)) {
				addressed[rootVariable(info, e.X)] = true
			}
		}
	}
	return addressed
}

// rootVariable returns the variable that e is, or is a field or array element of; or nil.
func rootVariable(info *types.Info, e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ := info.Uses[e].(*types.Var)
		return v
	case *ast.SelectorExpr:
		if info.Selections[e] != nil && !isPointer(info.TypeOf(e.X)) {
			return rootVariable(info, e.X)
		}
	case *ast.IndexExpr:
		if holdsArray(info.TypeOf(e.X)) {
			return rootVariable(info, e.X)
		}
	}
	return nil
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

func hasPointerReceiver(fn *types.Func) bool {
	recv := fn.Signature().Recv()
	return recv != nil && isPointer(recv.Type())
}

// withCheck returns p with one more check to wait for.
func (p place) withCheck(check *ir.Value) place {
	p.pending = append(slices.Clip(p.pending), check)
	return p
}
