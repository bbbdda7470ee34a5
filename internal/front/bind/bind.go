// Package bind turns a function in public form, where a pointer knows its slice and
// every operation is defined, into trusted form: plain addresses, explicit checks,
// and arguments in a block of memory.
//
// The block is a row of 64-bit words: the result, the address of the module's
// [Globals], and then one word for each number and two for each pointer, its
// address and its size in bytes.
package bind

import (
	"fmt"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/quern/quern/internal/front/lower"
	"github.com/quern/quern/ir"
)

// The words of the block.
const (
	ResultWord = iota
	GlobalsWord
	FirstParamWord
)

// A Signature says how a bound function is called.
type Signature struct {
	Params []Param
	Result *ir.Type
}

// A Param is one parameter of a bound function.
type Param struct {
	Name string
	Type *ir.Type
	// Elems lists the number types that the function takes a pointer to point at.
	Elems []*ir.Type
}

// Callable returns nil if Go can pass f's arguments and take its result, or else why not.
func Callable(f *ir.Function) error {
	if len(f.Blocks) == 0 {
		return fmt.Errorf("@%s is only declared", f.Name)
	}
	for i, p := range f.Params {
		if !isNumber(p.Type) && !p.Type.IsPointer() {
			return fmt.Errorf("parameter %d of @%s has type %v, which Go cannot pass; pass a pointer to it", i+1, f.Name, p.Type)
		}
	}
	if f.Result != ir.Void && !isNumber(f.Result) {
		return fmt.Errorf("@%s returns %v, and only a number can be returned to Go", f.Name, f.Result)
	}
	return nil
}

func isNumber(t *ir.Type) bool {
	return t.IsFloat() || t.IsInt() && slices.Contains([]int{1, 8, 16, 32, 64}, t.Bits)
}

// A binder holds the state of [Run].
type binder struct {
	f       *ir.Function
	globals *Globals
	err     error

	entry    *ir.Builder // adds to the new entry block
	args     *ir.Value
	made     map[*ir.Value]bool       // the addresses and loads in that block, which need no checks
	params   map[*ir.Value]*Param     // by the address that stands for the parameter
	loaded   map[*ir.Global]*ir.Value // the addresses of the globals in use
	readOnly bool                     // one of them is constant

	pointers map[*ir.Value]pointer
	roots    map[*ir.Value]*ir.Value
	shadows  map[*ir.Value]*ir.Value // by alloca
	structs  map[*ir.Type]bool       // whether they hold pointers
	pending  []func()                // complete the new phis, once all pointers have parts

	// tables lists the shadowed allocas so far of firstBlock, which dominates the rest.
	tables     []*ir.Value
	firstBlock *ir.Block
}

// Run rewrites f, which is [Callable] and has been inlined and lowered.
func Run(f *ir.Function, globals *Globals) (*Signature, error) {
	s := &binder{
		f: f, globals: globals,
		params:   map[*ir.Value]*Param{},
		loaded:   map[*ir.Global]*ir.Value{},
		pointers: map[*ir.Value]pointer{},
		made:     map[*ir.Value]bool{},
		structs:  map[*ir.Type]bool{},
		shadows:  map[*ir.Value]*ir.Value{},
	}
	f.SortBlocks()
	body := slices.Clone(f.Blocks)
	s.firstBlock = body[0]
	entry := f.NewBlock("bind")
	s.entry = ir.NewBuilder(entry)
	s.entry.Pos = f.Pos
	signature := s.loadParams()
	s.loadConstants(body)
	s.entry.Br(body[0])
	f.Blocks = append([]*ir.Block{entry}, body...)
	if s.err != nil {
		return nil, s.err
	}

	s.findRoots()
	s.findShadowed()
	s.rewriteAll()
	f.Params, f.Result, f.Trusted = nil, ir.Void, true
	return signature, s.err
}

// rewriteAll completes the new phis at the last instruction, so that their operands
// are replaced along with all others.
func (s *binder) rewriteAll() {
	last := s.f.Blocks[len(s.f.Blocks)-1].Terminator()
	s.f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v == last {
			for _, complete := range s.pending {
				complete()
			}
		}
		return s.rewrite(b, v)
	})
}

func (s *binder) fail(v *ir.Value, format string, args ...any) {
	if s.err == nil {
		s.err = v.Errorf(format, args...)
	}
}

