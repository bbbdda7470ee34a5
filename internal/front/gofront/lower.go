package gofront

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/quern/quern/ir"
)

// maxInstructions limits a kernel's size with all its helpers inlined.
const maxInstructions = 100_000

// A Lowered kernel is all that its twin is made from.
type Lowered struct {
	// Choices are the type parameters that select an instance.
	Choices []Choice
	// Instances holds one for each combination of the choices' terms, the last choice
	// varying fastest. A kernel that is not generic has one, and one that is left to Go none.
	Instances []Instance
	// Mixed is nil if the function is compiled whole. Block and Short are for that case.
	Mixed *Mixed
	Block Block
	// Short is nil if every call goes to generated code.
	Short *Short
	// Shortcut, unless nil, describes the calls that may take one.
	Shortcut *Short
	Needs    Needs
	// Notes say what keeps loops in Go.
	Notes []Note
}

// An Instance is a kernel for one set of type arguments.
type Instance struct {
	// Name is the twin's name, with any receiver and type arguments.
	Name     string
	TypeArgs []types.Type
	// Module holds one trusted function. It is nil for a mixed twin.
	Module *ir.Module
	// Words lists what a shortcut gets and returns in registers.
	Words string
	// Inlined lists the loops of helpers, in the order of the calls.
	Inlined []InlinedLoop
}

// Compiled returns all instances that have IR: the kernel's own, or those of its parts.
func (l *Lowered) Compiled() (all []Instance) {
	if l.Mixed == nil {
		return l.Instances
	}
	for _, part := range slices.Concat(l.Mixed.Loops, l.Mixed.Helpers) {
		all = append(all, part.Compiled()...)
	}
	return all
}

// An attempt is one way of lowering a kernel.
type attempt struct {
	kernel      *Kernel
	qualifier   types.Qualifier
	choices     []Choice
	instances   []substitution
	assumptions assumptions
	// staticInterfaces has interfaces exist only while lowering. Otherwise Go makes them.
	staticInterfaces bool
	// boxed says that there was such an interface.
	boxed bool
}

// A lowerer builds one instance.
type lowerer struct {
	*attempt
	instance substitution
	block    *Block
	needs    *Needs

	f     *ir.Function
	b     *ir.Builder
	entry *ir.Builder // adds to the first block
	args  *ir.Value   // the address of the block of arguments, good in the first block
	root  *frame
	frame *frame
	end   *ir.Block // where a region's own code ends
	// unreachable follows the latest jump.
	unreachable *ir.Block

	loops      int // how many enclose the code being built
	conditions int // likewise for the arms of if and switch statements

	inlined      []InlinedLoop
	openPhis     []openPhi
	lastSet      map[*ir.Value]*ir.Value // by open phi, what its register was last set to
	accesses     map[*ir.Value]access
	nilChecks    map[*ir.Value]bool // true for those that no condition guards
	inputs       map[int]value      // by field, what the first block has loaded
	takenFields  map[int]bool
	tables       map[*types.Var]place
	sites        []*site
	madeInGo     []bool // for each site, from earlier rounds
	exits        map[*ir.Block]Exit
	growths      map[*ir.Value]bool // the callbacks of append
	lastCallback *ir.Value
	wordTests    [][]*ir.Value // the instructions of each comparison with a short string
	// goesOn, unless nil, refuses the Go code being put together if the kernel is to go on after it.
	goesOn *Error

	// usesModel, unless nil, refuses a kernel that could change the colour model that it has inlined.
	usesModel *Error

	statics         map[*ir.Value]static
	marked, guesses []guess
	speculations    map[*ir.Value]*Error
}

// Lower builds the IR of every instance of k, or of the parts of it that can be compiled.
// Go code in the result names other packages by the qualifier.
func (k *Kernel) Lower(qualifier types.Qualifier) (*Lowered, error) {
	if err := k.checkTwinnable(); err != nil {
		return nil, err
	}
	lowered, refusal := k.lower(qualifier, map[*ast.FuncDecl]*Part{})
	if lowered.Instances == nil && lowered.Notes == nil {
		lowered.Notes = []Note{{refusal.Pos, fmt.Sprintf("all of %s stays in Go, as this %s", k.Func.Name(), refusal.Text)}}
	}
	return lowered, nil
}

