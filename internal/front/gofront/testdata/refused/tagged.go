//go:build !never

package refused

func tagged() int { return 1 }
