// Package machtest checks code generation against the interpreter, one small
// function at a time. The back ends and the legalizer share its cases.
package machtest

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/quern/quern/internal/backend/legalize"
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// Native runs every case as code from backend, which must suit this machine.
func Native(t *testing.T, cpu *target.CPU, backend mach.Backend) {
	if err := exec.Supported(); err != nil {
		t.Skip(err)
	}
	Compare(t, cpu, func(f *ir.Function) (Runner, error) {
		code, err := Compile(f, backend, false)
		if err != nil {
			return nil, err
		}
		loaded, err := exec.Load(f.Name, code.Image)
		return func(args *Args) { loaded.Call(exec.BlockOf(args), nil) }, err
	})
}

// Compile legalizes f and generates its code.
func Compile(f *ir.Function, backend mach.Backend, listing bool) (*mach.Code, error) {
	if err := legalize.Run(f, backend); err != nil {
		return nil, err
	}
	return mach.Compile(f, backend, listing)
}

// Args is the block of arguments of every case.
type Args struct{ Memory exec.Address }

// A Runner runs one case.
type Runner func(*Args)

// Interpret returns a runner that interprets f.
func Interpret(f *ir.Function) Runner {
	program := interp.Load(f)
	return func(args *Args) {
		program.Run(f, &interp.Host{Args: exec.PointerAddress(args)})
		runtime.KeepAlive(args)
	}
}

// Compare checks that each case, once prepared, leaves memory as the interpreter does.
func Compare(t *testing.T, cpu *target.CPU, prepare func(*ir.Function) (Runner, error)) {
	memory, free, err := exec.Guarded[byte](memoryBytes, exec.End)
	if err != nil {
		t.Skip(err)
	}
	defer free()
	args := &Args{exec.AddressOf(memory)}
	exec.Escape(args)
	samples, failures := 12, 0
	if testing.Short() {
		samples = 3
	}
	for c := range Cases(cpu) {
		run, err := prepare(c.Func.Clone())
		if err != nil {
			t.Errorf("%s: %v", c.Func.Name, err)
			failures++
		} else if !c.check(t, run, args, memory, samples) {
			failures++
		}
		if failures == 12 {
			t.Fatal("too many failures")
		}
	}
}

func (c *Case) check(t *testing.T, run Runner, args *Args, memory []byte, samples int) bool {
	seed := fnv.New64()
	seed.Write([]byte(c.Func.Name))
	random, oracle := rand.New(rand.NewPCG(seed.Sum64(), 1)), Interpret(c.Func)
	var before, want [memoryBytes]byte
	for i := range before {
		before[i] = byte(i*7 + i>>8)
	}
	for range samples * c.effort {
		c.fillInputs(before[:], random)
		for _, each := range []Runner{oracle, run} {
			copy(want[:], memory)
			copy(memory, before[:])
			each(args)
			c.equateNaNs(memory)
		}
		if !bytes.Equal(memory, want[:]) {
			at := 0
			for memory[at] == want[at] {
				at++
			}
			at &^= 15
			t.Errorf("%s: at offset %d\n got %x\nwant %x", c.Func.Name, at, memory[at:at+16], want[at:at+16])
			for i, input := range c.inputs {
				t.Logf("input %d: %x", i, before[i*slotBytes:][:input.StoreSize()])
			}
			return false
		}
	}
	return true
}

func (c *Case) fillInputs(memory []byte, random *rand.Rand) {
	for i, input := range c.inputs {
		slot, size := memory[i*slotBytes:], input.Scalar().Size()
		for lane := range input.Lanes() {
			var bits [8]byte
			binary.LittleEndian.PutUint64(bits[:], sample(input.Scalar(), random))
			if i > 0 && input == c.inputs[0] && random.IntN(6) == 0 {
				copy(bits[:size], memory[lane*size:])
			}
			copy(slot[lane*size:], bits[:size])
		}
	}
}

var edgeFloats = []float64{
	0, 0.5, 1, 1.5, 2.5, 127.9, 255.5, 65519, 0x1p31, 0x1p32, 0x1p63, 0x1p64, 1e30,
	1e-7, 1e-40, 5e-324, math.Inf(1), math.NaN(),
}

// sample favours the values at which instructions differ.
func sample(t *ir.Type, random *rand.Rand) uint64 {
	kind := random.IntN(5)
	switch {
	case kind == 0:
		return random.Uint64()
	case t.IsFloat() && kind <= 2:
		return ir.ConstFloat(t, math.Copysign(edgeFloats[random.IntN(len(edgeFloats))], random.NormFloat64())).Bits
	case t.IsFloat():
		return ir.ConstFloat(t, random.NormFloat64()*100).Bits
	case kind == 1:
		return uint64(random.IntN(t.Bits+4) - 2)
	case kind == 2:
		return 1<<(t.Bits-1) - uint64(random.IntN(2))
	case kind == 3:
		return uint64(random.IntN(4) - 2)
	}
	return random.Uint64() >> (63 - random.IntN(t.Bits))
}

// equateNaNs gives all NaNs in the result one pattern, as their signs and payloads are open.
func (c *Case) equateNaNs(memory []byte) {
	if c.result == nil || !c.result.Scalar().IsFloat() {
		return
	}
	elem := c.result.Scalar()
	for lane := range c.result.Lanes() {
		var bits [8]byte
		field := memory[resultOffset+lane*elem.Size():][:elem.Size()]
		copy(bits[:], field)
		if math.IsNaN(ir.ConstBits(elem, binary.LittleEndian.Uint64(bits[:])).Float()) {
			copy(field, bytes.Repeat([]byte{0xff}, len(field)))
		}
	}
}
