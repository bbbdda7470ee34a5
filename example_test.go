package quern_test

import (
	"fmt"
	"log"

	"github.com/quern/quern"
	"github.com/quern/quern/ir"
)

func ExampleCompile() {
	// for i := range n { x[i] *= by }
	m := ir.NewModule()
	f := m.NewFunc("scale", ir.Void, ir.I64, ir.Ptr, ir.Float)
	n, x, by := f.Params[0], f.Params[1], f.Params[2]
	b := ir.NewBuilder(f.NewBlock("entry"))
	b.For(ir.Zero(ir.I64), n, func(i *ir.Value) {
		at := b.GEP(ir.Float, x, i)
		b.Store(b.FMul(b.Load(ir.Float, at), by), at)
	})
	b.Ret()

	program, err := quern.Compile(m)
	if err != nil {
		log.Fatal(err)
	}
	scale, err := quern.Func[func(n int, x []float32, by float32)](program, "scale")
	if err != nil {
		log.Fatal(err)
	}
	values := []float32{1, 2, 3}
	scale(len(values), values, 10)
	fmt.Println(values)
	// Output: [10 20 30]
}

func ExampleCompileLL() {
	program, err := quern.CompileLL(`
		define i32 @element(ptr %x, i64 %i) {
		  %at = getelementptr i32, ptr %x, i64 %i
		  %value = load i32, ptr %at
		  ret i32 %value
		}`)
	if err != nil {
		log.Fatal(err)
	}
	element, err := quern.Func[func(x []int32, i int) int32](program, "element")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { fmt.Println(recover()) }()
	fmt.Println(element([]int32{7, 8}, 1))
	fmt.Println(element([]int32{7, 8}, 2))
	// Output:
	// 8
	// runtime error: access out of range at byte 8 of 8
}

func ExampleTwins() {
	isa, why := quern.Backend()
	log.Printf("instruction set %s: %s", isa, why)
	for _, twin := range quern.Twins() {
		log.Printf("%s: compiled in %v, %d checked runs", twin.Name, twin.CompileTime, twin.CheckedRuns)
	}
}

func ExampleSetMaxThreads() {
	// A server that is busy with other requests keeps each kernel on its caller's goroutine.
	previous := quern.SetMaxThreads(1)
	fmt.Println(quern.SetMaxThreads(previous))
	// Output: 1
}
