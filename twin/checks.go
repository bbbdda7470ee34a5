//go:build !quern_nosource

package twin

const checksSource = true
