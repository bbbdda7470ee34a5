package compile

import (
	"github.com/quern/quern/internal/backend/arm64"
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/target"
)

func ownBackend(cpu *target.CPU) mach.Backend { return arm64.New(cpu) }
