//go:build (amd64 || arm64) && !plan9 && !purego && go1.27 && !go1.28 && !quern_unverified

package exec

const unreadModuleWords = 40
