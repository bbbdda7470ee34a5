package lower

import (
	"strings"

	"github.com/quern/quern/internal/front/llvmtext"
	"github.com/quern/quern/ir"
)

// A call is one call of an outside function that is being replaced.
type call struct {
	*ir.Builder
	result *ir.Type
	args   []*ir.Value
	flags  ir.Flags
	kept   *ir.Value // the result of a builtin that cannot replace the call after all
}

// A builtin is an outside function that quern knows.
type builtin struct {
	// shape has a letter for the result's type, a colon, and one for each argument's:
	//
	//	f  a float or a vector of them, the same for every f
	//	i  an integer or a vector of them, the same for every i
	//	v  a vector, the same for every v
	//	n  a scalar integer
	//	p  a pointer
	//	2  a struct, array or vector of two parts
	//	-  nothing
	//	?  any type; a last * stands for any further arguments
	shape string
	// expand returns the result, or nil if there is none.
	expand func(c call) *ir.Value
}

func (k builtin) fits(result *ir.Type, args []*ir.Value) bool {
	letters, open := strings.CutSuffix(strings.Replace(k.shape, ":", "", 1), "*")
	if len(args) < len(letters)-1 || len(args) >= len(letters) && !open {
		return false
	}
	bound := map[byte]*ir.Type{}
	for i, letter := range []byte(letters) {
		t := result
		if i > 0 {
			t = args[i-1].Type
		}
		if !inClass(letter, t) || strings.IndexByte("fiv", letter) >= 0 && bound[letter] != nil && bound[letter] != t {
			return false
		}
		bound[letter] = t
	}
	return true
}

func inClass(letter byte, t *ir.Type) bool {
	switch letter {
	case 'f':
		return t.Scalar().IsFloat()
	case 'i':
		return t.Scalar().IsInt()
	case 'v':
		return t.IsVector()
	case 'n':
		return t.IsInt()
	case 'p':
		return t.IsPointer()
	case '2':
		return (t.IsVector() || t.IsAggregate()) && t.NumParts() == 2
	case '-':
		return t == ir.Void
	}
	return t != ir.Void && t.Kind != ir.ForeignKind
}

// hints are the intrinsics that only inform an optimizer or a debugger.
var hints = []string{
	"llvm.lifetime.", "llvm.dbg.", "llvm.assume", "llvm.experimental.noalias.scope.decl", "llvm.prefetch",
	"llvm.stackrestore", "llvm.invariant.end", "llvm.donothing", "llvm.sideeffect", "llvm.fake.use",
	"llvm.var.annotation", "llvm.pseudoprobe",
}

// support holds the functions for giving up, and the intrinsics
// whose answer does not matter.
var support = map[string]builtin{
	"abort":          {"-:", giveUp},
	"__assert_fail":  {"-:*", giveUp},
	"__assert_rtn":   {"-:*", giveUp},
	"_assert":        {"-:*", giveUp},
	"_wassert":       {"-:*", giveUp},
	"llvm.trap":      {"-:", giveUp},
	"llvm.ubsantrap": {"-:n", giveUp},

	"llvm.expect":                  {"i:ii", firstArgument},
	"llvm.expect.with.probability": {"i:ii?", firstArgument},
	"llvm.launder.invariant.group": {"p:p", firstArgument},
	"llvm.stacksave":               {"p:", zeroResult},
	"llvm.invariant.start":         {"p:np", zeroResult},
	"llvm.is.constant":             {"n:?", zeroResult},
}

// findBuiltin knows a function of the C library by its name for double, and by
// that name with an f.
func findBuiltin(name string) (builtin, bool) {
	base, isIntrinsic := strings.CutPrefix(name, "llvm.")
	if isIntrinsic {
		name, base = llvmtext.IntrinsicBase(name), llvmtext.IntrinsicBase(base)
	}
	for _, table := range []map[string]builtin{support, memoryBuiltins, integerBuiltins, vectorBuiltins, floatBuiltins} {
		if k, ok := table[name]; ok {
			return k, true
		}
	}
	if k, ok := mathLibrary[base]; ok || isIntrinsic {
		return k, ok
	}
	// Systems have their own spellings, such as __exp10f, _hypot and __log_finite.
	name = strings.TrimSuffix(strings.TrimLeft(name, "_"), "_finite")
	k, ok := mathLibrary[name]
	if !ok {
		k, ok = mathLibrary[strings.TrimSuffix(name, "f")]
	}
	return k, ok
}

func isHint(v *ir.Value) bool {
	callee := outsideCallee(v)
	for _, prefix := range hints {
		if callee != nil && v.Type == ir.Void && strings.HasPrefix(callee.Name, prefix) {
			return true
		}
	}
	return v.IsDebugRecord()
}

// outsideCallee returns the function without a body that v calls, or nil.
func outsideCallee(v *ir.Value) *ir.Function {
	callee := v.Func
	if v.Op == ir.OpCall {
		callee = v.Args[0].Func
	}
	if callee == nil || len(callee.Blocks) > 0 || v.Op.IsTerminator() {
		return nil
	}
	return callee
}

// RefuseCall says why a call was neither inlined nor replaced.
func RefuseCall(v *ir.Value) error {
	switch callee := v.Args[0]; {
	case callee.Op != ir.OpFunc:
		return v.Errorf("cannot call through a pointer")
	case len(callee.Func.Blocks) == 0:
		return v.Errorf("call to @%s, which the module does not define and quern does not know", callee.Func.Name)
	default:
		return v.Errorf("call to @%s does not match its signature", callee.Func.Name)
	}
}

// expandCalls replaces f's calls of builtins, and reports whether it met any.
func expandCalls(f *ir.Function) bool {
	if !f.Has(func(v *ir.Value) bool { return outsideCallee(v) != nil || v.IsDebugRecord() }) {
		return false
	}
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if isHint(v) {
			return nil
		}
		if callee := outsideCallee(v); callee != nil && v.Op == ir.OpCall {
			if k, ok := findBuiltin(callee.Name); ok && k.fits(v.Type, v.Args[1:]) {
				return k.expand(call{b, v.Type, v.Args[1:], v.Flags & ir.Fast, v})
			}
		}
		return v
	})
	return true
}

func firstArgument(c call) *ir.Value { return c.args[0] }

func zeroResult(c call) *ir.Value { return ir.Zero(c.result) }

func giveUp(c call) *ir.Value {
	c.Unreachable()
	c.SetBlock(c.NewBlock(""))
	return nil
}
