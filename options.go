package quern

import (
	"errors"
	"fmt"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/driver/jit"
	"github.com/quern/quern/internal/runtime/process"
	"github.com/quern/quern/internal/runtime/target"
)

// An Option changes how [Compile] and [CompileLL] work.
type Option func(*settings) error

type settings struct {
	compile.Options
	fallback error // why there will be no machine code
}

// NoLoopOptimizer compiles loops as they are written: no tiles, vectors or threads.
func NoLoopOptimizer() Option {
	return func(s *settings) error { s.NoLoops = true; return nil }
}

// NoThreads keeps every call on its caller's goroutine.
func NoThreads() Option {
	return func(s *settings) error { s.NoThreads = true; return nil }
}

// MaxISA caps the instruction set as QUERN_ISA does, whose cap it cannot lift. The
// name is "avx2", "avx512", "neon", or "off" for the interpreter. The name of
// another architecture's instruction set caps nothing.
func MaxISA(name string) Option {
	return func(s *settings) error {
		limit, err := target.ParseISA(name)
		if err == nil && s.CPU.ISA != target.Off {
			s.CPU = target.HostCapped(limit)
		}
		return err
	}
}

func newSettings(options []Option) (s settings, err error) {
	host, why := jit.Host()
	s.CPU = host
	for _, apply := range options {
		if err := apply(&s); err != nil {
			return s, err
		}
	}
	switch {
	case s.CPU.ISA != target.Off:
	case host.ISA != target.Off:
		s.fallback = errors.New(`the option MaxISA("off")`)
	case process.Strict().Load():
		return s, fmt.Errorf("strict mode forbids the interpreter, and there is no machine code: %s", why)
	default:
		s.fallback = errors.New(why)
	}
	return s, nil
}
