package matfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
)

const maxNumPyHeader = 1 << 20

func readNumPy(file *os.File) (m *Matrix, err error) {
	defer nameFile(file, &err)
	header, data, err := splitNumPy(file)
	if err != nil {
		return nil, err
	}
	descr := header.Descr
	code := strings.Trim(descr.Type, `'"`)
	i := slices.IndexFunc(elementFormats, func(e element) bool {
		return e.numpy != "" && e.numpy == strings.TrimLeft(code, "<>|=")
	})
	if i < 0 {
		return nil, fmt.Errorf("dtype %.40q is not a real number type", code)
	}
	if m, err = readArray(data, descr.Shape, elementFormats[i], code[0] == '>'); err != nil {
		return nil, err
	}
	if descr.Fortran {
		m.Values = toRowMajor(m.Values, descr.Shape)
	}
	return m, nil
}

// splitNumPy parses the header and locates the data. Package npy trusts a
// header's length and layout, so the length is checked first, and a panic on
// the layout becomes an error.
func splitNumPy(file *os.File) (header npy.Header, data *io.SectionReader, err error) {
	info, err := file.Stat()
	if err != nil {
		return header, nil, err
	}
	var start [12]byte // magic, version, and a header length of 2 or 4 bytes
	if _, err := file.ReadAt(start[:], 0); err != nil || !bytes.HasPrefix(start[:], npy.Magic[:]) {
		return header, nil, errors.New("not a NumPy .npy file")
	}
	end := 10 + int64(binary.LittleEndian.Uint16(start[8:]))
	if start[6] > 1 {
		end = 12 + int64(binary.LittleEndian.Uint32(start[8:]))
	}
	if err := checkHeaderEnd(uint64(end), info.Size(), maxNumPyHeader); err != nil {
		return header, nil, err
	}
	defer func() {
		if recover() != nil {
			err = errors.New("header is not laid out as numpy.save writes it")
		}
	}()
	r, err := npy.NewReader(io.NewSectionReader(file, 0, end))
	if err != nil {
		return header, nil, err
	}
	return r.Header, io.NewSectionReader(file, end, info.Size()-end), nil
}

// toRowMajor reorders an array whose first index varies fastest.
func toRowMajor(values []float64, shape []int) []float64 {
	out := make([]float64, len(values))
	for from, v := range values {
		to := 0
		for _, extent := range shape {
			to = to*extent + from%extent
			from /= extent
		}
		out[to] = v
	}
	return out
}
