//go:build quern_nosource

package twin

// ChecksSource says that this build has twins check whether they are stale.
const ChecksSource = false
