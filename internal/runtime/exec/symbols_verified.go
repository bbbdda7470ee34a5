//go:build (amd64 || arm64) && !plan9 && !purego && !go1.28 && !quern_unverified

package exec

import (
	"encoding/binary"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Profiles and tracebacks look an address up in the runtime's list of modules. Each piece
// of generated code joins that list as a module with one assembly function, which has no
// frame. The types below are those of runtime/symtab.go, as far as a look-up reads them.

type moduleData struct {
	_                         unsafe.Pointer
	names                     []byte
	filesOfUnit               []uint32
	files, pcTables           []byte
	functions                 []functionData
	functionStarts            []functionStart
	buckets                   *bucket
	minPC, maxPC, text, etext uintptr
	_                         [unreadModuleWords]uintptr
	hasMain                   uint8
	bad                       bool // the loader of plugins passes it over
	_                         [5]uintptr
	next                      atomic.Pointer[symbol]
}

// A functionData is the runtime's _func, whose other fields stay zero.
type functionData struct {
	_, name, _, _                 uint32
	spTable, fileTable, lineTable uint32
	_                             [3]uint32
	_, flags, _, _                uint8
}

type functionStart struct{ entry, _ uint32 }

// A bucket says which function the addresses in bucketBytes of text start with.
type bucket [5]uint32

const (
	bucketBytes = 4096
	isAssembly  = 1 << 2
)

// zeroEverywhere holds, at offset 1, a table whose value rises from -1 to 0 at the entry.
var zeroEverywhere = append(binary.AppendUvarint([]byte{0, 2}, 1<<28), 0)

//go:linkname lastModule runtime.lastmoduledatap
var lastModule *moduleData

type symbol struct {
	moduleData
	previous *symbol
}

var symbols struct {
	sync.Mutex
	// head alone is linked to the runtime's modules, so loading a plugin can only drop the whole list.
	head symbol
	// retired keeps the latest removed ones, which a look-up may be passing through.
	retired [256]*symbol
	removed int
}

// addSymbol names the code in a range of memory, until the returned function is called.
func addSymbol(name string, start uintptr, bytes int) (remove func()) {
	end := start + uintptr(bytes)
	s := &symbol{previous: &symbols.head, moduleData: moduleData{
		names: []byte("\x00" + name + "\x00"), files: []byte("<quern>\x00"), filesOfUnit: []uint32{0}, pcTables: zeroEverywhere,
		functions:      []functionData{{name: 1, spTable: 1, fileTable: 1, lineTable: 1, flags: isAssembly}},
		functionStarts: []functionStart{{}, {entry: uint32(bytes)}},
		buckets:        &make([]bucket, bytes/bucketBytes+1)[0],
		minPC:          start, maxPC: end, text: start, etext: end, bad: true,
	}}
	symbols.Lock()
	defer symbols.Unlock()
	if head := &symbols.head; !head.bad {
		head.bad = true
		// Only the program's own module has a main, and the mark shows that the layout is right.
		if lastModule.hasMain == 1 {
			lastModule.next.CompareAndSwap(nil, head)
		}
	}
	if first := symbols.head.next.Load(); first != nil {
		first.previous = s
		s.next.Store(first)
	}
	symbols.head.next.Store(s)
	return s.remove
}

func (s *symbol) remove() {
	symbols.Lock()
	defer symbols.Unlock()
	next := s.next.Load()
	if s.previous.next.Store(next); next != nil {
		next.previous = s.previous
	}
	s.previous = nil
	symbols.retired[symbols.removed%len(symbols.retired)] = s
	symbols.removed++
}
