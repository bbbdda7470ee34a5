// Package mtx reads real matrices in the Matrix Market exchange format.
package mtx

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quern/quern/internal/runtime/memory"
)

// MaxDimension is the most rows or columns that a file may declare.
const MaxDimension = math.MaxInt32

const (
	maxLine    = 1 << 20
	entryBytes = 16
)

// An Entry is one stored element. Row and Col count from zero.
type Entry struct {
	Row, Col int32
	Value    float64
}

// A Matrix lists a file's entries in the file's order, with symmetry
// expanded. Entries at the same position add up.
type Matrix struct {
	Rows, Cols int
	Entries    []Entry
}

// Read reads a matrix in coordinate or array form, with any field but complex and any
// symmetry. The file may be compressed by gzip or bzip2. Errors begin with name and the line.
func Read(name string, src io.Reader) (*Matrix, error) {
	text, err := uncompressed(bufio.NewReader(src))
	if err != nil {
		return nil, fmt.Errorf("%s:1: %w", name, err)
	}
	r := reader{lines: bufio.NewScanner(text)}
	r.lines.Buffer(make([]byte, 64<<10), maxLine)
	for _, step := range []func() error{r.readBanner, r.readSize, r.readEntries, r.checkMirrors} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, max(r.line, 1), err)
		}
	}
	return &r.matrix, nil
}

func uncompressed(file *bufio.Reader) (io.Reader, error) {
	// The scanner meets any error again.
	switch magic, _ := file.Peek(2); string(magic) {
	case "\x1f\x8b":
		return gzip.NewReader(file)
	case "BZ":
		return bzip2.NewReader(file), nil
	}
	return file, nil
}

type reader struct {
	lines  *bufio.Scanner
	line   int
	fields [][]byte // the words of the current line

	array, pattern, integer, unsigned bool
	mirror                            float64 // what an entry is multiplied by across the diagonal; 0 for a general matrix
	declared                          int64   // lines of entries
	above, below                      bool    // the triangles seen so far

	matrix Matrix
}

// next advances to the next line that has words, reporting false at the end
// of the file. Words from comment onwards are dropped.
func (r *reader) next(comment byte) (bool, error) {
	for r.lines.Scan() {
		r.line++
		if r.split(r.lines.Bytes(), comment); len(r.fields) > 0 {
			return true, nil
		}
	}
	if errors.Is(r.lines.Err(), bufio.ErrTooLong) {
		r.line++
		return false, fmt.Errorf("line is longer than the limit of %d bytes; lines must end in LF or CRLF", maxLine)
	}
	return false, r.lines.Err()
}

func (r *reader) split(line []byte, comment byte) {
	r.fields = r.fields[:0]
	for i := 0; i < len(line) && line[i] != comment; i++ {
		start := i
		for i < len(line) && line[i] > ' ' {
			i++
		}
		if i > start {
			r.fields = append(r.fields, line[start:i])
		}
	}
}

func (r *reader) readBanner() error {
	const example = "%%MatrixMarket matrix coordinate real general"
	if ok, err := r.next('\n'); err != nil {
		return err
	} else if !ok {
		return errors.New("file is empty")
	}
	line := strings.TrimPrefix(r.lines.Text(), "\ufeff")
	words := strings.Fields(strings.ToLower(line))
	switch {
	case len(words) == 0 || words[0] != "%%matrixmarket" && words[0] != "%matrixmarket":
		return fmt.Errorf("want a banner in plain text such as %q, found %.40q", example, line)
	case len(words) > 5 && strings.Contains(line, "\r"):
		return errors.New("lines end in a bare CR; save the file with LF or CRLF")
	case len(words) != 5:
		return fmt.Errorf("banner has %d words, want 5 as in %q", len(words), example)
	}
	for i, part := range []struct {
		name    string
		choices []string
	}{
		{"object", []string{"matrix"}},
		{"format", []string{"coordinate", "array"}},
		{"field", []string{"real", "double", "integer", "unsigned-integer", "pattern"}},
		{"symmetry", []string{"general", "symmetric", "skew-symmetric", "hermitian"}},
	} {
		if !slices.Contains(part.choices, words[i+1]) {
			return fmt.Errorf("%s %.40q is not supported; want one of: %s", part.name, words[i+1], strings.Join(part.choices, ", "))
		}
	}
	r.array, r.pattern = words[2] == "array", words[3] == "pattern"
	r.integer, r.unsigned = strings.HasSuffix(words[3], "integer"), words[3] == "unsigned-integer"
	r.mirror = map[string]float64{"symmetric": 1, "hermitian": 1, "skew-symmetric": -1}[words[4]]
	switch {
	case r.pattern && r.array:
		return errors.New("a pattern matrix must be in coordinate form")
	case r.unsigned && r.mirror < 0:
		return errors.New("an unsigned matrix cannot be skew-symmetric; save it as general")
	}
	return nil
}

