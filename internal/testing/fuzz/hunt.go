package fuzz

import (
	"encoding/gob"
	"errors"
	"fmt"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/testing/fuzz/trial"
)

// A Hunt times random kernels against Go's compiler, and each against other spellings of itself.
type Hunt struct {
	module module
	// Cases holds the kernels by name, each with its one call.
	Cases map[string]Case
}

// A Timing is how long one spelling of a kernel takes.
type Timing struct {
	Kernel, Spelling string
	Nanoseconds      float64
}

// A spelling writes a program as a kernel of that name, and means the same as all others.
type spelling struct {
	name   string
	source func(p *Program, name string) string
}

var spellings = []spelling{
	{trial.AsDrawn, (*Program).Source},
	{trial.AsFields, (*Program).sourceWithFields},
	{"other-loops", func(p *Program, name string) string { return p.withOtherLoops().Source(name) }},
}

// sourceWithFields returns the kernel with all its parameters in one struct.
func (p *Program) sourceWithFields(name string) string {
	body := identifier.ReplaceAllStringFunc(p.statements(func(string) bool { return true }), func(word string) string {
		if slices.ContainsFunc(parameters(), func(v declared) bool { return v.name == word }) {
			return "o." + word
		}
		return word
	})
	return p.Replace(fmt.Sprintf("%s\nfunc %s(o *%s) {\n%s}\n", p.directive(strings.ToUpper(name)), name, parameterStruct, body))
}

const parameterStruct = "parameters[$T, $U, $H, $C]"

// withOtherLoops returns p with each loop's head written another way.
func (p *Program) withOtherLoops() *Program {
	var respell func(n *node) *node
	respell = func(n *node) *node {
		n = new(*n)
		if n.children = slices.Clone(n.children); n.loop != nil {
			n.loop = new(*n.loop)
			n.loop.style = (n.loop.style + 1) % 4
		}
		for i, child := range n.children {
			n.children[i] = respell(child)
		}
		return n
	}
	p = new(*p)
	p.body = respell(p.body)
	return p
}

// timedCase returns the program of a seed with one call on valid operands, if it has one of a useful size.
func timedCase(seed uint64) (Case, bool) {
	const leastWork, mostWork = 1e4, 3e6
	c := NewCase(seed)
	fitting := slices.DeleteFunc(c.Recipes, func(r Recipe) bool {
		work := c.demand(r.Sizes).work
		return work < leastWork || work > mostWork
	})
	if len(fitting) == 0 {
		return c, false
	}
	r := fitting[seed%uint64(len(fitting))]
	c.Recipes = []Recipe{{Sizes: r.Sizes, Seed: r.Seed}}
	return c, true
}

// NewHunt draws that many kernels from a seed on, and builds the program that times them in a scratch folder.
func NewHunt(source, scratch string, seed uint64, count int) (*Hunt, error) {
	m, err := newModule(source, scratch)
	if err != nil {
		return nil, err
	}
	h := &Hunt{m, map[string]Case{}}
	var names []string
	var spelled, built strings.Builder
	declarations := imports + "type parameters[T, U number, H, C any] struct {\n" + strings.ReplaceAll(joined(parameters(), "\n"), "$", "") + "\n}\n"
	parameterNames, _ := trial.Parameters()
	for ; len(names) < count; seed++ {
		c, ok := timedCase(seed)
		if !ok {
			continue
		}
		name := fmt.Sprint("kernel", seed)
		names, h.Cases[name] = append(names, name), c
		for i, s := range spellings {
			spelled.WriteString(s.source(c.Program, spelledName(name, i)))
		}
		built.WriteString(c.Source(name) + c.Replace(fmt.Sprintf("func init() { Functions[%q] = func(o *%s) { %[1]s(o.%[3]s) } }\n",
			name, parameterStruct, strings.Join(parameterNames, ", o."))))
	}
	if err := m.write("kernels/functions.go", declarations+spelled.String()); err != nil {
		return nil, err
	}
	if err := errors.Join(h.writeRaces(names), m.write("kernels/functions.go", declarations+built.String())); err != nil {
		return nil, err
	}
	return h, goBuild(filepath.Join(scratch, "race"), nil, "-o", filepath.Join(scratch, "race.exe"))
}

func spelledName(name string, spelling int) string {
	return fmt.Sprintf("%sspelling%d", name, spelling)
}

// writeRaces lowers the kernels, and stores their IR and operands.
func (h *Hunt) writeRaces(names []string) error {
	packages, err := gofront.Load(h.module.dir, "", "./kernels")
	if err != nil {
		return h.module.withLine(err)
	}
	texts := map[string]string{}
	for _, k := range packages[0].Kernels {
		lowered, err := k.Lower((*types.Package).Name)
		if err != nil {
			return err
		}
		texts[k.Func.Name()] = lowered.Instances[0].Module.String()
	}
	file, err := os.Create(filepath.Join(h.module.dir, "races.gob"))
	if err != nil {
		return err
	}
	races := gob.NewEncoder(file)
	for _, name := range names {
		c := h.Cases[name]
		race := trial.Race{Job: trial.Job{Name: name, Types: c.Types, Inputs: []trial.Input{c.input(c.Recipes[0])}}}
		for i, s := range spellings {
			// Swapping fields stores pointers, which takes the Go half of a twin.
			if text := texts[spelledName(name, i)]; !strings.Contains(text, "@quern.callback") {
				race.Spellings = append(race.Spellings, trial.Spelling{Name: s.name, IR: text})
			}
		}
		err = errors.Join(err, races.Encode(race))
	}
	return errors.Join(err, file.Close())
}

// Run returns the timings, without those of kernels that panic or take Go less than a microsecond.
func (h *Hunt) Run() (timings []Timing, err error) {
	cmd := exec.Command(filepath.Join(h.module.dir, "race.exe"))
	cmd.Dir, cmd.Stderr = h.module.dir, os.Stderr
	text, err := cmd.Output()
	for line := range strings.Lines(string(text)) {
		var t Timing
		_, scanErr := fmt.Sscan(line, &t.Kernel, &t.Spelling, &t.Nanoseconds)
		timings, err = append(timings, t), errors.Join(err, scanErr)
	}
	return timings, err
}
