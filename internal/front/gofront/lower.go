package gofront

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/quern/quern/ir"
)

// maxInstructions limits a kernel's size with all its helpers inlined.
const maxInstructions = 100_000

// A Lowered kernel is all that its twin is made from.
type Lowered struct {
	// Choices are the type parameters that select an instance.
	Choices []Choice
	// Instances holds the code for each combination of the choices' terms, the last
	// choice varying fastest. A kernel that is not generic has one.
	Instances []Instance
	Block     Block
	Needs     Needs
	// Short is nil if every call goes to generated code.
	Short *Short
}

// An Instance is a kernel's code for one set of type arguments.
type Instance struct {
	// Name is the twin's name, with any receiver and type arguments.
	Name string
	// Module holds one trusted function.
	Module *ir.Module
	// Inlined lists the loops of helpers, in the order of the calls.
	Inlined []InlinedLoop
}

// A lowerer builds one instance.
type lowerer struct {
	kernel    *Kernel
	instance  substitution
	qualifier types.Qualifier
	block     *Block
	needs     *Needs

	f     *ir.Function
	b     *ir.Builder
	entry *ir.Builder // adds to the first block
	args  *ir.Value   // the address of the block of arguments, good in the first block
	frame *frame

	loops      int // how many enclose the code being built
	conditions int // likewise for the arms of if and switch statements

	inlined     []InlinedLoop
	openPhis    []openPhi
	accesses    map[*ir.Value]access
	nilChecks   map[*ir.Value]bool // true for those that no condition guards
	inputs      map[int]value      // by field, what the first block has loaded
	takenFields map[int]bool
	sites       []*site
	plan        []placement // for each site, from earlier attempts
	// goWrites says that Go code may write to any memory while the kernel runs.
	goWrites bool
	// mayWriteNext says so of the Go code being put together, which may yet be an exit.
	mayWriteNext bool
}

// Lower builds the IR of every instance of k. Go code in the result names other
// packages by the qualifier.
func (k *Kernel) Lower(qualifier types.Qualifier) (result *Lowered, err error) {
	choices, instances, err := k.instances()
	if err != nil {
		return nil, err
	}
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case *Error:
			result, err = nil, problem
		default:
			panic(problem)
		}
	}()
	result = &Lowered{Choices: choices, Block: newBlock(k)}
	for _, instance := range instances {
		result.Instances = append(result.Instances, k.lowerInstance(result, instance, qualifier))
	}
	return result, nil
}

// Name returns the twin's name, after that of its receiver's type if it has one.
func (k *Kernel) Name() string {
	if receiver := receiverName(k.fn.decl); receiver != "" {
		return receiver + "." + k.Twin
	}
	return k.Twin
}

// lowerInstance lowers the kernel again until all its memory is placed well enough:
// only the finished function shows which of it outlives the call or an iteration.
func (k *Kernel) lowerInstance(result *Lowered, instance substitution, qualifier types.Qualifier) Instance {
	name := k.Name() + k.typeArguments(instance)
	before := result.Block
	var plan []placement
	for {
		result.Block = before
		module := ir.NewModule()
		l := &lowerer{
			kernel: k, instance: instance, qualifier: qualifier, block: &result.Block, needs: &result.Needs, plan: plan,
			f:        module.NewFunc(name, ir.Void),
			accesses: map[*ir.Value]access{}, nilChecks: map[*ir.Value]bool{}, inputs: map[int]value{}, takenFields: map[int]bool{},
		}
		l.function()
		loops := l.finishSSA()
		targets := l.findTargets()
		var settled bool
		if plan, settled = l.placeSites(loops, targets); !settled {
			continue
		}
		l.keepRoundings()
		l.markInvariant(targets)
		l.guardPointerStores(targets)
		l.hoistLoads()
		removeUnused(l.f)
		joinBlocks(l.f)
		if short := l.findShort(); result.Instances == nil {
			result.Short = short
		} else {
			result.Short = result.Short.agree(short)
		}
		module.Funcs[0] = l.f.Clone()
		return Instance{name, module, l.inlined}
	}
}

// function builds the kernel's body, between the loads of its arguments and the
// stores of its results.
func (l *lowerer) function() {
	k := l.kernel
	l.f.Trusted, l.f.Serial = true, k.Serial
	l.entry = ir.NewBuilder(l.f.NewBlock("entry"))
	l.b = ir.NewBuilder(l.f.NewBlock("start"))
	l.frame = l.newFrame(k.fn, nil, k.Options)
	l.visit(k.fn.decl)
	l.f.Pos, l.entry.Pos = l.b.Pos, l.b.Pos
	l.args = l.entry.Emit(ir.OpArgs, ir.Ptr).Named("args")
	l.entry.Br(l.b.Block())

	params := parameters(k.Func)
	args := make([]value, len(params))
	for i, param := range params {
		if mentions(k.fn, param) {
			args[i] = l.input(i, param.Name())
		}
	}
	var results []string
	for i, result := range l.body(args) {
		results = append(results, l.sendResult(i, result))
	}
	if results != nil {
		l.block.Return = "return " + strings.Join(results, ", ")
	}
	l.b.Ret()
}

// Parameters returns the kernel's receiver, if it has one, and its parameters.
func (k *Kernel) Parameters() []*types.Var { return parameters(k.Func) }

// parameters returns a function's receiver, if it has one, and its parameters.
func parameters(fn *types.Func) []*types.Var {
	var all []*types.Var
	if recv := fn.Signature().Recv(); recv != nil {
		all = append(all, recv)
	}
	for param := range fn.Signature().Params().Variables() {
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

// visit notes the node that errors and new instructions belong to. Code from the
// standard library belongs to the line that calls it.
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
func (l *lowerer) leave(to *ir.Block) { l.jump(to, l.b.NewBlock("")) }

func i64(n int64) *ir.Value { return ir.ConstInt(ir.I64, n) }

// check panics with the fault unless "x p y" holds.
func (l *lowerer) check(p ir.Predicate, x, y *ir.Value, fault ir.Fault) {
	l.b.Check(l.b.ICmp(p, x, y), fault, x, y)
}
