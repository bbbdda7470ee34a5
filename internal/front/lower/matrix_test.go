package lower_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/front/lower"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

func lowerMatrices(m *ir.Module, library bool) error {
	return lower.Matrices(m, opt.Options{Library: library})
}

func ramp(n int) []float32 {
	data := make([]float32, n)
	for i := range data {
		data[i] = float32(i%23) - 4.5
	}
	return data
}

// TestMatrixFiles lowers each file's run(data, i), which works on 72 floats. The
// interpreter on the input is the oracle for lli on the output, and for CompileLL.
func TestMatrixFiles(t *testing.T) {
	for _, path := range irtest.Files(t, "testdata/matrix/*.ll") {
		t.Run(path, func(t *testing.T) {
			before, after := irtest.Parse(t, path), irtest.Parse(t, path)
			want, run := ramp(72), before.Func("run")
			interp.Load(run).Call(run, interp.Pointer(exec.AsBytes(want)), interp.Word{Bits: 1})
			if slices.Equal(want, ramp(72)) {
				t.Fatal("the function changes nothing")
			}
			for label, options := range engines {
				got := ramp(72)
				compileLL[func([]float32, int32)](t, before.String(), "run", options...)(got, 1)
				if !slices.Equal(got, want) {
					t.Errorf("%s: got %v, want %v", label, got, want)
				}
			}

			if err := lowerMatrices(after, false); err != nil {
				t.Fatal(err)
			}
			irtest.Verify(t, after)
			irtest.Golden(t, path+".want", after.String())
			if strings.Contains(after.String(), "matrix") {
				t.Error("a matrix is left")
			}
			if got := runInLLVM(t, after, ramp(72)); !slices.Equal(got, want) {
				t.Errorf("lli: got %v, want %v", got, want)
			}
		})
	}
}

// runInLLVM returns data after lli has called m's run(data, 1).
func runInLLVM(t *testing.T, m *ir.Module, data []float32) []float32 {
	t.Helper()
	var initial []string
	for _, x := range data {
		initial = append(initial, ir.ConstFloat(ir.Float, float64(x)).String())
	}
	output := irtest.LLVM(t, fmt.Sprintf(`%v
@data = global [%d x float] [%s], align 64
@format = constant [4 x i8] c"%%u \00"
declare i32 @printf(ptr, ...)
define i32 @main() {
entry:
  call void @run(ptr @data, i32 1)
  br label %%loop
loop:
  %%i = phi i64 [ 0, %%entry ], [ %%next, %%loop ]
  %%at = getelementptr i32, ptr @data, i64 %%i
  %%bits = load i32, ptr %%at
  call i32 (ptr, ...) @printf(ptr @format, i32 %%bits)
  %%next = add i64 %%i, 1
  %%more = icmp ult i64 %%next, %[2]d
  br i1 %%more, label %%loop, label %%done
done:
  ret i32 0
}`, m, len(data), strings.Join(initial, ", ")), "lli")
	var results []float32
	for field := range strings.FieldsSeq(output) {
		bits, err := strconv.ParseUint(field, 10, 32)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, math.Float32frombits(uint32(bits)))
	}
	return results
}

// productModule builds run(data, i), which multiplies the first two matrices in
// data and stores the product after them.
func productModule(rows, depth, cols int, order ir.Order) *ir.Module {
	m := ir.NewModule()
	f := m.NewFunc("run", ir.Void, ir.Ptr, ir.I32)
	b := ir.NewBuilder(f.NewBlock("entry"))
	at := func(offset int) *ir.Value { return b.GEP(ir.Float, f.Params[0], ir.ConstInt(ir.I64, int64(offset))) }
	x := b.LoadMatrix(ir.Matrix(ir.Float, rows, depth), at(0), order)
	y := b.LoadMatrix(ir.Matrix(ir.Float, depth, cols), at(rows*depth), order)
	b.StoreMatrix(b.MatrixMul(x, y), at(rows*depth+depth*cols), order)
	b.Ret()
	return m
}

