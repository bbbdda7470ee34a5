package trial

import (
	"slices"

	"github.com/quern/quern/internal/runtime/exec"
)

// Arguments are a call's parameters in memory.
type Arguments struct {
	// Words has the layout of [Parameters] as a struct, with room to spare.
	Words   [80]uint64
	Buffers [len(Operands)][]byte
	// Slices has the memory of each word that points to elements.
	Slices map[int][]byte
}

// Arguments lays out a copy of an input between pages which fault. It lasts until free is called.
func (j *Job) Arguments(in *Input) (args *Arguments, free func()) {
	args = &Arguments{Slices: map[int][]byte{}}
	var frees []func()
	for i, contents := range in.Buffers {
		margin := make([]byte, in.Margin)
		args.Buffers[i], free = Guarded(slices.Concat(margin, contents, margin), in.AtEnd)
		args.Buffers[i], frees = args.Buffers[i][in.Margin:][:len(contents)], append(frees, free)
	}
	words := []uint64{uint64(in.Sizes[0]), uint64(in.Sizes[1]), uint64(in.Sizes[2]), uint64(in.Sizes[3]), in.Alpha}
	for i, windows := range in.Operands {
		var headers []uint64
		for _, w := range windows {
			size, buffer := j.ElemSize(i), args.Buffers[w.Buffer]
			args.Slices[len(words)] = buffer[w.Offset*size:][:w.Length*size]
			headers = append(headers, exec.AddressOf(buffer)+uint64(w.Offset*size), uint64(w.Length), uint64(w.Length))
		}
		switch Operands[i].Form {
		case Table:
			headers = headers[:1]
		case Matrix:
			rows, free := Guarded(headers, in.AtEnd)
			frees = append(frees, free)
			headers = []uint64{exec.AddressOf(rows), uint64(len(windows)), uint64(len(windows))}
		}
		words = append(words, headers...)
	}
	copy(args.Words[:], words)
	return args, func() {
		for _, free := range frees {
			free()
		}
	}
}
