package gofront

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// A shortcut is a second entry to a kernel, which Go calls as it would a function of its own.
// It never yields, so it is for calls of about shortcutWork instructions of IR at most.
const (
	shortcutWork = 1 << 16
	// leastShortcut is the least limit on sizes that is worth the second copy of the code.
	leastShortcut = 32
	// Go has registers for this many integers on every architecture, and more for floats.
	shortcutWords   = 9
	shortcutResults = 3
)

// findShortcut returns which calls may take a shortcut, and its [Instance.Words].
func (l *lowerer) findShortcut() (calls *Short, words string) {
	var params, results []string
	for _, param := range l.kernel.Parameters() {
		switch l.under(param.Type()).(type) {
		case *types.Slice:
			params = append(params, "ptr", "i64", "i64")
		case *types.Pointer:
			params = append(params, "ptr")
		default:
			params = append(params, l.numberWord(param.Type()))
		}
	}
	for result := range l.kernel.Signature().Results().Variables() {
		results = append(results, l.numberWord(result.Type()))
	}
	words = strings.TrimSpace(strings.Join(params, " ") + " -> " + strings.Join(results, " "))
	if l.kernel.region != nil || l.block.Unfit != nil || len(params) > shortcutWords || len(results) > shortcutResults ||
		strings.Contains(words, noWord) || !hasOnlyCountedCycles(l.f) {
		return nil, ""
	}
	e := l.newEstimate()
	e.certain = true
	var limit int64
	for next := int64(leastShortcut); next <= shortcutWork && e.work(l.f, next) <= shortcutWork; next *= 2 {
		limit = next
	}
	return e.short(l.f, limit), words
}

const noWord = "?"

// numberWord returns the type in IR of a parameter or result that takes one register.
func (l *lowerer) numberWord(t types.Type) string {
	switch {
	case l.is(t, types.IsInteger|types.IsBoolean):
		return fmt.Sprint("i", 8*l.sizeOf(t))
	case !l.is(t, types.IsFloat):
		return noWord
	case l.sizeOf(t) == 4:
		return ir.Float.String()
	}
	return ir.Double.String()
}

// hasOnlyCountedCycles reports whether all of f's cycles are loops that an estimate sees,
// which those that a goto enters in the middle are not.
func hasOnlyCountedCycles(f *ir.Function) bool {
	graph, seen := cfg.New(f), map[*ir.Block]bool{}
	for _, b := range graph.Order {
		seen[b] = true
		for _, succ := range b.Succs() {
			if seen[succ] && !graph.Dominates(succ, b) {
				return false
			}
		}
	}
	return true
}
