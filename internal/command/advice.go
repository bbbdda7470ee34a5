package command

import (
	"cmp"
	"fmt"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/gen"
	"github.com/quern/quern/internal/optimize/loop"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// advise notes, once for each twin, what keeps it from being much faster than its function.
func advise(console console, files []*gen.File) {
	for _, file := range files {
		for _, twin := range file.Twins {
			for _, note := range twin.Notes {
				fmt.Fprintln(console.err, note)
			}
			for _, instance := range twin.Compiled() {
				if at, text := adviceOn(withShortPaths(instance.Module.Funcs[0]), twin.Name()); text != "" {
					fmt.Fprintf(console.err, "%v: note: %s\n", at, text)
					break
				}
			}
		}
	}
}

// adviceOn uses a kernel up. It returns no text if there is nothing to say.
func adviceOn(f *ir.Function, twin string) (at ir.Pos, text string) {
	// The advice is the same on every machine; the twin itself reports an internal error.
	remarks, err := remarksOn(f, compile.Options{CPU: target.Default(target.AVX2)})
	if err != nil {
		return at, ""
	}
	var main loop.Remark // a deepest loop
	gains := f.Has(isFasterThanGo)
	for _, r := range remarks {
		if gains = gains || r.Vectorized || r.Threads; r.Depth > main.Depth || r.Depth == main.Depth && r.NeedsReassociate && !main.NeedsReassociate {
			main = r
		}
	}
	switch {
	case main.NeedsReassociate:
		return main.Pos, "the order of a float sum keeps this loop of " + twin + " scalar; add reassociate to the directive if the sum may be regrouped"
	case gains:
		return at, ""
	case remarks == nil:
		return f.Pos, twin + " will gain nothing over its function, as it has no loop to speed up; mark the function whose loop calls it"
	}
	return main.Pos, twin + " will gain little or nothing over its function: no loop gets vectors or threads, this one as " + cmp.Or(main.Hindrance, "each iteration waits for the one before")
}

// isFasterThanGo reports whether v gains even outside a vector loop.
func isFasterThanGo(v *ir.Value) bool {
	return v.Type.IsVector() || v.Type == ir.Half
}
