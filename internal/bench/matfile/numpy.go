package matfile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

const (
	numPyMagic     = "\x93NUMPY"
	maxNumPyHeader = 1 << 20
)

type numPyHeader struct {
	Descr   json.RawMessage `json:"descr"` // a string, or the fields of a record
	Fortran *bool           `json:"fortran_order"`
	Shape   []int           `json:"shape"`
}

// numPyAliases holds the other spellings of types whose size is the same everywhere.
var numPyAliases = map[string]string{
	"d": "f8", "f": "f4", "e": "f2", "q": "i8", "i": "i4", "h": "i2", "b": "i1", "Q": "u8", "I": "u4", "H": "u2", "B": "u1", "?": "b1",
	"float64": "f8", "float32": "f4", "float16": "f2", "double": "f8", "float": "f8", "single": "f4", "half": "f2", "bool": "b1",
	"int64": "i8", "int32": "i4", "int16": "i2", "int8": "i1", "uint64": "u8", "uint32": "u4", "uint16": "u2", "uint8": "u1",
}

func readNumPy(file *os.File) (m *Matrix, err error) {
	defer nameFile(file, &err)
	header, data, err := splitNumPy(file)
	if err != nil {
		return nil, err
	}
	descr := strings.Trim(string(header.Descr), `"`)
	code := strings.TrimLeft(descr, "<>|=")
	i := slices.IndexFunc(elementFormats, func(e element) bool { return e.numpy != "" && (e.numpy == code || e.numpy == numPyAliases[code]) })
	if i < 0 {
		return nil, fmt.Errorf("dtype %.40q is not a real number type", descr)
	}
	// A file that was saved to several times holds several arrays, and numpy.load takes the first.
	if end := elements(header.Shape) * float64(elementFormats[i].size); end > 0 && end < float64(data.Size()) && hasMagic(data, int64(end)) {
		data = io.NewSectionReader(data, 0, int64(end))
	}
	if m, err = readArray(data, header.Shape, elementFormats[i], descr[0] == '>'); err != nil {
		return nil, err
	}
	if *header.Fortran {
		m.Values = toRowMajor(m.Values, header.Shape)
	}
	return m, nil
}

func hasMagic(file io.ReaderAt, at int64) bool {
	var magic [len(numPyMagic)]byte
	_, err := file.ReadAt(magic[:], at)
	return err == nil && string(magic[:]) == numPyMagic
}

// splitNumPy parses the header and locates the data.
func splitNumPy(file *os.File) (header numPyHeader, data *io.SectionReader, err error) {
	info, err := file.Stat()
	if err != nil {
		return header, nil, err
	}
	var start [12]byte // magic, version, and a header length of 2 or 4 bytes
	if _, err := file.ReadAt(start[:], 0); err != nil || !hasMagic(file, 0) {
		return header, nil, errors.New("not a NumPy .npy file")
	}
	at, length := int64(12), int64(binary.LittleEndian.Uint32(start[8:]))
	switch major, minor := start[6], start[7]; {
	case major < 1 || major > 3 || minor != 0:
		return header, nil, fmt.Errorf("version %d.%d of the format is not supported; want 1.0, 2.0 or 3.0", major, minor)
	case major == 1:
		at, length = 10, length&0xffff
	}
	end := at + length
	if err := checkHeaderEnd(uint64(end), info.Size(), maxNumPyHeader); err != nil {
		return header, nil, err
	}
	text := make([]byte, length)
	if _, err := file.ReadAt(text, at); err != nil {
		return header, nil, err
	}
	if json.Unmarshal(pythonToJSON(string(text)), &header) != nil || header.Descr == nil || header.Fortran == nil || header.Shape == nil {
		return header, nil, fmt.Errorf("header %.100q is not a dictionary of descr, fortran_order and shape", strings.TrimSpace(string(text)))
	}
	return header, io.NewSectionReader(file, end, info.Size()-end), nil
}

var (
	// Python 2 marks long integers and Unicode strings.
	pythonOnly  = regexp.MustCompile(`#.*|(\d)L|\b[uU](['"])`)
	lastComma   = regexp.MustCompile(`,\s*([\]}])`)
	punctuation = strings.NewReplacer("(", "[", ")", "]", "'", `"`, "True", "true", "False", "false")
)

// pythonToJSON converts a literal whose strings hold only names and type codes.
func pythonToJSON(literal string) []byte {
	return []byte(lastComma.ReplaceAllString(punctuation.Replace(pythonOnly.ReplaceAllString(literal, "$1$2")), "$1"))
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
