package exec_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"runtime"
	"runtime/pprof"
	"testing"
	"time"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

func TestCodeHasANameWhileItLives(t *testing.T) {
	if !exec.VerifiedRuntime {
		t.Skip("code has no name on this Go release")
	}
	var codes []*exec.Code
	var entries []uintptr
	for range 3 {
		code := build(t, false, func(kernel) {})
		codes, entries = append(codes, code), append(entries, code.Entry())
	}
	codes[1] = nil
	eventually(t, "the freed code has no name", func() bool {
		runtime.GC()
		return runtime.FuncForPC(entries[1]) == nil
	})
	for _, entry := range []uintptr{entries[0], entries[2]} {
		if f := runtime.FuncForPC(entry + 1); f.Name() != "quern:"+t.Name() || f.Entry() != entry {
			t.Errorf("the code at %#x is called %q", entry, f.Name())
		}
	}
	runtime.KeepAlive(codes)
}

//go:noinline
func callerInProfile(code *exec.Code) { call(code, args{x: make([]int64, 1), n: 1 << 24}, nil) }

func TestProfilesNameCodeAndItsCallers(t *testing.T) {
	if !exec.VerifiedRuntime || runtime.GOOS == "windows" {
		t.Skip("code has no name on this Go release, and Wine no profiles")
	}
	var code *exec.Code
	t.Run("kernel", func(t *testing.T) {
		code = build(t, false, func(k kernel) {
			k.For(i64(0), k.n, func(i *ir.Value) { k.addTo(k.x, k.And(i, k.LShr(k.n, i64(40))), i) })
		})
	})
	if code == nil {
		t.SkipNow()
	}
	eventually(t, "a profile shows the kernel", func() bool {
		var packed bytes.Buffer
		if err := pprof.StartCPUProfile(&packed); err != nil {
			t.Skip(err)
		}
		for start := time.Now(); time.Since(start) < 50*time.Millisecond; {
			callerInProfile(code)
		}
		pprof.StopCPUProfile()
		r, err := gzip.NewReader(&packed)
		if err != nil {
			t.Fatal(err)
		}
		profile, _ := io.ReadAll(r)
		return bytes.Contains(profile, []byte(t.Name()+"/kernel")) && bytes.Contains(profile, []byte("callerInProfile"))
	})
}