func TestMatrixProducts(t *testing.T) {
	for _, shape := range [][3]int{{1, 1, 1}, {3, 3, 3}, {4, 3, 4}, {4, 4, 4}, {2, 5, 1}, {8, 8, 8}, {2, 40, 3}, {13, 9, 11}} {
		for _, order := range []ir.Order{ir.RowMajor, ir.ColumnMajor} {
			rows, depth, cols := shape[0], shape[1], shape[2]
			t.Run(fmt.Sprint(shape, order), func(t *testing.T) {
				size := rows*depth + depth*cols + rows*cols
				want := ramp(size)
				x, y, z := want, want[rows*depth:], want[rows*depth+depth*cols:]
				index := func(r, c, rows, cols int) int {
					if order == ir.ColumnMajor {
						return c*rows + r
					}
					return r*cols + c
				}
				for r := range rows {
					for c := range cols {
						var sum float32
						for k := range depth {
							sum += x[index(r, k, rows, depth)] * y[index(k, c, depth, cols)]
						}
						z[index(r, c, rows, cols)] = sum
					}
				}
				m := productModule(rows, depth, cols, order)
				for label, options := range engines {
					got := ramp(size)
					compileLL[func([]float32, int32)](t, m.String(), "run", options...)(got, 1)
					if !slices.Equal(got, want) {
						t.Errorf("%s: got %v, want %v", label, got, want)
					}
				}
				if err := lowerMatrices(m, false); err != nil {
					t.Fatal(err)
				}
				if got := runInLLVM(t, m, ramp(size)); !slices.Equal(got, want) {
					t.Errorf("lli: got %v, want %v", got, want)
				}
			})
		}
	}
}

// Each of two matrices must get the other's old value, also when they live in memory.
func TestMatricesExchangedInLoop(t *testing.T) {
	for _, n := range []int{2, 9} {
		m := ir.NewModule()
		f := m.NewFunc("run", ir.Void, ir.Ptr, ir.I32)
		b, square := ir.NewBuilder(f.NewBlock("entry")), ir.Matrix(ir.Float, n, n)
		first, second := f.Params[0], b.GEP(square, f.Params[0], ir.ConstInt(ir.I64, 1))
		pair := []*ir.Value{b.Load(square, first), b.Load(square, second)}
		pair = b.Loop(ir.Zero(ir.I32), f.Params[1], ir.ConstInt(ir.I32, 1), pair, func(_ *ir.Value, pair []*ir.Value) []*ir.Value {
			return []*ir.Value{pair[1], pair[0]}
		})
		b.Store(pair[0], first)
		b.Store(pair[1], second)
		b.Ret()

		program, err := quern.Compile(m)
		if err != nil {
			t.Fatal(err)
		}
		run, err := quern.Func[func([]float32, int32)](program, "run")
		if err != nil {
			t.Fatal(err)
		}
		got, old := ramp(2*n*n), ramp(2*n*n)
		if run(got, 3); !slices.Equal(got, slices.Concat(old[n*n:], old[:n*n])) {
			t.Errorf("%d×%[1]d: got %v", n, got)
		}
	}
}

const castPrelude = `%class.matrix.int.2.2 = type { [2 x <2 x i32>] }
declare void @outside(%class.matrix.int.2.2*)
define void @f([8 x i32]* %data, %class.matrix.int.2.2** %slot) {
  %all = bitcast [8 x i32]* %data to [2 x %class.matrix.int.2.2]*
  %m = getelementptr [2 x %class.matrix.int.2.2], [2 x %class.matrix.int.2.2]* %all, i32 0, i32 1
`

func TestOtherUsesOfMatrixPointersAreErrors(t *testing.T) {
	for use, cause := range map[string]string{
		"call void @outside(%class.matrix.int.2.2* %m)":                                              "--library",
		"%n = ptrtoint %class.matrix.int.2.2* %m to i64":                                             "cannot lower this use",
		"store %class.matrix.int.2.2* %m, %class.matrix.int.2.2** %slot":                             "cannot lower this use",
		"%old = atomicrmw add ptr %m, i32 1 seq_cst":                                                 "cannot lower this use",
		"%rows = load [2 x <2 x i32>], ptr %m":                                                       "packed",
		"%rows = getelementptr %class.matrix.int.2.2, ptr %m, i32 0, i32 0":                          "one matrix, row or element",
		"%many = getelementptr %class.matrix.int.2.2, ptr %m, <2 x i32> splat (i32 0), i32 0, i32 1": "one matrix, row or element",
	} {
		err := lowerMatrices(irtest.ParseText(t, castPrelude+use+"\nret void\n}"), false)
		if err == nil || !strings.HasPrefix(err.Error(), "line 6: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want line 6 and %q", use, err, cause)
		}
	}
}

