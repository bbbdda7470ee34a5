package blas_test

import (
	"math/bits"
	"testing"

	"github.com/quern/quern/internal/runtime/exec"
)

// mapped returns n zeros that end where an unreadable page begins.
func mapped(t *testing.T, n int) []float64 {
	s, free, err := exec.Guarded[float64](n, exec.End)
	if err != nil {
		t.Skipf("cannot map %d elements: %v", n, err)
	}
	t.Cleanup(free)
	return s
}

func counting(s []float64) []float64 {
	for i := range s {
		s[i] = float64(i + 1)
	}
	return s
}

func TestOperandsEndAtAPage(t *testing.T) {
	c := mapped(t, 6)
	impl.Dgemm(noTrans, noTrans, 1, 6, 3, 1, counting(mapped(t, 3)), 3, counting(mapped(t, 18)), 6, 0, c, 6)
	expect(t, c, 54, 60, 66, 72, 78, 84)

	skipIfShort(t)
	for _, size := range [][3]int{{3, 5, 7}, {2, 67, 131}, {67, 3, 131}, {131, 67, 101}} {
		for form := range 4 {
			m, n, k := size[0], size[1], size[2]
			tA, lda, tB, ldb := noTrans, k, noTrans, n
			if form&1 != 0 {
				tA, lda = trans, m
			}
			if form&2 != 0 {
				tB, ldb = trans, k
			}
			a, b, c := counting(mapped(t, m*k)), counting(mapped(t, k*n)), mapped(t, m*n)
			impl.Dgemm(tA, tB, m, n, k, 1, a, lda, b, ldb, 1, c, n)
			expect(t, c, dense{len(a) / lda, lda, a}.op(tA).times(dense{len(b) / ldb, ldb, b}.op(tB)).data...)
		}
	}
}

func TestStridesPast32Bits(t *testing.T) {
	skipIfShort(t)
	if bits.UintSize < 64 {
		t.Skip("no room for such strides")
	}
	const ld = 1<<(bits.UintSize/2-1) + 8
	for _, n := range []int{2, 100} {
		// The three matrices are blocks of one, of which only two short rows are touched.
		memory := mapped(t, ld+3*n)
		a, b, c := memory, memory[n:], memory[2*n:]
		copy(a, []float64{1, 2})
		copy(a[ld:], []float64{3, 4})
		b[n-1], b[ld+n-1] = 10, 100
		impl.Dgemm(noTrans, noTrans, 2, n, 2, 1, a, ld, b, ld, 0, c, ld)
		expect(t, []float64{c[n-1], c[ld+n-1]}, 210, 430)
	}
}
