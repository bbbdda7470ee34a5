package jit

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quern/quern/internal/base/stable"
	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

const (
	// MaxShapes is how many shapes of one kernel can have code of their own.
	MaxShapes = 1 << slotBits
	// MaxSmall is the largest size that code is specialized for.
	MaxSmall = 62

	slotBits = 9
	ways     = 4 // the number of neighbouring slots where a shape's code may be
	large    = MaxSmall + 1
	sizeBits = 6
	maxSizes = 64 / sizeBits
)

// A shape holds each of a call's sizes, or large for one above MaxSmall, the last
// in the lowest bits. So a thin product's shape is just its small dimension.
type shape uint64

func (s shape) slot() int { return int(s * 0x9e3779b97f4a7c15 >> (64 - slotBits)) }

// A variant is the code for one shape.
type variant struct {
	shape shape
	code  *exec.Code
	// declines says that the code may be called with any shape.
	declines bool
	// probation is nil once the code has shown that it is no slower than the general code.
	probation *probation
}

// shapes is one kernel's cache of variants.
type shapes struct {
	sizes  []size // the widest first
	wide   []int  // the offsets of those of 64 bits
	narrow []size // the other arguments
	fields []size
	// boundBits picks the loop bounds out of a shape. If they equal largeBounds,
	// there is nothing to gain.
	boundBits, largeBounds shape
	variants               [MaxShapes]atomic.Pointer[variant]
	// sampleMasks has, by slot, one less than the number of calls of which one is timed.
	sampleMasks [MaxShapes]atomic.Uint32

	noted atomic.Pointer[variant]

	mu          sync.Mutex // guards the rest
	candidates  [MaxShapes]candidate
	compileTime time.Duration // of the latest code
	eager       int           // how many shapes were compiled after a single call
	warned      bool
}

// IsLoneSum reports whether f has sums that may be regrouped, and no loop inside another.
func IsLoneSum(f *ir.Function) bool {
	return compile.MayRegroup(f) && !slices.ContainsFunc(cfg.New(f).Loops().Roots, func(l *cfg.Loop) bool { return len(l.Children) > 0 })
}

// newShapes returns nil if f has no small shapes, or if looking them up would not pay: a
// lone sum that may be regrouped keeps its plan, and so gains next to nothing.
func newShapes(f *ir.Function) *shapes {
	sizes := findSizes(f)
	if len(sizes) == 0 || sizes[0].role != bound || IsLoneSum(f) {
		return nil
	}
	s := &shapes{sizes: sizes[:min(len(sizes), maxSizes)]}
	stable.Sort(s.sizes, func(a, b size) int { return b.rank() - a.rank() })
	for _, size := range s.sizes {
		switch {
		case size.isField:
			s.fields = append(s.fields, size)
		case size.bytes == 8:
			s.wide = append(s.wide, size.offset)
		default:
			s.narrow = append(s.narrow, size)
		}
		s.boundBits <<= sizeBits
		s.largeBounds <<= sizeBits
		if size.role == bound {
			s.boundBits |= 1<<sizeBits - 1
			s.largeBounds |= large
		}
	}
	return s
}

// rank orders a shape's sizes: wide arguments, narrow ones, fields.
func (s size) rank() int {
	if s.isField {
		return 0
	}
	return s.bytes
}

// wideShape and withNarrow give a call's shape. They are apart so that both are inlined.
func (s *shapes) wideShape(args exec.Block) (of shape) {
	for _, offset := range s.wide {
		of = of<<sizeBits + shape(min(args.Word(offset), large))
	}
	return of
}

func (s *shapes) withNarrow(of shape, args exec.Block) shape {
	for _, size := range s.narrow {
		of = of<<sizeBits + shape(min(args.Uint(size.offset, size.bytes), large))
	}
	return of
}

// withFields completes a shape. With a nil pointer it is one that gets no code of its own.
func (s *shapes) withFields(of shape, args exec.Block) shape {
	for _, size := range s.fields {
		value, ok := args.Field(size.pointer, size.offset)
		if !ok {
			return s.largeBounds
		}
		of = of<<sizeBits + shape(min(value, large))
	}
	return of
}

// values yields each size with its value in a shape.
func (s *shapes) values(of shape) iter.Seq2[size, int64] {
	return func(yield func(size, int64) bool) {
		for i, size := range s.sizes {
			if !yield(size, int64(of>>(sizeBits*(len(s.sizes)-1-i))&(1<<sizeBits-1))) {
				return
			}
		}
	}
}

func (s *shapes) way(of shape, way int) *atomic.Pointer[variant] {
	return &s.variants[(of.slot()+way)&(MaxShapes-1)]
}

func (s *shapes) lookUp(of shape) *variant {
	for way := range ways {
		if v := s.way(of, way).Load(); v == nil || v.shape == of {
			return v
		}
	}
	return nil
}

// place returns a free slot for a shape, or else one to take from another shape.
func (s *shapes) place(of shape) (slot *atomic.Pointer[variant], free bool) {
	for way := range ways {
		if slot := s.way(of, way); slot.Load() == nil {
			return slot, true
		}
	}
	return s.way(of, rand.IntN(ways)), false
}

// constants returns those that a shape puts into the function.
func (s *shapes) constants(f *ir.Function, of shape) map[*ir.Value]*ir.Value {
	constants := map[*ir.Value]*ir.Value{}
	for v, at := range placesOf(f) {
		for size, value := range s.values(of) {
			if size.place == at && value != large {
				constants[v] = ir.ConstInt(v.Type, value)
			}
		}
	}
	return constants
}

// declineOthers starts f with checks that its arguments have a shape.
func (s *shapes) declineOthers(f *ir.Function, of shape) {
	entry := f.Entry()
	rest := entry.Values
	entry.Values = nil
	b, zero := ir.NewBuilder(entry), ir.Zero(ir.I64)
	args := b.Emit(ir.OpArgs, ir.Ptr)
	for size, value := range s.values(of) {
		t, is := ir.Int(8*size.bytes), ir.EQ
		if value == large {
			is = ir.UGE
		}
		base := args
		if size.isField {
			base = b.Load(ir.Ptr, b.GEP(ir.I8, args, ir.ConstInt(ir.I64, int64(size.pointer))))
			b.Check(b.ICmp(ir.NE, base, ir.Zero(ir.Ptr)), exec.Declined, zero, zero)
		}
		given := b.Load(t, b.GEP(ir.I8, base, ir.ConstInt(ir.I64, int64(size.offset))))
		b.Check(b.ICmp(is, given, ir.ConstInt(t, value)), exec.Declined, zero, zero)
	}
	entry.Values = append(entry.Values, rest...)
}

// describe names a shape for profiles, such as "[4,*,*]".
func (s *shapes) describe(of shape) string {
	var parts []string
	for _, value := range s.values(of) {
		if value == large {
			parts = append(parts, "*")
		} else {
			parts = append(parts, fmt.Sprint(value))
		}
	}
	return "[" + strings.Join(parts, ",") + "]"
}
