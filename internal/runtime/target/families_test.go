package target

import (
	"reflect"
	"strings"
	"testing"
)

func TestIdentify(t *testing.T) {
	for _, c := range []struct {
		chip          string
		vendor        vendor
		family, model int
		want          string
	}{
		{"Excavator", amd, 0x15, 0x60, ""},
		{"Rome", amd, 0x17, 0x31, "zen3"},
		{"Milan", amd, 0x19, 0x01, "zen3"},
		{"Cezanne", amd, 0x19, 0x50, "zen3"},
		{"Genoa", amd, 0x19, 0x11, "zen4"},
		{"Raphael", amd, 0x19, 0x61, "zen4"},
		{"Turin", amd, 0x1a, 0x02, "zen5"},
		{"Cascade Lake", intel, 6, 0x55, "skylake"},
		{"Comet Lake", intel, 6, 0xa5, "skylake"},
		{"Tiger Lake", intel, 6, 0x8c, "icelake"},
		{"Raptor Lake", intel, 6, 0xb7, "sapphirerapids"},
		{"Sierra Forest", intel, 6, 0xaf, "gracemont"},
		{"Graviton 2", arm, 0x3f, 0xd0c1, "neoverse-n1"},
		{"Graviton 4", arm, 0x0f, 0xd4f1, "neoverse-v2"},
		{"Cortex-A53", arm, 0x0f, 0xd034, ""},
	} {
		if got := identify(c.vendor, c.family, c.model); got != c.want {
			t.Errorf("%s is in family %q, want %q", c.chip, got, c.want)
		}
	}
}

func TestEveryRowIsFilledIn(t *testing.T) {
	for _, name := range Families() {
		cpu, err := Typical(name)
		if err != nil {
			t.Fatal(err)
		}
		for field, value := range reflect.ValueOf(cpu.Tuning).Fields() {
			if value.IsZero() && value.Kind() != reflect.Bool && (field.Name != "MaskedStore" || cpu.Has(MaskedWords)) {
				t.Errorf("%s has no %s", name, field.Name)
			}
		}
	}
	if _, err := Typical("pentium"); err == nil || !strings.Contains(err.Error(), `"pentium": want one of zen3, `) {
		t.Errorf("an unknown family gives %v", err)
	}
}
