package twin

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime"
	"strings"

	"github.com/quern/quern/internal/base/fault"
	"github.com/quern/quern/internal/runtime/decls"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/samecode"
)

// A Source is all that a twin was made from, in a form that a program can check with
// no source text at hand.
type Source struct {
	// Directive is the comment that asked for the twin. Only tests can check it.
	Directive string
	// Functions are the kernel's, and then the helpers that were inlined.
	Functions []Function
	Types     []Type
	// Opened lists, in order, the declared types that the kernel looks into.
	Opened []string
}

// A Function is one as it is now, and its copy as it was.
type Function struct {
	name             string
	original, copied reflect.Value
	// again is a second copy, for a method of a generic type.
	again []any
	// pairedAt is the call of [Pair], from which the copy's lines are counted.
	pairedAt     [1]uintptr
	dictionaries bool
}

// Pair puts a function beside its copy, which is declared right after the caller.
// A method of a generic type needs a second copy.
func Pair(name string, original, copied any, again ...any) Function {
	f := Function{name: name, again: again, original: reflect.ValueOf(original), copied: reflect.ValueOf(copied)}
	runtime.Callers(2, f.pairedAt[:])
	return f
}

// WithDictionaries says that f and its copy each give types of their own to generic functions.
func (f Function) WithDictionaries() Function {
	f.dictionaries = true
	return f
}

// A Type is a declared type or a variable, with its fingerprint as it was.
type Type struct {
	Name string
	// Pointer is a pointer to the variable, or a nil one to the type.
	Pointer     any
	Fingerprint uint64
}

// IsNew reports whether k has yet to be told its source.
func (k *Kernel) IsNew() bool { return ChecksSource && hasCode && k.source.Load() == nil }

// SetSource tells k what it was made from, before it first runs.
func (k *Kernel) SetSource(s Source) { k.source.Store(&s) }

// A staleError names what has changed since the twin was generated.
type staleError string

func (name staleError) Error() string {
	return "the twin is stale, as " + string(name) + " has changed; run quern gen"
}

func (s *Source) check() error {
	for _, t := range s.Types {
		if decls.Fingerprint(decls.Reflected{Type: reflect.TypeOf(t.Pointer).Elem()}, s.Opened) != t.Fingerprint {
			return Changed(t.Name)
		}
	}
	var code samecode.Comparison
	for _, f := range s.Functions {
		if !f.isDeclared() || !samecode.SameType(f.original.Type(), f.copied.Type()) {
			return Changed(f.name)
		}
		if !thisBuild().instrumented && !f.compare(&code) {
			if how := thisBuild().altersCode; how != "" {
				return fault.Errorf("in this build %s, so the twin cannot tell whether %s has changed; "+
					"if quern gen --check passes, build with -tags quern_nosource", how, f.name)
			}
			return Changed(f.name)
		}
	}
	if s.Directive != "" && thisBuild().isTest && s.lacksDirective() {
		return Changed("the directive of " + s.Functions[0].name)
	}
	return nil
}

func (f Function) compare(code *samecode.Comparison) bool {
	if code.Dictionaries = f.dictionaries; f.again == nil {
		return code.Same(f.original.Pointer(), f.copied.Pointer())
	}
	// In generic code, a method as a value is a closure over its type's dictionary.
	return code.SameMethod(f.original.Pointer(), f.copied.Pointer(), reflect.ValueOf(f.again[0]).Pointer(), exec.FirstCaptured(f.again[0]))
}

// isDeclared reports whether f's name is still that of a function, and not of a variable.
func (f Function) isDeclared() bool {
	name := runtime.FuncForPC(f.original.Pointer()).Name()
	return strings.Contains(name, "[...]") || strings.HasSuffix(name, "."+f.name[strings.LastIndex(f.name, ".")+1:])
}

// lacksDirective reports whether the kernel's file can be read, and has lost the directive.
func (s *Source) lacksDirective() bool {
	path, _ := s.Functions[0].place(0)
	file, err := os.Open(path) // os.ReadFile would link all the formatting of dates
	if err != nil {
		return false
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	if err != nil {
		return false
	}
	for line := range strings.Lines(string(text)) {
		if decls.Canonical(line) == s.Directive {
			return false
		}
	}
	return true
}

// SiteLines is how many lines of each function have sites. A site is that times the
// function's index in the [Source], plus a line of its copy, counted from the call of [Pair].
const SiteLines = 1 << 16

// Locate names the function and line that a site stands for, as the source is now.
func (k *Kernel) Locate(site int) string {
	if s := k.twin().source.Load(); s != nil {
		f := s.Functions[site/SiteLines]
		if file, line := f.place(site % SiteLines); file != "" {
			return fmt.Sprintf("%s at %s:%d", f.name, file, line)
		}
	}
	return k.twin().Name
}

// place finds the first instruction of the copy at or after a line, and returns the
// position of the original's. So it stays right when comments move the function's lines.
func (f Function) place(offset int) (file string, line int) {
	position := func(pc uintptr) (string, int) { return runtime.FuncForPC(pc).FileLine(pc) }
	generated, paired := position(f.pairedAt[0] - 1)
	nearest := 0
	code := samecode.Comparison{Visit: func(original, copied uintptr) {
		if in, at := position(copied); in == generated && at >= paired+offset && (nearest == 0 || at < nearest) {
			if originalFile, originalLine := position(original); originalFile != generated {
				nearest, file, line = at, originalFile, originalLine
			}
		}
	}}
	f.compare(&code)
	return file, line
}

// Basic has a field of each basic type, by which a generated file asserts that its
// package has not given that name another meaning.
type Basic struct {
	Bool       bool
	String     string
	Int        int
	Int8       int8
	Int16      int16
	Int32      int32
	Int64      int64
	Uint       uint
	Uint8      uint8
	Uint16     uint16
	Uint32     uint32
	Uint64     uint64
	Uintptr    uintptr
	Byte       byte
	Rune       rune
	Float32    float32
	Float64    float64
	Complex64  complex64
	Complex128 complex128
}

// Changed returns the error of a twin that is stale as something of that name has changed.
func Changed(name string) error {
	return staleError(name)
}
