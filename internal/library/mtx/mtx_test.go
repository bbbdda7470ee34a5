package mtx

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/testing/testenv"
)

const banner = "%%MatrixMarket matrix "

func gzipped(text string) string {
	var file strings.Builder
	w := gzip.NewWriter(&file)
	w.Write([]byte(text))
	w.Close()
	return file.String()
}

func TestBzip2(t *testing.T) {
	compress := exec.Command(testenv.Tool(t, "bzip2"))
	compress.Stdin = strings.NewReader(banner + "array real general\n1 1\n2.5\n")
	file, err := compress.Output()
	if err != nil {
		t.Fatal(err)
	}
	if m, err := Read("m.mtx.bz2", bytes.NewReader(file)); err != nil || !slices.Equal(m.Entries, []Entry{{Value: 2.5}}) {
		t.Errorf("got %v, %v", m, err)
	}
}

func TestForms(t *testing.T) {
	for _, tc := range []struct {
		text string
		want []float64 // row-major
	}{
		{"coordinate real general\n2 3 3\n1 1 1.5\n2 3 -2e1\n1 1 1D0\n", []float64{2.5, 0, 0, 0, 0, -20}},
		{"coordinate integer symmetric\n2 2 2\n1 1 4\n2 1 7", []float64{4, 7, 7, 0}},
		{"coordinate real symmetric\n2 2 1\n1 2 7\n", []float64{0, 7, 7, 0}},
		{"coordinate real skew-symmetric\n2 2 1\n2 1 7\n", []float64{0, -7, 7, 0}},
		{"coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n", []float64{0, 1, 1, 1}},
		{"coordinate real general\n1 2 0\n", []float64{0, 0}},
		{"array real general\n2 3\n1\n2\n3\n4\n5\n6\n", []float64{1, 3, 5, 2, 4, 6}},
		{"array integer symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", []float64{1, 2, 3, 2, 4, 5, 3, 5, 6}},
		{"array real skew-symmetric\n3 3\n1\n2\n3\n", []float64{0, -1, -2, 1, 0, -3, 2, 3, 0}},
		{"coordinate unsigned-integer general\n1 2 1\n1 2 18446744073709551615\n", []float64{0, 0x1p64}},
		{"coordinate real hermitian\n2 2 1\n2 1 1.5\n", []float64{0, 1.5, 1.5, 0}},
		{"array real hermitian\n2 2\n1\n2\n3\n", []float64{1, 2, 2, 3}},
		{"coordinate pattern skew-symmetric\n2 2 1\n2 1\n", []float64{0, -1, 1, 0}},
		{"coordinate real symmetric\n3 3 3\n2 1 1\n2 2 5\n1 3 2\n", []float64{0, 1, 2, 1, 5, 0, 2, 0, 0}},
		{"array real general\n2 1\nInfinity\n-Infinity\n", []float64{math.Inf(1), math.Inf(-1)}},
		{"array real general\n0 0\n", nil},
	} {
		clean := banner + tc.text
		messy := "\ufeff" + strings.NewReplacer("\n", " \r\n\r\n  % note\r\n\t", " ", " \t").Replace(strings.ToUpper(clean))
		for _, text := range []string{clean, messy, clean[1:], gzipped(clean)} {
			m, err := Read("m.mtx", strings.NewReader(text))
			if err != nil {
				t.Errorf("%q: %v", text, err)
				continue
			}
			got := make([]float64, m.Rows*m.Cols)
			for _, e := range m.Entries {
				got[int(e.Row)*m.Cols+int(e.Col)] += e.Value
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("%q: got %v, want %v", text, got, tc.want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	const general = banner + "coordinate real general\n"
	for text, want := range map[string]string{
		"":                                      "m.mtx:1: file is empty",
		"1 1 1\n":                               "m.mtx:1: want a banner",
		banner + "coordinate complex general\n": `m.mtx:1: field "complex" is not supported`,
		banner + "array pattern general\n":      "m.mtx:1: a pattern matrix",
		banner + "array real general\r1 1\r1\r": "m.mtx:1: lines end in a bare CR",
		banner + "array real symmetric\n2 3\n":  "m.mtx:2: a matrix with symmetry must be square",
		banner + "array real general\n1000000000 1000000000\n":      "m.mtx:2: a matrix of 1000000000000000000 entries needs",
		banner + "coordinate integer general\n1 1 1\n1 1 .5\n":      `m.mtx:3: value ".5" is not whole`,
		banner + "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n": "m.mtx:4: entries lie on both sides",
		banner + "coordinate real skew-symmetric\n2 2 1\n1 1 1\n":   "m.mtx:3: a skew-symmetric matrix must have zeros",
		banner + "array unsigned-integer skew-symmetric\n":          "m.mtx:1: an unsigned matrix cannot",
		banner + "array unsigned-integer general\n1 1\n-1\n":        `m.mtx:3: value "-1" is negative`,
		gzipped(general)[:20]:                    "m.mtx:1: ",
		general:                                  "m.mtx:1: file is cut off before",
		general + "2 2\n":                        "m.mtx:2: size line has 2 numbers",
		general + "2 -2 1\n":                     `m.mtx:2: number of columns is "-2"`,
		general + "99999999999999999999 2 1\n":   "m.mtx:2: 99999999999999999999 rows is past the limit",
		general + "2 2 2\n1 1 1\n":               "m.mtx:3: file is cut off after 1 of its 2",
		general + "2 2 2\n1 1 1\n2 2":            "m.mtx:4: entry has 2 numbers, want 3",
		general + "2 2 1\n1 1 1\n2 2 1\n":        "m.mtx:4: file has more than the 1 entries",
		general + "2 2 1\n0 1 1\n":               `m.mtx:3: row is "0"`,
		general + "2 2 1\n1 3 1\n":               `m.mtx:3: column is "3"`,
		general + "2 2 1\n1 1 1,5\n":             `m.mtx:3: value "1,5" is not a number`,
		general + "2 2 1\n1 1 1_0\n":             `m.mtx:3: value "1_0" is not a number`,
		general + "2 2 1\n1 1 1e999\n":           `m.mtx:3: value "1e999" is too large`,
		general + strings.Repeat("1", maxLine+1): "m.mtx:2: line is longer",
	} {
		if _, err := Read("m.mtx", strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.100q: got %v, want %s", text, err, want)
		}
	}
}

// The counts and sums are SciPy's, for matrices of the SuiteSparse collection.
func TestRealFiles(t *testing.T) {
	for _, tc := range []struct {
		name                string
		rows, cols, entries int
		sum                 float64
	}{
		{"west0067", 67, 67, 294, 34.3087486},
		{"lp_afiro", 27, 51, 102, 44.37},
		{"olm1000", 1000, 1000, 3996, -48513.38688},
		{"cryg2500", 2500, 2500, 12349, -13508.42175},
		{"jagmesh7", 1138, 1138, 7450, 7450},
		{"bcsstk13", 2003, 2003, 83883, 3.022073991e13},
	} {
		text, err := os.ReadFile(testenv.Shared(t, "data/"+tc.name+".mtx"))
		if err != nil {
			t.Fatal(err)
		}
		m, err := Read(tc.name, bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		var sum float64
		for _, e := range m.Entries {
			sum += e.Value
		}
		if m.Rows != tc.rows || m.Cols != tc.cols || len(m.Entries) != tc.entries || math.Abs(sum/tc.sum-1) > 1e-8 {
			t.Errorf("got %d×%d with %d entries and sum %v, want %+v", m.Rows, m.Cols, len(m.Entries), sum, tc)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(banner + "coordinate real symmetric\n2 2 2\n1 1 4\n2 1 7\n")
	f.Add(banner + "array real skew-symmetric\n3 3\n1\n2\n3\n")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Read("m.mtx", strings.NewReader(text))
		if err != nil {
			return
		}
		for _, e := range m.Entries {
			if e.Row < 0 || int(e.Row) >= m.Rows || e.Col < 0 || int(e.Col) >= m.Cols {
				t.Fatalf("%+v is outside a %d×%d matrix", e, m.Rows, m.Cols)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, entries := range []int{40_000, 400_000} {
		random := rand.New(rand.NewPCG(1, 2))
		text := fmt.Appendf(nil, "%scoordinate real symmetric\n2000 2000 %d\n", banner, entries)
		for range entries {
			row := 1 + random.IntN(2000)
			text = fmt.Appendf(text, "%d %d %.12g\n", row, 1+random.IntN(row), random.NormFloat64()*1e6)
		}
		b.Run(fmt.Sprintf("entries=%d", entries), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Read("m.mtx", bytes.NewReader(text)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
