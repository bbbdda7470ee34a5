package interp

import (
	"encoding/binary"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// A region is the memory that a public pointer may reach.
type region struct {
	bytes    []byte
	start    exec.Address
	readOnly bool
	// pointers holds what was stored as a pointer, by address. It counts only while
	// the bytes there still match, so a pointer cannot be made from numbers.
	pointers map[exec.Address]Word
	function *function // set if the region stands for one
}

func (fr *frame) readable(at Word, n uint64) []byte { return fr.reach(at, n, false) }

// reach returns the n bytes at a pointer, or panics.
func (fr *frame) reach(at Word, n uint64, write bool) []byte {
	fr.watch(at, n, write)
	if fr.trusted || n == 0 {
		return exec.Bytes(at.Bits, int(n))
	}
	var r region
	if at.region != nil {
		r = *at.region
	}
	offset, size := at.Bits-r.start, uint64(len(r.bytes))
	if offset > size || n > size-offset {
		exec.Raise(ir.FaultAccess, int64(offset), int64(size))
	}
	return r.bytes[offset : offset+n]
}

func (fr *frame) writable(at Word, n uint64) []byte {
	bytes := fr.reach(at, n, true)
	if n > 0 && !fr.trusted && at.region.readOnly {
		exec.Raise(ir.FaultAccess, int64(at.Bits-at.region.start), 0)
	}
	return bytes
}

func (w Word) plus(bytes int) Word { return Word{w.Bits + uint64(bytes), w.region} }

func (fr *frame) load(t *ir.Type, at Word, into []Word) {
	bytes := fr.readable(at, uint64(t.StoreSize()))
	if t.IsFloat() || t.IsInt() {
		unpack(bytes, t.Bits, into)
		return
	}
	eachRun(t, 0, into, func(scalar *ir.Type, offset int, run []Word) {
		unpack(bytes[offset:], scalar.Bits, run)
		if scalar.IsPointer() && !fr.trusted {
			for i := range run {
				if stored := at.region.pointers[at.plus(offset+8*i).Bits]; stored.Bits == run[i].Bits {
					run[i] = stored
				}
			}
		}
	})
}

func (fr *frame) store(t *ir.Type, at Word, value []Word) {
	bytes := fr.writable(at, uint64(t.StoreSize()))
	eachRun(t, 0, value, func(scalar *ir.Type, offset int, run []Word) {
		pack(bytes[offset:], scalar.Bits, run)
		if scalar.IsPointer() && !fr.trusted {
			for i, pointer := range run {
				at.plus(offset + 8*i).remember(pointer)
			}
		}
	})
}

func (w Word) remember(pointer Word) {
	if w.region.pointers == nil {
		w.region.pointers = map[exec.Address]Word{}
	}
	w.region.pointers[w.Bits] = pointer
}

// eachRun visits the scalars and vectors in a value, with their byte offsets.
func eachRun(t *ir.Type, offset int, value []Word, visit func(scalar *ir.Type, offset int, run []Word)) {
	switch t.Kind {
	case ir.ArrayKind, ir.MatrixKind:
		n, size := words(t.Elem), t.Elem.Size()
		for i := range t.Len {
			eachRun(t.Elem, offset+i*size, value[i*n:][:n], visit)
		}
	case ir.StructKind:
		for i, field := range t.Fields {
			n := words(field)
			eachRun(field, offset+t.Offset(i), value[:n], visit)
			value = value[n:]
		}
	default:
		visit(t.Scalar(), offset, value)
	}
}

// unpack reads lanes of the given width that lie side by side.
func unpack(bytes []byte, width int, lanes []Word) {
	for i := range lanes {
		var x uint64
		switch width {
		case 8:
			x = uint64(bytes[i])
		case 16:
			x = uint64(binary.NativeEndian.Uint16(bytes[2*i:]))
		case 32:
			x = uint64(binary.NativeEndian.Uint32(bytes[4*i:]))
		case 64:
			x = binary.NativeEndian.Uint64(bytes[8*i:])
		default:
			for bit := range width {
				at := i*width + bit
				x |= uint64(bytes[at/8]>>(at%8)&1) << bit
			}
		}
		lanes[i] = Word{Bits: x}
	}
}

// pack undoes unpack.
func pack(bytes []byte, width int, lanes []Word) {
	for i, lane := range lanes {
		switch x := lane.Bits; width {
		case 8:
			bytes[i] = byte(x)
		case 16:
			binary.NativeEndian.PutUint16(bytes[2*i:], uint16(x))
		case 32:
			binary.NativeEndian.PutUint32(bytes[4*i:], uint32(x))
		case 64:
			binary.NativeEndian.PutUint64(bytes[8*i:], x)
		default:
			for bit := range width {
				at := i*width + bit
				bytes[at/8] = bytes[at/8]&(1<<(at%8)-1) | byte(x>>bit&1)<<(at%8)
			}
		}
	}
}

// accessLanes runs the loads and stores that touch only the lanes of a mask.
func (fr *frame) accessLanes(in *instruction) {
	v, result := in.source, fr.at(in.result)
	clear(result)
	for i, on := range fr.operand(in, len(in.operands)-1) {
		if isZero(on) {
			continue
		}
		switch in.op {
		case ir.OpMaskedStore:
			elem := v.Args[0].Type.Scalar()
			fr.store(elem, fr.words[in.y].plus(i*elem.Size()), fr.operand(in, 0)[i:i+1])
		case ir.OpMaskedLoad:
			elem := v.Type.Scalar()
			fr.load(elem, fr.words[in.x].plus(i*elem.Size()), result[i:i+1])
		case ir.OpGather:
			elem, at := v.Type.Scalar(), fr.words[in.x]
			at.Bits += uint64(signed(fr.words[in.y+i], v.Args[1].Type) * int64(elem.Size()))
			fr.load(elem, at, result[i:i+1])
		}
	}
}

func (fr *frame) move(to, from Word, n uint64) {
	source := fr.readable(from, n)
	copy(fr.writable(to, n), source)
	if fr.trusted || n == 0 || len(from.region.pointers) == 0 {
		return
	}
	moved := map[int]Word{}
	for offset := range source {
		if pointer, ok := from.region.pointers[from.plus(offset).Bits]; ok {
			moved[offset] = pointer
		}
	}
	for offset, pointer := range moved {
		to.plus(offset).remember(pointer)
	}
}

// maxAlloca is the size in bytes beyond which an alloca panics.
const maxAlloca = 1 << 30

func (fr *frame) alloca(in *instruction) Word {
	count, size := uint64(1), uint64(in.source.Elem.Size())
	if len(in.operands) > 0 {
		count = fr.words[in.x].Bits
	}
	if count > maxAlloca/max(size, 1) {
		exec.Raise(ir.FaultMakeLen, 0, 0)
	}
	return fr.allocate(count * size)
}
