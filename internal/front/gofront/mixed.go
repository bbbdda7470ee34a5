package gofront

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"strings"
)

// A Mixed twin is a copy of its function that runs in Go, but for the loops and calls that
// could be compiled. So whatever else Go has needs no more than to be left alone.
type Mixed struct {
	// Name and Source are those of the copy.
	Name, Source string
	// Loops are the kernels of its regions.
	Loops []Part
	// Helpers are twins, mixed themselves, of functions that it calls.
	Helpers []Part
}

// A Part is a kernel with its code.
type Part struct {
	*Kernel
	*Lowered
}

// An outliner picks the regions of one function.
type outliner struct {
	*attempt
	sharing *sharing
	mixed   *Mixed
	result  *Lowered
	// replaced holds the text for each region, and for the name of each helper with a twin.
	replaced map[ast.Node]string
	helpers  map[*ast.FuncDecl]*Part
}

// outline compiles what it can of a function that cannot be compiled whole.
func (a *attempt) outline(helpers map[*ast.FuncDecl]*Part) *Lowered {
	k := a.kernel
	o := &outliner{
		attempt: a, sharing: k.findSharing(), mixed: &Mixed{Name: k.Global("mixed")}, result: a.newLowered(),
		replaced: map[ast.Node]string{}, helpers: helpers,
	}
	helpers[k.fn.decl] = nil
	o.result.Needs.addFunction(k.instantiated())
	ast.PreorderStack(k.fn.decl.Body, nil, o.visit)
	if len(o.replaced) == 0 {
		return &Lowered{Notes: o.result.Notes}
	}
	o.mixed.Source = copier{k.program, k.fn.info, func(object types.Object) string {
		if origin(object) == k.Func {
			return o.mixed.Name
		}
		return o.rename(object)
	}, o.replaced}.copyFunc(k.fn.decl, o.mixed.Name).text
	o.result.Mixed = o.mixed
	for _, instance := range a.instances {
		o.result.Instances = append(o.result.Instances, k.newInstance(instance))
	}
	return o.result
}

func (o *outliner) rename(object types.Object) string {
	if isPackageLevel(object) {
		return qualified(o.qualifier, object)
	}
	return ""
}

func (o *outliner) text(code ast.Node) string {
	return copier{o.kernel.program, o.kernel.fn.info, o.rename, nil}.copy(code).text
}

// visit reports whether to look for regions inside a node.
func (o *outliner) visit(node ast.Node, around []ast.Node) bool {
	switch node := node.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		code := node
		if labeled, ok := around[len(around)-1].(*ast.LabeledStmt); ok {
			code = labeled
		}
		versions, refusal := o.compile(code)
		if versions != nil {
			o.replaced[code] = o.loopText(code, versions)
			return false
		}
		if refusal != nil && !holdsLoop(node) {
			line := o.kernel.program.fset.Position(node.Pos()).Line
			o.result.Notes = append(o.result.Notes, Note{refusal.Pos, fmt.Sprintf("the loop of %s at line %d stays in Go, as this %s", o.kernel.Func.Name(), line, refusal.Text)})
		}
	case *ast.CallExpr:
		return isPostponed(around[len(around)-1]) || o.visitCall(node)
	}
	return true
}

// holdsLoop reports whether there is a loop inside a node.
func holdsLoop(code ast.Node) bool {
	for node := range ast.Preorder(code) {
		switch node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			if node != code {
				return true
			}
		}
	}
	return false
}

