package matfile

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/x448/float16"
)

// An element is a binary number format, with its name in each kind of file.
type element struct {
	numpy, safetensors string
	size               int
	value              func(bits uint64) float64
}

var elementFormats = []element{
	{"f8", "F64", 8, math.Float64frombits},
	{"f4", "F32", 4, func(b uint64) float64 { return float64(math.Float32frombits(uint32(b))) }},
	{"f2", "F16", 2, func(b uint64) float64 { return float64(float16.Frombits(uint16(b)).Float32()) }},
	{"", "BF16", 2, func(b uint64) float64 { return float64(math.Float32frombits(uint32(b) << 16)) }},
	{"", "F8_E5M2", 1, func(b uint64) float64 { return float64(float16.Frombits(uint16(b) << 8).Float32()) }},
	{"", "F8_E4M3", 1, e4m3},
	{"i8", "I64", 8, integer[int64]},
	{"i4", "I32", 4, integer[int32]},
	{"i2", "I16", 2, integer[int16]},
	{"i1", "I8", 1, integer[int8]},
	{"u8", "U64", 8, integer[uint64]},
	{"u4", "U32", 4, integer[uint64]},
	{"u2", "U16", 2, integer[uint64]},
	{"u1", "U8", 1, integer[uint64]},
	{"b1", "BOOL", 1, integer[uint64]},
}

// e4m3 decodes the 8-bit float that has no infinities, and one NaN of each sign. Its
// fields are those of a half, with an exponent that is 8 less.
func e4m3(bits uint64) float64 {
	if bits&0x7f == 0x7f {
		return math.NaN()
	}
	return 256 * float64(float16.Frombits(uint16(bits&0x80<<8|bits&0x7f<<7)).Float32())
}

func integer[T int8 | int16 | int32 | int64 | uint64](bits uint64) float64 { return float64(T(bits)) }

// readArray decodes an array that must fill data exactly.
func readArray[T int | uint64](data *io.SectionReader, shape []T, e element, bigEndian bool) (*Matrix, error) {
	if want := elements(shape) * float64(e.size); want != float64(data.Size()) {
		return nil, fmt.Errorf("shape %v needs %.0f bytes of data and the file has %d: it is cut off or inconsistent", shape, want, data.Size())
	}
	m, err := newMatrix(shape)
	if err != nil {
		return nil, err
	}
	var word [8]byte
	order, part := binary.ByteOrder(binary.LittleEndian), word[:e.size]
	if bigEndian {
		order, part = binary.BigEndian, word[8-e.size:]
	}
	buffered := bufio.NewReader(data)
	for i := range m.Values {
		if _, err := io.ReadFull(buffered, part); err != nil {
			return nil, err
		}
		m.Values[i] = e.value(order.Uint64(word[:]))
	}
	return m, nil
}

// checkHeaderEnd checks a header's declared end before the header is read.
func checkHeaderEnd(end uint64, fileSize, limit int64) error {
	if end > uint64(fileSize) {
		return fmt.Errorf("header declares %d bytes and the file has %d: it is cut off or of another format", end, fileSize)
	}
	if end > uint64(limit) {
		return fmt.Errorf("header of %d bytes is past the limit of %d", end, limit)
	}
	return nil
}

// nameFile puts the file's name in front of *err, if there is an error.
func nameFile(file *os.File, err *error) {
	if *err != nil {
		*err = fmt.Errorf("%s: %w", file.Name(), *err)
	}
}
