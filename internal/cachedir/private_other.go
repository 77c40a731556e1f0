//go:build !unix

package cachedir

// checkPrivate accepts any folder: Windows keeps the default one private through its access lists,
// which modes do not show.
func checkPrivate(string) error { return nil }
