package command

import (
	"cmp"
	"go/token"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/gen"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/optimize/loop"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// notesOn tells what keeps each twin from being much faster than its function.
func notesOn(files []*gen.File) (notes []gofront.Note) {
	for _, file := range files {
		for _, twin := range file.Twins {
			notes = append(notes, twin.Notes...)
			// Of the parts of a mixed twin, some gain if any has nothing against it.
			var advice []gofront.Note
			for _, instance := range twin.Compiled() {
				at, text := adviceOn(withShortPaths(instance.Module.Funcs[0]), twin.Name())
				if text == "" && twin.Mixed != nil {
					advice = nil
					break
				}
				if text != "" && advice == nil {
					advice = []gofront.Note{{Pos: token.Position{Filename: at.File, Line: at.Line}, Text: text}}
				}
			}
			notes = append(notes, advice...)
		}
	}
	return notes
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
	return main.Pos, twin + " will gain little or nothing over its function: no loop gets vectors or threads; this one gets none as " + cmp.Or(main.Hindrance, "each iteration waits for the one before")
}

// isFasterThanGo reports whether v gains even outside a vector loop.
func isFasterThanGo(v *ir.Value) bool {
	return v.Type.IsVector() || v.Type == ir.Half
}
