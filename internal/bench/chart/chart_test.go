package chart

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/quern/quern/bench"
)

func save(t *testing.T, name string, results ...bench.Result) []byte {
	path := filepath.Join(t.TempDir(), name)
	if err := Save(path, &bench.Report{Results: results}); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestSave(t *testing.T) {
	one := bench.Result{Contender: "a<b>&c", Threads: 1, Status: bench.OK, Ops: 2, Bytes: 12, Seconds: 1e-9}
	if _, err := png.Decode(bytes.NewReader(save(t, "one.PNG", one))); err != nil {
		t.Error(err)
	}

	two := one
	two.Ops, two.Limit = 2e3, bench.Limit{Peak: 5e12, Bandwidth: 1e11, Level: "L1"}
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(save(t, "two.svg", one, two), &svg); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"a<b>&c, 1 thread", "Roofline", "peak, 1 thread: 5000"} {
		if !slices.Contains(svg.Texts, want) {
			t.Errorf("no %q among %q", want, svg.Texts)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, name := range []string{"a.pdf", "no/such/folder/a.svg", "empty.svg"} {
		if err := Save(filepath.Join(t.TempDir(), name), &bench.Report{}); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
