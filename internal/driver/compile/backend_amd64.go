package compile

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/backend/x86"
	"github.com/quern/quern/internal/runtime/target"
)

func ownBackend(cpu *target.CPU) mach.Backend { return x86.New(cpu) }