// checkTwinnable returns why no other function can stand in for k's, or nil.
func (k *Kernel) checkTwinnable() error {
	for _, param := range k.TypeParams() {
		if param.Obj().Name() == "_" {
			return k.refuse("the twin needs a name for each type parameter; give _ one")
		}
	}
	var err error
	ast.Inspect(k.fn.decl, func(node ast.Node) bool {
		if isCallOf(k.fn.info, node, "recover") {
			err = k.refuseAt(node.Pos(), "recover works only in the deferred function itself, not behind a twin; move the loops to a function of their own")
		}
		_, isLiteral := node.(*ast.FuncLit)
		return !isLiteral
	})
	return err
}

// lower also returns why it could not compile the function whole.
func (k *Kernel) lower(qualifier types.Qualifier, helpers map[*ast.FuncDecl]*Part) (lowered *Lowered, refusal *Error) {
	if at, why := whyNoCopy(k.fn); why != "" {
		return &Lowered{}, k.refuseAt(at, "%s", why)
	}
	a := &attempt{kernel: k, qualifier: qualifier}
	if a.choices, a.instances, refusal = k.instances(); refusal != nil {
		return &Lowered{}, refusal
	}
	if lowered, _, refusal = a.whole(); refusal != nil {
		lowered = a.outline(helpers)
	}
	return lowered, refusal
}

func (a *attempt) newLowered() *Lowered {
	return &Lowered{Choices: a.choices, Needs: Needs{opened: map[string]bool{}}}
}

// whole lowers all of the kernel's function or region. If it cannot, it says why, and
// perhaps which assumption would let it go on.
func (a attempt) whole() (*Lowered, *undecided, *Error) {
	a.staticInterfaces = true
	result, open, refusal := a.try()
	if refusal != nil && open == nil && a.boxed {
		a.staticInterfaces = false
		if again, _, _ := a.try(); again != nil {
			return again, nil, nil
		}
	}
	return result, open, refusal
}

func (a *attempt) try() (result *Lowered, open *undecided, refusal *Error) {
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case *Error:
			result, refusal = nil, problem
		case undecided:
			result, open, refusal = nil, &problem, problem.refusal
		default:
			result, refusal = nil, a.kernel.refuse("meets an internal error of quern gen: %v", problem)
		}
	}()
	result = a.newLowered()
	result.Block = newBlock(a.kernel)
	result.Needs.addFunction(a.kernel.instantiated())
	for _, instance := range a.instances {
		result.Instances = append(result.Instances, a.lowerInstance(result, instance))
	}
	return result, nil, nil
}

// instantiated returns the kernel's function with its own type parameters for arguments.
func (k *Kernel) instantiated() instantiated {
	f := instantiated{function: k.fn}
	for _, param := range k.TypeParams() {
		f.typeArgs = append(f.typeArgs, param)
	}
	return f
}

// Name returns the twin's name, after that of its receiver's type if it has one. That of
// a part of a mixed twin goes on after a slash.
func (k *Kernel) Name() string {
	if k.label != "" {
		return k.label
	}
	return strings.TrimPrefix(receiverName(k.fn.decl)+"."+k.Twin, ".")
}

func (k *Kernel) newInstance(s substitution) (instance Instance) {
	for _, param := range k.TypeParams() {
		instance.TypeArgs = append(instance.TypeArgs, s.applyAll(param))
	}
	instance.Name = k.Name() + TypeArgsText(instance.TypeArgs, namesFrom(k.Func.Pkg()))
	return instance
}

// lowerInstance lowers the kernel again until all its memory is placed well enough:
// only the finished function shows which of it outlives the call or an iteration.
func (a *attempt) lowerInstance(result *Lowered, s substitution) Instance {
	instance := a.kernel.newInstance(s)
	before := result.Block
	var madeInGo []bool
	for {
		result.Block, instance.Module = before, ir.NewModule()
		l := &lowerer{
			attempt: a, instance: s, block: &result.Block, needs: &result.Needs, madeInGo: madeInGo,
			f:        instance.Module.NewFunc(instance.Name, ir.Void),
			accesses: map[*ir.Value]access{}, nilChecks: map[*ir.Value]bool{}, inputs: map[int]value{}, takenFields: map[int]bool{},
			lastSet: map[*ir.Value]*ir.Value{}, tables: map[*types.Var]place{}, growths: map[*ir.Value]bool{},
			exits: map[*ir.Block]Exit{}, statics: map[*ir.Value]static{}, speculations: map[*ir.Value]*Error{},
		}
		l.function()
		loops := l.finishSSA()
		l.checkMarkersAreGone()
		targets := l.findTargets()
		if l.usesModel != nil && targets.overwrites {
			panic(l.usesModel)
		}
		var settled bool
		if madeInGo, settled = l.placeSites(loops, targets); !settled {
			continue
		}
		if r := a.kernel.region; r != nil {
			r.endless = !slices.Contains(l.f.Blocks, l.end)
		}
		l.keepRoundings()
		l.markInvariant(targets)
		l.guardPointerStores(targets)
		l.checkCallbacksAreRare(loops)
		l.publishRoots(targets)
		l.hoistLoads()
		removeUnused(l.f)
		joinBlocks(l.f)
		short := l.findShort()
		shortcut, words := l.findShortcut()
		if instance.Words = words; result.Instances != nil {
			short, shortcut = result.Short.agree(short), result.Shortcut.agree(shortcut)
		}
		result.Short, result.Shortcut = short, shortcut
		instance.Module.Funcs[0], instance.Inlined = l.f.Clone(), l.inlined
		return instance
	}
}

