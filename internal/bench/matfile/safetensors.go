package matfile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

const maxTensorHeader = 100_000_000 // the format's own limit

// A tensor is an entry of the header. Its type stays text, as the format keeps gaining
// types and only the wanted tensor's matters.
type tensor struct {
	DType       string    `json:"dtype"`
	Shape       []uint64  `json:"shape"`
	DataOffsets [2]uint64 `json:"data_offsets"`
}

// readTensor reads the header and one tensor only: a model's file can be far
// larger than memory.
func readTensor(file *os.File, name string) (m *Matrix, err error) {
	defer nameFile(file, &err)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var length uint64
	if binary.Read(file, binary.LittleEndian, &length) != nil {
		return nil, errors.New("not a safetensors file")
	}
	if err := checkHeaderEnd(length, info.Size()-8, maxTensorHeader); err != nil {
		return nil, err
	}
	var header map[string]json.RawMessage
	if err := json.NewDecoder(io.LimitReader(file, int64(length))).Decode(&header); err != nil {
		return nil, fmt.Errorf("header: %w", err)
	}
	delete(header, "__metadata__")
	tensors, start := map[string]tensor{}, 8+int64(length)
	names := slices.Sorted(maps.Keys(header))
	for _, name := range names {
		var t tensor
		if err := json.Unmarshal(header[name], &t); err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
		if at := t.DataOffsets; at[0] > at[1] || at[1] > uint64(info.Size()-start) {
			return nil, fmt.Errorf("tensor %q lies at bytes %d to %d of %d: the file is cut off or inconsistent", name, at[0], at[1], info.Size()-start)
		}
		tensors[name] = t
	}
	t, ok := tensors[name]
	if !ok {
		return nil, fmt.Errorf("no tensor named %q; write FILE.safetensors:tensor with one of: %.2000s", name, strings.Join(names, ", "))
	}
	i := slices.IndexFunc(elementFormats, func(e element) bool { return e.safetensors == t.DType })
	if i < 0 {
		return nil, fmt.Errorf("tensor %q: type %.40q is not supported", name, t.DType)
	}
	data := io.NewSectionReader(file, start+int64(t.DataOffsets[0]), int64(t.DataOffsets[1]-t.DataOffsets[0]))
	if m, err = readArray(data, t.Shape, elementFormats[i], false); err != nil {
		return nil, fmt.Errorf("tensor %q: %w", name, err)
	}
	return m, nil
}
