//go:build amd64 && !amd64.v3

package twin

// Unfused says that Go's compiler never fuses a multiply and an add in this build.
const Unfused = true