func TestLibraryKeepsCastsThatReachCalls(t *testing.T) {
	m := irtest.ParseText(t, castPrelude+`
  call void @outside(%class.matrix.int.2.2* %m)
  %local = bitcast [8 x i32]* %data to %class.matrix.int.2.2*
  store %class.matrix.int.2.2 zeroinitializer, %class.matrix.int.2.2* %local
  ret void
}`)
	if err := lowerMatrices(m, true); err != nil {
		t.Fatal(err)
	}
	irtest.Verify(t, m)
	irtest.Golden(t, "testdata/library.want", m.String())
	irtest.LLVMAccepts(t, m)
}

func TestLibraryPassesMatricesByValue(t *testing.T) {
	const signature = "define %class.matrix.int.2.3 @change(%class.matrix.int.2.3 %m)"
	m := irtest.ParseText(t, strings.ReplaceAll(`%M = type { [2 x <3 x i32>] }
`+signature+` {
  %row = extractvalue %M %m, 0, 1
  %changed = insertvalue %M %m, <3 x i32> %row, 0, 0
  ret %M %changed
}
define void @run([6 x i32]* %data) {
  %p = bitcast [6 x i32]* %data to %M*
  %m = load %M, %M* %p
  %changed = call %M @change(%M %m)
  store %M %changed, %M* %p
  ret void
}`, "%M", "%class.matrix.int.2.3"))
	if err := lowerMatrices(m, true); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(m.String(), signature) {
		t.Errorf("the signature has changed:\n%v", m)
	}
	got := []int32{1, 2, 3, 4, 5, 6}
	compileLL[func([]int32)](t, m.String(), "run")(got)
	if want := []int32{4, 5, 6, 4, 5, 6}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	irtest.LLVMAccepts(t, m)
}

// DXC passes a whole constant buffer by value to make a handle for it.
func TestLibraryPassesAggregatesOfMatrices(t *testing.T) {
	const rows = "%class.matrix.int.2.3"
	for typ, elements := range map[string]int{
		"%Buffer": 7, "[2 x %Buffer]": 14, "[2 x [2 x %M]]": 24, "{ i32, [2 x %M], %Buffer }": 20, "%class.matrix.int.9.9": 81,
	} {
		typ = strings.ReplaceAll(typ, "%M", rows)
		signature := "define " + typ + " @same(" + typ + " %x)"
		m := irtest.ParseText(t, strings.NewReplacer("%M", rows, "%T", typ, "%N", strconv.Itoa(elements)).Replace(`%M = type { [2 x <3 x i32>] }
%class.matrix.int.9.9 = type { [9 x <9 x i32>] }
%Buffer = type { %M, i32 }
`+signature+` {
  ret %T %x
}
define void @run([%N x i32]* %from, [%N x i32]* %to) {
  %p = bitcast [%N x i32]* %from to %T*
  %q = bitcast [%N x i32]* %to to %T*
  %x = load %T, %T* %p
  %y = call %T @same(%T %x)
  store %T %y, %T* %q
  ret void
}`))
		if err := lowerMatrices(m, true); err != nil {
			t.Fatal(err)
		}
		irtest.Verify(t, m)
		if !strings.Contains(m.String(), signature) {
			t.Errorf("the signature has changed:\n%v", m)
		}
		from, to := make([]int32, elements), make([]int32, elements)
		for i := range from {
			from[i] = int32(i + 1)
		}
		if compileLL[func(from, to []int32)](t, m.String(), "run")(from, to); !slices.Equal(to, from) {
			t.Errorf("%s: got %v", typ, to)
		}
		irtest.LLVMAccepts(t, m)
	}
}