func (o *outliner) visitCall(call *ast.CallExpr) (goOn bool) {
	k, p := o.kernel, o.kernel.program
	fn := p.namedFunction(k.fn.info, call.Fun)
	// The loops of the standard library's other functions are too short to gain.
	if fn == nil || p.isStub(fn.object.Pos()) || p.isStandard(fn.object.Pkg()) && fn.object.Pkg().Path() != "slices" || k.fn.info.Types[call].Value != nil {
		return true
	}
	hidden := func(t types.Type) bool {
		name := typeName(t)
		if basic, ok := t.(*types.Basic); ok {
			name, _ = types.Universe.Lookup(basic.Name()).(*types.TypeName)
		}
		return name != nil && (name.Pkg() == nil || name.Pkg() == k.Func.Pkg()) && !k.isVisible(name, call.Pos())
	}
	if eachPart(k.fn.info.TypeOf(call), hidden) {
		return true
	}
	versions, refusal := o.compile(call)
	if versions != nil {
		o.replaced[call] = o.callText(call, versions)
		return false
	}
	if refusal != nil && k.alwaysWith(fn.object) {
		if helper := o.helperTwin(fn); helper != nil {
			name, _ := calledName(call.Fun)
			o.replaced[name] = helper.Twin
		}
	}
	return true
}

// helperTwin returns a twin of a function of the package, or nil if none of it is compiled.
func (o *outliner) helperTwin(fn *function) *Part {
	if known, ok := o.helpers[fn.decl]; ok {
		return known
	}
	o.helpers[fn.decl] = nil
	helper := *o.kernel
	owner, _, _ := strings.Cut(o.kernel.Name(), "/")
	helper.Func, helper.fn, helper.Doc, helper.Directive = fn.object, fn, nil, ""
	helper.label = owner + "/" + strings.TrimPrefix(receiverName(fn.decl)+"."+fn.object.Name(), ".")
	helper.Twin = helper.Global("twin")
	if helper.checkTwinnable() != nil {
		return nil
	}
	lowered, _ := helper.lower(o.qualifier, o.helpers)
	o.result.Notes = append(o.result.Notes, lowered.Notes...)
	if lowered.Mixed == nil && (lowered.Instances == nil || !lowered.gains()) {
		return nil
	}
	o.helpers[fn.decl] = &Part{&helper, lowered}
	o.mixed.Helpers = append(o.mixed.Helpers, *o.helpers[fn.decl])
	return o.helpers[fn.decl]
}

// gains reports whether a whole kernel can have enough work to be worth entering.
func (l *Lowered) gains() bool {
	return hasCountedLoop(l.Instances[0].Module.Funcs[0]) && (l.Short == nil || l.Short.Sizes != nil)
}

// compile returns the kernels of a region, one for each set of assumptions. Without any,
// it says why, unless they would gain nothing.
func (o *outliner) compile(code ast.Node) (versions []Part, refusal *Error) {
	k := o.kernel
	if labeled, ok := code.(*ast.LabeledStmt); ok && o.isJumpedTo(labeled) {
		return nil, k.refuseAt(code.Pos(), "is the target of a goto")
	}
	r, refusal := k.newRegion(code, o.sharing)
	if refusal != nil {
		return nil, refusal
	}
	const maxAttempts = 8 * maxVersions
	for work, n := []assumptions{{}}, 0; len(work) > 0 && len(versions) < maxVersions && n < maxAttempts; n++ {
		part := *o.attempt
		part.kernel, part.assumptions, work = k.regionKernel(r, len(o.mixed.Loops)+1), work[0], work[1:]
		lowered, open, err := part.whole()
		switch {
		case open != nil:
			var more []assumptions
			for _, c := range open.candidates {
				more = append(more, maps.Clone(part.assumptions))
				more[len(more)-1][open.key] = c
			}
			work = append(more, work...)
			fallthrough
		case err != nil:
			if refusal == nil {
				refusal = err
			}
		case lowered.gains():
			o.result.Needs.add(&lowered.Needs)
			versions = append(versions, Part{part.kernel, lowered})
			o.mixed.Loops = append(o.mixed.Loops, versions[len(versions)-1])
		}
	}
	return versions, refusal
}

// isJumpedTo reports whether a goto leads to a labeled loop.
func (o *outliner) isJumpedTo(s *ast.LabeledStmt) bool {
	for node := range ast.Preorder(o.kernel.fn.decl) {
		if jump, ok := node.(*ast.BranchStmt); ok && jump.Tok == token.GOTO && o.kernel.fn.info.Uses[jump.Label].Pos() == s.Label.Pos() {
			return true
		}
	}
	return false
}
