package compile

import (
	"errors"
	"testing"

	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

func TestAFaultyPassIsNamed(t *testing.T) {
	for _, faulty := range []pass{
		{name: "panics", run: portable(func(f *ir.Function) { _ = f.Blocks[1] })},
		{name: "breaks", run: portable(func(f *ir.Function) { f.Entry().Values = nil })},
	} {
		u := &unit{Options: Options{Verify: true}, f: irtest.ParseText(t, "define void @f() {\nret void\n}").Funcs[0]}
		err := u.run(settling[0], faulty, settling[0])
		if internal, ok := errors.AsType[*InternalError](err); !ok || internal.Pass != faulty.name {
			t.Errorf("%s: got %v", faulty.name, err)
		}
	}
}
