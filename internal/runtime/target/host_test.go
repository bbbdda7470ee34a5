package target

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCapsNeverRaiseOrCrossArchitectures(t *testing.T) {
	for _, c := range []struct{ have, limit, want ISA }{
		{AVX512, AVX2, AVX2}, {AVX512, AVX512, AVX512}, {AVX2, AVX512, AVX2}, {AVX512, Off, Off},
		{NEON, AVX2, NEON}, {AVX512, NEON, AVX512}, {NEON, Off, Off}, {Off, AVX2, Off},
	} {
		if got := c.have.capped(c.limit); got != c.want {
			t.Errorf("%v capped by %v is %v, want %v", c.have, c.limit, got, c.want)
		}
	}
}

func TestCapByName(t *testing.T) {
	best, _ := bestISA()
	if host, why, err := capByName(" OFF "); host.ISA != Off || err != nil || best != Off && why != "QUERN_ISA=off" {
		t.Errorf("OFF gives %v, %q, %v", host.ISA, why, err)
	}
	if host, _, err := capByName("avx"); host.ISA != best || err == nil || !strings.Contains(err.Error(), `"avx": want avx2`) {
		t.Errorf("avx gives %v, %v", host.ISA, err)
	}
}

func TestLinuxCacheSizes(t *testing.T) {
	dir := t.TempDir()
	for index, files := range map[string][3]string{
		"index0": {"1", "Data", "48K"}, "index1": {"1", "Instruction", "32K"}, "index2": {"2", "Unified", "2048K"},
	} {
		if err := os.Mkdir(filepath.Join(dir, index), 0o777); err != nil {
			t.Fatal(err)
		}
		for i, name := range []string{"level", "type", "size"} {
			if err := os.WriteFile(filepath.Join(dir, index, name), []byte(files[i]+"\n"), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	cpu := Baseline(NEON)
	cpu.adoptCaches(linuxCacheSizes(dir))
	if cpu.L1 != 48<<10 || cpu.L2 != 2<<20 || cpu.L3 != records[NEON].L3 {
		t.Errorf("caches are %d, %d, %d", cpu.L1, cpu.L2, cpu.L3)
	}
}
