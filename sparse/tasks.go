package sparse

import "github.com/quern/quern/internal/runtime/exec"

// threadWork is the least work that is worth threads, and wakeWork that is worth waking
// them. A unit is one term for one cache line's worth of columns, which takes about a cycle.
const threadWork, wakeWork = 8_000, 32_000

// rowWork is the work of writing a row's results, and for int8 of scaling them.
func rowWork[T Element]() int {
	if isFloat[T]() {
		return 1
	}
	return 4
}

// A task is some columns of a product, for some stripes.
type task struct{ firstCol, width, firstStripe, endStripe int }

// A split cuts a product with n columns into tasks: each is one panel of the columns,
// for one part of the stripes.
type split struct {
	n, width               int
	panels, parts, stripes int
}

// threads returns how many threads a product with n columns should have.
func (l *layout[T]) threads(n int) int {
	switch {
	case n < l.threadCols:
		return 1
	case n < l.wakeCols:
		return exec.BriefThreads()
	}
	return exec.Threads()
}

// split returns the tasks for several threads. If each task packs its panel, there are
// no more of them than it takes to keep all threads equally busy. If none does, panels
// serve only to occupy threads that the stripes cannot.
func (l *layout[T]) split(n, threads int, packs bool) split {
	s := split{n: n, width: n, parts: 1, stripes: len(l.stripes)}
	if packs || s.stripes < threads {
		// Whole cache lines, for results of any type.
		lines := ceilDiv(n, lineBytes)
		panels := ceilDiv(ceilDiv(n, l.panel), threads) * threads
		s.width = min(ceilDiv(lines, panels)*lineBytes, l.panel)
	}
	s.panels = ceilDiv(n, s.width)
	for s.parts < s.stripes && (!packs || !s.isEven(threads)) {
		s.parts++
	}
	return s
}

// isEven reports whether whole panels keep the threads busy nearly to the end.
func (s split) isEven(threads int) bool {
	return s.n%s.width == 0 && s.panels*s.parts%threads == 0 || s.parts%threads == 0 || s.panels*s.parts >= 8*threads
}

func (s split) task(i int) task {
	first, part := i/s.parts*s.width, i%s.parts
	at := func(part int) int { return int(int64(s.stripes) * int64(part) / int64(s.parts)) }
	return task{first, min(s.width, s.n-first), at(part), at(part + 1)}
}

func (s split) tasks() int { return s.panels * s.parts }
