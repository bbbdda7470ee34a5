package matfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/testing/testenv"
)

func numpyFile(dtype, fortran, shape, data string) string {
	return numpyWith(1, fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }  \n", dtype, fortran, shape), data)
}

func numpyWith(version byte, header, data string) string {
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(header)))
	if version == 1 {
		length = length[:2]
	}
	return numPyMagic + string([]byte{version, 0}) + string(length) + header + data
}

// tensorFile has empty tensors of narrow types beside the one that is described.
func tensorFile(dtype, shape string, size int, data string) string {
	header := fmt.Sprintf(`{"__metadata__":{"shape":"any"},"w:0":{"dtype":%q,"shape":%s,"data_offsets":[0,%d]},
"x":{"dtype":"F4","shape":[0],"data_offsets":[0,0]},"y":{"dtype":"F8_E8M0","shape":[0],"data_offsets":[0,0]}}`, dtype, shape, size)
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + data
}

// load saves content under the file part of name, and loads name.
func load(t *testing.T, name, content string) (*Matrix, error) {
	t.Chdir(t.TempDir())
	file, _, _ := strings.Cut(name, ":")
	if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return Load(name)
}

func TestLoad(t *testing.T) {
	for _, tc := range []struct {
		name, content string
		rows          int
		want          []float64
	}{
		{"a.MTX", "%%MatrixMarket matrix coordinate real general\n1 2 2\n1 2 3\n1 2 4\n", 1, []float64{0, 7}},
		{"a.npy", numpyFile("|i1", "False", "(2, 3)", "\x01\x02\x03\x04\x05\xff"), 2, []float64{1, 2, 3, 4, 5, -1}},
		{"a.npy", numpyFile("|u1", "True", "(2, 3)", "\x01\x02\x03\x04\x05\xff"), 2, []float64{1, 3, 5, 2, 4, 255}},
		{"a.npy", numpyFile("|u1", "True", "(2, 2, 2)", "\x00\x01\x02\x03\x04\x05\x06\x07"), 2, []float64{0, 4, 2, 6, 1, 5, 3, 7}},
		{"a.npy", numpyFile("<f4", "False", "(2,)", "\x00\x00\xc0\x3f\x00\x00\x00\xc0"), 1, []float64{1.5, -2}},
		{"a.npy", numpyFile(">f8", "False", "(1, 1)", "\x3f\xf8\x00\x00\x00\x00\x00\x00"), 1, []float64{1.5}},
		{"a.npy", numpyFile(">i2", "False", "(1, 1)", "\xff\xfe"), 1, []float64{-2}},
		{"a.npy", numpyFile("int8", "False", "()", "\xfe"), 1, []float64{-2}},
		{"a.npy", numpyFile("B", "False", "(1,)", "\x07") + numpyFile("B", "False", "(1,)", "\x08"), 1, []float64{7}},
		{"a.npy", numpyWith(1, "{u'shape': (2L, 1L), u'fortran_order': False, u'descr': '|u1'}\n", "\x01\x02"), 2, []float64{1, 2}},
		{"a.npy", numpyWith(2, "{\"descr\":\"?\",\n \"shape\":(1,2,),\"fortran_order\":True}", "\x01\x00"), 1, []float64{1, 0}},
		{"a.npy", numpyWith(3, "{'fortran_order': False, 'shape': (1,), 'descr': '=i2'} # é\n", "\x01\x02"), 1, []float64{513}},
		{"a.safetensors:w:0", tensorFile("F8_E4M3", "[4]", 4, "\x38\x7e\x01\xc4"), 1, []float64{1, 448, 0x1p-9, -3}},
		{"a.safetensors:w:0", tensorFile("F8_E5M2", "[3]", 3, "\x3c\x7b\x81"), 1, []float64{1, 57344, -0x1p-16}},
		{"a.safetensors:w:0", tensorFile("F16", "[2,1]", 4, "\x00\x3e\x00\xc0"), 2, []float64{1.5, -2}},
		{"a.safetensors:w:0", tensorFile("BF16", "[1,2]", 4, "\xc0\x3f\x00\xc0"), 1, []float64{1.5, -2}},
	} {
		m, err := load(t, tc.name, tc.content)
		if err != nil {
			t.Errorf("%q: %v", tc.content, err)
		} else if m.Rows != tc.rows || m.Rows*m.Cols != len(tc.want) || !slices.Equal(m.Values, tc.want) {
			t.Errorf("%q: got %+v, want %d rows of %v", tc.content, m, tc.rows, tc.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, tc := range []struct{ name, content, want string }{
		{"a.npy.gz", "", "want FILE.mtx"},
		{"a.mtx.gz", "", "file is empty"},
		{"a.npy", numpyWith(4, "{}", ""), "version 4.0"},
		{"a.npy", numpyWith(3, "{'descr': [('é', '<f4')], 'fortran_order': False, 'shape': (1,)}", "1234"), "not a real number type"},
		{"a.safetensors:x", tensorFile("U8", "[1]", 1, "1"), `type "F4" is not supported`},
		{"a.mtx", "%%MatrixMarket matrix coordinate real general\n1000000000 1000000000 0\n", "of memory"},
		{"a.npy", "some text that is long", "not a NumPy"},
		{"a.npy", "\x93NUMPY\x02\x00\xff\xff\xff\xff", "cut off"},
		{"a.npy", "\x93NUMPY\x01\x00\x02\x00{}", "not a dictionary"},
		{"a.npy", numpyFile("<f4", "False", "(2, 2)", "1234"), "cut off"},
		{"a.npy", numpyFile("<f4", "False", "(1000000000, 1000000000)", ""), "cut off"},
		{"a.npy", numpyFile("<f4", "False", "(-1, -1)", "1234"), "no elements"},
		{"a.npy", numpyFile("<c8", "False", "(1,)", "12345678"), "not a real number type"},
		{"a.safetensors", tensorFile("U8", "[1]", 1, "1"), "one of: w:0"},
		{"a.safetensors:w:0", tensorFile("U8", "[4]", 4, "1"), "cut off"},
		{"a.safetensors:w:0", tensorFile("F32", "[4]", 4, "1234"), "inconsistent"},
		{"a.safetensors:w", "\xff\xff\xff\xff\xff\xff\xff\xff{}", "cut off"},
	} {
		file, _, _ := strings.Cut(tc.name, ":")
		if _, err := load(t, tc.name, tc.content); err == nil || !strings.HasPrefix(err.Error(), file) || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%q: got %v, want %s: ...%s", tc.content, err, file, tc.want)
		}
	}
}

func TestTrainedWeights(t *testing.T) {
	path := testenv.Shared(t, filepath.Join("data", "silero_vad_16k.safetensors"))
	for tensor, want := range map[string]float64{"lstm_cell.weight_ih": 670.18973, "lstm_cell.weight_hh": -251.09834} {
		m, err := Load(path + ":" + tensor)
		if err != nil {
			t.Fatal(err)
		}
		var sum float64
		for _, v := range m.Values {
			sum += v
		}
		if m.Rows != 512 || m.Cols != 128 || math.Abs(sum-want) > 1e-4 {
			t.Errorf("%s: got %d×%d with sum %v, want 512×128 with sum %v", tensor, m.Rows, m.Cols, sum, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(true, numpyFile("<f4", "True", "(2, 1)", "\x00\x00\xc0\x3f\x00\x00\x00\xc0"))
	f.Add(false, tensorFile("F16", "[2,1]", 4, "\x00\x3e\x00\xc0"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, isNumPy bool, content string) {
		name := "a.safetensors:w:0"
		if isNumPy {
			name = "a.npy"
		}
		path := filepath.Join(dir, name)
		if err := os.WriteFile(strings.TrimSuffix(path, ":w:0"), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		if m, err := Load(path); err == nil && (m.Rows*m.Cols != len(m.Values) || len(m.Values) > len(content)) {
			t.Errorf("%d bytes give a %d×%d matrix of %d values", len(content), m.Rows, m.Cols, len(m.Values))
		}
	})
}
