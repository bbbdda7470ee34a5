package x86

import (
	"fmt"
	"strings"
	"testing"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/backend/machtest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// A kernel is a trusted function being built.
type kernel struct {
	*ir.Builder
	args   *ir.Value
	loaded int
}

func number(n int) *ir.Value { return ir.ConstInt(ir.I64, int64(n)) }

// arg returns a new argument.
func (k *kernel) arg(t *ir.Type) *ir.Value {
	k.loaded++
	return k.Load(t, k.GEP(ir.I8, k.args, number(64*k.loaded)))
}

// loop builds a loop that is tested at the bottom and needs no poll.
func (k *kernel) loop(n *ir.Value, initial []*ir.Value, body func(i *ir.Value, carried []*ir.Value) []*ir.Value) []*ir.Value {
	before, header, after := k.Block(), k.NewBlock("loop"), k.NewBlock("after")
	k.Br(header)
	k.SetBlock(header)
	var phis []*ir.Value
	for _, v := range append(initial, number(0)) {
		phis = append(phis, k.Phi(v.Type))
		phis[len(phis)-1].AddIncoming(v, before)
	}
	i := phis[len(initial)]
	next := append(body(i, phis[:len(initial)]), k.Add(i, number(1)))
	for j, phi := range phis {
		phi.AddIncoming(next[j], k.Block())
	}
	k.CondBr(k.ICmp(ir.SLT, next[len(initial)], n), header, after).With(ir.Bounded)
	k.SetBlock(after)
	return next[:len(initial)]
}

func listingOf(t *testing.T, cpu *target.CPU, build func(*kernel)) mach.Listing {
	t.Helper()
	f := ir.NewModule().NewFunc("kernel", ir.Void)
	f.Trusted = true
	k := &kernel{Builder: ir.NewBuilder(f.NewBlock("entry"))}
	k.args = k.Emit(ir.OpArgs, ir.Ptr)
	build(k)
	k.Ret()
	code, err := machtest.Compile(f, New(cpu), true)
	if err != nil {
		t.Fatal(err)
	}
	return code.Listing
}

func mnemonics(lines mach.Listing) string {
	var words []string
	for _, line := range lines {
		words = append(words, line.Mnemonic())
	}
	return strings.Join(words, " ")
}

// TestLoopBodies states the whole body of loops that read x[i] and y[i] and update a value.
func TestLoopBodies(t *testing.T) {
	type operands struct {
		*kernel
		sum  *ir.Value
		x, y func(*ir.Type) *ir.Value // each loads a t
		at   *ir.Value                // &x[i]
	}
	tests := []struct {
		name         string
		elem         *ir.Type
		vector       bool
		next         func(o operands, t *ir.Type) *ir.Value
		avx2, avx512 string // the latter if it differs
	}{
		{"integer sum", ir.I64, false, func(o operands, t *ir.Type) *ir.Value { return o.Add(o.sum, o.x(t)) }, "add", ""},
		{"widening sum", ir.I64, false, func(o operands, t *ir.Type) *ir.Value {
			return o.Add(o.sum, o.Convert(ir.OpZExt, o.x(ir.I8), t))
		}, "movzx add", ""},
		{"increment in memory", ir.I32, false, func(o operands, t *ir.Type) *ir.Value {
			o.Store(o.Add(o.Load(t, o.at), o.sum), o.at)
			return o.sum
		}, "add", ""},
		{"checked index", ir.I64, false, func(o operands, t *ir.Type) *ir.Value {
			i := o.x(t)
			o.Check(o.ICmp(ir.ULT, i, o.sum), ir.FaultIndex, i, o.sum)
			return o.sum
		}, "mov cmp jae", ""},
		{"one comparison, two choices", ir.I64, false, func(o operands, t *ir.Type) *ir.Value {
			x, y := o.x(t), o.y(t)
			less := o.ICmp(ir.SLT, x, o.sum)
			return o.Xor(o.Select(less, y, o.sum), o.Select(less, x, o.sum))
		}, "mov mov cmp cmovge cmovl xor", ""},
		{"clamp", ir.Float, true, func(o operands, t *ir.Type) *ir.Value {
			x := o.x(t)
			return o.Select(o.FCmp(ir.FOLT, o.sum, x), o.sum, x)
		}, "vmovups vminps", ""},
		{"rounding to integers", ir.Float, true, func(o operands, t *ir.Type) *ir.Value {
			whole := o.Convert(ir.OpFPToSI, o.Emit(ir.OpRoundEven, t, o.sum), ir.Vector(ir.I32, t.Len))
			return o.Convert(ir.OpSIToFP, whole, t)
		}, "vcvtps2dq vcvtdq2ps", ""},
		{"negated product", ir.Double, true, func(o operands, t *ir.Type) *ir.Value {
			return o.FMA(o.FNeg(o.x(t)), o.y(t), o.sum)
		}, "vmovups vfnmadd231pd", ""},
		{"broadcast operand", ir.Float, true, func(o operands, t *ir.Type) *ir.Value {
			return o.FMul(o.sum, o.Splat(o.x(ir.Float), t.Len))
		}, "vbroadcastss vmulps", "vmulps"},
		{"half operand", ir.Float, true, func(o operands, t *ir.Type) *ir.Value {
			return o.FAdd(o.sum, o.Convert(ir.OpFPExt, o.x(t.WithScalar(ir.Half)), t))
		}, "vcvtph2ps vaddps", ""},
		{"conditional sum", ir.Float, true, func(o operands, t *ir.Type) *ir.Value {
			return o.Select(o.FCmp(ir.FOGT, o.x(t), o.sum), o.FAdd(o.sum, o.y(t)), o.sum)
		}, "vcmpps vaddps vblendvps", "vcmpps vaddps"},
		{"int8 dot product", ir.I32, true, func(o operands, t *ir.Type) *ir.Value {
			return o.Op(ir.OpDot4, o.sum, o.x(t), o.y(t))
		}, "vmovups vpdpbusd", ""},
		{"even lanes", ir.Float, true, func(o operands, t *ir.Type) *ir.Value {
			return o.Shuffle(o.sum, o.x(t), sequence(0, 2, t.Len)...)
		}, "vmovups vshufps vpermpd", "vmovups vpermt2d"},
	}
	for _, test := range tests {
		for _, isa := range []target.ISA{target.AVX2, target.AVX512} {
			t.Run(fmt.Sprint(test.name, "/", isa), func(t *testing.T) {
				cpu, typ, want := target.Baseline(isa), test.elem, test.avx2
				cpu.Features |= target.Dot4
				if test.vector {
					typ = ir.Vector(typ, cpu.VectorBytes/typ.Size())
				}
				if isa == target.AVX512 && test.avx512 != "" {
					want = test.avx512
				}
				body := listingOf(t, cpu, func(k *kernel) {
					x, y := k.arg(ir.Ptr), k.arg(ir.Ptr)
					result := k.loop(k.arg(ir.I64), []*ir.Value{k.arg(typ)}, func(i *ir.Value, carried []*ir.Value) []*ir.Value {
						loader := func(p *ir.Value) func(*ir.Type) *ir.Value {
							return func(t *ir.Type) *ir.Value { return k.Load(t, k.GEP(ir.I64, p, i)) }
						}
						return []*ir.Value{test.next(operands{k, carried[0], loader(x), loader(y), k.GEP(ir.I64, x, i)}, typ)}
					})
					k.Store(result[0], x)
				}).InnerLoops()[0]
				if got := mnemonics(body); got != want+" add cmp jl" {
					t.Errorf("want %s and the counter, got\n%v", want, body)
				}
			})
		}
	}
}

// TestRegisterTileNeitherSpillsNorMoves fills all vector registers with a tile,
// while more values than there are registers live across it.
func TestRegisterTileNeitherSpillsNorMoves(t *testing.T) {
	for isa, rows := range map[target.ISA]int{target.AVX2: 6, target.AVX512: 14} {
		cpu := target.Baseline(isa)
		lanes := cpu.VectorBytes / 4
		vector := ir.Vector(ir.Float, lanes)
		body := listingOf(t, cpu, func(k *kernel) {
			a, b, n := k.arg(ir.Ptr), k.arg(ir.Ptr), k.arg(ir.I64)
			var bystanders, sums []*ir.Value
			for range 40 {
				bystanders = append(bystanders, k.arg(ir.I64), k.arg(vector))
			}
			for range 2 * rows {
				sums = append(sums, ir.Zero(vector))
			}
			sums = k.loop(n, sums, func(i *ir.Value, sums []*ir.Value) (next []*ir.Value) {
				at := func(p *ir.Value, offset int) *ir.Value { return k.GEP(ir.Float, k.GEP(ir.Float, p, i), number(offset)) }
				left, right := k.Load(vector, at(b, 0)), k.Load(vector, at(b, lanes))
				for row := range rows {
					x := k.Splat(k.Load(ir.Float, at(a, row)), lanes)
					next = append(next, k.FMA(x, left, sums[2*row]), k.FMA(x, right, sums[2*row+1]))
				}
				return next
			})
			for _, v := range append(sums, bystanders...) {
				k.Store(v, a)
			}
		}).InnerLoops()[0]
		want := "vmovups vmovups " + strings.Repeat("vbroadcastss vfmadd231ps vfmadd231ps ", rows) + "add cmp jl"
		if mnemonics(body) != want || body.Count("rbp") > 0 {
			t.Errorf("%v:\n%v", isa, body)
		}
	}
}

func TestEarlyLoadsWaitWhenRegistersAreShort(t *testing.T) {
	listing := listingOf(t, target.Baseline(target.AVX2), func(k *kernel) {
		var terms []*ir.Value
		for range 50 {
			terms = append(terms, k.arg(ir.Double))
		}
		sum := ir.Zero(ir.Double)
		for _, x := range terms {
			sum = k.FMA(x, x, sum)
		}
		k.Store(sum, k.args)
	})
	if listing.Count("rbp +") > 0 {
		t.Errorf("it spills:\n%v", listing)
	}
}

func TestOnlyUnboundedLoopsPoll(t *testing.T) {
	listing := listingOf(t, target.Baseline(target.AVX2), func(k *kernel) {
		n := k.arg(ir.I64)
		k.For(number(0), n, func(*ir.Value) {
			k.loop(n, nil, func(*ir.Value, []*ir.Value) []*ir.Value { return nil })
		})
	})
	if listing.Count("cmp rsp") != 1 || listing.InnerLoops()[0].Count("cmp rsp") != 0 {
		t.Errorf("want one poll, in the outer loop:\n%v", listing)
	}
}
