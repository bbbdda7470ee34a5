package exec

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
)

// perfMap is the file in which Linux perf looks up addresses outside any binary.
var perfMap struct {
	sync.Once
	file *os.File
}

func openPerfMap() *os.File {
	if on, _ := strconv.ParseBool(os.Getenv("QUERN_PERFMAP")); !on {
		return nil
	}
	// Other JITs in this process append to it too, and anyone can plant a link in /tmp.
	path := fmt.Sprintf("/tmp/perf-%d.map", os.Getpid())
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		fmt.Fprintf(os.Stderr, "quern: ignoring QUERN_PERFMAP: %v\n", err)
	}
	return file
}

func nameForPerf(name string, start uintptr, bytes int) {
	perfMap.Do(func() { perfMap.file = openPerfMap() })
	if file := perfMap.file; file != nil {
		quoted := strconv.Quote(name)
		fmt.Fprintf(file, "%x %x quern:%s\n", start, bytes, quoted[1:len(quoted)-1])
	}
}