// function builds the kernel's body, between the loads of its arguments and the
// stores of its results.
func (l *lowerer) function() {
	k := l.kernel
	l.f.Trusted, l.f.Serial = true, k.Serial
	l.entry = ir.NewBuilder(l.f.NewBlock("entry"))
	l.b = ir.NewBuilder(l.f.NewBlock("start"))
	l.root = l.newFrame(k.fn, nil, k.Options)
	l.frame = l.root
	build := l.body
	if k.region != nil {
		l.root.code, build = k.region.code, l.regionBody
	}
	l.visit(l.root.code)
	l.f.Pos, l.entry.Pos = l.b.Pos, l.b.Pos
	l.args = l.entry.Emit(ir.OpArgs, ir.Ptr).Named("args")
	l.entry.Br(l.b.Block())

	params := k.Parameters()
	args := make([]value, len(params))
	for i, param := range params {
		if k.region != nil || mentions(k.fn, param) {
			args[i] = l.input(i, param.Name())
		}
	}
	var results []string
	for i, result := range build(args) {
		results = append(results, l.sendResult(i, result))
	}
	if results != nil {
		l.block.Return = "return " + strings.Join(results, ", ")
	}
	l.b.Ret()
}

// Parameters returns the kernel's receiver, if it has one, and its parameters.
func (k *Kernel) Parameters() []*types.Var { return parameters(k.Signature()) }

// Signature returns that of the twin, without its type parameters if it is a region's.
func (k *Kernel) Signature() *types.Signature {
	if k.region != nil {
		return k.region.signature
	}
	return k.Func.Signature()
}

// IsRegion reports whether k is a loop or call of a mixed twin. Its last result is then -1
// if it has done nothing.
func (k *Kernel) IsRegion() bool { return k.region != nil }

// parameters returns a function's receiver, if it has one, and its parameters.
func parameters(sig *types.Signature) []*types.Var {
	var all []*types.Var
	if recv := sig.Recv(); recv != nil {
		all = append(all, recv)
	}
	for param := range sig.Params().Variables() {
		all = append(all, param)
	}
	return all
}

func mentions(fn *function, v *types.Var) bool {
	for node := range ast.Preorder(fn.decl.Body) {
		if name, ok := node.(*ast.Ident); ok && fn.info.Uses[name] == v {
			return true
		}
	}
	return false
}

// visit notes the node that errors and new instructions belong to. Code from
// another package belongs to the line that calls it.
func (l *lowerer) visit(node ast.Node) {
	l.frame.at = node
	if !l.frame.isLibrary() {
		at := l.kernel.program.fset.Position(node.Pos())
		l.b.Pos = ir.Pos{File: at.Filename, Line: at.Line}
	}
}

// jump ends the current block with a branch, and goes on in another.
func (l *lowerer) jump(to, next *ir.Block) {
	l.b.Br(to)
	l.b.SetBlock(next)
}

// leave ends the current block with a branch. What follows is unreachable.
func (l *lowerer) leave(to *ir.Block) {
	l.unreachable = l.b.NewBlock("")
	l.jump(to, l.unreachable)
}

func i64(n int64) *ir.Value { return ir.ConstInt(ir.I64, n) }

// check panics with the fault unless "x p y" holds.
func (l *lowerer) check(p ir.Predicate, x, y *ir.Value, fault ir.Fault) {
	l.b.Check(l.b.ICmp(p, x, y), fault, x, y)
}
