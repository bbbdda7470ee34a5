package quern

import (
	"fmt"
	"math"
	"reflect"
	"runtime"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/front/bind"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// Func returns one of p's functions as a Go function of type F, which many
// goroutines may call at once. F's parameters and result stand for the function's:
//
//	i1                 bool
//	i8, i16, i32, i64  an integer of that size; int and uint stand for i64
//	float, double      float32, float64
//	half, bfloat       half.Float16, half.BFloat16
//	ptr                a slice of, or a pointer to, anything without pointers in it
//
// The function can reach a slice up to its length. An access outside that, a
// division by zero, and unreachable code panic with a [runtime.Error].
//
// A call of machine code allocates nothing if F has up to 12 slices, and up to 30
// parameters with each slice counted twice.
func Func[F any](p *Program, name string) (F, error) {
	var call F
	t := reflect.TypeFor[F]()
	f, err := p.function(name)
	if err != nil {
		return call, fmt.Errorf("quern: %w", err)
	}
	if err := checkSignature(t, f.signature); err != nil {
		return call, fmt.Errorf("quern: cannot call @%s as %v: %w", name, t, err)
	}
	if f.Kernel != nil {
		if call, ok := exec.Direct[F](f.Kernel, f.globals.Address(), f.globals); ok {
			return call, nil
		}
	}
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		result := f.callReflected(args)
		if t.NumOut() == 0 {
			return nil
		}
		return []reflect.Value{fromWord(t.Out(0), result)}
	}).Interface().(F), nil
}

func (f *function) callReflected(args []reflect.Value) (result uint64) {
	block := make([]uint64, bind.FirstParamWord, bind.FirstParamWord+2*len(args))
	block[bind.GlobalsWord] = f.globals.Address()
	for _, arg := range args {
		block = appendWords(block, arg)
	}
	if f.Kernel != nil {
		f.Kernel.Call(exec.BlockOf(&block[0]), nil)
	} else {
		f.interpreter.Run(f.settled, &interp.Host{Args: exec.AddressOf(block)})
	}
	runtime.KeepAlive(args)
	runtime.KeepAlive(f.globals)
	return block[bind.ResultWord]
}

func appendWords(block []uint64, v reflect.Value) []uint64 {
	switch kind := v.Kind(); {
	case kind == reflect.Slice:
		return append(block, uint64(v.Pointer()), uint64(v.Len())*uint64(v.Type().Elem().Size()))
	case kind == reflect.Pointer && !v.IsNil():
		return append(block, uint64(v.Pointer()), uint64(v.Type().Elem().Size()))
	case kind == reflect.Pointer:
		return append(block, 0, 0)
	case kind == reflect.Struct:
		return appendWords(block, v.Field(0))
	case kind == reflect.Float32:
		return append(block, uint64(math.Float32bits(float32(v.Float()))))
	case kind == reflect.Float64:
		return append(block, math.Float64bits(v.Float()))
	case v.CanInt():
		return append(block, uint64(v.Int()))
	case v.CanUint():
		return append(block, v.Uint())
	case v.Bool():
		return append(block, 1)
	}
	return append(block, 0)
}

func fromWord(t reflect.Type, word uint64) reflect.Value {
	memory := reflect.MakeSlice(reflect.SliceOf(t), 1, 1)
	ir.ConstBits(ir.Int(8*int(t.Size())), word).PutBytes(exec.SliceBytes(memory))
	return memory.Index(0)
}
