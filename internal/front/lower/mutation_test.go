package lower_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/front/llvmtext"
	"github.com/quern/quern/internal/front/lower"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

var mutations = flag.Int("mutations", 1500, "how many changed copies of each file TestChangedFiles tries")

var tokenPattern = regexp.MustCompile(`[%@!#]?[-\w.]+|"[^"]*"|\S|\n`)

// TestChangedFiles exchanges tokens in the sample files. What is still valid must
// be lowered to valid IR or refused with an error, never with a crash.
func TestChangedFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 9))
	valid := 0
	for _, path := range slices.Concat(irtest.Files(t, "testdata/matrix/*.ll"), irtest.Files(t, "testdata/*.ll")) {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		tokens := tokenPattern.FindAllString(string(source), -1)
		for range *mutations {
			text := strings.Join(mutate(random, tokens), " ")
			if m, err := llvmtext.Parse("", text); err != nil || ir.Verify(m) != nil {
				continue
			}
			valid++
			lowerEveryWay(t, text)
		}
	}
	if valid < *mutations/10 {
		t.Errorf("only %d changed files were valid", valid)
	}
}

// mutate replaces one token, or all of its kind, by another that starts alike.
func mutate(random *rand.Rand, tokens []string) []string {
	class := func(token string) byte { return max(token[0], '9') } // digits and sigils count as one
	tokens = slices.Clone(tokens)
	for range 1 + random.IntN(2) {
		at, with := random.IntN(len(tokens)), tokens[random.IntN(len(tokens))]
		for tries := random.IntN(30); tries > 0 && class(with) != class(tokens[at]); tries-- {
			with = tokens[random.IntN(len(tokens))]
		}
		old, everywhere := tokens[at], random.IntN(3) == 0
		for i := range tokens {
			if i == at || everywhere && tokens[i] == old {
				tokens[i] = with
			}
		}
	}
	return tokens
}

func lowerEveryWay(t *testing.T, text string) {
	defer func() {
		if t.Failed() {
			t.Logf("from:\n%s", text)
		} else if cause := recover(); cause != nil {
			t.Fatalf("%v\nfrom:\n%s", cause, text)
		}
	}()
	for _, library := range []bool{false, true} {
		if m := irtest.ParseText(t, text); lowerMatrices(m, library) == nil {
			irtest.Verify(t, m)
			irtest.ParseText(t, m.String())
		}
	}
	m := irtest.ParseText(t, text)
	if lower.Module(m) != nil {
		return
	}
	for _, f := range m.Funcs {
		if len(f.Blocks) > 0 && lower.Function(f) == nil {
			if err := f.Verify(); err != nil {
				t.Fatal(err)
			}
		}
	}
}
