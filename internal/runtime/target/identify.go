package target

import (
	"runtime"
	"slices"
	"strconv"
)

// hostFamily returns the row of this machine, or nil if it has none.
func hostFamily() *family {
	if runtime.GOARCH == "arm64" && (runtime.GOOS == "darwin" || runtime.GOOS == "ios") {
		return familyNamed("apple")
	}
	if runtime.GOARCH != "arm64" {
		return familyNamed(identify(thisX86.maker, thisX86.family, thisX86.model))
	}
	const armLimited = 0x41 // in the top byte of MIDR_EL1
	if id, _ := strconv.ParseUint(readWord(linuxCPU+"/regs/identification/midr_el1"), 0, 64); id>>24&0xff == armLimited {
		return familyNamed(identify(arm, 0, int(id&0xffff)))
	}
	return nil
}

// A vendor is a maker of CPUs, for x86 as its CPUs spell it.
type vendor string

const (
	amd   vendor = "AuthenticAMD"
	intel vendor = "GenuineIntel"
	arm   vendor = "Arm"
)

// Intel's models of family 6, other than its large cores from Alder Lake on. A chip with
// both kinds of core counts as its large ones.
var (
	skylakeModels   = []int{0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56, 0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6, 0x66}
	icelakeModels   = []int{0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7}
	gracemontModels = []int{0xbe, 0xaf, 0xb6, 0xdd}
)

// Arm's part numbers, by the count of their vector units.
var (
	twoUnitParts  = []int{0xd0b, 0xd0c, 0xd0d, 0xd41, 0xd47, 0xd49, 0xd4d, 0xd81, 0xd8e}
	fourUnitParts = []int{0xd40, 0xd44, 0xd48, 0xd4e, 0xd4f, 0xd82, 0xd84, 0xd85}
)

// identify returns the name of a CPU's family, or "". On Arm, the model is the low half of MIDR_EL1.
func identify(maker vendor, family, model int) string {
	switch {
	case maker == amd && family >= 0x1a:
		return "zen5"
	case maker == amd && family == 0x19 && (model>>4 == 1 || model >= 0x60):
		return "zen4"
	case maker == amd && family >= 0x17:
		return "zen3"
	case maker == intel && family == 6 && slices.Contains(skylakeModels, model):
		return "skylake"
	case maker == intel && family == 6 && slices.Contains(icelakeModels, model):
		return "icelake"
	case maker == intel && family == 6 && slices.Contains(gracemontModels, model):
		return "gracemont"
	case maker == intel && (family == 6 && model >= 0x8f || family > 0xf):
		return "sapphirerapids"
	case maker == arm && slices.Contains(twoUnitParts, model>>4):
		return "neoverse-n1"
	case maker == arm && slices.Contains(fourUnitParts, model>>4):
		return "neoverse-v2"
	}
	return ""
}