func i64(n int) *ir.Value { return ir.ConstInt(ir.I64, int64(n)) }

// loadWord reads a t from the low bits of a 64-bit word.
func (s *binder) loadWord(t *ir.Type, words *ir.Value, word int) *ir.Value {
	offset := 8 * word
	if cpu.IsBigEndian {
		offset += 8 - t.Size()
	}
	address := s.entry.GEP(ir.I8, words, i64(offset))
	load := s.entry.Load(t, address).With(ir.Invariant)
	s.made[address], s.made[load] = true, true
	return load
}

func (s *binder) loadParams() *Signature {
	signature := &Signature{Params: make([]Param, len(s.f.Params)), Result: s.f.Result}
	s.args = s.entry.Emit(ir.OpArgs, ir.Ptr)
	s.made[s.args] = true
	values := map[*ir.Value]*ir.Value{}
	word := FirstParamWord
	for i, p := range s.f.Params {
		signature.Params[i] = Param{Name: p.Name, Type: p.Type}
		switch {
		case p.Type.IsPointer():
			base := s.loadWord(ir.Ptr, s.args, word)
			word++
			size := s.loadWord(ir.I64, s.args, word).With(ir.NonNeg)
			s.pointers[base] = startOf(base, size, size)
			values[p], s.params[base] = base, &signature.Params[i]
		case p.Type == ir.I1:
			values[p] = s.entry.ICmp(ir.NE, s.loadWord(ir.I8, s.args, word), ir.Zero(ir.I8))
		default:
			values[p] = s.loadWord(p.Type, s.args, word)
		}
		values[p].Name = p.Name
		word++
	}
	s.f.ReplaceUses(values)
	return signature
}

// trustedFlags are the ones that promise nothing about values or memory.
const trustedFlags = ir.Fast | ir.Unlikely

// loadConstants leaves only plain constants among the operands.
func (s *binder) loadConstants(body []*ir.Block) {
	for _, block := range body {
		for _, v := range block.Values {
			v.Flags &= trustedFlags
			if v.Op == ir.OpCall && s.err == nil {
				s.err = lower.RefuseCall(v)
			}
			for i, arg := range v.Args {
				// An error quotes the instruction as it was written.
				if plain := s.plain(v, arg); s.err == nil {
					v.Args[i] = plain
				}
			}
		}
	}
}

// plain returns what stands for an operand of user.
func (s *binder) plain(user, v *ir.Value) *ir.Value {
	if v.ID != 0 {
		return v
	}
	switch v.Op {
	case ir.OpConst, ir.OpUndef, ir.OpPoison:
		if v.Type.IsPointer() {
			return ir.Zero(ir.Ptr)
		}
		return ir.ConstBits(v.Type, v.Bits)
	case ir.OpGlobal:
		return s.loadGlobal(user, v.Global)
	case ir.OpFunc:
		s.fail(user, "cannot take the address of function @%s", v.Func.Name)
		return v
	}
	args := make([]*ir.Value, len(v.Args))
	for i, arg := range v.Args {
		args[i] = s.plain(user, arg)
	}
	if v.Op == ir.OpAggregate {
		if slices.ContainsFunc(args, func(arg *ir.Value) bool { return arg.ID != 0 }) {
			s.fail(user, "a constant of type %v holds an address", v.Type)
		}
		return ir.ConstAggregate(v.Type, args...)
	}
	// A constant expression becomes an instruction.
	computed := s.f.CopyValue(v)
	computed.Args, computed.Flags, computed.Pos = args, 0, user.Pos
	return s.entry.Insert(computed)
}

func (s *binder) loadGlobal(user *ir.Value, g *ir.Global) *ir.Value {
	if base := s.loaded[g]; base != nil {
		return base
	}
	index, err := s.globals.place(g)
	if err != nil {
		s.fail(user, "%v", err)
		return ir.Zero(ir.Ptr)
	}
	base := s.loadWord(ir.Ptr, s.loadWord(ir.Ptr, s.args, GlobalsWord), index).Named(g.Name)
	size := i64(g.Type.Size())
	writable := size
	if g.Constant {
		writable, s.readOnly = i64(0), true
	}
	s.loaded[g], s.pointers[base] = base, startOf(base, size, writable)
	return base
}