func (r *reader) readSize() error {
	if ok, err := r.next('%'); err != nil {
		return err
	} else if !ok {
		return errors.New("file is cut off before the line that gives the size")
	}
	names := []string{"rows", "columns", "entries"}
	if r.array {
		names = names[:2]
	}
	if len(r.fields) != len(names) {
		return fmt.Errorf("size line has %d numbers, want %d (%s)", len(r.fields), len(names), strings.Join(names, ", "))
	}
	var size [3]int64
	for i, name := range names {
		n, err := strconv.ParseInt(string(r.fields[i]), 10, 64)
		if n < 0 || errors.Is(err, strconv.ErrSyntax) {
			return fmt.Errorf("number of %s is %.40q, want a whole number from 0 up", name, r.fields[i])
		}
		if i < 2 && n > MaxDimension {
			return fmt.Errorf("%.40s %s is past the limit of %d", r.fields[i], name, MaxDimension)
		}
		size[i] = n
	}
	rows, cols := size[0], size[1]
	if r.mirror != 0 && rows != cols {
		return fmt.Errorf("a matrix with symmetry must be square, not %d×%d", rows, cols)
	}
	r.matrix.Rows, r.matrix.Cols = int(rows), int(cols)
	switch {
	case !r.array:
		r.declared = size[2]
	case r.mirror == 0:
		r.declared = rows * cols
	default:
		r.declared = rows * (rows + int64(r.mirror)) / 2
	}
	if err := memory.Check(r.mostEntries() * entryBytes); err != nil {
		return fmt.Errorf("a matrix of %d entries %w", r.declared, err)
	}
	return nil
}

// mostEntries bounds the number of entries once symmetry is expanded.
func (r *reader) mostEntries() float64 {
	return float64(r.declared) * (1 + math.Abs(r.mirror))
}

func (r *reader) readEntries() error {
	words := 3
	if r.array {
		words = 1
	} else if r.pattern {
		words = 2
	}
	e := Entry{Row: r.firstRow(0), Value: 1}
	for done := int64(0); ; done++ {
		ok, err := r.next('%')
		switch {
		case err != nil:
			return err
		case !ok && done < r.declared:
			return fmt.Errorf("file is cut off after %d of its %d entries", done, r.declared)
		case !ok:
			return nil
		case done == r.declared:
			return fmt.Errorf("file has more than the %d entries it declares", r.declared)
		case len(r.fields) != words:
			return fmt.Errorf("entry has %d numbers, want %d", len(r.fields), words)
		}
		if !r.array {
			if e.Row, err = parseIndex("row", r.fields[0], r.matrix.Rows); err != nil {
				return err
			}
			if e.Col, err = parseIndex("column", r.fields[1], r.matrix.Cols); err != nil {
				return err
			}
		}
		if !r.pattern {
			if e.Value, err = r.parseValue(r.fields[words-1]); err != nil {
				return err
			}
		}
		if err := r.add(e); err != nil {
			return err
		}
		if e.Row++; r.array && int(e.Row) == r.matrix.Rows {
			e.Col++
			e.Row = r.firstRow(e.Col)
		}
	}
}

// firstRow is where the array form starts a column: it stores only the lower
// triangle of a symmetric matrix, less the diagonal of a skew-symmetric one.
func (r *reader) firstRow(col int32) int32 {
	switch r.mirror {
	case 1:
		return col
	case -1:
		return col + 1
	}
	return 0
}

func (r *reader) add(e Entry) error {
	entries := r.matrix.Entries
	// Grow by doubling, so that a short file cannot claim much memory by its size line.
	if n := len(entries); cap(entries)-n < 2 {
		entries = slices.Grow(entries, min(n+1024, int(r.mostEntries())+2-n))
	}
	entries = append(entries, e)
	switch {
	case r.mirror != 0 && e.Row != e.Col:
		r.above, r.below = r.above || e.Row < e.Col, r.below || e.Row > e.Col
		entries = append(entries, Entry{e.Col, e.Row, r.mirror * e.Value})
	case r.mirror < 0 && e.Value != 0:
		return errors.New("a skew-symmetric matrix must have zeros on its diagonal")
	}
	r.matrix.Entries = entries
	return nil
}

// checkMirrors refuses a file that gives an element along with its mirror image. Some
// writers mean the two to add up, and others mean the same element twice.
func (r *reader) checkMirrors() error {
	if !r.above || !r.below {
		return nil
	}
	given := map[[2]int32]bool{}
	for entries := r.matrix.Entries; len(entries) > 0; entries = entries[1:] {
		if e := entries[0]; e.Row != e.Col {
			if given[[2]int32{e.Col, e.Row}] {
				return fmt.Errorf("entries lie on both sides of the diagonal at row %d, column %d; give one of the two, or say general in the banner", e.Row+1, e.Col+1)
			}
			given[[2]int32{e.Row, e.Col}], entries = true, entries[1:]
		}
	}
	return nil
}

func parseIndex(name string, word []byte, limit int) (int32, error) {
	n, err := strconv.Atoi(string(word))
	if err != nil || n < 1 || n > limit {
		return 0, fmt.Errorf("%s is %.40q, want a whole number from 1 to %d", name, word, limit)
	}
	return int32(n - 1), nil
}

func (r *reader) parseValue(word []byte) (float64, error) {
	v, err := strconv.ParseFloat(string(word), 64)
	if errors.Is(err, strconv.ErrSyntax) { // Fortran writes exponents as 1.5D+03
		v, err = strconv.ParseFloat(string(bytes.Replace(bytes.ToLower(word), []byte("d"), []byte("e"), 1)), 64)
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("value %.40q is too large for float64", word)
	case err != nil || bytes.IndexByte(word, '_') >= 0: // ParseFloat takes Go's 1_000
		return 0, fmt.Errorf("value %.40q is not a number", word)
	case r.integer && v != math.Trunc(v):
		return 0, fmt.Errorf("value %.40q is not whole, but the banner says integer", word)
	case r.unsigned && v < 0:
		return 0, fmt.Errorf("value %.40q is negative, but the banner says unsigned", word)
	}
	return v, nil
}
