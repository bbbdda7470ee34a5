//go:build (amd64 || arm64) && !plan9 && !purego && !go1.27 && !quern_unverified

package exec

const unreadModuleWords = 43
