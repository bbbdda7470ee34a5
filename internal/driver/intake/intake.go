// Package intake takes a module that a user built or wrote, and gives its functions in
// the trusted form that package compile works on. Programs that only call twins do not link it.
package intake

import (
	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/bind"
	"github.com/quern/quern/internal/front/lower"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/ir"
)

// A Module is the compiler's own verified copy of a user's module.
type Module struct {
	*ir.Module
	Memory *bind.Globals
}

// Accept verifies m and copies it, so that the user may go on changing theirs.
func Accept(m *ir.Module) (*Module, error) {
	if err := ir.Verify(m); err != nil {
		return nil, err
	}
	for _, f := range m.Funcs {
		if f.Trusted {
			return nil, f.Errorf("only the compiler's own functions may be marked trusted")
		}
	}
	if err := opt.CheckInlinedSizes(m); err != nil {
		return nil, err
	}
	m = clone(m)
	if err := lower.Module(m); err != nil {
		return nil, err
	}
	return &Module{m, bind.NewGlobals(m)}, nil
}

func clone(m *ir.Module) *ir.Module {
	copied := &ir.Module{Text: m.Text}
	funcs, globals := map[*ir.Function]*ir.Function{}, map[*ir.Global]*ir.Global{}
	for _, g := range m.Globals {
		globals[g] = new(*g)
		copied.Globals = append(copied.Globals, globals[g])
	}
	for _, f := range m.Funcs {
		funcs[f] = f.Clone()
		copied.Funcs = append(copied.Funcs, funcs[f])
	}
	var relink func(args []*ir.Value)
	relink = func(args []*ir.Value) {
		for i, arg := range args {
			if arg.ID == 0 {
				c := new(*arg)
				c.Func, c.Global, c.Args = funcs[arg.Func], globals[arg.Global], append([]*ir.Value(nil), arg.Args...)
				relink(c.Args)
				args[i] = c
			}
		}
	}
	for _, g := range copied.Globals {
		if g.Init != nil {
			init := []*ir.Value{g.Init}
			relink(init)
			g.Init = init[0]
		}
	}
	for _, f := range copied.Funcs {
		for v := range f.Instructions {
			relink(v.Args)
		}
	}
	return copied
}

// Uncalled returns the functions with a body that no other one calls.
func (m *Module) Uncalled() []*ir.Function {
	called := map[*ir.Function]bool{}
	for _, f := range m.Funcs {
		for v := range f.Instructions {
			if v.Op == ir.OpCall && v.Args[0].Func != f {
				called[v.Args[0].Func] = true
			}
		}
	}
	var uncalled []*ir.Function
	for _, f := range m.Funcs {
		if len(f.Blocks) > 0 && !called[f] {
			uncalled = append(uncalled, f)
		}
	}
	return uncalled
}

// Bind returns one of m's functions in trusted form, and how to call it. It is not
// safe for concurrent use.
func (m *Module) Bind(f *ir.Function, o compile.Options) (*ir.Function, *bind.Signature, error) {
	if err := bind.Callable(f); err != nil {
		return nil, nil, err
	}
	f = f.Clone()
	// A function that is passed as a pointer shows only once variables are promoted.
	for round := 0; round == 0 || round < maxIndirections && f.Has(isDirectCall); round++ {
		for _, p := range flattening {
			if err := o.Step(p.name, f, func() error { return p.run(f) }); err != nil {
				return nil, nil, err
			}
		}
	}
	var signature *bind.Signature
	err := o.Step("bind", f, func() (err error) {
		signature, err = bind.Run(f, m.Memory)
		return err
	})
	return f, signature, err
}

var flattening = []struct {
	name string
	run  func(*ir.Function) error
}{
	{"inline", opt.Inline},
	{"check-depth", checkDepth},
	{"lower", lower.Function},
	// Pointers in variables then show where they come from.
	{"promote", func(f *ir.Function) error { opt.Promote(f); return nil }},
}

func checkDepth(f *ir.Function) error {
	if header := cfg.New(f).TooDeep(); header != nil {
		return header.Terminator().Errorf("with calls inlined, this loop is nested deeper than the limit of %d", cfg.MaxDepth)
	}
	return nil
}

// maxIndirections is how deeply calls through function pointers may nest.
const maxIndirections = 4

func isDirectCall(v *ir.Value) bool { return v.Op == ir.OpCall && v.Args[0].Op == ir.OpFunc }
