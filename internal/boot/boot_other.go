//go:build !linux && !darwin

package boot

// readID returns "", because Windows has no simple way to tell one boot from the next.
func readID() string { return "" }
