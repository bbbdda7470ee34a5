package lapack_test

import (
	"flag"
	"os"
	"testing"

	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/lapack/testlapack"

	"github.com/quern/quern"
	"github.com/quern/quern/lapack"
)

var long = flag.Bool("long", false, "also run gonum's slow suites, and larger matrices")

var (
	impl  lapack.Implementation
	stock gonum.Implementation
)

func TestMain(m *testing.M) {
	isa, _ := quern.Backend()
	quern.SetStrict(isa != "off")
	lapack.Use()
	os.Exit(m.Run())
}

// staysFast fails the test if a kernel's guard fails in it.
func staysFast(t *testing.T) {
	checkedRuns := func() map[string]int64 {
		runs := map[string]int64{}
		for _, k := range quern.Twins() {
			runs[k.Name] += int64(k.CheckedRuns)
		}
		return runs
	}
	before := checkedRuns()
	t.Cleanup(func() {
		for name, runs := range checkedRuns() {
			if runs > before[name] {
				t.Errorf("%s took the checked path %d times", name, runs-before[name])
			}
		}
	})
}

func TestGonumSuites(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	staysFast(t)
	for _, suite := range []struct {
		name string
		slow bool
		run  func(*testing.T)
	}{
		{"Dgecon", false, func(t *testing.T) { testlapack.DgeconTest(t, impl) }},
		{"Dgeev", true, func(t *testing.T) { testlapack.DgeevTest(t, impl) }},
		{"Dgelqf", false, func(t *testing.T) { testlapack.DgelqfTest(t, impl) }},
		{"Dgels", false, func(t *testing.T) { testlapack.DgelsTest(t, impl) }},
		{"Dgeqrf", false, func(t *testing.T) { testlapack.DgeqrfTest(t, impl) }},
		{"Dgesvd", true, func(t *testing.T) { testlapack.DgesvdTest(t, impl, 1e-13) }},
		{"Dgetrf", false, func(t *testing.T) { testlapack.DgetrfTest(t, impl) }},
		{"Dgetri", false, func(t *testing.T) { testlapack.DgetriTest(t, impl) }},
		{"Dgetrs", false, func(t *testing.T) { testlapack.DgetrsTest(t, impl) }},
		{"Dlange", false, func(t *testing.T) { testlapack.DlangeTest(t, impl) }},
		{"Dlansy", false, func(t *testing.T) { testlapack.DlansyTest(t, impl) }},
		{"Dlantr", false, func(t *testing.T) { testlapack.DlantrTest(t, impl) }},
		{"Dorglq", false, func(t *testing.T) { testlapack.DorglqTest(t, impl) }},
		{"Dorgqr", false, func(t *testing.T) { testlapack.DorgqrTest(t, impl) }},
		{"Dormlq", true, func(t *testing.T) { testlapack.DormlqTest(t, impl) }},
		{"Dormqr", false, func(t *testing.T) { testlapack.DormqrTest(t, impl) }},
		{"Dpocon", false, func(t *testing.T) { testlapack.DpoconTest(t, impl) }},
		{"Dpotrf", false, func(t *testing.T) { testlapack.DpotrfTest(t, impl) }},
		{"Dpotri", false, func(t *testing.T) { testlapack.DpotriTest(t, impl) }},
		{"Dpotrs", false, func(t *testing.T) { testlapack.DpotrsTest(t, impl) }},
		{"Dsyev", false, func(t *testing.T) { testlapack.DsyevTest(t, impl) }},
		{"Dtrcon", false, func(t *testing.T) { testlapack.DtrconTest(t, impl) }},
		{"Dtrtri", false, func(t *testing.T) { testlapack.DtrtriTest(t, impl) }},
		{"Dtrtrs", false, func(t *testing.T) { testlapack.DtrtrsTest(t, impl) }},
	} {
		t.Run(suite.name, func(t *testing.T) {
			if suite.slow && !*long {
				t.Skip("needs -long")
			}
			suite.run(t)
		})
	}
}
