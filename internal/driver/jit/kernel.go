// Package jit holds the machine code of running programs. It is what twins and
// package quern share: a kernel with its code for hot shapes, and whether the process
// can run any.
package jit

import (
	"sync/atomic"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/process"
	"github.com/quern/quern/ir"
)

// A Kernel is one function's machine code. It is safe for concurrent use.
type Kernel struct {
	general *exec.Code
	shapes  *shapes  // nil if no argument is worth specializing on
	rivalry *rivalry // nil if its plain loops are never tried
	// expected is the code of a shape that keeps coming. It checks the shape itself, in a
	// fraction of the time that a look-up takes.
	expected atomic.Pointer[exec.Code]
	// door leads to the general code, or to [Kernel.Call] if there may be shapes.
	door *exec.Door

	name    string
	options compile.Options
	linkage process.Linkage
	// remake returns the settled function anew, for a hot shape.
	remake  func() (*ir.Function, error)
	checked atomic.Uint64
}

// New compiles a settled function, which it uses up.
func New(name string, f *ir.Function, o compile.Options, linkage process.Linkage) (*Kernel, error) {
	return NewRemade(name, f, nil, o, linkage)
}

// NewRemade is [New] for a function that remake, unless nil, can make again. Then no copy is kept
// for hot shapes, which every collection would have to mark.
func NewRemade(name string, f *ir.Function, remake func() (*ir.Function, error), o compile.Options, linkage process.Linkage) (*Kernel, error) {
	k := &Kernel{name: name, options: o, linkage: linkage, remake: remake}
	if !o.NoLoops {
		k.shapes = newShapes(f)
	}
	if k.shapes != nil && remake == nil {
		kept := f.Clone()
		k.remake = func() (*ir.Function, error) { return kept.Clone(), nil }
	}
	if k.options.Shortcut = ""; k.shapes != nil {
		o.Shortcut = "" // it would hide the shapes
	}
	start := exec.Clock()
	result, err := compile.Generate(f, o)
	if err != nil {
		return nil, err
	}
	if k.general, err = k.load(name, f, result); err != nil {
		return nil, err
	}
	if result.Shortcut != nil {
		code, err := exec.Load(name+".short", result.Shortcut.Image)
		if err != nil {
			return nil, err
		}
		linkage.Shortcut.Store(code.Shortcut())
	}
	k.rivalry = newRivalry(k.shapes, result.Remarks)
	if k.door = k.general.Door(); k.shapes != nil {
		k.shapes.compileTime = exec.Clock() - start
		k.door = exec.DoorTo(func(args exec.Block, callback func(int), _ uintptr) { k.Call(args, callback) })
	}
	k.expect(nil)
	return k, nil
}

// expect sends calls straight to one shape's code, or to none.
func (k *Kernel) expect(code *exec.Code) {
	door := k.door
	if k.expected.Store(code); code != nil {
		door = code.Door()
	}
	if k.linkage.Door != nil {
		k.linkage.Door.Store(door)
	}
}

func (k *Kernel) generate(name string, f *ir.Function, o compile.Options) (*exec.Code, error) {
	result, err := compile.Generate(f, o)
	if err != nil {
		return nil, err
	}
	if !o.NoLoops && k.rivalry != nil {
		k.rivalry.expectGain(result.Remarks)
	}
	return k.load(name, f, result)
}

func (k *Kernel) load(name string, f *ir.Function, result *compile.Result) (*exec.Code, error) {
	code, err := exec.Load(name, result.Image)
	if err != nil {
		return nil, err
	}
	code.Checked = &k.checked
	k.linkage.Attach(code)
	return code, nil
}

// Call runs the kernel, with code for the shape of its arguments if it has some.
func (k *Kernel) Call(args exec.Block, callback func(index int)) { k.call(args, callback, k.rivalry) }

// call leaves the choice of code to r, if that is not nil and has a say.
func (k *Kernel) call(args exec.Block, callback func(index int), r *rivalry) {
	if code := k.expected.Load(); code != nil {
		code.Call(args, callback)
		return
	}
	if r != nil {
		if timed := exec.Rand()&r.mask.Load() == 0; timed || r.plainFor.Load() != nil {
			k.referee(args, callback, timed)
			return
		}
	}
	code := k.general
	if s := k.shapes; s != nil {
		if of := s.withFields(s.withNarrow(s.wideShape(args), args), args); of&s.boundBits != s.largeBounds {
			// The first way nearly always hits.
			v := s.way(of, 0).Load()
			if v == nil || v.shape != of {
				v = s.lookUp(of)
			}
			if v != nil && v.probation != nil {
				k.try(v, args, callback)
				return
			} else if v != nil {
				if code = v.code; exec.Rand()%expectEvery == 0 {
					k.note(v)
				}
			} else if s.wantsSample(of) {
				k.sample(of, args, callback)
				return
			}
		}
	}
	code.Call(args, callback)
}

// One call in expectEvery is noted, as callers on other cores pay for the write.
const expectEvery = 1024

// note expects a variant from now on, if it was also the last one noted.
func (k *Kernel) note(v *variant) {
	if k.shapes.noted.Swap(v) == v && v.declines && (k.rivalry == nil || !k.rivalry.long.Load()) {
		k.expect(v.code)
	}
}

// unexpected makes a call that the expected code has declined.
func (k *Kernel) unexpected(args exec.Block, callback func(int)) {
	k.expect(nil)
	k.Call(args, callback)
}

// CheckedRuns returns how often a guard has chosen the checked path.
func (k *Kernel) CheckedRuns() uint64 { return k.checked.Load() }

// Shapes returns how many shapes have code of their own, once any that is being compiled has.
func (k *Kernel) Shapes() int {
	if k.shapes == nil {
		return 0
	}
	k.shapes.mu.Lock()
	defer k.shapes.mu.Unlock()
	n := 0
	for i := range MaxShapes {
		if v := k.shapes.variants[i].Load(); v != nil && v.code != k.general {
			n++
		}
	}
	return n
}
