package exec

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/quern/quern/internal/base/fault"
)

// A host is the memory that one goroutine lends to one running call. Callers'
// hosts are pooled, so a warm call allocates nothing and the collector takes back idle ones.
type host struct {
	frameMemory []byte
	// chunk serves ir.OpAlloc, from used on; full holds the chunks before it.
	chunk []byte
	used  int
	full  [][]byte
	// scratch has a buffer for each ir.OpScratch in sites, in the order that they
	// first ran, so that all kernels share the same few buffers.
	scratch [][]byte
	sites   []Address
	// kept holds the pointers that ir.OpStorePointer overwrote: the code may have
	// their only copy, where the collector does not look.
	kept  map[*byte]struct{}
	spans Spans
	// share is the call's number of threads, once it has asked.
	share int
	brief briefRun
	job   job
}

var hosts = sync.Pool{New: func() any { return new(host) }}

// maxPooledBytes is the largest buffer that outlives its call.
const maxPooledBytes = 64 << 20

func (h *host) release() {
	h.reset()
	hosts.Put(h)
}

func (h *host) reset() {
	for i := range h.sites {
		if len(h.scratch[i]) > maxPooledBytes {
			h.scratch[i] = nil
		}
	}
	if len(h.chunk) > maxPooledBytes {
		h.chunk = nil
	}
	if h.share > 0 {
		parallelCalls.Add(-1)
	}
	if len(h.kept) > 0 {
		clear(h.kept)
	}
	h.used, h.full, h.sites, h.share = 0, nil, h.sites[:0], 0
}

func (h *host) frame(c *Code) *frame {
	return (*frame)(unsafe.Pointer(unsafe.SliceData(reserve(&h.frameMemory, c.frameBytes))))
}

// reserve makes *buffer at least n bytes long, with any contents. It leaves room
// to spare, so that slowly rising sizes seldom allocate.
func reserve(buffer *[]byte, n int) []byte {
	if len(*buffer) < n || *buffer == nil {
		*buffer = Aligned(max(n, len(*buffer)+len(*buffer)/4, alignment))
	}
	return *buffer
}

func (h *host) alloc(n int) []byte {
	if uint64(n) > maxAllocBytes {
		Raise(fault.MakeLen, 0, 0)
	}
	n = max(n+alignment-1, alignment) &^ (alignment - 1)
	if n > len(h.chunk)-h.used {
		h.full = append(h.full, h.chunk)
		h.chunk, h.used = Aligned(max(n, min(2*len(h.chunk), maxPooledBytes))), n
		return h.chunk[:n]
	}
	memory := h.chunk[h.used : h.used+n]
	h.used += n
	// Go cannot preempt a clear, so a long one is done in pieces.
	for piece := range slices.Chunk(memory, 256<<10) {
		clear(piece)
	}
	return memory
}

func (h *host) scratchAt(site Address, n int) []byte {
	i := slices.Index(h.sites, site)
	if i < 0 {
		i = len(h.sites)
		h.sites = append(h.sites, site)
		if i == len(h.scratch) {
			h.scratch = append(h.scratch, nil)
		}
	}
	return reserve(&h.scratch[i], n)
}

func (h *host) keep(p *byte) {
	if h.kept == nil {
		h.kept = map[*byte]struct{}{}
	}
	h.kept[p] = struct{}{}
}
