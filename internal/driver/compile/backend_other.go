//go:build !amd64 && !arm64

package compile

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/target"
)

func ownBackend(*target.CPU) mach.Backend { return nil }
