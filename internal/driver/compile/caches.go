package compile

import (
	"slices"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// cacheSizes starts the function with reading the bytes of each level of cache, if it
// must run with any. What no plan uses is dropped later.
func (u *unit) cacheSizes() (sizes []*ir.Value) {
	if !u.AnyCaches {
		return nil
	}
	entry := u.f.Entry()
	rest := entry.Values
	entry.Values = nil
	b, i64 := ir.NewBuilder(entry), func(n int) *ir.Value { return ir.ConstInt(ir.I64, int64(n)) }
	all := b.Emit(ir.OpCaches, ir.I64)
	for level := range 3 {
		sizes = append(sizes, b.Shl(b.And(b.LShr(all, i64(level*exec.CacheBits)), i64(1<<exec.CacheBits-1)), i64(10)))
	}
	entry.Values = slices.Concat(entry.Values, rest)
	return sizes
}
