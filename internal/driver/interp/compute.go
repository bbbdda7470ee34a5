package interp

import (
	"slices"

	"github.com/quern/quern/internal/optimize/eval"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// compute runs an instruction after which control goes on to the next.
func (fr *frame) compute(in *instruction) {
	v, w, result := in.source, fr.words, fr.at(in.result)
	switch in.op {
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		if slices.ContainsFunc(fr.operand(in, 1), isZero) {
			exec.Raise(ir.FaultDivide, 0, 0)
		}
		fallthrough
	case scalarOp, vectorOp:
		for i := range result {
			result[i].Bits = in.lane.Apply(w[in.x+i].Bits, w[in.y+i].Bits, w[in.z+i].Bits)
		}
	case ir.OpPhi, ir.OpFreeze, ir.OpAddrSpaceCast:
		copy(result, fr.operand(in, 0))
	case ir.OpSelect:
		for i := range result {
			from := in.y
			if isZero(broadcast(fr.operand(in, 0), i)) {
				from = in.z
			}
			result[i] = w[from+i]
		}
	case ir.OpBitcast:
		bitcast(v.Type, result, v.Args[0].Type, fr.operand(in, 0))
	case ir.OpExtractValue:
		copy(result, fr.operand(in, 0)[part(v.Args[0].Type, v.Indices):])
	case ir.OpInsertValue:
		copy(result, fr.operand(in, 0))
		copy(result[part(v.Type, v.Indices):], fr.operand(in, 1))
	case ir.OpMatrixMul:
		multiply(v.Type, result, fr.operand(in, 0), fr.operand(in, 1))
	case ir.OpTranspose:
		transpose(v.Type, result, fr.operand(in, 0))
	case ir.OpGEP:
		for i := range result {
			result[i] = fr.address(in, i)
		}
	case ir.OpLoad:
		fr.load(v.Type, w[in.x], result)
	case ir.OpStore:
		fr.store(v.Args[0].Type, w[in.y], fr.operand(in, 0))
	case ir.OpMaskedLoad, ir.OpMaskedStore, ir.OpGather:
		fr.accessLanes(in)
	case ir.OpMemMove:
		fr.move(w[in.x], w[in.y], w[in.z].Bits)
	case ir.OpMemSet:
		fill(fr.writable(w[in.x], w[in.z].Bits), byte(w[in.y].Bits))
	case ir.OpPrefetch:
	case ir.OpAlloca:
		result[0] = fr.alloca(in)
	case ir.OpCall:
		copy(result, fr.call(in))
	case ir.OpExtractElement, ir.OpInsertElement, ir.OpShuffle, ir.OpSplat, ir.OpFirstLanes, ir.OpAnyLane, ir.OpLookup, ir.OpCompress, ir.OpDotSquare, ir.OpDotSquareS:
		fr.arrangeLanes(in, result)
	default:
		fr.serve(in, result)
	}
}

// arrangeLanes runs the ops that work across lanes. A lane that does not exist
// reads as zero, and a write to it is dropped.
func (fr *frame) arrangeLanes(in *instruction, result []Word) {
	x := fr.operand(in, 0)
	clear(result)
	switch in.op {
	case ir.OpExtractElement:
		if lane := fr.words[in.y].Bits; lane < uint64(len(x)) {
			result[0] = x[lane]
		}
	case ir.OpInsertElement:
		copy(result, x)
		if lane := fr.words[in.z].Bits; lane < uint64(len(x)) {
			result[lane] = fr.words[in.y]
		}
	case ir.OpShuffle:
		for i, lane := range in.source.Indices {
			if lane >= 0 {
				result[i] = fr.operand(in, lane/len(x))[lane%len(x)]
			}
		}
	case ir.OpSplat:
		fill(result, x[0])
	case ir.OpFirstLanes:
		fill(result[:min(max(int64(x[0].Bits), 0), int64(len(result)))], Word{Bits: 1})
	case ir.OpLookup:
		for i, index := range fr.operand(in, 1) {
			if index.Bits < fr.words[in.z].Bits {
				result[i] = x[index.Bits]
			}
		}
	case ir.OpDotSquare, ir.OpDotSquareS:
		dot := eval.Of(&ir.Value{Op: ir.OpDot4 + in.op - ir.OpDotSquare, Type: ir.I32, Args: in.source.Args})
		rows, columns := fr.operand(in, 1), fr.operand(in, 2)
		for lane, sum := range x {
			i, j := lane/2*2, lane%2*2
			result[lane].Bits = dot.Apply(dot.Apply(sum.Bits, rows[i].Bits, columns[j].Bits), rows[i+1].Bits, columns[j+1].Bits)
		}
	case ir.OpCompress:
		kept := result[:0]
		for i, lane := range x {
			if fr.words[in.y].Bits>>i&1 != 0 {
				kept = append(kept, lane)
			}
		}
	case ir.OpAnyLane:
		for _, lane := range x {
			result[0].Bits |= lane.Bits
		}
	}
}

// address returns one lane of a GEP.
func (fr *frame) address(in *instruction, lane int) Word {
	pointer := broadcast(fr.operand(in, 0), lane)
	for i, s := range in.steps {
		index := signed(broadcast(fr.operand(in, i+1), lane), in.source.Args[i+1].Type)
		pointer.Bits += uint64(index*s.scale + s.offset)
	}
	return pointer
}

// part returns the first word of the part of an aggregate that indices name.
func part(t *ir.Type, indices []int) int {
	start := 0
	for _, i := range indices {
		if t.Kind != ir.StructKind {
			t = inside(t)
			start += i * words(t)
			continue
		}
		for _, field := range t.Fields[:i] {
			start += words(field)
		}
		t = t.Fields[i]
	}
	return start
}

func bitcast(to *ir.Type, result []Word, from *ir.Type, x []Word) {
	if len(result) == len(x) {
		copy(result, x)
		return
	}
	bytes := make([]byte, from.StoreSize())
	pack(bytes, from.Scalar().Bits, x)
	unpack(bytes, to.Scalar().Bits, result)
}

// broadcast returns a lane of a vector, or a scalar that stands for all lanes.
func broadcast(value []Word, lane int) Word { return value[min(lane, len(value)-1)] }

func signed(w Word, t *ir.Type) int64 {
	unused := 64 - t.Scalar().Bits
	return int64(w.Bits) << unused >> unused
}

func isZero(w Word) bool { return w.Bits == 0 }

func fill[T any](s []T, x T) {
	for i := range s {
		s[i] = x
	}
}
