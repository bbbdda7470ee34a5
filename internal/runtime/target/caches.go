package target

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
)

// cacheSizes returns the bytes of each level of data cache, or 0 or less where
// the system does not say.
var cacheSizes = sync.OnceValue(func() [3]int {
	if runtime.GOARCH == "amd64" {
		return thisX86.caches
	}
	return systemCacheSizes()
})

// linuxCPU is where Linux describes the first core.
const linuxCPU = "/sys/devices/system/cpu/cpu0"

func linuxCacheSizes(dir string) (sizes [3]int) {
	for index := 0; ; index++ {
		read := func(name string) string { return readWord(fmt.Sprintf("%s/index%d/%s", dir, index, name)) }
		level, err := strconv.Atoi(read("level"))
		if err != nil {
			return sizes
		}
		kilobytes, _ := strconv.Atoi(strings.TrimSuffix(read("size"), "K"))
		if level >= 1 && level <= len(sizes) && read("type") != "Instruction" {
			sizes[level-1] = kilobytes << 10
		}
	}
}

// readWord returns "" for a file that it cannot read. It avoids os.ReadFile, which
// would link all the formatting of dates.
func readWord(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(file)
	return strings.TrimSpace(string(text))
}

// adoptCaches keeps the record's own figure where a hypervisor reports nonsense.
func (c *CPU) adoptCaches(sizes [3]int) {
	if sizes[0] >= 16<<10 && sizes[0] <= 256<<10 {
		c.L1 = sizes[0]
	}
	if sizes[1] >= 128<<10 {
		c.L2 = sizes[1]
	}
	if sizes[2] >= 1<<20 {
		c.L3 = sizes[2]
	}
	c.L3 = max(c.L3, c.L2)
}
