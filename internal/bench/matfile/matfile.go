// Package matfile loads a user's matrix from a Matrix Market, NumPy or
// safetensors file.
package matfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/quern/quern/internal/library/mtx"
	"github.com/quern/quern/internal/runtime/memory"
)

// A Matrix is a dense matrix in row-major order.
type Matrix struct {
	Name       string // as given to Load
	Rows, Cols int
	Values     []float64
}

// Load reads FILE.mtx, FILE.npy or FILE.safetensors:tensor. A vector becomes
// one row. An array of more than two dimensions keeps its first as the rows,
// which is how a convolution's weights enter a matrix product.
func Load(name string) (*Matrix, error) {
	path, tensor := name, ""
	for i, c := range name {
		if c == ':' && strings.EqualFold(filepath.Ext(name[:i]), ".safetensors") {
			path, tensor = name[:i], name[i+1:]
			break
		}
	}
	var read func(*os.File) (*Matrix, error)
	lower := strings.ToLower(path)
	extension := filepath.Ext(lower)
	if extension == ".gz" || extension == ".bz2" {
		extension = filepath.Ext(strings.TrimSuffix(lower, extension)) + " compressed"
	}
	switch extension {
	case ".mtx", ".mm", ".mtx compressed", ".mm compressed":
		read = readMatrixMarket
	case ".npy":
		read = readNumPy
	case ".safetensors":
		read = func(f *os.File) (*Matrix, error) { return readTensor(f, tensor) }
	default:
		return nil, fmt.Errorf("%s: want FILE.mtx, FILE.mtx.gz, FILE.npy or FILE.safetensors:tensor", name)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := read(file)
	if err != nil {
		return nil, err
	}
	m.Name = name
	return m, nil
}

func readMatrixMarket(file *os.File) (*Matrix, error) {
	sparse, err := mtx.Read(file.Name(), file)
	if err != nil {
		return nil, err
	}
	m, err := newMatrix([]int{sparse.Rows, sparse.Cols})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	for _, e := range sparse.Entries {
		m.Values[int(e.Row)*m.Cols+int(e.Col)] += e.Value
	}
	return m, nil
}

// elements counts an array's elements, without overflow.
func elements[T int | uint64](shape []T) float64 {
	n := 1.0
	for _, extent := range shape {
		n *= float64(extent)
	}
	return n
}

// newMatrix allocates the matrix that holds an array of the given shape.
func newMatrix[T int | uint64](shape []T) (*Matrix, error) {
	for _, extent := range shape {
		if extent <= 0 {
			return nil, fmt.Errorf("an array of shape %v has no elements", shape)
		}
	}
	n := elements(shape)
	if err := memory.Check(8 * n); err != nil {
		return nil, fmt.Errorf("a dense array of shape %v %w", shape, err)
	}
	rows := 1
	if len(shape) > 1 {
		rows = int(shape[0])
	}
	return &Matrix{Rows: rows, Cols: int(n) / rows, Values: make([]float64, int(n))}, nil
}
