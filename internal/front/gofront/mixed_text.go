package gofront

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// This file writes the Go code that takes the place of a region.

// attemptText returns the start of two if statements, whose body runs once a region's kernel has
// done the work, with the variables that it changed set. It also returns the names of the results.
func (o *outliner) attemptText(p Part, conditions ...string) (text string, results []string) {
	k, r := o.kernel, p.region
	for i := range r.signature.Results().Len() - 1 {
		results = append(results, k.Local(fmt.Sprint("quernResult", i)))
	}
	results = append(results, k.Local("quernExit"))
	var args []string
	for _, in := range r.inputs {
		args = append(args, map[bool]string{true: "&"}[in.byPointer]+in.Name())
		if in.result >= 0 {
			text += fmt.Sprintf("%s = %s\n", in.Name(), results[in.result])
		}
	}
	_, typeArgs := TypeParamsText(k.TypeParams(), nil)
	if p.Short != nil {
		conditions = append(conditions, fmt.Sprintf("!(%s && %s.MaySkipLoop())", strings.Join(p.Short.Tests(args), " && "), o.qualifier(twinPackage)))
	}
	start := "{"
	if conditions != nil {
		start = "if " + strings.Join(conditions, " && ") + " {"
	}
	return fmt.Sprintf("%s\nif %s := %s%s(%s); %s >= 0 {\n%s", start, strings.Join(results, ", "), p.Twin, typeArgs, strings.Join(args, ", "), results[len(results)-1], text), results
}

func (o *outliner) loopText(code ast.Node, versions []Part) string {
	var text strings.Builder
	pending := o.kernel.Local("quernPending")
	fmt.Fprintf(&text, "{\n%s := true\n", pending)
	for _, p := range versions {
		start, results := o.attemptText(p, pending)
		fmt.Fprintf(&text, "%s%s = false\n", start, pending)
		for i, exit := range p.region.exits {
			fmt.Fprintf(&text, "if %s == %d {\n", results[len(results)-1], i+1)
			for k, v := range exit.locals {
				fmt.Fprintf(&text, "%s := %s\n_ = %[1]s\n", v.Name(), results[exit.firstResult+k])
			}
			statements := []ast.Stmt{exit.code}
			if block, ok := exit.code.(*ast.BlockStmt); ok && !declaresAny(o.kernel.fn.info, block, exit.locals) {
				statements = block.List
			}
			for _, s := range statements {
				fmt.Fprintln(&text, o.text(s))
			}
			text.WriteString("}\n")
		}
		text.WriteString("}\n}\n")
	}
	fmt.Fprintf(&text, "if %s {\n%s\n}\n", pending, o.text(code))
	if versions[0].region.endless {
		text.WriteString("for {\n}\n") // never reached, but what follows the loop may rely on that
	}
	return text.String() + "}"
}

// declaresAny reports whether a block declares the name of one of the variables again.
func declaresAny(info *types.Info, block *ast.BlockStmt, variables []*types.Var) bool {
	return slices.ContainsFunc(variables, func(v *types.Var) bool { return info.Scopes[block].Lookup(v.Name()) != nil })
}

func (o *outliner) callText(call *ast.CallExpr, versions []Part) string {
	var typeTexts []string
	for _, t := range resultTypes(o.kernel.fn.info, call) {
		typeTexts = append(typeTexts, types.TypeString(t, o.qualifier))
	}
	text := fmt.Sprintf("func() (%s) {\n", strings.Join(typeTexts, ", "))
	for _, p := range versions {
		start, results := o.attemptText(p)
		text += fmt.Sprintf("%sreturn %s\n}\n}\n", start, strings.Join(results[:len(typeTexts)], ", "))
	}
	if typeTexts != nil {
		text += "return "
	}
	return text + o.text(call) + "\n}()"
}
